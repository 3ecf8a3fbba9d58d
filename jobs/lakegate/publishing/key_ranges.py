"""Narrows a table to the range of a batch's keys, so that Delta skips the files that cannot have one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lakegate.contracts.datatypes import INTEGER_BITS
from lakegate.lakehouse.quoting import all_of
from lakegate.lakehouse.schema import SchemaField

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_YEAR_1900 = -25_567


def within_keys_of(batch: DataFrame, table: DataFrame, key: Sequence[SchemaField]) -> DataFrame:
    """Only integers and dates count, as every writer's statistics of them can be trusted."""
    ranged = [field for field in key if field.type.name in (*INTEGER_BITS, "date")]
    if not ranged:
        return table
    [ends] = batch.selectExpr(*(f"array({_end('min', each)}, {_end('max', each)})" for each in ranged)).collect()
    return table.where(
        all_of(
            f"{field.sql} BETWEEN {_value(least, field)} AND {_value(most, field)}"
            for field, (least, most) in zip(ranged, ends, strict=True)
            # Writers disagree on the calendar of earlier days.
            if least is not None and (field.type.name != "date" or least >= _YEAR_1900)
        )
    )


def _end(which: str, field: SchemaField) -> str:
    return f"unix_date({which}({field.sql}))" if field.type.name == "date" else f"{which}({field.sql})"


def _value(number: int, field: SchemaField) -> str:
    return f"date_from_unix_date({number})" if field.type.name == "date" else f"CAST({number}L AS {field.type})"
