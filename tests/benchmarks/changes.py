"""A change feed against hand-written Delta merges, and `validate` on a few rows, in turn on one warm Spark.

python -m tests.benchmarks.changes [CASE...] [--rows N] [--rounds N]
"""

import argparse
import os
import shutil
import tempfile
from functools import partial
from itertools import count
from pathlib import Path

from lakegate.lakehouse.local_spark import local_spark
from tests.benchmarks import workload
from tests.benchmarks.checks import SETTINGS
from tests.benchmarks.contest import Contender, Contest, report

BY_HAND = "a hand-written merge"
HISTORY = ["seq AS valid_from", "CAST(NULL AS BIGINT) AS valid_to", "true AS is_current"]
RULES = [rule for rule in workload.RULES if rule.bad]


def changes(spark, rows, number):
    """One for each hundred rows, all over the table: 80% updates, 10% deletes and 10% new keys. Some keys have two."""
    old_key = f"pmod(xxhash64(order_id - int(order_id % 10 = 2), {number}), {rows})"
    key = f"if(order_id % 10 = 0, order_id, {old_key})"
    values = workload.orders(spark, number * rows, number * rows + rows // 100, files=2, is_clean=True)
    others = [name for name in values.columns if name != "order_id"]
    return values.selectExpr(f"{key} AS order_id", *others, "order_id AS seq", "if(order_id % 10 = 5, 'D', 'U') AS op")


def merge_by_hand(spark, table, batch):
    names = [name for name in batch.columns if name != "op"]
    newest = batch.selectExpr("*", "row_number() OVER (PARTITION BY order_id ORDER BY seq DESC) AS n").where("n = 1")
    newest.createOrReplaceTempView("changes")
    spark.sql(
        f"MERGE INTO {table} AS old USING changes AS new ON old.order_id = new.order_id "
        "WHEN MATCHED AND new.seq >= old.seq AND op = 'D' THEN DELETE "
        f"WHEN MATCHED AND new.seq >= old.seq THEN UPDATE SET {', '.join(f'{n} = new.{n}' for n in names)} "
        f"WHEN NOT MATCHED AND op <> 'D' THEN INSERT ({', '.join(names)}) VALUES ({', '.join(names)})"
    )


def scd2_by_hand(spark, table, batch):
    """It takes several changes to a key, but neither late ones nor ones that change nothing."""
    names = [*(name for name in batch.columns if name != "op"), "valid_from", "valid_to", "is_current"]
    in_order = "OVER (PARTITION BY order_id ORDER BY seq)"
    batch.selectExpr("*", f"lead(seq) {in_order} AS until", f"row_number() {in_order} AS n").createOrReplaceTempView(
        "changes"
    )
    values = [*names[:-3], "seq", "until", "until IS NULL"]
    spark.sql(
        f"MERGE INTO {table} AS old USING (SELECT order_id AS closes, * FROM changes WHERE n = 1 "
        "UNION ALL SELECT NULL, * FROM changes WHERE op <> 'D') AS new ON old.order_id = closes AND old.is_current "
        "WHEN MATCHED THEN UPDATE SET valid_to = new.seq, is_current = false "
        f"WHEN NOT MATCHED AND closes IS NULL THEN INSERT ({', '.join(names)}) VALUES ({', '.join(values)})"
    )


def feed(mode, spark, folder, options):
    delivery = {"mode": mode, "sequence_by": "seq", "delete_when": "op = 'D'", "control_columns": ["op"]}
    contract = workload.row_checks(RULES) | {"primary_key": ["order_id"], "delivery": delivery}
    lake, tables = workload.connect(spark, folder, {mode: contract}), folder / "lake" / "Tables"
    stored = workload.orders(spark, 0, options.rows, is_clean=True).selectExpr("*", "0L AS seq")
    stored.selectExpr("*", *HISTORY * (mode == "scd2")).write.format("delta").save(str(tables / mode))
    theirs = shutil.copytree(tables / mode, tables / f"{mode}_by_hand")
    numbers, batch = count(1), {}

    def new_batch():
        batch["rows"] = changes(spark, options.rows, next(numbers)).localCheckpoint()

    def publish():
        lake.publish(batch["rows"], mode)

    by_hand = merge_by_hand if mode == "merge" else scd2_by_hand
    contenders = {
        BY_HAND: Contender(lambda: by_hand(spark, f"delta.`{theirs}`", batch["rows"])),
        "publish": Contender(publish),
    }
    title = f"{options.rows // 100:,} changes, as {mode}, under {len(RULES)} row rules and a key"
    Contest(spark, title, contenders, options.rounds, new_batch).at_most("publish", BY_HAND, 1.5)
    sums = (
        spark.read.format("delta").load(str(each)).selectExpr("count(*)", "bit_xor(xxhash64(*))")
        for each in (tables / mode, theirs)
    )
    assert len({each.first() for each in sums}) == 1, "the two tables differ"


def validate(spark, folder, options):
    columns = {"status": {"not_null": True, "values": workload.STATUSES}, "amount": {"min": 0}}
    contract = {"primary_key": ["order_id"], "on_fail": "quarantine", "max_quarantine": "50%", "columns": columns}
    lake, batches = workload.connect(spark, folder, {"few": contract}), count(1)

    def run(faults):
        rows = spark.range(10, numPartitions=1).selectExpr(
            f"id + {next(batches)} AS order_id", "'open' AS status", f"id - {faults} AS amount"
        )
        assert lake.validate(rows, "few").receipt.rejected == faults

    contenders = {"ten good rows": Contender(partial(run, 0)), "with two bad rows": Contender(partial(run, 2))}
    for name, seconds in Contest(spark, "validate", contenders, 5 * options.rounds).seconds.items():
        report(seconds < 1, f"{name}: {seconds:.2f} s; the target is under 1")


CASES = {"merge": partial(feed, "merge"), "scd2": partial(feed, "scd2"), "validate": validate}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3, help="timed rounds, after one to warm up")
    options = parser.parse_args()
    spark = local_spark(SETTINGS)
    print(f"Spark {spark.version}, {os.cpu_count()} cores, {options.rows:,} rows")
    for name in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "lake").mkdir()
            CASES[name](spark, Path(folder), options)


if __name__ == "__main__":
    main()
