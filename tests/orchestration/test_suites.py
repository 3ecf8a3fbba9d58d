"""From a pipeline's success to a check, by `lakegate poll --once`: through the Jobs API, and on local Spark."""

import json

import pytest
from arro3.core import Array, DataType, Table
from deltalake import DeltaTable, write_deltalake

from lakegate import LakegateError
from lakegate.checks.request import CheckRequest
from lakegate.fabric.client.http import Service
from lakegate.orchestration.errors import NoVerdict
from lakegate.orchestration.store.schema import triggers
from lakegate.orchestration.suites.local import check_once_locally, check_unless_recorded
from lakegate.results import ParentRun, Status
from tests.fabric.project import PROD, Project
from tests.fabric.stand_in.jobs import START
from tests.fabric.stand_in.kernel import Kernel
from tests.fabric.stand_in.server import HANG_UP, Response
from tests.orchestration.site import ProcessKilled, binding, dag_run
from tests.support.sandbox import Sandbox

PARENT = ParentRun(provider="airflow", pipeline="load_orders", run_id="a")
RECORDED = "run_id, status, trigger, parent_provider, parent_pipeline, parent_run_id"
ONE_BAD_ORDER = Table.from_pydict({"order_id": Array([1, None], DataType.int64())})


@pytest.fixture
def loaded(site, airflow, monkeypatch):
    """A load has succeeded, and its tables are in Fabric."""
    monkeypatch.setattr(
        "lakegate.orchestration.suites.runner._JOBS_AT_ONCE", 1
    )  # The stand-in's clock serves one thread.
    site.environment |= PROD
    site.configure(binding("airflow"), connections=airflow.connections)
    airflow.put(dag_run(run_id="a"))


@pytest.fixture
def runner(loaded, tenant, tmp_path):
    runner = Project(tenant, tmp_path / "runner")
    tenant.api.add_item(tenant.workspace, "Notebook", "lakegate_runner")
    tenant.jobs.default_work = runner.answer
    return runner


def poll(site):
    site.let_time_pass(triggers)
    return site.cli("poll", "--once")


@pytest.mark.parametrize(("suite", "mode", "exit_code"), [("orders", "soft", 0), ("daily", "hard", 1)])
def test_a_job_is_given_the_suite_and_its_parent(site, airflow, runner, tenant, suite, mode, exit_code):
    site.configure(binding("airflow", suite=suite), connections=airflow.connections)
    tenant.jobs.default_work = lambda job: runner.answer(job, Status.FAILED)
    first, second = poll(site), poll(site)
    [spec], [trigger] = runner.orders, site.triggers()
    assert (spec.tables, spec.mode, spec.trigger, spec.parent) == ((f"silver.{suite}",), mode, "pipeline", PARENT)
    assert (first.exit_code, second.exit_code) == (exit_code, 0)
    assert first.stdout.splitlines() == [
        "airflow in prod: 1 run read, 1 suite triggered.",
        f"{suite} after load_orders run a: failed (check {trigger.check_run_id})",
    ]


@pytest.mark.parametrize("moment", ["before the request", "after the request", "after the job"])
def test_one_job_runs_wherever_the_process_dies(site, runner, tenant, monkeypatch, moment):
    send = Service.request

    def dying(self, method, path, **arguments):
        is_start = method == "POST" and "jobs/execute" in path
        if is_start and moment == "before the request":
            raise ProcessKilled
        response = send(self, method, path, **arguments)
        if runner.orders or (is_start and moment == "after the request"):
            raise ProcessKilled
        return response

    with monkeypatch.context() as patch:
        patch.setattr(Service, "request", dying)
        patch.setattr("lakegate.fabric.client.jobs.NotebookJob.cancel", lambda job: None)  # The dead cancel nothing.
        with pytest.raises(ProcessKilled):
            poll(site)
    tenant.jobs.seconds = 1000
    assert poll(site).exit_code == 0
    [job], [trigger] = tenant.jobs.all, site.triggers()
    assert (trigger.status, trigger.tries, trigger.check_run_id) == ("passed", 2, job.parameters["run_id"])


@pytest.mark.parametrize(
    ("server", "pattern", "fault", "takes_effect"),
    [
        ("api", START, HANG_UP, True),
        ("api", START, HANG_UP, False),
        ("api", START, Response(403), False),
        ("onelake", r"GET .*/results/.*\.json", Response(403), False),
    ],
)
def test_one_job_runs_when_a_request_or_its_answer_is_lost(site, runner, tenant, server, pattern, fault, takes_effect):
    getattr(tenant, server).fail(pattern, fault, after_handling=takes_effect)
    assert [poll(site).exit_code, poll(site).exit_code] == [0 if takes_effect else 3, 0]
    assert (len(tenant.jobs.all), [trigger.status for trigger in site.triggers()]) == (1, ["passed"])


@pytest.mark.parametrize("end", ["Cancelled", "Failed", "Completed", "with a table missing"])
def test_a_job_that_gives_no_verdict_alerts_and_is_not_started_again(site, runner, tenant, end):
    def work(job):
        if end == "with a table missing":
            return runner.answer(job, change=lambda fields: json.dumps(fields | {"tables": []}).encode())
        return job.end(end)

    tenant.jobs.default_work = work
    assert [poll(site).exit_code, poll(site).exit_code] == [3, 0]
    assert (len(tenant.jobs.all), [trigger.state for trigger in site.triggers()]) == (1, ["failed"])
    assert [alert["title"] for alert in site.alerts()] == ["orders was not checked after load_orders in prod"]


def test_the_runner_notebook_records_the_parent_run(site, loaded, tenant, spark):
    write_deltalake(tenant.onelake.local(f"{tenant.silver.url}/Tables/orders"), ONE_BAD_ORDER)
    tenant.jobs.default_work = Kernel(spark, tenant)
    assert site.cli("deploy").exit_code == 0
    result = poll(site)
    assert result.exit_code == 0, result.stdout
    [trigger] = site.triggers()
    evidence = Sandbox(spark, site.folder)
    evidence.root = tenant.onelake.local(tenant.quality.url)
    assert evidence.rows("lakegate_runs", RECORDED) == [
        (trigger.check_run_id, "failed", "pipeline", "airflow", "load_orders", "a")
    ]


def test_local_spark_records_the_parent_run_and_does_not_check_twice(site, spark):
    lake = Sandbox(spark, site.configure().folder)
    write_deltalake(lake.path("silver.orders"), ONE_BAD_ORDER)
    request = CheckRequest(tables=("silver.orders",), env="prod", parent=PARENT, run_id="check", trigger="pipeline")
    assert check_unless_recorded(spark, site.metadata, request, None) == "failed"
    DeltaTable(lake.path("silver.orders")).delete("order_id IS NULL")
    assert check_unless_recorded(spark, site.metadata, request, None) == "failed"
    assert lake.rows("lakegate_runs", RECORDED) == [("check", "failed", "pipeline", "airflow", "load_orders", "a")]


def test_a_local_check_that_cannot_start_or_takes_too_long_says_so(site, monkeypatch):
    request = CheckRequest(env="prod", run_id="check")
    monkeypatch.setenv("JAVA_HOME", str(site.configure().folder / "no-java"))
    with pytest.raises(NoVerdict, match="was stopped"):
        check_once_locally(site.metadata, request, None, 0.001)
    with pytest.raises(LakegateError, match="Java"):
        check_once_locally(site.metadata, request, None, 120)
