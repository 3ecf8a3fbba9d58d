"""A server that takes OpenLineage events over HTTP."""

from lakegate.config.events import OpenLineage
from lakegate.events.sinks import Sender, SinkContext
from lakegate.events.sinks.http import HttpEndpoint
from lakegate.events.sinks.webhook import JsonPoster
from lakegate.fabric.client.hosts import secure_url


def open_sink(settings: OpenLineage, context: SinkContext) -> Sender:
    path = settings.endpoint.strip("/")
    url = f"{settings.url.rstrip('/').removesuffix(f'/{path}')}/{path}"
    if settings.token is None:
        # Marquez has no sign-in of its own, and is often run without TLS inside a network.
        return JsonPoster(HttpEndpoint(url))
    return JsonPoster(HttpEndpoint(secure_url(url, "With a token, the url"), context.secrets.reveal(settings.token)))
