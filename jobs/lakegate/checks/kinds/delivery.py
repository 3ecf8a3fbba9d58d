from datetime import datetime, timedelta

from lakegate.checks.metrics import LastWrite
from lakegate.checks.plan import CheckContext, Plan, Verdict, constant_plan
from lakegate.contracts.rules import DeliveryRule
from lakegate.lakehouse.statistics import EPOCH


def plan(rule: DeliveryRule, context: CheckContext) -> Plan:
    now = context.now
    due = datetime.combine(now.date(), rule.due, now.tzinfo)
    if now < due:
        return constant_plan(Verdict(True, f"not due until {due:%H:%M %Z} today"))
    since = due - timedelta(days=1)
    expected = f"data written since {since:%Y-%m-%d %H:%M %Z}"

    def judge(microseconds: int | None) -> Verdict:
        written = None if microseconds is None else EPOCH + timedelta(microseconds=microseconds)
        found = f"last written {written.astimezone(now.tzinfo):%Y-%m-%d %H:%M %Z}" if written else "no write on record"
        return Verdict(written is not None and written > since, f"{found}; due by {due:%H:%M %Z}", expected, found)

    return Plan((LastWrite(),), judge)
