"""The rules of `ValueRules`."""

from datetime import tzinfo
from typing import Any

from lakegate.checks.comparison_sql import Side, beyond, none_beyond, outside
from lakegate.checks.metrics import Proof
from lakegate.checks.plan import CheckContext, Plan, row_plan
from lakegate.contracts.rules import ValueRule
from lakegate.contracts.value_rules import MEANINGS
from lakegate.lakehouse.quoting import any_of, literal
from lakegate.lakehouse.schema import SchemaField
from lakegate.lakehouse.statistics import Statistics
from lakegate.wording import listed

_BOUNDS: dict[str, Side] = {"min": "<", "max": ">"}


def plan(rule: ValueRule, context: CheckContext) -> Plan:
    field = context.schema.field(rule.column)
    conditions, demands, breaches = [], [], []
    for key, argument in rule.demands.items():
        shown = listed(value for value in argument if value is not None) if key == "values" else argument
        conditions.append(_broken_by(key, field, argument))
        demands.append(MEANINGS[key].demand.format(column=rule.column, argument=shown))
        breaches.append(MEANINGS[key].breach.format(column=rule.column, argument=shown))
    if rule.demands.keys() & _BOUNDS and (field.type.is_float or field.type.name == "string"):
        breaches.append("have NaN" if field.type.is_float else "cannot be compared")
    where, proof = context.condition(rule.where), _proof(rule, field, context.zone)
    return row_plan(rule, where, any_of(conditions), listed(demands), listed(breaches, "or"), proof)


def _broken_by(key: str, field: SchemaField, argument: Any) -> str:
    """Bounds and lists are written for the column's type, since Spark would round them."""
    if key in _BOUNDS:
        return beyond(field, _BOUNDS[key], argument)
    if key == "values":
        return outside(field, argument)
    written = literal(argument) if isinstance(argument, str) else str(argument)
    return f"NOT ({MEANINGS[key].sql(field.sql, field.type, written)})"


def _proof(rule: ValueRule, field: SchemaField, zone: tzinfo) -> Proof | None:
    proofs = [proof for key, argument in rule.demands.items() if (proof := _proof_of(key, field, argument, zone))]
    if len(proofs) < len(rule.demands):
        return None
    if len(proofs) == 1 and not rule.where:
        return proofs[0]

    def none_at_all(statistics: Statistics) -> int | None:
        return 0 if all(proof(statistics) == 0 for proof in proofs) else None

    return none_at_all


def _proof_of(key: str, field: SchemaField, argument: Any, zone: tzinfo) -> Proof | None:
    if key == "not_null":
        return lambda statistics: statistics.nulls(field)
    return none_beyond(field, _BOUNDS[key], argument, zone) if key in _BOUNDS else None
