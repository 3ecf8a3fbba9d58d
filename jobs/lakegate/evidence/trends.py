"""The dashboard's queries of trends, each a single SQL query."""

from collections.abc import Collection
from datetime import date, datetime
from typing import NamedTuple

from lakegate.evidence.records import Records, among, equal
from lakegate.evidence.tables import IS_VERDICT, NOT_PULL_REQUEST, TOTALS, MetricRow, PublicationRow, ResultRow
from lakegate.results import Status
from lakegate.results.monitors import KIND, MetricPoint, MetricSeries

_POINT_COLUMNS = ("value", "usual_low", "usual_high", "is_anomaly")


class TableOutcome(NamedTuple):
    run_id: str
    started_at: datetime
    status: Status


def recent_outcomes(records: Records, tables: Collection[str], limit: int) -> dict[str, list[TableOutcome]]:
    """The statuses of each table's latest checks and publications, the oldest first."""
    wanted = f"{among('table_name', tables)} AND {NOT_PULL_REQUEST} AND {IS_VERDICT}"
    runs = f"SELECT DISTINCT table_name, run_id, started_at, table_status FROM records WHERE {wanted}"
    aged = f"SELECT *, row_number() OVER (PARTITION BY table_name ORDER BY started_at DESC) AS age FROM ({runs})"
    outcomes: dict[str, list[TableOutcome]] = {}
    for row in records.query(ResultRow, f"SELECT * FROM ({aged}) WHERE age <= {limit} ORDER BY started_at"):
        outcome = TableOutcome(row["run_id"], row["started_at"], Status(row["table_status"]))
        outcomes.setdefault(row["table_name"], []).append(outcome)
    return outcomes


def metric_series(records: Records, table: str, days: int) -> tuple[MetricSeries, ...]:
    """Each monitored metric's latest days, as they were last judged."""
    rows = f"SELECT * FROM records WHERE {equal(table_name=table)} AND metric <> '{TOTALS}'"
    # Without `by`, a check measures the table and a publication its batch, so the two cannot share a chart.
    rows = f"SELECT * FROM ({rows}) WHERE kind = (SELECT min(kind) FROM ({rows}))"
    ranked = (
        "SELECT *, row_number() OVER (PARTITION BY metric, column_name, day ORDER BY started_at DESC) AS attempt, "
        f"dense_rank() OVER (ORDER BY day DESC) AS age FROM ({rows})"
    )
    found = records.query(MetricRow, f"SELECT * FROM ({ranked}) WHERE attempt = 1 AND age <= {days} ORDER BY day")
    points: dict[str, list[MetricPoint]] = {}
    for row in found:
        point = MetricPoint(date.fromisoformat(row["day"]), *(row[name] for name in _POINT_COLUMNS))
        points.setdefault(":".join(filter(None, (KIND, row["metric"], row["column_name"]))), []).append(point)
    return tuple(MetricSeries(check=name, points=tuple(own)) for name, own in sorted(points.items()))


def tables_with_rejects(records: Records) -> set[str]:
    sql = "SELECT DISTINCT table_name FROM records WHERE rejected > 0"
    return {row["table_name"] for row in records.stream(PublicationRow, sql)}
