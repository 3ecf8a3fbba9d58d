"""Environments that keep their evidence in one lakehouse."""

import json

import pytest

from lakegate.results import Edge
from tests.evidence.manual import manual_queries, query_result
from tests.evidence.recorded import Recorder
from tests.evidence.test_folder import DECEMBER, sheet
from tests.support import cli


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """silver.orders fails in prod, and then passes in dev. `live` is another name for prod's tables."""
    recorder = Recorder(tmp_path_factory.mktemp("shared") / "lake")
    prod = {"locations": {"default": {"path": str(recorder.root)}}}
    dev = {"locations": {"default": {"path": str(recorder.root.parent)}}, "evidence": {"path": str(recorder.root)}}
    recorder.use(lakegate=json.dumps({"environments": {"prod": prod, "live": prod, "dev": dev}}))
    recorder.publish("silver.orders", [Edge(source="bronze.orders", version=4, how="pinned")], environment="live")
    recorder.check("silver.orders", failing={"min:amount": 3}, environment="prod")
    recorder.check("gold.daily_sales")
    own_versions, recorder.versions["silver.orders"] = recorder.versions["silver.orders"], []
    recorder.publish("silver.orders", [Edge(source="scratch.orders", version=9, how="pinned")], environment="dev")
    recorder.check("silver.orders", environment="dev")
    recorder.event("of dev", "sent", environment="dev")
    recorder.versions["silver.orders"] = own_versions
    return recorder.save()


def answer(recorder, env, *words):
    result = cli.lakegate(*words, "--contracts", recorder.contracts, "--env", env, "--format", "json")
    assert result.exit_code == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


def test_an_audit_has_only_its_own_environment(shared, tmp_path):
    manifest = answer(shared, "prod", "evidence", *DECEMBER, "--output", tmp_path)
    assert (manifest["environment"], manifest["other_environments"]) == ("prod", {"dev": 2})
    assert sheet(tmp_path, "runs", "environment") == [("live",), ("prod",), ("",)]
    assert set(sheet(tmp_path, "results", "run_id")) == set(sheet(tmp_path, "runs", "run_id"))
    assert sheet(tmp_path, "inputs", "table", "version", "source") == [("silver.orders", "0", "bronze.orders")]
    assert sheet(tmp_path, "failures", "check", "ended_as") == [("min:amount", "open")]
    assert sheet(tmp_path, "health", "table", "status")[0] == ("silver.orders", "failed")
    assert (len(sheet(tmp_path, "publications", "run_id")), sheet(tmp_path, "alerts", "event_id")) == (1, [])
    assert "The runs of dev, which are in the same evidence tables," in (tmp_path / "index.html").read_text("utf-8")


@pytest.mark.parametrize(("env", "status", "source"), [("prod", "failed", "bronze"), ("dev", "passed", "scratch")])
def test_so_do_history_and_trace(shared, env, status, source):
    assert [run["status"] for run in answer(shared, env, "history", "silver.orders")["runs"]] == [status, "passed"]
    assert answer(shared, env, "trace", "silver.orders")["steps"][0]["inputs"][0]["table"] == f"{source}.orders"


def test_an_audit_of_several_environments_at_once_is_refused(shared, tmp_path):
    result = shared.cli("evidence", *DECEMBER, "--output", tmp_path)
    assert (result.exit_code, "runs of dev, live and prod. Choose one with --env" in result.stderr) == (2, True)


def test_the_manuals_query_has_a_line_for_it(shared):
    query = manual_queries()[0].replace("-- OR environment", "OR environment")
    assert {row[0]: row[2] for row in query_result(shared, query)}["silver.orders"] == "failed"
