"""The web application."""

from collections.abc import Callable

from fastapi import FastAPI

from lakegate.contracts import Metadata
from lakegate.orchestration.store import Store
from lakegate.orchestration.watcher import Watcher
from lakegate.server import dashboard, webhooks


def create_app(
    metadata: Metadata,
    store: Store,
    *,
    env: str | None = None,
    lakehouse: str | None = None,
    watcher: Watcher | None = None,
    log: Callable[[str], None] = print,
) -> FastAPI:
    """Without a watcher, it serves only the dashboard. Raises `UsageError` if the token is too short."""
    app = FastAPI(title="Lakegate", openapi_url=None)
    if watcher:
        webhooks.mount(app, watcher, log)
    dashboard.mount(app, metadata=metadata, env=env, lakehouse=lakehouse, store=store)
    return app
