import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from lakegate import connect
from lakegate.publishing import publish
from tests.publishing.support import once_before

pytestmark = pytest.mark.slow


def test_a_publication_records_its_inputs_and_what_it_wrote(sandbox, spark):
    lake = sandbox.connect(
        "{gold.t: {version: 1.10, columns: {id: {references: ref.ids.id}}}, raw.said: {}}",
        table_lineage="lineage: {raw.said: {downstream: gold.t}, gold.t: }",
    )
    for table in ("raw.pinned", "raw.seen", "raw.seen", "ref.ids"):
        sandbox.write(table, spark.range(1))
    spark.range(1).write.parquet(str(sandbox.root / "Files" / "drop"))

    pinned = lake.read("RAW.Pinned")
    sandbox.write("raw.pinned", spark.range(5, 9))
    seen = spark.read.format("delta").load(str(sandbox.path("raw.seen")))
    in_subquery = f"id IN (SELECT id FROM parquet.`{sandbox.root}/Files/drop`)"
    batch = pinned.union(seen.where(in_subquery))
    receipt = lake.publish(
        batch, "gold.t", "append", inputs={"https://example.com/api": 3}, parameters={"day": 1}, code_version="abc"
    )

    assert receipt.accepted == 3
    assert sandbox.rows("lakegate_lineage", "source, source_version, how, role, target, target_version") == [
        ("Files/drop", None, "observed", "input", "gold.t", 0),
        ("https://example.com/api", 3, "declared", "input", "gold.t", 0),
        ("raw.pinned", 0, "pinned", "input", "gold.t", 0),
        ("raw.said", None, "declared", "input", "gold.t", 0),
        ("raw.seen", 1, "observed", "input", "gold.t", 0),
        ("ref.ids", 0, "pinned", "consulted", "gold.t", 0),
    ]
    [run] = sandbox.query("lakegate_runs")
    assert (run["run_id"], run["kind"], run["code_version"]) == (receipt.run_id, "publish", "abc")
    assert json.loads(run["parameters"]) == {"day": "1", "mode": "append"}
    assert sandbox.rows("lakegate_results", "DISTINCT contract_version, delta_version") == [("1.10", 0)]


def test_a_read_is_an_input_only_of_what_was_made_from_it(sandbox, spark):
    lake = sandbox.connect("{x: {}, y: {}}")
    for name in "ab":
        sandbox.write(name, spark.range(1))
    frames = {"x": lake.read("a"), "y": lake.read("b").cache()}
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: lake.publish(frames[name], name, "append"), frames))
    frames["y"].unpersist()
    assert sandbox.rows("lakegate_lineage", "source, how, target") == [("a", "pinned", "x"), ("b", "pinned", "y")]


def test_a_publication_is_timed_from_the_call(sandbox, spark, monkeypatch):
    lake, moments = sandbox.connect("t: {}"), []
    once_before(monkeypatch, publish, "require_batch", lambda: (moments.append(datetime.now(UTC)), time.sleep(0.01)))
    lake.publish(spark.range(1), "t", "append")
    [run] = sandbox.query("lakegate_runs")
    assert run["started_at"] <= moments[0] < run["finished_at"]


def test_with_nothing_set_names_mean_what_they_mean_to_spark(sandbox, spark):
    sandbox.connect("{shop.orders: {on_fail: quarantine, columns: {id: {min: 1}}}, shop.recent: {min_rows: 2}}")
    spark.sql("CREATE SCHEMA shop")
    spark.catalog.setCurrentDatabase("shop")
    try:
        spark.range(3).write.format("delta").saveAsTable("source")
        lake = connect(spark, sandbox.contracts)
        assert lake.publish(spark.table("source"), "shop.orders", "append").rejected == 1
        spark.sql("CREATE VIEW recent AS SELECT * FROM orders")

        run = lake.check()
        assert [(table.status, table.delta_version, table.rows) for table in run.tables] == [
            ("passed", 0, 2),
            ("passed", None, 2),
        ]
        assert lake.quarantine("shop.orders").first().id == 0
        observed = spark.table("default.lakegate_lineage").where("how = 'observed'").select("source", "source_version")
        assert observed.collect() == [("shop.source", 0)]
    finally:
        spark.catalog.setCurrentDatabase("default")
        spark.sql("DROP SCHEMA shop CASCADE")
        for table in spark.catalog.listTables(pattern="lakegate_*"):
            spark.sql(f"DROP TABLE {table.name}")
