"""What is usual for one number on one day: its recent level and trend, and the effects of the weekday and month ends.

Everything is a median, so that one strange day moves nothing. An anomaly is left out, unless it lasts.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache
from itertools import pairwise
from math import exp, log
from statistics import median
from typing import NamedTuple

HISTORY_NEEDED = 14
"""Two of each weekday. Until then nothing counts as an anomaly, so everything is learnt."""
HISTORY_KEPT = 56
DAYS_TO_BECOME_USUAL = 5
WEEKS_TO_BECOME_USUAL = 3
_WEEK = 7
_MONTHS_KEPT = 3
_LIVELIER_BY = 2
_STEPS_OF_STEADY_GROWTH = 8


class Point(NamedTuple):
    day: date
    position: int
    value: float


class Usual(NamedTuple):
    """The two differ where the history is too short to say whether a weekday or a month end has an effect."""

    low: float
    high: float

    def nearest(self, value: float) -> float:
        return min(max(value, self.low), self.high)


class Baseline:
    def __init__(self, is_logarithm: bool = False) -> None:
        self._is_logarithm = is_logarithm
        self._points: deque[Point] = deque(maxlen=HISTORY_KEPT)
        self._errors: deque[tuple[bool, float]] = deque(maxlen=HISTORY_KEPT)
        self._weekdays: dict[int, list[float]] = {}
        self._weekday_effects: dict[int, float] = {}
        self._month_effects: dict[str, dict[date, float]] = defaultdict(dict)
        self._anomalies: list[tuple[Point, float]] = []
        self._weekday_anomalies: dict[int, list[tuple[Point, float]]] = defaultdict(list)
        self._last_expected: tuple[tuple[date, int], Usual] | None = None
        self.seen = 0

    def errors(self, day: date) -> list[float]:
        """How far earlier days were from what was expected. Weekends have their own if they vary far more."""
        weekends, others = ([error for kind, error in self._errors if kind is each] for each in (True, False))
        if len(weekends) > 2 and others and median(weekends) > _LIVELIER_BY * median(others):
            return weekends if _is_weekend(day) else others
        return weekends + others

    def spread(self, day: date) -> float:
        return robust_spread(self.errors(day))

    def usual(self, day: date, position: int) -> Usual:
        plain, spread = self._without_month(day, position), self.spread(day) if _month_roles(day) else 0
        earlier = (self._month_effects[role].items() for role in _month_roles(day))
        effects = [[effect for when, effect in each if when != day][-_MONTHS_KEPT:] for each in earlier]
        strong = [effect for each in effects if each and abs(effect := median(each)) > 2 * spread]
        if not strong:
            return plain
        # The last day of a month is not always its last working day, and either may be the busy one.
        is_certain = len(strong) > 1 and all(len(each) > 1 and min(each) * max(each) > 0 for each in effects)
        shifts = strong if is_certain else [0, *strong]
        return Usual(plain.low + min(shifts), plain.high + max(shifts))

    def learn(self, point: Point, is_anomaly: bool) -> None:
        self.seen += 1
        if not self._points:
            self._add(point)
            return
        plain, usual = self._without_month(point.day, point.position), self.usual(point.day, point.position)
        deviation, error = (point.value - each.nearest(point.value) for each in (plain, usual))
        for role in _month_roles(point.day):
            self._month_effects[role].setdefault(point.day, deviation)
        if is_anomaly and self.seen > HISTORY_NEEDED:
            self._learn_anomaly(point, error)
            return
        self._anomalies.clear()
        self._weekday_anomalies[point.day.weekday()].clear()
        if point.day.weekday() in self._weekdays and self.seen > 3:
            distance = min(abs(point.value - each) for each in usual)
            self._errors.append((_is_weekend(point.day), abs(error) or distance))
        self._add(point._replace(value=point.value - deviation + error))

    def _learn_anomaly(self, point: Point, error: float) -> None:
        weekday = point.day.weekday()
        self._anomalies.append((point, error))
        self._weekday_anomalies[weekday].append((point, error))
        if lasting := _lasting(self._anomalies, DAYS_TO_BECOME_USUAL):
            self._shift(lasting, range(_WEEK))
            return
        lasting = _lasting(self._weekday_anomalies[weekday], WEEKS_TO_BECOME_USUAL)
        # Several runs on one day are not several weeks.
        if lasting and len({each.day for each, _ in lasting}) == len(lasting):
            self._shift(lasting, [weekday])

    def _shift(self, lasting: list[tuple[Point, float]], weekdays: Sequence[int]) -> None:
        """Move the history to the new level, so that its pattern and its spread still apply."""
        shift = median(error for _, error in lasting)
        points = [p._replace(value=p.value + shift) if p.day.weekday() in weekdays else p for p in self._points]
        self._points = deque(sorted([*points, *(point for point, _ in lasting)]), HISTORY_KEPT)
        self._anomalies.clear()
        for weekday in weekdays:
            self._weekday_anomalies[weekday].clear()
        self._fit_weekdays()

    def _add(self, point: Point) -> None:
        self._points.append(point)
        self._last_expected = None
        if self.seen <= HISTORY_KEPT // 2 or self.seen % _WEEK == 0:
            self._fit_weekdays()

    def _fit_weekdays(self) -> None:
        """A point's effect is its distance from the median of the seven points around it."""
        values = [point.value for point in self._points]
        self._weekdays, self._last_expected = {}, None
        for index, point in enumerate(self._points):
            start = max(min(index - _WEEK // 2, len(values) - _WEEK), 0)
            effect = point.value - median(values[start : start + _WEEK])
            self._weekdays.setdefault(point.day.weekday(), []).append(effect)
        self._weekday_effects = {weekday: median(effects) for weekday, effects in self._weekdays.items()}

    def _without_month(self, day: date, position: int) -> Usual:
        if self._last_expected is None or self._last_expected[0] != (day, position):
            self._last_expected = (day, position), self._expected(day, position)
        return self._last_expected[1]

    def _expected(self, day: date, position: int) -> Usual:
        recent = list(self._points)[-3 * _WEEK :]
        if self._is_logarithm and (grown := _steady_growth(recent[-_STEPS_OF_STEADY_GROWTH - 1 :], position)):
            return Usual(grown, grown)
        effects = self._weekdays.get(day.weekday(), [])
        if len(effects) > 2:
            effects = [self._weekday_effects[day.weekday()]]
        elif len(effects) < 2:
            effects = [0, *effects]
        known = {weekday: each for weekday, each in self._weekday_effects.items() if len(self._weekdays[weekday]) > 1}
        level = _level([(p.position, p.value - known.get(p.day.weekday(), 0)) for p in recent], position)
        return Usual(level + min(effects), level + max(effects))


def robust_spread(errors: Sequence[float]) -> float:
    """A standard deviation from the median and the 90th percentile of absolute errors, whichever gives more.

    It is widened while there are few errors to go by.
    """
    if not errors:
        return 0
    ordered = sorted(errors)
    from_tail = ordered[int(0.9 * (len(ordered) - 1))] / 1.645
    return max(ordered[len(ordered) // 2] / 0.6745, from_tail) * (1 + 4 / len(ordered))


def _level(points: list[tuple[int, float]], position: int) -> float:
    """The median of the last week, carried on if it and the two weeks before it have all moved the same way."""
    if len(points) < 3 * _WEEK:
        return median(value for _, value in points[-_WEEK:])
    weeks = [points[start : start + _WEEK] for start in range(0, 3 * _WEEK, _WEEK)]
    levels = [(week[_WEEK // 2][0], median(value for _, value in week)) for week in weeks]
    slopes = [(after - before) / max(end - start, 1) for (start, before), (end, after) in pairwise(levels)]
    slope = min(slopes, key=abs) if slopes[0] * slopes[1] > 0 else 0
    return levels[-1][1] + slope * min(position - levels[-1][0], 2 * _WEEK)


def _steady_growth(points: list[Point], position: int) -> float | None:
    """The next logarithm of a number that has risen at every step, as a table that is only appended to does."""
    if len(points) < 3 or any(after.value < before.value for before, after in pairwise(points)):
        return None
    steps = [(exp(b.value) - exp(a.value)) / max(b.position - a.position, 1) for a, b in pairwise(points)]
    step = median(steps)
    # A few steps may all rise by chance, but they are then unequal.
    alike = sum(step <= 1.5 * each and each <= 1.5 * step for each in steps)
    if not step or (len(steps) < _STEPS_OF_STEADY_GROWTH and alike <= len(steps) / 2):
        return None
    return log(exp(points[-1].value) + step * max(position - points[-1].position, 1))


def _lasting(anomalies: list[tuple[Point, float]], needed: int) -> list[tuple[Point, float]]:
    """The latest ones, if they agree on a new level, or have gone on for twice as long without agreeing."""
    errors = [error for _, error in anomalies[-needed:]]
    if len(errors) < needed:
        return []
    is_one_level = min(errors) * max(errors) > 0 and max(map(abs, errors)) <= 2 * min(map(abs, errors))
    return anomalies[-needed:] if is_one_level or len(anomalies) >= 2 * needed else []


def _is_weekend(day: date) -> bool:
    return day.weekday() > 4


@lru_cache(maxsize=4096)
def _month_roles(day: date) -> tuple[str, ...]:
    roles = []
    for name, direction in (("first", -1), ("last", 1)):
        beyond = [day + timedelta(days=direction * distance) for distance in (1, 2, 3)]
        next_working_day = next(each for each in beyond if each.weekday() < 5)
        roles += [f"{name} day"] * (beyond[0].month != day.month)
        roles += [f"{name} working day"] * (day.weekday() < 5 and next_working_day.month != day.month)
    return tuple(roles)
