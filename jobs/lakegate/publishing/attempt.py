"""One attempt to change a table or its quarantine, with everything that another process needs to finish it."""

from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from msgspec import Struct, json
from msgspec.structs import replace

from lakegate.contracts.contract import OnFail
from lakegate.evidence.tables import DispositionRow, PublicationRow
from lakegate.monitors.outcome import Measurement
from lakegate.publishing.commit_metadata import CommitMetadata, RecordsAddress, short_hash
from lakegate.publishing.history import WHOLE_TABLE
from lakegate.quarantine.schema import SUPERSEDED_REASON, State
from lakegate.results import CheckResult, Run, Status
from lakegate.results.receipt import NO_ROW_CHANGED, Receipt

UNKNOWN_USER = "unknown"
"""The user of a change that is known only from the table's history or from the quarantine."""
CUSTOM = "custom"
"""The mode of an attempt whose commits are made by the caller's `write=`."""


class AttemptKind(StrEnum):
    PUBLISH = "publish"
    REPLAY = "replay"
    DISCARD = "discard"
    PURGE = "purge"
    REPAIR = "repair"


class AttemptStep(StrEnum):
    """An attempt can have several ledger entries. The step that is listed last here is its state."""

    INTENT = "intent"
    ABORTED = "aborted"
    BLOCKED = "blocked"
    OBSERVED = "observed"
    COMMITTED = "committed"


class StateChange(Struct, frozen=True):
    """A number of rows that one earlier run quarantined, and the disposition that they get."""

    origin_run_id: str
    disposition: str
    rows: int


class Attempt(Struct, frozen=True, kw_only=True):
    """It is stored as JSON in the ledger, so a new field needs a default."""

    run: Run
    receipt: Receipt
    by: str
    reason: str = ""
    mode: str | None = None
    scope: str | None = None
    content_hash: str | None = None
    volatile_columns: tuple[str, ...] = ()
    """The columns that `content_hash` leaves out."""
    columns: tuple[str, ...] | None = None
    """The batch's columns, if it had rejected rows. A replay must not set later columns to null."""
    table_id: str | None = None
    table_location: str | None = None
    base_version: int = -1
    """The version of the table that the batch was validated against; -1 if there was no table."""
    decided_at: datetime | None = None
    rows_written: int | None = None
    """What the commit's own metrics should say. None if the commit is the caller's."""
    has_returned: bool = False
    """Whether `write=` has returned. Until then, its commits may be only part of its work."""
    moves: tuple[StateChange, ...] = ()
    has_remembered: bool = False
    """Whether the table has remembered changes, from this attempt or an earlier one."""
    measurements: tuple[Measurement, ...] = ()
    """What the contract's monitor has to record."""

    @property
    def id(self) -> str:
        return self.run.run_id

    @property
    def at(self) -> datetime:
        """When it was validated. That happens under the lock, so these times are in commit order."""
        return self.decided_at or self.run.started_at

    @property
    def touches_quarantine(self) -> bool:
        return bool(self.moves or (self.run.kind == AttemptKind.PUBLISH and self.receipt.rejected))

    @property
    def overwrites_table(self) -> bool:
        """Whether it replaced every row. Format 1 has no `scope`, so there the parameters decide."""
        return self.scope == WHOLE_TABLE or (self.mode == "overwrite" and "replace_where" not in self.run.parameters)

    def with_id(self, run_id: str) -> Self:
        return replace(self, run=replace(self.run, run_id=run_id)).with_receipt(run_id=run_id)

    def with_receipt(self, **changes: Any) -> Self:
        return replace(self, receipt=replace(self.receipt, **changes))

    def with_checks(self, *checks: CheckResult) -> Self:
        by_name = {check.name.lower(): check for check in (*self.receipt.checks, *checks)}
        return self.with_receipt(checks=tuple(by_name.values()))

    def as_blocked(self) -> Self:
        """The attempt as blocked, with no rows in the table or the quarantine."""
        counts = {"accepted": 0, "rejected": 0, "blocked": self.receipt.rows_in, "superseded": 0}
        counts |= NO_ROW_CHANGED
        return replace(self, moves=()).with_receipt(delta_version=None, quarantine=None, **counts)

    def commit_metadata(self, records: RecordsAddress | None = None) -> CommitMetadata:
        return CommitMetadata(
            run_id=self.id,
            batch_id=self.receipt.batch_id,
            kind=self.run.kind,
            mode=self.mode,
            scope=self.scope,
            base_version=self.base_version,
            accepted=self.receipt.accepted,
            rejected=self.receipt.rejected,
            content=self.content_hash and short_hash(self.content_hash),
            volatile_columns=self.volatile_columns,
            records=records,
            has_remembered=self.has_remembered,
        )

    def ledger_row(self, step: AttemptStep, at: datetime) -> PublicationRow:
        receipt = self.receipt
        return PublicationRow(
            run_id=self.id,
            table_name=receipt.table,
            kind=self.run.kind,
            state=step,
            recorded_at=at,
            started_at=self.run.started_at,
            batch_id=receipt.batch_id,
            content_hash=self.content_hash,
            mode=self.mode,
            rows_in=receipt.rows_in,
            accepted=receipt.accepted,
            rejected=receipt.rejected,
            blocked=receipt.blocked,
            rows_written=self.rows_written,
            delta_version=receipt.delta_version,
            attempt=json.encode(self).decode(),
            table_id=self.table_id,
            table_location=self.table_location,
            environment=self.run.environment,
            base_version=self.base_version,
            scope=self.scope,
        )

    def disposition_rows(self) -> list[DispositionRow]:
        return [
            DispositionRow(
                run_id=self.id,
                table_name=self.receipt.table,
                origin_run_id=move.origin_run_id,
                disposition=move.disposition,
                rows=move.rows,
                disposed_by=self.by,
                disposed_at=self.at,
                reason=SUPERSEDED_REASON if move.disposition == State.SUPERSEDED else self.reason,
            )
            for move in self.moves
        ]


def read_attempt(text: str) -> Attempt:
    return json.decode(text, type=Attempt)


def builtin_check(name: str, message: str, status: Status = Status.FAILED, **more: Any) -> CheckResult:
    """The result of a check that publishing makes without a contract rule. No exception can waive it."""
    on_fail = OnFail.WARN if status is Status.WARNED else OnFail.BLOCK
    return CheckResult(name=name, kind=name.partition(":")[0], status=status, on_fail=on_fail, message=message, **more)
