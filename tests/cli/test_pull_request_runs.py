"""A live check of a pull request is recorded, and changes nothing else."""

import json
from datetime import UTC, datetime, timedelta

import pytest

import lakegate
from lakegate.evidence.tables import ResultRow
from tests.events.project import write_project
from tests.evidence.recorded import Recorder
from tests.support import cli

pytestmark = pytest.mark.slow

PROPOSED = 't: {checks: [{row: "false"}, {name: usual, volume: {within: 10%}}]}'
SINKS = "{sinks: {own: {file: sent.jsonl}}, routes: {default: own}, audit: own, lineage: own}"


def test_it_copies_no_rows_caches_nothing_and_uses_no_sink(sandbox, spark):
    sandbox.write("t", spark.range(3))
    write_project(sandbox.folder, SINKS, PROPOSED)
    (gate := sandbox.folder / "gate.json").write_text('{"affected": ["t"], "scope": ["t"]}')

    def traces():
        names = ("lakegate_quarantine*", "*.json.gz", "sent.jsonl")
        return [any(sandbox.folder.rglob(name)) for name in names]

    options = ("--contracts", sandbox.contracts, "--env", "prod", "--mode", "hard", "--format", "json")
    result = cli.lakegate("check", "--from-gate", gate, *options)
    report = json.loads(result.stdout)
    assert (result.exit_code, report["trigger"], report["tables"][0]["quarantine"]) == (1, "pull-request", None)
    assert sandbox.rows("lakegate_results", "trigger, bad_rows", "status = 'failed'") == [("pull-request", 3)]
    assert traces() == [False] * 3

    lakegate.connect(spark, sandbox.contracts, env="prod").check()
    assert traces() == [True] * 3, "Once merged, the same contracts leave all three."


def test_it_is_no_baseline_and_does_not_push_one_out_of_retention(sandbox, spark):
    sandbox.write("t", spark.range(3))
    lake = sandbox.connect("t: {checks: [{name: usual, volume: {within: 10%}}]}")
    recorder = Recorder(sandbox.root, sandbox.contracts, datetime.now(UTC) - timedelta(days=30))
    for trigger, rows, runs in (("schedule", 3, 3), ("pull-request", 1000, 8)):
        for _ in range(runs):
            recorder.check("t", rows=rows, trigger=trigger)
    recorder.save()

    [volume] = lake.check(trigger="pull-request").tables[0].checks
    assert (volume.status, "of the usual 3 rows" in volume.message) == ("passed", True)
    lake.housekeep(keep_days=1)
    kept = sandbox.rows(ResultRow.TABLE, "trigger, table_rows")
    assert kept == [("pull-request", 3), *[("schedule", 3)] * 3]
