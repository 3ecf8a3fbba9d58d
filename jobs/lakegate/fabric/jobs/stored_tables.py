"""An environment's tables as files in OneLake, for what has no Spark or must not depend on it."""

from collections.abc import Iterable
from datetime import datetime
from functools import cache

from lakegate.config.settings import Environment
from lakegate.contracts import Metadata
from lakegate.contracts.names import name_parts
from lakegate.fabric.client.onelake import FileEntry
from lakegate.fabric.shared_folder import FileSystem
from lakegate.lakehouse.commits import last_write
from lakegate.lakehouse.locations import DEFAULT, is_in_onelake
from lakegate.lakehouse.resolver import TableResolver


def resolver_of(files: FileSystem, metadata: Metadata, environment: Environment) -> TableResolver:
    """It lists each folder only once, and finds no table outside OneLake."""

    def entries(url: str) -> Iterable[FileEntry]:
        return files.entries(url) if is_in_onelake(url) else ()

    @cache
    def folders(url: str) -> list[str]:
        return [each.name for each in entries(url) if each.is_folder]

    return TableResolver(metadata, environment, folders, lambda url: any(entries(url)))


def last_written(files: FileSystem, metadata: Metadata, environment: Environment, table: str) -> datetime | None:
    """When data was last written to a Delta table. None if there is no such table, or only Spark can find it."""
    if environment.locations:
        address = resolver_of(files, metadata, environment).address(table)
    elif environment.evidence and len(name_parts(table)) <= 2:
        # The name is Spark's, whose default lakehouse is that of the evidence. A guess could mean another's table.
        attached = Environment(locations={DEFAULT: environment.evidence})
        address = resolver_of(files, metadata, attached).address(table, to_write=True)
    else:
        return None
    log = (each for each in files.entries(f"{address.path}/_delta_log") if each.name.endswith(".json"))
    times = {int(number): each.modified for each in log if (number := each.name.removesuffix(".json")).isdecimal()}
    version = last_write(files.read, str(address.path), max(times, default=-1))
    return None if version is None else times[version]
