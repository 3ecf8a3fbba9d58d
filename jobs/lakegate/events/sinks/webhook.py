"""Any URL that takes JSON: one event to a call."""

from dataclasses import dataclass

from lakegate.config.events import Webhook
from lakegate.events.message import Message
from lakegate.events.sinks import Sender, SinkContext
from lakegate.events.sinks.http import HttpEndpoint, secret_endpoint


@dataclass(frozen=True)
class JsonPoster(Sender):
    endpoint: HttpEndpoint

    def send(self, batch: list[Message], timeout: float) -> None:
        [event] = [message.event for message in batch]
        self.endpoint.post(event.body, timeout, {"Lakegate-Event-Id": event.event_id, "Lakegate-Event": event.kind})


def open_sink(settings: Webhook, context: SinkContext) -> Sender:
    return JsonPoster(secret_endpoint(context, settings.url, settings.token))
