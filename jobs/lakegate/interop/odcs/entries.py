"""Exports a check as `quality` entries: a library metric if there is one, else a query, else a custom entry."""

from contextlib import suppress
from decimal import Decimal
from typing import Any

from lakegate.contracts.contract import CheckEntry, Contract, OnFail
from lakegate.contracts.datatypes import DataType
from lakegate.contracts.rules import (
    BatchSqlRule,
    ConditionRule,
    ExpectationRule,
    RowRule,
    Rule,
    SqlRule,
    UniqueRule,
    ValueRule,
    rules_of,
)
from lakegate.contracts.scalars import BOOLEANS
from lakegate.contracts.value_rules import MEANINGS
from lakegate.contracts.writing import as_number, as_written
from lakegate.interop.comparison_sql import among, within
from lakegate.interop.odcs.quality import severity_of
from lakegate.interop.odcs.queries import OPERATORS, counting_query
from lakegate.interop.readable_sql import column_sql, comparable, value_sql
from lakegate.interop.regex import to_ecma

QualityEntry = dict[str, Any]


def native_entries(check: CheckEntry, default: OnFail, data_type: DataType | None) -> list[QualityEntry]:
    """Returns nothing unless ODCS can express the whole check. The entries belong on the check's column, if any."""
    entries = []
    for rule in rules_of(Contract(checks=(check,), on_fail=default)):
        if not (said := _entries(rule, check.column, data_type)):
            return []
        entries += [_labelled(each, check, rule) for each in said]
    return entries


def custom_entry(check: CheckEntry, default: OnFail) -> QualityEntry:
    said_elsewhere = ("name", "column", "description", "on_fail")
    keys = {key: value for key, value in as_written(check).items() if key not in said_elsewhere}
    rule = rules_of(Contract(checks=(check,), on_fail=default))[0]
    return _labelled({"type": "custom", "engine": "lakegate", "implementation": keys}, check, rule)


def _labelled(entry: QualityEntry, check: CheckEntry, rule: Rule) -> QualityEntry:
    name = rule.name if check.name else None
    return {"name": name, **entry, "severity": severity_of(rule.on_fail), "description": check.description}


def _entries(rule: Rule, column: str | None, data_type: DataType | None) -> list[QualityEntry]:
    match rule:
        case SqlRule() if not isinstance(rule, BatchSqlRule):
            expects = {operator: rule.expects[key] for operator, key in OPERATORS.items() if key in rule.expects}
            return [_sql(rule.sql) | {operator: bound} for operator, bound in expects.items()]
        case ExpectationRule():
            implementation = {"type": rule.expectation, "kwargs": rule.kwargs}
            return [{"type": "custom", "engine": "greatExpectations", "implementation": implementation}]
        case UniqueRule(where=None) if column is None:
            return [_library(rule, "duplicateValues", {"properties": list(rule.columns)})]
        case UniqueRule(where=None) if rule.columns == (column,):
            return [_library(rule, "duplicateValues")]
        case ValueRule(where=None) if list(rule.demands) == ["not_null"]:
            return [_library(rule, "nullValues")]
        case ValueRule(where=None) if list(rule.demands) == ["values"]:
            values = [_typed(value, data_type) for value in rule.demands["values"]]
            return [_library(rule, "invalidValues", {"validValues": values})]
        case ValueRule(where=None) if list(rule.demands) == ["pattern"]:
            with suppress(ValueError):
                return [_library(rule, "invalidValues", {"pattern": to_ecma(rule.demands["pattern"])})]
            return [_value_query(rule, data_type)]
        case ValueRule():
            return [_value_query(rule, data_type)]
        case ConditionRule():
            return [_counting(rule, rule.condition)]
    return []


def _library(rule: RowRule, metric: str, arguments: dict[str, Any] | None = None) -> QualityEntry:
    unit = "percent" if rule.tolerance.is_percentage else None
    return {"metric": metric, "arguments": arguments, **_upper_bound(rule), "unit": unit}


def _value_query(rule: ValueRule, data_type: DataType | None) -> QualityEntry:
    conditions = (_condition(key, each, column_sql(rule.column), data_type) for key, each in rule.demands.items())
    return _counting(rule, " AND ".join(conditions))


def _counting(rule: RowRule, condition: str) -> QualityEntry:
    return _sql(counting_query(condition, rule.where, rule.tolerance.is_percentage)) | _upper_bound(rule)


def _sql(query: str) -> QualityEntry:
    return {"type": "sql", "query": query.replace("{table}", "{object}")}


def _upper_bound(rule: RowRule) -> QualityEntry:
    is_strict = not rule.tolerance.amount and not rule.tolerance.is_percentage
    return {"mustBe" if is_strict else "mustBeLessOrEqualTo": rule.tolerance.amount}


def _typed(value: str | None, data_type: DataType | None) -> Any:
    kind = data_type.name if data_type else None
    if kind == "boolean" and value in ("true", "false"):
        return BOOLEANS[value]
    return value if kind == "string" else as_number(value)


def _bound(text: str) -> Decimal | str:
    with suppress(ValueError):
        return comparable(text)
    return text


def _condition(key: str, argument: Any, sql: str, data_type: DataType | None) -> str:
    if key == "values":
        return among(sql, (value for value in argument if value is not None), data_type)
    if key in ("min", "max"):
        return within(sql, ">=" if key == "min" else "<=", _bound(argument), data_type)
    return MEANINGS[key].sql(sql, data_type, value_sql(argument))
