"""Polls one connection's runs into the store. The watermark moves only once every page has been recorded."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import Struct

from lakegate.config.orchestration import Provider
from lakegate.errors import UsageError
from lakegate.fabric.client.errors import NoReply, Refused, SecretUnavailable, SignInFailed
from lakegate.orchestration.errors import ProviderError
from lakegate.orchestration.model import TruncatedHistory
from lakegate.orchestration.providers import OrchestrationProvider
from lakegate.orchestration.store import Store, StoreUnavailable
from lakegate.wording import counted, listed

OVERLAP = timedelta(minutes=15)
"""Polls overlap, because a change can be slow to appear in an orchestrator's API, and clocks differ."""
_REFUSALS = {
    401: "The credential was refused (401). It may have expired.",
    403: "This identity may not read the runs (403).",
    404: "Nothing was found there (404). Check the connection's names, and that the service is running.",
    429: "The service kept asking for a pause (429).",
}


class PollResult(Struct, frozen=True, kw_only=True):
    provider: Provider
    env: str
    runs: int
    triggered: int
    error: str | None = None
    missed: tuple[str, ...] = ()
    """A sentence for each pipeline that has runs which can no longer be read."""

    def __str__(self) -> str:
        read = f"{counted(self.runs, 'run')} read, {counted(self.triggered, 'suite')} triggered."
        failed = self.error and f"{f'{read} Then ' if self.runs else ''}the poll failed. {self.error}"
        return " ".join((f"{self.provider} in {self.env}: {failed or read}", *self.missed))


class Poller:
    def __init__(
        self, store: Store, provider: Provider, env: str, source: OrchestrationProvider[Any], log: Callable[[str], None]
    ) -> None:
        self._store = store
        self._key = provider, env
        self._source = source
        self._log = log

    def poll(self, since: datetime | None = None) -> PollResult:
        """`since` reaches further back than the watermark. It cannot skip what has not been read."""
        watermark = self._store.polls.begin(*self._key)
        return self._read(min(watermark - OVERLAP, since or watermark))

    def run_due(self, *, on_timer: bool) -> None:
        self._look_up()
        if watermark := self._store.polls.begin_if_due(*self._key, on_timer=on_timer):
            self._log(str(self._read(watermark - OVERLAP)))

    def _read(self, since: datetime) -> PollResult:
        provider, env = self._key
        began, runs, triggered, reason = datetime.now(UTC), 0, 0, None
        missed: list[str] = []
        try:
            for each in self._source.list_recent_runs(since):
                if isinstance(each, TruncatedHistory):
                    missed += filter(None, [self._store.runs.alert_if_missed(provider, env, each)])
                else:
                    triggered += len(self._store.runs.record(provider, env, each, is_current=True))
                    runs += 1
            self._require_bound_pipelines()
        except StoreUnavailable:
            raise
        except Exception as error:
            self._store.polls.fail(provider, env, reason := classify(error))
        else:
            self._store.polls.succeed(provider, env, began)
        return PollResult(
            provider=provider, env=env, runs=runs, triggered=triggered, error=reason, missed=tuple(missed)
        )

    def _require_bound_pipelines(self) -> None:
        """Bindings go by name, so a renamed pipeline would go unchecked with no sign of it."""
        if missing := self._source.missing_pipelines(self._store.bindings.pipelines(*self._key)):
            raise ProviderError(
                f"There is no pipeline called {listed(missing, 'or')}. Rename or remove each binding of that name."
            )

    def _look_up(self) -> None:
        for known in self._store.runs.take_look_ups(*self._key):
            try:
                run = self._source.fetch_run_detail(known.pipeline, known.run_id)
            except Exception as error:
                self._log(f"Run {known.run_id} of {known.pipeline} could not be looked up. {classify(error)}")
                if isinstance(error, NoReply):
                    return  # Each of the others would wait as long, and keep the next poll from finding the fault.
                continue
            if run:
                self._store.runs.record(*self._key, run, is_current=True)
            if run and run.state.is_final:
                self._store.runs.stop_looking_up(known)


def classify(error: Exception) -> str:
    """Describe an error without the service's own text, which can contain a credential."""
    match error:
        case ProviderError() | NoReply() | UsageError():
            return str(error)
        case SecretUnavailable():
            return "The connection's secret is not set, or cannot be read."
        case SignInFailed():
            return "Signing in to Azure failed. The credential may have expired; `lakegate doctor` says more."
        case Refused():
            return _REFUSALS.get(error.status, f"The service answered with {error.status}.")
    return f"The service's answer could not be used ({type(error).__name__})."
