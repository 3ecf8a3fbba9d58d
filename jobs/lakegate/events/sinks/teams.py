"""A Teams Workflows webhook. Several alerts share one Adaptive Card."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from lakegate.config.secrets import SecretName
from lakegate.events.alert import Alert
from lakegate.events.message import Message, as_json
from lakegate.events.sinks import Sender, SinkContext, batches_up_to
from lakegate.events.sinks.http import HttpEndpoint, secret_endpoint

_MAX_BYTES = 19_000
"""Teams takes about 28 KB, and drops a larger card after it has answered that all is well."""
_COLOURS = {"failed": "Attention", "error": "Attention", "recovered": "Good"}


@dataclass(frozen=True)
class Teams(Sender):
    endpoint: HttpEndpoint

    def batches(self, messages: Sequence[Message]) -> Iterable[list[Message]]:
        return batches_up_to(messages, lambda message: _size(_container(message)), _MAX_BYTES)

    def send(self, batch: list[Message], timeout: float) -> None:
        body = [_container(message) for message in batch]
        card = {"type": "AdaptiveCard", "version": "1.4", "msteams": {"width": "Full"}, "body": body}
        attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
        self.endpoint.post(as_json({"type": "message", "attachments": [attachment]}), timeout)


def open_sink(url: SecretName, context: SinkContext) -> Sender:
    return Teams(secret_endpoint(context, url))


def _container(message: Message) -> dict[str, Any]:
    alert = Alert.from_message(message)
    title = _text(alert.title, weight="Bolder", size="Medium", color=_COLOURS.get(alert.type, "Default"))
    lines = [_text(line) for line in alert.lines]
    details = [_text(" · ".join(alert.details), isSubtle=True, size="Small")] if alert.facts else []
    while _size([title, *lines, *details]) > _MAX_BYTES:
        lines[-2:] = [_text("…")]
    return {"type": "Container", "separator": True, "items": [title, *lines, *details]}


def _text(text: str, **style: Any) -> dict[str, Any]:
    """Unlike a TextBlock or a fact, a TextRun is not read as Markdown."""
    return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text, **style}]}


def _size(elements: Any) -> int:
    return len(as_json(elements).encode())
