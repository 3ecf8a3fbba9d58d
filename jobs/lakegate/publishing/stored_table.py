"""Reads a table's history, ledger and quarantine with deltalake.

It is the read-only counterpart of `transaction.py`.
"""

from collections.abc import Iterable
from contextlib import nullcontext, suppress
from functools import cached_property

from msgspec.structs import replace

from lakegate.contracts.names import is_folder
from lakegate.errors import LakegateError
from lakegate.evidence.records import Records, among
from lakegate.evidence.tables import DispositionRow, PublicationRow
from lakegate.publishing.attempt import read_attempt
from lakegate.publishing.history import WHOLE_TABLE, Effect, History
from lakegate.publishing.ledger_state import EVERY_TABLE, LedgerState
from lakegate.publishing.quarantine_corrections import quarantine_view
from lakegate.publishing.records_location import records_address, records_resolver
from lakegate.publishing.table_identity import identify
from lakegate.quarantine import schema
from lakegate.quarantine.location import quarantine_address
from lakegate.quarantine.view import QuarantineView, RowGroup, groups_query


class StoredTable:
    def __init__(self, records: Records, name: str, reads_table: bool = True) -> None:
        reader, resolver = records.reader, records.resolver
        self._path, table = name, None
        with nullcontext() if reads_table else suppress(LakegateError):
            address = resolver.address(name)
            self._path = address.path or name
            table = reader.open(address) if reads_table and not is_folder(name) else None
        self._history = History.of(table)
        found = records_resolver(resolver, name, self._path, self._history, lambda each: bool(reader.open(each)))
        self.records = records if found is resolver else Records(reader, found)
        self.records_address = records_address(found, self._path)
        table_id, created_at = (table.id, table.created_at) if table else (None, None)
        self.identity = identify(found, name, self._path, table_id, created_at)
        self.quarantine = StoredQuarantine(self.records, name)

    @property
    def versions(self) -> tuple[object, ...]:
        """A cache key that changes with each commit to the table or its quarantine, and if either is replaced."""
        quarantine = self.quarantine.stored
        return self.identity.id, self._history.latest, quarantine and (quarantine.id, quarantine.version)

    @cached_property
    def state(self) -> LedgerState:
        entries = read_entries(self.records, [self.identity.name])
        return LedgerState(self.identity, entries, self._history)

    def state_from(self, records: Records, entries: Iterable[PublicationRow]) -> LedgerState:
        """The state from entries that were read for many tables at once, unless this table's ledger is elsewhere."""
        return LedgerState(self.identity, entries, self._history) if records is self.records else self.state

    def view(self) -> QuarantineView:
        """The ledger is slow to read, and is needed only if something has happened since the last publication."""
        groups = self.quarantine.groups
        if self.identity.id is None:
            # The table may exist, and only be unreadable to this identity.
            own = {group.key for group in groups if group.owner is None}
            return QuarantineView(self.identity.location, self.identity.environment, own)
        metadata = self._history.newest_metadata() if groups else None
        is_labelled = all(group.owner == self.identity.location for group in groups)
        if metadata and metadata.base_version is not None and metadata.records == self.records_address and is_labelled:
            effects = {effect for commit in self._history.since(metadata.base_version) for effect in commit.effects}
            groups = groups if effects & {Effect.RESTORE, Effect.TRUNCATE} else []
        as_stored = QuarantineView(self.identity.location, self.identity.environment)
        return quarantine_view(self.state, groups) if groups else as_stored


class StoredQuarantine:
    def __init__(self, records: Records, table: str) -> None:
        self._records = records
        self.stored = records.reader.open(quarantine_address(records.resolver, table))

    @cached_property
    def groups(self) -> list[RowGroup]:
        rows = self.stored.rows(groups_query(self._with_current_columns([]))) if self.stored else ()
        return [RowGroup(*row.values()) for row in rows]

    def source(self, view: QuarantineView, values: Iterable[str] = ()) -> str:
        """A subquery for the table's own rows, with Lakegate's columns and these."""
        literal, values = self._records.reader.literal, list(values)
        corrected = view.corrected_columns(literal)
        own = (f"{corrected.get(name, name)} AS {name}" for name in schema.OWN_COLUMNS)
        stored = self._with_current_columns(values)
        return f"(SELECT {', '.join([*values, *own])} FROM {stored} WHERE {view.is_own(literal)})"

    def _with_current_columns(self, values: list[str]) -> str:
        present = self.stored.schema.columns if self.stored else {}
        own = (name if name in present else f"CAST(NULL AS STRING) AS {name}" for name in schema.OWN_COLUMNS)
        return f"(SELECT {', '.join([*values, *own])} FROM t)"


def open_table(records: Records, table: str) -> StoredTable:
    """A table that cannot be read counts as missing, so that its records can still be shown."""
    try:
        return StoredTable(records, table)
    except (LakegateError, OSError):
        return StoredTable(records, table, reads_table=False)


def read_entries(records: Records, tables: list[str] | None = None) -> list[PublicationRow]:
    """The ledger entries of these tables, or of all. Format 1 keeps two of its fields only in `attempt`."""
    wanted = "true" if tables is None else among("table_name", [*tables, EVERY_TABLE])
    columns = ", ".join(f'"{name}"' for name in PublicationRow.columns() if name != "attempt")
    current = f"SELECT {columns}, '' AS attempt FROM records WHERE {wanted} AND table_location IS NOT NULL"
    entries = [PublicationRow(**row) for row in records.stream(PublicationRow, current)]
    for entry in records.rows(PublicationRow, wanted, "table_location IS NULL"):
        attempt = read_attempt(entry.attempt)
        scope = WHOLE_TABLE if attempt.overwrites_table else None
        entries.append(replace(entry, environment=attempt.run.environment, scope=scope, attempt=""))
    return entries


def read_dispositions(records: Records, tables: list[str] | None = None) -> list[DispositionRow]:
    return records.rows(DispositionRow, None if tables is None else among("table_name", tables))
