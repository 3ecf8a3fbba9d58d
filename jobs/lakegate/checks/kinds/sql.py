import math
import operator
from decimal import Decimal
from typing import Any

from lakegate.checks.metrics import Count, ScalarQuery
from lakegate.checks.plan import BadRows, CannotCheck, CheckContext, Plan, Verdict
from lakegate.contracts.rules import SqlRule
from lakegate.contracts.sql import parse_query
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


def _first_value(row: tuple[Any, ...] | None) -> Any:
    if row is None:
        raise CannotCheck("The query gave no row. It should give one number.")
    return row[0]


def _judge(rule: SqlRule, number: Any) -> Verdict:
    if isinstance(number, bool) or not isinstance(number, int | float | Decimal) or math.isnan(number):
        given = {type(None): "null", str: "text", float: "NaN"}.get(type(number), f"a {type(number).__name__}")
        raise CannotCheck(f"The query gave {given}. It should give one number.")
    holds = all(
        _COMPARISONS[key][0](number, float(bound) if isinstance(number, float) else bound)
        for key, bound in rule.expects.items()
    )
    expected = listed(f"{_COMPARISONS[key][1]} {bound:,f}" for key, bound in rule.expects.items())
    return Verdict(
        holds, f"the query gave {number:,}; {expected} expected", expected, f"{number:,}", value=float(number)
    )
