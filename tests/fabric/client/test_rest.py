import pytest

from lakegate import UsageError
from lakegate.fabric.client.errors import FabricError, Refused
from lakegate.fabric.client.hosts import fabric_api_url
from tests.fabric.stand_in.model import api_error
from tests.fabric.stand_in.server import Response


@pytest.mark.parametrize("url", ["https://fabric.example/v1", "http://localhost:1/v1/", "http://[::1]:1/v1"])
def test_https_and_loopback_are_allowed(monkeypatch, url):
    monkeypatch.setenv("FABRIC_API_BASE_URL", url)
    assert fabric_api_url() == url.rstrip("/")


@pytest.mark.parametrize(
    "url",
    [
        "http://fabric.example/v1",
        "http://127.0.0.1.example/v1",
        "http://localhost@fabric.example/v1",
        "http://fabric.example\\@localhost/v1",
        "https://user:password@fabric.example/v1",
        "https://fabric.example:port/v1",
        "fabric.example/v1",
        "https://fabric.example",
    ],
)
def test_other_addresses_are_refused_without_being_echoed(monkeypatch, url):
    monkeypatch.setenv("FABRIC_API_BASE_URL", url)
    with pytest.raises(UsageError, match="FABRIC_API_BASE_URL must") as caught:
        fabric_api_url()
    assert "example" not in str(caught.value)


def test_a_redirect_does_not_carry_the_token_to_another_host(tenant, connection):
    tenant.api.fail("GET", Response(307, headers={"Location": f"{tenant.onelake.url}/elsewhere"}))
    with pytest.raises(Refused, match="307"):
        connection.resolver.workspace("Sales Prod")
    assert not tenant.onelake.requests


def test_a_token_that_is_echoed_in_an_error_is_taken_out(tenant, connection):
    token = connection.tokens.get("https://api.fabric.microsoft.com")
    tenant.api.fail("GET", Response(400, {"errorCode": "BadRequest", "message": f"Bearer {token} is odd."}))
    with pytest.raises(Refused, match="Bearer <token> is odd"):
        connection.resolver.workspace("Sales Prod")


def test_an_item_is_found_on_the_last_page_and_is_not_its_sql_endpoint(tenant, connection):
    *_, last = (tenant.api.add_item(tenant.workspace, "Lakehouse", f"lh_{number}") for number in range(7))
    assert connection.resolver.item("Sales Prod", "Lakehouse", "LH_6").id == last.id
    assert connection.resolver.item(tenant.workspace, "Lakehouse", last.id).display_name == "lh_6"
    assert len(tenant.api.seen("/items$")) == 5


def test_two_workspaces_with_one_name_are_both_shown(tenant, connection):
    twin = tenant.api.add_workspace("Sales Prod")
    with pytest.raises(FabricError, match=f"{tenant.workspace} and {twin}. Give the id"):
        connection.resolver.workspace("Sales Prod")


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (Response(body={"value": [], "continuationToken": "again"}), "keeps sending the same page"),
        (Response(body={"value": [], "continuationToken": "null"}), "sees no workspace"),
        (Response(body={"value": [{"id": 7}]}), "not as its API describes"),
        (Response(body=b"<html>Sign in to the proxy</html>"), "is not JSON"),
        (Response(403, b"Forbidden"), "with 403. This identity needs the Contributor role"),
        (api_error(503, "Unavailable", Retry_After=86400), "503 Unavailable"),
    ],
)
def test_odd_replies_get_a_clear_error_within_the_hour(tenant, connection, response, words):
    tenant.api.fail("GET", response, times=99)
    with pytest.raises(FabricError, match=words):
        connection.resolver.workspace("Sales Prod")
    assert tenant.clock.now < 3600
