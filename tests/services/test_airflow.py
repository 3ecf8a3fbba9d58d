"""A real Airflow 3, a real server and real Spark: from a DAG's callback, or from a poll, to the evidence."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from secrets import token_hex

import pytest
import requests
from arro3.core import Array, DataType, Table
from deltalake import write_deltalake

from tests.orchestration.site import binding
from tests.services.processes import free_port, lakegate_server, programs, running, wait_for
from tests.support.sandbox import Sandbox

pytestmark = [pytest.mark.services, pytest.mark.spark]
CALLBACK = Path(__file__).parents[2] / "deploy" / "airflow" / "lakegate_callback.py"
PASSWORD = "password-of-the-test"
# Neither task needs a worker, whose first call to Airflow is slow enough to fail on a busy machine.
DAGS = """
from datetime import timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, task
from lakegate_callback import on_failure, on_success

callbacks = {"on_success_callback": on_success, "on_failure_callback": on_failure}

with DAG("load_orders", **callbacks):
    EmptyOperator(task_id="load")

with DAG("load_daily", dagrun_timeout=timedelta(seconds=1), **callbacks):

    @task(pool="a pool that never has room")
    def load(): ...

    load()
"""
QUICK_SPARK = "--master local[2] --driver-java-options -XX:TieredStopAtLevel=1 pyspark-shell"


@contextmanager
def airflow(airflow_home, port, lakegate_url):
    """Not `airflow standalone`, whose log servers listen on every interface."""
    folder, url = programs("LAKEGATE_TEST_AIRFLOW", "airflow"), f"http://127.0.0.1:{port}"
    (airflow_home / "dags").mkdir(parents=True)
    (airflow_home / "dags" / "loads.py").write_text(DAGS)
    shutil.copy(CALLBACK, airflow_home / "dags")
    (airflow_home / "simple_auth_manager_passwords.json.generated").write_text(json.dumps({"admin": PASSWORD}))
    settings = {
        "API__BASE_URL": url,
        "API__MAXIMUM_PAGE_LIMIT": "2",
        "API_AUTH__JWT_SECRET": token_hex(64),
        "CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
        "CORE__EXECUTION_API_SERVER_URL": f"{url}/execution/",
        "CORE__LOAD_EXAMPLES": "False",
        "CORE__PARALLELISM": "1",
        "DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "3600",
        "METRICS__OTEL_ON": "False",
        "METRICS__STATSD_ON": "False",
        "SENTRY__SENTRY_ON": "False",
        "TRACES__OTEL_ON": "False",
        "USAGE_DATA_COLLECTION__ENABLED": "False",
    }
    variables = {
        **{name: os.environ[name] for name in ("HOME", "LAKEGATE_AIRFLOW_SECRET", "no_proxy") if name in os.environ},
        **{f"AIRFLOW__{name}": value for name, value in settings.items()},
        "AIRFLOW_HOME": str(airflow_home),
        "DO_NOT_TRACK": "1",
        "LAKEGATE_URL": lakegate_url,
        "PATH": f"{folder}{os.pathsep}{os.defpath}",
        "SCARF_ANALYTICS": "false",
    }
    subprocess.run([folder / "airflow", "db", "migrate"], env=variables, check=True)
    with ExitStack() as stack:
        api_server = f"api-server --apps core --host 127.0.0.1 --port {port}"
        for part in (api_server, "scheduler --skip-serve-logs", "dag-processor"):
            command = [folder / "airflow", *part.split()]
            stack.enter_context(running(command, airflow_home / f"{command[1]}.log", env=variables, cwd=airflow_home))
        yield Api(url)


class Api:
    def __init__(self, url):
        self._dags = f"{url}/api/v2/dags"
        self._session = requests.Session()

        def log_in():
            with suppress(requests.ConnectionError):
                return requests.post(f"{url}/auth/token", json={"username": "admin", "password": PASSWORD}).json()

        self._session.headers["Authorization"] = f"Bearer {wait_for(log_in, 'Airflow')['access_token']}"

    def start(self, dag_id, run_id):
        wait_for(lambda: self._session.get(f"{self._dags}/{dag_id}").ok, "the DAG to be parsed")
        run = {"dag_run_id": run_id, "logical_date": None}
        response = self._session.post(f"{self._dags}/{dag_id}/dagRuns", json=run)
        assert response.ok, response.text


def test_a_callback_starts_a_check_and_a_poll_finds_the_run_whose_callback_was_lost(site, tmp_path, monkeypatch):
    airflow_home, port, our_port, reported = (
        tmp_path / "airflow",
        free_port(),
        free_port(),
        "manual__2026-03-01T00:00:00+00:00",
    )
    monkeypatch.setenv("LAKEGATE_AIRFLOW_PASSWORD", PASSWORD)
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", os.environ.get("PYSPARK_SUBMIT_ARGS", QUICK_SPARK))
    connections = {"airflow": {"prod": {"url": f"http://127.0.0.1:{port}", "username": "admin"}}}
    site.configure(binding("airflow"), binding("airflow", "load_daily"), connections=connections)
    lake = Sandbox(None, tmp_path)
    write_deltalake(lake.path("silver.orders"), Table.from_pydict({"order_id": Array([1, None], DataType.int64())}))

    def lost_tries():
        return sum(log.read_text().count("Lakegate was not told") for log in airflow_home.glob("logs/**/loads.py.log"))

    def poll():
        result = site.cli("poll", "--once", "--format", "json")
        assert result.exit_code == 0, result.stdout + result.stderr
        return json.loads(result.stdout)

    with airflow(airflow_home, port, f"http://127.0.0.1:{our_port}") as api:
        api.start("load_orders", "lost")
        wait_for(lambda: lost_tries() >= 3, "the callback to give up, as no server listens")
        with lakegate_server(site, tmp_path / "server.log", "--no-poll", "--port", str(our_port)):
            api.start("load_orders", reported)
            api.start("load_daily", reported)  # It times out, which may bring no callback. The poll finds that too.
            wait_for(lambda: [each for each in site.triggers() if each.state == "finished"], "the callback's check")
            assert site.states().keys() == {reported}
            assert site.store.polls.all()[0].attempted_at is None
            first, second = poll(), poll()
            wait_for(lambda: all(each.state == "finished" for each in site.triggers()), "both checks")

    assert [(each["runs"], each["triggered"]) for each in first["polls"] + second["polls"]] == [(3, 1), (3, 0)]
    recorded = lake.rows("lakegate_runs", "parent_run_id, run_id, status, trigger, parent_provider, parent_pipeline")
    checks = {each.parent.run_id: each.check_run_id for each in site.triggers()}
    assert recorded == [
        (run, checks[run], "failed", "pipeline", "airflow", "load_orders") for run in ("lost", reported)
    ]
    assert [each["title"] for each in site.alerts() if "load_" in each["title"]] == ["load_daily failed in prod"]
