"""Lakegate and its peers on the same Delta tables, in turn on one warm Spark. Their counts must agree.

python -m tests.benchmarks.checks [CASE...] [--rows N] [--rounds N] [--deequ]
"""

import argparse
import os
import shutil
import tempfile
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from uuid import uuid4

from msgspec.structs import replace

from lakegate.evidence.store import EvidenceStore
from lakegate.evidence.tables import PublicationRow, ResultRow, RunRow
from lakegate.lakehouse.local_spark import local_spark
from lakegate.quarantine.schema import quarantine_name
from tests.benchmarks import peers, workload
from tests.benchmarks.contest import Contender, Contest

GX = "Great Expectations"
DEEQU_PACKAGES = "io.delta:delta-spark_2.12:3.2.1,com.amazon.deequ:deequ:2.0.7-spark-3.5"
SETTINGS = {
    "spark.driver.memory": "6g",
    "spark.sql.ansi.enabled": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.shuffle.partitions": "4",
    "spark.ui.retainedJobs": "10000",
    "spark.ui.retainedStages": "10000",
}


class Cases:
    def __init__(self, spark, folder, options):
        self.spark, self.folder, self.rows, self.options = spark, folder, options.rows, options
        self.contest = partial(Contest, spark, rounds=options.rounds)
        self.write("customers", workload.customers(spark))

    def path(self, table):
        return self.folder / "lake" / "Tables" / table

    def write(self, table, frame):
        frame.write.format("delta").mode("append").save(str(self.path(table)))

    def read(self, table):
        return self.spark.read.format("delta").load(str(self.path(table)))

    def drop(self, *tables):
        for table in tables:
            for name in (table, quarantine_name(table)):
                shutil.rmtree(self.path(name), ignore_errors=True)

    def forget(self):
        shutil.rmtree(self.folder / "lake/Files/lakegate/measurements", ignore_errors=True)
        shutil.rmtree(self.path(quarantine_name("orders")), ignore_errors=True)

    def connect(self, **contracts):
        return workload.connect(self.spark, self.folder, contracts)

    def check(self, lake, **options):
        run = lake.check(now=workload.NOW, **{"quarantine": False} | options)
        assert run.status != "error", run
        return [number for table in run.tables for number in bad_rows(table.checks)]

    def peer(self, check, tables=("orders",), rules=workload.RULES):
        def run():
            customers = self.read("customers") if workload.REFERENCE in rules else None
            return [number for table in tables for number in check(self.read(table), customers, rules)]

        return Contender(run)

    @cached_property
    def orders(self):
        self.write("orders", workload.orders(self.spark, 0, self.rows))
        return self.connect(orders=workload.contract())

    def fresh(self):
        check = partial(self.check, self.orders)
        contenders = {
            GX: self.peer(peers.great_expectations),
            "by hand": self.peer(peers.by_hand),
            "Lakegate": Contender(check, self.forget),
            "Lakegate, copying": Contender(partial(check, quarantine=True), self.forget),
        }
        if self.options.deequ:
            contenders["Deequ"] = self.peer(peers.deequ)
        else:
            contenders["an action for each check"] = self.peer(peers.one_action_per_check)
        result = self.contest("24 checks, nothing reused", contenders)
        result.faster("Lakegate", GX, 2.5)
        result.faster("Lakegate", "Deequ", 1.5)
        result.at_most("Lakegate", "by hand", 1)
        result.at_most("Lakegate, copying", "by hand", 1.5)

    def changed(self):
        check, step = partial(self.check, self.orders), self.rows // 100
        starts = count(self.rows, step)

        def append():
            start = next(starts)
            self.write("orders", workload.orders(self.spark, start, start + step, files=1))

        check()
        # Lakegate goes first, and so is the one that pays for reading the new version's log.
        contenders = {
            "after a 1% append": Contender(check),
            "nothing changed": Contender(check),
            GX: self.peer(peers.great_expectations),
        }
        result = self.contest("24 checks, again", contenders, before_each_round=append)
        result.faster("after a 1% append", GX, 8)
        result.faster("nothing changed", GX, 15)

    def daily(self):
        """Yesterday's 1% is in a file of its own, as a daily load leaves it."""
        step, lake = self.rows // 100, self.connect(daily=workload.contract())
        shutil.copytree(self.orders and self.path("orders"), self.path("daily"))
        starts, parents = count(2 * self.rows, 2 * step), count(workload.CUSTOMERS, workload.CUSTOMERS // 100)

        def a_day_passes(**options):
            start, customers = next(starts), next(parents)
            self.write("daily", workload.orders(self.spark, start, start + step, files=1))
            self.check(lake, **options)
            self.write("customers", workload.customers(self.spark, workload.CUSTOMERS // 100, customers))
            workload.merge(self.spark, self.path("daily"), start + step // 2, start + 2 * step, customers)

        for title, options in {"": {}, ", copying the bad rows": {"quarantine": True}}.items():
            contenders = {
                "Lakegate": Contender(partial(self.check, lake, **options)),
                GX: self.peer(peers.great_expectations, ["daily"]),
            }
            title = f"24 checks after a merge, with a parent that has grown{title}"
            result = self.contest(title, contenders, before_each_round=partial(a_day_passes, **options))
            if not options:
                result.faster("Lakegate", GX, 10)
            result.reads_at_most("Lakegate", 0.08, self.rows, self.read("customers").count())

    def text_key(self):
        step, lake = self.rows // 100, self.connect(events=workload.row_checks([workload.TEXT_KEY]))
        starts = count(self.rows, step)

        def append():
            start = next(starts)
            self.write("events", workload.events(self.spark, start, start + step, files=1))

        self.write("events", workload.events(self.spark, 0, self.rows))
        self.check(lake)
        contenders = {
            "Lakegate": Contender(partial(self.check, lake)),
            "a plain GROUP BY": Contender(lambda: [peers.repeats(self.read("events"), "event_id")]),
        }
        result = self.contest("A key of random text, after a 1% append", contenders, before_each_round=append)
        result.faster("Lakegate", "a plain GROUP BY", 4)

    def small_publish(self):
        lake, starts = self.connect(large=workload.contract()), count(2 * self.rows, 1000)
        shutil.copytree(self.orders and self.path("orders"), self.path("large"))

        def batch():
            start = next(starts)
            return workload.orders(self.spark, start, start + 1000, files=1, is_clean=True)

        contenders = {
            "publish": Contender(lambda: lake.publish(batch(), "large", "append") and None),
            "a plain append": Contender(lambda: self.write("plain_large", batch())),
        }
        result = self.contest("Publishing 1,000 rows into the large table", contenders)
        result.reads_at_most("publish", 0.03, self.rows, self.read("customers").count())

    def provable(self):
        self.write("clean", workload.orders(self.spark, 0, self.rows, is_clean=True))
        lake = self.connect(clean=workload.contract(workload.PROVABLE))
        contenders = {
            "Lakegate": Contender(partial(self.check, lake), self.forget),
            GX: self.peer(peers.great_expectations, ["clean"], workload.PROVABLE),
        }
        self.contest("The provable 14, on a clean table", contenders).faster("Lakegate", GX, 3)

    def publish(self):
        assert self.orders
        lake = self.connect(target=workload.contract() | {"on_fail": "quarantine"})

        def publish():
            return bad_rows(lake.publish(self.read("orders"), "target", "append").checks)

        drop = partial(self.drop, "target")
        contenders = {
            "a plain write": Contender(lambda: self.write("target", self.read("orders")), drop),
            "publish": Contender(publish, drop),
        }
        self.contest("Publishing through the 24 checks", contenders).at_most("publish", "a plain write", 2)

    def wide(self):
        frame, rules = workload.wide(self.spark, self.rows // 100)
        self.write("wide", frame)
        contenders = {
            "Lakegate": Contender(partial(self.check, self.connect(wide=workload.row_checks(rules))), self.forget),
            GX: self.peer(peers.great_expectations, ["wide"], rules),
        }
        self.contest(f"1,000 rules on 200 columns of {self.rows // 100:,} rows", contenders).faster("Lakegate", GX, 3)

    def many(self):
        tables = [f"small_{number:02}" for number in range(50)]
        rules = [rule for rule in workload.RULES if rule is not workload.REFERENCE]
        for number, table in enumerate(tables):
            self.write(table, workload.orders(self.spark, number * 1000, (number + 1) * 1000, files=1))
        lake = self.connect(**dict.fromkeys(tables, workload.contract(rules)))
        contenders = {
            "Lakegate": Contender(partial(self.check, lake), self.forget),
            GX: self.peer(peers.great_expectations, tables, rules),
        }
        self.contest("50 tables of 1,000 rows, with 23 checks each", contenders).faster("Lakegate", GX, 3)

    def fixed(self):
        lake, starts = self.connect(tiny=workload.contract()), count(0, 10)

        def ten_rows():
            start = next(starts)
            return rows.where(f"order_id BETWEEN {start} AND {start + 9}")

        # Held in memory, so that making them costs neither side anything.
        rows = workload.orders(self.spark, 0, 20_000, files=1, is_clean=True).localCheckpoint()
        contenders = {
            "a plain append": Contender(lambda: self.write("plain", ten_rows())),
            "publish": Contender(lambda: lake.publish(ten_rows(), "tiny", "append") and None),
            "check": Contender(partial(self.check, lake), self.forget),
        }
        result = self.contest("Fixed cost, on ten rows", contenders, rounds=3 * self.options.rounds)
        result.at_most("check", "a plain append", 8)
        result.at_most("publish", "a plain append", 8)

        age_evidence(lake, self.options.runs)
        del contenders["check"]
        later = self.contest(f"After {self.options.runs:,} more runs", contenders, rounds=3 * self.options.rounds)
        later.at_most("publish", "a plain append", 8)


CASES = ["fresh", "provable", "publish", "small_publish", "changed", "daily", "text_key", "wide", "many", "fixed"]


def age_evidence(lake, runs):
    """Commits the records of that many more publications, a copy of one each, which is far quicker than making them."""
    store = EvidenceStore(lake._lakehouse, lake.metadata.payload)
    run_id = store.rows(PublicationRow, "table_name = 'tiny'")[0].run_id
    ledger, *others = (store.rows(table, f"run_id = '{run_id}'") for table in (PublicationRow, ResultRow, RunRow))
    for _ in range(runs):
        new_id = str(uuid4())
        for rows in (*([entry] for entry in ledger), *others):
            store.append([replace(row, run_id=new_id) for row in rows])


def bad_rows(checks):
    return [check.bad_rows for check in checks if check.name.startswith("rule_")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", default=CASES, help=", ".join(CASES))
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3, help="timed rounds, after one to warm up")
    parser.add_argument("--runs", type=int, default=1000, help="how many runs' records age the evidence in `fixed`")
    parser.add_argument("--deequ", action="store_true", help="needs Spark 3.5 and pydeequ 1.5")
    options = parser.parse_args()
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    if options.deequ:
        os.environ |= {"SPARK_VERSION": "3.5", "PYSPARK_SUBMIT_ARGS": f"--packages {DEEQU_PACKAGES} pyspark-shell"}
    spark = local_spark(SETTINGS)
    print(f"Spark {spark.version}, {os.cpu_count()} cores, {options.rows:,} rows")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lake").mkdir()
        cases = Cases(spark, Path(folder), options)
        for name in options.cases:
            getattr(cases, name)()


if __name__ == "__main__":
    main()
