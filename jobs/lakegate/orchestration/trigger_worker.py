"""Takes triggers from the store, runs their suites, and retries those that could not run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event, Thread
from typing import Protocol

from msgspec.structs import replace

from lakegate.config.orchestration import Orchestration, Suite
from lakegate.errors import LakegateError, MissingExtra, UsageError
from lakegate.orchestration.errors import NoVerdict
from lakegate.orchestration.model import PendingAlert, Trigger, TriggerState
from lakegate.orchestration.store import Store, StoreUnavailable
from lakegate.orchestration.store.triggers import LEASE, LeaseLost
from lakegate.results import Status

MAX_TRIES = 5
_FIRST_BACKOFF = timedelta(minutes=1)


class RunSuite(Protocol):
    def __call__(self, trigger: Trigger, suite: Suite, save_progress: Callable[[str], None]) -> Status:
        """Check the suite as `trigger.check_run_id`, or find the verdict of an earlier try that did.

        A note is in the store when `save_progress` returns, and comes back as `trigger.note` on later tries.
        """


class TriggerWorker:
    def __init__(
        self, store: Store, settings: Orchestration, env: str | None, run_suite: RunSuite, log: Callable[[str], None]
    ) -> None:
        self._triggers = store.triggers
        self._settings = settings
        self._env = env
        self._run_suite = run_suite
        self._log = log

    def run_next(self) -> Trigger | None:
        """The trigger as this try left it, or None if none is due."""
        if (trigger := self._triggers.take(self._env)) is None:
            return None
        self._log(f"{trigger.title}: starting check {trigger.check_run_id}")
        try:
            trigger = self._process(trigger)
        except LeaseLost as error:
            self._log(f"{trigger.title}: {error}")
        else:
            self._log(str(trigger))
        return trigger

    def _process(self, trigger: Trigger) -> Trigger:
        try:
            with self._lease_renewed(trigger):
                status = self._run(trigger)
        except (LeaseLost, StoreUnavailable):
            raise
        except Exception as error:
            return self._fail_or_retry_later(trigger, error)
        self._triggers.finish(trigger, status)
        return replace(trigger, state=TriggerState.FINISHED, status=status, error=None)

    def _run(self, trigger: Trigger) -> Status:
        if (suite := self._settings.suite_named(trigger.suite)) is None:
            raise UsageError(f"lakegate.yml has no suite called {trigger.suite}.")
        return self._run_suite(trigger, suite, lambda note: self._triggers.save_progress(trigger, note))

    def _fail_or_retry_later(self, trigger: Trigger, error: Exception) -> Trigger:
        reason = str(error) if isinstance(error, LakegateError) else f"Lakegate failed with {type(error).__name__}."
        if trigger.tries < MAX_TRIES and not isinstance(error, NoVerdict | UsageError | MissingExtra):
            self._triggers.retry_later(trigger, _FIRST_BACKOFF * 2 ** (trigger.tries - 1), reason)
            return replace(trigger, state=TriggerState.PENDING, error=reason)
        alert = PendingAlert(
            key=f"trigger/{trigger.id}",
            type="suite_not_checked",
            env=trigger.env,
            title=f"{trigger.suite} was not checked after {trigger.parent.pipeline} in {trigger.env}",
            detail=reason,
            suites=(trigger.suite,),
        )
        self._triggers.fail(trigger, reason, alert)
        return replace(trigger, state=TriggerState.FAILED, error=reason)

    @contextmanager
    def _lease_renewed(self, trigger: Trigger) -> Iterator[None]:
        done = Event()

        def renew() -> None:
            while not done.wait(LEASE.total_seconds() / 6):
                with suppress(StoreUnavailable, LeaseLost):  # Whoever takes over finds the check, and starts no other.
                    self._triggers.renew(trigger)

        renewer = Thread(target=renew, name="lakegate-trigger-lease", daemon=True)
        renewer.start()
        try:
            yield
        finally:
            done.set()
            renewer.join()
