"""An event, a message that addresses it to one sink, and the outcome of that delivery."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from msgspec import Struct, json, to_builtins


class EventKind(StrEnum):
    LINEAGE = "lineage"
    AUDIT = "audit"
    ALERT = "alert"
    NOTICE = "notice"


class DeliveryState(StrEnum):
    PENDING = "pending"
    """The sink has not received it. Every run tries again."""
    REFUSED = "refused"
    """The sink refused this event, and would do so again. Only `lakegate events send --refused` retries it."""
    SENT = "sent"
    DROPPED = "dropped"


class Event(Struct, frozen=True, kw_only=True):
    event_id: str
    kind: EventKind
    event_type: str
    occurred_at: datetime
    run_id: str | None = None
    table_name: str | None = None
    recipients: str | None = None
    summary: str
    subject: str | None = None
    fingerprint: str | None = None
    body: str


class Message(Struct, frozen=True):
    sink: str
    event: Event

    @property
    def key(self) -> tuple[str, str]:
        return self.event.event_id, self.sink


class EventDelivery(Struct, frozen=True):
    message: Message
    state: DeliveryState
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        own = {"sink": self.message.sink, "state": self.state.value, "error": self.error}
        return own | dict(to_builtins(self.message.event))


def addressed(events: Iterable[Event], sinks: list[str]) -> list[Message]:
    return [Message(sink, event) for event in events for sink in sinks]


def derived_id(*parts: object) -> str:
    """A deterministic UUID, by which a receiver can recognise a duplicate."""
    return str(uuid5(NAMESPACE_URL, "/".join(map(str, ("lakegate", *parts)))))


def as_json(value: Any) -> str:
    return json.encode(value).decode()
