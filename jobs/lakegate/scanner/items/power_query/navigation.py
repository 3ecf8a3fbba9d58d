"""Follows the navigation from a connector, such as `Lakehouse.Contents(){[...]}[Data]`, to a table or a file."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from msgspec.structs import replace

from lakegate.guids import is_guid
from lakegate.scanner.columns.relations import BaseTable, Opaque, Relation
from lakegate.scanner.items.copies import foreign_query, name_at, table_in
from lakegate.scanner.items.power_query.plans import Plans
from lakegate.scanner.items.power_query.values import Location, Value, field, text_of
from lakegate.scanner.model import UNKNOWN_PART, SourceLine, TableRead, TableRef
from lakegate.scanner.names import HOLE, whole

_FABRIC_SERVER = re.compile(r"(?<!\.database)\.fabric\.microsoft\.com|pbidedicated", re.IGNORECASE)
_ONELAKE = re.compile(r"https://[\w-]*onelake\.[^/]+/[^/]+/([^/]+?)(?:\.lakehouse|\.warehouse)?(?:/(.*))?", re.I)
_STORE_KEYS = ("lakehouseid", "warehouseid", "lakehousename", "warehousename")


class Navigator:
    def __init__(self, plans: Plans, store_with_id: Callable[[str], str | None]) -> None:
        self._plans, self._store_with_id = plans, store_with_id

    def sql_database(self, server: Value, database: Value, options: Value, at: SourceLine) -> Value | None:
        """A server that is only known at run time is taken for Fabric's. Gives None for what is not Fabric's."""
        host, query = text_of(server), field(options, "Query")
        is_fabric = host == HOLE or _FABRIC_SERVER.search(host)
        location = Location(at, None if database is None else self._store(text_of(database))) if is_fabric else None
        return location if query is None else self.query(location, query, at)

    def onelake(self, url: Value, at: SourceLine) -> Location | None:
        if not (found := _ONELAKE.fullmatch(unquote(text_of(url)))):
            return None
        return Location(at, self._store(found[1]), path=tuple(filter(None, (found[2] or "").split("/"))))

    def query(self, database: Value, sql: Value, at: SourceLine) -> Relation:
        if isinstance(database, BaseTable):
            database = Location(at, database.read.name.lakehouse)
        if not isinstance(database, Location):
            self._plans.budget.spend(len(text_of(sql)) // 10)
            return foreign_query(text_of(sql), at)
        if not text_of(sql).strip(HOLE):
            self._plans.report(at, "could not resolve this query's text")
            return Opaque((), at)
        return self._plans.native_query(
            HOLE if database.store in (None, UNKNOWN_PART) else database.store, text_of(sql), at
        )

    def select(self, location: Location, key: Value, at: SourceLine) -> Value:
        """Takes one step, such as `{[Schema = "dbo", Item = "orders"]}`."""
        if not isinstance(key, dict):
            return location
        keys = {name.lower(): text_of(value) for name, value in key.items()}
        here, kind = replace(location, at=at), (keys.get("itemkind") or keys.get("kind") or "").lower()
        name = keys.get("item") or keys.get("name") or keys.get("id") or keys.get("displayname")
        if store := next((keys[each] for each in _STORE_KEYS if each in keys), None):
            return Location(at, self._store(store))
        if name is None:
            return replace(here, schema=keys.get("schema", here.schema))
        if here.store is None and kind not in ("table", "view") and "item" not in keys:
            return Location(at, self._store(name))
        if here.path or kind in ("folder", "file") or (name == "Files" and not kind and not here.schema):
            return replace(here, path=(*here.path, name))
        if kind == "schema" or (name == "dbo" and not kind):
            return replace(here, schema=name)
        if kind not in ("", "table", "view"):
            return Opaque((), at)
        schema = keys.get("schema", here.schema)
        if not schema and "item" not in keys:  # Without hierarchical navigation, the key is `schema.table`.
            schema, _, name = name.rpartition(".")
        return BaseTable((), TableRead(table_named(replace(here, schema=schema), name), at))

    def contents(self, location: Location, is_delta: bool = False) -> Relation:
        """Returns what a location gives to a step that takes it for a table or a file."""
        name = name_at(location.store or UNKNOWN_PART, "/".join(location.path))
        if name is None:
            if not location.path:
                self._plans.report(location.at, "could not resolve which tables this reads")
            return Opaque((), location.at)
        files = self.read(BaseTable((), TableRead(name, location.at)))
        return files if is_delta else Opaque((files,), location.at)

    def read(self, table: Relation) -> Relation:
        """Navigation also leads to destinations, so a name that is not known is only reported once it is read."""
        if not isinstance(table, BaseTable) or whole(table.read.name):
            return table
        self._plans.report(table.read.at, "could not resolve the table that this reads")
        return Opaque((), table.read.at)

    def _store(self, name: str) -> str:
        return (None if HOLE in name else self._store_with_id(name) if is_guid(name) else name) or UNKNOWN_PART


def table_named(location: Location, name: str) -> TableRef:
    schema = UNKNOWN_PART if HOLE in location.schema else location.schema
    return table_in(location.store or UNKNOWN_PART, schema, name or HOLE)
