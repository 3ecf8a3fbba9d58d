"""Commits new metadata to a Delta table, and with it new rows in place of all the old, in Delta's own transaction."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from lakegate.errors import LakegateError
from lakegate.lakehouse.jvm.plans import items
from lakegate.lakehouse.jvm.session import IsolatedSession, adopt, as_active
from lakegate.lakehouse.jvm.table_definition import TableDefinition

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_DELTA = "org.apache.spark.sql.delta"


def redefine(
    session: IsolatedSession, table: TableDefinition, changes: Mapping[str, Any], rows: DataFrame | None = None
) -> None:
    """`changes` are keys of the log's `metaData`. It fails if another writer has committed since `table` was read."""
    spark: Any = session.spark
    jvm = spark._jvm
    with as_active(spark):
        log = getattr(jvm, f"{_DELTA}.DeltaLog").forTable(spark._jsparkSession, table.path)
        transaction = log.startTransaction()
        if transaction.readVersion() != table.version:
            raise LakegateError("Another writer changed the table meanwhile. Apply again.")
        metadata = json.loads(transaction.metadata().json())["metaData"] | dict(changes)
        actions = []
        if rows is not None:
            # Having read every file, the transaction conflicts with a writer who adds one.
            actions += [file.remove() for file in items(transaction.filterFiles().toVector())]
            transaction.readWholeTable()
        action = getattr(jvm, f"{_DELTA}.actions.Action").fromJson(json.dumps({"metaData": metadata}))
        transaction.updateMetadata(action, False)
        if rows is not None:
            actions += items(transaction.writeFiles(adopt(rows, spark)._jdf).toVector())
        operation = getattr(getattr(jvm, f"{_DELTA}.DeltaOperations$ManualUpdate$"), "MODULE$")
        transaction.commit(jvm.PythonUtils.toSeq(actions), operation)
