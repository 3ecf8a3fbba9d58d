"""The `lakegate events` commands: list, send or drop undelivered events, and test the sinks. None needs Spark."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Self

from msgspec.structs import replace

from lakegate.caller import current_user
from lakegate.config.events import Events, addresses_in
from lakegate.contracts import Metadata
from lakegate.errors import LakegateError, UsageError
from lakegate.events.alert import Alert
from lakegate.events.audit import AuditRecord
from lakegate.events.delivery_log import DeliveryLog
from lakegate.events.dispatcher import Dispatcher
from lakegate.events.message import DeliveryState, Event, EventDelivery, Message, addressed
from lakegate.events.missed_schedule import schedule_alerts
from lakegate.events.notices import notices
from lakegate.events.outbox import Outbox, OutboxState
from lakegate.evidence.access import open_records
from lakegate.evidence.records import Records
from lakegate.lakehouse.locations import choose_environment
from lakegate.wording import did_you_mean

UNDELIVERED = (DeliveryState.PENDING, DeliveryState.REFUSED)


class EventAdmin:
    def __init__(
        self,
        metadata: Metadata,
        env: str | None,
        settings: Events,
        records: Callable[[], Records],
        warn: Callable[[str], None],
    ) -> None:
        self._metadata = metadata
        self._env = env
        self._settings = settings
        self._records = records
        self._warn = warn

    @classmethod
    def of(cls, metadata: Metadata, env: str | None, warn: Callable[[str], None], seconds: int | None = None) -> Self:
        """`seconds` overrides the environment's `wait_seconds`."""
        name, environment = choose_environment(metadata, env, None)
        if name is None:
            raise UsageError("Events belong to an environment, and lakegate.yml has none.")
        settings = replace(environment.events, wait_seconds=seconds or environment.events.wait_seconds)
        return cls(metadata, name, settings, partial(open_records, metadata, name, None), warn)

    def deliveries(
        self, states: Sequence[DeliveryState], sink: str | None, limit: int | None = None
    ) -> list[EventDelivery]:
        """The newest first. A sink that is no longer in the settings can still be named."""
        if (
            sink
            and not self._settings.sink_named(sink)
            and not self._delivery_log.deliveries(tuple(DeliveryState), sink, 1)
        ):
            raise UsageError(f"{self._env} has no sink called {sink}.{did_you_mean(sink, self._settings.sinks)}")
        return self._delivery_log.deliveries(states, sink, limit)

    def send(self, sink: str | None, refused_too: bool) -> list[EventDelivery]:
        """Send every undelivered event, the change notices that are due, and an alert if the schedule has stopped."""
        undelivered = self.deliveries(UNDELIVERED if refused_too else [DeliveryState.PENDING], sink)[::-1]
        fingerprints, now = self._delivery_log.read_state().fingerprints, datetime.now(UTC)
        due = list(notices(self._metadata.contracts, self._env, self._settings, fingerprints, now.date()))
        due += schedule_alerts(self._metadata, self._env, self._settings, self._records(), fingerprints, now)
        wanted = [each for each in due if not sink or each.sink.lower() == sink.lower()]
        return self._outbox().deliver(wanted, OutboxState(undelivered))

    def drop(self, sink: str, reason: str, refused_only: bool) -> list[EventDelivery]:
        """Give up on a sink's undelivered events. They stay on record, with who dropped them and why."""
        if not reason.strip():
            raise UsageError("Dropping events needs a reason, which is recorded with them.")
        note = f"Dropped by {current_user()}: {reason}"
        undelivered = self.deliveries([DeliveryState.REFUSED] if refused_only else UNDELIVERED, sink)
        if dropped := [EventDelivery(each.message, DeliveryState.DROPPED, note) for each in undelivered]:
            self._delivery_log.record(dropped)
        return dropped

    def test(self, to: str | None) -> list[EventDelivery]:
        """Send a test event to each sink of alerts or audit events, and record nothing.

        Lineage sinks get none, because any event would add a job to their graph.
        """
        settings = self._settings
        if to and not addresses_in([to]):
            raise UsageError("--to takes an e-mail address.")
        lines = (f"{current_user()} is trying out the sinks of {self._env}. Nothing is wrong.",)
        alert = Alert(type="test", title="A test from Lakegate", lines=lines, recipients=(to,) if to else ())
        record = AuditRecord(event_type="test", actor=current_user(), environment=self._env, operation="test")
        messages: list[Message] = [
            alert.to_sink(sink) for sink in settings.sinks_among(sum(settings.routes.values(), ()))
        ]
        messages += addressed([record.event()], settings.sinks_among(settings.audit))
        if not messages:
            raise UsageError(f"{self._env} sends no alerts or audit events. Give it `events:` in lakegate.yml.")
        return self._dispatcher.start(messages).finish()

    def audit_or_refuse(self, event: Event) -> None:
        """Raise unless the audit event is either sent or recorded."""
        if sinks := self._settings.sinks_among(self._settings.audit):
            outbox = self._outbox()
            if all(map(outbox.is_lost, outbox.deliver(addressed([event], sinks)))):
                raise LakegateError("Nothing is shown, since its audit event could be neither sent nor recorded.")

    @cached_property
    def _delivery_log(self) -> DeliveryLog:
        return DeliveryLog(self._records(), self._env)

    @cached_property
    def _dispatcher(self) -> Dispatcher:
        return Dispatcher(self._settings, self._metadata.project)

    def _outbox(self) -> Outbox:
        return Outbox(self._dispatcher, self._delivery_log, self._warn)
