"""Everything in a contracts folder, and where each part of it was written."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from lakegate.config.settings import Settings
from lakegate.contracts.contract import Contract
from lakegate.contracts.debit import CheckNotebook, FreshnessGating, Outputs, Subset
from lakegate.contracts.lineage import Lineage
from lakegate.contracts.names import named_table
from lakegate.contracts.payload import Payload
from lakegate.contracts.waivers import Waiver
from lakegate.contracts.yaml_tree import YamlNode
from lakegate.errors import UsageError
from lakegate.results import Finding, Severity
from lakegate.wording import did_you_mean

KeyPath = tuple[str | int, ...]
"""Keys and indexes from the top of a file, such as ("tables", "silver.orders", "checks", 0)."""


@dataclass(frozen=True, kw_only=True)
class Metadata:
    payload: Payload
    contracts: dict[str, Contract]
    subset: Subset | None
    lineage: Lineage
    requires_lineage: bool
    """Whether governed tables need an entry in table_lineage.yml. False when there is only a registry."""
    notebook_outputs: dict[str, Outputs]
    pipeline_outputs: dict[str, Outputs]
    freshness_gating: FreshnessGating
    check_notebooks: tuple[CheckNotebook, ...]
    waivers: tuple[Waiver, ...]
    settings: Settings
    origins: dict[KeyPath, tuple[str, YamlNode]] = field(repr=False)
    """The file and tree of each top-level key, and of each table's entry under `tables` and `lineage`."""

    @cached_property
    def governed(self) -> frozenset[str]:
        return frozenset(self.subset.tables if self.subset else self.contracts)

    @cached_property
    def project(self) -> Path:
        """The folder that holds the contracts folder."""
        return Path(self.payload.folder).resolve().parent

    def contracted(self, name: str, more_advice: str = "") -> str:
        """Returns the canonical form of a table name. Raises `UsageError` unless the table has a contract."""
        table = named_table(name)
        if table not in self.contracts:
            advice = did_you_mean(table, self.contracts) or f" Add one to {self.payload.folder}/table_registry.yml."
            raise UsageError(f"{table} has no contract.{advice}{more_advice}")
        return table

    def locate(self, *path: str | int) -> tuple[str | None, int | None]:
        """Returns the file and line of a key path, or of its longest prefix that the files contain."""
        known = next((length for length in (2, 1) if path[:length] in self.origins), None)
        if known is None:
            return None, None
        file, node = self.origins[path[:known]]
        for step in path[known:]:
            if (child := node.child(step)) is None:
                break
            node = child
        return file, node.line

    def finding(
        self,
        code: str,
        message: str,
        at: KeyPath,
        severity: Severity = Severity.ERROR,
        table: str | None = None,
        column: str | None = None,
    ) -> Finding:
        file, line = self.locate(*at)
        return Finding(code=code, severity=severity, table=table, column=column, file=file, line=line, message=message)
