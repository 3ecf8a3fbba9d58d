"""Reconciles the ledger with the quarantine and the table's Delta history, without Spark."""

from collections.abc import Iterable
from datetime import datetime
from typing import TypeVar

from lakegate.errors import AmbiguousTable, TableNotFound
from lakegate.evidence.records import Records, between
from lakegate.evidence.tables import DispositionRow, PublicationRow
from lakegate.publishing.attempt import AttemptKind, AttemptStep
from lakegate.publishing.ledger_state import EVERY_TABLE
from lakegate.publishing.reconcile_counts import Balances, open_batches
from lakegate.publishing.stored_table import StoredTable, open_table, read_dispositions, read_entries
from lakegate.results.reconciliation import OpenBatch, Reconciliation

_Row = TypeVar("_Row", PublicationRow, DispositionRow)
_MAX_READS = 3


def reconcile(records: Records, tables: list[str], every_table: bool) -> Reconciliation:
    """`every_table` adds the tables that the ledger knows, and leaves out those that were never published to."""
    # The records are read one after another, so a publication that ends meanwhile can make them seem to differ.
    for _ in range(_MAX_READS):
        reading = Records(records.reader, records.resolver)
        version = reading.version(PublicationRow)
        found = _read_balances(reading, tables, every_table)
        if not found.status.blocks or Records(records.reader, records.resolver).version(PublicationRow) == version:
            break
    return found


def find_open_batches(records: Records, until: datetime | None = None) -> dict[str, tuple[OpenBatch, ...]]:
    """By table, the named batches that did not commit, and that have not been published or discarded since."""
    never_landed = (
        f"SELECT table_name FROM records WHERE kind = '{AttemptKind.PUBLISH}' AND batch_id IS NOT NULL "
        f"AND state <> '{AttemptStep.INTENT}' AND {between('recorded_at', None, until)} "
        "GROUP BY table_name, table_location, batch_id "
        "HAVING max(recorded_at) = "
        f"max(CASE WHEN state IN ('{AttemptStep.BLOCKED}', '{AttemptStep.ABORTED}') THEN recorded_at END)"
    )
    tables = sorted({row["table_name"] for row in records.stream(PublicationRow, never_landed)})
    entries, found = _by_table(read_entries(records, tables) if tables else ()), {}
    for table in tables:
        state = open_table(records, table).state_from(records, entries[table] + entries.get(EVERY_TABLE, []))
        if batches := open_batches(state, until):
            found[table] = batches
    return found


def _read_balances(records: Records, tables: list[str], every_table: bool) -> Reconciliation:
    wanted = None if every_table else tables
    entries, dispositions = _by_table(read_entries(records, wanted)), _by_table(read_dispositions(records, wanted))
    damage, balances = entries.pop(EVERY_TABLE, []), []
    for table in sorted({*tables, *entries}):
        try:
            stored = StoredTable(records, table)
        except (TableNotFound, AmbiguousTable):
            if table in entries or not every_table:
                raise
            continue
        state = stored.state_from(records, entries.get(table, []) + damage)
        moves = dispositions.get(table, []) if stored.records is records else read_dispositions(stored.records, [table])
        balance = Balances(state, moves, stored.quarantine.groups).balance(table in tables, stored.records_address)
        if balance.batches or balance.differences or balance.open_batches or not every_table:
            balances.append(balance)
    return Reconciliation(tables=tuple(balances))


def _by_table(rows: Iterable[_Row]) -> dict[str, list[_Row]]:
    grouped: dict[str, list[_Row]] = {}
    for row in rows:
        grouped.setdefault(row.table_name, []).append(row)
    return grouped
