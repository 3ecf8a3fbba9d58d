import json
import logging
from datetime import UTC, datetime

import pytest
from chispa import assert_df_equality

from lakegate import PublicationBlocked, UsageError
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.quarantine.schema import quarantine_name
from lakegate.quarantine.table import Quarantine
from tests.publishing.support import files_with
from tests.support.sandbox import checks_of, settings

pytestmark = pytest.mark.slow


def test_an_orphan_is_replayed_once_its_parent_exists(sandbox, balance):
    lake = sandbox.connect("t: {on_fail: quarantine, columns: {parent: {references: parents.id}}}")
    sandbox.write("parents", sandbox.frame("id", "1"))
    assert lake.quarantine("t").count() == 0
    lake.publish(sandbox.frame("parent", "1, 2, 3"), "t", "append")

    for fix in (lambda rows: rows.limit(1), lambda rows: rows.union(rows), lambda rows: rows.select("parent")):
        with pytest.raises(UsageError, match="_lakegate_row_id"):
            lake.replay("t", fix)
    with pytest.raises(PublicationBlocked, match="parent is string in the batch"):
        lake.replay("t", lambda rows: rows.withColumn("parent", rows.parent.cast("string")))

    sandbox.write("parents", sandbox.frame("id", "2"))
    assert lake.replay("t", dry_run=True).accepted == 1
    assert sandbox.version("t") == 0
    receipt = lake.replay("t", reason="its parent arrived", by="on-call")
    assert (receipt.rows_in, receipt.accepted, receipt.rejected) == (2, 1, 1)
    assert lake.replay("t").accepted == 0

    assert (sandbox.rows("t"), sandbox.version("t")) == ([(1,), (2,)], 1)
    [row] = lake.quarantine("t", "replayed", details=True).collect()
    assert (row.parent, row._lakegate_disposed_by, row._lakegate_disposed_for) == (2, "on-call", "its parent arrived")
    assert sandbox.rows("lakegate_dispositions", "run_id, disposed_by, reason, disposed_at IS NULL") == [
        (receipt.run_id, "on-call", "its parent arrived", False)
    ]
    assert balance("t") == {"rows_in": 3, "accepted": 1, "rejected": 2, "held": 1, "replayed": 1}


def test_replay_never_overwrites_newer_data(sandbox, balance):
    lake = sandbox.connect("t: {primary_key: k, on_fail: quarantine, delivery: {mode: merge}, columns: {v: {min: 0}}}")
    lake.publish(sandbox.frame("k, v", "(1, -1), (2, -1), (NULL, -1), (3, 0)"), "t", batch_id="monday")
    assert lake.publish(sandbox.frame("k, v", "(1, 20), (2, -2), (3, -2)"), "t", batch_id="tuesday").superseded == 1

    # The fix gives Monday's keyless row the key of one of Tuesday's.
    receipt = lake.replay("t", lambda rows: rows.withColumn("v", -rows.v).fillna({"k": 1}))
    assert checks_of(receipt)["key_exists"].bad_rows == 1
    assert sandbox.rows("t") == [(1, 20), (2, 2), (3, 2)]
    assert sandbox.quarantined("t", "k, v, _lakegate_state") == [
        (1, -1, "superseded"),
        (2, -1, "replayed"),
        (2, -2, "replayed"),
        (3, -2, "replayed"),
        (None, -1, "held"),
    ]
    assert balance("t")["held"] == 1


def test_quarantine_keeps_exact_values_of_every_type(sandbox, spark):
    values = [
        "-128Y AS tiny",
        "9007199254740993 AS big",
        "CAST('NaN' AS FLOAT) AS nan",
        "0.1D + 0.2D AS inexact",
        "CAST('-99999999999999999999.999999999999999999' AS DECIMAL(38, 18)) AS wide",
        r"'nul\u0000 😀 ' AS `a b,c`",
        "X'00FF' AS bytes",
        "true AS flag",
        "DATE'0002-01-01' AS day",
        "TIMESTAMP'1753-01-01 00:00:00Z' AS ancient",
        "TIMESTAMP'2026-03-29 01:30:00.123456Z' AS moment",
        "TIMESTAMP_NTZ'2026-03-29 02:30:00.654321' AS wall_clock",
        "array(1, NULL) AS items",
        "map(1, named_struct('x y', array(X'01'), 'z', CAST(NULL AS INT))) AS nested",
    ]
    values += [] if spark.version.startswith("3") else ["""parse_json('{"a": [1.10, null]}') AS loose"""]
    batch = spark.range(2).selectExpr("id", "DATE'+10183-01-01' AS far", *values)
    sandbox.write("t", batch.limit(0), **{"delta.columnMapping.mode": "name"})
    lake = sandbox.connect("t: {on_fail: quarantine, columns: {id: {max: 0}}}")
    # The quarantine exists before these types first come to it.
    session = IsolatedSession(spark)
    first = spark.range(1).selectExpr("id", "array('max:id') AS _lakegate_reasons")
    Quarantine(lake._lakehouse, session, "t").copy(first, "earlier", None, datetime.now(UTC))

    with settings(spark, {"spark.sql.session.timeZone": "Europe/Oslo"}):
        good = batch.limit(0).unionByName(spark.range(1), allowMissingColumns=True)
        lake.publish(good.union(batch.where("id = 1")), "t", "append", batch_id=1)
        held = lake.quarantine("t").select(batch.columns)
        assert held.dtypes == batch.dtypes
        as_text = [f"CAST(`{name}` AS STRING) AS `{name}`" for name in batch.columns]
        assert_df_equality(held.selectExpr(as_text), batch.where("id = 1").selectExpr(as_text), ignore_nullable=True)
    assert "10183-01-01" in sandbox.cli("quarantine", "show", "t", "--show-values").stdout


