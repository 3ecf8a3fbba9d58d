"""Counts of a table's quarantined rows, read without Spark."""

from typing import Any

from lakegate.errors import LakegateError
from lakegate.evidence.records import Records, equal
from lakegate.evidence.tables import PublicationRow
from lakegate.publishing.reconcile_counts import Balances
from lakegate.publishing.stored_table import StoredTable, open_table, read_dispositions
from lakegate.quarantine.schema import BATCH_ID, PURGED_AT, QUARANTINED_AT, REASONS, RUN_ID, STATE, State
from lakegate.results.history import QuarantineTotals
from lakegate.wording import counted

IS_SETTLED = f"{STATE} <> '{State.PENDING}'"


class MissingQuarantine(LakegateError):
    """The ledger has rejected rows, but there is no quarantine."""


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


def open_with_quarantine(records: Records, table: str) -> StoredTable:
    """Raises `MissingQuarantine`, so that a quarantine which is gone is not taken for an empty one."""
    stored = open_table(records, table)
    if stored.quarantine.stored is None:
        _require_no_rejects(stored)
    return stored


def _query(records: Records, table: str, select: str, rest: str) -> list[dict[str, Any]]:
    stored = open_with_quarantine(records, table)
    if (quarantine := stored.quarantine.stored) is None:
        return []
    return list(quarantine.rows(f"{select} FROM {stored.quarantine.source(stored.view())} WHERE {IS_SETTLED} {rest}"))


def _require_no_rejects(stored: StoredTable) -> None:
    table, records = stored.identity.name, stored.records
    # Most tables have never rejected a row, and need not have their whole ledger read.
    if not records.rows(PublicationRow, equal(table_name=table), "rejected > 0", limit=1):
        return
    if rows := Balances(stored.state, read_dispositions(records, [table]), ()).missing_rows().total():
        raise MissingQuarantine(
            f"The quarantine of {table} is missing, with {counted(rows, 'rejected row')} on record. "
            f"Restore it, or record the loss with `lakegate reconcile {table} --repair`."
        )
