from datetime import date, timedelta

from lakegate.checks.comparison_sql import as_moment
from lakegate.checks.metrics import ROWS, Count, Query, rows_where
from lakegate.checks.plan import CheckContext, Plan, Verdict
from lakegate.contracts.contract import RowCountMode
from lakegate.contracts.rules import RowCountRule
from lakegate.wording import counted


def plan(rule: RowCountRule, context: CheckContext) -> Plan:
    if rule.mode is RowCountMode.TOTAL:
        return Plan((ROWS,), lambda rows: _judge(rule, rows, ""))
    day = f"CAST({as_moment(context.schema.field(rule.column or ''))} AS DATE)"
    if rule.mode is RowCountMode.BUSINESS_OFFSET:
        wanted = business_day(context.now.date(), rule.business_days)
        return Plan((Count(f"{day} = DATE'{wanted}'"),), lambda rows: _judge(rule, rows, f" on {wanted}"))

    def judge_latest(latest: tuple[int, int] | None) -> Verdict:
        if latest is None:
            return _judge(rule, 0, " with a date")
        digits, rows = latest
        shown = f"{digits // 10_000:04}-{digits // 100 % 100:02}-{digits % 100:02}"
        return _judge(rule, rows, f" on {shown}, the latest date")

    # As a number, since Python has no date for some of Spark's.
    number = "year(day) * 10000L + month(day) * 100 + day(day)"
    days = f"SELECT {day} AS day {rows_where(f'{day} IS NOT NULL')}"
    return Plan((Query(f"SELECT {number}, count(*) FROM ({days}) GROUP BY day ORDER BY day DESC", 2),), judge_latest)


def business_day(today: date, offset: int) -> date:
    """Today, moved by that many Monday-to-Friday days."""
    day, step = today, timedelta(days=1 if offset > 0 else -1)
    for _ in range(abs(offset)):
        day += step
        while day.weekday() >= 5:
            day += step
    return day


def _judge(rule: RowCountRule, rows: int, when: str) -> Verdict:
    limits = [f"at least {rule.least:,}"] if rule.least else []
    limits += [f"at most {rule.most:,}"] if rule.most is not None else []
    expected, found = " and ".join(limits), counted(rows, "row") + when
    holds = rule.least <= rows and (rule.most is None or rows <= rule.most)
    return Verdict(holds, f"{found}; {expected} expected", f"{expected} rows", found, value=rows)
