"""Decides whether a new guarantee is tighter or looser than an old one."""

import operator
from decimal import Decimal
from enum import IntEnum
from fractions import Fraction
from itertools import pairwise
from typing import Any

from lakegate.contracts.compatibility.guarantees import Guarantee
from lakegate.contracts.scalars import Allowance


class Strength(IntEnum):
    """The new guarantee compared with the old, ordered from the best for a consumer to the worst."""

    SAME = 0
    TIGHTER = 1
    UNKNOWN = 2
    LOOSER = 3


_LOWER_BOUNDS = ("min", "min_length", "min_rows")
_UPPER_BOUNDS = ("max", "max_length", "max_rows", "freshness_hours", "due")


def compare_guarantees(old: Guarantee, new: Guarantee) -> Strength:
    """Compares two guarantees of the same family."""
    if old.kind in ("sql", "reconciles") and old.basis != new.basis:
        return Strength.UNKNOWN
    return max(_compare_bases(old, new), _compare_arguments(old, new))


def compare_upper_bounds(old: Any, new: Any) -> Strength:
    """A smaller value is tighter. For sets, that is a proper subset."""
    try:
        return Strength.SAME if new == old else Strength.TIGHTER if new < old else Strength.LOOSER
    except TypeError:  # a number beside a date, or a time with a zone beside one without
        return Strength.UNKNOWN


def compare_allowances(old: Allowance | None, new: Allowance | None) -> Strength:
    """Compares two limits, where None means that there is no limit."""
    if old and new and old.amount and new.amount and old.is_percentage != new.is_percentage:
        return Strength.UNKNOWN
    return compare_upper_bounds(*(each.amount if each else Decimal("Infinity") for each in (old, new)))


def _compare_bases(old: Guarantee, new: Guarantee) -> Strength:
    if old.basis == new.basis:
        return Strength.SAME
    if None not in (old.basis, new.basis):
        return Strength.UNKNOWN
    # A guarantee about all rows is stronger than one about some, except for min_rows.
    return Strength.TIGHTER if (new.basis is None) != (old.kind == "min_rows") else Strength.LOOSER


def _compare_arguments(old: Guarantee, new: Guarantee) -> Strength:
    if old.kind != new.kind:
        return Strength.TIGHTER if new.kind == "not_blank" else Strength.LOOSER
    if old.argument == new.argument:
        return Strength.SAME
    if old.kind in _LOWER_BOUNDS:
        return compare_upper_bounds(new.argument, old.argument)
    if old.kind in _UPPER_BOUNDS:
        return compare_upper_bounds(old.argument, new.argument)
    match old.kind:
        case "values" | "unique":
            return compare_upper_bounds(old.argument, new.argument)
        case "volume" | "reconciles":
            return compare_allowances(old.argument, new.argument)
        case "sql":
            return _compare_expectations(dict(old.argument), dict(new.argument))
        case "references":
            return Strength.LOOSER
    return Strength.UNKNOWN


def _compare_expectations(old: dict[str, Decimal], new: dict[str, Decimal]) -> Strength:
    """An outcome changes only at a bound, so it is enough to test the bounds and one number between each two."""
    bounds = sorted(map(Fraction, {*old.values(), *new.values()}))
    samples = [bounds[0] - 1, *bounds, *((low + high) / 2 for low, high in pairwise(bounds)), bounds[-1] + 1]

    def accepted(expects: dict[str, Decimal]) -> frozenset[Fraction]:
        tests = [(getattr(operator, key.removeprefix("expect_")), Fraction(bound)) for key, bound in expects.items()]
        return frozenset(sample for sample in samples if all(holds(sample, bound) for holds, bound in tests))

    return compare_upper_bounds(accepted(old), accepted(new))
