"""A daily check of a table with very many files, with a 1 GB driver.

python -m tests.benchmarks.files [--files N]
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from deltalake import convert_to_deltalake
from pyarrow import parquet

from lakegate.lakehouse.jvm.delta_state import DeltaState
from lakegate.lakehouse.local_spark import local_spark
from tests.benchmarks import workload
from tests.benchmarks.checks import SETTINGS, Cases
from tests.support.usage import usage_of

ROWS_IN_A_FILE = 10


def write_small_files(spark, folder, files):
    """Spark would take many times as long."""
    staged = folder.with_name("staged")
    spark.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    workload.orders(spark, 0, files * ROWS_IN_A_FILE, files=1).write.parquet(str(staged))
    rows = parquet.read_table(staged)
    folder.mkdir()
    for number in range(files):
        part = rows.slice(number * ROWS_IN_A_FILE, ROWS_IN_A_FILE)
        parquet.write_table(part, folder / f"part-{number:06}.parquet", store_schema=False)
    convert_to_deltalake(str(folder))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    files = parser.parse_args().files
    spark = local_spark(SETTINGS | {"spark.driver.memory": "1g", "spark.databricks.delta.snapshotPartitions": "50"})

    def timed(name, run):
        started = time.perf_counter()
        result, used = usage_of(spark, run)
        seconds = time.perf_counter() - started
        print(f"  {name:<34}{seconds:7.2f} s{used.jobs:5} jobs{used.rows_read:14,} rows read", flush=True)
        return result

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lake").mkdir()
        rows = files * ROWS_IN_A_FILE
        cases = Cases(spark, Path(folder), argparse.Namespace(rows=rows, rounds=1))
        write_small_files(spark, cases.path("orders"), files)
        lake = cases.connect(orders=workload.contract())
        print(f"{files:,} files, {rows:,} rows")
        first = timed("the first check", lambda: cases.check(lake))
        assert timed("nothing changed", lambda: cases.check(lake)) == first
        cases.write("orders", workload.orders(spark, rows, rows + rows // 100, files=1, is_clean=True))
        assert timed("after a clean 1% append", lambda: cases.check(lake)) == first
        cases.write("orders", workload.orders(spark, 2 * rows, 2 * rows + 1, files=1, is_clean=True))
        timed("only listing the files", lambda: DeltaState.behind(cases.read("orders")).files)
    print(f"  Python took at most {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024:,} MB")


if __name__ == "__main__":
    main()
