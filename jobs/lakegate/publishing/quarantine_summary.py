"""Counts of a table's quarantined rows, read without Spark."""

from typing import Any

from lakegate.evidence.records import Records
from lakegate.publishing.stored_table import open_quarantine
from lakegate.quarantine.schema import BATCH_ID, PURGED_AT, QUARANTINED_AT, REASONS, RUN_ID, STATE, State
from lakegate.results.history import QuarantineTotals

IS_SETTLED = f"{STATE} <> '{State.PENDING}'"


def quarantine_groups(records: Records, table: str) -> list[dict[str, Any]]:
    """A table's quarantined rows, counted by run, state and reasons, the oldest first."""
    groups = _query(
        records,
        table,
        f"SELECT {RUN_ID} AS run_id, {BATCH_ID} AS batch_id, {STATE} AS state, {REASONS} AS reasons, "
        f"to_char(min({QUARANTINED_AT}), '%Y-%m-%dT%H:%M:%SZ') AS quarantined_at, "
        f'count(*) AS "rows", count({PURGED_AT}) AS purged',
        f"GROUP BY 1, 2, 3, 4 ORDER BY min({QUARANTINED_AT}), 3, 6 DESC",
    )
    return [{"table": table, **group} for group in groups]


def quarantine_totals(records: Records, table: str) -> QuarantineTotals:
    """How many of a table's rows are in each state now."""
    states = _query(
        records,
        table,
        f"SELECT {STATE} AS state, count(*) AS total, count({PURGED_AT}) AS purged, min({QUARANTINED_AT}) AS oldest",
        "GROUP BY 1",
    )
    return QuarantineTotals(
        table=table,
        **{row["state"]: row["total"] for row in states},
        purged=sum(row["purged"] for row in states),
        held_since=next((row["oldest"] for row in states if row["state"] == State.HELD), None),
    )


def _query(records: Records, table: str, select: str, rest: str) -> list[dict[str, Any]]:
    quarantine, view = open_quarantine(records, table)
    if quarantine.stored is None:
        return []
    return list(quarantine.stored.rows(f"{select} FROM {quarantine.source(view)} WHERE {IS_SETTLED} {rest}"))
