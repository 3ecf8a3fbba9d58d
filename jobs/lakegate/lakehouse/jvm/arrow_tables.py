"""Hands an Arrow table to Spark 3.5, which has no public call for that.

Its way through pandas fails on structs, and on other trouble falls back to Python's own values.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pyspark.sql import DataFrame
    from pyspark.sql.types import StructType

_ROWS_PER_BATCH = 10_000


def from_arrow(spark: Any, table: Any, schema: StructType) -> DataFrame:
    import pyarrow
    from pyspark.sql import DataFrame
    from pyspark.sql.pandas.serializers import ArrowStreamSerializer
    from pyspark.sql.pandas.types import to_arrow_schema

    if not spark.version.startswith("3."):
        return spark.createDataFrame(table, schema)  # type: ignore[no-any-return]
    # The JVM reads the buffers by Spark's schema, and never looks at Arrow's.
    table = table.cast(to_arrow_schema(schema)).combine_chunks()
    batches = table.to_batches(_ROWS_PER_BATCH) or [pyarrow.RecordBatch.from_pylist([], table.schema)]
    utilities = spark._jvm.PythonSQLUtils
    stream = spark._sc._serialize_to_jvm(
        batches, ArrowStreamSerializer(), utilities.readArrowStreamFromFile, lambda: spark._jvm.ArrowIteratorServer()
    )
    return DataFrame(utilities.toDataFrame(stream, schema.json(), spark._jsparkSession), spark)
