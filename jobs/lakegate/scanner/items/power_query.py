"""The tables that a Power Query (M) expression navigates to, and the dataflows that are made of such expressions."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lakegate.graphs import reachable
from lakegate.guids import is_guid
from lakegate.scanner.items.copies import CopyDestination, query_into, table_in, transfer, unresolved
from lakegate.scanner.items.model import Invocation, ItemScan, Script
from lakegate.scanner.items.tracked_catalog import TrackedCatalog
from lakegate.scanner.model import UNKNOWN_PART, SourceLine, TableRead, WriteKind

_TEXT = r'"(?:[^"]|"")*+"'
_VALUE = rf"#?{_TEXT}|[\w.]+"
_COMMENT = re.compile(rf"({_TEXT})|//.*|/\*(?s:.*?)(?:\*/|\Z)")
_DATABASE = re.compile(rf"Sql\.Databases?\(\s*({_VALUE})(?:\s*,\s*({_VALUE}))?")
_ONELAKE = re.compile(r'AzureStorage\.DataLake\(\s*"https://[\w-]*onelake\.[^/"]+/[^/"]+/([^/"]+)')
_FABRIC = re.compile(r"\b(?:Lakehouse\.Contents|Fabric\.Warehouse)\(")
_FABRIC_SERVER = re.compile(r"fabric\.microsoft\.com|pbidedicated", re.IGNORECASE)
_NAVIGATION = re.compile(rf'\{{\s*\[((?:{_TEXT}|[^\]\["])*+)\]\s*\}}')
_FIELD = re.compile(rf"(\w+)\s*=\s*({_VALUE})(\s*[&(])?")
_NATIVE_QUERY = re.compile(rf"(?:\bQuery\s*=|Value\.NativeQuery\([^,\n]*+,)\s*({_TEXT})(\s*&)?")
_SHARED = re.compile(rf"^shared\s+({_VALUE})\s*=", re.MULTILINE)
_DESTINATION = "_DataDestination"


class PowerQuery(NamedTuple):
    text: str
    at: SourceLine

    @property
    def code(self) -> str:
        return _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), self.text)

    @property
    def only_navigates(self) -> bool:
        """Whether its columns are the table's own."""
        return not re.search(r"\b(?!Sql\.|Lakehouse\.|Fabric\.)[\w.]+\s*\(|\]\s*\[\[", re.sub(_TEXT, '""', self.code))

    def mentions(self, name: str) -> bool:
        return re.search(rf'#"{re.escape(name)}"|(?<![\w."]){re.escape(name)}(?![\w."]|\s*=)', self.code) is not None


