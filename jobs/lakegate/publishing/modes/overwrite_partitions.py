"""Replaces the partitions that the batch has accepted rows for, and no others."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from lakegate.contracts.delivery import WriteMode
from lakegate.digest import digest
from lakegate.errors import UsageError
from lakegate.lakehouse import delta
from lakegate.lakehouse.fingerprint import row_text
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import all_of, identifier, identifiers
from lakegate.publishing.modes.base import Destination, WriteStrategy
from lakegate.quarantine.schema import REASONS

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

PARTITION_KEPT = "partition_kept"
"""The reason of a held row whose partition still has the rows that it was meant to replace."""


@dataclass(frozen=True, kw_only=True)
class OverwritePartitions(WriteStrategy):
    mode = WriteMode.OVERWRITE_PARTITIONS

    def into(self, table: TableDefinition | None) -> Self:
        if not (write := super().into(table)).partition_by:
            remedy = "The table has none: use replace_where=." if table else "Set delivery.partition_by."
            raise UsageError(f"overwrite_partitions needs partition columns. {remedy}")
        return write

    def staying(self, session: IsolatedSession, landing: DataFrame, table: DataFrame) -> DataFrame:
        return session.sql(f"SELECT * FROM {session.view(table)} AS old WHERE NOT {self.overwritten(session, landing)}")

    def overwritten(self, session: IsolatedSession, landing: DataFrame) -> str:
        same = all_of(f"old.{name} <=> new.{name}" for name in map(identifier, self.partition_by))
        partitions = f"SELECT DISTINCT {identifiers(self.partition_by)} FROM {session.view(landing)}"
        return f"EXISTS (SELECT 1 FROM ({partitions}) AS new WHERE {same})"

    def mark_kept_partitions(
        self, session: IsolatedSession, rejects: DataFrame, accepted: DataFrame, table: DataFrame
    ) -> DataFrame:
        is_kept = f"{self.overwritten(session, table)} AND NOT {self.overwritten(session, accepted)}"
        reasons = f"if({is_kept}, array_append({REASONS}, '{PARTITION_KEPT}'), {REASONS}) AS {REASONS}"
        columns = (reasons if name == REASONS else identifier(name) for name in rejects.columns)
        return session.materialize(
            session.sql(f"SELECT {', '.join(columns)} FROM {session.view(rejects)} AS old")
        ).frame

    def scope(self, rows: DataFrame) -> str:
        partitions = rows.selectExpr(*map(identifier, self.partition_by)).distinct()
        [(total,)] = partitions.selectExpr(f"bit_xor(xxhash64({row_text(self.partition_by)}))").collect()
        return digest(total)

    def _write(self, session: IsolatedSession, rows: DataFrame, to: Destination) -> None:
        writer = self._writer(rows, to).mode("overwrite").option("partitionOverwriteMode", "dynamic")
        delta.save(writer, to.address)
