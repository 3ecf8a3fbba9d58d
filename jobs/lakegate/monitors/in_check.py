"""A monitor in `check`: it judges yesterday and any days since the last run or, without `by`, the whole table."""

from collections.abc import Sequence
from datetime import date, timedelta

from lakegate.checks.metrics import Watched
from lakegate.contracts.monitor import Monitor
from lakegate.evidence.tables import MetricRow
from lakegate.monitors.history import CHECK
from lakegate.monitors.measure import DailyTotals, by_day, whole
from lakegate.monitors.outcome import (
    DAYS_CHARTED,
    MonitorOutcome,
    blocked_days,
    checks_of,
    measurements_of,
    series_of,
    stored_totals,
)
from lakegate.monitors.runs import EarlierRun, check_key, table_observations, without_reruns
from lakegate.monitors.table_monitor import JudgedDay, TableMonitor, every_day
from lakegate.monitors.totals import Totals

MOST_DAYS_CAUGHT_UP = 7


def monitor_table(
    settings: Monitor,
    watched: Watched,
    totals: DailyTotals,
    stored: Sequence[MetricRow],
    today: date,
    version: int | None,
) -> MonitorOutcome:
    monitor = TableMonitor(settings, watched)
    if settings.by:
        return _by_day(settings, monitor, by_day(totals, settings.by), stored, today, version)
    return _by_run(settings, monitor, whole(totals), stored, today, version)


def _by_day(
    settings: Monitor,
    monitor: TableMonitor,
    totals: dict[date, Totals],
    stored: Sequence[MetricRow],
    today: date,
    version: int | None,
) -> MonitorOutcome:
    yesterday = today - timedelta(days=1)
    days = list(monitor.follow(every_day(totals, yesterday), blocked_days(stored)))
    days = days or [monitor.judge(every_day({yesterday: Totals()}, yesterday)[0])]
    runs = [(date.fromisoformat(row.day), row.delta_version) for row in stored if row.kind == CHECK and not row.totals]
    # Today's earlier runs do not count, so that all of a day's runs judge the same days.
    judged_through = max((day for day, _ in runs if day < yesterday), default=None)
    new = [each for each in days[-DAYS_CHARTED:] if judged_through is None or each.day > judged_through]
    is_recorded = version is not None and (yesterday, version) in runs
    return MonitorOutcome(
        checks_of(settings, new[-MOST_DAYS_CAUGHT_UP if judged_through else -1 :]),
        series_of(days),
        () if is_recorded else tuple(measurements_of(new, {yesterday: None})),
    )


def _by_run(
    settings: Monitor,
    monitor: TableMonitor,
    totals: Totals,
    stored: Sequence[MetricRow],
    today: date,
    version: int | None,
) -> MonitorOutcome:
    own, earlier = check_key(today, version, totals.rows), []
    for row in (each for each in stored if each.kind == CHECK and each.totals):
        measured = stored_totals(row)
        earlier.append(EarlierRun(check_key(date.fromisoformat(row.day), row.delta_version, measured.rows), measured))
    observations = table_observations([*without_reruns(earlier, own), EarlierRun(own, totals)])
    unchanged = JudgedDay(today, {}, "the table has not changed since the last run")
    days = list(monitor.follow(observations)) if observations else [unchanged]
    is_recorded = EarlierRun(own, totals) in earlier
    measurements = () if is_recorded else tuple(measurements_of(days[-1:], {today: totals}))
    return MonitorOutcome(checks_of(settings, days[-1:]), series_of(days), measurements)
