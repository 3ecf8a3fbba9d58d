from decimal import Decimal
from statistics import median

from lakegate.checks.metrics import ROWS
from lakegate.checks.plan import CheckContext, Plan, Verdict, constant_plan
from lakegate.contracts.rules import VolumeRule
from lakegate.wording import counted

RUNS_COMPARED = 7
_RUNS_NEEDED = 3


def plan(rule: VolumeRule, context: CheckContext) -> Plan:
    earlier = context.usual_rows()
    if len(earlier) < _RUNS_NEEDED:
        return constant_plan(Verdict(None, f"needs {_RUNS_NEEDED} good runs to compare with, and has {len(earlier)}"))
    usual = median(map(Decimal, earlier))
    expected = f"within {rule.within} of {usual:,f} rows, the median of the last {len(earlier)} good runs"

    def judge(rows: int) -> Verdict:
        found = counted(rows, "row")
        holds = abs(rows - usual) <= rule.within.of(usual)
        return Verdict(holds, f"{found}, {'' if holds else 'not '}{expected}", expected, found, value=rows)

    return Plan((ROWS,), judge)