class Mashup:
    """Queries that may refer to one another by name."""

    def __init__(self, shared: Mapping[str, PowerQuery], tracked: TrackedCatalog) -> None:
        self._shared, self._tracked = shared, tracked

    def store(self, query: PowerQuery) -> str | None:
        """Returns the lakehouse or warehouse that a query opens, itself or through a shared query, or else None."""
        own = query.code
        if store := self._store_in(own):
            return store
        if _DATABASE.search(own) or not _NAVIGATION.search(own):
            return None
        stores = (self._store_in(f"{each.code}\n{own}") for name, each in self._shared.items() if query.mentions(name))
        return next(filter(None, stores), None)

    def tables(self, query: PowerQuery) -> Iterator[TableRead | Script]:
        """Yields each table that a query navigates to. A script stands for a native query, or a computed name."""
        if (store := self.store(query)) is None:
            return
        code, schema = query.code, ""
        for found in _NAVIGATION.finditer(code):
            fields, at = self._fields(found[1]), _place(query, code, found)
            kind = fields.get("itemkind") or fields.get("kind") or ("Table" if "item" in fields else "")
            table = fields.get("item") or fields.get("name") or fields.get("id")
            if kind == "Schema":
                schema = table or ""
            elif kind in ("Table", "View") and table == UNKNOWN_PART:
                yield unresolved(at, "could not resolve this table's name")
            elif kind in ("Table", "View") and table:
                yield TableRead(table_in(store, fields.get("schema", schema), table), at)
        for found in _NATIVE_QUERY.finditer(code):
            at = _place(query, code, found)
            if found[2]:
                yield unresolved(at, "could not resolve this query's text", may_write=False)
            else:
                yield Script(query_into(None, _unquoted(found[1]), at), store, is_tsql=True)

    def _store_in(self, code: str) -> str | None:
        fields = [self._fields(found[1]) for found in _NAVIGATION.finditer(code)]
        if database := _DATABASE.search(code):
            server = self._literal(database[1])
            if server != UNKNOWN_PART and not _FABRIC_SERVER.search(server):
                return None
            name = self._literal(database[2]) if database[2] else next((each.get("name") for each in fields), None)
        elif path := _ONELAKE.search(code):
            name = re.sub(r"(?i)\.(lakehouse|warehouse)$", "", path[1])
        elif _FABRIC.search(code):
            keys = ("lakehouseid", "warehouseid", "lakehousename", "warehousename")
            name = next((each[key] for each in fields for key in keys if key in each), None)
        else:
            return None
        return (self._tracked.store(name) if name and is_guid(name) else name) or UNKNOWN_PART

    def _fields(self, record: str) -> dict[str, str]:
        return {
            key.lower(): UNKNOWN_PART if more else self._literal(value) for key, value, more in _FIELD.findall(record)
        }

    def _literal(self, value: str) -> str:
        if not value.startswith('"'):
            parameter = self._shared.get(_unquoted(value))
            if not (parameter and (found := re.match(rf"\s*({_TEXT})\s*(?:meta\b|;|\Z)", parameter.code))):
                return UNKNOWN_PART
            value = found[1]
        return _unquoted(value)


def read_dataflow(invocation: Invocation, tracked: TrackedCatalog) -> ItemScan:
    """A destination is fed by the query that it is named after, and by those that this one refers to."""
    item = invocation.item
    queries = dict(_shared_queries(PowerQuery(tracked.text(item.path), SourceLine(item.path, 1))))
    mashup = Mashup(queries, tracked)
    found = {name: list(mashup.tables(query)) for name, query in queries.items()}
    scripts = []
    for name, tables in found.items():
        for table in tables:
            if isinstance(table, Script):
                scripts.append(table)
            elif name.endswith(_DESTINATION):
                feeding = _referred_to(name.removesuffix(_DESTINATION), queries)
                sources = [each for source in feeding for each in found[source] if isinstance(each, TableRead)]
                scripts.append(transfer(None, CopyDestination(table.name, table.at, WriteKind.APPEND), None, sources))
            else:
                scripts.append(transfer(table, None))
    if "DefaultDestination" in queries:
        scripts.append(unresolved(queries["DefaultDestination"].at, "the default destination's tables are not listed"))
    return ItemScan(item, tuple(scripts))


def _shared_queries(section: PowerQuery) -> Iterator[tuple[str, PowerQuery]]:
    before, *parts = _SHARED.split(section.code)
    line = 1 + before.count("\n")
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        # What follows the last semicolon is the next query's attributes.
        yield _unquoted(name), PowerQuery(text.rpartition(";")[0] or text, SourceLine(section.at.file, line))
        line += text.count("\n")


def _referred_to(start: str, queries: Mapping[str, PowerQuery]) -> list[str]:
    return reachable({start} & queries.keys(), lambda name: filter(queries[name].mentions, queries))


def _place(query: PowerQuery, code: str, found: re.Match[str]) -> SourceLine:
    return SourceLine(query.at.file, query.at.line + code.count("\n", 0, found.start()))


def _unquoted(value: str) -> str:
    if not value.endswith('"'):
        return value
    return re.sub(r"#\((?:cr|lf|,)+\)", "\n", value.removeprefix("#")[1:-1].replace('""', '"').replace("#(tab)", " "))
