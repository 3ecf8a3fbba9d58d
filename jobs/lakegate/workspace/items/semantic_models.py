"""Semantic models, in TMDL or `model.bim`, as readers of tables and columns."""

from collections.abc import Iterator

from msgspec.structs import replace

from lakegate.workspace.items.catalog import Catalog
from lakegate.workspace.items.located_json import Json, parse_object
from lakegate.workspace.items.lookups import Lookups
from lakegate.workspace.items.model import Launch, Reading, Script
from lakegate.workspace.items.power_query import Mashup, Query
from lakegate.workspace.items.tmdl import Node, parse_tmdl
from lakegate.workspace.items.transfers import Pick, table_in, transfer
from lakegate.workspace.model import UNKNOWN_PART, Place, Read


def read_semantic_model(launch: Launch, lookups: Lookups) -> Reading:
    item = launch.item
    beside = lookups.ask(Catalog.contents, item.folder) if item.folder else []
    paths = {item.path, *(path for path in beside if path.lower().endswith(("expressions.tmdl", "model.tmdl")))}
    objects = {path: lookups.parse(_objects, path, lookups.text(path)) for path in sorted(paths)}
    shared = {
        each.name: Query(each.value, Place(path, each.line))
        for path in objects
        for each in objects[path].each("expression")
    }
    mashup = Mashup(shared, lookups)
    scripts = [
        script for table in objects[item.path].each("table") for script in _sources(table, item.path, shared, mashup)
    ]
    for query in shared.values():
        if query.at.file == item.path:
            scripts += (each if isinstance(each, Script) else transfer(each, None) for each in mashup.tables(query))
    return Reading(item, tuple(replace(script, uses_endpoint=True) for script in scripts))


def _sources(table: Node, file: str, shared: dict[str, Query], mashup: Mashup) -> Iterator[Script]:
    columns = [column.one("sourceColumn") for column in table.each("column") if not column.value]
    picks = [Pick(column.value, column.value, Place(file, column.line)) for column in columns if column.value]
    for partition in table.each("partition"):
        source = partition.one("source")
        if (entity := source.one("entityName")).value:
            database = shared.get(source.one("expressionSource").value.strip("'"))
            if store := mashup.store(database) if database else UNKNOWN_PART:
                name = table_in(store, source.one("schemaName").value.strip("'"), entity.value.strip("'"))
                yield transfer(Read(name, Place(file, entity.line)), None, picks)
        elif partition.value.strip().lower() == "m":
            query = Query(source.value, Place(file, source.line))
            for each in mashup.tables(query):
                yield each if isinstance(each, Script) else transfer(each, None, picks if query.only_navigates else ())


def _objects(path: str, text: str) -> Node:
    """The tables and expressions of a file, wherever in it they are declared."""
    if path.lower().endswith(".bim"):
        return _from_json("model", parse_object(text).at("model"))
    nodes = parse_tmdl(text).children
    for node in nodes:
        nodes += node.children if node.keyword in ("database", "model") else ()
    return Node("model", 1, children=nodes)


def _from_json(keyword: str, described: Json) -> Node:
    """`model.bim` holds the same objects as TMDL does."""
    expression = described.get("expression", "")
    text = "\n".join(map(str, expression)) if isinstance(expression, list) else str(expression)
    node = Node(keyword, described.line_of("expression"), described.text("name"), text)
    if keyword == "partition":
        node.value = described.at("source").text("type")
        node.children.append(_from_json("source", described.at("source")))
    for key in ("sourceColumn", "entityName", "schemaName", "expressionSource"):
        node.children.append(Node(key.lower(), described.line_of(key), value=described.text(key)))
    for child in ("table", "column", "partition", "expression"):
        node.children += (_from_json(child, each) for each in described.each(f"{child}s"))
    return node
