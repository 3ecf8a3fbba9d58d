"""The deltalake backend of the evidence tables, which the command line and the dashboard use."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

from lakegate.evidence.base import EvidenceTables
from lakegate.evidence.reader import DeltaReader, OpenTable, UnreadableTable
from lakegate.evidence.tables import Row
from lakegate.lakehouse.quoting import all_of
from lakegate.lakehouse.resolver import TableResolver

_GROWTH_FACTOR = 8


class Records(EvidenceTables):
    """Each table is read at the version that it had when first used. Make a new `Records` to see later runs."""

    def __init__(self, reader: DeltaReader, resolver: TableResolver) -> None:
        self.reader = reader
        self.resolver = resolver
        self._tables: dict[type[Row], OpenTable | None] = {}

    def literal(self, text: str) -> str:
        return self.reader.literal(text)

    def query(self, table: type[Row], sql: str, in_one_task: bool = False) -> list[dict[str, Any]]:
        return list(self.stream(table, sql))

    def stream(self, table: type[Row], sql: str) -> Iterator[dict[str, Any]]:
        """Like `query`, but yields the rows as they arrive."""
        if (stored := self._open(table)) is None:
            return iter(())
        return stored.rows(f"WITH records AS ({self._select(table, 't')}) {sql}")

    def join(self, sql: str, **relations: tuple[type[Row], str]) -> list[dict[str, Any]]:
        """Run SQL over several tables, each named and given with a condition. `sql` continues a WITH clause."""
        stored = {table.TABLE: found for table, _ in relations.values() if (found := self._open(table))}
        if not stored:
            return []
        clauses = ", ".join(
            f"{name} AS (SELECT * FROM ({self._select(table, table.TABLE)}) WHERE {condition})"
            for name, (table, condition) in relations.items()
        )
        first, *others = stored.values()
        try:
            return list(first.rows(f"WITH {clauses}, {sql}", **stored))
        except UnreadableTable:
            # The error names the first table. If another is the damaged one, reading it alone raises its own.
            for each in others:
                list(each.rows("SELECT max(length(run_id)) FROM t"))
            raise

    def append(self, rows: Sequence[Row]) -> None:
        from lakegate.evidence.writers.deltalake import append_with_deltalake  # Most commands only read.

        append_with_deltalake(self.resolver, rows, self.reader.storage_options)
        self._tables.pop(type(rows[0]), None)

    def newest(self, table: type[Row], columns: str, *conditions: str | None, limit: int) -> list[dict[str, Any]]:
        """The distinct rows with the latest `started_at`, which must be among `columns`.

        Every run adds a file, and opening them all is slow. So this queries ever longer time ranges, whose statistics
        let deltalake skip the other files, until it has enough rows.
        """
        stored = self._open(table)
        maxima = sorted(stored.file_maxima("started_at"), reverse=True) if stored else []
        found: list[dict[str, Any]] = []
        files, end = limit, None
        while len(found) < limit:
            files *= _GROWTH_FACTOR
            start = maxima[files] if files < len(maxima) else None
            wanted = all_of([*conditions, between("started_at", start, end)])
            found += self.stream(
                table,
                f"SELECT DISTINCT {columns} FROM records WHERE {wanted} "
                f"ORDER BY started_at DESC LIMIT {limit - len(found)}",
            )
            if (end := start) is None:
                break
        return found

    def version(self, table: type[Row]) -> int | None:
        """The Delta version that is being read."""
        stored = self._open(table)
        return stored.version if stored else None

    def cache_key(self, *tables: type[Row]) -> object:
        """It changes with the tables' rows. A version alone can repeat in a table that was created again."""
        return [stored and (stored.id, stored.version) for stored in map(self._open, tables)]

    def _select(self, table: type[Row], name: str) -> str:
        """A query for every current column of the table that is registered under `name`, even if it does not exist."""
        stored = self._open(table)
        columns = ", ".join(table.select_list(stored.schema.columns if stored else (), self.reader.identifier))
        # A plain TIMESTAMP is in nanoseconds here, and could not be compared with a time after the year 2262.
        columns = columns.replace("AS TIMESTAMP)", "AS TIMESTAMP(6))")
        return f"SELECT {columns} FROM {name}" if stored else f"SELECT {columns} WHERE false"

    def _open(self, table: type[Row]) -> OpenTable | None:
        if table not in self._tables:
            self._tables[table] = self.reader.open(self.resolver.evidence(table.TABLE))
        return self._tables[table]


def equal(**values: str | int | None) -> str:
    """A condition on each column for which a value is given."""
    return all_of(f"{name} = {DeltaReader.literal(value)}" for name, value in values.items() if value is not None)


def among(column: str, values: Collection[str | int]) -> str:
    return f"{column} IN ({', '.join(map(DeltaReader.literal, values))})" if values else "false"


def between(column: str, start: datetime | None, end: datetime | None) -> str:
    """A condition for the range that includes `start` and excludes `end`."""
    return all_of(f"{column} {sign} {DeltaReader.literal(at)}" for sign, at in ((">=", start), ("<", end)) if at)
