"""The number of rows. It is judged in logarithms, where a half load and a double one are equally far off."""

from collections import defaultdict, deque
from math import ceil, exp, floor, log, sqrt
from statistics import fmean, median

from lakegate.contracts.monitor import MonitoredMetric
from lakegate.lakehouse.schema import SchemaField
from lakegate.monitors.baseline import (
    HISTORY_KEPT,
    HISTORY_NEEDED,
    WEEKS_TO_BECOME_USUAL,
    Baseline,
    Point,
    robust_spread,
)
from lakegate.monitors.series.base import Band, Reading, Series
from lakegate.monitors.totals import Observation
from lakegate.wording import counted

_LEAST_CHANGE = log(1.4)
_WIDEST = log(1.7)
"""So that a week of holidays does not hide a half load, unless most days vary so much."""
_MEDIAN_ERRORS = 5.5
_POISSON_DEVIATIONS = 3.7
_OFTEN_EMPTY = 0.15


class Rows(Series):
    metric = MonitoredMetric.ROWS

    def __init__(self, field: SchemaField | None, band: Band) -> None:
        super().__init__(field, band)
        self._baseline = Baseline(is_logarithm=True)
        self._empty: dict[int, deque[bool]] = defaultdict(lambda: deque(maxlen=2 * WEEKS_TO_BECOME_USUAL))
        self._root_errors: deque[float] = deque(maxlen=HISTORY_KEPT)
        self._seen = self._empty_in_a_row = 0

    def judge(self, observation: Observation) -> Reading | None:
        if self._seen < HISTORY_NEEDED or not self._baseline.seen:
            return None
        rows, usual = _rows(observation), self._baseline.usual(observation.day, observation.position)
        errors = self._baseline.errors(observation.day)
        widest = self._band.scale * max(_WIDEST, _MEDIAN_ERRORS * median(errors or [0]))
        width = min(self._band.width(robust_spread(errors), _LEAST_CHANGE), widest)
        # By chance alone, the square root of a count varies by a half. That is what widens the band of a small one.
        steadiness = min(2 * fmean(self._root_errors), 0.5) if self._root_errors else 0.5
        chance = _POISSON_DEVIATIONS * self._band.scale * steadiness
        low = min(exp(usual.low - width), max(exp(usual.low / 2) - chance, 0) ** 2)
        high = max(exp(usual.high + width), (exp(usual.high / 2) + chance) ** 2)
        low = 0 if low < 0.4 or self._may_be_empty(observation, rows) else low
        nearest = exp(usual.nearest(log(rows or 0.01)))
        edge = high if rows > nearest else low
        distance = log((rows or 0.01) / nearest) / log(edge / nearest) if edge else 0
        found = (counted(rows, "row") if rows else "no rows") + (" gained" if observation.growth is not None else "")
        return Reading(rows, low, high, distance, found, f"{ceil(low):,} to {floor(high):,}")

    def learn(self, observation: Observation, is_anomaly: bool) -> None:
        rows, weekday = _rows(observation), observation.day.weekday()
        self._seen += 1
        self._empty_in_a_row = 0 if rows else self._empty_in_a_row + 1
        # A table that has stopped must not come to look like one with quiet days.
        if self._empty_in_a_row < 7:
            self._empty[weekday].append(not rows)
        if rows and self._baseline.seen and not is_anomaly:
            usual = self._baseline.usual(observation.day, observation.position)
            self._root_errors.append(min(abs(sqrt(rows) - exp(each / 2)) for each in usual))
        if rows:
            self._baseline.learn(Point(observation.day, observation.position, log(rows)), is_anomaly)

    def _may_be_empty(self, observation: Observation, rows: int) -> bool:
        """Either this weekday is usually empty, or any day often is."""
        if _is_usually_empty(self._empty[observation.day.weekday()]):
            return True
        others = [is_empty for days in self._empty.values() if not _is_usually_empty(days) for is_empty in days]
        is_often = sum(others) - min(self._empty_in_a_row, 6) > _OFTEN_EMPTY * len(others)
        return not rows and is_often and self._empty_in_a_row < 7


def _is_usually_empty(days: deque[bool]) -> bool:
    return sum(days) >= max(len(days) / 2, 2)


def _rows(observation: Observation) -> int:
    return observation.totals.rows if observation.growth is None else observation.growth
