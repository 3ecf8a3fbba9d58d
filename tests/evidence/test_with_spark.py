"""What real runs record is what the readers expect, and housekeeping leaves it all working."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from deltalake import DeltaTable

from lakegate import UsageError, connect
from lakegate.contracts.rules import rules_of
from lakegate.evidence.store import EvidenceStore
from lakegate.evidence.tables import PublicationRow
from lakegate.monitors.history import RunHistory
from lakegate.results import Status
from tests.evidence.recorded import EXAMPLE_CONTRACTS, MARKER, Recorder, read_commit
from tests.support import cli

pytestmark = pytest.mark.slow

REGISTRY = """
    tables:
      silver.orders:
        version: 1.0.0
        on_fail: quarantine
        columns: {id: {type: int}, status: {type: string, values: [open]}}
      gold.open_orders:
        min_rows: 5
        columns: {id: {type: int}}
"""
LINEAGE = """
    lineage:
      bronze.orders: {downstream: [silver.orders]}
      bronze.rates: {downstream: [gold.open_orders]}
      silver.orders: {downstream: []}
      gold.open_orders: {downstream: []}
"""


def test_publish_check_trace_evidence_housekeep_and_publish_again(sandbox, tmp_path):
    def answer(*arguments):
        result = sandbox.cli(*arguments, "--format", "json")
        assert (result.exit_code, MARKER in result.stdout) == (0, False), result.stderr
        return json.loads(result.stdout)

    lake = sandbox.connect(REGISTRY.replace("min_rows: 5", "min_rows: 1"), table_lineage=LINEAGE)
    sandbox.write("bronze.orders", sandbox.frame("id, status", f"(1, 'open'), (2, '{MARKER}')"))
    silver = lake.publish(lake.read("bronze.orders"), "silver.orders", "append", batch_id="monday")
    orders = sandbox.spark.read.format("delta").load(str(sandbox.path("silver.orders")))
    gold = lake.publish(orders, "gold.open_orders", "overwrite", replace_where=f"status <> '{MARKER}'")
    check = sandbox.connect(REGISTRY).check("gold.open_orders")

    trace = answer("trace", "gold.open_orders")
    assert [(step["table"], step["origin"], step["job"] and step["job"]["run_id"]) for step in trace["steps"]] == [
        ("gold.open_orders", "publish", gold.run_id),
        ("silver.orders", "publish", silver.run_id),
        ("bronze.orders", "outside", None),
    ]
    assert (trace["steps"][0]["undeclared"], trace["steps"][0]["unobserved"]) == (["silver.orders"], ["bronze.rates"])
    fed = answer("trace", "bronze.orders", "--forward")
    assert [step["table"] for step in fed["steps"]] == ["bronze.orders", "silver.orders", "gold.open_orders"]
    runs = answer("history")["runs"]
    assert [(run["run_id"], run["status"]) for run in runs] == [
        (check.run_id, "failed"),
        (gold.run_id, "passed"),
        (silver.run_id, "warned"),
    ]

    manifest = answer("evidence", "--from", "2020-01-01", "--to", "2999-01-01", "--output", tmp_path / "audit")
    rows = {file["path"]: file.get("rows") for file in manifest["files"]}
    assert [rows[f"{name}.csv"] for name in ("contracts", "publications", "quarantine", "failures")] == [3, 2, 1, 1]
    assert [path for path in rows if MARKER in (tmp_path / "audit" / path).read_text("utf-8")] == []

    done = lake.housekeep(keep_days=1)
    assert {table.files_after for table in done.tables} == {1}
    assert (answer("trace", "gold.open_orders"), answer("history")["runs"]) == (trace, runs)
    assert lake.publish(lake.read("bronze.orders"), "silver.orders", "append", batch_id="monday").already_published

    shutil.rmtree(sandbox.path("gold.open_orders"))
    again = lake.publish(lake.read("silver.orders"), "gold.open_orders", "overwrite")
    assert answer("trace", "gold.open_orders", "--version", 0)["steps"][0]["job"]["run_id"] == again.run_id
    assert answer("reconcile", "gold.open_orders")["tables"][0]["notes"] == [
        "1 publication went to an earlier table of this name, which was dropped."
    ]


def test_environments_that_share_evidence_have_their_own_baseline_and_retention(sandbox, tmp_path):
    recorder = Recorder(sandbox.root, now=datetime.now(UTC) - timedelta(days=100))
    prod = {"locations": {"default": {"path": str(sandbox.root)}}}
    dev = {"locations": {"default": {"path": str(tmp_path)}}, "evidence": {"path": str(sandbox.root)}}
    recorder.use(lakegate=json.dumps({"environments": {"prod": prod, "live": prod, "dev": dev}}))
    for rows, env in ((1001, "prod"), (1002, "live"), (1003, None)):
        recorder.check("silver.orders", rows=rows, environment=env)
    for _ in range(2):
        recorder.check("silver.orders", failing={"min:amount": 1}, environment="prod")
    skipped = dict.fromkeys((rule.name for rule in rules_of(recorder.metadata.contracts["silver.orders"])), 0)
    recorder.check("silver.orders", failing=skipped, status=Status.SKIPPED, rows=1004, environment="prod")
    for _ in range(9):
        recorder.check("silver.orders", rows=5, environment="dev")
    recorder.save()

    def lake(**place):
        return connect(sandbox.spark, recorder.contracts, **place)

    def expired_runs(**place):
        return lake(**place).housekeep(keep_days=30, dry_run=True).tables[0].rows_removed

    evidence = EvidenceStore(lake(env="prod")._lakehouse, recorder.metadata.payload)
    counts = [run.measured for run in RunHistory(evidence, "silver.orders", UTC).row_counts("check")]
    assert counts == [1001, 1002, 1003, 1000, 1000, 1004]
    # Of prod's, only the first failure. Of dev's, the two before its last seven.
    assert (expired_runs(env="prod"), expired_runs(lakehouse=sandbox.root)) == (1, 3)

    assert lake(env="dev").housekeep(keep_days=30).tables[0].rows_removed == 2
    period = "--from", "2020-01-01", "--to", "2999-01-01", "--contracts", recorder.contracts
    exports = [cli.lakegate("evidence", *period, "--env", env, "--output", tmp_path / env) for env in ("prod", "dev")]
    assert [(each.exit_code, "Retention has removed" in each.stdout) for each in exports] == [(0, False), (3, True)]


def test_retention_removes_only_the_old_rows_that_nothing_depends_on(sandbox, tmp_path):
    long_ago = datetime.now(UTC) - timedelta(days=100)
    recorder = Recorder(sandbox.root, now=long_ago)
    recorder.write_outside("bronze.orders")
    still_held, replayed = (
        recorder.publish("silver.orders", ["bronze.orders"], failing={"min:amount": 2}, batch_id=day) for day in "12"
    )
    replay = recorder.replay("silver.orders", replayed)
    recorder.publish("silver.orders", failing={"min:amount": 900}, blocked=True)
    checks = [recorder.check("silver.orders") for _ in range(9)]
    recorder.event("sent long ago", "pending", "sent")
    recorder.event("undelivered", "pending", "refused")
    recorder.event("latest alert", "sent")
    recorder.event("notice", "sent", kind="notice")
    recorder.save()
    recorder.now = datetime.now(UTC) - timedelta(days=1)
    recent = recorder.publish("silver.orders", ["bronze.orders"])
    recorder.save()
    stray = _aged_with_a_stray_file(recorder.path(PublicationRow.TABLE), long_ago)
    lake = connect(sandbox.spark, EXAMPLE_CONTRACTS, lakehouse=sandbox.root)

    def stored(table, column="run_id"):
        return {value for (value,) in sandbox.rows(table, column)}

    for wrong in (0, -1, 1.5, "30", True):
        with pytest.raises(UsageError, match="whole number"):
            lake.housekeep(keep_days=wrong)
    traced = recorder.cli("trace", "silver.orders", "--version", 1).stdout
    planned = lake.housekeep(keep_days=30, dry_run=True)
    assert sandbox.version("lakegate_runs") == 1

    done = lake.housekeep(keep_days=30)
    assert [table.rows_removed for table in done.tables] == [table.rows_removed for table in planned.tables]
    kept = {run.run_id for run in (still_held, replay, *checks[2:], recent)}
    assert stored("lakegate_results") == kept
    [(removal,)] = sandbox.rows("lakegate_runs", "run_id", "kind = 'housekeep'")
    assert stored("lakegate_runs") == kept | {removal}
    assert stored("lakegate_publications") == {run.run_id for run in (still_held, replayed, replay, recent)}
    assert stored("lakegate_events", "event_id") == {"undelivered", "latest alert", "notice"}
    assert not stray.exists()
    for table in done.tables:
        delta = DeltaTable(sandbox.path(table.table))
        assert (delta.metadata().configuration["delta.appendOnly"], *delta.protocol()[:2]) == ("true", 1, 2)

    assert recorder.cli("trace", "silver.orders", "--version", 1).stdout == traced
    assert recorder.cli("reconcile").exit_code == 0
    audit = recorder.cli("evidence", "--from", long_ago.date(), "--to", "2999-01-01", "--output", tmp_path / "audit")
    assert (audit.exit_code, "Retention has removed" in audit.stdout) == (3, True)


def _aged_with_a_stray_file(table, moment):
    """Makes a table old enough to be vacuumed, and leaves in it a file that no version has."""
    created = str(read_commit(table, 0)["metaData"]["createdTime"])
    first = table / "_delta_log" / f"{0:020}.json"
    first.write_text(first.read_text().replace(created, str(int(moment.timestamp() * 1000))))
    stray = table / "part-stray.parquet"
    stray.write_bytes(b"")
    os.utime(stray, (moment.timestamp(), moment.timestamp()))
    return stray
