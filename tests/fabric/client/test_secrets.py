import sys
from types import SimpleNamespace

import pytest

from lakegate.config.secrets import SecretName, parse_secret
from lakegate.fabric.client.errors import SecretUnavailable
from lakegate.fabric.client.secrets import Secrets
from tests.fabric.stand_in.server import Response, Server

HOOK = SecretName("hook", "my-vault")


class KeyVault(Server):
    def __init__(self, entra):
        super().__init__()
        self.values = {"hook": "first\n"}
        self.routes = ((r"GET /my-vault/secrets/([\w-]+)", self._get),)
        self._entra = entra

    def _get(self, request, name):
        assert self._entra.accepts(request.bearer, "https://vault.azure.net")
        assert request.query == {"api-version": "7.4"}
        if name not in self.values:
            return Response(404, {"error": {"code": "SecretNotFound", "message": "It is not in this key vault."}})
        return Response(body={"value": self.values[name]})


@pytest.fixture
def vault(tenant, monkeypatch):
    vault = KeyVault(tenant.entra)
    monkeypatch.setenv("KEY_VAULT_BASE_URL", f"{vault.url}/{{vault}}")
    yield vault
    vault.close()
    assert vault.violations == []


@pytest.mark.parametrize(
    "text", ["keyvault:my-vault/hook", "Key_Vault: My-Vault/hook", "https://my-vault.vault.azure.net/secrets/hook/"]
)
def test_spellings(text):
    assert parse_secret(text) == HOOK


def test_a_secret_is_fetched_again_only_after_five_minutes(tenant, vault):
    secrets = Secrets()
    assert secrets.reveal(HOOK) == "first"
    vault.values["hook"] = "second"
    assert secrets.reveal(HOOK) == "first"
    tenant.clock.sleep(301)
    assert secrets.reveal(HOOK) == "second"


def test_refusals_name_the_secret_and_the_remedy(vault):
    with pytest.raises(SecretUnavailable, match="keyvault:my-vault/other could not be read"):
        Secrets().reveal(SecretName("other", "my-vault"))
    vault.fail("GET", Response(403, {"error": {"code": "Forbidden"}}))
    with pytest.raises(SecretUnavailable, match="Key Vault Secrets User"):
        Secrets().reveal(HOOK)


def test_a_notebook_asks_notebookutils(vault, monkeypatch):
    credentials = SimpleNamespace(getSecret=lambda url, name: f"{url}{name}")
    monkeypatch.setitem(sys.modules, "notebookutils", SimpleNamespace(credentials=credentials))
    assert (Secrets().reveal(HOOK), vault.requests) == (f"{vault.url}/my-vault/hook", [])
