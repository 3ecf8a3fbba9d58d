from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from pyspark.sql import functions

from lakegate import BatchConflict, PublicationBlocked, UsageError
from tests.support.sandbox import checks_of, settings

pytestmark = pytest.mark.slow

KEYED = """
t:
  primary_key: k
  on_fail: quarantine
  delivery: {mode: merge, sequence_by: seq}
  columns: {k: {type: bigint}, v: {min: 0}}
"""


def counts(receipt):
    return receipt.rows_in, receipt.accepted, receipt.rejected, receipt.blocked


def blocked(lake, frame, *arguments, **options):
    with pytest.raises(PublicationBlocked) as raised:
        lake.publish(frame, "t", *arguments, **options)
    receipt = raised.value.receipt
    assert counts(receipt) == (receipt.rows_in, 0, 0, receipt.rows_in)
    return receipt, {check.name: check.message for check in receipt.checks if check.status.blocks}


def test_counts_balance_with_identical_rows_two_reasons_and_a_null_key(sandbox, balance):
    lake = sandbox.connect("t: {on_fail: quarantine, columns: {v: {max: 9}}, checks: [{name: odd, row: v % 2 = 1}]}")
    receipt = lake.publish(sandbox.frame("k, v", "(NULL, 10), (NULL, 10), (1, 5)"), "T", "append", batch_id=7)

    fields = receipt.to_dict()
    assert {name: fields[name] for name in ("format", "table", "batch_id", "status", "delta_version")} == {
        "format": 1,
        "table": "t",
        "batch_id": "7",
        "status": "warned",
        "delta_version": 0,
    }
    assert counts(receipt) == (3, 1, 2, 0)
    assert sandbox.rows("t") == [(1, 5)]
    held = lake.quarantine("t", run_id=receipt.run_id, batch_id=7).collect()
    assert [(row.k, row.v, row._lakegate_reasons, row._lakegate_state) for row in held] == [
        (None, 10, ["max:v", "odd"], "held")
    ] * 2
    assert held[0]._lakegate_row_id != held[1]._lakegate_row_id
    assert balance("t") == {"rows_in": 3, "accepted": 1, "rejected": 2, "held": 2}
    assert "3 in, 1 accepted, 2 rejected" in receipt._repr_html_()


def test_a_random_batch_is_evaluated_once(sandbox, spark):
    lake = sandbox.connect("t: {on_fail: quarantine, columns: {x: {max: 0.5}}}")
    # Unlike rand(), which has a seed, this gives new numbers every time it is evaluated.
    unseeded = functions.expr("CAST(reflect('java.lang.Math', 'random') AS DOUBLE)")
    receipt = lake.publish(spark.range(400).select("id", unseeded.alias("x")), "t", "append")

    published, held = sandbox.rows("t"), sandbox.quarantined("t", "id, x")
    assert (len(published), len(held)) == (receipt.accepted, receipt.rejected)
    assert max(x for _, x in published) <= 0.5 < min(x for _, x in held)
    assert sorted(key for key, _ in published + held) == list(range(400))


def test_threshold_and_batch_ids(sandbox, spark, balance):
    lake = sandbox.connect("t: {on_fail: quarantine, max_quarantine: 1%, columns: {id: {min: 0}}}")
    first = lake.publish(spark.range(-1, 99), "t", "append", batch_id="a")
    assert counts(first) == (100, 99, 1, 0)

    receipt, problems = blocked(lake, spark.range(-2, 98), "append", batch_id="b")
    assert problems == {"max_quarantine": "2 of 100 rows would be rejected; the limit is 1%"}
    assert sandbox.quarantined("t", "id", f"_lakegate_state = 'copied' AND _lakegate_run_id = '{receipt.run_id}'") == [
        (-1,),
        (-2,),
    ]

    again = lake.publish(spark.range(98, -2, -1).repartition(3), "t", "append", batch_id="a")
    assert again.to_dict() == first.to_dict() | {"already_published": True}
    with pytest.raises(BatchConflict, match="Batch a of t was published with other content"):
        lake.publish(spark.range(100), "t", "append", batch_id="a")
    assert sandbox.version("t") == 0

    assert lake.publish(spark.range(5), "t", "append", batch_id="b").delta_version == 1
    assert balance("t") == {"rows_in": 205, "accepted": 104, "rejected": 1, "blocked": 100, "held": 1}


