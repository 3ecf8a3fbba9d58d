"""The dashboard's queries across many tables, each a single SQL query."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from lakegate.evidence.records import Records, among
from lakegate.evidence.tables import NOT_PULL_REQUEST, LineageRow, PublicationRow, ResultRow, Row
from lakegate.results import Status


class TableOutcome(NamedTuple):
    run_id: str
    started_at: datetime
    status: Status


def extent(records: Records, table: type[Row]) -> object:
    """A cache key that changes with the table's rows. The version alone can repeat in a recreated table."""
    return records.version(table), records.newest(table, "started_at", limit=1)


def recent_outcomes(records: Records, tables: Collection[str], limit: int) -> dict[str, list[TableOutcome]]:
    """The statuses of each table's latest checks and publications, the oldest first."""
    wanted = f"{among('table_name', tables)} AND {NOT_PULL_REQUEST}"
    runs = f"SELECT DISTINCT table_name, run_id, started_at, table_status FROM records WHERE {wanted}"
    aged = f"SELECT *, row_number() OVER (PARTITION BY table_name ORDER BY started_at DESC) AS age FROM ({runs})"
    outcomes: dict[str, list[TableOutcome]] = {}
    for row in records.query(ResultRow, f"SELECT * FROM ({aged}) WHERE age <= {limit} ORDER BY started_at"):
        outcome = TableOutcome(row["run_id"], row["started_at"], Status(row["table_status"]))
        outcomes.setdefault(row["table_name"], []).append(outcome)
    return outcomes


def latest_inputs(records: Records) -> list[tuple[str, str]]:
    """Source and target of each input of each table's latest publication."""
    inputs = "FROM records WHERE role = 'input' AND kind = 'publish'"
    ranked = f"SELECT source, target, rank() OVER (PARTITION BY target ORDER BY started_at DESC) AS age {inputs}"
    rows = records.query(LineageRow, f"SELECT DISTINCT source, target FROM ({ranked}) WHERE age = 1 ORDER BY 1, 2")
    return [(row["source"], row["target"]) for row in rows]


def ledger_lengths(records: Records) -> dict[str, int]:
    """The number of ledger entries of each table that has rejected rows. Held rows change only when it does."""
    sql = "SELECT table_name, count(*) AS steps FROM records GROUP BY 1 HAVING max(rejected) > 0"
    return {row["table_name"]: row["steps"] for row in records.query(PublicationRow, sql)}
