import json
import os
import sys

import msal
import pytest
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, pkcs12

from lakegate import UsageError
from lakegate.cli.fabric_options import SIGN_IN_METHODS
from lakegate.fabric.client.errors import SignInFailed
from lakegate.fabric.client.sign_in import sign_in
from lakegate.fabric.client.tokens import FABRIC, STORAGE
from tests.fabric.stand_in.entra import CI_TOKEN, CLIENT_SECRET, LIFETIME, TENANT_ID
from tests.fabric.stand_in.server import HANG_UP


@pytest.fixture
def variables(tenant, monkeypatch, tmp_path):
    """Sets variables in place of the client secret. No real Azure CLI is on the PATH."""
    monkeypatch.delenv("AZURE_CLIENT_SECRET")
    monkeypatch.setenv("PATH", str(tmp_path))
    return lambda **values: [monkeypatch.setenv(name, str(value)) for name, value in values.items()]


def assert_works_for_hours(tenant, expected_method, method=None, prompt=print):
    tokens = sign_in(method, prompt)
    assert tokens.method == expected_method
    for _ in range(3):
        assert all(tenant.entra.accepts(tokens.get(resource), resource) for resource in (FABRIC, STORAGE, FABRIC))
        tenant.clock.sleep(LIFETIME)
    assert len(tenant.entra.issued) == 6


def refusal(method=None):
    with pytest.raises(SignInFailed) as caught:
        sign_in(method, print).get(FABRIC)
    return str(caught.value)


def test_client_secret(tenant):
    assert_works_for_hours(tenant, "secret")


def test_certificate_as_pem(tenant, variables, certificate):
    variables(AZURE_CLIENT_CERTIFICATE_PATH=certificate.path)
    assert_works_for_hours(tenant, "certificate")


def test_certificate_as_pkcs12_with_a_password(tenant, variables, certificate, tmp_path):
    locked = BestAvailableEncryption(b"right")
    (tmp_path / "app.pfx").write_bytes(
        pkcs12.serialize_key_and_certificates(None, certificate.key, certificate.public, None, locked)
    )
    variables(AZURE_CLIENT_CERTIFICATE_PATH=tmp_path / "app.pfx", AZURE_CLIENT_CERTIFICATE_PASSWORD="wrong")
    assert "AZURE_CLIENT_CERTIFICATE_PASSWORD" in refusal()
    variables(AZURE_CLIENT_CERTIFICATE_PASSWORD="right")
    assert_works_for_hours(tenant, "certificate")


def test_github_actions(tenant, variables):
    variables(
        ACTIONS_ID_TOKEN_REQUEST_URL=f"{tenant.entra.url}/github?api-version=2", ACTIONS_ID_TOKEN_REQUEST_TOKEN="x"
    )
    assert "answered 401" in refusal()
    variables(ACTIONS_ID_TOKEN_REQUEST_TOKEN=CI_TOKEN)
    assert_works_for_hours(tenant, "github")


def test_azure_devops(tenant, variables):
    variables(SYSTEM_OIDCREQUESTURI=f"{tenant.entra.url}/azure-devops", AZURE_SERVICE_CONNECTION_ID="link")
    assert "SYSTEM_ACCESSTOKEN" in refusal()
    variables(SYSTEM_ACCESSTOKEN=CI_TOKEN)
    assert_works_for_hours(tenant, "azure-devops")


def test_managed_identity_only_when_asked_for(tenant, variables):
    variables(IDENTITY_HEADER=CI_TOKEN)
    assert "There is no way to sign in" in refusal()
    assert not tenant.entra.requests
    if hasattr(msal, "ManagedIdentityClient"):
        variables(LAKEGATE_SIGN_IN="managed-identity")
        assert_works_for_hours(tenant, "managed-identity")
    else:
        assert "needs a newer MSAL" in refusal("managed-identity")


def test_device_code_asks_once(tenant):
    prompts = []
    assert_works_for_hours(tenant, "device-code", "device-code", prompts.append)
    assert len(prompts) == 1
    assert "ABC123" in prompts[0]


@pytest.mark.skipif(os.name == "nt", reason="the imitation of az is a script with a shebang")
def test_an_az_login_is_the_default(variables, tmp_path):
    az = tmp_path / "az"
    answer = "{'accessToken': json.dumps(sys.argv[1:]), 'expires_on': time.time() + 3600}"
    az.write_text(f"#!{sys.executable}\nimport json, sys, time\nprint(json.dumps({answer}))")
    az.chmod(0o755)
    arguments = json.loads(sign_in(None, print).get(STORAGE))
    assert arguments == [
        "account",
        "get-access-token",
        "--resource",
        STORAGE,
        "--output",
        "json",
        "--tenant",
        TENANT_ID,
    ]

    az.write_text(f"#!{sys.executable}\nraise SystemExit(1)")
    assert "Run `az login`" in refusal()


def test_refusals_say_why_and_hold_no_secret(tenant, monkeypatch):
    tenant.entra.fail("POST", HANG_UP, times=9)
    assert refusal() == "The sign-in service did not answer (ConnectionError)."
    monkeypatch.setenv("AZURE_TENANT_ID", "another")
    assert "Check AZURE_TENANT_ID" in refusal()
    assert CLIENT_SECRET not in refusal()


def test_an_unknown_method_lists_those_that_the_command_line_offers(variables):
    variables(LAKEGATE_SIGN_IN="password")
    with pytest.raises(UsageError) as caught:
        sign_in(None, print)
    assert all(method in str(caught.value) for method in SIGN_IN_METHODS)
