"""The models of the metadata files, other than the registry, whose format Lakegate shares with DEBIT."""

from decimal import Decimal
from enum import StrEnum
from typing import Annotated

from lakegate.contracts.model_fields import MetadataModel
from lakegate.contracts.scalars import Count, Hours, TableName


class Subset(MetadataModel, frozen=True, kw_only=True):
    enabled: Annotated[bool, "false in the base branch makes the gate pass without checking."]
    tables: Annotated[tuple[TableName, ...], "The governed tables."] = ()
    notebooks: Annotated[tuple[str, ...], "Governed notebook folders, from the repository's root."] = ()
    pipelines: Annotated[tuple[str, ...], "Governed pipeline folders, from the repository's root."] = ()


class LineageEntry(MetadataModel, frozen=True, kw_only=True):
    downstream: Annotated[tuple[TableName, ...], "The tables that are made directly from this one."] = ()


class Outputs(MetadataModel, frozen=True, kw_only=True):
    display_name: Annotated[str | None, "The item's name in Fabric."] = None
    logical_id: str | None = None
    tables: Annotated[tuple[TableName, ...], "The tables that it writes."] = ()


class GatingMode(StrEnum):
    SOFT = "soft"
    HARD = "hard"
    SKIP = "skip"


class FreshnessGating(MetadataModel, frozen=True, kw_only=True):
    enabled: bool = False
    mode: Annotated[GatingMode, "soft warns, hard fails, skip turns it off."] = GatingMode.SOFT
    tolerance_minutes: Annotated[Count, "How much earlier than its parent a table may have run."] = 30
    default_max_age_hours: Annotated[Hours, "For tables with no execution_freshness_hours."] = Decimal(48)
    exempt_tables: tuple[TableName, ...] = ()


class CheckNotebook(MetadataModel, frozen=True, kw_only=True):
    name: str
    notebook_name: Annotated[str | None, "The notebook's display name."] = None
    notebook_id: Annotated[str | None, "Used if no notebook has that name."] = None
    description: str | None = None
    tables: Annotated[tuple[TableName, ...], "It runs when one of these is affected."] = ()
    timeout_sec: Count = 600
    enabled: bool = True
