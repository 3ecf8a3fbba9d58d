"""Makes a write fail if its table has moved on from a known version.

Delta has no conditional commit. It refuses a commit only if another gets in after its own transaction has started, so
what is left to find is a commit from before that. Spark lists an RDD's files only when a job needs them, which for a
write is inside the transaction. So the rows are joined by a listing of the log, which adds no row and no job.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from lakegate.lakehouse.jvm.hadoop import glob_escaped
from lakegate.lakehouse.jvm.session import IsolatedSession, frame_of
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import identifier

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def require_table_version(table: TableDefinition, session: IsolatedSession, rows: DataFrame) -> DataFrame:
    """The same rows, whose evaluation fails once the table has a later version. Unchanged if Spark cannot tell."""
    spark: Any = session.spark
    folder = glob_escaped(table.path).replace(",", "?")
    # A pattern that matches nothing is an error, so it takes in the known version too.
    pattern = f"{folder}/_delta_log/{{{table.version:020},{table.version + 1:020}}}.json"
    try:
        trial, listing = (spark.sparkContext._jsc.binaryFiles(pattern, 1).keys().rdd() for _ in range(2))
        trial.getNumPartitions()
        names = spark._jsparkSession.createDataset(listing, spark._jvm.org.apache.spark.sql.Encoders.STRING())
    except Exception:
        return rows
    is_later = f"endswith(value, '{table.version + 1:020}.json')"
    none = frame_of(names.queryExecution().analyzed(), spark).where(
        f"CASE WHEN {is_later} THEN raise_error('The table has changed') ELSE false END"
    )
    return rows.union(none.selectExpr(*(f"NULL AS {identifier(name)}" for name in rows.columns)))