def test_a_tables_schema_may_change_between_batches(sandbox, spark):
    lake = sandbox.connect("t: {on_fail: quarantine, columns: {k: {min: 0}}}")
    lake.publish(sandbox.frame("k, code", "(1, 1), (-1, 7)"), "t", "append", batch_id="old")
    sandbox.write("t", sandbox.frame("k, code, note", "(1L, 'a', 'n')"), "overwrite", overwriteSchema="true")
    lake.publish(sandbox.frame("k, code, note", "(2L, 'b', 'n'), (-2L, '07', 'n')"), "t", "append", batch_id="new")

    both = lake.quarantine("t").select("k", "code", "code::string", "note")
    expected = sandbox.frame("k, code, `code::string`, note", "(-1L, 7, NULL, NULL), (-2L, NULL, '07', 'n')")
    assert_df_equality(both, expected, ignore_row_order=True, ignore_nullable=True)
    assert lake.quarantine("t", batch_id="new").select("k", "code").collect() == [(-2, "07")]

    lake.replay("t", lambda rows: rows.withColumns({"k": -rows.k, "code": rows.code.cast("string")}), batch_id="old")
    assert sandbox.rows("t", where="note IS NULL") == [(1, "7", None)]


@pytest.fixture
def logged(monkeypatch):
    """Every record that reaches a handler, from loggers that do not propagate too."""
    records = []
    monkeypatch.setattr(logging.Logger, "callHandlers", lambda _, record: records.append(record.getMessage()))
    return records


def test_the_command_line_fixes_discards_and_purges_and_no_value_leaks(sandbox, capfd, logged, balance):
    lake = sandbox.connect("t: {primary_key: k, on_fail: quarantine, columns: {status: {values: [open]}}}")
    batch = sandbox.frame(
        "k, status, n", "(1, 'open', 0.5), (2, 'MARKER-2', 0.5), (3, 'MARKER-3', 0.5), (4, 'MARKER-4', 0.5)"
    )
    seen = [lake.publish(batch, "t", "merge", batch_id="it's").to_dict()]
    with pytest.raises(PublicationBlocked) as all_bad:
        lake.publish(batch.where("k = 2"), "t", "merge")
    with pytest.raises(Exception, match="Could not evaluate the batch") as unevaluable:
        lake.publish(
            batch.selectExpr("k", "CAST(raise_error(status) AS STRING) status", "n").where("k = 2"), "t", "merge"
        )
    with settings(sandbox.spark, {"spark.sql.ansi.enabled": "true"}), pytest.raises(Exception, match="CAST_INVALID"):
        lake.publish(batch.where("k = 2").selectExpr("CAST(status AS INT) AS k", "status", "n"), "t", "merge")
    seen += [all_bad.value, all_bad.value.receipt, unevaluable.value, unevaluable.value.__cause__]

    def run(*arguments, exit_code=0):
        result = sandbox.cli("quarantine", *arguments)
        assert result.exit_code == exit_code, result.output
        seen.append(result.stdout + result.stderr)
        return result.stdout

    groups = json.loads(run("list", "--format", "json"))["groups"]
    assert [(group["state"], group["rows"], group["reasons"]) for group in groups] == [
        ("held", 3, ["values:status"]),
        ("copied", 1, ["values:status"]),
    ]
    assert "it's" in run("list", "t", "--state", "held")
    assert "2 of 3 held rows" in run("show", "t", "--limit", "2", "--batch-id", "it's")
    assert "MARKER-3" in sandbox.cli("quarantine", "show", "t", "--show-values").stdout

    run("replay", "t", "--set", "statsu = 'open'", exit_code=2)
    assert "Did you mean status?" in seen[-1]
    run("replay", "t", "--set", "n = status", exit_code=3)
    assert "1 in, 1 accepted" in run("replay", "t", "--set", "Status = 'open', n = 0.1", "--where", "k = 2")
    assert "1 row would be discarded" in run("discard", "t", "--where", "k = 4", "--reason", "test", "--dry-run")
    assert "1 row discarded" in run("discard", "t", "--where", "status = 'MARKER-3'", "--reason", "test")
    assert "0 rows purged" in run("purge", "t", "--reason", "asked to", "--before", "2020-01-01")
    run("purge", "t", "--reason", "an unset variable", "--before", "", exit_code=2)
    [copy_id] = sandbox.quarantined("t", "_lakegate_row_id", "_lakegate_state = 'copied'")[0]
    assert "3 rows purged" in run("purge", "t", "--reason", "asked to")

    assert balance("t") == {
        "rows_in": 5,
        "accepted": 1,
        "rejected": 3,
        "blocked": 1,
        "held": 1,
        "replayed": 1,
        "discarded": 1,
    }
    assert "MARKER" not in repr([*seen, capfd.readouterr(), logged])
    assert files_with(sandbox, "MARKER-4") == {quarantine_name("t")}
    assert files_with(sandbox, f"MARKER-[23]|{copy_id}") == set()
