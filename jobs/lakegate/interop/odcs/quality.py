"""Imports one entry under `quality` as a check."""

import math
import re
from dataclasses import dataclass
from typing import Any

from lakegate.contracts.contract import CheckEntry, OnFail
from lakegate.contracts.datatypes import DataType
from lakegate.contracts.rules import TABLE_CHECK_KEYS
from lakegate.contracts.scalars import is_number
from lakegate.contracts.sql import OWN_TABLE, parse_query
from lakegate.contracts.yaml_tree import parse_yaml
from lakegate.interop.comparison_sql import among, can_hold, not_among
from lakegate.interop.draft import ContractDraft
from lakegate.interop.element import Element, scalar
from lakegate.interop.great_expectations.suites import read_expectation
from lakegate.interop.odcs.names import OdcsNames
from lakegate.interop.odcs.operators import compared, comparisons, tolerance_of
from lakegate.interop.odcs.queries import counted_condition, counting_query, duplicates_query
from lakegate.interop.readable_sql import column_sql, table_sql, value_sql
from lakegate.interop.regex import from_ecma

Keys = dict[str, Any]

CHECK_ID = re.compile(r"check_(\d{1,9})(_\d+)?")
"""What an export calls the entries of a contract's first check, and so on."""

_MILD = ("info", "warn", "warning", "low", "minor")
_PLACEHOLDER = re.compile(r"\$?\{(object|table|model|property|column|field)\}")
_OLDER_METRICS = {
    **dict.fromkeys(("nullcheck", "nullcount", "notnull"), "nullvalues"),
    "duplicatecount": "duplicatevalues",
    "validvalues": "invalidvalues",
}


@dataclass(frozen=True)
class EntryContext:
    """The draft, table and column that a quality entry belongs to."""

    draft: ContractDraft
    names: OdcsNames
    table: str
    column: str | None = None


def read_entry(entry: Element, context: EntryContext) -> CheckEntry | None:
    """Returns the check to add, or None if contract keys were set instead. Raises ValueError."""
    label, kind = entry.text("id") or "", (entry.text("type") or "").lower()
    is_exported = CHECK_ID.fullmatch(label) is not None
    name = entry.text("name") or (None if is_exported else label or None)
    settings = {"name": name, "description": entry.text("description"), "on_fail": None}
    if kind == "custom" or "engine" in entry:
        return _custom(entry, context, settings, is_exported)
    if kind == "sql" or "query" in entry:
        keys = _query(entry, context)
    elif kind != "text" and (metric := (entry.text("metric") or entry.text("rule") or "").lower()):
        if metric == "rowcount":
            return _row_count(entry, context, settings)
        keys = _library(entry, context, _OLDER_METRICS.get(metric, metric))
    else:
        raise ValueError("it is prose, with no metric or query")
    default = OnFail.BLOCK if "sql" in keys else default_on_fail(context, is_exported)
    return context.draft.check(
        **settings | keys | {"name": name or keys.get("name"), "on_fail": _on_fail(entry, default)}
    )


def severity_of(on_fail: OnFail) -> str:
    return "warning" if on_fail is OnFail.WARN else "error"


def default_on_fail(context: EntryContext, is_check: bool) -> OnFail:
    """Returns a row rule's default `on_fail`. A rule that is not under `checks` takes that of its column."""
    own = context.draft.column(context.column).on_fail if context.column and not is_check else None
    return own or context.draft.settings.on_fail


def _on_fail(entry: Element, default: OnFail) -> OnFail | None:
    severity = (entry.text("severity") or "").lower()
    if not severity or (severity in _MILD) == (default is OnFail.WARN):
        return None
    return OnFail.WARN if severity in _MILD else OnFail.BLOCK


def _query(entry: Element, context: EntryContext) -> Keys:
    def filled(placeholder: re.Match[str]) -> str:
        if placeholder[1] in ("object", "table", "model"):
            return "{table}"
        if context.column is None:
            raise ValueError(f"its query has {placeholder[0]}, but it is not on a property")
        return column_sql(context.column)

    entry.node("unit")
    query = _with_registry_names(_PLACEHOLDER.sub(filled, entry.text("query") or ""), context)
    if (counted := counted_condition(query)) and comparisons(entry):
        row, where, as_percentage = counted
        if (tolerance := tolerance_of(entry, as_percentage)) is not None:
            return {"column": context.column, "row": row, "where": where, "tolerance": tolerance}
    return compared(entry, query)


def _with_registry_names(query: str, context: EntryContext) -> str:
    def table_text(name: str) -> str:
        table = context.names.tables.get(name, name)
        return "{table}" if table == context.table else table_sql(table)

    try:
        parsed = parse_query(query)
    except ValueError as error:
        raise ValueError(f"its query cannot be run: {error}") from None
    if all(context.names.tables.get(name, name) == name != context.table for name in parsed.tables):
        return query.rstrip("; \n")
    return parsed.bound(table_text).replace(OWN_TABLE, "{table}").strip()


def _library(entry: Element, context: EntryContext, metric: str) -> Keys:
    arguments = entry.one("arguments") if "arguments" in entry else entry
    unit = (entry.text("unit") or "rows").lower()
    if unit not in ("rows", "row", "percent", "%"):
        raise ValueError(f"its unit is {unit}, and not rows or percent")
    as_percentage = unit in ("percent", "%")
    rule, condition = _metric_rule(metric, arguments, context)
    if (tolerance := tolerance_of(entry, as_percentage)) is not None:
        return rule | {"tolerance": tolerance}
    if condition is None:
        key = [rule["column"]] if "column" in rule else rule["unique"]
        return compared(entry, duplicates_query(key, as_percentage))
    return compared(entry, counting_query(condition, None, as_percentage))


