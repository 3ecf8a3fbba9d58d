"""Tells apart the copies of a table in a repository that holds several workspaces, such as `dev/` and `prod/`."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from posixpath import commonpath
from typing import NamedTuple


class TableMention(NamedTuple):
    """An item that reads or writes a table."""

    item: str
    """The item's folder, or its file if it has none."""
    store_id: str | None
    """What tells its lakehouse from another of the same name, if anything does."""
    writes: bool


def workspaces_of(mentions: Collection[TableMention], stores: Iterable[str]) -> set[str]:
    """Returns the folders that each have a table of their own, or nothing if it may be one table.

    `stores` are the folders of the lakehouses or warehouses that have its store's name. An id alone proves little,
    since notebooks keep stale ones. So each folder must also write the table, and no reader may be outside them.
    """
    writers = {each.item for each in mentions if each.writes}
    if len(writers) < 2:
        return set()
    depth = len(common.split("/")) if (common := commonpath(writers)) else 0
    folders = {"/".join(item.split("/")[: depth + 1]) for item in writers}
    identities: dict[str | None, set[str]] = defaultdict(set)
    for each in mentions:
        identities[folder_of(each.item, folders)].update([each.store_id] if each.store_id else ())
    if None in identities:
        return set()
    if folders <= {folder_of(store, folders) for store in stores}:
        return folders
    ids = list(identities.values())
    return folders if all(ids) and sum(map(len, ids)) == len(set().union(*ids)) else set()


def folder_of(item: str, folders: Iterable[str]) -> str | None:
    return max((folder for folder in folders if item.startswith(f"{folder}/")), key=len, default=None)
