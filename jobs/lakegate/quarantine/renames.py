"""Gives stored rows the names that their table's columns have now. What is stored stays as it arrived."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lakegate.lakehouse.column_changes import Rename
from lakegate.lakehouse.quoting import identifier, timestamp
from lakegate.lakehouse.schema import TableSchema
from lakegate.quarantine.schema import stored_name, variants

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def with_current_names(stored: DataFrame, renames: Sequence[Rename], stored_at: str) -> DataFrame:
    """`stored_at` is the column with the time at which each row was stored."""
    for rename in renames:
        groups = {name.lower(): group for name, group in variants(TableSchema.from_spark(stored.schema)).items()}
        for former in groups.get(rename.former, ()):
            stored = _moved(stored, former, rename, stored_at)
    return stored


def _moved(stored: DataFrame, former: str, rename: Rename, stored_at: str) -> DataFrame:
    schema, value = TableSchema.from_spark(stored.schema), identifier(former)
    target = stored_name(rename.name, schema.columns[former], schema)
    own = schema.find(target)
    columns = {name: identifier(name) for name in stored.columns}
    if rename.reused_after:
        is_earlier = f"{stored_at} < {timestamp(rename.reused_after)}"
        columns[former], value = f"if({is_earlier}, NULL, {value})", f"if({is_earlier}, {value}, NULL)"
    elif own:
        del columns[former]
    else:
        return stored.withColumnRenamed(former, target)
    columns[own.name if own else target] = f"coalesce({own.sql}, {value})" if own else value
    return stored.selectExpr(*(f"{sql} AS {identifier(name)}" for name, sql in columns.items()))
