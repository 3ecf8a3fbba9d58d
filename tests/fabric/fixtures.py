"""Fixtures for every test that talks to the stand-in."""

import os
import socket

import pytest

from lakegate.fabric.client.connection import Connection
from lakegate.fabric.client.sign_in import sign_in
from tests.fabric.stand_in.entra import Certificate
from tests.fabric.stand_in.tenant import Tenant

_OUTSIDE_SETTINGS = (
    *("AZURE_", "ACTIONS_ID_", "SYSTEM_", "MSAL_", "IDENTITY_", "MSI_", "IMDS_"),
    *("FABRIC_", "ONELAKE_", "ALLOWED_", "ENABLE_PR_", "LAKEGATE_ENV", "LAKEGATE_SIGN_IN", "METADATA_PATH"),
)


def loopback_only(monkeypatch):
    look_up = socket.getaddrinfo

    def guarded(host, *arguments, **keywords):
        if host not in ("127.0.0.1", "localhost"):
            pytest.fail(f"The test tried to reach {host}")
        return look_up(host, *arguments, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.setenv(name, "127.0.0.1")


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return Certificate(tmp_path_factory.mktemp("certificate"))


def stand_in_for_fabric(tenant, monkeypatch):
    for name in [name for name in os.environ if name.startswith(_OUTSIDE_SETTINGS)]:
        monkeypatch.delenv(name)
    for name, value in tenant.variables.items():
        monkeypatch.setenv(name, value)
    for module in ("lakegate.fabric.client.deadline", "urllib3.util.retry"):
        monkeypatch.setattr(f"{module}.time", tenant.clock)
    loopback_only(monkeypatch)


@pytest.fixture
def tenant(certificate, tmp_path, monkeypatch):
    """Fails the test if any request or reply breaks Microsoft's Swagger, or if a host other than loopback is sought."""
    tenant = Tenant(certificate, tmp_path / "onelake")
    stand_in_for_fabric(tenant, monkeypatch)
    yield tenant
    violations = tenant.close()
    assert not violations, violations


@pytest.fixture
def connection(tenant):
    return Connection.using(sign_in(None, print))
