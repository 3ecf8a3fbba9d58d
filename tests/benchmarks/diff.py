"""The data diff against a hand-written full outer join and, if it is installed, datacompy, on one warm Spark.

pip install --no-deps 'datacompy<1' ordered-set && pip install 'pyspark[connect]'  # 1.1 fails on dates
python -m tests.benchmarks.diff [--rows N] [--rounds N]
"""

import argparse
import os
import tempfile
from importlib.util import find_spec
from pathlib import Path

import lakegate
from lakegate.lakehouse.local_spark import local_spark
from tests.benchmarks import workload
from tests.benchmarks.checks import SETTINGS
from tests.benchmarks.contest import Contender, Contest

BY_HAND = "one full outer join"


def by_hand(spark, base, head):
    """It counts the changes in each column, and neither explains them nor allows for repeated keys."""
    for name, rows in (("base", base), ("head", head)):
        rows.selectExpr("*", "true AS is_there").createOrReplaceTempView(name)
    differs = [f"NOT (base.{name} <=> head.{name})" for name in base.columns if name != "order_id"]
    both = "base.is_there AND head.is_there"
    counts = ["base.is_there IS NULL", "head.is_there IS NULL", f"{both} AND ({' OR '.join(differs)})"]
    counts += [f"{both} AND {each}" for each in differs]
    join = "base FULL JOIN head ON base.order_id <=> head.order_id"
    return spark.sql(f"SELECT {', '.join(f'count_if({each})' for each in counts)} FROM {join}").first()[:3]


def with_datacompy(spark, base, head):
    from datacompy.spark.sql import SparkSQLCompare

    try:
        compared = SparkSQLCompare(spark, base, head, join_columns="order_id")
        compared.report()
    finally:
        spark.catalog.clearCache()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3, help="timed rounds, after one to warm up")
    options = parser.parse_args()
    spark = local_spark(SETTINGS)
    print(f"Spark {spark.version}, {os.cpu_count()} cores, {options.rows:,} rows")
    with tempfile.TemporaryDirectory() as folder:
        rows = workload.orders(spark, 0, options.rows, is_clean=True)
        changed = "CAST(if(pmod(xxhash64(order_id), 100) = 0, amount * 100, amount) AS DECIMAL(12,2)) AS amount"
        new = rows.selectExpr(*(changed if name == "amount" else name for name in rows.columns))
        paths = [f"{folder}/{name}/Tables/orders" for name in ("prod", "lake")]
        for frame, path in zip((rows, new), paths, strict=True):
            frame.write.format("delta").save(path)
        base, head = map(spark.read.format("delta").load, paths)
        lake = workload.connect(spark, Path(folder), {"orders": {"primary_key": ["order_id"]}})
        prod = lakegate.connect(spark, lake.metadata, lakehouse=f"{folder}/prod")

        def ours():
            [table] = lake.diff("orders", base_env=prod, progress=lambda _: None).tables
            return [table.added, table.removed, table.changed]

        contenders = {"diff": Contender(ours), BY_HAND: Contender(lambda: by_hand(spark, base, head))}
        if find_spec("datacompy"):
            contenders["datacompy"] = Contender(lambda: with_datacompy(spark, base, head))
        contest = Contest(spark, "12 columns, with 1% of the rows changed", contenders, options.rounds)
        contest.faster("diff", BY_HAND, 1.5)
        contest.faster("diff", "datacompy", 3)


if __name__ == "__main__":
    main()
