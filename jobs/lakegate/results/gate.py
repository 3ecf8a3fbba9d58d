"""What `gate` and `contract diff` report."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from lakegate.results.findings import Finding, Findings


class ChangeKind(StrEnum):
    BREAKING = "breaking"
    ADDITIVE = "additive"
    COSMETIC = "cosmetic"


class ContractChange(Struct, frozen=True, kw_only=True):
    table: str
    column: str | None = None
    kind: ChangeKind
    warns: bool = False
    """It is shown as a warning, and needs no new version."""
    code: str
    message: str
    file: str | None = None
    line: int | None = None

    @property
    def needs_record(self) -> bool:
        return self.kind is ChangeKind.BREAKING and not self.warns

    @property
    def label(self) -> str:
        return "breaking, warns only" if self.kind is ChangeKind.BREAKING and self.warns else self.kind.value


class Break(Finding, frozen=True, kw_only=True):
    """A finding about a breaking change. The breaks of one table share everything below."""

    consumers: tuple[str, ...]
    downstream_owners: tuple[str, ...]
    notice: str
    """A message to them, ready to send."""
    record: str | None = None
    """The lines that the contract still needs."""


class BrokenReader(Struct, frozen=True, kw_only=True):
    item: str
    file: str
    line: int
    path: tuple[str, ...]
    """The tables from the writer's to the one that it reads."""
    detail: str | None = None
    """The measure or the visual, in a semantic model or a report."""


class CodeBreak(Finding, frozen=True, kw_only=True):
    """A finding about what the code no longer writes. Its file and line are the writer's."""

    readers: tuple[BrokenReader, ...] = ()
    promised_by: tuple[str, ...] = ()
    """The tables whose contracts still promise it."""
    consumers: tuple[str, ...] = ()
    outline: tuple[str, ...]
    """The message for a terminal: what happened, and then a line for each reader and each promise."""


class Undeclared(Finding, frozen=True, kw_only=True):
    """A finding about what the code has and the YAML lacks."""

    add_to: str
    lines: str
    """The entry as it should be."""


class ContractDiff(Findings, frozen=True, kw_only=True):
    base: str | None = None
    merge_base: str | None = None
    changes: tuple[ContractChange, ...] = ()

    @property
    def breaks(self) -> list[Break]:
        """One for each table whose consumers have not been notified yet."""
        unresolved = (each for each in self.findings if isinstance(each, Break) and each.severity == "error")
        return list({each.table: each for each in unresolved}.values())


class TableInScope(Struct, frozen=True, kw_only=True):
    table: str
    owner: str | None
    reasons: tuple[str, ...]


class GateReport(ContractDiff, frozen=True, kw_only=True):
    scope_mode: str = "affected_only"
    declared: tuple[str, ...] = ()
    """The affected tables that a person named."""
    detected: tuple[str, ...] = ()
    """The affected tables that the diff shows."""
    tables: tuple[TableInScope, ...] = ()
    """The scope, from the affected tables outwards."""
    lineage: tuple[tuple[str, str], ...] = ()
    """The edges among the scope and all that is downstream of the change."""
    overrides: dict[str, str] = {}
    changed_at: datetime | None = None
    """When the branch last changed a file other than a contract or a page of documentation."""
