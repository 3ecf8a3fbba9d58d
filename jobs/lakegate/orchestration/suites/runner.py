"""Builds a `Watcher` that runs its suites on local Spark or in Fabric, depending on where the tables are."""

from collections.abc import Callable
from functools import cache

from lakegate.checks.request import CheckRequest
from lakegate.config.orchestration import Suite, SuiteMode
from lakegate.contracts import Metadata
from lakegate.fabric.client.connection import Connection
from lakegate.fabric.client.secrets import Secrets
from lakegate.fabric.client.sign_in import sign_in
from lakegate.lakehouse.locations import choose_environment
from lakegate.orchestration.model import Trigger
from lakegate.orchestration.providers import Credentials
from lakegate.orchestration.store import open_store
from lakegate.orchestration.suites.fabric import check_once_in_fabric
from lakegate.orchestration.suites.local import check_once_locally
from lakegate.orchestration.watcher import Watcher
from lakegate.results import Status

_JOBS_AT_ONCE = 4


def watch(metadata: Metadata, env: str | None, lakehouse: str | None, log: Callable[[str], None]) -> Watcher:
    """Nothing is started yet, and only a Key Vault that holds the store's URL is contacted."""
    name, environment = choose_environment(metadata, env, lakehouse)
    is_local = bool(environment.locations) and all(location.path for location in environment.locations.values())
    credentials = Credentials(Secrets(), cache(lambda: sign_in(None, log)))

    def run_suite(trigger: Trigger, suite: Suite, save_progress: Callable[[str], None]) -> Status:
        request = CheckRequest(
            tables=suite.tables or None,
            scope=suite.scope,
            mode="hard" if suite.mode is SuiteMode.HARD else "soft",
            env=name,
            parent=trigger.parent,
            run_id=trigger.check_run_id,
            trigger="pipeline",
        )
        seconds = 60 * suite.timeout_minutes
        if is_local:
            return check_once_locally(metadata, request, lakehouse, seconds)
        return check_once_in_fabric(
            Connection.using(credentials.sign_in()),
            metadata,
            request,
            seconds=seconds,
            note=trigger.note,
            save_progress=save_progress,
            progress=lambda message: log(f"{trigger.title}: {message}"),
        )

    store = open_store(metadata, credentials.secrets)
    return Watcher(metadata, store, name, credentials, run_suite, log, 1 if is_local else _JOBS_AT_ONCE)
