"""Earlier runs as a history, for `volume` and for a monitor without `by`."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from datetime import date
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from lakegate.contracts.scalars import parse_date
from lakegate.monitors.baseline import HISTORY_KEPT
from lakegate.monitors.totals import Observation, Totals

Measured = TypeVar("Measured")

RUNS_READ = 400
_MOST_SHRINKAGE = 0.2


class RunKey(NamedTuple):
    day: date
    content: Hashable = None
    """What a rerun has in common with the run that it repeats. None if that cannot be told."""


class EarlierRun(NamedTuple, Generic[Measured]):
    key: RunKey
    measured: Measured


def check_key(day: date, version: int | None, rows: int | None) -> RunKey:
    return RunKey(day, (version, rows))


def batch_key(batch_id: str | None, today: date) -> RunKey:
    """A batch whose id is a date is for that day."""
    with suppress(ValueError):
        if (day := parse_date(batch_id or "")).year >= 1970:
            return RunKey(day, batch_id)
    return RunKey(today, batch_id)


def without_reruns(earlier: Iterable[EarlierRun[Measured]], own: RunKey) -> list[EarlierRun[Measured]]:
    """The oldest first, each by its last try. Trying a run again then neither passes it nor narrows the band."""

    def identity(key: RunKey) -> Hashable:
        # A batch keeps its id from day to day, but a check of the same version on another day is news.
        return key.content if isinstance(key.content, str) else key if key.content else object()

    latest = {identity(run.key): run for run in earlier if run.key.day <= own.day}
    latest.pop(identity(own), None)
    return sorted(latest.values(), key=lambda run: run.key.day)


def positions(days: Sequence[date]) -> list[int]:
    """With a run a day, a missed run leaves a gap, over which a trend goes on."""
    return [day.toordinal() for day in days] if len(set(days)) == len(days) else list(range(len(days)))


def batch_observations(runs: Sequence[EarlierRun[Totals]]) -> list[Observation]:
    days = [run.key.day for run in runs]
    return [Observation(day, at, run.measured) for day, at, run in zip(days, positions(days), runs, strict=True)]


def table_observations(runs: Sequence[EarlierRun[Totals]]) -> list[Observation] | None:
    """The last is the run to judge. None if it has come before today's load, as earlier ones have on their days."""
    per_day = Counter(run.key.day for run in runs)
    unchanged = {after.key for before, after in pairwise(runs) if before.key.content == after.key.content}
    early = {key for key in unchanged if per_day[key.day] > 1}
    if early and runs[-1].key in unchanged:
        return None
    observations = batch_observations([run for run in runs if run.key not in early])
    steps = [after.totals.rows - before.totals.rows for before, after in pairwise(observations)]
    if not _only_grows(steps[-HISTORY_KEPT:]) or -steps[-1] > _MOST_SHRINKAGE * observations[-2].totals.rows:
        return observations
    # Beside the whole of such a table, a missing load is too small to see.
    return [
        after._replace(growth=max(step, 0) // max(after.position - before.position, 1))
        for step, (before, after) in zip(steps, pairwise(observations), strict=True)
    ]


def _only_grows(steps: Sequence[int]) -> bool:
    return bool(steps) and sum(s > 0 for s in steps) >= len(steps) / 2 and sum(s < 0 for s in steps) <= len(steps) / 10
