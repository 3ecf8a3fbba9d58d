"""One entry under `quality` as a check."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from lakegate.contracts.contract import Check, OnFail
from lakegate.contracts.exchange.conditions import column_sql, list_sql, table_sql, value_sql
from lakegate.contracts.exchange.draft import Draft
from lakegate.contracts.exchange.element import Element, items, scalar
from lakegate.contracts.exchange.odcs.names import Names
from lakegate.contracts.exchange.odcs.queries import OPERATORS, counted_condition, counting_query
from lakegate.contracts.exchange.suites.reading import read_expectation
from lakegate.contracts.rules import TABLE_CHECK_KEYS
from lakegate.contracts.scalars import BOOLEANS, parse_number
from lakegate.contracts.sql import OWN_TABLE, parse_query
from lakegate.contracts.yaml_tree import parse_yaml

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
class Place:
    """Where an entry stands."""

    draft: Draft
    names: Names
    table: str
    column: str | None = None


def read_entry(entry: Element, place: Place) -> Check | None:
    """The check to add, or None if the contract's own keys now say it. Raises ValueError."""
    label, kind = entry.text("id") or "", (entry.text("type") or "").lower()
    is_exported = CHECK_ID.fullmatch(label) is not None
    name = entry.text("name") or (None if is_exported else label or None)
    settings = {"name": name, "description": entry.text("description"), "on_fail": None}
    if kind == "custom" or "engine" in entry:
        return _custom(entry, place, settings, is_exported)
    if kind == "sql" or "query" in entry:
        keys = _query(entry, place)
    elif kind != "text" and (metric := (entry.text("metric") or entry.text("rule") or "").lower()):
        if metric == "rowcount":
            return _row_count(entry, place, settings)
        keys = _library(entry, place, _OLDER_METRICS.get(metric, metric))
    else:
        raise ValueError("it is prose, with no metric or query")
    default = OnFail.BLOCK if "sql" in keys else default_on_fail(place, is_exported)
    return place.draft.check(
        **settings | keys | {"name": name or keys.get("name"), "on_fail": _on_fail(entry, default)}
    )


def severity_of(on_fail: OnFail) -> str:
    return "warning" if on_fail is OnFail.WARN else "error"


def default_on_fail(place: Place, is_check: bool) -> OnFail:
    """Of a row rule. One that is not an entry of `checks` belongs to its column."""
    own = place.draft.column(place.column).on_fail if place.column and not is_check else None
    return own or place.draft.terms.on_fail


def _on_fail(entry: Element, default: OnFail) -> OnFail | None:
    severity = (entry.text("severity") or "").lower()
    if not severity or (severity in _MILD) == (default is OnFail.WARN):
        return None
    return OnFail.WARN if severity in _MILD else OnFail.BLOCK


def _comparisons(entry: Element) -> dict[str, Decimal]:
    """Between includes both ends."""
    found = {}
    for operator, key in OPERATORS.items():
        if node := entry.node(operator):
            text = scalar(node).strip().lower()
            found[key] = Decimal(BOOLEANS[text]) if text in BOOLEANS else parse_number(text)
    if "mustBeBetween" in entry:
        found["expect_ge"], found["expect_le"] = _ends(entry, "mustBeBetween")
    return found


def _ends(entry: Element, operator: str) -> list[Decimal]:
    ends = sorted(parse_number(scalar(end)) for end in items(entry.node(operator)))
    if len(ends) != 2:
        raise ValueError(f"{operator} needs two numbers")
    return ends


def _compared(entry: Element, query: str) -> Keys:
    """A SQL check that holds a query to the entry's operators."""
    expects = _comparisons(entry)
    if "mustNotBeBetween" in entry and not expects:
        low, high = _ends(entry, "mustNotBeBetween")
        return {"sql": f"SELECT CAST((\n{query}\n) BETWEEN {low:f} AND {high:f} AS INT)", "expect_eq": 0}
    if not expects:
        raise ValueError("it has no operator such as mustBe")
    if any((node := entry.node(operator)) and str(node.value).lower() in BOOLEANS for operator in OPERATORS):
        query = f"SELECT CAST((\n{query}\n) AS INT)"
    return {"sql": query, **expects}


def _tolerance(entry: Element, as_percentage: bool) -> Decimal | str | None:
    """None, unless the operators only put a ceiling on the bad rows."""
    expects = _comparisons(entry)
    if "mustNotBeBetween" in entry:
        return None
    if expects.get("expect_ge", 1) <= 0 and "expect_le" in expects:
        del expects["expect_ge"]
    match list(expects.items()):
        case [] | [("expect_eq", 0)]:
            return Decimal(0)
        case [("expect_le", most)] if most >= 0:
            return f"{most:f}%" if as_percentage else Decimal(math.floor(most))
        case [("expect_lt", limit)] if limit > 0:
            if as_percentage:
                entry.omit(f"mustBeLessThan is enforced as a tolerance, which lets exactly {limit:f}% through")
            return f"{limit:f}%" if as_percentage else Decimal(math.ceil(limit) - 1)
    return None


def _query(entry: Element, place: Place) -> Keys:
    def filled(placeholder: re.Match[str]) -> str:
        if placeholder[1] in ("object", "table", "model"):
            return "{table}"
        if place.column is None:
            raise ValueError(f"its query has {placeholder[0]}, but it is not on a property")
        return column_sql(place.column)

    entry.node("unit")
    query = _with_registry_names(_PLACEHOLDER.sub(filled, entry.text("query") or ""), place)
    if (counted := counted_condition(query)) and _comparisons(entry):
        row, where, as_percentage = counted
        if (tolerance := _tolerance(entry, as_percentage)) is not None:
            return {"column": place.column, "row": row, "where": where, "tolerance": tolerance}
    return _compared(entry, query)


