"""What is measured of a day's rows. Totals add up, so those of files can be cached, and they hold no cell value."""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from math import floor, log2, sqrt
from typing import NamedTuple, Self

from msgspec import Struct

BUCKETS = 256
"""A value is counted under one of this many hashes, which is too few to tell what the value was."""
MOST_VALUES = 50
_FEWEST_TO_KEEP_EXACT = 10
_STEPS_PER_DOUBLING = 4


class Sums(Struct, frozen=True, array_like=True):
    """Of a column's finite numbers."""

    count: int
    total: float
    magnitude: float
    """The sum of their absolute values."""
    squares: float

    @property
    def variation(self) -> float:
        """The standard deviation of their absolute values, as a share of the mean."""
        return sqrt(max(self.squares * self.count / self.magnitude**2 - 1, 0)) if self.magnitude > 1e-150 else 0

    @property
    def is_constant(self) -> bool:
        return self.variation < 1e-4

    def blurred(self) -> "Sums":
        """The mean of a few values, or of equal ones, could be a cell's value. It moves to a step of 19%."""
        if not self.magnitude or (self.count >= _FEWEST_TO_KEEP_EXACT and not self.is_constant):
            return self
        mean = self.magnitude / self.count
        step = 2 ** ((floor(log2(mean) * _STEPS_PER_DOUBLING) + 0.5) / _STEPS_PER_DOUBLING)
        balance, spread = round(self.total / self.magnitude, 1), 1 + round(self.variation, 1) ** 2
        return Sums(self.count, self.count * step * balance, self.count * step, self.count * step**2 * spread)

    def __add__(self, other: Self) -> "Sums":
        totals = (self.total + other.total, self.magnitude + other.magnitude, self.squares + other.squares)
        return Sums(self.count + other.count, *totals)


class Totals(Struct, frozen=True, array_like=True):
    """Each mapping is by column."""

    rows: int = 0
    nulls: dict[str, int] = {}
    sums: dict[str, Sums] = {}
    mixes: dict[str, dict[int, int]] = {}
    """The rows in each bucket. A column is left out if it has too many values."""


class Observation(NamedTuple):
    """The totals of one day, or of one run."""

    day: date
    position: int
    """On the axis along which a trend runs: the day's number, or the run's if there are several a day."""
    totals: Totals
    growth: int | None = None
    """If the totals are those of a whole table that only grows, the rows that it has gained a day."""


def on_day(day: date, totals: Totals) -> Observation:
    return Observation(day, day.toordinal(), totals)


def add_up(parts: Iterable[Totals]) -> Totals:
    first, *others = parts
    if not others:
        return first
    every = [first, *others]
    mixes: dict[str, dict[int, int]] = {}
    for column in first.mixes:
        if all(column in part.mixes for part in others):
            mix = sum((Counter(part.mixes[column]) for part in every), Counter[int]())
            mixes |= {column: dict(mix)} if len(mix) <= MOST_VALUES else {}
    return Totals(
        sum(part.rows for part in every),
        {column: sum(part.nulls[column] for part in every) for column in first.nulls},
        {column: sum((part.sums[column] for part in others), own) for column, own in first.sums.items()},
        mixes,
    )
