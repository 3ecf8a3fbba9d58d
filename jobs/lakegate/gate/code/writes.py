"""The writes of one revision, each traced once."""

from functools import cache

from msgspec.structs import replace

from lakegate.contracts.delivery import Delivery
from lakegate.gate.code.traced_write import TracedWrite
from lakegate.scanner import KnownSchema
from lakegate.scanner.lineage_graph import Writer
from lakegate.scanner.name_resolution import TableId
from lakegate.scanner.table_columns import TableColumns


class Writes:
    def __init__(self, columns: TableColumns) -> None:
        self.columns = columns
        tracer_of = cache(columns.tracer)
        self._traced = {
            writer: TracedWrite(columns, table, writer, tracer_of)
            for table, writers in columns.graph.writers.items()
            for writer in writers
        }

    def of(self, writer: Writer) -> TracedWrite:
        return self._traced[writer]

    def all_of(self, table: TableId) -> list[TracedWrite]:
        """Returns the table's writes, in the order of each item's code."""
        return [self._traced[writer] for writer in self.columns.graph.writers.get(table, ())]

    def rows_of(self, table: TableId) -> list[TracedWrite]:
        return [self._traced[writer] for writer in self.columns.graph.row_writers(table)]

    def named_columns(self, table: TableId) -> KnownSchema:
        """Returns the table's schema with every column that a write names, even one that is not certain."""
        schema = self.columns.schema(table)
        named = {key: field.column for each in self.rows_of(table) for key, field in each.fields.items()}
        return replace(schema, columns=tuple((named | {each.name.lower(): each for each in schema.columns}).values()))

    def history_columns(self, table: TableId) -> list[str]:
        """Returns the columns that `publish` adds to the table, in lower case."""
        return [name.lower() for name in self._delivery(table).history_columns]

    def is_control(self, table: TableId, column: str) -> bool:
        """Whether `publish` leaves the column out of the table."""
        return self._delivery(table).is_control(column)

    def _delivery(self, table: TableId) -> Delivery:
        contract = self.columns.contracts.get(table)
        is_published = any(each.writer.write.published for each in self.rows_of(table))
        return contract.delivery if contract and is_published else Delivery()

    def is_unwritten(self, table: TableId, column: str) -> bool:
        """Whether the table has writes, and none of them can supply the column."""
        key, writes = column.lower(), self.rows_of(table)
        return (
            bool(writes) and not any(each.may_supply(key) for each in writes) and key not in self.history_columns(table)
        )
