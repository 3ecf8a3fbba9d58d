"""A table's health, from its latest check and its latest publication."""

import os
from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from lakegate.config.settings import Schedule, Weekday
from lakegate.errors import UsageError
from lakegate.results import Status
from lakegate.results.history import TableRun
from lakegate.results.reconciliation import OpenBatch

STALE_VARIABLE = "LAKEGATE_DASHBOARD_STALE_HOURS"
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
    def is_alarming(self) -> bool:
        return self in (Health.ERROR, Health.FAILED, Health.STALE)


_RANKS = {health: rank for rank, health in enumerate(Health)}


class TableHealth(NamedTuple):
    health: Health
    cause: TableRun | None = None
    """The run whose status decides the health."""
    checked_at: datetime | None = None
    open_batches: Sequence[OpenBatch] = ()

    def with_open_batches(self, batches: Sequence[OpenBatch]) -> "TableHealth":
        """A later batch that passes does not load an earlier one that was blocked."""
        is_worse = batches and self.health.rank > Health.FAILED.rank
        return self._replace(health=Health.FAILED if is_worse else self.health, open_batches=batches)


def health_of(check: TableRun | None, publication: TableRun | None, stale_before: datetime) -> TableHealth:
    """A good batch does not fix a table that failed its check, and a good check does not deliver a blocked batch."""
    if check and publication and publication.started_at < check.started_at and not publication.status.blocks:
        publication = None
    runs = [run for run in (check, publication) if run]
    if not runs:
        return TableHealth(Health.UNCHECKED)
    cause = max(runs, key=lambda run: (run.status.rank, run.started_at))
    if cause.status is Status.SKIPPED:
        return TableHealth(Health.UNCHECKED, cause)
    checked_at = max(run.started_at for run in runs if run.status is not Status.SKIPPED)
    is_stale = checked_at < stale_before and not cause.status.blocks
    return TableHealth(Health.STALE if is_stale else Health(cause.status), cause, checked_at)


def stale_after(schedule: Schedule | None) -> timedelta:
    """How long a good result counts: a day or the schedule's longest pause, plus some time for a slow run."""
    if hours := os.environ.get(STALE_VARIABLE, "").strip():
        if not (hours.isdecimal() and len(hours) < 6 and int(hours)):
            raise UsageError(f"{STALE_VARIABLE} must be a whole number of hours, from 1 to 99999.")
        return timedelta(hours=int(hours))
    return max(timedelta(days=1), _longest_pause(schedule or Schedule())) + _GRACE


def _longest_pause(schedule: Schedule) -> timedelta:
    if schedule.every_minutes or not schedule.at:
        return timedelta(minutes=schedule.every_minutes or 0)
    starts = sorted(
        timedelta(days=list(Weekday).index(day), hours=at.hour, minutes=at.minute)
        for day in schedule.days or Weekday
        for at in schedule.at
    )
    return max(later - earlier for earlier, later in pairwise([*starts, starts[0] + timedelta(weeks=1)]))
