import pytest

from tests.events.stand_ins import MailServer, Receiver
from tests.fabric.fixtures import certificate, loopback_only, tenant

__all__ = ["certificate", "tenant"]


@pytest.fixture(autouse=True)
def _surroundings(monkeypatch):
    loopback_only(monkeypatch)
    monkeypatch.delenv("LAKEGATE_ENV", raising=False)
    monkeypatch.setenv("GITHUB_ACTOR", "operator")
    # On a busy machine, a sink that is up could count as slow, and add rows.
    monkeypatch.setattr("lakegate.events.outbox._RECORD_AFTER_SECONDS", 60)


@pytest.fixture
def serve(monkeypatch):
    """Starts a stand-in, and puts its URL in a variable. The test fails if one of them saw a limit broken."""
    started = []

    def start(server=None, variable=None):
        started.append(server := server or Receiver())
        if variable:
            monkeypatch.setenv(variable, server.address)
        return server

    yield start
    for server in started:
        server.close()
    assert [each for server in started if not isinstance(server, MailServer) for each in server.violations] == []
