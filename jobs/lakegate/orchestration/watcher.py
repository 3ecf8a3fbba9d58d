"""Runs the webhook receiver, the pollers, the trigger worker and the alerter in one process."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from threading import Event, Thread
from typing import TypeVar

from msgspec import Struct

from lakegate.config.orchestration import SuiteMode
from lakegate.contracts import Metadata
from lakegate.orchestration.alerts import Alerter
from lakegate.orchestration.background_tasks import BackgroundTask
from lakegate.orchestration.model import Trigger
from lakegate.orchestration.poller import Poller, PollResult
from lakegate.orchestration.providers import Credentials, provider_type
from lakegate.orchestration.receiver import Receiver
from lakegate.orchestration.store import Store, StoreUnavailable
from lakegate.orchestration.trigger_worker import RunSuite, TriggerWorker
from lakegate.results import Status

Result = TypeVar("Result")
_MAX_STEP_SECONDS = 30 * 60


class PollSummary(Struct, frozen=True, kw_only=True):
    """What one `poll --once` did."""

    polls: list[PollResult]
    triggers: list[Trigger]
    exit_code: int


class WatcherHealth(Struct, frozen=True, kw_only=True):
    """It contains no names, because the health route needs no sign-in."""

    store_is_up: bool
    stuck_chores: int
    failing_polls: int = 0

    @property
    def status(self) -> str:
        """`degraded` is an orchestrator's fault, which restarting the server would not fix."""
        return "down" if self.stuck_chores or not self.store_is_up else "degraded" if self.failing_polls else "ok"


class Watcher:
    def __init__(
        self,
        metadata: Metadata,
        store: Store,
        env: str | None,
        credentials: Credentials,
        run_suite: RunSuite,
        log: Callable[[str], None],
        suites_at_once: int = 1,
    ) -> None:
        """It polls, checks and alerts for `env` alone.

        None is a lakehouse that is no environment's. It stands for a project that has no environments. In any other
        project nothing is watched, since a check of that lakehouse would be recorded as an environment's.

        It takes the events of any environment, for the process that shares its store and watches that one.
        """
        settings, env = metadata.settings.orchestration, env and env.lower()
        connected = {
            (provider, its_env): provider_type(provider)(connection, credentials)
            for (provider, its_env), connection in settings.connections.by_key().items()
        }
        self.is_watching = env is not None or not metadata.settings.environments
        self.store = store
        self.receiver = Receiver(store, metadata.settings, credentials.secrets, connected, env)
        self.pollers = {
            (provider, its_env): Poller(store, provider, its_env, source, log)
            for (provider, its_env), source in connected.items()
            if self.is_watching and env in (None, its_env)
        }
        self.trigger_worker = TriggerWorker(store, settings, env, run_suite, log)
        self.alerter = Alerter(store, metadata, credentials.secrets, env, log)
        self._settings = settings
        self._log = log
        self._suites_at_once = suites_at_once if self.is_watching else 0
        self._tasks: list[BackgroundTask] = []

    def run_once(self, since: datetime | None = None) -> PollSummary:
        """Poll every connection, then run the suites and send the alerts that are due."""
        polls = _run_in_parallel([partial(poller.poll, since) for poller in self.pollers.values()])
        self._send_alerts()
        shares = _run_in_parallel([lambda: list(iter(self.trigger_worker.run_next, None))] * self._suites_at_once)
        self._send_alerts()
        triggers = sorted({each.id: each for share in shares for each in share}.values(), key=lambda each: each.id)
        codes = [
            *(Status.ERROR.exit_code for poll in polls if poll.error or poll.missed),
            *map(self._exit_code, triggers),
        ]
        return PollSummary(polls=polls, triggers=triggers, exit_code=max(codes, default=0))

    @contextmanager
    def in_background(self, *, on_timer: bool) -> Iterator[None]:
        """Without `on_timer`, a connection is polled only when an event asks for it."""
        self._tasks = [
            BackgroundTask(
                f"Polling {provider} in {env}", partial(poller.run_due, on_timer=on_timer), _MAX_STEP_SECONDS
            )
            for (provider, env), poller in self.pollers.items()
        ]
        if self.is_watching:
            self._tasks.append(BackgroundTask("Alerting", self.alerter.send_next, _MAX_STEP_SECONDS))
        # A try may wait for an earlier try's job before it runs its own.
        longest = 2 * 60 * max((suite.timeout_minutes for suite in self._settings.suites.values()), default=0)
        for _ in range(self._suites_at_once):
            self._tasks.append(
                BackgroundTask("Starting suites", self.trigger_worker.run_next, longest + _MAX_STEP_SECONDS)
            )
        self.health()  # It opens the store, so that the first events do not wait for the migrations.
        stopping = Event()
        for task in self._tasks:
            task.start(stopping, self._log)
        try:
            yield
        finally:
            stopping.set()

    def health(self) -> WatcherHealth:
        stuck = sum(task.is_stuck for task in self._tasks)
        try:
            polls = self.store.polls.all()
        except StoreUnavailable:
            return WatcherHealth(store_is_up=False, stuck_chores=stuck)
        failing = sum(poll.failures > 0 for poll in polls if (poll.provider, poll.env) in self.pollers)
        return WatcherHealth(store_is_up=True, stuck_chores=stuck, failing_polls=failing)

    def _send_alerts(self) -> None:
        while self.is_watching and self.alerter.send_next():
            pass

    def _exit_code(self, trigger: Trigger) -> int:
        if trigger.status is None:
            return Status.ERROR.exit_code
        suite = self._settings.suite_named(trigger.suite)
        return trigger.status.exit_code if suite and suite.mode is SuiteMode.HARD else 0


def _run_in_parallel(tasks: list[Callable[[], Result]]) -> list[Result]:
    """Unlike an executor's, these threads do not keep an interrupted process alive."""

    def run(task: Callable[[], Result], future: Future[Result]) -> None:
        try:
            future.set_result(task())
        except BaseException as error:
            future.set_exception(error)

    futures: list[Future[Result]] = [Future() for _ in tasks]
    for task, future in zip(tasks, futures, strict=True):
        Thread(target=run, args=(task, future), daemon=True).start()
    return [future.result() for future in futures]
