"""What a check saw of the recent days, so that the next one can report what late rows or a delete have done to them."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Self

from msgspec import Struct

from lakegate.monitors.series.base import Reading, Series
from lakegate.monitors.table_monitor import JudgedDay

DAYS_REVISITED = 31
_WORSE_BY = 1.5


class Seen(Struct, frozen=True):
    days: int
    undated_rows: int
    distances: dict[date, dict[str, float]]
    """Of the readings that were outside their band, or near its edge."""

    @classmethod
    def of(cls, days: Sequence[JudgedDay], undated_rows: int) -> Self:
        distances = {
            day.day: {_key(*each): round(each[1].distance, 2) for each in day.readings.items() if _is_far(each[1])}
            for day in days[-DAYS_REVISITED:]
        }
        return cls(len(days), undated_rows, {day: each for day, each in distances.items() if each})

    def new_anomalies(self, days: Iterable[JudgedDay]) -> list[JudgedDay]:
        """The days that have some, each with only those."""
        revised = []
        for day in days:
            known = self.distances.get(day.day, {})
            new = {
                series: reading
                for series, reading in day.anomalies.items()
                if reading.distance > _WORSE_BY * known.get(_key(series, reading), 0)
            }
            revised += [JudgedDay(day.day, new)] if new else []
        return revised


def _is_far(reading: Reading) -> bool:
    return reading.distance * _WORSE_BY > 1


def _key(series: Series, reading: Reading) -> str:
    """A day that was missing and is now half there has a new anomaly, and so has one that is now on the other side."""
    side = "none" if not reading.value else "low" if 2 * reading.value < reading.low + reading.high else "high"
    return f"{series.name} {side}"
