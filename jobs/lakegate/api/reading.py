"""Reaching an environment's tables from outside Fabric, with no Spark."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from lakegate.contracts import Metadata
from lakegate.contracts.settings import Environment, Location
from lakegate.errors import UsageError
from lakegate.evidence.reader import DeltaReader
from lakegate.evidence.records import Records
from lakegate.lakehouse.directory import Directory
from lakegate.lakehouse.locations import choose_environment, is_url, root_of
from lakegate.wording import listed

if TYPE_CHECKING:
    from lakegate.api.remote.connection import Connection


def located_environment(metadata: Metadata, env: str | None, lakehouse: str | None) -> tuple[str | None, Environment]:
    """Outside Fabric there is no catalog to fall back on, and a mistyped folder should not be created."""
    name, environment = choose_environment(metadata, env, lakehouse)
    if not environment.locations:
        raise UsageError("Say where the tables are: --lakehouse DIR, or --env NAME for locations in lakegate.yml.")
    if not any(map(_is_remote, environment.locations.values())):
        roots = dict.fromkeys(root_of(location, metadata.project) for location in environment.locations.values())
        if not any(Path(root).is_dir() for root in roots):
            raise UsageError(f"There is no lakehouse folder at {listed(roots, 'or')}.")
    return name, environment


def open_records(
    metadata: Metadata, env: str | None, lakehouse: str | None, connect: Callable[[], Connection] | None = None
) -> Records:
    """`connect` is called only if a place is in OneLake. By default it signs in."""
    _, environment = located_environment(metadata, env, lakehouse)
    places = (*environment.locations.values(), environment.evidence, environment.quarantine)
    if any(place and _is_remote(place) for place in places):
        # Importing requests and msal is a third of the time that a local `history` takes.
        from lakegate.api.remote.storage import records_in_onelake, signed_in

        return records_in_onelake((connect or signed_in)(), metadata, environment)
    directory = Directory(metadata, environment)
    return Records(DeltaReader(directory), directory)


def _is_remote(location: Location) -> bool:
    return location.path is None or is_url(location.path)
