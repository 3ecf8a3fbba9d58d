"""The orchestration database, with all state that must outlive a process. Any call may raise `StoreUnavailable`."""

import os
from pathlib import Path

from sqlalchemy import URL

from lakegate.config.secrets import SecretName
from lakegate.config.settings import Settings
from lakegate.contracts import Metadata
from lakegate.fabric.client.secrets import Secrets
from lakegate.orchestration.store.alerts import PendingAlerts
from lakegate.orchestration.store.bindings import Bindings, sync_with_settings
from lakegate.orchestration.store.database import Database, StoreUnavailable
from lakegate.orchestration.store.polls import Polls
from lakegate.orchestration.store.runs import Runs
from lakegate.orchestration.store.triggers import Triggers

__all__ = ["URL_VARIABLE", "Store", "StoreUnavailable", "default_file", "open_store"]
URL_VARIABLE = "LAKEGATE_DATABASE_URL"


class Store:
    def __init__(self, url: str | URL, settings: Settings) -> None:
        self.database = Database(url, lambda connection: sync_with_settings(connection, settings.orchestration))
        self.bindings = Bindings(self.database, settings)
        self.runs = Runs(self.database, settings.orchestration)
        self.triggers = Triggers(self.database)
        self.polls = Polls(self.database, settings.orchestration)
        self.alerts = PendingAlerts(self.database)


def open_store(metadata: Metadata, secrets: Secrets | None = None) -> Store:
    """The database that lakegate.yml or $LAKEGATE_DATABASE_URL names, or else a SQLite file beside the contracts."""
    if (file := default_file(metadata)) is not None:
        file.parent.mkdir(exist_ok=True)
        return Store(URL.create("sqlite", database=str(file)), metadata.settings)
    named = metadata.settings.orchestration.database or SecretName(URL_VARIABLE)
    return Store((secrets or Secrets()).reveal(named), metadata.settings)


def default_file(metadata: Metadata) -> Path | None:
    """None if a database is named."""
    is_named = metadata.settings.orchestration.database or os.environ.get(URL_VARIABLE, "").strip()
    return None if is_named else metadata.project / ".lake" / "orchestration.db"
