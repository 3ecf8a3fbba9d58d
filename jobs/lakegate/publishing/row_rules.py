"""Evaluates the row rules on a batch once, so that the rows that are counted are the rows that are written."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from lakegate.checks.bad_rows import marked_rows
from lakegate.checks.determinism import is_deterministic
from lakegate.checks.metric_runner import MetricRunner
from lakegate.checks.metrics import ROWS, Count, Metric, counts_bad_rows
from lakegate.checks.plan import Plan
from lakegate.checks.planner import PlannedCheck
from lakegate.checks.verdicts import Measurements, judge, needs_of
from lakegate.errors import LakegateError
from lakegate.lakehouse.jvm.session import IsolatedSession, Materialized
from lakegate.lakehouse.quoting import literal
from lakegate.quarantine.schema import REASONS
from lakegate.results import CheckResult

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class RowRuleResults(NamedTuple):
    results: list[CheckResult]
    rejected: int
    bad_rows: DataFrame
    """The bad rows, each with the names of the rules that it breaks."""


def evaluate_row_rules(
    session: IsolatedSession, planned: list[PlannedCheck], rejecting: list[str], rows: int
) -> RowRuleResults:
    """Check the rows of `OWN_TABLE`. `rejecting` names the rules whose bad rows are rejected."""
    runner = MetricRunner(session, rows=rows)
    first = [need for need in needs_of(planned) if need != ROWS and not counts_bad_rows(need)]
    measurements = runner.measure(first) | {ROWS: rows}
    planned = _without_broken(planned, measurements)
    try:
        bad_rows = _bad_rows(session, planned, measurements)
    except Exception:
        # Measuring each rule by itself finds the broken ones, and leaves the others their verdicts.
        planned = _without_broken(planned, runner.measure(needs_of(planned)))
        bad_rows = _bad_rows(session, planned, measurements)

    counters = {rule.name: Count(f"array_contains({REASONS}, {literal(rule.name)})") for rule, _ in planned}
    rejected = Count(breaks_any(rejecting))
    counts: dict[Metric, Any] = dict.fromkeys([rejected, *counters.values()], 0)
    if bad_rows.rows:
        counts = MetricRunner(session, rows=bad_rows.rows, view=session.view(bad_rows.frame)).measure(counts)
    if isinstance(counts[rejected], LakegateError):
        raise counts[rejected]
    measurements |= counts
    results = [judge(_counting(each, counters[each.rule.name]), measurements) for each in planned]
    return RowRuleResults(results, counts[rejected], bad_rows.frame)


def breaks_any(names: list[str]) -> str:
    return f"arrays_overlap({REASONS}, {name_array(names)})" if names else "false"


def name_array(names: list[str]) -> str:
    return f"array({', '.join(map(literal, names))})"


def _bad_rows(session: IsolatedSession, planned: list[PlannedCheck], measurements: Measurements) -> Materialized:
    plans = {rule.name: plan for rule, plan in planned if isinstance(plan, Plan)}
    # A rule about keys that has found none bad needs no join.
    bad_rows = {
        name: plan.bad_rows for name, plan in plans.items() if plan.bad_rows and measurements.get(plan.needs[0]) != 0
    }
    query = marked_rows(bad_rows, all(is_deterministic(rule) for rule, _ in planned))
    return session.materialize(session.sql(query))


def _without_broken(planned: list[PlannedCheck], measurements: Measurements) -> list[PlannedCheck]:
    def error_of(each: PlannedCheck) -> LakegateError | None:
        values = (measurements.get(need) for need in needs_of([each]))
        return next((value for value in values if isinstance(value, LakegateError)), None)

    return [PlannedCheck(each.rule, error_of(each) or each.plan) for each in planned]


def _counting(planned: PlannedCheck, counter: Count) -> PlannedCheck:
    rule, plan = planned
    return (
        planned
        if isinstance(plan, LakegateError)
        else PlannedCheck(rule, replace(plan, needs=(counter, plan.needs[1])))
    )
