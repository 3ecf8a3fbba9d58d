"""The dashboard's queries across many tables, each a single SQL query."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from lakegate.evidence.records import Records, among
from lakegate.evidence.tables import IS_VERDICT, NOT_PULL_REQUEST, PublicationRow, ResultRow
from lakegate.results import Status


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


def tables_with_rejects(records: Records) -> set[str]:
    sql = "SELECT DISTINCT table_name FROM records WHERE rejected > 0"
    return {row["table_name"] for row in records.stream(PublicationRow, sql)}
