"""Handles a webhook call: authenticates the sender, parses the event, finds its environment, and records it."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from lakegate.config.orchestration import NO_ENV, Provider
from lakegate.config.settings import Settings
from lakegate.fabric.client.errors import SecretUnavailable
from lakegate.fabric.client.secrets import Secrets
from lakegate.orchestration.errors import InvalidEvent, Unauthenticated
from lakegate.orchestration.model import ONLY_ATTEMPT, RunUpdate, WebhookEvent, name_problem
from lakegate.orchestration.providers import OrchestrationProvider, provider_type
from lakegate.orchestration.store import Store
from lakegate.wording import listed

_MAX_CLOCK_SKEW = timedelta(days=1)
"""A time far ahead would make every later event look late."""


class WebhookResult(Struct, frozen=True, kw_only=True):
    action: str
    """recorded, polling or ignored."""
    env: str | None = None
    triggered: tuple[str, ...] = ()


class Receiver:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        secrets: Secrets,
        connected: Mapping[tuple[Provider, str], OrchestrationProvider[Any]],
        env: str | None,
    ) -> None:
        self._store = store
        self._settings = settings.orchestration
        self._environments = [name.lower() for name in settings.environments]
        self._secrets = secrets
        self._connected = connected
        self._env = env

    def receive(
        self, provider: Provider, payload: bytes, headers: Mapping[str, str], query: Mapping[str, str]
    ) -> WebhookResult:
        """Once this returns, what the event asks for is in the store. If it raises, nothing is."""
        self._authenticate(provider, payload, headers, query)
        event = provider_type(provider).parse_event(payload, headers)
        if event.run:
            return self._record(provider, event, event.run)
        envs = [env for kind, env in self._connected if kind is provider and event.asks_for_poll]
        for env in envs:
            self._store.polls.request(provider, env)
        return WebhookResult(action="polling" if envs else "ignored")

    def _authenticate(
        self, provider: Provider, payload: bytes, headers: Mapping[str, str], query: Mapping[str, str]
    ) -> None:
        vault_error = None
        for name in self._settings.secrets_of(provider):
            try:
                if provider_type(provider).is_authentic(payload, headers, query, self._secrets.reveal(name)):
                    return
            except SecretUnavailable as error:
                vault_error = error if name.vault else vault_error
        # The sender's secret may be valid, and it retries only if the response says that the server is at fault.
        raise vault_error or Unauthenticated("The secret or the signature is missing, wrong or stale.")

    def _record(self, provider: Provider, event: WebhookEvent, run: RunUpdate) -> WebhookResult:
        env = self._env_of(provider, event)
        for field, name in (("pipeline", run.pipeline), ("run id", run.run_id), ("environment", env)):
            if problem := name_problem(name):
                raise InvalidEvent(f"The {field} {problem}.")
        if self._environments and env not in (*self._environments, NO_ENV):
            # No process could ever check or alert for it.
            raise InvalidEvent(f"The environment is one of {listed(self._environments, 'or')}.")
        if max(run.updated_at, run.attempt) > datetime.now(UTC) + _MAX_CLOCK_SKEW:
            raise InvalidEvent("The run's time is more than a day ahead.")
        connected = self._connected.get((provider, env))
        if connected and connected.name and event.sender and event.sender.lower() != connected.name.lower():
            raise InvalidEvent(f"The event comes from another orchestrator than that of {env}.")
        look_up = event.needs_look_up and connected is not None
        if look_up and not run.state.is_final:
            # The poll will name this attempt by its true start, which must not look earlier than this.
            run = replace(run, attempt=ONLY_ATTEMPT)
        triggered = self._store.runs.record(provider, env, run, look_up=look_up)
        return WebhookResult(action="recorded", env=env, triggered=tuple(triggered))

    def _env_of(self, provider: Provider, event: WebhookEvent) -> str:
        if named := (event.env or "").strip().lower() or self._env:
            return named
        names = {env: each.name for (kind, env), each in self._connected.items() if kind is provider}
        senders = {env for env, name in names.items() if name and name.lower() == (event.sender or "").lower()}
        bound = {binding.env.lower() for binding in self._settings.bindings if binding.provider is provider}
        candidates = senders or {*names, *bound}
        return candidates.pop() if len(candidates) == 1 else NO_ENV
