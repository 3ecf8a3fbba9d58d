"""Rows that outlive the private session in which they were worked out."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lakegate.lakehouse.jvm.session import IsolatedSession, adopt, frame_of

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

MOST_ROWS_ON_DRIVER = 10_000


def detach(session: IsolatedSession, rows: DataFrame, at_most: int, spark: SparkSession) -> DataFrame:
    """Evaluate them into a DataFrame of `spark`. Many rows stay on the executors, until it is dropped."""
    if at_most > MOST_ROWS_ON_DRIVER:
        return adopt(rows.localCheckpoint(), spark)
    # Java's older date classes would shift a date from before 1582.
    session.configure({"spark.sql.datetime.java8API.enabled": "true"})
    collected = session.spark._jsparkSession.createDataFrame(rows._jdf.collectAsList(), rows._jdf.schema())
    return frame_of(collected.queryExecution().analyzed(), spark)
