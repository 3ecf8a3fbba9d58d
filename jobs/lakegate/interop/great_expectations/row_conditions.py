"""Converts an expectation's `row_condition` to SQL."""

import re
from typing import Any

from lakegate.contracts.scalars import is_number
from lakegate.contracts.sql import parse_condition
from lakegate.interop.readable_sql import column_sql, list_sql, value_sql

_OPERATORS = {"==": "=", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_OWN_SYNTAX = re.compile(r"""col\(["']([^"']+)["']\)\s*(?:(?i:\.notnull\(\))|([<>=!]=|[<>])\s*(\S.*))""")


def where_of(condition: Any, parser: Any) -> str:
    """Raises ValueError."""
    if isinstance(condition, dict):
        return _structured(condition)
    if parser == "pandas":
        raise ValueError("its row_condition is written for pandas")
    if not str(parser).startswith("great_expectations"):
        try:
            parse_condition(str(condition))
        except ValueError as error:
            raise ValueError(f"its row_condition cannot be run: {error}") from None
        return str(condition)
    if match := _OWN_SYNTAX.fullmatch(str(condition).strip()):
        column, operator, value = match.groups()
        if not operator:
            return f"{column_sql(column)} IS NOT NULL"
        if quoted := re.fullmatch(r"""(?:date\()?(["'])([^"']*)\1\)?""", value):
            return f"{column_sql(column)} {_OPERATORS[operator]} {value_sql(quoted[2])}"
        if is_number(value):
            return f"{column_sql(column)} {_OPERATORS[operator]} {value}"
    raise ValueError("its row_condition is not one comparison of a column with a value")


def _structured(condition: Any) -> str:
    match condition:
        case {"type": "and" | "or" as joiner, "conditions": [_, *_] as parts}:
            return f" {joiner.upper()} ".join(f"({_structured(part)})" for part in parts)
        case {"type": "nullity", "column": {"name": str(name)}, "is_null": bool(is_null)}:
            return f"{column_sql(name)} IS {'' if is_null else 'NOT '}NULL"
        case {"column": {"name": str(name)}, "operator": "IN" | "NOT_IN" as operator, "parameter": [_, *_] as values}:
            return f"{column_sql(name)} {operator.replace('_', ' ')} {list_sql(values)}"
        case {"column": {"name": str(name)}, "operator": str(operator), "parameter": value} if operator in _OPERATORS:
            return f"{column_sql(name)} {_OPERATORS[operator]} {value_sql(value)}"
        case {"pass_through_filter": str(text)}:
            return where_of(text, None)
    raise ValueError("its row_condition has a form that Lakegate does not know")
