"""The base class of the write modes, which is also the append mode."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from lakegate.contracts.delivery import WriteMode
from lakegate.lakehouse import delta
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.jvm.conditional_write import require_table_version
from lakegate.lakehouse.jvm.session import (
    COMMIT_METADATA,
    SKIP_EMPTY_COMMITS,
    TRANSACTION_ID,
    TRANSACTION_VERSION,
    IsolatedSession,
    adopt,
)
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import all_of, identifier
from lakegate.publishing.commit_metadata import CommitMetadata

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, DataFrameWriter


class Destination(NamedTuple):
    address: Address
    definition: TableDefinition | None
    """The table as the batch was validated against it. None if there was none."""


@dataclass(frozen=True, kw_only=True)
class WriteStrategy:
    """In its SQL, a row of the table or the quarantine is `old`, and a row of the batch is `new`."""

    mode: ClassVar[str] = WriteMode.APPEND

    key: tuple[str, ...] = ()
    sequence_by: tuple[str, ...] = ()
    partition_by: tuple[str, ...] = ()
    allow_empty: bool = False
    merge_schema: bool = False
    overwrite_schema: bool = False
    column_mapping: bool = False
    is_local: bool = False
    """Whether the batch came as a pandas, Polars or Arrow table, which has floats for want of a more exact type."""

    @property
    def replaces_all(self) -> bool:
        return False

    @property
    def merge_key(self) -> tuple[str, ...]:
        return ()

    def into(self, table: TableDefinition | None) -> Self:
        """The same write, with the partitions that the table has."""
        return self if table is None or self.overwrite_schema else replace(self, partition_by=table.partition_columns)

    def same_key(self, one: str, other: str) -> str:
        return all_of(f"{one}.{identifier(column)} = {other}.{identifier(column)}" for column in self.key)

    @property
    def ordered_by(self) -> tuple[str, ...]:
        """The columns of the table that hold the sequence."""
        return self.sequence_by

    def sequence(self, row: str) -> str:
        fields = (f"'part_{index}', {row}.{identifier(column)}" for index, column in enumerate(self.ordered_by))
        return f"named_struct({', '.join(fields)})" if self.ordered_by else "0"

    def is_older(self, one: str, other: str) -> str:
        """Nulls come first, and of two rows that tie neither is older."""
        return f"{self.sequence(one)} < {self.sequence(other)}"

    def outdates(self, one: str, other: str) -> str:
        """Whether a row makes obsolete another with the same key, which arrived before it."""
        return f"NOT ({self.is_older(one, other)})"

    def staying(self, session: IsolatedSession, landing: DataFrame, table: DataFrame) -> DataFrame | None:
        """The table's rows that are still there afterwards. None if there are none, or none is known."""
        return table

    def overwritten(self, session: IsolatedSession, landing: DataFrame) -> str | None:
        """The condition on an `old` row that is overwritten, whatever its key."""
        return None

    def scope(self, rows: DataFrame) -> str | None:
        """Equal for two overwrites that replace the same part of the table."""
        return None

    def commit(self, session: IsolatedSession, rows: DataFrame, to: Destination, metadata: CommitMetadata) -> None:
        """Make one commit with this metadata, or none if another writer has committed first."""
        session = session.fork()
        session.configure(
            {
                COMMIT_METADATA: str(metadata),
                # A commit that changes no row must be made all the same: its absence would mean that it failed.
                SKIP_EMPTY_COMMITS: "false",
                # Delta skips a transaction whose number it has seen. So of two publishers that validated the same
                # version, at most one commits, even if one of them has lost its lock.
                TRANSACTION_ID: "lakegate",
                TRANSACTION_VERSION: str(to.definition.version + 1 if to.definition else 0),
                # Delta would otherwise try again on top of another writer's commit, which was not validated.
                "spark.databricks.delta.maxCommitAttempts": "0",
                "spark.databricks.delta.schema.autoMerge.enabled": str(self.merge_schema),
            }
        )
        if self.column_mapping and to.definition is None:
            session.configure({"spark.databricks.delta.properties.defaults.columnMapping.mode": "name"})
        rows = adopt(rows, session.spark)
        self._write(session, require_table_version(to.definition, session, rows) if to.definition else rows, to)

    def _write(self, session: IsolatedSession, rows: DataFrame, to: Destination) -> None:
        delta.save(self._writer(rows, to).mode("append"), to.address)

    def _writer(self, rows: DataFrame, to: Destination) -> DataFrameWriter:
        writer = rows.write.options(mergeSchema=self.merge_schema, overwriteSchema=self.overwrite_schema)
        is_new = to.definition is None or self.overwrite_schema
        return writer.partitionBy(*self.partition_by) if self.partition_by and is_new else writer
