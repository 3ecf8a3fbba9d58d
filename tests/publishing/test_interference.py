"""Other writers, lost replies and damaged records."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from deltalake import DeltaTable
from pyspark.sql import functions

from lakegate import LakegateError, PublicationUnknown, PublicationUnsettled
from lakegate.lakehouse import delta
from lakegate.lakehouse.jvm.commit_log import CommitLog
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.publishing.modes import base
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.publishing.own_commits import OwnCommits
from lakegate.publishing.transaction import TableTransaction
from lakegate.quarantine.schema import quarantine_name
from lakegate.quarantine.table import Quarantine
from tests.publishing.support import both_routes, files_with, interrupt, once_before
from tests.support.sandbox import settings

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_plans")]

CONTRACT = "t: {primary_key: id, on_fail: quarantine}"


def fail(*_):
    raise ConnectionError("the reply was lost")


def differences(sandbox, *options):
    result = sandbox.cli("reconcile", "--format", "json", *options)
    found = [text for table in json.loads(result.stdout)["tables"] for text in table["differences"]]
    assert result.exit_code == bool(found)
    return found


def test_a_foreign_commit_in_between_causes_a_new_check(sandbox, spark, monkeypatch, balance):
    lake = sandbox.connect(CONTRACT)
    once_before(monkeypatch, TableTransaction, "has_changed", lambda: sandbox.write("t", spark.range(1, 2)))
    assert lake.publish(spark.range(3), "t", "append").rejected == 1
    assert sandbox.rows("t") == [(0,), (1,), (2,)]
    assert balance("t") == {"rows_in": 3, "accepted": 2, "rejected": 1, "held": 1}


@pytest.mark.parametrize("moment", ["before Delta starts", "while the files are written"])
def test_a_key_that_another_writer_commits_in_the_last_moment_is_held(sandbox, spark, monkeypatch, balance, moment):
    lake = sandbox.connect(CONTRACT)
    lake.publish(spark.range(1), "t", "append")
    if moment == "before Delta starts":
        once_before(monkeypatch, WriteStrategy, "commit", lambda: sandbox.write("t", spark.range(7, 8)))
    else:
        commit_during_write(sandbox, monkeypatch, lambda: sandbox.write("t", spark.range(7, 8)))
    assert lake.publish(spark.range(7, 9), "t", "append").rejected == 1
    assert sandbox.rows("t") == [(0,), (7,), (8,)]
    # No reader can have seen the key twice.
    assert sandbox.version("t") == 2
    assert balance("t") == {"rows_in": 3, "accepted": 2, "rejected": 1, "held": 1}


@both_routes
@pytest.mark.parametrize("mode", ["merge", "overwrite_partitions"])
def test_no_mode_commits_onto_a_version_that_it_has_not_judged(table, monkeypatch, mode):
    table.govern("{primary_key: id, on_fail: quarantine, max_quarantine: 1, columns: {email: {unique: true}}}")
    table.create("id int, email string, day int", "PARTITIONED BY (day)")
    once_before(monkeypatch, WriteStrategy, "commit", lambda: table.sql("INSERT INTO {t} VALUES (1, 'a', 1)"))
    assert table.publish("id, email, day", "(2, 'a', 2), (3, 'b', 2)", mode).delta_version == 2
    assert table.rows("id") == [(1,), (3,)]


def commit_during_write(sandbox, monkeypatch, action):
    """The next write's task waits, once it has started, until the action is done."""
    started, done, write = sandbox.folder / "started", sandbox.folder / "done", WriteStrategy._write

    def wait(_):
        started.touch()
        while not done.exists():
            time.sleep(0.05)
        return True

    def act():
        while not started.exists():
            time.sleep(0.05)
        action()
        done.touch()

    def waiting_write(self, session, rows, to):
        monkeypatch.setattr(WriteStrategy, "_write", write)
        with ThreadPoolExecutor() as pool:
            pool.submit(act)
            write(self, session, rows.coalesce(1).where(functions.udf(wait, "boolean").asNondeterministic()("id")), to)

    monkeypatch.setattr(WriteStrategy, "_write", waiting_write)


def test_where_a_write_cannot_be_made_conditional_it_is_checked_and_taken_back(sandbox, spark, monkeypatch, balance):
    lake = sandbox.connect(CONTRACT)
    monkeypatch.setattr(base, "require_table_version", lambda table, session, rows: rows)
    lake.publish(spark.range(1), "t", "append")
    once_before(
        monkeypatch, WriteStrategy, "commit", lambda: spark.sql(f"UPDATE delta.`{sandbox.path('t')}` SET id = 7")
    )
    assert lake.publish(spark.range(7, 9), "t", "append", batch_id="a").rejected == 1
    assert sandbox.rows("t") == [(7,), (8,)]
    assert "RESTORE" in [commit["operation"] for commit in DeltaTable(sandbox.path("t")).history()]
    assert balance("t") == {"rows_in": 3, "accepted": 2, "rejected": 1, "held": 1}


def test_a_publisher_that_lost_its_lock_cannot_commit_over_another(sandbox, spark, monkeypatch):
    lake, rival = sandbox.connect(CONTRACT), sandbox.connect()
    monkeypatch.setattr(Lakehouse, "lock", lambda *_: nullcontext())
    once_before(monkeypatch, WriteStrategy, "commit", lambda: rival.publish(spark.range(1), "t", "append"))
    assert lake.publish(spark.range(2), "t", "append").rejected == 1
    assert sandbox.rows("t") == [(0,), (1,)]