def _with_registry_names(query: str, place: Place) -> str:
    def spelt(name: str) -> str:
        table = place.names.tables.get(name, name)
        return "{table}" if table == place.table else table_sql(table)

    try:
        parsed = parse_query(query)
    except ValueError as error:
        raise ValueError(f"its query cannot be run: {error}") from None
    if all(place.names.tables.get(name, name) == name != place.table for name in parsed.tables):
        return query.rstrip("; \n")
    return parsed.bound(spelt).replace(OWN_TABLE, "{table}").strip()


def _library(entry: Element, place: Place, metric: str) -> Keys:
    arguments = entry.one("arguments") if "arguments" in entry else entry
    unit = (entry.text("unit") or "rows").lower()
    if unit not in ("rows", "row", "percent", "%"):
        raise ValueError(f"its unit is {unit}, and not rows or percent")
    as_percentage = unit in ("percent", "%")
    rule, condition = _metric_rule(metric, arguments, place)
    if (tolerance := _tolerance(entry, as_percentage)) is not None:
        return rule | {"tolerance": tolerance}
    if condition is None:
        raise ValueError("duplicates can only be held to a most")
    return _compared(entry, counting_query(condition, None, as_percentage))


def _metric_rule(metric: str, arguments: Element, place: Place) -> tuple[Keys, str | None]:
    """The row rule whose bad rows the metric counts, and the condition that the other rows meet."""
    if metric not in ("nullvalues", "missingvalues", "invalidvalues", "duplicatevalues"):
        raise ValueError("it is not one of the standard's metrics")
    if metric == "duplicatevalues" and (key := arguments.names("properties")):
        return {"unique": [place.names.column(place.table, name) for name in key]}, None
    if (column := place.column) is None:
        raise ValueError("it names no property")
    sql = column_sql(column)
    if metric == "duplicatevalues":
        return {"column": column, "unique": True}, None
    if metric == "invalidvalues":
        return _valid_values(arguments, column)
    missing = arguments.texts("missingValues") if metric == "missingvalues" else []
    if not any(value is not None for value in missing):
        return {"column": column, "not_null": True}, f"{sql} IS NOT NULL"
    condition = f"CAST({sql} AS STRING) NOT IN {list_sql(value for value in missing if value is not None)}"
    condition = f"{sql} IS NOT NULL AND {condition}" if None in missing else condition
    return {"name": f"missingValues:{column}", "row": condition}, condition


def _valid_values(arguments: Element, column: str) -> tuple[Keys, str]:
    rule: Keys = {}
    conditions = []
    if values := arguments.texts("validValues"):
        rule["values"] = values
        conditions.append(f"{column_sql(column)} IN {list_sql(value for value in values if value is not None)}")
    if pattern := arguments.node("pattern"):
        rule["pattern"] = scalar(pattern)
        conditions.append(f"{column_sql(column)} RLIKE {value_sql(rule['pattern'])}")
    if not rule:
        raise ValueError("it has neither validValues nor a pattern")
    # With a name, the two share one tolerance.
    name = f"invalidValues:{column}" if len(rule) > 1 else None
    return rule | {"column": column, "name": name}, " AND ".join(conditions)


def _row_count(entry: Element, place: Place, settings: Keys) -> Check | None:
    if (entry.text("unit") or "rows").lower() not in ("rows", "row"):
        raise ValueError("a row count can only be in rows")
    keys, on_fail = _compared(entry, "SELECT COUNT(*) FROM {table}"), _on_fail(entry, OnFail.BLOCK)
    if on_fail or place.draft.counts_by_date or "expect_ne" in keys or "mustNotBeBetween" in entry:
        return place.draft.check(**keys | settings | {"on_fail": on_fail})
    least = [math.ceil(keys[key]) for key in ("expect_eq", "expect_ge") if key in keys]
    least += [math.floor(keys["expect_gt"]) + 1] if "expect_gt" in keys else []
    most = [math.floor(keys[key]) for key in ("expect_eq", "expect_le") if key in keys]
    most += [math.ceil(keys["expect_lt"]) - 1] if "expect_lt" in keys else []
    place.draft.limit_rows(max([0, *least]), min(most, default=None))
    return None


def _custom(entry: Element, place: Place, settings: Keys, is_exported: bool) -> Check | None:
    def refuse(code: str, line: int, message: str) -> None:
        raise ValueError("its implementation is not valid YAML")

    engine = entry.text("engine") or "no engine"
    if (known := re.sub(r"[\W_]", "", engine.lower())) not in ("lakegate", "greatexpectations", "gx"):
        raise ValueError(f"it is written for {engine}")
    if entry.holds_text("implementation") and (parsed := parse_yaml(entry.text("implementation") or "", refuse)):
        entry.adopt("implementation", parsed)
    implementation = entry.one("implementation")
    if known == "lakegate":
        keys = {"column": place.column, **implementation.rest()}
    elif is_exported:
        # It was an expectation when it left, and stays one.
        keys = {"expectation": implementation.node("type"), "kwargs": implementation.node("kwargs")}
    else:
        settings |= {"on_fail": _on_fail(entry, OnFail.BLOCK)}
        return read_expectation(implementation, place.draft, settings, place.column)
    is_row_rule = keys.keys().isdisjoint(TABLE_CHECK_KEYS)
    default = default_on_fail(place, is_exported) if is_row_rule else OnFail.BLOCK
    return place.draft.check(**settings | {"on_fail": _on_fail(entry, default)} | keys)
