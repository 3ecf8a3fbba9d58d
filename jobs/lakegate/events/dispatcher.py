"""Sends messages to all sinks in parallel, in order for each sink, and within a time limit."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from lakegate.config.events import Events
from lakegate.errors import LakegateError
from lakegate.events.message import DeliveryState, EventDelivery, Message
from lakegate.events.sinks import EventRefused, Sender, SinkContext, SinkUnavailable, open_sender
from lakegate.fabric.client.deadline import Deadline, duration
from lakegate.fabric.client.secrets import Secrets

_MAX_TRIES = 3


class Dispatcher:
    def __init__(self, settings: Events, project: Path, secrets: Secrets | None = None) -> None:
        """`project` is where a file sink's relative path starts."""
        self.settings = settings
        self._context = SinkContext(secrets or Secrets(), project)

    def start(self, messages: Sequence[Message], after: "DispatchInProgress | None" = None) -> "DispatchInProgress":
        """Start sending. Each sink first finishes its part of `after`, and is not sent those messages again."""
        deadline = Deadline(self.settings.wait_seconds)
        queues: dict[str, list[Message]] = {}
        for message in messages:
            queues.setdefault(message.sink, []).append(message)
        workers = {
            sink: _Worker(self.settings, self._context, queue, deadline, after.workers.get(sink) if after else None)
            for sink, queue in queues.items()
        }
        for each in workers.values():
            each.start()
        return DispatchInProgress(messages, workers, deadline)


class DispatchInProgress(NamedTuple):
    messages: Sequence[Message]
    workers: dict[str, "_Worker"]
    deadline: Deadline

    def is_done_within(self, seconds: float) -> bool:
        limit = Deadline(min(seconds, self.deadline.left))
        for each in self.workers.values():
            each.join(limit.left)
        return not any(each.is_alive() for each in self.workers.values())

    def deliveries_so_far(self, unfinished: str) -> list[EventDelivery]:
        """`unfinished` is the error of a message whose sink has neither taken it nor failed."""
        return [delivery for each in self.workers.values() for delivery in each.deliveries(unfinished)]

    def finish(self) -> list[EventDelivery]:
        """Wait until the time limit at most, and return the outcome of every message."""
        self.is_done_within(self.deadline.left)
        return self.deliveries_so_far(f"The sink had not taken it after {duration(self.deadline.seconds)}.")


class _Worker(Thread):
    """Sends one sink's messages. It is a daemon thread, because a DNS lookup or a sign-in has no timeout."""

    def __init__(
        self,
        settings: Events,
        context: SinkContext,
        queue: list[Message],
        deadline: Deadline,
        earlier: "_Worker | None",
    ) -> None:
        super().__init__(name="lakegate-sink", daemon=True)
        self._settings = settings
        self._context = context
        self._queue = queue
        self._deadline = deadline
        self._earlier = earlier
        self._finished: dict[str, EventDelivery] = earlier._finished if earlier else {}
        self._error: str | None = None

    def deliveries(self, unfinished: str) -> list[EventDelivery]:
        finished, error = self._finished.copy(), self._error or unfinished
        return [
            finished.get(each.event.event_id) or EventDelivery(each, DeliveryState.PENDING, error)
            for each in self._queue
        ]

    def run(self) -> None:
        if self._earlier:
            self._earlier.join()
        try:
            self._send_all(open_sender(self._settings, self._queue[0].sink, self._context))
        except LakegateError as error:
            self._error = str(error)
        except Exception as error:  # Its text may hold a URL or a password.
            self._error = f"It could not be sent ({type(error).__name__})."

    def _send_all(self, sender: Sender) -> None:
        batches = deque(sender.batches([each for each in self._queue if each.event.event_id not in self._finished]))
        while batches and not self._deadline.passed:
            batch = batches.popleft()
            try:
                self._send(sender, batch)
            except EventRefused as error:
                if len(batch) == 1:
                    self._finish(batch, DeliveryState.REFUSED, str(error))
                else:  # So that one bad event does not hold back the others.
                    batches.extendleft([message] for message in reversed(batch))
            else:
                self._finish(batch, DeliveryState.SENT)

    def _send(self, sender: Sender, batch: list[Message]) -> None:
        for tries_left in reversed(range(_MAX_TRIES)):
            try:
                return sender.send(batch, self._deadline.left + 1)
            except SinkUnavailable as error:
                if not tries_left or error.retry_in is None or error.retry_in >= self._deadline.left:
                    raise
                self._deadline.pause(error.retry_in)
        return None

    def _finish(self, batch: list[Message], state: DeliveryState, error: str | None = None) -> None:
        self._finished.update({message.event.event_id: EventDelivery(message, state, error) for message in batch})
