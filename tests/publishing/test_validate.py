from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lakegate
from lakegate import PublicationBlocked, UsageError
from lakegate.lakehouse.jvm import detached_rows
from tests.support.sandbox import checks_of

CONTRACT = "{primary_key: k, on_fail: quarantine, max_quarantine: 3, columns: {v: {min: 0, references: parents.id}}}"
TYPED = """{on_fail: quarantine, max_quarantine: 50%, timezone: Europe/Oslo,
    columns: {n: {type: int}, day: {type: date}, price: {type: "decimal(6,2)"},
              at: {type: timestamp}, note: {type: string}, tags: {type: array<string>}}}"""
LOCAL = {
    "n": [1, None, 3],
    "day": ["2026-03-01", None, "1500-01-01"],
    "price": [0.1, 12.5, 0.125],
    "at": [datetime(2026, 3, 1, 12)] * 3,  # noqa: DTZ001
    "note": [None] * 3,
    "tags": [["a"], [], None],
    "address": [{"zip": "01"}, None, {"zip": None}],
}


def rows(frame, *columns):
    return sorted(map(tuple, frame.select(*columns or "*").collect()), key=repr)


def cached(spark):
    """Delta 3.2 caches the state of each table that is read."""
    return {key for key, rdd in spark.sparkContext._jsc.getPersistentRDDs().items() if "Delta" not in str(rdd.name())}


def files(sandbox):
    return {path: path.stat().st_mtime_ns for path in sandbox.folder.rglob("*")}


def test_validate_and_a_dry_run_give_the_verdicts_of_publish_and_write_nothing(table, sandbox, spark):
    lake = table.govern(CONTRACT)
    sandbox.write("parents", sandbox.frame("id", "(0), (1), (-1)"))
    sandbox.write("t", sandbox.frame("k, v", "(1, 0)"))
    batch = sandbox.frame("k, v", "(1, 1), (2, -1), (3, 7), (4, 1)")
    before = files(sandbox), cached(spark)

    result, dry = lake.validate(batch, "t"), lake.publish(batch, "t", "append", batch_id=1, dry_run=True)
    with pytest.raises(PublicationBlocked, match="would be blocked"):
        lake.publish(batch.limit(3), "t", "append", dry_run=True)
    assert (files(sandbox), cached(spark) - before[1]) == (before[0], set())
    assert rows(result.valid) == [(4, 1)]
    assert rows(result.invalid) == [(1, 1, ["unique:k"]), (2, -1, ["min:v"]), (3, 7, ["references:v"])]
    assert "references:v" in result._repr_html_()
    result.raise_for_status()

    receipt = lake.publish(batch, "t", "append", batch_id=1)
    assert result.checks == dry.checks == receipt.checks
    assert (dry.accepted, dry.rejected, dry.inserted, dry.delta_version) == (1, 3, 1, None)
    assert lake.publish(batch, "t", "append", batch_id=1, dry_run=True).already_published


def test_validate_needs_no_lakehouse(table, sandbox, spark, monkeypatch):
    table.govern(CONTRACT)
    lake, batch = lakegate.connect(spark, sandbox.contracts), sandbox.frame("k, v", "(1, 0), (2, 5)")
    alone = lake.validate(batch, "t")
    assert (alone.status, checks_of(alone)["references:v"].status) == ("error", "error")
    with pytest.raises(PublicationBlocked, match="parents was not found"):
        alone.raise_for_status()

    monkeypatch.setattr(detached_rows, "MOST_ROWS_ON_DRIVER", 1)
    supplied = lake.validate(batch, "t", tables={"Parents": pd.DataFrame({"id": [0]})})
    assert (supplied.status, rows(supplied.valid), rows(supplied.invalid, "k")) == ("warned", [(1, 0)], [(2,)])
    refused = lake.validate(batch.drop("v"), "t")
    assert (rows(refused.valid), rows(refused.invalid)) == ([], [(1, ["schema"]), (2, ["schema"])])


