"""What a monitor would have said of each past day, from the days before it alone. It writes nothing."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from lakegate.contracts import Contract
from lakegate.contracts.monitor import Monitor
from lakegate.errors import UsageError
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.snapshots import Snapshots
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.monitors.measure import by_day, measure
from lakegate.monitors.table_monitor import JudgedDay, TableMonitor, every_day
from lakegate.monitors.watched import watched_in
from lakegate.results import Status
from lakegate.results.monitors import Anomaly, Backtest, BacktestDay

MOST_DAYS = 20 * 366


def settings_for(table: str, contract: Contract, by: str | None) -> Monitor:
    settings = contract.monitor or Monitor()
    if not (by or settings.by):
        raise UsageError(
            f"A backtest needs each row's day. Give {table} `monitor: {{by: COLUMN}}`, or pass --by or by=."
        )
    return replace(settings, by=by or settings.by)


def backtest(lakehouse: Lakehouse, table: str, contract: Contract, by: str | None) -> Backtest:
    settings, today = settings_for(table, contract, by), datetime.now(ZoneInfo(contract.timezone)).date()
    with redact_errors(f"measure {table}"), IsolatedSession(lakehouse.spark, contract.timezone) as session:
        snapshot = Snapshots(lakehouse, session, [table], may_cache=False)[table]
        watched = watched_in(snapshot.schema, contract, settings)
        totals = by_day(measure(session, snapshot.view, watched), str(settings.by))
    last = max((day for day in totals if day <= today), default=date.min)
    days = TableMonitor(settings, watched).follow(every_day(totals, last, MOST_DAYS))
    unfinished = JudgedDay(today, {}, "today is unfinished")
    return Backtest(table=table, days=tuple(_result(unfinished if each.day == today else each) for each in days))


def _result(judged: JudgedDay) -> BacktestDay:
    anomalies = tuple(
        Anomaly(metric=series.metric.value, column=series.column, message=reading.message)
        for series, reading in judged.anomalies.items()
    )
    status = Status.SKIPPED if judged.skipped else Status.WARNED if anomalies else Status.PASSED
    return BacktestDay(day=judged.day, status=status, anomalies=anomalies, skipped=judged.skipped)