def test_warn_and_block_and_exceptions(sandbox):
    lake = sandbox.connect(
        """
        t:
          freshness_hours: 1
          freshness_column: day
          min_rows: 50
          checks:
            - {name: warns, row: v <> 1, on_fail: warn}
            - {name: blocks, row: v <> 2, tolerance: 1}
            - {name: excepted, row: v <> 3, on_fail: quarantine}
            - {name: total, sql: "SELECT sum(v) FROM {table}", expect_le: 10}
        """,
        exceptions="""
        - {tables: t, checks: excepted, compensating_reconciliation: x, residual_risk: low, owner: a, approved_by: b,
           expires: 2999-01-01, reassess: 2999-01-01}
        """,
    )

    def batch(rows):
        return sandbox.frame("v", rows).selectExpr("v", "DATE'2020-01-01' AS day")

    receipt = lake.publish(batch("1, 2, 3"), "t", "append")
    assert counts(receipt) == (3, 3, 0, 0)
    assert {check.name: check.status for check in receipt.checks} == {
        "warns": "warned",
        "blocks": "passed",
        "excepted": "waived",
        "total": "passed",
        "freshness": "warned",
        "row_count": "warned",
    }
    assert list(blocked(lake, batch("2, 2, 0"), "append")[1]) == ["blocks"]
    assert sandbox.quarantined("t", "v, _lakegate_state") == [(2, "copied")] * 2
    assert blocked(lake, batch("5"), "append")[1] == {"total": "the query gave 11; at most 10 expected"}
    assert sandbox.version("t") == 0


@pytest.mark.parametrize(("zone", "days"), [("Pacific/Kiritimati", -1), ("Etc/GMT+12", 0)])
def test_an_exception_ends_with_the_contracts_day_in_check_and_publish_alike(sandbox, zone, days):
    """At any time of day, one of these two zones has another date than UTC."""
    last_day = datetime.now(ZoneInfo(zone)).date() + timedelta(days=days)
    lake = sandbox.connect(
        f"t: {{timezone: {zone}, on_fail: warn, columns: {{v: {{min: 0}}}}}}",
        exceptions=f"""
        - {{tables: t, checks: "min:v", compensating_reconciliation: x, residual_risk: low, owner: a, approved_by: b,
           expires: {last_day}, reassess: {last_day}}}
        """,
    )
    statuses = lake.publish(sandbox.frame("v", "-1"), "t", "append").status, lake.check().status
    assert statuses == ("warned" if days else "waived",) * 2


def test_a_check_with_no_verdict_blocks_even_if_it_only_warns(sandbox):
    lake = sandbox.connect("t: {checks: [{name: broken, row: nope > 0, on_fail: warn}, {name: fine, row: v > 0}]}")
    receipt, problems = blocked(lake, sandbox.frame("v", "1"), "append")
    assert receipt.status == "error"
    assert "`nope`" in problems["broken"]
    assert checks_of(receipt)["fine"].status == "passed"
    assert not sandbox.path("t").exists()


