import math
import operator
from decimal import Decimal
from typing import Any, cast

from lakegate.checks.metrics import Count, ScalarQuery
from lakegate.checks.plan import BadRows, CannotCheck, CheckContext, Plan, Verdict, constant_plan
from lakegate.contracts.rules import BatchSqlRule, SqlRule
from lakegate.contracts.sql import BATCH, parse_query
from lakegate.wording import listed

_COMPARISONS = {
    "expect_eq": (operator.eq, "exactly"),
    "expect_ne": (operator.ne, "anything but"),
    "expect_lt": (operator.lt, "less than"),
    "expect_le": (operator.le, "at most"),
    "expect_gt": (operator.gt, "more than"),
    "expect_ge": (operator.ge, "at least"),
}


def plan(rule: SqlRule, context: CheckContext) -> Plan:
    query = parse_query(rule.sql)
    if (counted := query.counted_rows()) is None:
        return Plan((ScalarQuery(context.bind(query, is_query=True)),), lambda row: _judge(rule, _first_value(row)))
    condition = context.bind(counted)
    bad_rows = BadRows(condition) if rule.expects.get("expect_eq") == 0 else None

    def judge(number: Any) -> Verdict:
        verdict = _judge(rule, number)
        return verdict._replace(bad_rows=number) if bad_rows else verdict

    return Plan((Count(condition, counted.has_subquery, is_rare=bool(bad_rows)),), judge, bad_rows)


def plan_on_batch(rule: BatchSqlRule, context: CheckContext) -> Plan:
    if context.batch_rows is None:
        return constant_plan(Verdict(None, "applies to a batch as it is published"))

    def judge(row: tuple[Any, ...] | None) -> Verdict:
        # The average of no rows is null, and a stream has many empty batches.
        if not context.batch_rows and row in (None, (None,)):
            return Verdict(None, "the batch has no rows")
        return _judge(rule, _first_value(row))

    return Plan((ScalarQuery(context.bind(parse_query(rule.sql), BATCH, is_query=True)),), judge)


def require_number(value: Any, subject: str, may_be_infinite: bool = True) -> int | float | Decimal:
    is_number = isinstance(value, int | float | Decimal) and not isinstance(value, bool)
    if is_number and (math.isfinite(value) or (may_be_infinite and math.isinf(value))):
        return cast("int | float | Decimal", value)
    kinds = {type(None): "null", str: "text", float: "NaN" if value != value else "infinity"}
    raise CannotCheck(
        f"{subject} gave {kinds.get(type(value), f'a {type(value).__name__}')}. It should give one number."
    )


def _first_value(row: tuple[Any, ...] | None) -> Any:
    if row is None:
        raise CannotCheck("The query gave no row. It should give one number.")
    return row[0]


def _judge(rule: SqlRule, value: Any) -> Verdict:
    number = require_number(value, "The query")
    holds = all(
        _COMPARISONS[key][0](number, float(bound) if isinstance(number, float) else bound)
        for key, bound in rule.expects.items()
    )
    expected = listed(f"{_COMPARISONS[key][1]} {bound:,f}" for key, bound in rule.expects.items())
    return Verdict(
        holds, f"the query gave {number:,}; {expected} expected", expected, f"{number:,}", value=float(number)
    )
