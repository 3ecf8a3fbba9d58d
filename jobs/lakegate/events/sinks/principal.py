"""The service principal that a sink's settings name."""

from lakegate.config.events import PrincipalSettings
from lakegate.events.sinks import SinkContext
from lakegate.fabric.client.sign_in import entra
from lakegate.fabric.client.tokens import Tokens


def principal_tokens(settings: PrincipalSettings, context: SinkContext) -> Tokens | None:
    if settings.client_secret is None:
        return None
    secret = context.secrets.reveal(settings.client_secret)
    return Tokens("secret", entra.service_principal(secret, settings.tenant_id, settings.client_id))
