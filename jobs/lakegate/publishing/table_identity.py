"""Identifies one Delta table in a ledger that several tables or environments share."""

import posixpath
from datetime import datetime
from typing import NamedTuple

from lakegate.lakehouse.locations import is_url
from lakegate.lakehouse.resolver import TableResolver


class TableIdentity(NamedTuple):
    name: str
    location: str
    environment: str | None
    id: str | None = None
    """Delta's table id, or None if there is no table."""
    created_at: datetime | None = None


def identify(
    resolver: TableResolver, name: str, path: str, table_id: str | None, created_at: datetime | None
) -> TableIdentity:
    root = resolver.evidence_root
    location = (root and relative_path(path, root)) or path
    return TableIdentity(name, location, resolver.environment_name, table_id, created_at)


def relative_path(path: str, start: str) -> str | None:
    """A path that stays valid when lakehouses are copied or moved together. None if the two share no root."""
    if is_url(path) or is_url(start):
        is_near = path.startswith(f"{start}/") or start.startswith(f"{path}/")
    else:
        is_near = path.partition("/")[0] == start.partition("/")[0]
    return posixpath.relpath(f"/{path}", f"/{start}") if is_near else None
