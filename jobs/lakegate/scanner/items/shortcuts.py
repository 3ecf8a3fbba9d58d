"""A lakehouse's shortcuts. Each reads its target, and gives the same columns under its own name."""

from lakegate.scanner.items.catalog import ItemCatalog
from lakegate.scanner.items.copies import CopyDestination, name_at, table_in, transfer, unresolved
from lakegate.scanner.items.located_json import Json, UnreadableItem, objects_in, parse_json
from lakegate.scanner.items.model import Invocation, ItemScan, SchemaShortcut
from lakegate.scanner.items.tracked_catalog import TrackedCatalog
from lakegate.scanner.items.variable_libraries import Sites, variable_at
from lakegate.scanner.model import UNKNOWN_PART, SourceLine, TableRead, WriteKind
from lakegate.scanner.names import HOLE


def read_shortcuts(invocation: Invocation, tracked: TrackedCatalog) -> ItemScan:
    item = invocation.item
    shortcuts = parse_json(tracked.text(item.path).strip() or "[]")
    if not isinstance(shortcuts, list):
        raise UnreadableItem("the file does not hold a list of shortcuts")
    has_schemas = item.folder and tracked.ask(ItemCatalog.has_schemas, item.folder)
    scripts, schemas, sites = [], [], Sites()
    for shortcut in objects_in(shortcuts):
        if not (name := name_at(item.name, f"{shortcut.text('path')}/{shortcut.text('name')}")):
            continue
        link = shortcut.at("target", "oneLake")
        guid, path = (_setting(link.text(key), tracked, item.path, sites) for key in ("itemId", "path"))
        target = name_at(tracked.store(guid) or UNKNOWN_PART, path)
        if has_schemas and not name.is_folder and len(name.qualifiers) == 1:
            schemas += [SchemaShortcut(name, target)] if target else []
            if not tracked.ask(ItemCatalog.store_with_id, guid):
                at, tables = SourceLine(item.path, shortcut.line_of("name")), table_in(item.name, name.table, HOLE)
                scripts.append(
                    unresolved(at, "could not resolve the tables that this shortcut shows", partial_target=tables)
                )
        else:
            read = TableRead(target, SourceLine(item.path, link.line_of("path"))) if target else None
            scripts.append(
                transfer(
                    read, CopyDestination(name, SourceLine(item.path, shortcut.line_of("name")), WriteKind.REPLACE)
                )
            )
    scripts += (unresolved(each.at, each.reason, each.may_write) for each in sites)
    return ItemScan(item, tuple(scripts), schema_shortcuts=tuple(schemas))


def _setting(written: str, tracked: TrackedCatalog, near: str, sites: Sites) -> str:
    """A target's id or path may be a library's variable. One that refers to an item has its id inside."""
    value = variable_at(tracked, written, near, sites) if written.startswith("$(") else written
    return value.text("itemId") if isinstance(value, Json) else value if isinstance(value, str) else ""
