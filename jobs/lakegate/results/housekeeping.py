"""What housekeeping did to the evidence tables, or would do."""

from datetime import datetime
from typing import Any

from msgspec import Struct, json

from lakegate.wording import counted

KIND = "housekeep"
"""The kind of the run that records a removal. Its parameter `removed_before` is the cutoff."""


class TableHousekeeping(Struct, frozen=True, kw_only=True):
    table: str
    files_before: int
    files_after: int | None
    """None in a dry run."""
    rows_removed: int = 0
    old_rows_kept: int = 0
    """Rows from before the cutoff that something still depends on."""


class QuarantineMove(Struct, frozen=True, kw_only=True):
    table: str
    source: str
    target: str
    rows: int


class Housekeeping(Struct, frozen=True, kw_only=True):
    removed_before: datetime | None
    dry_run: bool
    tables: tuple[TableHousekeeping, ...]
    moved_quarantines: tuple[QuarantineMove, ...] = ()

    @property
    def summary(self) -> str:
        verb = "Would move" if self.dry_run else "Moved"
        moves = (
            f"{verb} {counted(each.rows, 'quarantined row')} of {each.table} to {each.target}."
            for each in self.moved_quarantines
        )
        return " ".join([self._evidence_summary, *moves])

    @property
    def _evidence_summary(self) -> str:
        if not self.tables:
            return "There is no evidence yet."
        compact, remove = ("Would compact", "remove") if self.dry_run else ("Compacted", "removed")
        done = f"{compact} {counted(sum(table.files_before > 1 for table in self.tables), 'table')}"
        if self.removed_before is None:
            return f"{done}."
        rows = counted(sum(table.rows_removed for table in self.tables), "row")
        return f"{done}, and {remove} {rows} from before {self.removed_before:%Y-%m-%d %H:%M} UTC."

    def __str__(self) -> str:
        return self.summary

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, **json.decode(json.encode(self))}