def _metric_rule(metric: str, arguments: Element, context: EntryContext) -> tuple[Keys, str | None]:
    """Returns the row rule whose bad rows the metric counts, and the condition that the other rows meet."""
    if metric not in ("nullvalues", "missingvalues", "invalidvalues", "duplicatevalues"):
        raise ValueError("it is not one of the standard's metrics")
    if metric == "duplicatevalues" and (key := arguments.names("properties")):
        return {"unique": [context.names.column(context.table, name) for name in key]}, None
    if (column := context.column) is None:
        raise ValueError("it names no property")
    sql, data_type = column_sql(column), context.draft.type_of(column)
    if metric == "duplicatevalues":
        return {"column": column, "unique": True}, None
    if metric == "invalidvalues":
        return _valid_values(arguments, column, data_type)
    missing = _listed(arguments, "missingValues", data_type) if metric == "missingvalues" else []
    if not (values := [value for value in missing if value is not None]):
        return {"column": column, "not_null": True}, f"{sql} IS NOT NULL"
    condition = f"{sql} IS NOT NULL AND " * (None in missing) + not_among(sql, values, data_type)
    return {"name": f"missingValues:{column}", "row": condition}, condition


def _listed(arguments: Element, key: str, data_type: DataType | None) -> list[str | None]:
    """Returns the listed values, without those that no row could equal, such as N/A among numbers."""
    given = arguments.texts(key)
    kept = [value for value in given if value is None or can_hold(data_type, value)]
    if given and not kept:
        raise ValueError(f"none of its values is of the type {data_type}")
    for value in (value for value in given if value and value not in kept):
        # One with digits may be a number or a date in a spelling that is not understood, such as 01/02/2026.
        if re.search(r"\d", value) and not (data_type and data_type.is_exact_number and is_number(value)):
            arguments.omit(f"{value!r} is left out of {key}: it cannot be read as the type {data_type}")
    return kept


def _valid_values(arguments: Element, column: str, data_type: DataType | None) -> tuple[Keys, str]:
    rule: Keys = {}
    conditions = []
    if values := _listed(arguments, "validValues", data_type):
        rule["values"] = values
        conditions.append(among(column_sql(column), (value for value in values if value is not None), data_type))
    if pattern := arguments.node("pattern"):
        rule["pattern"] = from_ecma(scalar(pattern))
        conditions.append(f"{column_sql(column)} RLIKE {value_sql(rule['pattern'])}")
    if not rule:
        raise ValueError("it has neither validValues nor a pattern")
    # With a name, the two share one tolerance.
    name = f"invalidValues:{column}" if len(rule) > 1 else None
    return rule | {"column": column, "name": name}, " AND ".join(conditions)


def _row_count(entry: Element, context: EntryContext, settings: Keys) -> CheckEntry | None:
    if (entry.text("unit") or "rows").lower() not in ("rows", "row"):
        raise ValueError("a row count can only be in rows")
    keys, on_fail = compared(entry, "SELECT COUNT(*) FROM {table}"), _on_fail(entry, OnFail.BLOCK)
    if on_fail or context.draft.counts_by_date or "expect_ne" in keys or "mustNotBeBetween" in entry:
        return context.draft.check(**keys | settings | {"on_fail": on_fail})
    least = [math.ceil(keys[key]) for key in ("expect_eq", "expect_ge") if key in keys]
    least += [math.floor(keys["expect_gt"]) + 1] if "expect_gt" in keys else []
    most = [math.floor(keys[key]) for key in ("expect_eq", "expect_le") if key in keys]
    most += [math.ceil(keys["expect_lt"]) - 1] if "expect_lt" in keys else []
    context.draft.limit_rows(max([0, *least]), min(most, default=None))
    return None


def _custom(entry: Element, context: EntryContext, settings: Keys, is_exported: bool) -> CheckEntry | None:
    def refuse(code: str, line: int, message: str) -> None:
        raise ValueError("its implementation is not valid YAML")

    engine = entry.text("engine") or "no engine"
    if (known := re.sub(r"[\W_]", "", engine.lower())) not in ("lakegate", "greatexpectations", "gx"):
        raise ValueError(f"it is written for {engine}")
    if entry.holds_text("implementation") and (parsed := parse_yaml(entry.text("implementation") or "", refuse)):
        entry.adopt("implementation", parsed)
    implementation = entry.one("implementation")
    if known == "lakegate":
        keys = {"column": context.column, **implementation.rest()}
    elif is_exported:
        # It was an expectation when it left, and stays one.
        keys = {"expectation": implementation.node("type"), "kwargs": implementation.node("kwargs")}
    else:
        settings |= {"on_fail": _on_fail(entry, OnFail.BLOCK)}
        return read_expectation(implementation, context.draft, settings, context.column)
    is_row_rule = keys.keys().isdisjoint(TABLE_CHECK_KEYS)
    default = default_on_fail(context, is_exported) if is_row_rule else OnFail.BLOCK
    return context.draft.check(**settings | {"on_fail": _on_fail(entry, default)} | keys)
