"""Who may see the pages, and which requests may change anything."""

import re
import time

import pytest

from lakegate.errors import UsageError
from lakegate.orchestration.suites.runner import watch
from lakegate.server.dashboard.access import COOKIE, SESSION_SECONDS, TOKEN_VARIABLE
from lakegate.server.dashboard.routing import MAX_FORM_BYTES
from tests.server.dashboard.client import OWN_PAGE, TOKEN, Client, read, text

BINDING = {"provider": "adf", "pipeline": "copy_orders", "env": "prod", "suite": "orders"}
PUBLIC = {"/static/{name}", "/sign-in", "/sign-out"}


@pytest.fixture
def remote(shop):
    return visitor(shop.app())


def visitor(app, address="http://lakegate.example.com"):
    client = Client(app, base_url=address)
    del client.headers["Authorization"]
    return client


def addresses(client, method, but=()):
    """Of every route, so that a new page cannot be forgotten here."""
    routes = [route.path for route in client.app.routes if method in route.methods and route.path not in but]
    assert routes
    return [re.sub(r"\{.*?\}", "2", route) for route in routes]


@pytest.mark.parametrize("given", ["", " \n"])
def test_with_no_token_set_one_is_generated_and_its_link_signs_in(shop, monkeypatch, given):
    monkeypatch.setenv(TOKEN_VARIABLE, given)
    app, other = shop.app(), shop.app()
    client = visitor(app, "http://127.0.0.1:8000")
    assert {client.get(address).status_code for address in addresses(client, "GET", but=PUBLIC)} == {401}
    assert client.get("/", headers={"Authorization": "Bearer "}).status_code == 401
    for wrong in ("", other.state.access.generated_token):
        assert "is new at each start" in text(client.page(f"/sign-in?token={wrong}", 401))
    arrived = client.get("/sign-in", params={"token": app.state.access.generated_token})
    assert (arrived.status_code, arrived.url.raw_path) == (200, b"/")

    beside = visitor(other, "http://127.0.0.1:8001")
    beside.cookies.jar = client.cookies.jar
    assert beside.get("/sign-in", params={"token": other.state.access.generated_token}).status_code == 200
    assert client.get("/").status_code == 200


def test_a_short_token_is_refused(shop, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "secret")
    with pytest.raises(UsageError, match="at least 16 characters"):
        shop.app()


def test_every_page_and_form_asks_for_the_token(shop, remote):
    shop.store.bindings.add(**BINDING)
    before = shop.store.bindings.all()
    answers = [remote.get(address) for address in addresses(remote, "GET", but=PUBLIC)]
    answers += [remote.send_form(each, **BINDING | {"env": "test"}) for each in addresses(remote, "POST", but=PUBLIC)]
    assert {text(read(answer, 401).h1) for answer in answers} == {"Sign in"}
    assert shop.store.bindings.all() == before


def test_signing_in_leads_to_the_wanted_page_and_signing_out_ends_it(remote):
    onward = remote.page("/runs?kind=check&status=failed", 401).select_one("[name=onward]")["value"]
    arrived = remote.send_form("/sign-in", token=f" {TOKEN}\n", onward=onward)
    assert (arrived.status_code, arrived.url.raw_path) == (200, b"/runs?kind=check&status=failed")
    cookie = arrived.history[0].headers["set-cookie"]
    assert ("HttpOnly" in cookie, "SameSite=lax" in cookie, TOKEN in cookie) == (True, True, False)
    assert remote.send_form("/sign-out").status_code == 401


@pytest.mark.parametrize(("origin", "is_secure"), [("https", True), ("http", False)])
def test_behind_tls_the_cookie_is_secure(remote, origin, is_secure):
    headers = {"Origin": f"{origin}://lakegate.example.com"}
    answer = remote.post("/sign-in", data={"token": TOKEN}, headers=headers, follow_redirects=False)
    assert ("Secure" in answer.headers["set-cookie"]) == is_secure


