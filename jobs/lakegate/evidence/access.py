"""Opens an environment's evidence tables from outside Fabric, without Spark."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from lakegate.config.settings import Environment, Location
from lakegate.contracts import Metadata
from lakegate.errors import UsageError
from lakegate.evidence.environment import EnvironmentRecords
from lakegate.evidence.reader import DeltaReader
from lakegate.evidence.records import Records
from lakegate.lakehouse.locations import choose_environment, is_url, root_of
from lakegate.lakehouse.resolver import TableResolver
from lakegate.wording import listed

if TYPE_CHECKING:
    from lakegate.fabric.client.connection import Connection


def located_environment(metadata: Metadata, env: str | None, lakehouse: str | None) -> tuple[str | None, Environment]:
    """Choose an environment whose tables can be found without a catalog. A mistyped folder is an error."""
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
    """`connect` is called only if a location is in OneLake. By default it signs in."""
    _, environment = located_environment(metadata, env, lakehouse)
    locations = (*environment.locations.values(), environment.evidence, environment.quarantine)
    if any(location and _is_remote(location) for location in locations):
        # Importing requests and msal is a third of the time that a local `history` takes.
        from lakegate.evidence.onelake import default_connection, records_in_onelake

        return records_in_onelake((connect or default_connection)(), metadata, environment)
    resolver = TableResolver(metadata, environment)
    return Records(DeltaReader(resolver), resolver)


def open_environment(
    metadata: Metadata, env: str | None, lakehouse: str | None, connect: Callable[[], Connection] | None = None
) -> EnvironmentRecords:
    """Like `open_records`, but without the runs of other environments."""
    return EnvironmentRecords(open_records(metadata, env, lakehouse, connect), metadata)


def _is_remote(location: Location) -> bool:
    return location.path is None or is_url(location.path)
