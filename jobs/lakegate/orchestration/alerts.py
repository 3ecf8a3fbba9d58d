"""Sends the alerts about pipelines and suites, which wait in the store, to their owners' routes."""

from collections.abc import Callable, Sequence
from uuid import NAMESPACE_OID, uuid5

from lakegate.config.events import Events
from lakegate.contracts import Metadata
from lakegate.events.alert import Alert
from lakegate.events.dispatcher import Dispatcher
from lakegate.events.message import DeliveryState, EventDelivery
from lakegate.events.outbox import Outbox, OutboxState
from lakegate.fabric.client.secrets import Secrets
from lakegate.orchestration.model import PendingAlert
from lakegate.orchestration.store import Store
from lakegate.orchestration.store.alerts import PendingAlerts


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
        """Send one alert. Return False if none was due."""
        if (pending := self._alerts.take(self._env)) is None:
            return False
        environments = self._metadata.settings.environments
        settings = next((each.events for name, each in environments.items() if name.lower() == pending.env), Events())
        alert = Alert(
            id=str(uuid5(NAMESPACE_OID, f"{pending.key} {pending.created_at}")),
            type=pending.type,
            occurred_at=pending.created_at,
            title=pending.title,
            lines=tuple(pending.detail.splitlines()),
            recipients=self._owners(pending),
        )
        routed = alert.routed(settings)
        stored = _StoredDeliveries(self._alerts, pending, routed)
        self._log(f"{pending.title}. {pending.detail}{'' if routed else ' No route matches this alert.'}")
        if (state := stored.read_state()).undelivered:
            Outbox(Dispatcher(settings, self._metadata.project, self._secrets), stored, self._log).deliver([], state)
        else:
            stored.record([])
        return True

    def _owners(self, pending: PendingAlert) -> tuple[str, ...]:
        """The owners of the suites' tables. A table with no owner selects the default route."""
        metadata = self._metadata
        suites = filter(None, map(metadata.settings.orchestration.suite_named, pending.suites))
        tables = {table for suite in suites for table in suite.tables or metadata.governed}
        return tuple(sorted({metadata.contracts[table].owner or "" for table in tables & metadata.contracts.keys()}))


class _StoredDeliveries:
    """One alert's row as an `OutboxStorage`.

    It is kept in the database, and not in the evidence, so that it commits together with the run that caused it.
    """

    def __init__(self, alerts: PendingAlerts, alert: PendingAlert, routed: dict[str, Alert]) -> None:
        self._alerts = alerts
        self._alert = alert
        self._routed = routed

    def read_state(self) -> OutboxState:
        unsent = (each.to_sink(sink) for sink, each in self._routed.items() if sink not in self._alert.reached)
        return OutboxState([EventDelivery(message, DeliveryState.PENDING) for message in unsent])

    def record(self, deliveries: Sequence[EventDelivery]) -> None:
        sent = (each.message.sink for each in deliveries if each.state is DeliveryState.SENT)
        reached = {*self._alert.reached, *sent}
        self._alerts.record_delivery(self._alert, reached, is_sent=reached >= self._routed.keys())

    def retry_advice(self, state: DeliveryState) -> str:
        return "It will be sent again."
