"""The files of a contracts folder, and the top-level keys of each."""

from typing import Annotated

from lakegate.config.settings import Settings
from lakegate.contracts.contract import Contract
from lakegate.contracts.debit import CheckNotebook, FreshnessGating, LineageEntry, Outputs, Subset
from lakegate.contracts.model_fields import MetadataModel
from lakegate.contracts.scalars import TableName
from lakegate.contracts.waivers import Waiver


class RegistryFile(MetadataModel, frozen=True):
    tables: Annotated[dict[TableName, Contract], "One contract for each table or Files/ folder."] = {}


class SubsetFile(MetadataModel, frozen=True):
    subset: Annotated[Subset | None, "What is governed. Everything else is left alone."] = None


class LineageFile(MetadataModel, frozen=True):
    lineage: Annotated[dict[TableName, LineageEntry], "The direct consumers of each table."] = {}


class NotebookOutputsFile(MetadataModel, frozen=True):
    notebook_outputs: Annotated[dict[str, Outputs], "What each notebook writes, by folder name."] = {}


class PipelineOutputsFile(MetadataModel, frozen=True):
    pipeline_outputs: Annotated[dict[str, Outputs], "What each pipeline writes, by folder name."] = {}


class ExecutionFreshnessFile(MetadataModel, frozen=True):
    freshness_gating: Annotated[FreshnessGating, "Checks when each table's job last ran."] = FreshnessGating()


class AdvancedChecksFile(MetadataModel, frozen=True):
    advanced_checks: Annotated[tuple[CheckNotebook, ...], "The team's own check notebooks."] = ()


class ExceptionsFile(MetadataModel, frozen=True):
    exceptions: Annotated[tuple[Waiver, ...], "Approved exceptions, each with an expiry."] = ()


FILE_MODELS: dict[str, type[MetadataModel]] = {
    "table_registry": RegistryFile,
    "subset_scope": SubsetFile,
    "table_lineage": LineageFile,
    "notebook_outputs": NotebookOutputsFile,
    "pipeline_outputs": PipelineOutputsFile,
    "execution_freshness": ExecutionFreshnessFile,
    "advanced_checks": AdvancedChecksFile,
    "exceptions": ExceptionsFile,
    "lakegate": Settings,
}


def file_kind(path: str) -> str | None:
    """Returns the key in `FILE_MODELS` for a path inside the contracts folder, or None for any other file."""
    stem, _, suffix = path.lower().rpartition(".")
    if suffix not in ("yml", "yaml") or "/." in path:
        return None
    if stem.startswith("table_registry/"):
        return "table_registry"
    return stem if stem in FILE_MODELS else None
