"""Compares an aggregate of the table with one of another table."""

from decimal import Decimal
from typing import Any

from lakegate.checks.kinds.sql import require_number
from lakegate.checks.metrics import ROWS, ScalarQuery, rows_where
from lakegate.checks.plan import CheckContext, Plan, Verdict
from lakegate.contracts.rules import ReconcileRule
from lakegate.contracts.sql import OWN_TABLE

# A sum of doubles depends on the order in which Spark adds them.
_FLOAT_NOISE = Decimal("1e-12")


def plan(rule: ReconcileRule, context: CheckContext) -> Plan:
    other = rule.reconciles
    their_measure = other.with_measure or other.measure
    own_label, their_label = _label(other.measure, rule.where), _label(their_measure, other.with_where)

    def query(measure: str, where: str | None, view: str) -> ScalarQuery:
        rows = rows_where(context.condition(where), source=view)
        return ScalarQuery(f"SELECT {context.condition(measure)}, count(*) {rows}", 2)

    def judge(their_row: Any, own_row: Any) -> Verdict:
        own = own_row if own_metric is ROWS else _number(own_row, own_label)
        theirs = _number(their_row, f"{their_label} of {other.table}")
        here, there = Decimal(str(own)), Decimal(str(theirs))
        noise = abs(there) * _FLOAT_NOISE if float in (type(own), type(theirs)) else 0
        holds = abs(here - there) <= other.within.of(abs(there)) + noise
        margin = f"within {other.within} of" if other.within.amount else "equal to"
        expected, found = f"{margin} {there:,f}, the {their_label} of {other.table}", f"{own_label} is {here:,f}"
        return Verdict(holds, f"{found}, {'' if holds else 'not '}{expected}", expected, found, value=float(own))

    own_metric = ROWS if own_label.lower() == "count(*)" else query(other.measure, rule.where, OWN_TABLE)
    return Plan((query(their_measure, other.with_where, context.source(other.table).view), own_metric), judge)


def _label(measure: str, where: str | None) -> str:
    return " ".join((f"{measure} where {where}" if where else measure).split())


def _number(row: tuple[Any, int], label: str) -> int | float | Decimal:
    """The sum of no rows is 0. Any other null has no verdict, since a decimal that overflows gives one too."""
    value, rows = row
    return 0 if value is None and not rows else require_number(value, f"The {label}", may_be_infinite=False)
