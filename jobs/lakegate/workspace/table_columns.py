"""The columns of every table of a revision, followed from one item to the next."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from lakegate.contracts.compatibility.columns import promised_columns
from lakegate.contracts.contract import Contract, ExtraColumns
from lakegate.workspace.columns.shapes import Shape
from lakegate.workspace.columns.tracing import ColumnTracer
from lakegate.workspace.estate import Estate, Writer
from lakegate.workspace.graphs import parents_first
from lakegate.workspace.items.model import Kind, Script
from lakegate.workspace.model import Place, WriteKind
from lakegate.workspace.schemas import Column, Need, Schema
from lakegate.workspace.tables import Table

_MAKE_THE_TABLE = (WriteKind.REPLACE, WriteKind.OVERWRITE, WriteKind.CREATE)


class Expected(NamedTuple):
    """A column that a script surely names, and the tables of which one must supply it."""

    need: Need
    tables: tuple[Table, ...]


class TableColumns:
    """Works a table out only when it is asked for. A contract supplies the columns of a table that nothing writes."""

    def __init__(self, estate: Estate, contracts: Mapping[Table, Contract]) -> None:
        self.estate, self.contracts = estate, contracts
        self._schemas: dict[Table, Schema] = {}
        self._tracers: dict[Script, ColumnTracer] = {}
        self._expected: dict[Script, list[Expected]] = {}

    def schema(self, table: Table) -> Schema:
        return parents_first(table, lambda each: self.estate.parents.get(each, ()), self._worked_out, self._schemas)

    def shapes(self, table: Table) -> list[tuple[Writer, Shape]]:
        """What each write that decides the table's columns gives."""
        self.schema(table)
        return [(writer, self._tracer(writer.script).shape(writer.write.relation)) for writer in self._deciding(table)]

    def altered(self, table: Table) -> Schema:
        """What `ALTER TABLE` takes from it, and does not put back."""
        alters = [each for each in self.estate.writers.get(table, ()) if each.write.kind is WriteKind.ALTER]
        schemas = [self._tracer(each.script).written(each.write) for each in alters]
        removed = (removal for schema in schemas for removal in schema.removed)
        return Schema(removed=tuple(each for each in removed if not any(other.column(each.name) for other in schemas)))

    def declared_at(self, table: Table, column: str) -> Place | None:
        """The `CREATE TABLE` or `ALTER TABLE` that gives it the column, and no rows."""
        writers = (each for each in self.estate.writers.get(table, ()) if not each.write.kind.fills)
        return next((w.write.at for w in writers if self._tracer(w.script).written(w.write).column(column)), None)

    def expected_by(self, script: Script) -> list[Expected]:
        if script not in self._expected:
            tables = {read: self.estate.table_of(read, script) for read in script.code.reads}
            for table in tables.values():
                self.schema(table)
            self._expected[script] = [
                Expected(need, tuple(dict.fromkeys(tables[read] for read in need.reads)))
                for need in self._tracer(script).needs(script.code)
                if need.sure
            ]
        return self._expected[script]

    def _deciding(self, table: Table) -> list[Writer]:
        """In a warehouse, no insert can add to what the table's own file defines."""
        fillers = [] if table.is_vague or table.is_folder else self.estate.fillers(table)
        return [
            each for each in fillers if each.item.kind is Kind.WAREHOUSE and each.write.kind is WriteKind.REPLACE
        ] or fillers

    def _tracer(self, script: Script) -> ColumnTracer:
        if script not in self._tracers:
            self._tracers[script] = ColumnTracer(
                lambda read: self._schemas.get(self.estate.table_of(read, script), Schema())
            )
        return self._tracers[script]

    def _worked_out(self, table: Table) -> Schema:
        writers = [] if table.is_vague or table.is_folder else self.estate.writers.get(table, [])
        deciding = self._deciding(table)
        declaring = [each for each in writers if each.write.kind in (WriteKind.CREATE, WriteKind.ALTER)]
        if not deciding and (table in self.contracts or not declaring):
            return _promised(self.contracts.get(table))
        schemas = [self._tracer(each.script).written(each.write) for each in (*deciding, *declaring)]
        # Rows that are only appended or merged may be cast to a table that was made elsewhere, with more columns.
        is_made_here = any(each.write.kind in _MAKE_THE_TABLE for each in writers)
        columns: dict[str, Column] = {}
        for column in (column for schema in schemas for column in schema.columns):
            first = columns.setdefault(column.name.lower(), column)
            if first.type != column.type or not is_made_here:
                columns[column.name.lower()] = replace(first, type=None)
        is_closed = is_made_here and bool(deciding) and all(schema.closed for schema in schemas[: len(deciding)])
        return Schema(tuple(columns.values()), is_closed, schemas[0].at)


def _promised(contract: Contract | None) -> Schema:
    if contract is None:
        return Schema()
    columns = tuple(Column(name, column.type) for name, column in promised_columns(contract).values())
    return Schema(columns, closed=contract.schema.extra_columns is ExtraColumns.FORBID)
