"""A monitor in `check`: it judges the days that are new or have changed or, without `by`, the whole table."""

from collections.abc import Sequence
from datetime import date, timedelta

from msgspec import json

from lakegate.checks.metrics import Watched
from lakegate.contracts.monitor import Monitor
from lakegate.evidence.tables import TOTALS, MetricRow
from lakegate.monitors.baseline import HISTORY_NEEDED
from lakegate.monitors.history import CHECK
from lakegate.monitors.measure import DailyTotals, by_day, undated_rows, whole
from lakegate.monitors.outcome import (
    DAYS_CHARTED,
    Measurement,
    MonitorOutcome,
    blocked_days,
    breach_of,
    checks_of,
    measurements_of,
    series_of,
    stored_totals,
)
from lakegate.monitors.runs import EarlierRun, check_key, table_observations, without_reruns
from lakegate.monitors.seen import DAYS_REVISITED, Seen
from lakegate.monitors.table_monitor import JudgedDay, TableMonitor, every_day
from lakegate.monitors.totals import Totals, on_day
from lakegate.monitors.undated import undated_check
from lakegate.results import CheckResult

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
        return _by_day(settings, monitor, totals, stored, today, version)
    return _by_run(settings, monitor, whole(totals), stored, today, version)


def _by_day(
    settings: Monitor,
    monitor: TableMonitor,
    measured: DailyTotals,
    stored: Sequence[MetricRow],
    today: date,
    version: int | None,
) -> MonitorOutcome:
    yesterday, totals = today - timedelta(days=1), by_day(measured, str(settings.by))
    days = list(monitor.follow(every_day(totals, yesterday), blocked_days(stored)))
    days = days or [monitor.judge(on_day(yesterday, Totals()))]
    seen = Seen.of(days, undated_rows(measured, today))
    runs = [row for row in stored if row.kind == CHECK and row.column_name == settings.by]
    if (last := _last_before(runs, yesterday)) is None:
        new, checks = days[-DAYS_CHARTED:], checks_of(settings, days[-1:])
    else:
        earlier, judged_through = json.decode(last.totals or "", type=Seen), date.fromisoformat(last.day)
        revised = earlier.new_anomalies(each for each in days[-DAYS_REVISITED:] if each.day <= judged_through)
        unjudged = [each for each in days[-DAYS_CHARTED:] if each.day > judged_through]
        new = [*revised, *unjudged]
        checks = [
            *_lost_history(settings, earlier, seen),
            *undated_check(settings, totals, earlier.undated_rows, seen.undated_rows - earlier.undated_rows),
            *checks_of(settings, [*revised, *unjudged[-MOST_DAYS_CAUGHT_UP:]]),
        ]
    own = Measurement(day=yesterday, metric=TOTALS, column_name=settings.by, totals=json.encode(seen).decode())
    is_recorded = version is not None and any((row.day, row.delta_version) == (str(yesterday), version) for row in runs)
    return MonitorOutcome(checks, series_of(days), () if is_recorded else (own, *measurements_of(new, {})))


def _last_before(runs: Sequence[MetricRow], yesterday: date) -> MetricRow | None:
    """Today's earlier runs do not count, so that all of a day's runs judge the same days."""
    return max(reversed([row for row in runs if row.day < str(yesterday)]), key=lambda row: row.day, default=None)


def _lost_history(settings: Monitor, earlier: Seen, seen: Seen) -> list[CheckResult]:
    if seen.days <= HISTORY_NEEDED < earlier.days and seen.days < earlier.days / 2:
        return [breach_of(settings, "history", f"the table had {earlier.days} days, and now has {seen.days}")]
    return []


def _by_run(
    settings: Monitor,
    monitor: TableMonitor,
    totals: Totals,
    stored: Sequence[MetricRow],
    today: date,
    version: int | None,
) -> MonitorOutcome:
    own, earlier = check_key(today, version, totals.rows), []
    for row in (each for each in stored if each.kind == CHECK and not each.column_name):
        measured = stored_totals(row)
        earlier.append(EarlierRun(check_key(date.fromisoformat(row.day), row.delta_version, measured.rows), measured))
    observations = table_observations([*without_reruns(earlier, own), EarlierRun(own, totals)])
    unchanged = JudgedDay(today, {}, "the table has not changed since the last run")
    days = list(monitor.follow(observations)) if observations else [unchanged]
    is_recorded = EarlierRun(own, totals) in earlier
    measurements = () if is_recorded else tuple(measurements_of(days[-1:], {today: totals}))
    return MonitorOutcome(checks_of(settings, days[-1:]), series_of(days), measurements)
