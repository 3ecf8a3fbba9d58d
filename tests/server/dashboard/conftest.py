import pytest

from lakegate.server.dashboard.access import TOKEN_VARIABLE
from lakegate.server.dashboard.queries.health import STALE_VARIABLE
from tests.server.dashboard.client import TOKEN
from tests.server.dashboard.shop import Shop, busy_shop


@pytest.fixture(scope="module", autouse=True)
def _no_settings_from_outside():
    with pytest.MonkeyPatch.context() as patch:
        for name in (TOKEN_VARIABLE, STALE_VARIABLE, "LAKEGATE_ENV", "LAKEGATE_DATABASE_URL"):
            patch.delenv(name, raising=False)
        yield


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
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    return TOKEN
