"""All the series of one table, judged together one day after another."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date, timedelta
from math import log
from typing import NamedTuple

from lakegate.checks.metrics import Watched
from lakegate.contracts.monitor import Monitor, MonitoredMetric, Sensitivity
from lakegate.monitors.baseline import HISTORY_NEEDED
from lakegate.monitors.series.base import Band, Reading, Series
from lakegate.monitors.series.mean import Mean
from lakegate.monitors.series.mix import Values
from lakegate.monitors.series.nulls import Nulls
from lakegate.monitors.series.rows import Rows
from lakegate.monitors.totals import Observation, Totals, on_day

DAYS_LEARNT_FROM = 200
_SCALES = {Sensitivity.LOW: 1.5, Sensitivity.MEDIUM: 1.0, Sensitivity.HIGH: 0.7}
_ROW_DEVIATIONS = 4.0
_COLUMN_DEVIATIONS = 4.5


class JudgedDay(NamedTuple):
    day: date
    readings: dict[Series, Reading]
    skipped: str | None = None
    """Why there are no readings."""

    @property
    def anomalies(self) -> dict[Series, Reading]:
        """The one that moved most comes first."""
        found = (each for each in self.readings.items() if each[1].is_anomaly)
        return dict(sorted(found, key=lambda each: -each[1].distance))


class TableMonitor:
    def __init__(self, settings: Monitor, watched: Watched) -> None:
        self._settings = settings
        self._seen = 0
        columns = [(Nulls, watched.nulls), (Mean, watched.means), (Values, watched.mixes)]
        count, scale = sum(len(fields) for _, fields in columns), _SCALES[settings.sensitivity]
        # With tails as heavy as real data's, this keeps the whole table's false alarms level as columns are added.
        band = Band(_COLUMN_DEVIATIONS + log(max(count, 1)) / 2, scale)
        self.series: list[Series] = [Rows(None, Band(_ROW_DEVIATIONS, scale))] * (
            MonitoredMetric.ROWS in settings.metrics
        )
        self.series += [kind(field, band) for kind, fields in columns for field in fields]

    def judge(self, observation: Observation) -> JudgedDay:
        if self._settings.skips(observation.day):
            return JudgedDay(observation.day, {}, f"{observation.day} is in skip_days")
        if self._seen < HISTORY_NEEDED:
            unit = "days" if self._settings.by else "runs"
            return JudgedDay(observation.day, {}, f"needs {HISTORY_NEEDED} {unit} of history, and has {self._seen}")
        readings = {each: reading for each in self.series if (reading := each.judge(observation))}
        return JudgedDay(observation.day, readings, None if readings else "there is nothing to compare")

    def follow(self, observations: Iterable[Observation], blocked: Mapping[date, Totals] = {}) -> Iterator[JudgedDay]:
        """Judge each from those before it alone, and then learn from it.

        Of a day that is missing because its batch was `blocked`, that batch is learnt. A lasting change then gets in.
        """
        for observation in observations:
            judged = self.judge(observation)
            if not observation.totals.rows and observation.day in blocked:
                batch = observation._replace(totals=blocked[observation.day])
                self._learn(batch, self.judge(batch))
            else:
                self._learn(observation, judged)
            yield judged

    def _learn(self, observation: Observation, judged: JudgedDay) -> None:
        if not self._settings.skips(observation.day):
            self._seen += 1
            anomalies = judged.anomalies
            for each in self.series:
                each.learn(observation, each in anomalies)


def every_day(totals: Mapping[date, Totals], last: date, most: int = DAYS_LEARNT_FROM) -> list[Observation]:
    """Up to `last`, with the days that have no rows. It starts at most `most` days before the newest that has some."""
    days = sorted(day for day in totals if day <= last)
    if not days:
        return []
    first = next(day for day in days if (days[-1] - day).days < most)
    dates = (first + timedelta(days=number) for number in range((last - first).days + 1))
    return [on_day(day, totals.get(day, Totals())) for day in dates]
