"""Lays out a monitored metric and its usual band, in a square of 100 by 100 that is stretched to fit."""

from typing import NamedTuple

from lakegate.results.monitors import MetricPoint, MetricSeries

_UNITS = {"rows": "{:,.0f}", "nulls": "{:.1%}", "mean": "{:.2g} times the usual", "values": "{:.0%} off the usual mix"}
_MOST_CHARTS = 60


class BandChart(NamedTuple):
    title: str
    newest: str
    band: str
    """The points of a polygon."""
    line: str
    anomalies: list[tuple[float, float, str]]
    span: str


def band_charts(series: tuple[MetricSeries, ...]) -> list[BandChart]:
    """The metrics with the latest anomalies come first."""

    def last_anomaly(each: MetricSeries) -> int:
        return max((point.day.toordinal() for point in each.points if point.is_anomaly), default=0)

    return [_chart(each) for each in sorted(series, key=last_anomaly, reverse=True)[:_MOST_CHARTS]]


def _chart(series: MetricSeries) -> BandChart:
    points, unit = series.points, _UNITS.get(series.check.split(":")[1], "{}")
    least, most = min(0, *(each.value for each in points)), max(each.value for each in points)
    # A very wide band must not flatten the line.
    top = max(most, min(max(each.high for each in points), 3 * abs(most) or 1)) or 1
    # A single point is drawn across the whole width.
    placed = [(100 * index / (len(points) - 1), each) for index, each in enumerate(points)] if points[1:] else None
    placed = placed or [(0, points[0]), (100, points[0])]

    def y(value: float) -> float:
        return round(95 - 90 * (min(max(value, least), top) - least) / (top - least), 1)

    def path(field: str, direction: int = 1) -> str:
        return " ".join(f"{x:.1f},{y(getattr(each, field))}" for x, each in placed[::direction])

    def described(point: MetricPoint) -> str:
        return f"{point.day}: {unit.format(point.value)}"

    return BandChart(
        series.check,
        unit.format(points[-1].value),
        f"{path('high')} {path('low', -1)}",
        path("value"),
        [(round(x, 1), y(each.value), described(each)) for x, each in placed if each.is_anomaly],
        f"{points[0].day} to {points[-1].day}",
    )
