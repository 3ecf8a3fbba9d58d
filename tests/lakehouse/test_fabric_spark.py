"""How Fabric's Spark and Delta differ from the open-source ones, brought about on those."""

from datetime import UTC, datetime

import pytest
from deltalake import DeltaTable

from lakegate.evidence.store import EvidenceStore
from lakegate.evidence.tables import LineageRow
from lakegate.lakehouse import delta
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.spark_errors import SparkFailed, redact_errors
from lakegate.quarantine.schema import REASONS, quarantine_name
from lakegate.quarantine.table import Quarantine
from tests.evidence.test_store import lineage
from tests.lakehouse.test_commits import drop_commit_info
from tests.support.sandbox import checks_of, settings

EXTENDED_STATISTICS = "delta.stats.extended.collect"


def test_rows_that_were_lost_with_their_executor_are_named(spark):
    with IsolatedSession(spark) as session:
        rows = session.materialize(session.spark.range(3)).frame
        rdd = rows._jdf.queryExecution().logical().rdd()
        spark.sparkContext._jsc.sc().env().blockManager().master().removeRdd(rdd.id(), True)
        with (
            pytest.raises(SparkFailed, match=r"released or lost.*preventShutdownExecutorWithCache"),
            redact_errors("x"),
        ):
            rows.count()


@pytest.mark.slow
def test_a_quarantine_is_compacted_and_a_purge_leaves_no_statistics(sandbox, spark, monkeypatch):
    monkeypatch.setattr(delta, "MOST_FILES", 1)
    lakehouse, path = sandbox.connect("t: {}")._lakehouse, sandbox.path(quarantine_name("t"))
    quarantine, now = Quarantine(lakehouse, IsolatedSession(spark), "t", "Tables/t"), datetime.now(UTC)
    for files in (2, 1):
        rows = spark.range(2, numPartitions=files).selectExpr("id", f"array('min') AS {REASONS}")
        quarantine.stage_rejects(rows, "run", None, now)
    table = DeltaTable(path)
    assert (len(table.file_uris()), table.metadata().configuration[EXTENDED_STATISTICS]) == (2, "false")

    # As Fabric left a quarantine that an earlier Lakegate made.
    with settings(spark, {"spark.databricks.delta.allowArbitraryProperties.enabled": "true"}):
        spark.sql(f"ALTER TABLE delta.`{path}` SET TBLPROPERTIES ('{EXTENDED_STATISTICS}' = 'true')")
    (statistics := path / "_delta_log" / "_stats").mkdir()
    (statistics / "minima.parquet").write_text("0")
    quarantine.erase("run", now)
    assert (statistics.exists(), DeltaTable(path).metadata().configuration[EXTENDED_STATISTICS]) == (False, "false")


@pytest.mark.slow
def test_an_evidence_table_is_compacted_when_its_checkpoint_is_written(sandbox, monkeypatch):
    monkeypatch.setattr(delta, "MOST_FILES", 3)
    monkeypatch.setattr("lakegate.evidence.writers.direct.CHECKPOINT_INTERVAL", 4)
    lake = sandbox.connect("t: {}")
    for number in range(6):
        EvidenceStore(lake._lakehouse, lake.metadata.payload).append([lineage(number)])
    assert len(DeltaTable(sandbox.path(LineageRow.TABLE)).file_uris()) == 2
    assert sandbox.rows(LineageRow.TABLE, "source_version") == [(number,) for number in range(6)]


def test_a_write_without_commit_info_is_a_delivery(sandbox):
    sandbox.write("t", sandbox.frame("id", "1"))
    drop_commit_info(sandbox.path("t"), 0)
    (sandbox.path("t") / "_delta_log" / f".{0:020}.json.crc").unlink(missing_ok=True)
    run = sandbox.connect("t: {delivery: {due: '00:00'}}").check()
    assert checks_of(run.tables[0])["delivery"].status == "passed"
