import subprocess
import sys
from datetime import date

import pyarrow
import pytest
import yaml
from arro3.core import Array, DataType, Field, Table, struct_array
from deltalake import write_deltalake

from lakegate import LakegateError
from lakegate.checks.incremental.scan import IncrementalScan
from tests.support.sandbox import checks_of, settings
from tests.support.usage import usage_of


def test_5_and_50_row_rules_cost_the_same_number_of_jobs(sandbox, spark):
    sandbox.write("t", spark.range(100))

    def jobs(checks):
        lake = sandbox.connect(yaml.safe_dump({"t": {"checks": checks}}))
        assert lake.check().status == "passed"
        return usage_of(spark, lambda: lake.check(full=True))[1].jobs

    def rules(count):
        counting = "SELECT COUNT(*) FROM {table} WHERE id < -%d"
        kinds = [{"column": "id", "min": -n} for n in range(count)][::3]
        kinds += [{"row": f"id >= -{n}"} for n in range(count)][1::3]
        kinds += [{"sql": counting % n, "expect_eq": 0} for n in range(count)][2::3]
        return [{"name": f"rule_{n}", **kind} for n, kind in enumerate(kinds)]

    few = jobs(rules(5))
    assert jobs(rules(50)) == few
    # The count does notice a check that has a query of its own.
    assert jobs([*rules(5), {"sql": "SELECT sum(id) FROM {table}", "expect_gt": 0}]) > few


def test_a_thousand_rules_on_two_hundred_columns(sandbox, spark):
    names = [f"c{number}" for number in range(200)]
    sandbox.write("t", spark.range(3).selectExpr(*(f"id AS {name}" for name in names)))
    rules = {"not_null": True, "min": 1, "max": 1, "values": [0, 1], "max_length": 1}
    [table] = sandbox.connect(yaml.safe_dump({"t": {"columns": dict.fromkeys(names, rules)}})).check().tables
    assert [check.bad_rows for check in table.checks[1:]] == [0, 1, 1, 0, 1] * 200
    assert sandbox.quarantined("t", "c0, array_length(_lakegate_reasons)") == [(0, 200), (2, 400)]


@pytest.mark.parametrize("ansi", ["true", "false"])
def test_a_nan_that_statistics_hide(sandbox, spark, ansi):
    x = Array([1.0, float("nan")], DataType.float64())
    nested = struct_array([x], fields=[Field("y", DataType.float64())])
    write_deltalake(sandbox.path("t"), Table.from_pydict({"x": x, "s": nested}))
    contract = """
    t:
      columns: {x: {max: 5}}
      checks:
        - {name: condition, row: x <= 5}
        - {name: query, sql: "SELECT count(DISTINCT x) FROM {table} WHERE x > 5 AND s.y > 5", expect_eq: 1}
    """
    with settings(spark, {"spark.sql.ansi.enabled": ansi}):
        [table] = sandbox.connect(contract).check().tables
    assert (checks_of(table)["max:x"].bad_rows, checks_of(table)["query"].status) == (1, "passed")
    assert sandbox.quarantined("t", "_lakegate_reasons") == [(["max:x", "condition"],)]


def test_every_table_is_pinned_for_the_whole_run(sandbox, spark, monkeypatch):
    sandbox.write("parent", spark.range(3), **{"delta.enableDeletionVectors": "true"})
    spark.sql(f"DELETE FROM delta.`{sandbox.path('parent')}` WHERE id = 2")
    sandbox.write("t", spark.range(3))
    measure = IncrementalScan.load_cache

    def measure_after_writes(*arguments):
        sandbox.write("parent", spark.range(2, 3))
        sandbox.write("t", spark.range(8, 9))
        return measure(*arguments)

    monkeypatch.setattr(IncrementalScan, "load_cache", measure_after_writes)
    contract = """
    t:
      columns: {id: {references: parent.id}}
      checks: [{name: joined, sql: "SELECT count(*) FROM t JOIN parent USING (id)", expect_eq: 2}]
    """
    [table] = sandbox.connect(contract).check().tables
    assert (table.delta_version, table.rows, checks_of(table)["joined"].status) == (0, 3, "passed")
    assert sandbox.quarantined("t", "id") == [(2,)]
    assert sandbox.rows("lakegate_lineage", "source, source_version, role") == [
        ("parent", 1, "consulted"),
        ("t", 0, "checked"),
    ]


