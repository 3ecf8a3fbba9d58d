"""`write=`: the caller's function commits, and the table is as before if it does not end well."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from delta import DeltaTable

from lakegate import LakegateError, PublicationBlocked, PublicationUnknown, UsageError
from tests.publishing.support import both_routes, interrupt
from tests.support.sandbox import checks_of, settings

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_plans")]

KEYED = "{primary_key: k, on_fail: quarantine, columns: {v: {min: 0}}}"
METADATA = "spark.databricks.delta.commitInfo.userMetadata"


@pytest.fixture
def insert(table):
    """A function that appends to a table with one row."""
    table.govern(KEYED)
    table.create("k int, v int")
    table.sql("INSERT INTO {t} VALUES (1, 0)")
    return lambda rows: rows.write.insertInto(table.address)


def fail(*_):
    raise ConnectionError("the source went away")


def in_another_thread(action):
    with ThreadPoolExecutor() as pool:
        pool.submit(action).result()


def test_a_function_may_make_several_commits_and_add_columns(table, spark, balance):
    lake = table.govern("{primary_key: [k, since], max_rows: 3, on_fail: quarantine, columns: {v: {min: 0}}}")
    table.create("k int, v int, since int, current boolean")
    table.sql("INSERT INTO {t} VALUES (1, 0, 0, true)")

    def add_versions(accepted):
        DeltaTable.forPath(spark, str(table.sandbox.path("t"))).update("k = 1", {"current": "false"})
        table.sandbox.write("t", accepted.selectExpr("*", "1 AS since", "true AS current"))

    with settings(spark, {METADATA: "mine"}):
        receipt = table.publish("k, v", "(1, 1), (2, -1)", write=add_versions, batch_id="a")
        assert spark.conf.get(METADATA) == "mine"
    assert (receipt.rejected, receipt.delta_version, checks_of(receipt)["row_count"].status) == (1, 3, "passed")
    assert table.publish("k, v", "(1, 1), (2, -1)", write=fail, batch_id="a").already_published
    assert table.rows() == [(1, 0, 0, False), (1, 1, 1, True)]

    with pytest.raises(UsageError, match="write="):
        lake.replay("t")
    with pytest.raises(LakegateError, match="made no commit"):
        table.publish("k, v", "(3, 1)", write=lambda accepted: None)
    assert balance("t") == {"rows_in": 2, "accepted": 1, "rejected": 1, "held": 1}


@both_routes
def test_a_function_that_breaks_the_contract_or_fails_is_undone(table, insert):
    with pytest.raises(PublicationBlocked, match="afterwards:unique:k") as raised:
        table.publish("k, v", "(1, 1), (2, -1)", write=insert, batch_id="a")
    assert (raised.value.receipt.status, raised.value.receipt.blocked, table.rows()) == ("failed", 2, [(1, 0)])

    with pytest.raises(ConnectionError):
        table.publish("k, v", "(1, 1), (2, -1)", write=lambda _: fail(table.sql("DELETE FROM {t}")), batch_id="a")
    assert (table.rows(), table.quarantined("k")) == ([(1, 0)], [])

    def replace(rows):
        table.sql("DELETE FROM {t}")
        insert(rows)

    assert table.publish("k, v", "(1, 1), (2, -1)", write=replace, batch_id="a").accepted == 1
    assert (table.rows(), table.quarantined("k")) == ([(1, 1)], [(2,)])


def test_bad_rows_that_were_there_before_do_not_fail_it(table, insert):
    table.sql("INSERT INTO {t} VALUES (1, -1)")
    assert table.publish("k, v", "(2, 2)", write=insert).status == "passed"


def test_another_threads_commit_is_never_taken_for_the_functions(table, insert, spark, balance):
    def beside_another_writer(rows):
        insert(rows)
        in_another_thread(lambda: table.sql("INSERT INTO {t} VALUES (9, 9)"))

    with settings(spark, {METADATA: "mine"}):
        assert table.publish("k, v", "(2, 2)", write=beside_another_writer).delta_version == 2
    assert table.sql("DESCRIBE HISTORY {t}").first().userMetadata == "mine"

    table.sql("DELETE FROM {t} WHERE k = 9")
    with pytest.raises(PublicationBlocked, match="undo its changes by hand"):
        table.publish("k, v", "(1, 1), (3, -1)", write=beside_another_writer, batch_id="a")
    assert (9, 9) in table.rows()
    with pytest.raises(PublicationUnknown, match='assume="aborted"'):
        table.publish("k, v", "(4, 4)", "append")

    table.sql("DELETE FROM {t} WHERE k = 1 AND v = 1")
    assert list(table.lake.repair("t", assume="aborted").values()) == ["aborted"]
    assert table.publish("k, v", "(1, 1), (3, -1)", "merge", batch_id="a").accepted == 1
    assert balance("t") == {"rows_in": 3, "accepted": 2, "rejected": 1, "held": 1}


def test_a_crash_between_two_commits_is_no_success_and_is_not_undone_unasked(table, insert, balance):
    with pytest.raises(KeyboardInterrupt):
        table.publish("k, v", "(1, 1)", write=lambda _: interrupt(table.sql("DELETE FROM {t}")), batch_id="a")
    with pytest.raises(PublicationUnknown, match="TO VERSION AS OF 1, and publish again"):
        table.publish("k, v", "(2, 2)", write=insert, batch_id="a")
    assert table.rows() == []
    assert json.loads(table.sandbox.cli("reconcile", "--format", "json").stdout)["status"] == "failed"

    table.sql("RESTORE TABLE {t} TO VERSION AS OF 1")
    assert table.publish("k, v", "(2, 2)", write=insert, batch_id="a").accepted == 1
    assert (table.rows(), balance("t")) == ([(1, 0), (2, 2)], {"rows_in": 1, "accepted": 1})


def test_a_table_that_the_function_made_is_left_for_a_person_to_judge(table, balance):
    lake = table.govern(KEYED)
    with pytest.raises(ConnectionError, match="drop the table, which it made"):
        table.publish("k, v", "(1, 1), (2, -1)", write=lambda rows: fail(table.sandbox.write("t", rows)), batch_id="a")
    assert list(lake.repair("t", assume="committed").values()) == ["committed"]
    assert table.publish("k, v", "(1, 1), (2, -1)", write=fail, batch_id="a").already_published
    assert balance("t") == {"rows_in": 2, "accepted": 1, "rejected": 1, "held": 1}
