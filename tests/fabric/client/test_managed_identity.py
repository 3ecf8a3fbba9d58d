"""A managed identity's service that misbehaves. `IDENTITY_ENDPOINT` keeps MSAL on loopback."""

from threading import Event

import msal
import pytest

from lakegate.fabric.client.errors import SignInFailed
from lakegate.fabric.client.sign_in import entra, sign_in
from lakegate.fabric.client.tokens import FABRIC
from tests.fabric.stand_in.server import HANG_UP, Response, Server

pytestmark = pytest.mark.skipif(not hasattr(msal, "ManagedIdentityClient"), reason="This MSAL has no managed identity")


@pytest.fixture
def service(tenant, monkeypatch):
    server = Server()
    monkeypatch.setenv("IDENTITY_ENDPOINT", server.url)
    monkeypatch.setenv("IDENTITY_HEADER", "header-of-the-test")
    yield server
    server.close()


def test_a_service_that_hangs_is_given_up_within_a_minute(service, monkeypatch):
    released, waiting, seconds = Event(), [], entra.IDENTITY_TIMEOUT_SECONDS
    monkeypatch.setattr(service, "respond", lambda request: waiting.append(request) or (released.wait(5), HANG_UP)[1])
    monkeypatch.setattr(entra, "IDENTITY_TIMEOUT_SECONDS", 0.1)
    with pytest.raises(SignInFailed, match="The managed identity service did not answer") as raised:
        sign_in("managed-identity", print).get(FABRIC)
    released.set()
    assert "Read timed out" in str(raised.value.__context__)
    assert 0 < len(waiting) * seconds < 60


@pytest.mark.parametrize("is_arc", [False, True])
def test_an_answer_that_is_no_token_is_not_blamed_on_the_tenant(service, monkeypatch, is_arc):
    if is_arc:  # Azure Arc has no user-assigned identity, which MSAL knows without asking.
        monkeypatch.setenv("IMDS_ENDPOINT", service.url)
        monkeypatch.delenv("IDENTITY_HEADER")
    service.fail("GET", Response(200, {"access_token": "t", "expires_on": "01/01/2027 00:00:00 +00:00"}))
    with pytest.raises(SignInFailed, match="The managed identity service gave no token"):
        sign_in("managed-identity", print).get(FABRIC)
    assert len(service.requests) == (0 if is_arc else 1)
