from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from lakegate.checks.comparison_sql import as_moment
from lakegate.checks.metrics import Count, Newest
from lakegate.checks.plan import CheckContext, Plan, Verdict, constant_plan
from lakegate.contracts.rules import FreshnessRule
from lakegate.lakehouse.statistics import EPOCH, microseconds

_EARLIEST = microseconds(datetime(1, 1, 3, tzinfo=UTC))


def plan(rule: FreshnessRule, context: CheckContext) -> Plan:
    if rule.column is None:
        return constant_plan(Verdict(None, "there is no freshness_column"))
    field, now = context.schema.field(rule.column), context.now
    moment = f"unix_micros({as_moment(field)})"
    # One mistyped year must not make a table fresh for ever.
    horizon = microseconds(now + timedelta(days=1))
    expected = f"the newest {rule.column} at most {rule.hours:f} h old"

    def judge(around_horizon: Sequence[int | None], with_clock: int = field.type.name != "date") -> Verdict:
        if (last := around_horizon[0]) is None:
            found = f"{rule.column} holds no time, or only times more than a day ahead"
            return Verdict(False, found, expected, found)
        newest = EPOCH + timedelta(microseconds=max(last, _EARLIEST))
        local = newest.astimezone(now.tzinfo)
        if not with_clock:
            age, shown = now.date() - local.date(), str(local.date())
        else:
            age, shown = now - newest, local.isoformat(" ", "seconds")
        hours = max(age / timedelta(hours=1), 0.0)
        found = f"the newest {rule.column} is {shown}, {round(hours, 2):,.10g} h old"
        return Verdict(
            hours <= float(rule.hours), f"{found}; the limit is {rule.hours:f} h", expected, found, value=hours
        )

    latest = Newest(moment, horizon, field, context.zone)
    if field.type.is_time:
        return Plan((latest,), judge)
    # Text and numbers hold dates, unless one of them has a time of day.
    return Plan((latest, Count(f"{moment} IS NOT NULL AND length(trim(CAST({field.sql} AS STRING))) > 10")), judge)
