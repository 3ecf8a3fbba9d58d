"""Turns the days that a monitor has judged into checks, charts and rows of the evidence."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from msgspec import Struct, json

from lakegate.contracts.monitor import Monitor, MonitoredMetric, OnAnomaly
from lakegate.evidence.tables import TOTALS, MetricRow
from lakegate.monitors.series.base import Reading, Series
from lakegate.monitors.table_monitor import JudgedDay
from lakegate.monitors.totals import Totals
from lakegate.results import CheckResult, Run, Status, TableResult
from lakegate.results.monitors import KIND, MetricPoint, MetricSeries

DAYS_CHARTED = 56


class Measurement(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The part of a `MetricRow` that a monitor supplies."""

    day: date
    metric: str
    column_name: str | None = None
    value: float | None = None
    usual_low: float | None = None
    usual_high: float | None = None
    is_anomaly: bool | None = None
    totals: str | None = None


class MonitorOutcome(NamedTuple):
    checks: Sequence[CheckResult] = ()
    series: tuple[MetricSeries, ...] = ()
    measurements: tuple[Measurement, ...] = ()


def no_verdict(settings: Monitor, status: Status, message: str) -> CheckResult:
    name = f"{KIND}:{MonitoredMetric.ROWS}" if MonitoredMetric.ROWS in settings.metrics else KIND
    return _check(settings, name, status, message)


def breach_of(settings: Monitor, name: str, message: str) -> CheckResult:
    """A check that is only reported when it finds something."""
    return _check(settings, f"{KIND}:{name}", _breach(settings), message)


def checks_of(settings: Monitor, days: Sequence[JudgedDay]) -> list[CheckResult]:
    """Each series reports its worst anomaly, or else its last day. The one that moved most comes first."""
    chosen: dict[Series, tuple[date, Reading]] = {}
    for day in days:
        for series, reading in day.readings.items():
            if (
                series not in chosen
                or not chosen[series][1].is_anomaly
                or reading.distance > chosen[series][1].distance
            ):
                chosen[series] = day.day, reading
    if not chosen:
        return [no_verdict(settings, Status.SKIPPED, days[-1].skipped or "")]
    return [
        CheckResult(
            name=series.name,
            kind=KIND,
            column=series.column,
            status=_breach(settings) if reading.is_anomaly else Status.PASSED,
            on_fail=settings.on_fail.value,
            message=f"{day}: {reading.message}" if settings.by else reading.message,
            found=reading.found,
            value=_rounded(reading.value),
        )
        for series, (day, reading) in sorted(chosen.items(), key=lambda each: -max(each[1][1].distance, 1))
    ]


def series_of(days: Sequence[JudgedDay]) -> tuple[MetricSeries, ...]:
    points: dict[str, list[MetricPoint]] = {}
    for day in days[-DAYS_CHARTED:]:
        for series, each in day.readings.items():
            point = MetricPoint(day.day, _rounded(each.value), _rounded(each.low), _rounded(each.high), each.is_anomaly)
            points.setdefault(series.name, []).append(point)
    return tuple(MetricSeries(check=name, points=tuple(own)) for name, own in points.items())


def measurements_of(days: Iterable[JudgedDay], totals: Mapping[date, Totals]) -> Iterator[Measurement]:
    """`totals` are kept for later runs to compare with."""
    for day, each in totals.items():
        yield Measurement(day=day, metric=TOTALS, totals=json.encode(each).decode())
    for judged in days:
        for series, reading in judged.readings.items():
            yield Measurement(
                day=judged.day,
                metric=series.metric.value,
                column_name=series.column,
                value=_rounded(reading.value),
                usual_low=_rounded(reading.low),
                usual_high=_rounded(reading.high),
                is_anomaly=reading.is_anomaly,
            )


def metric_rows(run: Run, table: TableResult, measurements: Iterable[Measurement]) -> list[MetricRow]:
    return [
        MetricRow(
            run_id=run.run_id,
            kind=run.kind,
            started_at=run.started_at,
            environment=run.environment,
            table_name=table.table,
            table_status=table.status,
            delta_version=table.delta_version,
            batch_id=table.batch_id,
            day=each.day.isoformat(),
            metric=each.metric,
            column_name=each.column_name,
            value=None if each.value is None else float(each.value),
            usual_low=each.usual_low,
            usual_high=each.usual_high,
            is_anomaly=each.is_anomaly,
            totals=each.totals,
        )
        for each in measurements
    ]


def stored_totals(row: MetricRow) -> Totals:
    return json.decode(row.totals or "[]", type=Totals)


def blocked_days(stored: Iterable[MetricRow]) -> dict[date, Totals]:
    """The days as their blocked batches would have made them."""
    blocked = (row for row in stored if row.kind == "publish" and row.totals and Status(row.table_status).blocks)
    return {date.fromisoformat(row.day): stored_totals(row) for row in blocked}


def _check(settings: Monitor, name: str, status: Status, message: str) -> CheckResult:
    return CheckResult(name=name, kind=KIND, status=status, on_fail=settings.on_fail.value, message=message)


def _breach(settings: Monitor) -> Status:
    return Status.FAILED if settings.on_fail is OnAnomaly.BLOCK else Status.WARNED


def _rounded(number: float) -> float:
    return float(round(number)) if abs(number) >= 1000 else float(f"{number:.3g}")
