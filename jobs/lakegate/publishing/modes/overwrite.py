"""Replaces the whole table, or the rows that meet a condition."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from lakegate.contracts.delivery import WriteMode
from lakegate.digest import digest
from lakegate.errors import UsageError
from lakegate.lakehouse import delta
from lakegate.lakehouse.jvm.session import COMMIT_METADATA, TRANSACTION_ID, TRANSACTION_VERSION, IsolatedSession
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import identifier
from lakegate.publishing.history import WHOLE_TABLE
from lakegate.publishing.modes.base import Destination, WriteStrategy

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True, kw_only=True)
class Overwrite(WriteStrategy):
    mode = WriteMode.OVERWRITE

    replace_where: str | None = None
    may_mean_partitions: bool = False
    """The caller's session overwrites partitions dynamically, and the call does not say what it means."""

    @property
    def replaces_all(self) -> bool:
        return self.replace_where is None

    def into(self, table: TableDefinition | None) -> Self:
        if self.may_mean_partitions and table and table.partition_columns:
            raise UsageError(
                "This session has partitionOverwriteMode=dynamic, so an overwrite of a partitioned table could mean "
                'two things. Pass mode="overwrite_partitions" to replace the partitions that the batch has rows for, '
                'or replace_where="true" to replace the whole table.'
            )
        return super().into(table)

    def staying(self, session: IsolatedSession, landing: DataFrame, table: DataFrame) -> DataFrame | None:
        return None if self.replaces_all else table.where(f"({self.replace_where}) IS NOT TRUE")

    def overwritten(self, session: IsolatedSession, landing: DataFrame) -> str:
        return self.replace_where or "true"

    def scope(self, rows: DataFrame) -> str:
        return WHOLE_TABLE if self.replace_where is None else digest(self.replace_where.split())

    def _write(self, session: IsolatedSession, rows: DataFrame, to: Destination) -> None:
        # The catalog would take the mode from the caller's session.
        writer = self._writer(rows, to).mode("overwrite").option("partitionOverwriteMode", "static")
        table = to.definition
        # A plain overwrite drops a table's clustering, and one with a condition cannot change its columns.
        is_clustered = table is not None and table.may_be_clustered
        if table and not self.overwrite_schema and (self.replace_where or is_clustered):
            writer = writer.option("replaceWhere", self.replace_where or "true")
        clustering = _clustering(session, to) if is_clustered and self.overwrite_schema else []
        delta.save(writer, to.address)
        names = {name.lower() for name in rows.columns}
        if clustering and not self.partition_by and all(each.partition(".")[0].lower() in names for each in clustering):
            for setting in (COMMIT_METADATA, TRANSACTION_ID, TRANSACTION_VERSION):
                session.spark.conf.unset(setting)
            columns = (".".join(map(identifier, each.split("."))) for each in clustering)
            session.sql(f"ALTER TABLE {to.address.sql} CLUSTER BY ({', '.join(columns)})")


def _clustering(session: IsolatedSession, to: Destination) -> list[str]:
    [detail] = session.sql(f"DESCRIBE DETAIL {to.address.sql}").collect()
    return [name.replace("`", "") for name in detail.clusteringColumns]
