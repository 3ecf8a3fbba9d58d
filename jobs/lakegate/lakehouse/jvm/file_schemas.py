"""The schemas of Parquet and JSON files, which PySpark's public API gives only at a much higher cost."""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING, Any

from lakegate.contracts.datatypes import DataType, type_from_spark
from lakegate.lakehouse.jvm.hadoop import HadoopFiles
from lakegate.lakehouse.jvm.session import IsolatedSession, adopt, as_active

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


class ParquetFooters:
    """Reads a file's footer on the driver. Spark would start a job for each file."""

    def __init__(self, spark: SparkSession, files: HadoopFiles) -> None:
        self._readers = getattr(spark._jvm, "org.apache.parquet.hadoop.ParquetFileReader")
        self._inputs = getattr(spark._jvm, "org.apache.parquet.hadoop.util.HadoopInputFile")
        self._files = files
        self._settings = files.settings()

    def schema(self, url: str) -> str:
        with closing(self._readers.open(self._inputs.fromPath(self._files.path(url), self._settings))) as reader:
            return str(reader.getFileMetaData().getSchema().toString())


def infer_json_schema(texts: DataFrame) -> DataType:
    """PySpark's own way to hand text to the JSON reader takes every row through Python."""
    # Keys that differ in letter case would otherwise be merged here, and then not be found by `from_json`.
    session = IsolatedSession(texts.sparkSession)
    session.configure({"spark.sql.caseSensitive": "true"})
    spark: Any = session.spark
    strings = getattr(adopt(texts, spark)._jdf, "as")(spark._jvm.org.apache.spark.sql.Encoders.STRING())
    with as_active(spark):
        return type_from_spark(spark.read._df(spark.read._jreader.json(strings)).schema.jsonValue())
