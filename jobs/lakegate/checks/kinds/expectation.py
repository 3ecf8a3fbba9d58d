import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from lakegate.checks.metrics import Expectation
from lakegate.checks.plan import CheckContext, Plan, Verdict
from lakegate.contracts.expectation_sql import conditions_in, with_conditions
from lakegate.contracts.rules import ExpectationRule

_COLUMN_ARGUMENTS = ("column", "column_A", "column_B")


class ExpectationResult(NamedTuple):
    """The part of Great Expectations' result that holds no cell values."""

    success: bool
    observed: float | None = None
    unexpected_rows: int | None = None
    rows: int | None = None


def plan(rule: ExpectationRule, context: CheckContext) -> Plan:
    kwargs = with_conditions(rule.kwargs, context.condition)
    views = tuple(view for each in conditions_in(rule.kwargs) for view in context.views_of(each).values())
    for key in kwargs.keys() & _COLUMN_ARGUMENTS:
        # Whether a column exists is a verdict for this one expectation, and an error for the others.
        if rule.expectation != "expect_column_to_exist" or context.schema.find(str(kwargs[key])):
            kwargs[key] = context.schema.field(str(kwargs[key])).name
    arguments = ", ".join(f"{key}={value}" for key, value in rule.kwargs.items())

    def judge(measured: Sequence[Any]) -> Verdict:
        outcome = ExpectationResult(*measured)
        if outcome.unexpected_rows is not None:
            found = f"{outcome.unexpected_rows:,} of {outcome.rows or 0:,} rows are unexpected"
        elif outcome.observed is not None:
            found = f"observed {outcome.observed:,.12g}"
        else:
            found = "it holds" if outcome.success else "it does not hold"
        expected = f"{rule.expectation}({arguments})"
        counts = (outcome.unexpected_rows, outcome.rows)
        return Verdict(outcome.success, f"{rule.expectation}: {found}", expected, found, *counts, outcome.observed)

    return Plan((Expectation(rule.expectation, json.dumps(kwargs), views),), judge)