def test_merge(sandbox, balance):
    lake = sandbox.connect(KEYED)
    old = sandbox.frame("k, seq, v", "(1L, 5, 0), (2L, 5, 0), (8L, 5, 0), (8L, 5, 0)")
    sandbox.write("t", old, **{"delta.enableDeletionVectors": "true"})

    batch = sandbox.frame("V, seq, K", "(1, 6, 1), (1, 4, 2), (1, 1, 3), (1, 1, 4), (2, 1, 4), (1, 1, NULL)")
    receipt = lake.publish(batch, "t", batch_id="monday")
    assert counts(receipt) == (6, 3, 3, 0)
    assert sandbox.rows("t") == [(1, 6, 1), (2, 5, 0), (3, 1, 1), (8, 5, 0), (8, 5, 0)]

    receipt = lake.publish(sandbox.frame("k, seq, v", "(2, 0, 9)"), "t", batch_id="monday", supersede=True)
    assert (receipt.accepted, receipt.superseded, receipt.delta_version) == (1, 3, 2)
    assert balance("t") == {"rows_in": 7, "accepted": 4, "rejected": 3, "superseded": 3}


def test_a_merge_never_tolerates_a_repeated_key(sandbox):
    lake = sandbox.connect("t: {primary_key: k, on_fail: warn}")
    assert list(blocked(lake, sandbox.frame("k", "1, 1, NULL"), "merge")[1]) == ["not_null:k", "unique:k"]


def test_holding_one_row_back_can_spoil_another(sandbox):
    lake = sandbox.connect(
        """
        t:
          primary_key: k
          on_fail: quarantine
          columns: {email: {unique: true}, boss: {references: t.k}, v: {min: 0}}
        """
    )
    sandbox.write("t", sandbox.frame("k, email, boss, v", "(1, 'a', 1, 0), (2, 'b', 1, 0), (3, 'c', 1, 0)"))
    rows = [
        "(1, 'z', 1, -1)",  # is held, so its old row keeps 'a'
        "(4, 'a', 1, 0)",
        "(5, 'e', 4, 0)",  # whose boss is the row before
        "(2, 'c', 1, 0), (3, 'b', 6, 0)",  # a swap
        "(6, 'f', 1, 0)",
    ]
    lake.publish(sandbox.frame("k, email, boss, v", ", ".join(rows)), "t", "merge")
    assert sandbox.rows("t", "k, email") == [(1, "a"), (2, "c"), (3, "b"), (6, "f")]
    assert sandbox.quarantined("t", "k, _lakegate_reasons") == [
        (1, ["min:v"]),
        (4, ["unique:email"]),
        (5, ["references:boss"]),
    ]


def test_overwrites_whatever_the_caller_has_set(sandbox, spark, balance):
    lake = sandbox.connect("t: {primary_key: k, on_fail: quarantine, max_quarantine: 2, delivery: {partition_by: day}}")
    caller = {
        "spark.sql.sources.partitionOverwriteMode": "dynamic",
        "spark.databricks.delta.schema.autoMerge.enabled": "true",
    }

    def batch(rows):
        return sandbox.frame("k, day, v", rows)

    with settings(spark, caller):
        lake.publish(batch("(1, 1, 0), (2, 2, 0), (3, 2, 1), (NULL, 1, 0), (NULL, 2, 0)"), "t", "overwrite")
        assert (sandbox.path("t") / "day=2").is_dir()

        part = {"replace_where": "day = 2 AND v = 0"}
        assert list(blocked(lake, batch("(7, 2, 0), (8, NULL, 0)"), "overwrite", **part)[1]) == ["replace_where"]
        receipt = lake.publish(batch("(1, 2, 0), (2, 2, 0), (4, 2, 0)"), "t", "overwrite", **part)
        assert (receipt.rejected, receipt.superseded) == (1, 1)
        assert sandbox.rows("t", "k, day") == [(1, 1), (2, 2), (3, 2), (4, 2)]
        assert sandbox.quarantined("t", "k, day", "_lakegate_state = 'held'") == [(1, 2), (None, 1)]

        nothing = batch("(1, 1, 0)").limit(0)
        assert list(blocked(lake, nothing, replace_where="true")[1]) == ["allow_empty"]
        assert lake.publish(nothing, "t", replace_where="true", allow_empty=True).superseded == 2
        assert sandbox.rows("t") == []
    assert balance("t") == {"rows_in": 10, "accepted": 5, "rejected": 3, "blocked": 2, "superseded": 3}


