"""Each table's health, for the dashboard and the audit folder. The rules are `health.sql`, which the manual prints."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from importlib.resources import files
from itertools import pairwise
from typing import Any, NamedTuple

from lakegate.config.settings import Schedule, Weekday
from lakegate.contracts import Metadata
from lakegate.evidence.environment import EnvironmentRecords
from lakegate.evidence.history import production_results, results_of
from lakegate.evidence.records import between
from lakegate.evidence.tables import DispositionRow, PublicationRow, ResultRow
from lakegate.publishing.reconcile_counts import open_batches
from lakegate.publishing.stored_table import open_table
from lakegate.reports.run_summary import not_passed
from lakegate.results import CheckResult, Status
from lakegate.results.history import TableRun
from lakegate.results.receipt import rejects_rows
from lakegate.results.reconciliation import OpenBatch

HEALTH_SQL = files(__package__).joinpath("health.sql").read_text("utf-8")
_GRACE = timedelta(hours=2)


class Health(StrEnum):
    """From the most urgent to the least."""

    ERROR = "error"
    FAILED = "failed"
    STALE = "stale"
    WARNED = "warned"
    UNCHECKED = "unchecked"
    WAIVED = "waived"
    PASSED = "passed"

    @property
    def rank(self) -> int:
        return _RANKS[self]

    @property
    def is_failing(self) -> bool:
        return self in (Health.ERROR, Health.FAILED)

    @property
    def is_alarming(self) -> bool:
        return self.is_failing or self is Health.STALE


_RANKS = {health: rank for rank, health in enumerate(Health)}


class TableHealth(NamedTuple):
    health: Health = Health.UNCHECKED
    verdict: Status | None = None
    """The worse of the last check and the last batch. It leaves open batches and age aside."""
    cause: TableRun | None = None
    """The run with that verdict, unless it passed."""
    reasons: Sequence[CheckResult] = ()
    """The checks of that run that still count against the table, the worst first."""
    checked_at: datetime | None = None
    open_batches: Sequence[OpenBatch] = ()

    def stale_if_before(self, moment: datetime) -> "TableHealth":
        """A failure never goes stale."""
        is_stale = self.checked_at is not None and self.checked_at < moment and not self.health.is_failing
        return self._replace(health=Health.STALE) if is_stale else self


def health_by_table(
    records: EnvironmentRecords, metadata: Metadata, until: datetime | None = None
) -> dict[str, TableHealth]:
    """The health of each table that is governed or has evidence, from what was recorded before `until`."""
    records.require_one_environment()
    rows = records.join(
        HEALTH_SQL,
        results=(ResultRow, production_results(records, None, until)),
        ledger=(PublicationRow, between("recorded_at", None, until)),
        dispositions=(DispositionRow, between("disposed_at", None, until)),
    )
    to_explain = {row["run_id"]: row["started_at"] for row in rows if row["verdict"] not in (None, Status.PASSED)}
    causes = {(run.table, run.run_id): run for run in results_of(records, to_explain)}
    found = dict.fromkeys(metadata.governed, TableHealth())
    for row in rows:
        table = row["table_name"]
        # The ledger's open batches are believed only as far as the table bears them out, as in `reconcile`.
        batches = open_batches(open_table(records.shared, table).state, until) if row["open_batches"] else ()
        found[table] = _table_health(row, causes.get((table, row["run_id"])), batches)
    return found


def stale_after(schedule: Schedule | None) -> timedelta:
    """How long a good result counts: a day or the schedule's longest pause, plus some time for a slow run."""
    return max(timedelta(days=1), _longest_pause(schedule or Schedule())) + _GRACE


def _table_health(row: dict[str, Any], cause: TableRun | None, batches: Sequence[OpenBatch]) -> TableHealth:
    status = row["table_status" if batches else "verdict"]
    breaches = [check for check in not_passed(cause.checks if cause else ()) if check.status is not Status.SKIPPED]
    return TableHealth(
        health=Health.UNCHECKED if status in (None, Status.SKIPPED) else Health(status),
        verdict=row["verdict"] and Status(row["verdict"]),
        cause=cause,
        reasons=[check for check in breaches if not (row["is_released"] and rejects_rows(check))],
        checked_at=row["last_verdict_at"],
        open_batches=batches,
    )


def _longest_pause(schedule: Schedule) -> timedelta:
    if schedule.every_minutes or not schedule.at:
        return timedelta(minutes=schedule.every_minutes or 0)
    starts = sorted(
        timedelta(days=list(Weekday).index(day), hours=at.hour, minutes=at.minute)
        for day in schedule.days or Weekday
        for at in schedule.at
    )
    return max(later - earlier for earlier, later in pairwise([*starts, starts[0] + timedelta(weeks=1)]))
