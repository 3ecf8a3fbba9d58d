"""Azure Monitor's Logs Ingestion API, which feeds Log Analytics and Sentinel."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from lakegate.config.events import AzureMonitor
from lakegate.events.message import Message
from lakegate.events.sinks import Sender, SinkContext, SinkUnavailable, batches_up_to
from lakegate.events.sinks.http import HttpEndpoint
from lakegate.events.sinks.principal import principal_tokens
from lakegate.fabric.client.hosts import secure_url
from lakegate.fabric.client.sign_in import own_identity
from lakegate.fabric.client.tokens import MONITOR, Tokens

_MAX_BYTES = 950_000
"""A call may have 1 MB."""


@dataclass(frozen=True)
class LogsIngestion(Sender):
    url: str
    tokens: Tokens

    def batches(self, messages: Sequence[Message]) -> Iterable[list[Message]]:
        return batches_up_to(messages, lambda message: len(message.event.body.encode()) + 1, _MAX_BYTES)

    def send(self, batch: list[Message], timeout: float) -> None:
        records = ",".join(message.event.body for message in batch)
        HttpEndpoint(self.url, self.tokens.get(MONITOR)).post(f"[{records}]", timeout)


def open_sink(settings: AzureMonitor, context: SinkContext) -> Sender:
    endpoint = secure_url(settings.endpoint.rstrip("/"), "The endpoint")
    path = f"dataCollectionRules/{quote(settings.rule, safe='')}/streams/{quote(settings.stream, safe='')}"
    return LogsIngestion(f"{endpoint}/{path}?api-version=2023-01-01", _tokens(settings, context))


def _tokens(settings: AzureMonitor, context: SinkContext) -> Tokens:
    if tokens := principal_tokens(settings, context):
        return tokens
    if (tokens := own_identity()).method == "notebook":
        raise SinkUnavailable("A notebook has no token for Azure Monitor. Give tenant_id, client_id and client_secret.")
    return tokens
