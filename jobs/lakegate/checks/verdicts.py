"""Judges each plan by the values of its metrics, and gives the check's result."""

from collections.abc import Iterable, Mapping
from typing import Any

from lakegate.checks.metrics import Metric
from lakegate.checks.plan import Plan, Verdict
from lakegate.checks.planner import KINDS, PlannedCheck
from lakegate.contracts.contract import OnFail
from lakegate.contracts.rules import Rule, ValueRule
from lakegate.errors import LakegateError
from lakegate.results import CheckResult, Status

Measurements = Mapping[Metric, Any]
"""Each metric's value, or the `LakegateError` that kept it from having one."""


def needs_of(planned: Iterable[PlannedCheck]) -> list[Metric]:
    return [metric for _, plan in planned if isinstance(plan, Plan) for metric in plan.needs]


def judge(planned: PlannedCheck, measurements: Measurements) -> CheckResult:
    rule, plan = planned
    try:
        verdict = _verdict(plan, measurements)
    except LakegateError as error:
        return _result(rule, Status.ERROR, Verdict(None, str(error)))
    if verdict.holds is None:
        return _result(rule, Status.SKIPPED, verdict)
    breach = Status.WARNED if rule.on_fail is OnFail.WARN else Status.FAILED
    return _result(rule, Status.PASSED if verdict.holds else breach, verdict)


def _verdict(plan: Plan | LakegateError, measurements: Measurements) -> Verdict:
    if isinstance(plan, LakegateError):
        raise plan
    values = [measurements[metric] for metric in plan.needs]
    if error := next((value for value in values if isinstance(value, LakegateError)), None):
        raise error
    return plan.judge(*values)


def _result(rule: Rule, status: Status, verdict: Verdict) -> CheckResult:
    return CheckResult(
        name=rule.name,
        status=status,
        message=verdict.message,
        kind=",".join(rule.demands) if isinstance(rule, ValueRule) else KINDS[type(rule)].name,
        column=getattr(rule, "column", None),
        on_fail=rule.on_fail.value,
        expected=verdict.expected,
        found=verdict.found,
        bad_rows=verdict.bad_rows,
        rows_looked_at=verdict.rows_looked_at,
        value=verdict.value,
    )
