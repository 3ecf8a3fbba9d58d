"""Turns a contract's rules into plans. `KINDS` names the file that plans each kind of rule."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from lakegate.checks.kinds import (
    condition,
    delivery,
    expectation,
    file_format,
    freshness,
    history,
    reconciles,
    references,
    row_count,
    schema,
    sql,
    unique,
    values,
    volume,
)
from lakegate.checks.plan import CheckContext, Plan
from lakegate.contracts import rules
from lakegate.contracts.expectation_sql import conditions_in
from lakegate.contracts.sql import UserSql, parse_condition, parse_query
from lakegate.errors import LakegateError


class CheckKind(NamedTuple):
    name: str
    plan: Callable[[Any, CheckContext], Plan]


KINDS: dict[type[rules.Rule], CheckKind] = {
    rules.SchemaRule: CheckKind("schema", schema.plan_columns),
    rules.FormatRule: CheckKind("format", file_format.plan),
    rules.TypeRule: CheckKind("type", schema.plan_type),
    rules.RowCountRule: CheckKind("row_count", row_count.plan),
    rules.FreshnessRule: CheckKind("freshness", freshness.plan),
    rules.DeliveryRule: CheckKind("delivery", delivery.plan),
    rules.VolumeRule: CheckKind("volume", volume.plan),
    rules.ValueRule: CheckKind("value", values.plan),
    rules.UniqueRule: CheckKind("unique", unique.plan),
    rules.ReferenceRule: CheckKind("references", references.plan),
    rules.HistoryRule: CheckKind("history", history.plan),
    rules.ConditionRule: CheckKind("row", condition.plan),
    rules.SqlRule: CheckKind("sql", sql.plan),
    rules.BatchSqlRule: CheckKind("sql", sql.plan_on_batch),
    rules.ReconcileRule: CheckKind("reconciles", reconciles.plan),
    rules.ExpectationRule: CheckKind("expectation", expectation.plan),
}


class PlannedCheck(NamedTuple):
    rule: rules.Rule
    plan: Plan | LakegateError
    """An error says why the rule could not be planned."""


def plan_rules(to_plan: Iterable[rules.Rule], context: CheckContext) -> list[PlannedCheck]:
    return [PlannedCheck(rule, _plan(rule, context)) for rule in to_plan]


def _plan(rule: rules.Rule, context: CheckContext) -> Plan | LakegateError:
    try:
        return KINDS[type(rule)].plan(rule, context)
    except LakegateError as error:
        return error


def tables_consulted(to_plan: Iterable[rules.Rule]) -> list[str]:
    """The tables that these rules name, which must be pinned before they are planned."""
    return list(dict.fromkeys(table for rule in to_plan for table in _tables_named(rule)))


def sql_in(rule: rules.Rule) -> Iterator[UserSql]:
    """The parts of a rule that its author wrote in SQL."""
    if isinstance(rule, rules.RowRule | rules.ReconcileRule) and rule.where:
        yield parse_condition(rule.where)
    if isinstance(rule, rules.ConditionRule):
        yield parse_condition(rule.condition)
    if isinstance(rule, rules.SqlRule):
        yield parse_query(rule.sql)
    if isinstance(rule, rules.ReconcileRule):
        other = rule.reconciles
        yield from map(parse_condition, filter(None, (other.measure, other.with_measure, other.with_where)))
    if isinstance(rule, rules.ExpectationRule):
        yield from conditions_in(rule.kwargs)


def _tables_named(rule: rules.Rule) -> Iterator[str]:
    for written in sql_in(rule):
        yield from written.tables
    if isinstance(rule, rules.ReferenceRule):
        yield rule.parent
    if isinstance(rule, rules.ReconcileRule):
        yield rule.reconciles.table
