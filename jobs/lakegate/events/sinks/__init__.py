"""The kinds of sink. Each is a key of `config.events.Sink`, and a module of that name here with an `open_sink`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from lakegate.config.events import Events
from lakegate.errors import LakegateError
from lakegate.events.message import Message
from lakegate.fabric.client.secrets import Secrets


class SinkContext(NamedTuple):
    secrets: Secrets
    project: Path


class SinkUnavailable(LakegateError):
    """The sink cannot accept events now. `retry_in` is the number of seconds after which it might."""

    def __init__(self, message: str, retry_in: float | None = None) -> None:
        super().__init__(message)
        self.retry_in = retry_in


class EventRefused(LakegateError):
    """The sink works, but will not take these events."""


class Sender(ABC):
    """Sends to one sink. An error's text is stored, so it must quote no URL, secret or free text from the service."""

    def batches(self, messages: Sequence[Message]) -> Iterable[list[Message]]:
        """Group the messages into one list for each call of `send`."""
        return [[message] for message in messages]

    @abstractmethod
    def send(self, batch: list[Message], timeout: float) -> None: ...


def open_sender(settings: Events, name: str, context: SinkContext) -> Sender:
    if (known := settings.sink_named(name)) is None:
        raise SinkUnavailable(f"lakegate.yml no longer has a sink called {name}.")
    [(kind, its_settings)] = settings.sinks[known].given.items()
    sender: Sender = import_module(f"{__name__}.{kind}").open_sink(its_settings, context)
    return sender


def batches_up_to(messages: Sequence[Message], size: Callable[[Message], int], limit: int) -> Iterator[list[Message]]:
    """Split the messages, in order, into batches whose sizes add up to at most `limit`."""
    batch: list[Message] = []
    total = 0
    for message in messages:
        if (total := total + (own := size(message))) > limit and batch:
            yield batch
            batch, total = [], own
        batch.append(message)
    if batch:
        yield batch
