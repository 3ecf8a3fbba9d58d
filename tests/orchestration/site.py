"""A project with two suites, its store, and the events that orchestrators send to it."""

import hmac
import json
import time
from datetime import UTC, datetime, timedelta

import yaml

from lakegate.config.orchestration import Provider
from lakegate.contracts import load_metadata
from lakegate.fabric.client.secrets import Secrets
from lakegate.fabric.client.sign_in import sign_in
from lakegate.orchestration.providers import Credentials
from lakegate.orchestration.store import open_store
from lakegate.orchestration.watcher import Watcher
from lakegate.results import Status
from tests.support import cli

ADF_SECRET = "adf+secret/of-the-tests"
AIRFLOW_SECRET = "airflow-secret-of-the-tests"
SECRETS = {"LAKEGATE_ADF_SECRET": ADF_SECRET, "LAKEGATE_AIRFLOW_SECRET": AIRFLOW_SECRET}
REGISTRY = {
    "silver.orders": {"owner": "sales@example.com", "columns": {"order_id": {"not_null": True}}},
    "silver.daily": {"min_rows": 1},
}
SUITES = {"orders": {"tables": ["silver.orders"]}, "daily": {"tables": ["silver.daily"], "mode": "hard"}}
ALERTS = {
    "sinks": {"sales": {"file": "sales.jsonl"}, "rest": {"file": "rest.jsonl"}},
    "routes": {"sales@example.com": "sales", "default": "rest"},
}
_CLOCK = {}


def ago(minutes):
    """Counted from the start of the test, so that one time can be named twice."""
    return _CLOCK["start"] - timedelta(minutes=minutes)


def binding(provider, pipeline="load_orders", suite="orders", env="prod"):
    return {"provider": provider, "pipeline": pipeline, "env": env, "suite": suite}


def dag_run(state="success", start=9, end=8, dag_id="load_orders", run_id="scheduled__2026-03-01T00:00:00+00:00"):
    """`start` and `end` are minutes ago."""
    start, end = (None if minutes is None else ago(minutes).isoformat() for minutes in (start, end))
    return {"dag_id": dag_id, "dag_run_id": run_id, "state": state, "start_date": start, "end_date": end}


def signed(body, secret=AIRFLOW_SECRET, age=0):
    timestamp = str(int(time.time() - age))
    digest = hmac.new(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hexdigest()
    return {"x-lakegate-timestamp": timestamp, "x-lakegate-signature": f"sha256={digest}"}


def proof(provider, body):
    return signed(body) if provider == "airflow" else {"x-lakegate-token": ADF_SECRET}


def send_event(watcher, provider, event):
    """The suites that an event triggers."""
    body = json.dumps(event).encode()
    return list(watcher.receiver.receive(Provider(provider), body, proof(provider, body), {}).triggered)


class Site:
    def __init__(self, folder):
        _CLOCK["start"] = datetime.now(UTC)
        self.folder = folder
        self.contracts = folder / "contracts"
        self.environment = {"locations": {"default": {"path": "lake"}}, "events": ALERTS}
        self.log = []
        self.checked = []
        self.stores = []
        self.contracts.mkdir(exist_ok=True)
        (folder / "lake").mkdir(exist_ok=True)
        (self.contracts / "table_registry.yml").write_text(yaml.safe_dump({"tables": REGISTRY}))

    def configure(self, *bindings, **keys):
        settings = {
            "environments": {"prod": self.environment, "dev": {"locations": {"default": {"path": "lake"}}}},
            "orchestration": {"suites": SUITES, "bindings": list(bindings)} | keys,
        }
        (self.contracts / "lakegate.yml").write_text(yaml.safe_dump(settings))
        self.metadata = load_metadata(self.contracts)
        self.store = self.another_store()
        return self

    def another_store(self):
        self.stores.append(open_store(self.metadata))
        return self.stores[-1]

    def watcher(self, run_suite=None, env="prod"):
        """As in another process. Unless it is given `run_suite`, a suite passes, and is noted in `checked`."""

        def passing(trigger, suite, save_progress):
            self.checked.append(trigger)
            return Status.PASSED

        credentials = Credentials(Secrets(), lambda: sign_in(None, print))
        return Watcher(self.metadata, self.another_store(), env, credentials, run_suite or passing, self.log.append)

    def cli(self, *arguments):
        return cli.lakegate(*arguments, "--contracts", self.contracts, "--env", "prod")

    def states(self):
        return {run_id: run.state for (_, run_id), run in self.runs().items()}

    def runs(self):
        return {(run.pipeline, run.run_id): run for run in self.store.runs.recent(10_000)}

    def triggers(self):
        return [trigger for run in self.runs().values() for trigger in run.triggers]

    def alerts(self, sink="sales"):
        file = self.folder / f"{sink}.jsonl"
        return [json.loads(line) for line in file.read_text().splitlines()] if file.is_file() else []

    def let_time_pass(self, table, column="due_at"):
        """Whatever waits on this column has waited a day."""
        with self.store.database.transaction() as connection:
            waiting = table.c[column].is_not(None)
            connection.execute(table.update().where(waiting).values({column: ago(24 * 60)}))

    def close(self):
        for store in self.stores:
            store.database.close()


class ProcessKilled(BaseException):
    """Nothing catches it, so the store is left as by a process that was killed at that point."""
