"""Compares rows of a batch, a quarantine and versions of a table, whose names, types and padding may differ."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from lakegate.lakehouse.column_changes import current_names, renames_of
from lakegate.lakehouse.fingerprint import values_text
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import TableSchema
from lakegate.publishing.conversion import Converter, Inconvertible
from lakegate.quarantine.schema import variants

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

TEXT = "_lakegate_text"


class RowComparison:
    """Compares the table's columns that `rows` also has, in a type that converts to the table's."""

    def __init__(self, table: TableDefinition, rows: DataFrame, leave_out: Iterable[str] = ()) -> None:
        self._table = table
        skipped, present = set(map(str.lower, leave_out)), self._values(rows)
        self.columns = [name for name in table.schema.columns if name in present and name.lower() not in skipped]

    def narrow_to(self, key: Iterable[str]) -> bool:
        """Compare by the key alone, if there is one and the rows have it."""
        wanted = set(map(str.lower, key))
        columns = [name for name in self.columns if name.lower() in wanted]
        if has_key := bool(wanted) and len(columns) == len(wanted):
            self.columns = columns
        return has_key

    def texts(self, rows: DataFrame) -> DataFrame:
        return rows.selectExpr(f"{self.text_of(rows)} AS {TEXT}")

    def text_of(self, rows: DataFrame) -> str:
        """SQL for one of these rows as text."""
        values = self._values(rows)
        return values_text({name: values.get(name, "NULL") for name in self.columns})

    def _values(self, rows: DataFrame) -> dict[str, str]:
        schema, converter, values = TableSchema.from_spark(rows.schema), Converter(fills_fields=True), {}
        stored = variants(schema)
        groups = dict(zip(map(str.lower, current_names(stored, renames_of(self._table))), stored.values(), strict=True))
        for name, wanted in self._table.schema.columns.items():
            converted = []
            for each in groups.get(name.lower(), []):
                try:
                    converted.append(converter.convert(identifier(each), schema.columns[each], wanted, name).sql)
                except Inconvertible:
                    continue
            if converted:
                value = f"coalesce({', '.join(converted)})"
                value = f"rtrim({value})" if name in self._table.char_lengths else value
                is_text_partition = name in self._table.partition_columns and wanted.name == "string"
                values[name] = f"nullif({value}, '')" if is_text_partition else value
        return values


def count_missing(texts: DataFrame, among: DataFrame) -> int:
    """How many of these rows the others lack. Identical rows each count."""
    return texts.exceptAll(among.join(texts, TEXT, "left_semi")).count()
