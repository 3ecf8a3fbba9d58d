"""Starts the watcher for `serve` and `poll`. Its imports are deferred, to keep `--help` quick."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from lakegate.cli.output import progress
from lakegate.errors import require_extra

if TYPE_CHECKING:
    from lakegate.contracts import Metadata
    from lakegate.orchestration.watcher import Watcher


def open_watcher(command: str, metadata: Metadata, env: str | None, lakehouse: str | None) -> Watcher:
    for module in ("sqlalchemy", "alembic", "fastapi", "uvicorn"):
        require_extra("server", module, f"`lakegate {command}`")
    from lakegate.evidence.access import located_environment
    from lakegate.orchestration.suites.runner import watch

    if lakehouse is not None:
        located_environment(metadata, env, lakehouse)
    return watch(metadata, env, lakehouse, log)


def log(message: str) -> None:
    progress(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {message}")
