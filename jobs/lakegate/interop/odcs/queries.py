"""Converts a row rule to a query that any ODCS tool can run, and back."""

import re
from contextlib import suppress

from lakegate.contracts.sql import parse_condition
from lakegate.interop.readable_sql import column_sql

OPERATORS = {
    "mustBe": "expect_eq",
    "mustNotBe": "expect_ne",
    "mustBeLessThan": "expect_lt",
    "mustBeLessOrEqualTo": "expect_le",
    "mustBeGreaterThan": "expect_gt",
    "mustBeGreaterOrEqualTo": "expect_ge",
}

_COUNT = "SELECT COUNT(*) FROM {table} WHERE NOT (<row>)"
# An average of decimals has five places, to which one bad row in a billion is 0%.
_HUNDRED, _HUNDRED_IN_OLDER_EXPORTS = ") THEN 1E2 ELSE 0 END), 0)", ") THEN 100.0 ELSE 0 END), 0)"
_SHARE = f"SELECT COALESCE(AVG(CASE WHEN NOT (<row>{_HUNDRED} FROM {{table}}"
_FORMS = {
    (False, True): f"{_COUNT} AND (<where>)",
    (False, False): _COUNT,
    (True, True): f"{_SHARE} WHERE (<where>)",
    (True, False): _SHARE,
}


def counting_query(row: str, where: str | None, as_percentage: bool) -> str:
    """Returns a query for the number, or percentage, of rows that make a condition false."""
    parts = {"<row>": row, "<where>": where or ""}
    return re.sub("<row>|<where>", lambda slot: parts[slot[0]], _FORMS[as_percentage, bool(where)])


def duplicates_query(columns: list[str], as_percentage: bool) -> str:
    """Returns a query for the rows that share their key. As with `unique`, a key with a null is never shared."""
    key = [column_sql(column) for column in columns]
    is_shared = " AND ".join(["COUNT(*) > 1", *(f"{each} IS NOT NULL" for each in key)])
    measure = "1E2 * SUM(duplicates) / SUM(copies)" if as_percentage else "SUM(duplicates)"
    return (
        f"SELECT COALESCE({measure}, 0) FROM (\n"
        f"SELECT COUNT(*) AS copies, IF({is_shared}, COUNT(*), 0) AS duplicates\n"
        f"FROM {{table}} GROUP BY {', '.join(key)}\n)"
    )


def counted_condition(query: str) -> tuple[str, str | None, bool] | None:
    """Returns the arguments with which `counting_query` gives this query, or None if it never does."""
    query = query.replace(_HUNDRED_IN_OLDER_EXPORTS, _HUNDRED)
    for (as_percentage, has_where), form in _FORMS.items():
        start, *middle, end = re.split("<row>|<where>", form)
        if query.startswith(start) and query.endswith(end):
            inside = query[len(start) : -len(end)]
            row, _, where = inside.rpartition(middle[0]) if has_where else (inside, "", "")
            with suppress(ValueError):
                for condition in (row, where) if has_where else (row,):
                    parse_condition(condition)
                return row, where or None, as_percentage
    return None
