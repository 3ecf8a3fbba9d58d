"""Semantic models, in TMDL or `model.bim`, as readers of tables and columns."""

from collections.abc import Iterator

from msgspec.structs import replace

from lakegate.scanner.items.catalog import ItemCatalog
from lakegate.scanner.items.copies import ColumnMapping, table_in, transfer
from lakegate.scanner.items.located_json import Json, parse_object
from lakegate.scanner.items.model import Invocation, ItemScan, Script
from lakegate.scanner.items.power_query import Mashup, PowerQuery
from lakegate.scanner.items.tmdl import TmdlNode, parse_tmdl
from lakegate.scanner.items.tracked_catalog import TrackedCatalog
from lakegate.scanner.model import UNKNOWN_PART, SourceLine, TableRead


def read_semantic_model(invocation: Invocation, tracked: TrackedCatalog) -> ItemScan:
    item = invocation.item
    beside = tracked.ask(ItemCatalog.contents, item.folder) if item.folder else []
    paths = {item.path, *(path for path in beside if path.lower().endswith(("expressions.tmdl", "model.tmdl")))}
    objects = {path: tracked.parse(_objects, path, tracked.text(path)) for path in sorted(paths)}
    shared = {
        each.name: PowerQuery(each.value, SourceLine(path, each.line))
        for path in objects
        for each in objects[path].each("expression")
    }
    mashup = Mashup(shared, tracked)
    scripts = [
        script for table in objects[item.path].each("table") for script in _sources(table, item.path, shared, mashup)
    ]
    for query in shared.values():
        if query.at.file == item.path:
            scripts += (each if isinstance(each, Script) else transfer(each, None) for each in mashup.tables(query))
    return ItemScan(item, tuple(replace(script, uses_endpoint=True) for script in scripts))


def _sources(table: TmdlNode, file: str, shared: dict[str, PowerQuery], mashup: Mashup) -> Iterator[Script]:
    columns = [column.one("sourceColumn") for column in table.each("column") if not column.value]
    mappings = [
        ColumnMapping(column.value, column.value, SourceLine(file, column.line)) for column in columns if column.value
    ]
    for partition in table.each("partition"):
        source = partition.one("source")
        if (entity := source.one("entityName")).value:
            database = shared.get(source.one("expressionSource").value.strip("'"))
            if store := mashup.store(database) if database else UNKNOWN_PART:
                name = table_in(store, source.one("schemaName").value.strip("'"), entity.value.strip("'"))
                yield transfer(TableRead(name, SourceLine(file, entity.line)), None, mappings)
        elif partition.value.strip().lower() == "m":
            query = PowerQuery(source.value, SourceLine(file, source.line))
            for each in mashup.tables(query):
                yield (
                    each if isinstance(each, Script) else transfer(each, None, mappings if query.only_navigates else ())
                )


def _objects(path: str, text: str) -> TmdlNode:
    """The tables and expressions of a file, wherever in it they are declared."""
    if path.lower().endswith(".bim"):
        return _from_json("model", parse_object(text).at("model"))
    nodes = parse_tmdl(text).children
    for node in nodes:
        nodes += node.children if node.keyword in ("database", "model") else ()
    return TmdlNode("model", 1, children=nodes)


def _from_json(keyword: str, described: Json) -> TmdlNode:
    """`model.bim` holds the same objects as TMDL does."""
    expression = described.get("expression", "")
    text = "\n".join(map(str, expression)) if isinstance(expression, list) else str(expression)
    node = TmdlNode(keyword, described.line_of("expression"), described.text("name"), text)
    if keyword == "partition":
        node.value = described.at("source").text("type")
        node.children.append(_from_json("source", described.at("source")))
    for key in ("sourceColumn", "entityName", "schemaName", "expressionSource"):
        node.children.append(TmdlNode(key.lower(), described.line_of(key), value=described.text(key)))
    for child in ("table", "column", "partition", "expression"):
        node.children += (_from_json(child, each) for each in described.each(f"{child}s"))
    return node
