"""A Slack incoming webhook. It takes about one message a second, so several alerts share one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from lakegate.config.secrets import SecretName
from lakegate.events.alert import Alert
from lakegate.events.message import Message, as_json
from lakegate.events.sinks import Sender, SinkContext, batches_up_to
from lakegate.events.sinks.http import HttpEndpoint, secret_endpoint

_MAX_BLOCKS = 50
_MAX_HEADER_LENGTH = 150
_MAX_SECTION_LENGTH = 3000
_MAX_CONTEXT_LENGTH = 2000


@dataclass(frozen=True)
class Slack(Sender):
    endpoint: HttpEndpoint

    def batches(self, messages: Sequence[Message]) -> Iterable[list[Message]]:
        return batches_up_to(messages, lambda message: len(_blocks(message)), _MAX_BLOCKS)

    def send(self, batch: list[Message], timeout: float) -> None:
        preview = _escaped("; ".join(message.event.summary for message in batch), _MAX_SECTION_LENGTH)
        blocks = [block for message in batch for block in _blocks(message)]
        self.endpoint.post(as_json({"text": preview, "mrkdwn": False, "blocks": blocks}), timeout)


def open_sink(url: SecretName, context: SinkContext) -> Sender:
    return Slack(secret_endpoint(context, url))


def _blocks(message: Message) -> list[dict[str, Any]]:
    alert = Alert.from_message(message)
    blocks: list[dict[str, Any]] = [{"type": "header", "text": _plain(alert.title, _MAX_HEADER_LENGTH)}]
    if text := "\n".join(filter(None, alert.lines)):
        blocks.append({"type": "section", "text": _plain(text, _MAX_SECTION_LENGTH)})
    if alert.facts:
        blocks.append({"type": "context", "elements": [_plain(" · ".join(alert.details), _MAX_CONTEXT_LENGTH)]})
    return blocks


def _plain(text: str, limit: int) -> dict[str, Any]:
    return {"type": "plain_text", "text": _escaped(text, limit), "emoji": False}


def _escaped(text: str, limit: int) -> str:
    """Unescaped, `<!channel>` would notify everyone. Slack refuses a text that is too long, rather than cut it."""
    if len(whole := escape(text, quote=False)) <= limit:
        return whole
    start, entity, rest = whole[: limit - 1].rpartition("&")
    return f"{start if entity and ';' not in rest else whole[: limit - 1]}…"
