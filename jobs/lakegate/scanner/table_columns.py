"""Infers the columns of every table of a revision, by following them from one item to the next."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from lakegate.contracts.compatibility.columns import guaranteed_columns
from lakegate.contracts.contract import Contract, ExtraColumns
from lakegate.graphs import parents_first
from lakegate.scanner.columns.schemas import RelationSchema
from lakegate.scanner.columns.tracer import ColumnTracer
from lakegate.scanner.items.model import ItemKind, Script
from lakegate.scanner.lineage_graph import LineageGraph, Writer
from lakegate.scanner.model import SourceLine, WriteKind
from lakegate.scanner.name_resolution import TableId
from lakegate.scanner.schemas import KnownColumn, KnownSchema, RequiredColumn
from lakegate.scanner.stored_schema import stored_schema


class ExpectedColumn(NamedTuple):
    """A column that a script certainly names, and the tables of which one must supply it."""

    required: RequiredColumn
    tables: tuple[TableId, ...]


class TableColumns:
    """Infers a table's schema on demand. A contract supplies the columns of a table that no code writes.

    `without` has columns, in lower case, that a table is to lack whatever its writes and its contract say.
    """

    def __init__(
        self,
        graph: LineageGraph,
        contracts: Mapping[TableId, Contract],
        without: Mapping[TableId, Collection[str]] | None = None,
    ) -> None:
        self.graph, self.contracts, self._without = graph, contracts, without or {}
        self._schemas: dict[TableId, KnownSchema] = {}
        self._tracers: dict[Script, ColumnTracer] = {}
        self._expected: dict[Script, list[ExpectedColumn]] = {}

    def schema(self, table: TableId) -> KnownSchema:
        return parents_first(table, lambda each: self.graph.parents.get(each, ()), self._compute, self._schemas)

    def written_to(self, table: TableId) -> list[tuple[Writer, RelationSchema]]:
        """Returns the schema of each write that determines the table's columns."""
        self.schema(table)
        writers = self._defining_writes(table)
        return [(each, self._tracer(each.script).relation_schema(each.write.relation)) for each in writers]

    def tracer(self, script: Script) -> ColumnTracer:
        """Returns the script's tracer, once the schemas of all that it reads have been inferred."""
        for read in script.code.reads:
            self.schema(self.graph.table_of(read, script))
        return self._tracer(script)

    def altered(self, table: TableId) -> KnownSchema:
        """Returns the columns that `ALTER TABLE` removes from the table and does not add back."""
        alters = [each for each in self.graph.writers.get(table, ()) if each.write.kind is WriteKind.ALTER]
        schemas = [self._tracer(each.script).written(each.write) for each in alters]
        removed = (removal for schema in schemas for removal in schema.removed)
        return KnownSchema(
            removed=tuple(each for each in removed if not any(other.column(each.name) for other in schemas))
        )

    def declared_at(self, table: TableId, column: str) -> SourceLine | None:
        """Finds the `CREATE TABLE` or `ALTER TABLE` that declares the column without writing rows."""
        writers = (each for each in self.graph.writers.get(table, ()) if not each.write.kind.writes_rows)
        return next((w.write.at for w in writers if self._tracer(w.script).written(w.write).column(column)), None)

    def expected_by(self, script: Script) -> list[ExpectedColumn]:
        if script not in self._expected:
            tables = {read: self.graph.table_of(read, script) for read in script.code.reads}
            self._expected[script] = [
                ExpectedColumn(required, tuple(dict.fromkeys(tables[read] for read in required.reads)))
                for required in self.tracer(script).needs(script.code)
                if required.certain
            ]
        return self._expected[script]

    def _defining_writes(self, table: TableId) -> list[Writer]:
        """Returns the writes that determine the columns. In a warehouse, that is only the table's own file."""
        row_writers = [] if table.is_ambiguous or table.is_folder else self.graph.row_writers(table)
        in_warehouse = [each for each in row_writers if each.item.kind is ItemKind.WAREHOUSE]
        return [each for each in in_warehouse if each.write.kind is WriteKind.REPLACE] or row_writers

    def _tracer(self, script: Script) -> ColumnTracer:
        if script not in self._tracers:
            self._tracers[script] = ColumnTracer(
                lambda read: self._schemas.get(self.graph.table_of(read, script), KnownSchema())
            )
        return self._tracers[script]

    def _compute(self, table: TableId) -> KnownSchema:
        schema, without = self._infer(table), self._without.get(table, ())
        return replace(schema, columns=tuple(each for each in schema.columns if each.name.lower() not in without))

    def _infer(self, table: TableId) -> KnownSchema:
        writers = [] if table.is_ambiguous or table.is_folder else self.graph.writers.get(table, [])
        defining, contract = self._defining_writes(table), self.contracts.get(table)
        declaring = [each for each in writers if each.write.kind in (WriteKind.CREATE, WriteKind.ALTER)]
        if contract and contract.draft and (defining or declaring) and not any(w.write.published for w in writers):
            contract = None  # A draft is only an old copy of what the code says.
        if not defining and (contract or not declaring):
            return _schema_of_contract(contract)
        written = [(each.write, self._tracer(each.script).written(each.write)) for each in (*defining, *declaring)]
        return stored_schema(written, len(defining), contract)


def _schema_of_contract(contract: Contract | None) -> KnownSchema:
    if contract is None:
        return KnownSchema()
    columns = tuple(KnownColumn(name, column.type) for name, column in guaranteed_columns(contract).values())
    return KnownSchema(columns, closed=contract.schema.extra_columns is ExtraColumns.FORBID)
