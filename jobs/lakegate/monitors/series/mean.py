"""A column's mean, told only as a multiple of the usual one.

It is judged as the logarithm of the mean absolute value. A change of units then shows even if the mean is near zero.
"""

from collections import deque
from itertools import pairwise
from math import exp, hypot, log, sqrt
from statistics import median

from lakegate.contracts.monitor import MonitoredMetric
from lakegate.lakehouse.schema import SchemaField
from lakegate.monitors.baseline import DAYS_TO_BECOME_USUAL, HISTORY_KEPT, HISTORY_NEEDED, Baseline, Point
from lakegate.monitors.series.base import Band, Reading, Series
from lakegate.monitors.totals import Observation, Sums

_LEAST_CHANGE = log(1.35)
_STANDARD_ERRORS = 5
_STEADIER_BY = 2
_MOST_WIDTH = 50
_LEAST_SWING = 1.2
"""In the mean as a share of the mean absolute value, which runs from -1 to 1."""
_FEWEST_ROWS = 10
_STEADY = 0.1
_LEAST_FALL_OF_FEW = log(20)


class Mean(Series):
    metric = MonitoredMetric.MEAN

    def __init__(self, field: SchemaField, band: Band) -> None:
        super().__init__(field, band)
        self._baseline = Baseline(is_logarithm=True)
        self._recent: deque[Sums] = deque(maxlen=HISTORY_KEPT // 2)
        self._anomalies: list[Sums] = []

    def judge(self, observation: Observation) -> Reading | None:
        sums = observation.totals.sums.get(self.column or "")
        if self._baseline.seen < HISTORY_NEEDED or not sums or not sums.count or self._labels_the_day():
            return None
        usual = self._baseline.usual(observation.day, observation.position)
        spread = self._baseline.spread(observation.day)
        by_chance = _STANDARD_ERRORS * self._standard_error(sums, spread)
        width = min(self._band.width(spread, max(_LEAST_CHANGE, by_chance)), _MOST_WIDTH)
        # One value of a column that varies may well be close to zero, which in logarithms is far off.
        may_be_small = sums.count < _FEWEST_ROWS and spread > _STEADY
        below = max(width, _LEAST_FALL_OF_FEW) if may_be_small else width
        if not sums.magnitude:
            is_known = may_be_small or by_chance > 1 or any(not each.magnitude for each in self._recent)
            ratio, distance = 0.0, 0.0 if is_known else _MOST_WIDTH
        else:
            change = _logarithm(sums) - usual.nearest(_logarithm(sums))
            ratio, distance = exp(change), max(change / width, -change / below)
        if sums.magnitude and sums.count >= _FEWEST_ROWS and self._has_changed_sign(sums):
            ratio, distance = -ratio, max(distance, 2)
        low, high = exp(-below), exp(width)
        is_signed = any(abs(each.total) < 0.999 * each.magnitude for each in (sums, self._recent[-1]))
        found = f"the mean{' size' * is_signed} is {_times(ratio)} times the usual one"
        return Reading(ratio, low, high, distance, found, f"{_times(low)} to {_times(high)}")

    def learn(self, observation: Observation, is_anomaly: bool) -> None:
        if not (sums := observation.totals.sums.get(self.column or "")) or not sums.count:
            return
        self._anomalies = [*self._anomalies[-DAYS_TO_BECOME_USUAL:], sums] if is_anomaly else []
        if not is_anomaly or len(self._anomalies) >= DAYS_TO_BECOME_USUAL:
            self._recent.append(sums)
        if sums.magnitude:
            self._baseline.learn(Point(observation.day, observation.position, _logarithm(sums)), is_anomaly)

    def _standard_error(self, sums: Sums, spread: float) -> float:
        """That of a random sample, or less if the means have been steadier, as with one row a day for each shop."""
        usual = median(each.variation for each in self._recent)
        rows = median(each.count for each in self._recent)
        # One huge value raises the day's own variation as much as its mean, and so is no anomaly.
        beyond_usual = sqrt(max(sums.variation**2 - usual**2, 0))
        shown = _STEADIER_BY * spread * sqrt(rows)
        return hypot(min(usual, shown) if sums.count > 0.9 * rows else usual, beyond_usual) / sqrt(sums.count)

    def _has_changed_sign(self, sums: Sums) -> bool:
        balances = [each.total / each.magnitude for each in self._recent if each.magnitude]
        return min((abs(sums.total / sums.magnitude - each) for each in balances), default=0) > _LEAST_SWING

    def _labels_the_day(self) -> bool:
        """Such as the day of the month, or a batch's number: all of a day's rows have one value, which moves on."""
        if not all(each.count >= _FEWEST_ROWS and each.is_constant for each in self._recent):
            return False
        means = [each.magnitude / each.count for each in self._recent]
        return sum(abs(after - before) > 1e-6 * before for before, after in pairwise(means)) > 1


def _logarithm(sums: Sums) -> float:
    return log(sums.magnitude / sums.count)


def _times(ratio: float) -> str:
    return f"{float(f'{ratio:.2g}'):,g}"
