"""Hashes a batch as it would have been before each change to its table's columns, to recognise an old one's retry."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from lakegate.contracts import Contract
from lakegate.contracts.datatypes import parse_type
from lakegate.lakehouse.column_changes import ColumnChange, column_changes, renames_of
from lakegate.lakehouse.fingerprint import content_hash
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import TableSchema

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def former_hashes(
    batch: DataFrame, table: TableDefinition, contract: Contract, volatile: Iterable[str]
) -> Iterator[str]:
    """Each costs a scan of the batch. `volatile` are the names that the old hash left out."""
    skipped, known = set(map(str.lower, volatile)), renames_of(table)
    by_hand = (each for each in renames_of(table, contract) if each not in known)
    changes = [*column_changes(table), *(ColumnChange(column=each.name, former_name=each.former) for each in by_hand)]
    # A batch must follow a rename, but may have kept its own types.
    for undone in ([each for each in changes if each.former_name], changes):
        for earlier in _earlier_forms(batch, undone):
            columns = TableSchema.from_spark(earlier.schema).without_reserved().columns
            compared = TableSchema({name: each for name, each in columns.items() if name.lower() not in skipped})
            yield str(earlier.selectExpr(content_hash(compared)).collect()[0][0])


def _earlier_forms(batch: DataFrame, changes: list[ColumnChange]) -> Iterator[DataFrame]:
    for change in reversed(changes):
        if (earlier := _undone(batch, change)) is not None:
            yield (batch := earlier)


def _undone(batch: DataFrame, change: ColumnChange) -> DataFrame | None:
    """None if the change does not show in this batch, or if undoing it would alter a value."""
    schema, value = TableSchema.from_spark(batch.schema), identifier(change.column)
    if (given := schema.type_of(change.column)) is None:
        return None
    if change.former_name:
        is_taken = schema.type_of(change.former_name)
        return None if is_taken else batch.withColumnRenamed(change.column, change.former_name)
    if change.former_type is None or given.children or given.same_as(former_type := parse_type(change.former_type)):
        return None
    former = f"try_cast({value} AS {former_type})"
    if not (given.widens_to(former_type) or former_type.widens_to(given) or given.is_exact_number):
        return None
    if not batch.where(f"NOT {value} <=> try_cast({former} AS {given})").isEmpty():
        return None
    others = (identifier(name) for name in batch.columns if name.lower() != change.column.lower())
    return batch.selectExpr(*others, f"{former} AS {value}")