def test_columns_must_fit(sandbox):
    lake = sandbox.connect("t: {columns: {k: {type: bigint}}}")
    sandbox.write("t", sandbox.frame("k, v", "(1L, 1)"))
    assert blocked(lake, sandbox.frame("k, extra", "('MARKER', 1)"), "append")[1] == {
        "schema": "the batch has no v; the table has no extra; merge_schema=True adds new columns",
        "type:k": "k is string in the batch, which does not widen to bigint without loss. Cast it",
    }
    lake.publish(sandbox.frame("extra, v, K", "('x', NULL, 2)"), "t", "append", merge_schema=True)
    assert sandbox.query("t", "SELECT * FROM t WHERE k = 2") == [{"k": 2, "v": None, "extra": "x"}]
    lake.publish(sandbox.frame("k", "3"), "t", "overwrite", overwrite_schema=True)
    assert sandbox.query("t") == [{"k": 3}]


def test_a_stream_publishes_each_batch_once(sandbox, spark, tmp_path, balance):
    lake = sandbox.connect("t: {on_fail: quarantine, columns: {v: {min: 0}}}")
    sandbox.write("source", sandbox.frame("v", "1, -1"))
    receipts = []
    # The second stream has lost its checkpoint, and so delivers batch 0 again.
    for checkpoint in ("first", "second"):
        stream = spark.readStream.format("delta").load(str(sandbox.path("source"))).writeStream
        stream = stream.foreachBatch(lambda batch, n: receipts.append(lake.publish(batch, "t", "append", batch_id=n)))
        stream.trigger(availableNow=True).start(checkpointLocation=str(tmp_path / checkpoint)).awaitTermination()
    assert [(receipt.batch_id, receipt.already_published) for receipt in receipts] == [("0", False), ("0", True)]
    assert balance("t") == {"rows_in": 2, "accepted": 1, "rejected": 1, "held": 1}


def test_volume_compares_with_earlier_batches(sandbox, spark):
    lake = sandbox.connect("t: {checks: [{volume: {within: 30%}}]}")
    statuses = [checks_of(lake.publish(spark.range(rows), "t", "append"))["volume"].status for rows in (9, 10, 50)]
    assert statuses == ["skipped"] * 3
    assert "not within 30% of the usual 10 rows" in blocked(lake, spark.range(14), "append")[1]["volume"]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("tabel", {"mode": "append"}, "tabel has no contract. Did you mean table?"),
        ("Files/out", {"mode": "append"}, "is a folder"),
        ("table", {}, "Say how to write"),
        ("table", {"mode": "apend"}, "Did you mean append?"),
        ("table", {"mode": "merge"}, "needs a primary_key"),
        ("table", {"mode": "append", "replace_where": "id = 1"}, "goes with"),
        ("table", {"mode": "overwrite", "replace_where": "id = 1; DROP TABLE x"}, "replace_where cannot be used"),
        ("table", {"mode": "append", "batch_id": "a", "supersede": True}, "cannot be taken back"),
        ("table", {"mode": "append", "assume": "there"}, '"present" or "absent"'),
        ("table", {"mode": "append", "write": print}, "Leave out mode"),
        ("table", {"mode": "append", "columns": ["id", "id AS ID"]}, "two columns called id"),
        ("table", {"mode": "append", "columns": ["id AS _lakegate_state"]}, "Drop or rename _lakegate_state"),
    ],
)
def test_wrong_use_is_refused_before_anything_is_written(sandbox, spark, table, options, message):
    lake = sandbox.connect("{table: {}, Files/out: {}}")
    options = dict(options)
    frame = spark.range(1).selectExpr(*options.pop("columns", ["id"]))
    with pytest.raises(UsageError) as raised:
        lake.publish(frame, table, **options)
    assert message in str(raised.value)
    assert not list(sandbox.root.iterdir())
