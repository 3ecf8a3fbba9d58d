"""A lakehouse's shortcuts. Each reads its target, and gives the same columns under its own name."""

from lakegate.workspace.items.catalog import Catalog
from lakegate.workspace.items.located_json import Unreadable, objects_in, parse_json
from lakegate.workspace.items.lookups import Lookups
from lakegate.workspace.items.model import Launch, Reading, SchemaShortcut
from lakegate.workspace.items.transfers import Destination, folder_in, table_in, transfer, unresolved
from lakegate.workspace.model import UNKNOWN_PART, Place, Read, TableName, WriteKind
from lakegate.workspace.names import HOLE


def read_shortcuts(launch: Launch, lookups: Lookups) -> Reading:
    item = launch.item
    shortcuts = parse_json(lookups.text(item.path).strip() or "[]")
    if not isinstance(shortcuts, list):
        raise Unreadable("the file does not hold a list of shortcuts")
    has_schemas = item.folder and lookups.ask(Catalog.has_schemas, item.folder)
    scripts, schemas = [], []
    for shortcut in objects_in(shortcuts):
        if not (name := _name_at(item.name, f"{shortcut.text('path')}/{shortcut.text('name')}")):
            continue
        link = shortcut.at("target", "oneLake")
        target = _name_at(lookups.store(link.text("itemId")) or UNKNOWN_PART, link.text("path"))
        if has_schemas and not name.is_folder and len(name.qualifiers) == 1:
            schemas += [SchemaShortcut(name, target)] if target else []
            if not lookups.ask(Catalog.store_with_id, link.text("itemId")):
                at, tables = Place(item.path, shortcut.line_of("name")), table_in(item.name, name.table, HOLE)
                scripts.append(unresolved(at, "could not resolve the tables that this shortcut shows", fills=tables))
        else:
            read = Read(target, Place(item.path, link.line_of("path"))) if target else None
            scripts.append(
                transfer(read, Destination(name, Place(item.path, shortcut.line_of("name")), WriteKind.REPLACE))
            )
    return Reading(item, tuple(scripts), schema_shortcuts=tuple(schemas))


def _name_at(store: str, path: str) -> TableName | None:
    top, *steps = [step for step in path.split("/") if step] or [""]
    if top.lower() == "files" and steps:
        return folder_in(store, "/".join(steps))
    if top.lower() == "tables" and len(steps) in (1, 2):
        return table_in(store, "".join(steps[:-1]), steps[-1])
    return None
