"""`lakegate serve` as a process of its own, called by what `deploy/` holds."""

import json
import re
import runpy
import socket
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import pytest
import requests

from lakegate.server.webhooks import EVENTS
from tests.fabric.fixtures import certificate, tenant
from tests.fabric.stand_in.server import Response, Server
from tests.orchestration.fixtures import adf, site
from tests.orchestration.site import ADF_SECRET, ago, binding
from tests.services.processes import lakegate_server, wait_for

__all__ = ["adf", "certificate", "site", "tenant"]
DEPLOY = Path(__file__).parents[2] / "deploy"
ACTIVITIES = {each["name"]: each for each in json.loads((DEPLOY / "adf" / "web-activities.json").read_text())}
MINIMAL_CONTEXT = {"dag": SimpleNamespace(dag_id="load_orders"), "run_id": "minimal", "reason": "task_failure"}


@pytest.fixture
def callback(monkeypatch):
    names = runpy.run_path(str(DEPLOY / "airflow" / "lakegate_callback.py"))
    monkeypatch.setitem(names["report"].__globals__, "PAUSES_SECONDS", (0, 0, 0))
    return SimpleNamespace(**names)


def web_activity_body(**pipeline):
    activity = ACTIVITIES["Tell Lakegate"]["typeProperties"]
    assert activity["url"].endswith(f"{EVENTS}/adf")
    return re.sub(r"@\{pipeline\(\)\.(\w+)\}", lambda match: pipeline[match[1]], activity["body"]["value"])


def pipeline_result(failing):
    """Data Factory's rule: a pipeline ends as its last activity does or, if that was skipped, as the one before it."""
    last, result = "YOUR-LAST-ACTIVITY", "Failed" if "YOUR-LAST-ACTIVITY" in failing else "Succeeded"
    for name, activity in ACTIVITIES.items():
        [dependency] = activity["dependsOn"]
        assert dependency["activity"] == last
        if not {result, "Completed"} & set(dependency["dependencyConditions"]):
            assert not [each for each in ACTIVITIES.values() if "Skipped" in str(each["dependsOn"])]
            break
        last, result = name, "Failed" if name in failing else "Succeeded"
    return result


@pytest.mark.parametrize(
    ("failing", "result"),
    [
        ([], "Succeeded"),
        (["Tell Lakegate"], "Succeeded"),
        (["Read Lakegate secret", "Tell Lakegate"], "Succeeded"),
        (["YOUR-LAST-ACTIVITY"], "Failed"),
    ],
)
def test_with_the_web_activities_a_pipeline_fails_only_if_its_load_does(failing, result):
    assert pipeline_result(failing) == result


def test_the_callback_and_the_web_activity_are_received_and_no_secret_is_logged(site, adf, callback, monkeypatch):
    site.configure(binding("adf"), binding("airflow"), connections=adf.connections)
    adf.put("activity", "Failed")
    log, token = site.folder / "server.log", quote(ADF_SECRET, safe="")
    with lakegate_server(site, log, "--no-poll") as server:
        monkeypatch.setenv("LAKEGATE_URL", f"{server.url}/")
        callback.on_failure(MINIMAL_CONTEXT)
        run = SimpleNamespace(start_date=ago(9), end_date=ago(8))
        callback.on_success({"dag": SimpleNamespace(dag_id="unbound"), "run_id": "full", "dag_run": run})
        body = web_activity_body(DataFactory="adf-prod", Pipeline="load_orders", RunId="activity")
        paths = {
            f"{EVENTS}/adf?token={token}": 200,
            f"{EVENTS}/adf?tokn={token}": 401,
            f"{EVENTS}/adf%3Ftoken={token}": 404,
            f"{EVENTS}/adf&token={token}": 404,
        }
        assert {path: requests.post(server.url + path, body).status_code for path in paths} == paths
        wait_for(lambda: len(site.alerts()) == 2, "both alerts")
        server.terminate()
        server.wait(30)
    assert site.states() == {"minimal": "failed", "full": "succeeded", "activity": "failed"}
    assert site.runs()["unbound", "full"].started_at == ago(9)
    assert f"POST {EVENTS}/adf 401" in log.read_text()
    assert "of-the-tests" not in log.read_text()


@pytest.mark.parametrize(("status", "tries"), [(503, 3), (401, 1)])
def test_the_callback_tries_again_only_if_that_may_help_and_never_raises(site, callback, monkeypatch, status, tries):
    server = Server()
    server.fail("", Response(status), times=9)
    monkeypatch.setenv("LAKEGATE_URL", server.url)
    callback.on_success(MINIMAL_CONTEXT)
    server.close()
    assert len(server.requests) == tries


def test_wrong_usage_is_explained(site):
    site.configure()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, exit_code, words in (
            (("serve", "--port", taken.getsockname()[1]), 3, "Cannot listen on 127.0.0.1"),
            (("poll", "--once"), 2, "nothing to poll"),
            (("poll", "--since", "2026-01-01"), 2, "go with --once"),
            (("poll", "--once", "--since", "lately"), 2, "lately"),
        ):
            result = site.cli(*arguments)
            assert (result.exit_code, words in result.stderr) == (exit_code, True), result.stderr
