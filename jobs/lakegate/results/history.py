"""Earlier runs, as they are read from the evidence."""

from datetime import datetime
from typing import Any

from msgspec import Struct, to_builtins

from lakegate.results.receipt import Receipt
from lakegate.results.run import CheckResult, ParentRun, Run
from lakegate.results.status import Status


class RunSummary(Struct, frozen=True, kw_only=True):
    """A run without its checks."""

    run_id: str
    kind: str
    status: Status
    trigger: str
    parent: ParentRun | None
    environment: str | None
    code_version: str | None
    started_at: datetime
    finished_at: datetime
    tables: int
    errors: tuple[str, ...]


class RunSubject(Struct, frozen=True, kw_only=True):
    """What a run was about."""

    tables: tuple[str, ...] = ()
    """The one with the worst status comes first."""
    batch_id: str | None = None


class TableRun(Struct, frozen=True, kw_only=True):
    """One table's result in one run. In a publication, `rows` is the batch and `delta_version` what was written."""

    table: str
    run_id: str
    kind: str
    batch_id: str | None
    started_at: datetime
    status: Status
    rows: int | None
    delta_version: int | None
    contract_version: str | None
    owner: str | None
    checks: tuple[CheckResult, ...]


class MovedRows(Struct, frozen=True, kw_only=True):
    table_name: str
    origin_run_id: str
    disposition: str
    rows: int
    reason: str


class RunRecord(Struct, frozen=True, kw_only=True):
    """A run, and what the ledger says that it did with rows."""

    run: Run
    by: str | None = None
    receipt: Receipt | None = None
    dispositions: tuple[MovedRows, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        receipt = self.receipt.to_dict() if self.receipt else None
        moved = to_builtins(list(self.dispositions))
        return self.run.to_dict() | {"by": self.by, "receipt": receipt, "dispositions": moved}


class QuarantineTotals(Struct, frozen=True, kw_only=True):
    table: str
    held: int = 0
    copied: int = 0
    replayed: int = 0
    superseded: int = 0
    discarded: int = 0
    purged: int = 0
    """Rows whose values are gone. Each is also counted in its state."""
    held_since: datetime | None = None