@pytest.mark.parametrize("given", ["", TOKEN[:-1], TOKEN.upper(), "jeton-erroné"])
def test_a_wrong_token_gives_no_cookie(remote, given):
    assert "That is not the token." in text(read(remote.send_form("/sign-in", token=given), 401))
    assert not remote.cookies


@pytest.mark.parametrize("onward", ["//example.com", "/\\example.com", "https://example.com", "javascript:0", ""])
def test_signing_in_never_leads_to_another_site(remote, onward):
    answer = remote.post("/sign-in", data={"token": TOKEN, "onward": onward}, headers=OWN_PAGE, follow_redirects=False)
    assert answer.headers["location"] == "/"


def test_a_session_holds_in_another_process_until_it_expires_or_the_token_changes(shop, remote, monkeypatch):
    remote.send_form("/sign-in", token=TOKEN, onward="/bindings")
    session = remote.cookies[COOKIE]

    def status(cookie):
        return visitor(shop.app()).get("/bindings", headers={"Cookie": f"{COOKIE}={cookie}"}).status_code

    assert [status(cookie) for cookie in (session, f"9{session}", "", "x.y", TOKEN)] == [200, 401, 401, 401, 401]
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda now=time.time: now() + SESSION_SECONDS + 1)
        assert status(session) == 401
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN + "2")
    assert status(session) == 401


def test_a_script_sends_the_token_in_a_header_and_never_in_the_address(remote):
    added = remote.post("/bindings", data=BINDING, headers={"Authorization": f"Bearer {TOKEN}"})
    assert "copy_orders" in text(read(added))
    assert remote.get("/", headers={"Authorization": f"Bearer {TOKEN}x"}).status_code == 401
    assert remote.get("/", params={"token": TOKEN}).status_code == 401
    assert remote.get("/sign-in", params={"token": TOKEN}).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Origin": "http://lakegate.example.com"},
        {"Origin": "null"},
        {"Origin": "http://other.example.com"},
        {"Origin": "http://lakegate.example.com:8001"},
    ],
)
def test_a_form_from_another_site_changes_nothing(shop, remote, headers):
    shop.store.bindings.add(**BINDING)
    before = shop.store.bindings.all()
    remote.send_form("/sign-in", token=TOKEN, onward="/bindings")
    form = BINDING | {"env": "test", "token": TOKEN}
    assert {remote.post(each, data=form, headers=headers).status_code for each in addresses(remote, "POST")} == {403}
    assert shop.store.bindings.all() == before


def test_a_form_that_is_too_large_changes_nothing(shop):
    answer = shop.client().send_form("/bindings", **BINDING, padding="x" * MAX_FORM_BYTES)
    assert (answer.status_code, len(shop.store.bindings.all())) == (413, 1)


def test_every_answer_forbids_frames_and_outside_assets(dashboard):
    for address in addresses(dashboard, "GET"):
        policy = dashboard.get(address).headers["content-security-policy"]
        assert {"default-src 'none'", "frame-ancestors 'none'"} <= set(policy.split("; "))
        assert set(re.findall(r"-src ([^;]+)", policy)) == {"'none'", "'self'"}


def test_the_health_route_and_the_assets_need_no_token(shop):
    remote = visitor(shop.app(watcher=watch(shop.metadata, "prod", None, print)))
    assert remote.get("/health").json()["status"] == "ok"
    style = remote.page("/", 401).select_one("[rel=stylesheet]")["href"]
    assert remote.get(style).headers["content-type"].startswith("text/css")
    assert {remote.get(f"/static/{name}").status_code for name in ("none.css", "..%2Faccess.py")} == {404}


def test_an_unknown_address_is_a_page_and_a_load_balancer_may_ask_with_head(shop):
    remote = visitor(shop.app(watcher=watch(shop.metadata, "prod", None, print)))
    assert text(remote.page("/no/such/page", 404).h1) == "There is no such page"
    assert "frame-ancestors" in remote.get("/no/such/page").headers["content-security-policy"]
    assert remote.post("/api/v2/events").json() == {"detail": "Not Found"}
    assert remote.head("/health").status_code == 200