@pytest.mark.parametrize("then_dies", [False, True])
def test_a_publisher_that_stalls_past_its_lease_keeps_its_rejects(sandbox, monkeypatch, balance, then_dies):
    lake, rival = sandbox.connect(CONTRACT), sandbox.connect()
    monkeypatch.setattr(Lakehouse, "lock", lambda *_: nullcontext())
    settled = {}

    def take_over():
        settled.update(rival.repair("t"))
        if then_dies:
            once_before(monkeypatch, OwnCommits, "find", interrupt)

    once_before(monkeypatch, WriteStrategy, "commit", take_over)
    if then_dies:
        monkeypatch.setattr(Lakehouse, "is_local", False)
        with pytest.raises(KeyboardInterrupt):
            lake.publish(sandbox.frame("id", "1, NULL"), "t", "append", batch_id="a")
    receipt = lake.publish(sandbox.frame("id", "1, NULL"), "t", "append", batch_id="a")
    assert (list(settled.values()), receipt.already_published) == (["aborted"], then_dies)
    assert balance("t") == {"rows_in": 2, "accepted": 1, "rejected": 1, "held": 1}


def test_only_the_history_says_whether_a_commit_failed(sandbox, spark, monkeypatch, balance):
    lake, commit = sandbox.connect(CONTRACT), WriteStrategy.commit
    with monkeypatch.context() as patch:
        patch.setattr(WriteStrategy, "commit", lambda *arguments: fail(commit(*arguments)))
        assert lake.publish(spark.range(1), "t", "append").delta_version == 0

        def lose_the_history(*arguments):
            commit(*arguments)
            patch.setattr(CommitLog, "first_action", fail)
            patch.setattr(delta, "history", fail)

        patch.setattr(WriteStrategy, "commit", lose_the_history)
        with pytest.raises(PublicationUnknown):
            lake.publish(spark.range(2), "t", "append")
    assert lake.quarantine("t").count() == 0
    assert "is open" in differences(sandbox)[0]
    assert differences(sandbox, "--repair") == []
    assert balance("t") == {"rows_in": 3, "accepted": 2, "rejected": 1, "held": 1}

    with monkeypatch.context() as patch:
        patch.setattr(Quarantine, "apply", fail)
        with pytest.raises(PublicationUnsettled, match="is in version 2"):
            lake.publish(spark.range(1, 3), "t", "append")
    assert list(lake.repair("t").values()) == ["committed"]

    assert balance("t") == {"rows_in": 5, "accepted": 3, "rejected": 2, "held": 2}


def test_a_write_that_delta_refuses_is_in_the_history_and_a_purge_leaves_nothing_of_it(sandbox, spark, balance):
    lake = sandbox.connect("t: {on_fail: quarantine, max_quarantine: 1, columns: {v: {max_length: 4}}}")
    sandbox.write("t", sandbox.frame("v", "'a'"), **{"delta.appendOnly": "true"})
    with pytest.raises(LakegateError, match="DELTA_CANNOT_MODIFY_APPEND_ONLY"):
        lake.publish(sandbox.frame("v", "'b', 'MARKER'"), "t", "overwrite", batch_id="a")
    [run] = json.loads(sandbox.cli("history", "--format", "json").stdout)["runs"]
    assert (run["kind"], run["status"]) == ("publish", "error")
    assert balance("t") == {}

    assert files_with(sandbox, "MARKER") == {quarantine_name("t")}
    assert lake.purge("t", reason="asked to").rows == 0
    assert files_with(sandbox, "MARKER") == set()


def test_reconcile_proves_the_ledger_against_the_quarantine_and_the_history(sandbox, spark):
    lake = sandbox.connect(CONTRACT)
    lake.publish(sandbox.frame("id", "1, 2, 2, NULL"), "t", "append", batch_id="a")
    assert "Every row is accounted for" in sandbox.cli("reconcile").stdout

    quarantine = f"delta.`{sandbox.path(quarantine_name('t'))}`"
    spark.sql(f"UPDATE {quarantine} SET _lakegate_state = if(id = 2, 'discarded', 'copied')")
    log = sandbox.path("t") / "_delta_log" / f"{0:020}.json"
    log.write_text(log.read_text().replace('"numOutputRows":"1"', '"numOutputRows":"5"'))
    found = "\n".join(differences(sandbox))
    assert "Batch a rejected 3 rows, but the quarantine has 2" in found
    assert "2 discarded rows, but 0 on record" in found
    assert "gave 1 rows, but version 0 took 5" in found

    [commit] = DeltaTable(sandbox.path("t")).history()
    log.write_text(log.read_text().replace(json.loads(commit["userMetadata"])["lakegate_run_id"], "another"))
    found = "\n".join(differences(sandbox))
    assert "the table's history does not say so" in found
    assert "Version 0 was published by run another, which the ledger does not have" in found


def test_compaction_is_no_second_commit_and_a_dropped_table_forgets_its_batches(sandbox, spark):
    lake = sandbox.connect(CONTRACT)
    sandbox.write("t", spark.range(1), **{"delta.autoOptimize.autoCompact": "true"})
    with settings(spark, {"spark.databricks.delta.autoCompact.minNumFiles": "2"}):
        receipt = lake.publish(spark.range(1, 3), "t", "append", batch_id="a")
    assert next(iter(DeltaTable(sandbox.path("t")).history(1)))["operation"] == "OPTIMIZE"
    assert (receipt.status, receipt.delta_version) == ("passed", 1)

    shutil.rmtree(sandbox.path("t"))
    assert not lake.publish(spark.range(1, 3), "t", "append", batch_id="a").already_published
    assert sandbox.rows("t") == [(1,), (2,)]
