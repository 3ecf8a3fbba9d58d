"""Compares a row count with the one that a monitor's baseline expects from earlier runs."""

from collections.abc import Sequence
from datetime import date
from math import expm1, log1p

from lakegate.checks.metrics import ROWS
from lakegate.checks.plan import CheckContext, Plan, Verdict
from lakegate.contracts.rules import VolumeRule
from lakegate.monitors.baseline import Baseline, Point
from lakegate.monitors.runs import EarlierRun, positions, without_reruns
from lakegate.wording import counted

_RUNS_NEEDED = 3


def plan(rule: VolumeRule, context: CheckContext) -> Plan:
    recorded = context.row_counts()

    def judge(rows: int) -> Verdict:
        if len(recorded) < _RUNS_NEEDED or context.run_key is None:
            return Verdict(None, f"needs {_RUNS_NEEDED} runs to compare with, and has {len(recorded)}")
        own = context.run_key(rows)
        earlier = without_reruns(recorded, own)
        if len(earlier) < _RUNS_NEEDED:
            # A table that is checked more often than it changes has few different runs.
            others = [run for run in recorded if run.key != own]
            earlier = others if len(others) >= _RUNS_NEEDED else list(recorded)
        usual = usual_rows(rule, earlier, own.day, rows)
        expected, found = f"within {rule.within} of the usual {counted(usual, 'row')}", counted(rows, "row")
        holds = _is_within(rule, rows, usual)
        return Verdict(holds, f"{found}, {'' if holds else 'not '}{expected}", expected, found, value=rows)

    return Plan((ROWS,), judge)


def usual_rows(rule: VolumeRule, earlier: Sequence[EarlierRun[int]], day: date, rows: int) -> int:
    baseline = Baseline(is_logarithm=True)

    def nearest(point: Point) -> int:
        return round(expm1(baseline.usual(point.day, point.position).nearest(point.value)))

    days, counts = [*(run.key.day for run in earlier), day], [*(run.measured for run in earlier), rows]
    *points, own = map(Point, days, positions(days), map(log1p, counts))
    for point, count in zip(points, counts, strict=False):
        baseline.learn(point, is_anomaly=bool(baseline.seen) and not _is_within(rule, count, nearest(point)))
    return nearest(own)


def _is_within(rule: VolumeRule, rows: int, usual: int) -> bool:
    return abs(rows - usual) <= rule.within.of(usual)
