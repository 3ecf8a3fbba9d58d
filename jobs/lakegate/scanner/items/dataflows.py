"""Reads a Dataflow Gen2: what its queries read, and the table and columns that each of their destinations is given."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from lakegate.scanner.columns.expressions import Alias, ColumnRef
from lakegate.scanner.columns.relations import BaseTable, Project, Relation, upstream_reads
from lakegate.scanner.items.copies import name_at
from lakegate.scanner.items.model import Invocation, ItemScan, Script
from lakegate.scanner.items.power_query.evaluator import Evaluator, parse_mashup
from lakegate.scanner.items.power_query.navigation import table_named
from lakegate.scanner.items.power_query.operators import may_be_table
from lakegate.scanner.items.power_query.syntax import Literal, Member, Node, Section
from lakegate.scanner.items.power_query.values import UNREADABLE, Dynamic, Location, Value, field, text_of
from lakegate.scanner.items.tracked_catalog import TrackedCatalog
from lakegate.scanner.model import UNKNOWN_PART, Arguments, SourceLine, TableRef, TableWrite, Unresolved, WriteKind
from lakegate.scanner.names import HOLE, whole

_SUFFIX = "_DataDestination"
_DEFAULT = "DefaultDestination"


class _Destination(NamedTuple):
    name: TableRef
    at: SourceLine
    kind: WriteKind
    mappings: Value = None


def read_dataflow(invocation: Invocation, tracked: TrackedCatalog) -> ItemScan:
    item = invocation.item
    section = tracked.parse(parse_mashup, item.path, tracked.text(item.path))
    queries = {each.name: _given(each, invocation.arguments) for each in section.members}
    evaluator = Evaluator(queries, tracked, item.path, stored_queries)
    plans, destinations = evaluator.plans, _Destinations(section, evaluator)
    results: list[Relation] = []
    writes, sites = [], [Unresolved(each.at, each.reason) for each in section.unreadable]
    for query in section.members:
        value = evaluator.query(query.name)
        if query.name in destinations.queries or not may_be_table(value):
            results += value.tables if isinstance(value, Dynamic) else ()
            continue
        targets = list(destinations.of(query))
        if isinstance(value, Location) and not targets:  # It only takes other queries part of the way.
            continue
        results.append(rows := evaluator.table(value, query.at))
        for target in targets:
            results.append(written := _mapped(rows, target.mappings, query.attributes.at, evaluator))
            if whole(target.name):
                writes.append(TableWrite(target.name, target.at, target.kind, upstream_reads(written)[0], written))
            else:
                reason = "could not resolve the table that this query writes"
                sites.append(Unresolved(target.at, reason, partial_target=target.name))
    code = plans.summary(results)
    sites = sorted({*sites, *plans.unresolved, *code.unresolved}, key=lambda site: (site.at, site.reason))
    script = Script(replace(code, writes=tuple(writes), unresolved=tuple(sites)))
    references = dict.fromkeys(each for each in plans.references(code.steps, {}) if each.at.file == item.path)
    return ItemScan(item, (script,), references=tuple(references))


def stored_queries(tracked: TrackedCatalog, path: str) -> dict[str, TableRef]:
    """Returns the table of each query that a destination holds with all its columns, under their own names."""
    section = tracked.parse(parse_mashup, path, tracked.text(path))
    destinations = _Destinations(section, Evaluator({each.name: each.value for each in section.members}, tracked, path))
    return {
        query.name: target.name
        for query in section.members
        for target in destinations.of(query)
        if not (target.mappings or target.name.is_folder) and whole(target.name)
    }


class _Destinations:
    """A query's attributes name its destinations, each of which is a query that navigates to a table."""

    def __init__(self, section: Section, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._members = {each.name: each for each in section.members}
        self._attributes = {each.name: evaluator.run(each.attributes) for each in section.members}
        self._default = field(evaluator.run(section.attributes), "DefaultOutputDestinationSettings")
        self._default_name = text_of(field(self._default, "DestinationDefinition", "QueryName") or _DEFAULT)
        listed = (name for query in self._members for name, _ in self._listed(query))
        self.queries = {self._default_name, *listed, *(name for name in self._members if name.endswith(_SUFFIX))}

    def of(self, query: Member) -> Iterator[_Destination]:
        listed = self._listed(query.name)
        for name, settings in listed:
            mappings = field(settings, "ColumnSettings", "Mappings")
            match target := self._target(name, query):
                case BaseTable():
                    yield _Destination(target.read.name, target.read.at, _write_kind(settings), mappings)
                case Location():
                    path = name_at(target.store or UNKNOWN_PART, "/".join(target.path)) or table_named(target, HOLE)
                    yield _Destination(path, target.at, WriteKind.REPLACE, mappings)
        is_bound = not listed and field(self._attributes[query.name], "BindToDefaultDestination") is True
        if is_bound and isinstance(store := self._target(self._default_name, query), Location):
            appends = field(self._default, "UpdateMethod", "Kind") == "Append"
            yield _Destination(
                table_named(store, query.name), query.at, WriteKind.APPEND if appends else WriteKind.REPLACE
            )

    def _listed(self, query: str) -> list[tuple[str, Value]]:
        """Returns the query and the settings of each destination. A file without any attributes goes by names."""
        if isinstance(listed := field(self._attributes[query], "DataDestinations"), tuple):
            return [(text_of(field(each, "Definition", "QueryName")), field(each, "Settings")) for each in listed]
        is_implied = query + _SUFFIX in self._members and not any(self._attributes.values())
        return [(query + _SUFFIX, None)] if is_implied else []

    def _target(self, name: str, query: Member) -> Value:
        """Gives neither a table nor a location for a destination outside Fabric's lakehouses and warehouses."""
        if name not in self._members or (target := self._evaluator.query(name)) is UNREADABLE:
            self._evaluator.plans.report(query.at, "could not resolve this query's destination", may_write=True)
            return None
        return target


def _given(query: Member, arguments: Arguments) -> Node:
    """A pipeline may give a parameter another value."""
    if query.name not in arguments:
        return query.value
    return Literal(query.at, value if isinstance(value := arguments[query.name], str) else HOLE)


def _write_kind(settings: Value) -> WriteKind:
    """With automatic settings or a dynamic schema, a refresh drops the table and makes it again."""
    if field(settings, "Kind") == "Automatic":
        return WriteKind.REPLACE
    if field(settings, "UpdateMethod", "Kind") != "Replace":
        return WriteKind.APPEND
    return WriteKind.REPLACE if field(settings, "DynamicSchema") is True else WriteKind.OVERWRITE


def _mapped(rows: Relation, mappings: Value, at: SourceLine, evaluator: Evaluator) -> Relation:
    """A mapping cannot write a column that the query no longer gives."""
    if not isinstance(mappings, tuple) or not mappings:
        return rows
    sources = [ColumnRef((text_of(field(each, "SourceColumnName")),), at) for each in mappings]
    names = ((text_of(field(each, "DestinationColumnName")),) for each in mappings)
    items = tuple(
        source if name == source.parts else Alias(source, name, at)
        for source, name in zip(sources, names, strict=True)
        if not evaluator.plans.lacks(rows, source.parts[0])
    )
    return Project((evaluator.plans.requiring(rows, sources),), items, at)
