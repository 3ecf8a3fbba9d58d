"""Access tokens, cached in memory and renewed before they expire."""

from collections.abc import Callable
from dataclasses import dataclass, field

from lakegate.fabric.client.deadline import Deadline

FABRIC = "https://api.fabric.microsoft.com"
STORAGE = "https://storage.azure.com"
KEY_VAULT = "https://vault.azure.net"
MONITOR = "https://monitor.azure.com"
_RENEW_EARLY_SECONDS = 300


@dataclass(frozen=True)
class Token:
    value: str = field(repr=False)
    lifetime: float
    """In seconds, from when it was fetched."""


Credential = Callable[[str], Token]
"""Fetches a token for a resource, such as `FABRIC` or `STORAGE`."""


class Tokens:
    def __init__(self, method: str, credential: Credential) -> None:
        self.method = method
        self._credential = credential
        self._cache: dict[str, tuple[Token, Deadline]] = {}

    def get(self, resource: str) -> str:
        if resource not in self._cache or self._cache[resource][1].passed:
            token = self._credential(resource)
            self._cache[resource] = token, Deadline(max(token.lifetime - _RENEW_EARLY_SECONDS, token.lifetime / 2))
        return self._cache[resource][0].value

    def invalidate(self, resource: str) -> None:
        self._cache.pop(resource, None)
