"""A Delta table of Lakegate's that stores cell values, from batches whose schemas may differ."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from lakegate.lakehouse import delta
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import TableSchema
from lakegate.lakehouse.spark_errors import SparkFailed, describe
from lakegate.lakehouse.table_features import type_features
from lakegate.quarantine.schema import stored_name

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_PROPERTIES = {
    "columnMapping.mode": "name",  # Any column name can be stored.
    "dataSkippingNumIndexedCols": "0",  # Statistics would copy values into the log, where a purge cannot reach them.
    "enableDeletionVectors": "false",
}
_EXTENDED_STATISTICS = "delta.stats.extended.collect"
"""Fabric keeps each column's minimum and maximum in `_delta_log/_stats`, unless this table property is false."""
_NO_EXTENDED_STATISTICS = {
    "spark.microsoft.delta.stats.collect.extended": "false",
    "spark.microsoft.delta.stats.collect.extended.property.setAtTableCreation": "false",
    "spark.databricks.delta.allowArbitraryProperties.enabled": "true",  # Open-source Delta does not know the property.
}


class ValueTable:
    """A writer must hold the governed table's lock."""

    def __init__(self, lakehouse: Lakehouse, session: IsolatedSession, address: Address) -> None:
        self._lakehouse = lakehouse
        self._parent = session
        self.address = address

    @cached_property
    def _session(self) -> IsolatedSession:
        session = self._parent.fork()
        delta.set_table_defaults(session, _PROPERTIES)
        session.configure(_NO_EXTENDED_STATISTICS)
        # Spark 3.5 otherwise refuses dates before 1582 and times before 1900, which is just what bad rows have.
        session.configure({f"spark.sql.parquet.{kind}RebaseModeInWrite": "CORRECTED" for kind in ("datetime", "int96")})
        return session

    def _create_empty(self, folder: str, own: list[str]) -> None:
        writer = self._session.spark.range(0).selectExpr(*own).write.mode("append")
        delta.save(writer.option(_EXTENDED_STATISTICS, "false"), Address(path=folder))

    def _delete_earlier_versions(self) -> None:
        self._session.configure(
            delta.VACUUM_SETTINGS | {"spark.databricks.delta.retentionDurationCheck.enabled": "false"}
        )
        self._session.sql(f"VACUUM {self.address.sql} RETAIN 0 HOURS")
        statistics = f"{self._lakehouse.folder_of(self.address)}/_delta_log/_stats"
        if self._lakehouse.files.exists(statistics):  # The quarantine was made without the property.
            self._session.sql(f"ALTER TABLE {self.address.sql} SET TBLPROPERTIES ('{_EXTENDED_STATISTICS}' = 'false')")
            self._lakehouse.files.delete_folder(statistics)

    def _stored(self, session: SparkSession) -> DataFrame | None:
        return delta.read(session, self.address) if self._lakehouse.exists(self.address) else None

    def _enable_features(self, features: set[str]) -> None:
        """Delta turns these on by itself for a new table, but not for a new column."""
        for feature in features:
            self._session.sql(
                f"ALTER TABLE {self.address.sql} SET TBLPROPERTIES ('delta.feature.{feature}' = 'supported')"
            )

    def _append_values(self, rows: DataFrame, own: list[str]) -> None:
        """`own` is a select list of Lakegate's columns."""
        stored = self._stored(self._session.spark)
        known = TableSchema({}) if stored is None else TableSchema.from_spark(stored.schema)
        arriving = TableSchema.from_spark(rows.schema).without_reserved()
        if stored is None:
            self._lakehouse.clear_cancelled_creation(self.address, keeps_files=False)
        else:
            delta.compact_if_fragmented(self._session, self.address)
            self._enable_features(type_features(arriving.columns.values()) - type_features(known.columns.values()))
        # A column's metadata could bring the source's constraints along. Spark's optimizer would undo a simpler way
        # of dropping it, and then fail on a `char` column.
        values = [
            f"element_at(array({identifier(name)}), 1) AS {identifier(stored_name(name, data_type, known))}"
            for name, data_type in arriving.columns.items()
        ]
        options = {"mergeSchema": "true"} | ({_EXTENDED_STATISTICS: "false"} if stored is None else {})
        try:
            delta.save(rows.selectExpr(*values, *own).write.mode("append").options(**options), self.address)
        except Exception as error:
            if self._lakehouse.resolver.names_quarantine:
                raise
            raise SparkFailed(
                f"Could not write to {self.address}. {describe(error)} If this identity may not "
                "write there, name another lakehouse with `quarantine:` in lakegate.yml."
            ) from None
