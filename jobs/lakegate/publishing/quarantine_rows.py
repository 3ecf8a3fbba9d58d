"""A table's quarantined rows as a DataFrame, in the state that the table's history gives them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lakegate.lakehouse.jvm.session import adopt
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.publishing.transaction import TableTransaction
from lakegate.quarantine import schema
from lakegate.quarantine.query import Selection, select_rows

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def quarantined_rows(transaction: TableTransaction, selection: Selection, details: bool) -> DataFrame:
    """In the caller's session. Purged rows have no values to show, so they come only with the details."""
    spark, own = transaction.lakehouse.spark, schema.CORE_COLUMNS | (schema.DETAIL_COLUMNS if details else {})
    with redact_errors(f"read the quarantine of {transaction.table}"):
        with transaction.unlocked():
            transaction.read()
            stored = transaction.quarantine.rows(spark, transaction.view)
        if stored is not None:
            rows = select_rows(stored, selection, with_purged=details)
            return rows if details else rows.drop(*schema.DETAIL_COLUMNS)
        no_rows = adopt(transaction.target.read(), spark) if transaction.definition else spark.range(0).select()
        return no_rows.limit(0).selectExpr("*", *(f"CAST(NULL AS {kind}) AS {name}" for name, kind in own.items()))
