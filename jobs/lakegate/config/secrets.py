"""How `lakegate.yml` names a secret. It never holds one: `fabric/secrets.py` fetches the value when it is needed."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Struct

from lakegate.contracts.scalars import ScalarParser

_VARIABLE = re.compile(r"env: *(?P<name>[a-z_]\w{0,199})", re.ASCII | re.IGNORECASE)
_VAULT, _ENTRY = r"(?P<vault>[a-z][a-z0-9-]{2,23})", r"(?P<name>[a-z0-9-]{1,127})"
_VAULT_ENTRY = re.compile(rf"key_?vault: *{_VAULT}/{_ENTRY}", re.ASCII | re.IGNORECASE)
_IDENTIFIER = re.compile(rf"https://{_VAULT}\.vault\.azure\.net/secrets/{_ENTRY}/?", re.ASCII | re.IGNORECASE)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class SecretName(Struct, frozen=True):
    """An environment variable, or an entry in a Key Vault."""

    name: str
    vault: str | None = None

    def __str__(self) -> str:
        return f"keyvault:{self.vault}/{self.name}" if self.vault else f"env:{self.name}"


def parse_secret(text: str) -> SecretName:
    if variable := _VARIABLE.fullmatch(text):
        return SecretName(variable["name"])
    if entry := _VAULT_ENTRY.fullmatch(text) or _IDENTIFIER.fullmatch(text):
        return SecretName(entry["name"], entry["vault"].lower())
    # The text is not quoted, since it is likely the secret itself.
    raise ValueError(
        "this must name a secret, as env:VARIABLE or keyvault:VAULT/NAME. "
        "If the secret itself is written here, remove it and issue a new one"
    )


def may_carry_secrets(url: str) -> bool:
    """Whether traffic to this URL is encrypted, or never leaves this machine."""
    try:
        parts = urlsplit(url)
        is_private = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)
        return bool(is_private and parts.hostname and "@" not in parts.netloc and parts.port != 0)
    except ValueError:
        return False


Secret = Annotated[SecretName, ScalarParser(parse_secret)]
"""A key that names a secret. `tuple[Secret, ...]` takes several, so that a secret can be rotated."""
