"""Turns the SQL assignments of `--set` into a fix for a replay."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from lakegate.contracts.sql import parse_assignments
from lakegate.errors import UsageError
from lakegate.lakehouse.jvm.session import IsolatedSession, adopt
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import TableSchema
from lakegate.publishing.replay import Fix
from lakegate.wording import did_you_mean

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def fix_from(assignments: Iterable[str], timezone: str) -> Fix:
    """As in an UPDATE, every expression sees the row as it was, and is cast to its column's type."""
    try:
        expressions = {name.lower(): sql for each in assignments for name, sql in parse_assignments(each).items()}
    except ValueError as error:
        raise UsageError(f"--set cannot be used: {error}.") from None

    def fix(rows: DataFrame) -> DataFrame:
        schema = TableSchema.from_spark(rows.schema)
        own = schema.without_reserved()
        if unknown := [name for name in expressions if own.type_of(name) is None]:
            raise UsageError(f"The held rows have no column {unknown[0]}.{did_you_mean(unknown[0], own.columns)}")
        session = IsolatedSession(rows.sparkSession, timezone)
        # A value that its column cannot hold is then an error, not a null.
        session.configure({"spark.sql.ansi.enabled": "true"})
        columns = (
            f"CAST(({expressions[name.lower()]}) AS {data_type}) AS {identifier(name)}"
            if name.lower() in expressions
            else identifier(name)
            for name, data_type in schema.columns.items()
        )
        return adopt(rows, session.spark).selectExpr(*columns)

    return fix
