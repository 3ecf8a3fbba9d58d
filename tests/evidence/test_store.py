import json
from collections import Counter
from datetime import UTC, datetime

import pytest
from deltalake import DeltaTable

from lakegate import __version__
from lakegate.contracts import Payload
from lakegate.errors import LakegateError
from lakegate.evidence.store import EvidenceStore
from lakegate.evidence.tables import CHECKPOINT_INTERVAL, TABLES, EventRow, LineageRow
from lakegate.lakehouse.jvm.commit_log import CommitLog
from lakegate.lakehouse.parallel import parallel_map
from tests.support.sandbox import settings


def test_two_runs_at_once_are_both_recorded_whole(sandbox, spark):
    sandbox.write("t", sandbox.frame("id", "1, NULL"))
    lake = sandbox.connect("t: {version: 2.1.0, not_null_columns: id}")
    runs = parallel_map(spark, lambda n: lake.check(parameters={"n": n}, code_version="abc", trigger="test"), "12")

    recorded = {row["run_id"]: row for row in sandbox.query("lakegate_runs")}
    for number, run in zip("12", runs, strict=True):
        row = recorded[run.run_id]
        assert (row["status"], row["trigger"], row["code_version"]) == ("failed", "test", "abc")
        assert (row["started_at"], row["finished_at"]) == (run.started_at, run.finished_at)
        assert (row["lakegate_version"], json.loads(row["parameters"])["n"]) == (__version__, number)
    facts = ("2.1.0", lake.metadata.contracts["t"].hash, 0, "not_null:id", 1)
    columns = "contract_version, contract_hash, delta_version, check_name, bad_rows"
    assert sandbox.rows("lakegate_results", columns) == [facts, facts]
    [stored] = sandbox.query("lakegate_payloads")
    assert (stored["payload_hash"], Payload.from_json(stored["payload"])) == (
        runs[0].payload_hash,
        lake.metadata.payload,
    )
    assert sandbox.quarantined("t", "id") == [(None,)]


def test_deltalake_reads_every_table_whatever_the_sessions_defaults(sandbox, spark):
    defaults = {
        "enableDeletionVectors": "true",
        "columnMapping.mode": "name",
        "minReaderVersion": "3",
        "minWriterVersion": "7",
    }
    with settings(spark, {f"spark.databricks.delta.properties.defaults.{k}": v for k, v in defaults.items()}):
        lake = sandbox.connect("t: {on_fail: quarantine, monitor: {}, columns: {id: {min: 1}}}")
        lake.publish(spark.range(2), "t", "append", inputs=["source"])
        lake.discard("t", reason="test")

    assert "deletionVectors" in DeltaTable(sandbox.path("t")).protocol().reader_features
    for row_type in set(TABLES) - {EventRow}:
        table = DeltaTable(sandbox.path(row_type.TABLE))
        assert (table.protocol().min_reader_version, table.protocol().min_writer_version) == (1, 2)
        assert table.metadata().configuration["delta.appendOnly"] == "true"
        assert list(sandbox.query(row_type.TABLE)[0]) == list(row_type.columns())


def test_evidence_that_cannot_be_written_is_an_error_beside_the_verdicts(sandbox, spark):
    sandbox.write("t", spark.range(1))
    sandbox.path("lakegate_results").write_text("in the way")
    run = sandbox.connect("t: {min_rows: 1}").check()
    assert (run.status, run.tables[0].status) == ("error", "passed")
    assert "Could not write lakegate_results" in run.errors[0]


def lineage(number, at=datetime(2026, 1, 1, 0, 0, 0, 999_999, UTC)):
    names = {"run_id": f"run {number}", "source": "Größe " * number, "target": "t", "how": "pinned", "role": "input"}
    return LineageRow(kind="check", started_at=at, source_version=number, target_version=None, **names)


def test_rows_from_the_driver_and_from_spark_make_one_table_that_both_readers_skip_through(sandbox, spark):
    lake = sandbox.connect("t: {}")
    evidence = EvidenceStore(lake._lakehouse, lake.metadata.payload)
    parallel_map(spark, lambda number: evidence.append([lineage(number)]), range(CHECKPOINT_INTERVAL + 2))

    table = sandbox.path(LineageRow.TABLE)
    writers = Counter(commit["engineInfo"].split("/")[0] for commit in DeltaTable(table).history())
    assert writers == {"Lakegate": CHECKPOINT_INTERVAL + 1, "Apache-Spark": 1}
    assert (table / "_delta_log" / f"{CHECKPOINT_INTERVAL:020}.checkpoint.parquet").exists()
    wanted = "source >= 'Größe' AND started_at > TIMESTAMP '2026-01-01T00:00:00.999998Z' AND target_version IS NULL"
    numbers = [(number,) for number in range(1, CHECKPOINT_INTERVAL + 2)]
    assert sorted(sandbox.rows(LineageRow.TABLE, "source_version", wanted)) == numbers
    assert sorted(evidence.read(LineageRow).where(wanted).select("source_version").collect()) == numbers


def test_a_table_that_lacks_a_column_or_was_upgraded_is_left_to_spark(sandbox, spark, monkeypatch):
    lake = sandbox.connect("t: {}")
    evidence, path = EvidenceStore(lake._lakehouse, lake.metadata.payload), sandbox.path(LineageRow.TABLE)
    sandbox.write(LineageRow.TABLE, sandbox.frame("run_id", "'older'"))
    evidence.append([lineage(1)])
    evidence.append([lineage(2)])
    # As if another process had taken the next version since the log was listed.
    latest, stale = CommitLog.latest_version, [1]
    monkeypatch.setattr(CommitLog, "latest_version", lambda log: stale.pop() if stale else latest(log))
    evidence.append([lineage(3)])
    spark.sql(f"ALTER TABLE delta.`{path}` ADD CONSTRAINT few CHECK (coalesce(source_version, 0) < 4)")
    with pytest.raises(LakegateError, match="Could not write"):
        evidence.append([lineage(4)])

    writers = [commit["engineInfo"].split("/")[0] for commit in DeltaTable(path).history()][::-1]
    assert writers == ["Apache-Spark", "Apache-Spark", "Lakegate", "Lakegate", "Apache-Spark"]
    assert sandbox.rows(LineageRow.TABLE, "source_version") == [(1,), (2,), (3,), (None,)]
