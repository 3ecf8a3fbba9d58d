"""Converts an entry's operators, such as `mustBeLessThan`, to a SQL check's bounds or to a row rule's tolerance."""

import math
from decimal import Decimal
from typing import Any

from lakegate.contracts.scalars import BOOLEANS, parse_number
from lakegate.interop.element import Element, items, scalar
from lakegate.interop.odcs.queries import OPERATORS

# A tolerance allows its own value. One that is this many places less allows every smaller share of 10**12 rows.
_PLACES_BELOW = 12


def comparisons(entry: Element) -> dict[str, Decimal]:
    """The standard defines `mustBeBetween` as `mustBeGreaterThan` with `mustBeLessThan`."""
    found = {}
    for operator, key in OPERATORS.items():
        if node := entry.node(operator):
            text = scalar(node).strip().lower()
            found[key] = Decimal(BOOLEANS[text]) if text in BOOLEANS else parse_number(text)
    if "mustBeBetween" in entry:
        low, high = _ends(entry, "mustBeBetween")
        found["expect_gt"] = max(low, found.get("expect_gt", low))
        found["expect_lt"] = min(high, found.get("expect_lt", high))
    return found


def compared(entry: Element, query: str) -> dict[str, Any]:
    """Returns a SQL check that compares the result of a query as the entry's operators say."""
    expects = comparisons(entry)
    if "mustNotBeBetween" in entry and not expects:
        low, high = _ends(entry, "mustNotBeBetween")
        is_between = f"CAST(measured > {low:f} AND measured < {high:f} AS INT)"
        return {"sql": f"SELECT {is_between} FROM (SELECT (\n{query}\n) AS measured)", "expect_eq": 0}
    if not expects:
        raise ValueError("it has no operator such as mustBe")
    if any((node := entry.node(operator)) and str(node.value).lower() in BOOLEANS for operator in OPERATORS):
        query = f"SELECT CAST((\n{query}\n) AS INT)"
    return {"sql": query, **expects}


def tolerance_of(entry: Element, as_percentage: bool) -> Decimal | str | None:
    """Returns None unless the operators only put an upper bound on the bad rows."""
    expects = comparisons(entry)
    if "mustNotBeBetween" in entry:
        return None
    if expects.keys() & {"expect_le", "expect_lt"}:
        # No count is below zero, so such a lower bound has no effect.
        if expects.get("expect_ge", 1) <= 0:
            del expects["expect_ge"]
        if expects.get("expect_gt", 0) < 0:
            del expects["expect_gt"]
    match list(expects.items()):
        case [] | [("expect_eq", 0)]:
            return Decimal(0)
        case [("expect_le", most)] if most >= 0:
            return f"{most:f}%" if as_percentage else Decimal(math.floor(most))
        case [("expect_lt", limit)] if limit > 0:
            return f"{_just_under(limit):f}%" if as_percentage else Decimal(math.ceil(limit) - 1)
    return None


def _just_under(limit: Decimal) -> Decimal:
    places = len(f"{limit.normalize():f}".partition(".")[2])
    return limit - Decimal(1).scaleb(-places - _PLACES_BELOW)


def _ends(entry: Element, operator: str) -> list[Decimal]:
    ends = sorted(parse_number(scalar(end)) for end in items(entry.node(operator)))
    if len(ends) != 2 or ends[0] == ends[1]:
        raise ValueError(f"{operator} needs two different numbers, since it leaves out its ends")
    return ends
