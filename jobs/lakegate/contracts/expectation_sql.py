"""The SQL in an expectation's kwargs: a `row_condition` that Great Expectations hands to Spark as it is written."""

from collections.abc import Callable, Mapping
from typing import Any

from lakegate.contracts.sql import UserSql, parse_condition


def conditions_in(kwargs: Mapping[str, Any]) -> list[UserSql]:
    """Parses the SQL conditions in the kwargs. Raises ValueError unless each is one read-only expression."""
    texts: list[str] = []
    with_conditions(kwargs, texts.append)
    return list(map(parse_condition, texts))


def with_conditions(kwargs: Mapping[str, Any], rewrite: Callable[[str], Any]) -> dict[str, Any]:
    condition = kwargs.get("row_condition")
    # Its own syntax, as in col("a") > 1, is not SQL.
    has_own_syntax = isinstance(condition, str) and str(kwargs.get("condition_parser")).startswith("great_expectations")
    if not condition or has_own_syntax:
        return dict(kwargs)
    return {**kwargs, "row_condition": _rewritten(condition, rewrite)}


def _rewritten(condition: Any, rewrite: Callable[[str], Any]) -> Any:
    match condition:
        case str():
            return rewrite(condition)
        case {"pass_through_filter": text}:
            return {**condition, "pass_through_filter": rewrite(str(text))}
        case {"conditions": [*parts]}:
            return {**condition, "conditions": [_rewritten(part, rewrite) for part in parts]}
    return condition
