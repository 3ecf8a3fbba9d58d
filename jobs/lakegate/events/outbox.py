"""The outbox: it stores undelivered events and retries them, so that each is sent at least once and in order."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, Protocol

from lakegate.errors import LakegateError
from lakegate.events.dedup_key import LastFingerprints
from lakegate.events.dispatcher import Dispatcher, DispatchInProgress
from lakegate.events.message import DeliveryState, EventDelivery, EventKind, Message
from lakegate.wording import counted

_RECORD_AFTER_SECONDS = 1.0
"""A sink that takes longer has its events recorded first, in case the process does not outlive the wait."""
_QUEUED = "Older events are ahead of it."
_IN_FLIGHT = "The sink had not answered yet."


class OutboxState(NamedTuple):
    undelivered: Sequence[EventDelivery] = ()
    """The oldest first."""
    fingerprints: LastFingerprints = {}
    backlogged_sinks: Collection[str] = ()
    """The sinks that have more undelivered events than fit in `undelivered`."""


class OutboxStorage(Protocol):
    """Where deliveries are kept: `DeliveryLog` for the events of runs, and a database row for a pipeline's alert.

    Its methods raise only `LakegateError`.
    """

    def read_state(self) -> OutboxState: ...

    def record(self, deliveries: Sequence[EventDelivery]) -> None: ...

    def retry_advice(self, state: DeliveryState) -> str:
        """A sentence on what happens next to a delivery that is stored in this state."""


class Outbox:
    """Use an instance once. Its methods raise nothing, and report failures through `warn`."""

    def __init__(self, dispatcher: Dispatcher, storage: OutboxStorage, warn: Callable[[str], None]) -> None:
        self._dispatcher = dispatcher
        self._storage = storage
        self._warn = warn
        self._stored: dict[tuple[str, str], EventDelivery] = {}

    def read_state(self) -> OutboxState | None:
        try:
            return self._storage.read_state()
        except LakegateError as error:
            self._warn(f"Earlier events could not be read, so an alert may repeat. {error}")
            return None

    def deliver(
        self, messages: Sequence[Message], state: OutboxState | None = None, after: DispatchInProgress | None = None
    ) -> list[EventDelivery]:
        """Send the undelivered events of `state`, then what `after` has not sent, then `messages`."""
        undelivered, _, backlogged_sinks = state or OutboxState()
        self._stored |= {each.message.key: each for each in undelivered}
        # A new alert must wait for older ones, or the last alert that its owner sees would be out of date.
        waiting = [
            EventDelivery(each, DeliveryState.PENDING, _QUEUED) for each in messages if each.sink in backlogged_sinks
        ]
        queue = [*(each.message for each in undelivered), *(after.messages if after else ())]
        sending = self._dispatcher.start(
            queue + [each for each in messages if each.sink not in backlogged_sinks], after
        )
        if not sending.is_done_within(_RECORD_AFTER_SECONDS):
            so_far = sending.deliveries_so_far(_IN_FLIGHT) + waiting
            self._record([each for each in so_far if each.message.key not in self._stored])
        deliveries = sending.finish() + waiting
        self._record(deliveries)
        self._report(deliveries)
        return deliveries

    def is_lost(self, delivery: EventDelivery) -> bool:
        return delivery.state is not DeliveryState.SENT and delivery.message.key not in self._stored

    def _record(self, deliveries: list[EventDelivery]) -> None:
        if not (changed := [each for each in deliveries if _must_record(each, self._stored.get(each.message.key))]):
            return
        try:
            self._storage.record(changed)
        except LakegateError as error:
            self._warn(f"{counted(len(changed), 'event')} could not be recorded. {error}")
        else:
            self._stored |= {each.message.key: each for each in changed}

    def _report(self, deliveries: list[EventDelivery]) -> None:
        unsent = Counter(
            (each.message.sink, self._explanation(each)) for each in deliveries if each.state is not DeliveryState.SENT
        )
        for (sink, explanation), count in unsent.items():
            self._warn(f"{counted(count, 'event')} did not reach {sink}. {explanation}")

    def _explanation(self, delivery: EventDelivery) -> str:
        if self.is_lost(delivery):
            return f"{delivery.error} With no record, there will be no other try."
        return f"{delivery.error} {self._storage.retry_advice(delivery.state)}"


def _must_record(delivery: EventDelivery, before: EventDelivery | None) -> bool:
    """A retry with an unchanged outcome adds no row. Otherwise the rows would grow quadratically in an outage."""
    if before is not None:
        return delivery.state is not before.state or before.error == _IN_FLIGHT
    return delivery.state is not DeliveryState.SENT or delivery.message.event.kind in (
        EventKind.ALERT,
        EventKind.NOTICE,
    )