def test_a_key_is_not_unique_in_a_table_that_cannot_be_reached(sandbox, spark):
    sandbox.connect("far.t: {primary_key: k}", lakegate="environments: {e: {locations: {near: {path: lake}}}}")
    lake, batch = lakegate.connect(spark, sandbox.contracts), sandbox.frame("k", "(1)")
    checks = checks_of(lake.validate(batch, "far.t"))
    assert (checks["unique:k"].status, checks["not_null:k"].status) == ("error", "passed")
    assert lake.validate(batch, "far.t", "merge").status == "passed"


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table], ids=["pandas", "polars", "arrow"])
def test_local_tables_take_the_types_of_the_contract(table, library):
    result = table.govern(TYPED).validate(library(LOCAL), "t")
    assert [data_type for _, data_type in result.valid.dtypes] == [
        *("int", "date", "decimal(6,2)", "timestamp", "string", "array<string>", "struct<zip:string>")
    ]
    noon = int(datetime(2026, 3, 1, 11, tzinfo=UTC).timestamp())
    assert rows(result.valid.selectExpr("n", "day", "price", "unix_seconds(at)", "note", "tags", "address")) == [
        (1, date(2026, 3, 1), Decimal("0.10"), noon, None, ["a"], ("01",)),
        (None, None, Decimal("12.50"), noon, None, [], None),
    ]
    invalid = result.invalid.selectExpr("string(day)", "price", "_lakegate_reasons")
    assert rows(invalid) == [("1500-01-01", Decimal("0.125"), ["fits:price"])]


def test_odd_local_tables(table, sandbox):
    lake = table.govern("{columns: {k: {type: bigint}}}")
    grouped = pd.DataFrame({"k": [1, 1], "unit.kind": pd.Categorical(["a", "a"])}).groupby("k").first()
    assert lake.publish(grouped, "t", "append").accepted == 1
    assert sandbox.rows("t") == [(1, "a")]
    assert lake.validate(grouped.iloc[:0], "t").status == "passed"
    text = lake.validate(pd.DataFrame({"k": ["1", "1.5"], "unit.kind": "a"}), "t")
    assert "k is string in the batch" in checks_of(text)["type:k"].message
    assert rows(lake.validate(pd.DataFrame({"k": ["1", ""], "unit.kind": "a"}), "t").valid, "k") == [(1,), (None,)]
    with pytest.raises(UsageError, match=r"^The values of k are not all of one type that Spark has. Cast it.$"):
        lake.validate(pd.DataFrame({"k": [1, "secret"]}), "t")


def test_a_float_that_does_not_fit_makes_only_its_own_row_bad(table):
    lake = table.govern('{on_fail: quarantine, columns: {price: {type: "decimal(6,2)"}}}')
    table.create("k int, id bigint, price decimal(6,2), note string")
    batch = pd.DataFrame(
        {
            "k": range(5),
            "id": [None, 2**53 + 1, 2, 3, 2**53 - 1],
            "price": pd.Series([19.99, 1, 1e-30, float("inf"), 0.1], dtype="float32"),
            "note": float("nan"),
        }
    )
    few = batch[:2].assign(id=1, price=pd.Series([19.99, 0.125], dtype="float32"))
    assert rows(lake.validate(few, "t").valid) == [(0, 1, Decimal("19.99"), None)]
    assert lake.publish(batch, "t", "append", batch_id=1).rejected == 3
    assert table.quarantined("k", "_lakegate_reasons") == [(1, ["fits:id"]), (2, ["fits:price"]), (3, ["fits:price"])]
    assert table.replay(price="round(price, 2)").accepted == 1
    assert table.rows() == [
        (0, None, Decimal("19.99"), None),
        (2, 2, Decimal("0.00"), None),
        (4, 2**53 - 1, Decimal("0.10"), None),
    ]
    changed = table.govern("{columns: {id: {type: double}}}")
    assert changed.publish(batch, "t", "append", batch_id=1).already_published


def test_a_time_that_the_clocks_skip_is_named(table):
    result = table.govern(TYPED).validate(pd.DataFrame(LOCAL | {"at": pd.Timestamp("2026-03-29 02:30")}), "t")
    assert "a time that the clocks skip" in checks_of(result)["type:at"].message
