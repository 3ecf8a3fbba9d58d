"""The source or the sink of a copy: which table or folder of which lakehouse or warehouse it is."""

import re
from typing import NamedTuple

from lakegate.guids import is_guid
from lakegate.scanner.items.catalog import ItemCatalog
from lakegate.scanner.items.copies import folder_in, table_in
from lakegate.scanner.items.expressions import PipelineScope
from lakegate.scanner.items.located_json import Json
from lakegate.scanner.items.model import ItemFile
from lakegate.scanner.items.tracked_catalog import TrackedCatalog
from lakegate.scanner.model import UNKNOWN_PART, TableRef, WriteKind
from lakegate.scanner.names import HOLE, whole

_STORE_TYPES = ("lakehouse", "datawarehouse")
_WRITE_KINDS = {
    "overwrite": WriteKind.REPLACE,
    "overwriteschema": WriteKind.REPLACE,
    "upsert": WriteKind.MERGE,
    "merge": WriteKind.MERGE,
}


class Dataset(NamedTuple):
    store: str
    outline: TableRef
    """The name, with a `HOLE` for each piece that is only known at run time."""
    line: int

    @property
    def name(self) -> TableRef | None:
        return whole(self.outline)


def store_of(holder: Json, scope: PipelineScope, tracked: TrackedCatalog) -> str | None:
    """The lakehouse or warehouse that a dataset or an activity is linked to. None for any other database."""
    link = holder.at("linkedService") or holder.at("connectionSettings")
    properties = link.at("properties") or link
    if not (properties.text("type") or holder.text("type")).lower().startswith(_STORE_TYPES):
        return None
    guid, name = scope.text(properties.at("typeProperties").get("artifactId")), link.text("name")
    if HOLE in guid:
        return name if tracked.ask(ItemCatalog.has_store, name) else UNKNOWN_PART
    # A link that was made from an id is named after it.
    return tracked.store(guid, None if is_guid(name.replace("_", "-")) else name) or UNKNOWN_PART


def dataset_in(store: str, properties: Json, scope: PipelineScope) -> Dataset:
    location = properties.at("location") or properties
    if "table" in properties or not (properties.at("location") or "folderPath" in properties):
        table, schema = (scope.text(properties.get(key)) for key in ("table", "schema"))
        name = table_in(store, UNKNOWN_PART if HOLE in schema else schema, table or HOLE)
        return Dataset(store, name, properties.line_of("table"))
    folder, file = (scope.text(location.get(key)) for key in ("folderPath", "fileName"))
    path = folder if HOLE in file or re.search(r"[*?]", file) else f"{folder}/{file}"
    name = folder_in(store, path.strip("/") or HOLE)
    return Dataset(store, name, location.line_of("folderPath"))


def warehouse_sink(settings: Json, scope: PipelineScope, tracked: TrackedCatalog, item: ItemFile) -> Dataset | None:
    """A connection to SQL Server may lead to a warehouse. Git records only the name of the database.

    A source is not matched in this way, because a warehouse is often named after the database that it is loaded from.
    """
    properties, is_sql_server = settings.at("typeProperties"), settings.text("type") == "SqlServerTable"
    name = scope.text(properties.get("database"))
    warehouse = tracked.ask(ItemCatalog.folder_named, "warehouse", name, item.path) if is_sql_server else None
    return dataset_in(warehouse.name, properties, scope) if warehouse else None


def write_kind(sink: Json, dataset: Dataset) -> WriteKind:
    action = sink.text("tableActionOption") or sink.text("writeBehavior")
    return WriteKind.REPLACE if dataset.outline.is_folder else _WRITE_KINDS.get(action.lower(), WriteKind.APPEND)