def test_the_callers_spark_is_left_as_it_was(sandbox, spark):
    def state():
        cached = spark.sparkContext._jsc.getPersistentRDDs()
        return {
            "settings": spark.sql("SET").collect(),
            "views": [
                (view.name, spark.catalog.isCached(view.name)) for view in spark.catalog.listTables("global_temp")
            ],
            # Delta keeps each table's own log cached, whoever reads it.
            "cached": {key for key, rdd in cached.items() if "Delta" not in (rdd.name() or "")},
            "active": spark._jvm.org.apache.spark.sql.SparkSession.getActiveSession()
            .get()
            .equals(spark._jsparkSession),
            "python": type(spark).getActiveSession()._jsparkSession.equals(spark._jsparkSession),
        }

    sandbox.write("t", sandbox.frame("id", "1, 1, 2"))
    spark.sql("CACHE TABLE mine AS SELECT 1 AS one")
    try:
        with settings(spark, {"my.setting": "kept", "spark.sql.ansi.enabled": "true"}):
            before = state()
            assert before["views"] == [("mine", True)]
            assert sandbox.connect("t: {min_rows: 1}").check().status == "passed"
            lake = sandbox.connect("t: {primary_key: id, on_fail: quarantine}")
            assert lake.check().status == "failed"
            assert lake.publish(sandbox.frame("id", "2, 3"), "t", "append").rejected == 1
            assert state() == before
    finally:
        spark.catalog.dropTempView("mine")


def test_folders_of_delta_parquet_and_csv(sandbox, spark):
    files = sandbox.root / "Files"
    for kind in ("delta", "parquet"):
        spark.range(3).write.format(kind).save(str(files / "My exports" / kind))
    texts = {
        "csv/a.csv": '\ufeffid,note\r\n0,"two\r\nlines, ""quoted"""\r\n1,\r\n',
        "csv/2026/b.csv": "id,note\nx,\n",
        "headless/a.csv": "1,MARKER\n2,a\n3,b\n4,c\n",
        "bad/a.parquet": "id\n1\n",
    }
    for name, text in texts.items():
        (files / name).parent.mkdir()
        (files / name).write_text(text, encoding="utf-8", newline="")
    contract = {
        "delivery": {"due": "00:00"},
        "columns": {"id": {"type": "bigint", "max": 1}},
        "checks": [{"name": "rows", "sql": "SELECT count(*) FROM {table}", "expect_eq": 3}],
    }
    names = [
        "Files/My exports/delta",
        "Files/My exports/parquet",
        "Files/csv",
        "Files/headless",
        "Files/bad",
        "Files/gone",
    ]
    run = sandbox.connect(yaml.safe_dump(dict.fromkeys(names, contract))).check()

    found = {
        table.table: (table.delta_version, {c.name: c.status for c in table.checks if c.status != "passed"})
        for table in run.tables
    }
    assert found == {
        "Files/My exports/delta": (0, {"max:id": "failed"}),
        "Files/My exports/parquet": (None, {"max:id": "failed"}),
        "Files/csv": (None, {"type:id": "failed"}),
        "Files/headless": (None, {"schema": "failed", "type:id": "failed", "max:id": "error"}),
        "Files/bad": (None, {"readable": "error"}),
        "Files/gone": (None, {"readable": "error"}),
    }
    assert "MARKER" not in repr(run)
    assert sandbox.quarantined("Files/csv", "id") == [("x",)]


