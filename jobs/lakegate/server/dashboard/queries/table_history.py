"""One table's recent runs, pivoted: a line for each check, and a chart for each metric."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from lakegate.evidence.trends import TableOutcome
from lakegate.results import CheckResult, Status
from lakegate.results.history import TableRun
from lakegate.server.dashboard.charts import Chart, DataPoint, draw_chart

RUNS_IN_LINE = 30
_MAX_CHECK_CHARTS = 6
_CHARTED = {"freshness": "hours since the newest row", "sql": "the query's result"}


class CheckLine(NamedTuple):
    latest: CheckResult
    outcomes: list[TableOutcome | None]
    """One for each run, the oldest first. None where the run did not have this check."""

    @property
    def always_passed(self) -> bool:
        return all(outcome.status is Status.PASSED for outcome in self.outcomes if outcome)


class Figure(NamedTuple):
    title: str
    chart: Chart
    as_bars: bool = False
    shows_verdicts: bool = False
    """Whether the charted value is the one that passed or failed, so that failures are marked on it."""


def check_lines(runs: Sequence[TableRun]) -> list[CheckLine]:
    """The checks of the first run, which is the newest, with the worst first."""
    if not runs:
        return []
    outcomes = [
        {check.name: TableOutcome(run.run_id, run.started_at, check.status) for check in run.checks}
        for run in reversed(runs[:RUNS_IN_LINE])
    ]
    latest = sorted(runs[0].checks, key=lambda check: -check.status.rank)
    return [CheckLine(check, [each.get(check.name) for each in outcomes]) for check in latest]


def recorded_version(runs: Sequence[TableRun]) -> int | None:
    """The version that the newest of these runs wrote or checked. A blocked batch has none."""
    return next((run.delta_version for run in runs if run.delta_version is not None), None)


def figures(checks: Sequence[TableRun], publications: Sequence[TableRun]) -> list[Figure]:
    """A check counts the table and a publication its batch, so the two never share a chart."""
    drawn = []
    for runs, place in ((checks, "the table"), (publications, "each batch")):
        if chart := _chart(runs, lambda run: run.rows):
            drawn.append(Figure(f"Rows in {place}", chart))
        if chart := _chart(runs, _violations):
            drawn.append(Figure(f"Rule violations in {place}", chart, as_bars=True))
    measured = [line.latest for line in check_lines(checks) if line.latest.kind in _CHARTED]
    for check in measured[:_MAX_CHECK_CHARTS]:
        if chart := _chart_of_check(checks, check.name):
            drawn.append(Figure(f"{check.name}: {_CHARTED[check.kind]}", chart, shows_verdicts=True))
    return drawn


def _chart(runs: Sequence[TableRun], measure: Callable[[TableRun], float | None]) -> Chart | None:
    return draw_chart([DataPoint(run.run_id, run.started_at, run.status, measure(run)) for run in runs[::-1]])


def _chart_of_check(runs: Sequence[TableRun], name: str) -> Chart | None:
    found = [(run, check) for run in runs[::-1] for check in run.checks if check.name == name]
    return draw_chart([DataPoint(run.run_id, run.started_at, check.status, check.value) for run, check in found])


def _violations(run: TableRun) -> int | None:
    """A row that breaks two rules counts twice."""
    counts = [check.bad_rows for check in run.checks if check.bad_rows is not None]
    return sum(counts) if counts else None
