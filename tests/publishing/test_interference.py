"""Other writers, lost replies and damaged records."""

import json
import shutil
from contextlib import nullcontext

import pytest
from deltalake import DeltaTable

from lakegate import LakegateError, PublicationBlocked, PublicationUnknown, PublicationUnsettled
from lakegate.lakehouse import delta
from lakegate.lakehouse.commit_log import CommitLog
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.publishing.quarantine import Quarantine
from lakegate.publishing.quarantine_name import quarantine_name
from lakegate.publishing.target import Target
from tests.support.sandbox import settings

CONTRACT = "t: {primary_key: id, on_fail: quarantine}"


def once_before(monkeypatch, owner, method, action):
    original = getattr(owner, method)

    def interfered(*arguments):
        monkeypatch.setattr(owner, method, original)
        action()
        return original(*arguments)

    monkeypatch.setattr(owner, method, interfered)


def fail(*_):
    raise ConnectionError("the reply was lost")


def differences(sandbox, *options):
    result = sandbox.cli("reconcile", "--format", "json", *options)
    found = [text for table in json.loads(result.stdout)["tables"] for text in table["differences"]]
    assert result.exit_code == bool(found)
    return found


def test_a_foreign_commit_in_between_causes_a_new_check(sandbox, spark, monkeypatch, balance):
    lake = sandbox.connect(CONTRACT)
    once_before(monkeypatch, Target, "version", lambda: sandbox.write("t", spark.range(1, 2)))
    assert lake.publish(spark.range(3), "t", "append").rejected == 1
    assert sandbox.rows("t") == [(0,), (1,), (2,)]
    assert balance("t") == {"rows_in": 3, "accepted": 2, "rejected": 1, "held": 1}

    # In the very last moment it is too late to hold the row back, but not to say so.
    once_before(monkeypatch, Target, "commit", lambda: sandbox.write("t", spark.range(7, 8)))
    with pytest.raises(PublicationBlocked, match="afterwards:unique:id: 2 of 5 rows"):
        lake.publish(spark.range(7, 8), "t", "append")


def test_a_publisher_that_lost_its_lock_cannot_commit_over_another(sandbox, spark, monkeypatch):
    lake, rival = sandbox.connect(CONTRACT), sandbox.connect()
    monkeypatch.setattr(Lakehouse, "lock", lambda *_: nullcontext())
    once_before(monkeypatch, Target, "commit", lambda: rival.publish(spark.range(1), "t", "append"))
    assert lake.publish(spark.range(2), "t", "append").rejected == 1
    assert sandbox.rows("t") == [(0,), (1,)]


def test_only_the_history_says_whether_a_commit_failed(sandbox, spark, monkeypatch, balance):
    lake, commit = sandbox.connect(CONTRACT), Target.commit
    with monkeypatch.context() as patch:
        patch.setattr(Target, "commit", lambda *arguments: fail(commit(*arguments)))
        assert lake.publish(spark.range(1), "t", "append").delta_version == 0

        patch.setattr(CommitLog, "first_action", fail)
        patch.setattr(delta, "history", fail)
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

    spark.sql(f"ALTER TABLE delta.`{sandbox.path('t')}` ADD CONSTRAINT small CHECK (id < 99)")
    with pytest.raises(LakegateError, match="DELTA_VIOLATE_CONSTRAINT") as refused:
        lake.publish(sandbox.frame("id", "0, 123456"), "t", "append")
    assert "123456" not in str(refused.value)
    assert balance("t") == {"rows_in": 5, "accepted": 3, "rejected": 2, "held": 2}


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


def test_a_write_that_fails_after_its_commit_stays_failed_on_a_retry(sandbox, spark):
    lake = sandbox.connect(CONTRACT)
    with pytest.raises(ConnectionError):
        lake.publish(spark.range(2), "t", batch_id="a", write=lambda rows: fail(sandbox.write("t", rows.limit(1))))
    with pytest.raises(PublicationBlocked, match="may be unfinished") as raised:
        lake.publish(spark.range(2), "t", batch_id="a", write=fail)
    assert raised.value.receipt.already_published
