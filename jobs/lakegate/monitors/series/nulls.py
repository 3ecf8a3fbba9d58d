"""A column's share of nulls. It is judged as the arcsine of its root, which varies alike for all shares."""

from math import asin, pi, sin, sqrt

from lakegate.contracts.monitor import MonitoredMetric
from lakegate.lakehouse.schema import SchemaField
from lakegate.monitors.baseline import HISTORY_NEEDED, Baseline, Point
from lakegate.monitors.series.base import Band, Reading, Series, percent
from lakegate.monitors.totals import Observation

_LEAST_CHANGE = 0.05
"""From no nulls to one row in 400."""
_LEAST_RELATIVE_CHANGE = 0.6
"""A small share must grow about two and a half times."""
_LEAST_CHANGE_NEAR_HALF = 0.2
_WIDEST = 0.37
"""From 2% of the rows to 24%, unless that is fewer than `_FEWEST_DEVIATIONS`."""
_FEWEST_DEVIATIONS = 3.5
_BINOMIAL_DEVIATIONS = 5


class Nulls(Series):
    metric = MonitoredMetric.NULLS

    def __init__(self, field: SchemaField, band: Band) -> None:
        super().__init__(field, band)
        self._baseline = Baseline()
        self._missing = "null or NaN" if field.type.is_float else "null"

    def judge(self, observation: Observation) -> Reading | None:
        if self._baseline.seen < HISTORY_NEEDED or (angle := self._angle(observation)) is None:
            return None
        usual = self._baseline.usual(observation.day, observation.position)
        nearest = usual.nearest(angle)
        relative = min(_LEAST_RELATIVE_CHANGE * min(nearest, pi / 2 - nearest), _LEAST_CHANGE_NEAR_HALF)
        by_chance = _BINOMIAL_DEVIATIONS / (2 * sqrt(observation.totals.rows))
        least = max(_LEAST_CHANGE, relative, by_chance)
        spread = self._baseline.spread(observation.day)
        widest = self._band.scale * max(least, _WIDEST, _FEWEST_DEVIATIONS * spread)
        width = min(self._band.width(spread, least), widest)
        share, low, high = map(_share, (angle, usual.low - width, usual.high + width))
        found = f"{percent(share)} {self._missing}"
        return Reading(share, low, high, abs(angle - nearest) / width, found, f"{percent(low)} to {percent(high)}")

    def learn(self, observation: Observation, is_anomaly: bool) -> None:
        if (angle := self._angle(observation)) is not None:
            self._baseline.learn(Point(observation.day, observation.position, angle), is_anomaly)

    def _angle(self, observation: Observation) -> float | None:
        totals = observation.totals
        nulls = totals.nulls.get(self.column or "")
        return asin(sqrt(nulls / totals.rows)) if totals.rows and nulls is not None else None


def _share(angle: float) -> float:
    return round(sin(min(max(angle, 0), pi / 2)) ** 2, 12)