def test_a_data_file_that_is_gone_is_an_error_on_every_route(sandbox, spark):
    rows = spark.range(0, 4, 1, 1).selectExpr("id", "concat('a b%#', id % 2) AS part")
    # With no checksum file, only a Spark job lists a version's files, so the listing is cached.
    with settings(spark, {"spark.databricks.delta.writeChecksumFile.enabled": "false"}):
        rows.write.format("delta").partitionBy("part").save(str(sandbox.path("t")))
    sandbox.write("child", rows)
    lake = sandbox.connect("{t: {min_rows: 1}, child: {columns: {id: {references: t.id}}}}")
    assert lake.check().status == "passed"

    lost = next(sandbox.path("t").glob("part=*/*.parquet"))
    lost.rename(sandbox.folder / "lost")
    for full in (False, True, False):
        run = lake.check(full=full)
        errors = [check.message for table in run.tables for check in table.checks if check.status == "error"]
        assert [lost.name in message for message in errors] == [True, True]
    with pytest.raises(LakegateError, match=lost.name):
        lake.read("t")
    (sandbox.folder / "lost").rename(lost)
    spark.sql(f"CREATE TABLE delta.`{sandbox.path('clone')}` SHALLOW CLONE delta.`{sandbox.path('t')}`")
    assert sandbox.connect("{t: {min_rows: 4}, clone: {min_rows: 4}}").check().status == "passed"


def test_a_deletion_vector_that_is_gone_is_an_error(sandbox, spark):
    sandbox.write("t", spark.range(0, 4, 1, 1), **{"delta.enableDeletionVectors": "true"})
    spark.sql(f"DELETE FROM delta.`{sandbox.path('t')}` WHERE id = 1")
    lake = sandbox.connect("t: {min_rows: 3}")
    assert lake.check().status == "passed"
    [lost] = sandbox.path("t").rglob("deletion_vector*.bin")
    lost.unlink()
    [check] = lake.check().tables[0].checks
    assert (check.status, lost.name in check.message) == ("error", True)


def test_old_dates_by_another_writer_are_read_under_any_rebase_mode(sandbox, spark):
    write_deltalake(sandbox.path("t"), pyarrow.table({"day": [date(1, 1, 1), date(2026, 1, 1)]}))
    lake = sandbox.connect("t: {columns: {day: {min: 1900-01-01}}}")
    for mode, full in (("EXCEPTION", False), ("EXCEPTION", True), ("LEGACY", True)):
        with settings(spark, {"spark.sql.parquet.datetimeRebaseModeInRead": mode}):
            [table] = lake.check(full=full).tables
        assert [(check.status, check.bad_rows) for check in table.checks[1:]] == [("failed", 1)]
    assert sandbox.quarantined("t", "day") == [(date(1, 1, 1),)]


def test_delivery_needs_a_write_of_data_and_volume_needs_three_runs(sandbox, spark):
    sandbox.write("t", spark.range(10))
    sandbox.write("idle", spark.range(0))
    lake = sandbox.connect("{t: {checks: [{volume: {within: 20%}}]}, idle: {delivery: {due: '00:00'}}}")
    assert checks_of(lake.check("idle").tables[0])["delivery"].message.startswith("no write on record")

    statuses = [lake.check("t").status for _ in range(4)]
    sandbox.write("t", spark.range(3))
    assert [*statuses, lake.check("t").status] == ["skipped"] * 3 + ["passed", "failed"]


@pytest.mark.spark
@pytest.mark.slow
@pytest.mark.long
def test_five_million_bad_rows_with_a_small_driver(sandbox, spark):
    sandbox.write("t", spark.range(5_000_000).selectExpr("id", "-id - 1 AS v"))
    sandbox.connect("t: {columns: {v: {min: 0}}}")
    where = ["--contracts", sandbox.contracts, "--lakehouse", sandbox.root]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_SUBMIT_ARGS", "--driver-memory 1g pyspark-shell")
        done = subprocess.run(
            [sys.executable, "-m", "lakegate", "check", "--format", "json", *where], capture_output=True, check=True
        )

    [table] = yaml.safe_load(done.stdout)["tables"]
    assert table["checks"][1]["bad_rows"] == 5_000_000
    assert sandbox.quarantined("t", "count(DISTINCT id), count(DISTINCT _lakegate_row_id), count(*)") == [
        (5_000_000,) * 3
    ]
    assert len(done.stderr.splitlines()) < 8, "Spark's own noise should not be shown"
