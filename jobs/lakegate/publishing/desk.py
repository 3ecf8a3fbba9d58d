"""What every change to one table shares: its lock, its ledger, its quarantine, and the settling of attempts."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property, partial
from operator import call
from typing import Any, Literal
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from lakegate.contracts import Metadata
from lakegate.evidence.store import Evidence
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.spark_errors import without_values
from lakegate.lakehouse.threads import side_by_side
from lakegate.lakehouse.workbench import Workbench
from lakegate.publishing.aftercheck import check_afterwards
from lakegate.publishing.attempt import Attempt, Kind, Step
from lakegate.publishing.ledger import Ledger, Past
from lakegate.publishing.quarantine import Quarantine
from lakegate.publishing.target import Target
from lakegate.results.receipt import PublicationUnknown

Assumption = Literal["committed", "aborted"]


class Desk:
    def __init__(self, metadata: Metadata, lakehouse: Lakehouse, bench: Workbench, table: str) -> None:
        self.metadata = metadata
        self.lakehouse = lakehouse
        self.bench = bench
        self.table = table
        self._evidence = Evidence(lakehouse, metadata.payload)
        self.ledger = Ledger(self._evidence, table)

    @cached_property
    def target(self) -> Target:
        return Target(self.lakehouse, self.bench, self.table)

    @cached_property
    def quarantine(self) -> Quarantine:
        return Quarantine(self.lakehouse, self.bench, self.table)

    def now(self) -> datetime:
        return datetime.now(ZoneInfo(self.metadata.contracts[self.table].timezone))

    @contextmanager
    def turn(
        self, batch_id: str | None = None, dry_run: bool = False, meanwhile: Sequence[Callable[[], None]] = ()
    ) -> Iterator[Past]:
        """Be the table's only writer. An attempt that is open by then has no living owner, and is settled first.

        `meanwhile` is done while the ledger is read.
        """
        if dry_run:
            yield Past()
            return
        with self.lakehouse.lock(self.table):
            steps: list[Callable[[], Any]] = [partial(self.ledger.past, batch_id), *meanwhile]
            past = side_by_side(self.bench.session, call, steps)[0]
            for attempt in past.open_attempts:
                self.settle(attempt)
            yield self.ledger.past(batch_id) if past.open_attempts else past

    def settle(self, attempt: Attempt, assume: Assumption | None = None) -> Step:
        """Finish or undo an attempt that was cut short. Every step of either can be taken twice."""
        # These commit to no governed table: they are decided once their intent is recorded.
        committed = attempt.run.kind in (Kind.DISCARD, Kind.PURGE)
        with without_values(f"settle the open attempt {attempt.id}"):
            try:
                versions = [] if committed else self.target.commits_of(attempt)
            except PublicationUnknown:
                if assume is None:
                    raise
                versions, committed = [], assume == "committed"
            if versions or committed:
                self.finish(attempt, versions, again=True)
                return Step.COMMITTED
            self.abort(attempt)
            return Step.ABORTED

    def finish(self, attempt: Attempt, versions: list[int], again: bool = False) -> Attempt:
        """All that follows the commit. The ledger's entry comes last, and closes the attempt."""
        if versions:
            attempt = check_afterwards(self.metadata, self.lakehouse, self.bench, attempt, versions)
        steps = [partial(self._apply, attempt), partial(self.record, attempt, again)]
        side_by_side(self.bench.session, call, steps)
        self.ledger.write(attempt, Step.COMMITTED)
        return attempt

    def _apply(self, attempt: Attempt) -> None:
        if attempt.run.kind == Kind.PURGE:
            self.quarantine.erase(attempt.id, attempt.run.started_at)
        elif attempt.touches_quarantine:
            self.quarantine.apply(attempt.id, attempt.by, attempt.run.started_at, attempt.reason)

    def abort(self, attempt: Attempt) -> None:
        if attempt.touches_quarantine:
            self.quarantine.withdraw(attempt.id)
        self.ledger.write(attempt, Step.ABORTED)

    def record(self, attempt: Attempt, again: bool = False) -> None:
        receipt = attempt.receipt
        tables = [
            replace(table, checks=receipt.checks, delta_version=receipt.delta_version) for table in attempt.run.tables
        ]
        run = replace(attempt.run, tables=tuple(tables), finished_at=datetime.now(UTC))
        self._evidence.record(run, attempt.disposition_rows(), again=again)
