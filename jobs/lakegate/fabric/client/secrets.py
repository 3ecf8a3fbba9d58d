"""The values of the secrets that `lakegate.yml` names. They are kept in memory, and never put in a message."""

import os
import sys

from lakegate.config.secrets import SecretName
from lakegate.fabric.client.deadline import Deadline
from lakegate.fabric.client.errors import FabricError, SecretUnavailable
from lakegate.fabric.client.hosts import key_vault_url
from lakegate.fabric.client.http import Service
from lakegate.fabric.client.rest import Reply, parse
from lakegate.fabric.client.tokens import KEY_VAULT, Tokens

_CACHE_SECONDS = 300
"""How long a secret is cached, and so how soon a server sees its new version."""
_NEEDS_ROLE = "This identity needs the Key Vault Secrets User role on the vault."


class _KeyVaultSecret(Reply, frozen=True, kw_only=True):
    value: str


class Secrets:
    def __init__(self, tokens: Tokens | None = None) -> None:
        """Without `tokens`, it signs in when it first needs Key Vault, in the way that the environment implies."""
        self._tokens = tokens
        self._cache: dict[SecretName, tuple[str, Deadline]] = {}

    def reveal(self, secret: SecretName) -> str:
        """The value, without white space around it. Raises `SecretUnavailable` if there is none."""
        if secret.vault is None:
            value = os.environ.get(secret.name, "")
        else:
            if secret not in self._cache or self._cache[secret][1].passed:
                self._cache[secret] = self._fetch(secret.vault, secret), Deadline(_CACHE_SECONDS)
            value = self._cache[secret][0]
        if not value.strip():
            raise SecretUnavailable(f"The secret {secret} is not set, or is empty.")
        return value.strip()

    def _fetch(self, vault: str, secret: SecretName) -> str:
        if self._tokens is None and (notebookutils := sys.modules.get("notebookutils")):
            try:
                return str(notebookutils.credentials.getSecret(f"{key_vault_url(vault)}/", secret.name) or "")
            except Exception as error:  # Fabric documents no error type for it.
                problem = f"notebookutils could not read the secret {secret} ({type(error).__name__}). {_NEEDS_ROLE}"
                raise SecretUnavailable(problem) from None
        try:
            service = Service("Key Vault", key_vault_url(vault), KEY_VAULT, self._signed_in(), {403: _NEEDS_ROLE})
            return parse(service.request("GET", f"secrets/{secret.name}?api-version=7.4"), _KeyVaultSecret).value
        except FabricError as error:
            raise SecretUnavailable(f"The secret {secret} could not be read. {error}") from None

    def _signed_in(self) -> Tokens:
        # MSAL is slow to import, and most secrets are environment variables.
        from lakegate.fabric.client.sign_in import own_identity

        self._tokens = self._tokens or own_identity()
        return self._tokens
