"""A batch id that comes again, after whatever has happened to the table since."""

import json
import shutil
from datetime import UTC, datetime

import pytest
from deltalake import DeltaTable
from pyspark.sql import functions

from lakegate import BatchConflict
from lakegate.lakehouse.jvm.volatile_columns import volatile_columns
from tests.publishing.support import both_routes
from tests.support.sandbox import checks_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_plans")]

HOLDS = "{on_fail: quarantine, columns: {v: {min: 0}}}"
KEYED = "{primary_key: k, on_fail: quarantine, columns: {v: {min: 0}}}"


@both_routes
def test_a_batch_lands_again_when_the_table_has_lost_it_and_its_held_row_replays_once(table):
    table.govern(HOLDS)
    table.create("k int, v int")
    undoings = [
        "RESTORE TABLE {t} TO VERSION AS OF 0",
        "DELETE FROM {t}",
        "CREATE OR REPLACE TABLE {t} USING delta AS SELECT 0 AS k, 0 AS v",
        "DELETE FROM {t} WHERE k < 5",
    ]
    table.publish("k, v", "(1, 1), (2, -2)", "append", batch_id="d1")
    for undoing in undoings:
        table.sql(undoing)
        assert not table.publish("k, v", "(1, 1), (2, -2)", "append", batch_id="d1").already_published, undoing
    assert table.publish("k, v", "(1, 1), (2, -2)", "append", batch_id="d1").already_published
    assert table.replay(v="-v").accepted == 1
    assert table.rows() == [(1, 1), (2, 2)]


def test_after_deletes_by_others_the_rows_decide(table, balance):
    table.govern(HOLDS)

    def again(**options):
        return table.publish("k, v", "(1, 1), (1, 1), (2, 2), (3, -3)", "append", batch_id="d1", **options)

    again()
    table.publish("k, v", "(8, 8), (9, 9)", "append")
    table.sql("DELETE FROM {t} WHERE k = 9")
    assert again(assume="absent").already_published

    table.sql("DELETE FROM {t} WHERE k = 2")
    with pytest.raises(BatchConflict, match=r'1 of its 3 rows are no longer there.*assume="present"'):
        again()
    assert again(assume="present").already_published

    table.sql("UPDATE {t} SET v = 5 WHERE k = 1")
    with pytest.raises(BatchConflict, match="with no primary_key"):
        again()
    table.sql("DELETE FROM {t} WHERE k = 1")
    assert not again(assume="absent").already_published
    assert again(assume="absent").already_published
    assert table.rows() == [(1, 1), (1, 1), (2, 2), (8, 8)]
    assert balance("t") == {"rows_in": 10, "accepted": 8, "rejected": 2, "held": 1, "superseded": 1}


def test_a_key_finds_updated_rows_and_a_deleted_batch_may_be_corrected(table):
    table.govern(KEYED)
    table.publish("k, v", "(0, 0), (9, 9)", "append")
    table.publish("k, v", "(0, 1), (1, 1), (2, 2)", "append", batch_id="d1")
    table.sql("UPDATE {t} SET v = v + 10")
    table.sql("DELETE FROM {t} WHERE k = 9")
    assert table.publish("k, v", "(0, 1), (1, 1), (2, 2)", "append", batch_id="d1").already_published

    with pytest.raises(BatchConflict, match="delete its rows from the table and publish again"):
        table.publish("k, v", "(1, 5)", "append", batch_id="d1")
    table.sql("DELETE FROM {t} WHERE k > 0")
    assert table.publish("k, v", "(1, 5)", "append", batch_id="d1").superseded == 1
    assert table.rows() == [(0, 10), (1, 5)]


def test_a_merge_lands_again_only_after_a_restore_or_a_replacement(table):
    table.govern(KEYED)
    table.create("k int, v int")

    def lands():
        return not table.publish("k, v", "(1, 1), (2, 2)", "merge", batch_id="d1").already_published

    assert lands()
    table.sql("DELETE FROM {t} WHERE k = 1")
    assert not lands()
    created = (table.sandbox.path("t") / "_delta_log" / f"{0:020}.json").stat().st_mtime
    moment = datetime.fromtimestamp(created + 0.002, UTC).replace(tzinfo=None)
    table.sql(f"RESTORE TABLE {{t}} TO TIMESTAMP AS OF '{moment}'")
    assert "1 publication undone by a RESTORE" in table.sandbox.cli("reconcile").stdout
    assert lands()
    table.sql("CREATE OR REPLACE TABLE {t} USING delta AS SELECT 1 AS k, 7 AS v")
    assert lands()
    assert table.rows() == [(1, 1), (2, 2)]


