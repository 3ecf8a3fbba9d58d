"""Appends rows to an evidence table with a Spark job. It works on any Delta table, and writes checkpoints."""

from collections.abc import Sequence

from msgspec import json

from lakegate.evidence.tables import Row
from lakegate.lakehouse import delta
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.quoting import identifier


def append_with_spark(session: IsolatedSession, address: Address, rows: Sequence[Row], transaction: str | None) -> None:
    from pyspark.sql import functions

    # As JSON, the rows reach Spark in one call, with no Python worker and no time zone in between.
    columns = ", ".join(f"{identifier(name)}: {sql_type}" for name, sql_type in rows[0].columns().items())
    text = functions.lit(json.encode(rows).decode())
    parsed = functions.from_json(text, f"ARRAY<STRUCT<{columns}>>", {"mode": "FAILFAST"})
    frame = session.spark.range(1, numPartitions=1).select(functions.inline(parsed))
    writer = frame.write.mode("append").option("mergeSchema", "true")
    if transaction:
        writer = writer.option("txnAppId", transaction).option("txnVersion", 0)
    delta.retry_on_conflict(lambda: delta.save(writer, address))
