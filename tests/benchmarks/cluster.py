"""A first check and a day's work at two sizes, with a 1 GB driver and executors that cannot start Python.

python -m tests.benchmarks.cluster [--rows N]
"""

import argparse
import os
import tempfile
import time
from functools import partial
from pathlib import Path

import pyspark

from lakegate.lakehouse.local_spark import local_spark
from tests.benchmarks import workload
from tests.benchmarks.checks import SETTINGS, Cases
from tests.benchmarks.contest import report
from tests.support.usage import usage_of

CLUSTER = {"spark.master": "local-cluster[2,1,4096]", "spark.driver.memory": "1g", "spark.executor.memory": "4g"}
CHANGED_ROWS = 100_000


def seconds_at(spark, rows):
    """One timed run of each. The daily change has the same size whatever the table's."""
    seconds = {}

    def timed(name, run):
        started = time.perf_counter()
        _, used = usage_of(spark, run)
        seconds[name] = time.perf_counter() - started
        print(f"  {name:<34}{seconds[name]:7.2f} s{used.jobs:5} jobs{used.rows_read:14,} rows read", flush=True)

    print(f"\n{rows:,} rows", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lake").mkdir()
        cases, end = Cases(spark, Path(folder), argparse.Namespace(rows=rows, rounds=1)), rows + 2 * CHANGED_ROWS
        cases.write("orders", workload.orders(spark, 0, rows, files=max(rows // 1_250_000, 2)))
        cases.write("orders", workload.orders(spark, rows, rows + CHANGED_ROWS, files=1))
        lake = cases.connect(orders=workload.contract() | {"on_fail": "quarantine"})
        check = partial(cases.check, lake, quarantine=True)
        timed("check", check)

        cases.write("customers", workload.customers(spark, 5000, workload.CUSTOMERS))
        workload.merge(spark, cases.path("orders"), rows + CHANGED_ROWS // 2, end)
        timed("the daily check", check)
        timed("a diff of the day", lambda: lake.diff("orders", base_version=1, key="order_id"))
        batch = workload.orders(spark, end, end + 1000, files=1, is_clean=True)
        timed("a small publish", lambda: lake.publish(batch, "orders", "append"))
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000, help="the larger size")
    options = parser.parse_args()
    os.environ |= {
        "PYSPARK_PYTHON": "there-is-no-python-on-the-executors",
        "SPARK_HOME": str(Path(pyspark.__file__).parent),
        "SPARK_SCALA_VERSION": "2.12" if pyspark.__version__.startswith("3.") else "2.13",
    }
    spark = local_spark(SETTINGS | CLUSTER)
    # The smallest size warms up.
    _, small, large = (seconds_at(spark, options.rows // share) for share in (100, 10, 1))
    for name in small:
        ratio, target = large[name] / small[name], 11 if name == "check" else 2
        report(ratio <= target, f"{name}: ten times the rows take {ratio:.1f} times as long; the target is {target}")


if __name__ == "__main__":
    main()