def test_supersede_always_writes_and_a_plain_retry_says_that_it_was_replaced(table):
    table.govern(KEYED)
    table.publish("k, v", "(1, 1)", "overwrite", batch_id="mon")
    table.publish("k, v", "(1, 666)", "overwrite", batch_id="tue")
    retry = table.publish("k, v", "(1, 1)", "overwrite", batch_id="mon")
    assert (retry.already_published, retry.replaced, table.rows()) == (True, True, [(1, 666)])
    assert "replaced" in retry.summary
    again = table.publish("k, v", "(1, 1)", "overwrite", batch_id="mon", supersede=True)
    assert (again.already_published, again.status, table.rows()) == (False, "passed", [(1, 1)])

    table.publish("k, v", "(2, 2), (666, 6)", "merge", batch_id="wed")
    corrected = table.publish("k, v", "(2, 3)", "merge", batch_id="wed", supersede=True)
    assert (corrected.status, checks_of(corrected)["supersede"].bad_rows) == ("warned", 1)

    table.publish("k, v", "(2, 4)", replace_where="k = 2")
    table.publish("k, v", "(5, 5)", replace_where="k = 5", batch_id="thu")
    table.publish("k, v", "(5, 6)", replace_where="k BETWEEN 4 AND 6")
    assert table.publish("k, v", "(5, 5)", replace_where="k = 5", batch_id="thu").replaced


def test_what_others_did_is_still_known_when_the_history_has_expired(table, sandbox):
    table.govern(HOLDS)
    table.create("k int, v int")
    table.publish("k, v", "(1, 1)", "append", batch_id="undone")
    table.sql("RESTORE TABLE {t} TO VERSION AS OF 0")
    table.publish("k, v", "(2, 2)", "append", batch_id="kept")
    table.publish("k, v", "(3, 3)", "append", batch_id="deleted unseen")
    table.sql("DELETE FROM {t} WHERE k = 3")
    table.sql("INSERT INTO {t} VALUES (4, 4)")
    DeltaTable(sandbox.path("t")).create_checkpoint()
    for old in (sandbox.path("t") / "_delta_log").glob(f"{0:019}[0-5].*"):
        old.unlink()

    assert not table.publish("k, v", "(1, 1)", "append", batch_id="undone").already_published
    assert table.publish("k, v", "(2, 2)", "append", batch_id="kept").already_published
    with pytest.raises(BatchConflict, match="assume="):
        table.publish("k, v", "(3, 3)", "append", batch_id="deleted unseen")
    assert table.rows() == [(1, 1), (2, 2), (4, 4)]


def test_a_batch_is_known_without_the_ledger(table, sandbox, balance):
    table.govern(HOLDS)
    table.publish("k, v", "(1, 1), (2, -2)", "append", batch_id="${env:HOME}")
    shutil.rmtree(sandbox.path("lakegate_publications"))
    assert table.publish("k, v", "(1, 1), (2, -2)", "append", batch_id="${env:HOME}").already_published
    with pytest.raises(BatchConflict):
        table.publish("k, v", "(1, 1), (2, -3)", "append", batch_id="${env:HOME}")
    assert table.replay(v="-v").accepted == 1
    assert balance("t") == {"rows_in": 2, "accepted": 1, "rejected": 1, "replayed": 1}

    # Format 1 stamped only the run and the batch id.
    stamp = json.dumps({"lakegate_run_id": "old", "batch_id": "d0"})
    sandbox.write("t", sandbox.frame("k, v", "(7, 7)"), userMetadata=stamp)
    assert table.publish("k, v", "(7, 7)", "append", batch_id="d0").already_published
    assert table.rows() == [(1, 1), (2, 2), (7, 7)]


