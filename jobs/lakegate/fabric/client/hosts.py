"""The addresses that tokens and secrets may be sent to."""

import os

from lakegate.config.secrets import may_carry_secrets
from lakegate.errors import UsageError

FABRIC_API = "https://api.fabric.microsoft.com/v1"
ONELAKE = "https://onelake.dfs.fabric.microsoft.com"
AUTHORITY = "https://login.microsoftonline.com"
KEY_VAULTS = "https://{vault}.vault.azure.net"
PORTAL = "https://app.fabric.microsoft.com"


def fabric_api_url() -> str:
    url = _base_url("FABRIC_API_BASE_URL", FABRIC_API)
    if not url.endswith("/v1"):
        raise UsageError(f"FABRIC_API_BASE_URL must end in /v1, as in {FABRIC_API}.")
    return url


def onelake_api_url() -> str:
    return _base_url("ONELAKE_DFS_BASE_URL", ONELAKE)


def onelake_blob_url() -> str:
    """OneLake serves its Blob API, which deltalake speaks, on other hosts than its DFS API."""
    return onelake_api_url().replace(".dfs.fabric.", ".blob.fabric.", 1)


def key_vault_url(vault: str) -> str:
    return _base_url("KEY_VAULT_BASE_URL", KEY_VAULTS).replace("{vault}", vault)


def authority_url() -> str:
    url = _base_url("AZURE_AUTHORITY_HOST", AUTHORITY)
    if not url.startswith("https:"):
        raise UsageError("AZURE_AUTHORITY_HOST must be an https URL. MSAL takes no other, even on loopback.")
    return url


def secure_url(url: str, variable: str) -> str:
    """The URL, if it may carry secrets. It is not echoed: it may hold a key."""
    if may_carry_secrets(url):
        return url
    raise UsageError(f"{variable} must be an https URL with no user name. Plain http is allowed for loopback only.")


def _base_url(variable: str, default: str) -> str:
    return secure_url(os.environ.get(variable, "").strip().rstrip("/") or default, variable)
