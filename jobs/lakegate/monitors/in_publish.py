"""A monitor in `publish`: it judges the days that a batch changes or, without `by`, the batch against earlier ones."""

from collections.abc import Sequence
from datetime import date

from lakegate.checks.metrics import Watched
from lakegate.contracts.monitor import Monitor, MonitoredMetric
from lakegate.evidence.tables import MetricRow
from lakegate.monitors.baseline import HISTORY_NEEDED
from lakegate.monitors.history import PUBLISH
from lakegate.monitors.outcome import MonitorOutcome, blocked_days, checks_of, measurements_of, stored_totals
from lakegate.monitors.runs import EarlierRun, RunKey, batch_observations, without_reruns
from lakegate.monitors.series.base import Reading, Series
from lakegate.monitors.table_monitor import DAYS_LEARNT_FROM, JudgedDay, TableMonitor, every_day
from lakegate.monitors.totals import Totals, on_day

MOST_DAYS_JUDGED = 31
_STRAY_SHARE = 0.02
"""A day with a smaller share of the batch's largest has only rows that are late, or early."""
_UNFINISHED_WIDENING = 3


def monitor_batch(
    settings: Monitor, watched: Watched, totals: Totals, stored: Sequence[MetricRow], own: RunKey
) -> MonitorOutcome:
    rows = (row for row in stored if row.kind == PUBLISH and row.totals)
    earlier = (EarlierRun(RunKey(date.fromisoformat(row.day), row.batch_id), stored_totals(row)) for row in rows)
    observations = batch_observations([*without_reruns(earlier, own), EarlierRun(own, totals)])
    *_, judged = TableMonitor(settings, watched).follow(observations)
    return MonitorOutcome(checks_of(settings, [judged]), (), tuple(measurements_of([judged], {own.day: totals})))


def monitor_days(
    settings: Monitor,
    watched: Watched,
    *,
    batch: dict[date, Totals],
    before: dict[date, Totals],
    after: dict[date, Totals],
    stored: Sequence[MetricRow],
    today: date,
    removes_rows: bool = False,
) -> MonitorOutcome:
    """A day is judged as the table would have it afterwards, so that a batch which is loaded twice shows.

    `after` has the batch's days or, if the write `removes_rows`, every day.
    """
    largest = max((each.rows for each in batch.values()), default=0)
    wanted = sorted(day for day, each in batch.items() if each.rows >= _STRAY_SHARE * largest and day <= today)
    # A first load brings the table's whole past, with whatever was strange in it.
    wanted = wanted[-MOST_DAYS_JUDGED if before else -1 :]
    if not wanted:
        return MonitorOutcome(checks_of(settings, [JudgedDay(today, {}, "the batch has no row for a day up to today")]))
    changed = sorted({*wanted, *(_days_that_lose_rows(before, after, today) if removes_rows else ())})
    monitor, blocked, judged = TableMonitor(settings, watched), blocked_days(stored), []
    history = {day: after.get(day, Totals()) for day in wanted} | before
    for observation in every_day(history, changed[-1], DAYS_LEARNT_FROM + (changed[-1] - changed[0]).days):
        day = observation.day
        proposed = monitor.judge(on_day(day, after.get(day, Totals()))) if day in changed else None
        [known] = monitor.follow([observation], blocked)
        if proposed:
            judged.append(_news(proposed, known if day in before else None, day == today))
    # Only a blocked batch's totals are needed again, since the table has those of the others.
    totals = {day: after.get(day, Totals()) for day in wanted[-7:]}
    return MonitorOutcome(checks_of(settings, judged), (), tuple(measurements_of(judged[-1:], totals)))


def _days_that_lose_rows(before: dict[date, Totals], after: dict[date, Totals], today: date) -> list[date]:
    """Among the latest. A table that keeps a window of some weeks may drop its oldest days."""
    latest = sorted(day for day in before if day <= today)[-MOST_DAYS_JUDGED:]
    first_kept = min(after) if len(after) >= min(HISTORY_NEEDED, len(before) - 1) and after else date.min
    return [day for day in latest if day >= first_kept and after.get(day, Totals()).rows < before[day].rows]


def _news(proposed: JudgedDay, known: JudgedDay | None, is_today: bool) -> JudgedDay:
    """Without an anomaly that the table has already, and that the batch does not make worse."""
    rows = next((each for series, each in proposed.readings.items() if series.metric is MonitoredMetric.ROWS), None)
    is_unfinished = is_today and rows is not None and rows.value < rows.low

    def counts(series: Series, reading: Reading) -> bool:
        if not reading.is_anomaly:
            return True
        if is_unfinished:
            # The first hours of a day are not like the whole of it.
            return reading is not rows and reading.distance > _UNFINISHED_WIDENING
        earlier = known.anomalies.get(series) if known else None
        is_same_side = earlier and (earlier.value > earlier.high) == (reading.value > reading.high)
        return not (earlier and is_same_side and reading.distance <= 1.1 * earlier.distance)

    readings = {series: reading for series, reading in proposed.readings.items() if counts(series, reading)}
    cause = "today is unfinished" if is_unfinished else "the table has these anomalies already"
    return JudgedDay(proposed.day, readings, proposed.skipped or (None if readings else cause))
