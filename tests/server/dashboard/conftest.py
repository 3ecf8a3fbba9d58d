import pytest

from lakegate.server.dashboard.access import COOKIE, TOKEN_VARIABLE, Access
from lakegate.server.dashboard.queries.health import STALE_VARIABLE
from tests.server.dashboard.browser import chromium
from tests.server.dashboard.client import TOKEN
from tests.server.dashboard.shop import Shop, busy_shop


@pytest.fixture(scope="module", autouse=True)
def _no_settings_from_outside():
    with pytest.MonkeyPatch.context() as patch:
        for name in (STALE_VARIABLE, "LAKEGATE_ENV", "LAKEGATE_DATABASE_URL"):
            patch.delenv(name, raising=False)
        patch.setenv(TOKEN_VARIABLE, TOKEN)
        yield


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """It fails the test for a script's error, a breach of the content policy, or a request beyond loopback."""
    problems = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or problems.append(sent.url))
        page.clock.install()
        yield page
    assert problems == []


@pytest.fixture(autouse=True)
def _browser_is_signed_in(request):
    if "page" in request.fixturenames:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(TOKEN_VARIABLE, TOKEN)
            cookie = {"name": COOKIE, "value": Access().new_session(), "url": "http://127.0.0.1"}
        request.getfixturevalue("page").context.add_cookies([cookie])


@pytest.fixture(scope="session")
def month(tmp_path_factory):
    """The busy shop. No test may change it."""
    return busy_shop(tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="module")
def dashboard(month):
    return month.client()


@pytest.fixture
def shop(tmp_path):
    """Nothing has happened in it yet."""
    return Shop(tmp_path)


@pytest.fixture
def token(monkeypatch):
    """One with which no client or browser has signed in yet."""
    monkeypatch.setenv(TOKEN_VARIABLE, another := "another-token-for-the-tests")
    return another
