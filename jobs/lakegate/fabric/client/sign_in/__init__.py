"""Choosing how to sign in. Secrets come from the variables that Azure's own tools read, never from a file of ours."""

import os
import sys
from collections.abc import Callable

from lakegate.errors import UsageError
from lakegate.fabric.client.sign_in import ambient, entra, federated
from lakegate.fabric.client.tokens import Credential, Tokens
from lakegate.wording import listed

_CHOSEN_BY = {
    "secret": ("AZURE_CLIENT_SECRET",),
    "certificate": ("AZURE_CLIENT_CERTIFICATE_PATH",),
    "github": ("AZURE_CLIENT_ID", "ACTIONS_ID_TOKEN_REQUEST_URL"),
    "azure-devops": ("AZURE_CLIENT_ID", "AZURE_SERVICE_CONNECTION_ID"),
}
"""With no method named, the first whose variables are all set is used, and `azure-cli` if there is none."""


def sign_in(method: str | None, prompt: Callable[[str], None]) -> Tokens:
    """Nothing is sent until the first token is needed. `prompt` shows a person the device code."""
    credentials: dict[str, Callable[[], Credential]] = {
        "secret": entra.client_secret,
        "certificate": entra.certificate,
        "github": federated.github_actions,
        "azure-devops": federated.azure_devops,
        "managed-identity": entra.managed_identity,
        "device-code": lambda: entra.device_code(prompt),
        "azure-cli": lambda: ambient.azure_cli,
    }
    implied = (name for name, variables in _CHOSEN_BY.items() if all(map(os.environ.get, variables)))
    method = method or os.environ.get("LAKEGATE_SIGN_IN", "").strip().lower() or next(implied, "azure-cli")
    if method not in credentials:
        raise UsageError(f"LAKEGATE_SIGN_IN must be {listed(credentials, 'or')}.")
    return Tokens(method, credentials[method]())


def own_identity() -> Tokens:
    """A Fabric notebook's identity, or elsewhere the one that the environment implies."""
    if "notebookutils" in sys.modules:
        return Tokens("notebook", ambient.fabric_notebook)
    return sign_in(None, lambda prompt: print(prompt, file=sys.stderr))
