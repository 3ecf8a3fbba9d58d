"""Converts expectations to Lakegate's own rules where they mean the same. Those share a scan, and can reject rows."""

import re
from decimal import Decimal
from typing import Any

from lakegate.interop.draft import ContractDraft
from lakegate.interop.great_expectations.catalogue import SPARK_TYPES
from lakegate.interop.readable_sql import column_sql, comparable, list_sql, value_sql

Keys = dict[str, Any]

_COUNT_NULLS = ("expect_column_values_to_not_be_null", "expect_column_values_to_be_null")
_LIKE_A_DATE = re.compile(r"\d{1,4}([-./ ])\w{1,9}\1\d{1,4}\b|[A-Za-z]{3,9} \d\d?,? \d{4}")


def row_rule(name: str, kwargs: Keys, where: str | None, draft: ContractDraft) -> Keys | None:
    """Returns the keys of the equivalent row rule, or None if there is none."""
    rule = (
        _compound_key(kwargs, draft) if name == "expect_compound_columns_to_be_unique" else _column_rule(name, kwargs)
    )
    if rule is None:
        return None
    if (mostly := kwargs.get("mostly", 1)) == 1:
        return rule | {"where": where}
    # `mostly` is a share of the values that are there, and `tolerance` a share of the rows that a rule looks at.
    if "column" not in rule:
        return None
    if name not in _COUNT_NULLS:
        present = f"{column_sql(rule['column'])} IS NOT NULL"
        where = f"({where}) AND {present}" if where else present
    # With a name, its bounds share one tolerance.
    named = {"name": f"{name.removeprefix('expect_column_')}:{rule['column']}"} if len(rule) > 2 else {}
    return rule | named | {"where": where, "tolerance": f"{(100 - Decimal(str(mostly)) * 100).normalize():f}%"}


def set_table_settings(name: str, kwargs: Keys, draft: ContractDraft) -> bool:
    """Sets the equivalent contract keys, if there are any, and says whether it did. Such keys always block."""
    match name, kwargs:
        case "expect_column_to_exist", {"column": str(column), **rest} if not rest:
            draft.set_column(column)
        case "expect_column_values_to_be_of_type", {"column": str(column), "type_": str(kind)} if kind in SPARK_TYPES:
            if draft.column(column).type:
                return False
            draft.set_column(column, type=SPARK_TYPES[kind])
        case "expect_table_columns_to_match_set", {"column_set": [*columns]} if _are(columns, str):
            for column in columns:
                draft.set_column(column)
            if kwargs.get("exact_match", True):
                draft.set(schema={"extra_columns": "forbid"})
        case "expect_table_row_count_to_equal" | "expect_table_row_count_to_be_between", _ if limits := _counts(kwargs):
            draft.limit_rows(limits[0] or 0, limits[1])
        case _:
            return False
    return True


def _column_rule(name: str, kwargs: Keys) -> Keys | None:
    if not isinstance(column := kwargs.get("column"), str):
        return None
    sql = column_sql(column)
    rule: Keys | None
    match name.removeprefix("expect_column_"), kwargs:
        case "values_to_not_be_null", _:
            rule = {"not_null": True}
        case "values_to_be_null", _:
            rule = {"row": f"{sql} IS NULL"}
        case "values_to_be_unique", _:
            rule = {"unique": True}
        case "values_to_be_in_set", {"value_set": [*values]} if _are(values, str | int | float):
            rule = {"values": values}
        case "values_to_not_be_in_set", {"value_set": [*values]} if _are(values, str | int | float):
            rule = {"row": f"{sql} NOT IN {list_sql(values)}"}
        case "values_to_match_regex", {"regex": str(regex)}:
            rule = {"pattern": regex}
        case "values_to_not_match_regex", {"regex": str(regex)}:
            rule = {"row": f"NOT {sql} RLIKE {value_sql(regex)}"}
        case "values_to_be_between", _:
            rule = _range(sql, kwargs)
        case "value_lengths_to_be_between" | "value_lengths_to_equal", _ if limits := _counts(kwargs):
            rule = {
                key: limit for key, limit in zip(("min_length", "max_length"), limits, strict=True) if limit is not None
            }
        case _:
            rule = None
    return rule and {"column": column} | rule


def _range(sql: str, kwargs: Keys) -> Keys | None:
    bounds = {side: kwargs[f"{side}_value"] for side in ("min", "max") if f"{side}_value" in kwargs}
    if not _are(list(bounds.values()), str | int | float):
        return None
    bounds |= {side: comparable(bound) for side, bound in bounds.items() if _LIKE_A_DATE.match(str(bound))}
    if not any(kwargs.get(f"strict_{side}") for side in bounds):
        return bounds
    comparisons = (
        f"{sql} {'>' if side == 'min' else '<'}{'' if kwargs.get(f'strict_{side}') else '='} {value_sql(bound)}"
        for side, bound in bounds.items()
    )
    return {"row": " AND ".join(comparisons)}


def _counts(kwargs: Keys) -> tuple[int | None, int | None] | None:
    """Returns the inclusive minimum and maximum. Version 1 saves whole numbers as 5.0."""
    least, most = (kwargs.get("value", kwargs.get(key)) for key in ("min_value", "max_value"))
    given = [limit for limit in (least, most) if limit is not None]
    if not _are(given, int | float) or any(limit % 1 for limit in given):
        return None
    return (
        None if least is None else int(least) + bool(kwargs.get("strict_min")),
        None if most is None else int(most) - bool(kwargs.get("strict_max")),
    )


def _compound_key(kwargs: Keys, draft: ContractDraft) -> Keys | None:
    """Great Expectations takes two nulls for the same value, so `unique` only agrees with it if nulls are excluded."""
    columns = kwargs["column_list"]
    if not isinstance(columns, list) or not _are(columns, str):
        return None
    never_null = all(draft.column(name).not_null and not draft.column(name).tolerance.amount for name in columns)
    return {"unique": columns} if never_null or kwargs.get("ignore_row_if") == "any_value_is_missing" else None


def _are(values: list[Any], kind: Any) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)
