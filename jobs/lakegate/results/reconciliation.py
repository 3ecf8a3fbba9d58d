"""What `reconcile` finds."""

from datetime import datetime
from typing import Any

from msgspec import Struct, json

from lakegate.results.status import Status, worst


class BatchBalance(Struct, frozen=True, kw_only=True):
    """The first four counts are the ledger's. The next four are counted in the quarantine."""

    run_id: str
    batch_id: str | None
    delta_version: int | None
    rows_in: int
    accepted: int
    rejected: int
    blocked: int
    held: int
    replayed: int
    superseded: int
    discarded: int
    lost: int = 0
    """Rows that were lost with a file of the quarantine, as a repair recorded."""

    @property
    def in_quarantine(self) -> int:
        return self.held + self.replayed + self.superseded + self.discarded


class OpenBatch(Struct, frozen=True, kw_only=True):
    """A batch with an id that was not loaded, and has not been published, replaced or discarded since."""

    batch_id: str
    run_id: str
    rows: int
    tried_at: datetime


COUNTS = ("rows_in", "accepted", "rejected", "blocked", "held", "replayed", "superseded", "discarded")


class TableBalance(Struct, frozen=True, kw_only=True):
    table: str
    batches: tuple[BatchBalance, ...]
    open_attempts: tuple[str, ...]
    open_batches: tuple[OpenBatch, ...] = ()
    differences: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def totals(self) -> dict[str, int]:
        return {count: sum(getattr(batch, count) for batch in self.batches) for count in COUNTS}

    @property
    def status(self) -> Status:
        return Status.FAILED if self.differences else Status.WARNED if self.open_batches else Status.PASSED


class Reconciliation(Struct, frozen=True, kw_only=True):
    tables: tuple[TableBalance, ...]

    @property
    def status(self) -> Status:
        return worst([Status.PASSED, *(table.status for table in self.tables)])

    def to_dict(self) -> dict[str, Any]:
        tables = [
            {"table": table.table, "status": table.status.value, **table.totals, **json.decode(json.encode(table))}
            for table in self.tables
        ]
        return {"format": 1, "status": self.status.value, "tables": tables}
