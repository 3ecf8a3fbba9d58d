"""The mix of a column that has few values, by the share of rows that would need another value to give the usual mix.

That share is the total variation distance. It names no value.
"""

from collections import Counter, deque
from collections.abc import Iterable
from math import sqrt
from statistics import median

from lakegate.contracts.monitor import MonitoredMetric
from lakegate.lakehouse.schema import SchemaField
from lakegate.monitors.baseline import DAYS_TO_BECOME_USUAL, HISTORY_KEPT, HISTORY_NEEDED, robust_spread
from lakegate.monitors.series.base import Band, Reading, Series, percent
from lakegate.monitors.totals import MOST_VALUES, Observation

_LEAST_CHANGE = 0.25
_WIDEST = 0.85
_FEWEST_ROWS = 10
_WEEKS_COMPARED = 4
_CLEARLY_FEWER = 0.8 * MOST_VALUES

Mix = dict[int, int]


class Values(Series):
    metric = MonitoredMetric.VALUES

    def __init__(self, field: SchemaField, band: Band) -> None:
        super().__init__(field, band)
        self._mixes: deque[tuple[int, Mix]] = deque(maxlen=7 * _WEEKS_COMPARED)
        self._distances: deque[float] = deque(maxlen=HISTORY_KEPT)
        self._anomalies: list[tuple[int, Mix]] = []
        self._seen = 0
        self._had_too_many: deque[bool] = deque(maxlen=7 * DAYS_TO_BECOME_USUAL)

    def judge(self, observation: Observation) -> Reading | None:
        if self._seen < HISTORY_NEEDED:
            return None
        if not (mix := observation.totals.mixes.get(self.column or "")):
            return self._too_many() if mix is None and observation.totals.rows else None
        usual = _shares(each for _, each in self._mixes)
        if len(usual) > 2 * MOST_VALUES:
            return None
        rows, distance, typical = sum(mix.values()), self._distance(observation, mix), median(self._distances)
        spread = robust_spread([abs(each - typical) for each in self._distances])
        farthest = max(self._distances)
        of_a_sample = sum(0.4 * sqrt(share * (1 - share) / rows) for share in usual.values())
        # With one row a day for each shop, the mix is far steadier than a sample's. Rows in groups make it less so.
        is_steady = farthest < of_a_sample / 2 and rows > 0.9 * median(sum(each.values()) for _, each in self._mixes)
        by_chance = 0 if is_steady and rows >= _FEWEST_ROWS else of_a_sample + 3.5 / sqrt(rows)
        high = max(typical + self._band.width(spread, _LEAST_CHANGE), self._band.scale * max(by_chance, 2 * farthest))
        # Capped, so that a mix with nothing in common with the usual one is an anomaly unless the history has such.
        high = min(high, max(_WIDEST, 1.25 * farthest) if rows >= _FEWEST_ROWS else 1, 1)
        found = f"{percent(distance)} of the values differ from the usual mix"
        return Reading(distance, 0, high, min(distance, 1) / high, found, f"up to {percent(high)}")

    def learn(self, observation: Observation, is_anomaly: bool) -> None:
        mix = observation.totals.mixes.get(self.column or "")
        if observation.totals.rows:
            self._had_too_many.append(mix is None)
        if not mix:
            return
        self._seen += 1
        entry = observation.day.weekday(), mix
        if not is_anomaly:
            if self._seen > HISTORY_NEEDED // 2:
                self._distances.append(self._distance(observation, mix))
            self._mixes.append(entry)
        self._anomalies = [*self._anomalies, entry] if is_anomaly else []
        if len(self._anomalies) == DAYS_TO_BECOME_USUAL:
            self._mixes, self._anomalies = deque(self._anomalies, self._mixes.maxlen), []

    def _too_many(self) -> Reading | None:
        """There is no mix to compare, which is itself an anomaly if the column always had clearly fewer values."""
        most = max(len(each) for _, each in self._mixes)
        if most > _CLEARLY_FEWER or sum(self._had_too_many) >= DAYS_TO_BECOME_USUAL:
            return None
        return Reading(1, 0, _LEAST_CHANGE, 1 / _LEAST_CHANGE, f"over {MOST_VALUES} different values", f"up to {most}")

    def _distance(self, observation: Observation, mix: Mix) -> float:
        """From the mix of the last week, or that of the same weekday if it is closer."""
        last_week = [each for _, each in self._mixes][-7:]
        same_weekday = [each for weekday, each in self._mixes if weekday == observation.day.weekday()]
        own = _shares([mix])
        overlaps = (
            sum(min(share, usual.get(bucket, 0)) for bucket, share in own.items())
            for usual in map(_shares, (last_week, same_weekday))
        )
        return round(1 - max(overlaps), 9)


def _shares(mixes: Iterable[Mix]) -> dict[int, float]:
    counts = Counter[int]()
    for mix in mixes:
        counts.update(mix)
    rows = counts.total()
    return {bucket: count / rows for bucket, count in counts.items()}
