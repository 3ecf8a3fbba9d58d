"""Reading, writing and retrying on Delta tables, whether at a path or in the catalog."""

from __future__ import annotations

import random
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import unquote

from lakegate.lakehouse.address import Address
from lakegate.lakehouse.commits import commit_file, last_write
from lakegate.lakehouse.jvm.delta_state import DeltaState
from lakegate.lakehouse.jvm.hadoop import HadoopFiles
from lakegate.lakehouse.jvm.session import IsolatedSession

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, DataFrameWriter, SparkSession

Result = TypeVar("Result")

_CONFLICT = re.compile(
    r"Concurrent\w+Exception|(Protocol|Metadata)ChangedException|DELTA_CONCURRENT_|DELTA_\w+_CHANGED"
    r"|DELTA_MAX_COMMIT_RETRIES_EXCEEDED"
)
_DEFAULT_PROPERTY = "spark.databricks.delta.properties.defaults."
MAX_TRIES = 8
MOST_FILES = 100
"""On the smaller capacities, Direct Lake gives up on a table of more than 1,000 files."""
_SMALL_FILE_BYTES = 32 * 2**20
# VACUUM otherwise lists the table's folder in 10,000 tasks.
VACUUM_SETTINGS = {"spark.sql.sources.parallelPartitionDiscovery.parallelism": "4"}


def read(session: SparkSession, address: Address, version: int | None = None) -> DataFrame:
    reader = session.read.format("delta")
    if version is not None:
        reader = reader.option("versionAsOf", version)
    return reader.load(address.path) if address.path else reader.table(address.sql)


def save(writer: DataFrameWriter, address: Address) -> None:
    address.require_writable()
    if address.path:
        writer.format("delta").save(address.path)
    else:
        writer.format("delta").saveAsTable(address.sql)


def history(session: IsolatedSession, address: Address, limit: int | None = None) -> DataFrame:
    """The newest commits first."""
    return session.sql(f"DESCRIBE HISTORY {address.sql}" + (f" LIMIT {limit}" if limit else ""))


def latest_version(session: IsolatedSession, address: Address) -> int:
    if state := DeltaState.behind(read(session.spark, address)):
        return state.version
    return int(history(session, address, 1).select("version").collect()[0][0])


def last_written(session: IsolatedSession, address: Address, version: int) -> int | None:
    """When data was last written up to that version, in microseconds since 1970."""
    files = HadoopFiles(session.spark)
    path = address.path or unquote(session.sql(f"DESCRIBE DETAIL {address.sql}").collect()[0].location)
    written = last_write(files.read, path, version)
    return None if written is None else files.modification_time(f"{path}/{commit_file(written)}") * 1000


def compact_if_fragmented(session: IsolatedSession, address: Address) -> None:
    """Merge the small files of one of Lakegate's own tables. If that fails, a later write tries again."""
    with suppress(Exception):
        table = read(session.spark, address)
        state = DeltaState.behind(table)
        if ((state and state.file_count) or len(table.inputFiles())) > MOST_FILES:
            compacting = session.fork()
            compacting.configure({"spark.databricks.delta.optimize.minFileSize": str(_SMALL_FILE_BYTES)})
            compacting.sql(f"OPTIMIZE {address.sql}")


def set_table_defaults(session: IsolatedSession, properties: dict[str, str]) -> None:
    """Give the tables that this session creates these properties, and none of the caller's defaults."""
    for key, _ in session.sql("SET").collect():
        if key.startswith(_DEFAULT_PROPERTY):
            session.spark.conf.unset(key)
    session.configure({_DEFAULT_PROPERTY + name: value for name, value in properties.items()})


def is_conflict(error: Exception) -> bool:
    """Whether a commit failed because of a concurrent one."""
    return _CONFLICT.search(f"{type(error).__name__} {str(error)[:500]}") is not None


def retry_on_conflict(commit: Callable[[], Result]) -> Result:
    for tries in range(1, MAX_TRIES):
        try:
            return commit()
        except Exception as error:
            if not is_conflict(error):
                raise
            time.sleep(random.uniform(0, 0.2 * tries))
    return commit()
