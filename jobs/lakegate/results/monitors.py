"""A monitor's metrics with their usual bands, and what it would have said of past days."""

from datetime import date
from typing import Any

from msgspec import Struct, json

from lakegate.results.status import Status
from lakegate.wording import counted

KIND = "monitor"
"""The kind of a monitor's checks."""


class MetricPoint(Struct, frozen=True, array_like=True):
    day: date
    value: float
    """A count, a share, or a mean as a multiple of the usual one."""
    low: float
    high: float
    is_anomaly: bool


class MetricSeries(Struct, frozen=True, kw_only=True):
    check: str
    points: tuple[MetricPoint, ...]


class Anomaly(Struct, frozen=True, kw_only=True):
    metric: str
    column: str | None
    message: str


class BacktestDay(Struct, frozen=True, kw_only=True):
    day: date
    status: Status
    anomalies: tuple[Anomaly, ...] = ()
    """The one that moved most comes first."""
    skipped: str | None = None
    """Why it was not judged."""


class Backtest(Struct, frozen=True, kw_only=True):
    table: str
    days: tuple[BacktestDay, ...]

    @property
    def summary(self) -> str:
        judged = [day for day in self.days if day.status is not Status.SKIPPED]
        if not judged:
            return f"{self.table}: no day was judged." + (f" The last: {self.days[-1].skipped}." if self.days else "")
        alarms = sum(bool(day.anomalies) for day in judged)
        return (
            f"{self.table}: {alarms:,} of {counted(len(judged), 'day')} would have alarmed "
            f"({alarms / len(judged):.1%}), from {judged[0].day} to {judged[-1].day}."
        )

    def lines(self) -> list[str]:
        lines = []
        for day in self.days:
            for index, each in enumerate(day.anomalies):
                name = ":".join(filter(None, (each.metric, each.column)))
                label = "" if index else f"{day.day:%a %Y-%m-%d}"
                lines.append(f"{label:<16}{name}  {each.message}")
        return [*lines, self.summary]

    def __str__(self) -> str:
        return "\n".join(self.lines())

    __repr__ = __str__

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, **json.decode(json.encode(self))}
