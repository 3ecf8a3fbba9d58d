"""The store on a real PostgreSQL, under real server processes."""

import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Lock
from uuid import uuid4

import psycopg
import pytest
import requests
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from lakegate.config.orchestration import Provider
from lakegate.orchestration.store import StoreUnavailable
from lakegate.orchestration.store.schema import TABLES
from tests.fabric.project import PROD, Project
from tests.fabric.stand_in.jobs import START
from tests.orchestration.site import ago, binding, dag_run, proof
from tests.services.processes import free_port, lakegate_server, programs, running, wait_for

pytestmark = pytest.mark.services
PASSWORD = "password-of-the-store"


class Postgres:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self._programs = programs("LAKEGATE_TEST_POSTGRES", "postgres")
        self._running = ExitStack()
        self._as = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            self._as["user"] = "nobody"
        initdb = [self._programs / "initdb", "data", "--username=lakegate", "--auth=trust", "--no-sync", "-E", "UTF8"]
        subprocess.run([*initdb, "--locale=C"], check=True, stdout=subprocess.DEVNULL, **self._as)

    def url(self, database):
        return f"postgresql://lakegate:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def start(self):
        command = [self._programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]
        self._running.enter_context(
            running([*command, "-c", "timezone=Pacific/Auckland"], self.folder / "log", signal.SIGINT, **self._as)
        )
        ready = [self._programs / "pg_isready", "--quiet", "-h", "127.0.0.1", "-p", str(self.port)]
        wait_for(lambda: subprocess.run(ready, check=False).returncode == 0, "PostgreSQL")

    def stop(self):
        self._running.close()


