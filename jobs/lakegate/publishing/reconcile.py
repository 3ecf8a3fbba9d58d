"""Reconciles the ledger with the quarantine and the table's Delta history, without Spark."""

from collections.abc import Iterable
from typing import TypeVar

from lakegate.errors import AmbiguousTable, TableNotFound
from lakegate.evidence.records import Records
from lakegate.evidence.tables import DispositionRow, PublicationRow
from lakegate.publishing.ledger_state import EVERY_TABLE
from lakegate.publishing.reconcile_counts import Balances
from lakegate.publishing.stored_table import StoredTable, read_dispositions, read_entries
from lakegate.results.reconciliation import Reconciliation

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
