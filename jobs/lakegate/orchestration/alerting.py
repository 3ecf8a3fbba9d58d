"""Sends the store's alerts along the owners' routes."""

from collections.abc import Callable
from uuid import NAMESPACE_OID, uuid5

from lakegate.contracts import Metadata
from lakegate.contracts.events import Events
from lakegate.events.alert import Alert
from lakegate.events.post import Post
from lakegate.fabric.secrets import Secrets
from lakegate.orchestration.model import OwedAlert
from lakegate.orchestration.store import Store


class Alerter:
    def __init__(
        self, store: Store, metadata: Metadata, secrets: Secrets, env: str | None, log: Callable[[str], None]
    ) -> None:
        self._alerts = store.alerts
        self._metadata = metadata
        self._secrets = secrets
        self._env = env
        self._log = log

    def send_next(self) -> bool:
        """False if nothing was due."""
        if (owed := self._alerts.take(self._env)) is None:
            return False
        environments = self._metadata.settings.environments
        settings = next((each.events for name, each in environments.items() if name.lower() == owed.env), Events())
        alert = Alert(
            id=str(uuid5(NAMESPACE_OID, f"{owed.key} {owed.created_at}")),
            type=owed.type,
            occurred_at=owed.created_at,
            title=owed.title,
            lines=tuple(owed.detail.splitlines()),
            recipients=self._owners(owed),
        )
        sinks = alert.routed(settings).keys()
        errors = Post(settings, self._metadata.project, self._secrets).alert(alert, only=sinks - set(owed.reached))
        reached = {*owed.reached, *(sink for sink, error in errors.items() if error is None)}
        self._alerts.settle(owed, reached, is_sent=reached >= sinks)
        self._log(f"{owed.title}. {owed.detail}{'' if sinks else ' No route takes this alert.'}")
        for sink in sorted(sinks - reached):
            self._log(f"The alert has not reached {sink}, and will be sent again. {errors[sink]}")
        return True

    def _owners(self, owed: OwedAlert) -> tuple[str, ...]:
        """Of the tables that the suites name. A table with no owner stands for the default route."""
        metadata = self._metadata
        suites = filter(None, map(metadata.settings.orchestration.suite_named, owed.suites))
        tables = {table for suite in suites for table in suite.tables or metadata.governed}
        return tuple(sorted({metadata.contracts[table].owner or "" for table in tables & metadata.contracts.keys()}))