@pytest.fixture(scope="module")
def postgres():
    # Not under pytest's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="lakegate-postgres-") as folder:
        server = Postgres(Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop()


@pytest.fixture
def database(postgres, site, monkeypatch):
    name = f"store_{uuid4().hex}"
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    monkeypatch.setenv("LAKEGATE_DATABASE_URL", postgres.url(name))
    return postgres.url(name)


def post(url, provider, event, session=requests):
    body = json.dumps(event).encode()
    headers = proof(provider, body)
    return session.post(f"{url}/api/v1/orchestration/events/{provider}", data=body, headers=headers, timeout=60)


def histories():
    """Each run's events in their true order, by provider, pipeline and run id."""
    stories = (
        [("running", 50, None), ("success", 50, 40)],
        [("running", 50, None), ("failed", 50, 40)],
        [("running", 50, None), ("success", 50, 40), ("running", 30, None), ("success", 30, 20)],
        [("running", 50, None), ("failed", 50, 40), ("running", 30, None), ("success", 30, 20)],
        [("running", 50, None), ("success", 50, 40), ("running", 30, None)],
    )
    for number in range(40):
        for shift, dag in enumerate(("load_orders", "load_daily")):  # Both DAGs use the same run ids.
            story = stories[(number + shift) % len(stories)]
            yield "airflow", dag, f"run_{number}", [dag_run(*step, dag, f"run_{number}") for step in story]
        steps = enumerate(("Queued", "InProgress", "Failed" if number % 4 == 0 else "Succeeded"))
        run = {"pipelineName": "copy_orders", "runId": f"adf-{number}"}
        events = [run | {"status": status, "lastUpdated": ago(9 - step).isoformat()} for step, status in steps]
        yield "adf", "copy_orders", f"adf-{number}", events


def test_1000_shuffled_events_from_20_clients_into_two_servers(site, database, tenant, tmp_path, monkeypatch):
    monkeypatch.setattr("tests.fabric.stand_in.model.PAGE_SIZE", 100)
    monkeypatch.setattr(tenant.api, "audit", lambda *_: None)  # It is slow, and other tests audit the same requests.
    suites = {"load_orders": ["daily", "orders"], "load_daily": ["daily"], "copy_orders": ["orders"]}
    site.environment |= PROD | {"fabric": {"keep_days": 0}}
    providers = {"load_orders": "airflow", "load_daily": "airflow", "copy_orders": "adf"}
    site.configure(*(binding(providers[name], name, suite) for name in suites for suite in suites[name]))
    started = instant_jobs(tenant, tmp_path / "runner")
    events, states, successes, failures = [], {}, Counter(), 0
    for provider, pipeline, run_id, history in histories():
        events += [(provider, event) for event in history]
        said = [(event.get("state") or event["status"]).lower().replace("success", "succeeded") for event in history]
        states[pipeline, run_id] = said[-1]
        successes.update([(pipeline, run_id, suite) for suite in suites[pipeline]] * said.count("succeeded"))
        failures += said.count("failed")
    chance = random.Random(9)
    events += chance.choices(events, k=1000 - len(events))
    chance.shuffle(events)

    with ExitStack() as stack, ThreadPoolExecutor(20) as clients:
        # Both find an empty database, and race to create its tables.
        logs = [tmp_path / f"server-{number}.log" for number in range(2)]
        servers = list(clients.map(lambda log: stack.enter_context(lakegate_server(site, log)), logs))

        def client(number):
            with requests.Session() as session:
                return [post(servers[number % 2].url, *event, session) for event in events[number::20]]

        answers = [answer for share in clients.map(client, range(20)) for answer in share]
        assert Counter(answer.status_code for answer in answers) == {200: 1000}
        wait_for(lambda: all(trigger.state in ("finished", "failed") for trigger in site.triggers()), "the suites")
        wait_for(lambda: len(alerted(site)) >= failures, "the alerts")

    triggers = site.triggers()
    assert {key: run.state for key, run in site.runs().items()} == states
    assert Counter((each.parent.pipeline, each.parent.run_id, each.suite) for each in triggers) == successes
    assert sum(len(answer.json()["triggered"]) for answer in answers) == successes.total() == 150
    assert Counter(started) == Counter(trigger.check_run_id for trigger in triggers)
    assert {(trigger.status, trigger.tries) for trigger in triggers} == {("passed", 1)}
    assert len(alerted(site)) == failures
    assert all(
        len({alert["id"] for alert in site.alerts(sink)}) == len(site.alerts(sink)) for sink in ("sales", "rest")
    )
    assert all("starting check" in log.read_text() for log in logs)


def instant_jobs(tenant, folder):
    """The servers keep real time, so the runner's jobs end as they start. Returns the run ids that they are given."""
    started, runner, one_at_a_time = [], Project(tenant, folder), Lock()
    respond = tenant.api.respond

    def respond_and_work(request):
        with one_at_a_time:
            response = respond(request)
            if request.matches(START):
                started.append(tenant.jobs.all[-1].parameters["run_id"])
                tenant.clock.on_tick()
                del tenant.jobs.all[:-50]  # Each start reads the whole history.
        response.headers["Retry-After"] = 1
        return response

    tenant.api.add_item(tenant.workspace, "Notebook", "lakegate_runner")
    tenant.jobs.seconds, tenant.jobs.default_work, tenant.api.respond = 0, runner.answer, respond_and_work
    return started


def alerted(site):
    return {alert["id"] for sink in ("sales", "rest") for alert in site.alerts(sink)}


def test_the_migrations_build_the_schema(site, database):
    with site.configure().store.database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "lakegate_version"})
        assert compare_metadata(context, TABLES) == []


def test_a_lock_that_is_never_released_ends_in_an_error(site, database, monkeypatch):
    monkeypatch.setattr("lakegate.orchestration.store.database.WAIT_SECONDS", 1)
    site.configure().store.polls.begin(Provider.ADF, "prod")
    with psycopg.connect(database) as other:
        other.execute("SELECT * FROM polls FOR UPDATE")
        began = time.monotonic()
        with pytest.raises(StoreUnavailable, match="lock timeout"):
            site.store.polls.fail(Provider.ADF, "prod", "No answer.")
    assert time.monotonic() - began < 20


def test_a_store_that_is_down_gives_503_until_it_is_back(site, database, postgres, tmp_path):
    site.configure()
    with lakegate_server(site, tmp_path / "server.log") as server:
        assert post(server.url, "airflow", dag_run(run_id="before")).status_code == 200
        postgres.stop()
        try:
            refused = post(server.url, "airflow", dag_run(run_id="during"))
            assert (refused.status_code, requests.get(f"{server.url}/health").status_code) == (503, 503)
        finally:
            postgres.start()
        assert post(server.url, "airflow", dag_run(run_id="after")).status_code == 200
        assert requests.get(f"{server.url}/health").json()["status"] == "ok"
    assert {run_id for _, run_id in site.runs()} == {"before", "after"}
    assert PASSWORD not in (tmp_path / "server.log").read_text() + refused.text