def test_columns_from_the_clock_or_chance_are_not_compared(sandbox, spark):
    lake = sandbox.connect(f"t: {HOLDS}")

    def batch(loaded, values="1, -1"):
        rows = sandbox.frame("v", values).selectExpr("v", "current_timestamp() AS at", "uuid() AS id")
        return rows.withColumn("loaded", functions.lit(loaded))

    lake.publish(batch("first"), "t", "append", batch_id=0)
    assert lake.publish(batch("first"), "t", "append", batch_id=0).already_published
    with pytest.raises(BatchConflict, match="volatile_columns"):
        lake.publish(batch("second"), "t", "append", batch_id=0)

    lake = sandbox.connect("t: {on_fail: quarantine, columns: {v: {min: 0}}, delivery: {volatile_columns: [Loaded]}}")
    assert lake.publish(batch("second"), "t", "append", batch_id=0).already_published
    with pytest.raises(BatchConflict):
        lake.publish(batch("second", "1, -2"), "t", "append", batch_id=0)
    assert sandbox.rows("t", "v, loaded") == [(1, "first")]


@pytest.mark.parametrize(
    ("query", "volatile"),
    [
        ("SELECT id, now() a, date_add(current_date(), 1) b, uuid() c, rand() * 2 d, 1 e FROM range(1)", "abcd"),
        ("SELECT string(a) b, id + unix_seconds(a) c FROM (SELECT id, now() a FROM range(1)) WHERE rand() < 2", "b"),
        ("SELECT count(*) a, now() b, max(rand) c FROM (SELECT id, rand() rand FROM range(1)) GROUP BY id", "b"),
        ("SELECT now() a, now() b UNION ALL SELECT now(), timestamp(id) FROM range(1)", "a"),
        ("SELECT concat(input_file_name(), now()) a, (SELECT max(id) FROM range(2)) + rand() b, user() c", ""),
        ("WITH w AS (SELECT id, now() a FROM range(1)) SELECT a FROM w JOIN range(1) USING (id)", "a"),
    ],
)
def test_which_columns_are_volatile(spark, query, volatile):
    assert volatile_columns(spark.sql(query)) == list(volatile)


@both_routes
def test_a_table_that_is_rebuilt_from_itself_keeps_its_batches_and_held_rows(table, sandbox):
    table.govern(KEYED)
    table.publish("k, v", "(1, 1), (2, -2)", "append", batch_id="d1")
    table.publish("k, v", "(3, 3)", "merge", batch_id="d2")
    table.publish("k, v", "(3, 4)", "merge")
    table.sql("CREATE OR REPLACE TABLE {t} USING delta AS SELECT k, bigint(v) AS v FROM {t}")
    assert table.publish("k, v", "(1, 1), (2, -2)", "append", batch_id="d1").already_published
    assert table.publish("k, v", "(3, 3)", "merge", batch_id="d2").already_published

    if table.name == "t":
        # The stamps expire, and the ledger alone knows that it is the same table.
        DeltaTable(sandbox.path("t")).create_checkpoint()
        for commit in sandbox.path("t").glob("_delta_log/*0[012].json"):
            commit.unlink()
    assert table.replay(v="-v").accepted == 1
    assert table.rows() == [(1, 1), (2, 2), (3, 4)]


def test_a_retry_is_no_success_if_it_asks_for_more_or_the_rows_are_not_all_as_they_were(table, sandbox):
    lake = table.govern(HOLDS)
    table.create("k int, v int")
    table.blocked("k, v", "(1, -1)", "append", batch_id="d1")
    lake.publish(sandbox.frame("k, v", "(0, 0)").limit(0), "t", "append", batch_id="d1")
    assert "Open batches: 1" in sandbox.cli("reconcile").output

    def again(mode="append", **options):
        return table.publish("k, v", "(1, 1), (2, -2)", mode, batch_id="d1", **options)

    assert again().accepted == 1
    with pytest.raises(BatchConflict, match="did not overwrite the rows that this call would"):
        again("overwrite")

    table.replay(v="-v")
    table.publish("k, v", "(9, 9)", write=lambda _: table.sql("DELETE FROM {t} WHERE k = 1"))
    with pytest.raises(BatchConflict, match="with no primary_key"):
        again()

    table.publish("k, v", "(5, 5)", "overwrite")
    assert (again().replaced, again(assume="absent").already_published) == (True, False)
    table.replay(v="-v")
    table.sql("DELETE FROM {t} WHERE k = 1")
    with pytest.raises(BatchConflict, match="rows that were replayed from it may still be there"):
        again()
    assert table.rows() == [(2, 2), (5, 5)]
