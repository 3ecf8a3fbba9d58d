"""A chart of one value for each run. Positions are percentages, so it fits any width without stretching text."""

from collections.abc import Sequence
from datetime import datetime
from math import ceil, floor, isfinite, log10
from typing import NamedTuple

from lakegate.results import Status

_MIN_SLOTS = 12
"""With fewer runs than this, the left is left empty, so that the bars do not become too wide."""
_MAX_VALUE = 1e300


class DataPoint(NamedTuple):
    run_id: str
    at: datetime
    status: Status
    value: float | None


class Mark(NamedTuple):
    point: DataPoint
    x: float
    y: float | None
    """From the top. None if the run measured nothing, which is drawn as a gap and not as zero."""


class Chart(NamedTuple):
    marks: list[Mark]
    step: float
    zero: float
    ticks: list[tuple[float, str]]


def draw_chart(points: Sequence[DataPoint]) -> Chart | None:
    """Lay out the points, oldest first, on an axis that includes zero. Returns None if none has a value."""
    values = [_drawable(point.value) for point in points]
    if not (known := [value for value in values if value is not None]):
        return None
    ticks = _ticks(min(0, *known), max(0, *known), whole=all(value == int(value) for value in known))

    def position(value: float) -> float:
        return round(100 * (ticks[-1] - value) / (ticks[-1] - ticks[0]), 2)

    step = 100 / max(len(points), _MIN_SLOTS)
    marks = [
        Mark(point, round(100 - (len(points) - index - 0.5) * step, 2), None if value is None else position(value))
        for index, (point, value) in enumerate(zip(points, values, strict=True))
    ]
    return Chart(marks, round(step, 2), position(0), [(position(tick), compact(tick)) for tick in ticks])


def compact(number: float) -> str:
    """Three significant digits, as in 1.25M."""
    rounded = float(f"{number:.3g}")
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if size <= abs(rounded) < size * 1000:
            return f"{rounded / size:g}{suffix}"
    return f"{rounded:g}"


def _drawable(value: float | None) -> float | None:
    if value is None or not isfinite(value) or abs(value) > _MAX_VALUE:
        return None
    return value if abs(value) > 1 / _MAX_VALUE else 0


def _ticks(least: float, most: float, whole: bool) -> list[float]:
    rough = (most - least) / 3 or 1
    power = 10.0 ** floor(log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    step = max(step, 1) if whole else step
    first, last = floor(least / step), ceil(most / step)
    return [index * step for index in range(first, max(last, first + 1) + 1)]
