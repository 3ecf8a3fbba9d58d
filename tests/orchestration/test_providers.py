"""Each provider, against a stand-in for its API."""

import re
from pathlib import Path

import pytest

import lakegate
from lakegate.config.orchestration import Connections, Provider
from lakegate.fabric.client.secrets import Secrets
from lakegate.fabric.client.sign_in import sign_in
from lakegate.orchestration.errors import ProviderError
from lakegate.orchestration.providers import Credentials, OrchestrationProvider, provider_type
from tests.fabric.stand_in.server import HANG_UP, Response
from tests.orchestration.site import ago, dag_run
from tests.orchestration.stand_ins import LIST, QUERY


def connected(site, connections):
    site.configure(connections=connections)
    [((provider, _), connection)] = site.metadata.settings.orchestration.connections.by_key().items()
    return provider_type(provider)(connection, Credentials(Secrets(), lambda: sign_in(None, print)))


def states(provider, minutes=60):
    return {run.run_id: run.state for run in provider.list_recent_runs(ago(minutes))}


def test_a_provider_is_its_module_and_its_settings_and_nothing_else_names_it():
    assert Connections.__struct_fields__ == tuple(Provider)
    assert all(issubclass(provider_type(each), OrchestrationProvider) for each in Provider)
    package = Path(lakegate.__file__).parent
    naming = re.compile(r"""Provider\.[A-Z]{3}|["'](adf|airflow)["']|(Adf|Airflow|Fabric)Provider""")
    files = [file.relative_to(package) for file in package.rglob("*.py") if naming.search(file.read_text("utf-8"))]
    assert [file.as_posix() for file in files if file.parent.name != "providers"] == ["config/orchestration.py"]


def test_adf_is_read_through_every_page_and_no_status_is_dropped(site, adf):
    expected = {
        "Queued": "queued",
        "InProgress": "running",
        "Canceling": "running",
        "Cancelled": "cancelled",
        "Succeeded": "succeeded",
        "Failed": "failed",
        "Hibernating": "other",
    }
    for status in expected:
        adf.put(status, status)
    adf.put("old", updated=61)
    provider = connected(site, adf.connections)
    assert states(provider) == {status.lower(): state for status, state in expected.items()}
    assert len(adf.seen(QUERY)) == 4
    run = provider.fetch_run_detail("load_orders", "Failed")
    assert (run.pipeline, run.state, run.updated_at, run.started_at) == ("load_orders", "failed", ago(5), ago(600))


@pytest.mark.parametrize("fault", [Response(429, headers={"Retry-After": 7}), Response(503), Response(401), HANG_UP])
def test_adf_retries_a_transient_fault(site, adf, tenant, fault):
    adf.put("a")
    adf.fail(QUERY, fault)
    assert states(connected(site, adf.connections)) == {"a": "succeeded"}
    assert (7 in tenant.clock.pauses) == (fault.status == 429)


def test_adf_pages_that_go_round_in_a_circle_are_an_error(site, adf):
    adf.fail(QUERY, Response(body={"value": [], "continuationToken": "again"}), times=9)
    with pytest.raises(ProviderError, match="same page"):
        states(connected(site, adf.connections))


@pytest.mark.parametrize("version", [2, 3])
def test_airflow_is_read_by_time_of_change_through_pages_that_are_cut_short(site, airflow, version):
    airflow.version = version
    odd_id = "manual__2026-03-01T00:00:00+00:00 #1?"
    airflow.put(dag_run("success", 3000, 5, run_id="began two days ago"))
    airflow.put(dag_run("failed", run_id=odd_id))
    airflow.put(dag_run("running", end=None, run_id="running"))
    airflow.put(dag_run("queued", None, None, run_id="queued with no time"))
    airflow.put(dag_run("paused", run_id="unknown"))
    airflow.put(dag_run(run_id="old"), updated=61)
    provider = connected(site, airflow.connections)
    expected = {"began two days ago": "succeeded", odd_id: "failed", "running": "running", "unknown": "other"}
    assert states(provider) == expected
    run = provider.fetch_run_detail("load_orders", odd_id)
    assert (run.state, run.attempt, run.updated_at) == ("failed", ago(9), ago(8))


def test_airflow_logs_in_once_and_again_when_its_token_is_refused(site, airflow):
    airflow.put(dag_run(run_id="a"))
    provider = connected(site, airflow.connections)
    assert states(provider) == states(provider) == {"a": "succeeded"}
    assert len(airflow.seen("/auth/token")) == 1
    airflow.tokens.clear()
    airflow.fail(LIST, Response(502))
    assert states(provider) == {"a": "succeeded"}
    assert len(airflow.seen("/auth/token")) == 2


def test_airflow_takes_a_bearer_token_in_place_of_a_user(site, airflow, monkeypatch):
    airflow.put(dag_run(run_id="a"))
    airflow.tokens.add("issued-by-the-host")
    monkeypatch.setenv("HOST_TOKEN", "issued-by-the-host")
    provider = connected(site, {"airflow": {"prod": {"url": f"{airflow.url}/", "token": "env:HOST_TOKEN"}}})
    assert (states(provider), airflow.seen("/auth/token")) == ({"a": "succeeded"}, [])


def test_fabric_is_read_through_every_page_of_every_pipeline(site, tenant):
    orders, daily = (tenant.api.add_item(tenant.workspace, "DataPipeline", name) for name in ("orders", "daily"))
    tenant.api.new_enum_values.append("Paused")
    for status in ("Completed", "Failed", "Cancelled", "Deduped", "Paused"):
        tenant.jobs.add_past(orders, status, ago(5))
    tenant.jobs.add_past(orders, "Completed", ago(61))
    tenant.jobs.add_past(daily, "Completed", ago(5))

    def read(**keys):
        provider = connected(site, {"fabric": {"prod": {"workspace": "Sales Prod", **keys}}})
        runs = list(provider.list_recent_runs(ago(60)))
        assert provider.fetch_run_detail(runs[0].pipeline, runs[0].run_id) == runs[0]
        assert {run.updated_at for run in runs} == {ago(5)}
        return [(run.pipeline, run.state) for run in runs]

    of_orders = [("orders", state) for state in ("succeeded", "failed", "cancelled", "cancelled", "other")]
    assert read() == [*of_orders, ("daily", "succeeded")]
    assert read(pipelines=["DAILY"]) == [("daily", "succeeded")]


def test_a_long_fabric_run_that_is_cancelled_with_no_end_time_is_seen_to_end(site, tenant):
    tenant.api.add_item(tenant.workspace, "DataPipeline", "orders")
    job = {"id": "a", "status": "Cancelled", "startTimeUtc": f"{ago(600):%Y-%m-%dT%H:%M:%S.%f}1", "endTimeUtc": None}
    tenant.api.fail("GET .*/jobs/instances$", Response(body={"value": [job]}))
    assert states(connected(site, {"fabric": {"prod": {"workspace": tenant.workspace}}})) == {"a": "cancelled"}
