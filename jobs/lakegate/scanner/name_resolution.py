"""Resolves the names in code to tables: `orders`, `lh_silver.orders` and a OneLake path may all be one table."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lakegate.contracts.names import is_folder
from lakegate.guids import is_guid
from lakegate.scanner.items.catalog import valid_id
from lakegate.scanner.items.model import ItemFile, Script
from lakegate.scanner.model import DEFAULT_SCHEMA, UNKNOWN_PART, TableRef
from lakegate.scanner.scan import RevisionScan
from lakegate.scanner.workspaces import TableMention, folder_of, workspaces_of


class TableId(NamedTuple):
    """Identifies a table, in lower case except for a folder's path. An unstated part is empty, and so is dbo."""

    store: str
    """A lakehouse or a warehouse."""
    schema: str
    name: str
    workspace: str = ""
    """The folder of its workspace, if the repository has a copy of the table in each of several."""

    @property
    def is_ambiguous(self) -> bool:
        """Whether its lakehouse or schema is only known at run time, so that it equals no other table."""
        return UNKNOWN_PART in (self.store, self.schema)

    @property
    def is_folder(self) -> bool:
        return is_folder(self.name)

    def may_be(self, other: "TableId") -> bool:
        """Whether a table of the same name, or any folder, may be this one spelled another way."""
        if self.workspace and other.workspace and self.workspace != other.workspace:
            return False
        stores = (self.store, other.store)
        if self.store != other.store and not any(store in ("", UNKNOWN_PART) or is_guid(store) for store in stores):
            # A lakehouse that the repository does not know passes for a schema.
            return self.store == other.schema or self.schema == other.store
        if self.is_folder:
            return f"{self.name}/".startswith(f"{other.name}/") or f"{other.name}/".startswith(f"{self.name}/")
        if self.schema and other.schema:
            return other.schema in (self.schema, UNKNOWN_PART)
        return other.is_ambiguous or self.schema == other.schema or "" in stores


class _SqlEndpoint(NamedTuple):
    store: str
    is_certain: bool


class NameResolver:
    """Resolves names for a set of scans. Compared revisions share one, so that a name means the same in each."""

    def __init__(self, scans: Iterable[RevisionScan]) -> None:
        scans = list(scans)
        self._catalogs = [scan.catalog for scan in scans]
        item_scans = list(dict.fromkeys(each for scan in scans for each in scan.started))
        scripts = [script for each in item_scans for script in each.scripts]
        headers = (script.code.lakehouse for script in scripts)
        self._named_ids = {each.id.lower(): each.name for each in headers if each and each.id and each.name}
        self._aliases = dict(_stale_names(scans[0]))
        self._has_schemas = {
            store.name.lower(): catalog.has_schemas(store) for catalog in self._catalogs for store in catalog.stores
        }
        defaults = {self._store(script.store) for script in scripts if script.store and not script.is_tsql}
        self._stores = defaults | self._has_schemas.keys()
        self._only_default = defaults.pop() if len(defaults) == 1 else ""
        self._schema_targets = {
            (self._store(link.name.lakehouse), link.name.table): (self._store(link.target.lakehouse), link.target.table)
            for each in item_scans
            for link in each.schema_shortcuts
        }
        self._named_ids |= dict(self._identify_stores(scripts))
        self._written: dict[tuple[str, str], set[TableId]] = defaultdict(set)
        for script in scripts:
            for write in script.code.writes:
                table = self._spelled(write.name, script)
                self._written[table.schema, table.name].add(table)
        self._endpoints = dict(self._find_endpoints(scripts))
        self._items = {script: _folder_or_file(each.item) for each in item_scans for script in each.scripts}
        self._workspaces: dict[TableId, set[str]] = defaultdict(set)
        for scan in scans:
            self._find_workspaces(scan)
        self._resolved: dict[tuple[TableRef, Script], TableId] = {}

    def resolve(self, name: TableRef, script: Script) -> TableId:
        if (name, script) not in self._resolved:
            table = self._resolve(name, script)
            folder = folder_of(self._items.get(script, ""), self._workspaces.get(table, ()))
            self._resolved[name, script] = table._replace(workspace=folder) if folder else table
        return self._resolved[name, script]

    def _resolve(self, name: TableRef, script: Script) -> TableId:
        """If the code writes only one `silver.orders`, a name that leaves the lakehouse open resolves to that one."""
        table = self._spelled(name, script)
        if script.uses_endpoint and table.store in self._endpoints:
            return table._replace(store=self._endpoints[table.store].store)
        written = self._written.get((table.schema, table.name), set())
        is_implied = len(name.qualifiers) == 1 and not (name.is_path or script.is_tsql)
        # What passed for a schema, in which nothing writes the table, is then the lakehouse that has it.
        in_lakehouse = TableId(table.schema, "", table.name)
        if is_implied and table.schema and not written and in_lakehouse in self._written.get(("", table.name), ()):
            return in_lakehouse
        if not table.schema or table.is_ambiguous or len(written) != 1:
            return table
        [other] = written
        is_open = "" in (table.store, other.store) or (is_implied and not self._has_schemas.get(table.store))
        return other if is_open else table

    def is_guess(self, name: TableRef, script: Script) -> bool:
        endpoint = self._endpoints.get(self._spelled(name, script).store) if script.uses_endpoint else None
        return endpoint is not None and not endpoint.is_certain

    def _find_workspaces(self, scan: RevisionScan) -> None:
        mentions: dict[TableId, set[TableMention]] = defaultdict(set)
        for script in (script for each in scan.started for script in each.scripts):
            code, default = script.code, self._store(script.store)
            for names, writes in ((code.reads, False), (code.writes, True)):
                for table in {self._resolve(each.name, script) for each in names}:
                    guid = valid_id(code.lakehouse.id) if code.lakehouse and table.store == default else None
                    mentions[table].add(TableMention(self._items[script], guid, writes))
        for table, found in mentions.items():
            stores = (store.path for store in scan.catalog.stores if store.name.lower() == table.store)
            self._workspaces[table] |= workspaces_of(found, stores)

    def _identify_stores(self, scripts: list[Script]) -> Iterator[tuple[str, str]]:
        """Takes an id that nothing names for the one named store that writes what is read under the id, or the reverse.

        Layers reuse names, as in `bronze.orders` and `silver.orders`, so two stores stay apart if both write
        a table of one name, or if one script uses that name in both.
        """
        stores_with: dict[tuple[str, str], dict[str, bool]] = defaultdict(dict)
        apart = set()
        for script in (each for each in scripts if not each.uses_endpoint):
            tables = {self._spelled(read.name, script): False for read in script.code.reads}
            tables |= {self._spelled(write.name, script): True for write in script.code.writes}
            for table, is_written in tables.items():
                if table.store and not (table.is_ambiguous or table.is_folder):
                    found = stores_with[table.schema, table.name]
                    found[table.store] = found.get(table.store) or is_written
            apart |= {(a.store, b.store) for a in tables if is_guid(a.store) for b in tables if a.name == b.name}
        candidates: dict[str, set[str]] = defaultdict(set)
        for found in stores_with.values():
            for guid in filter(is_guid, found):
                candidates[guid] |= {store for store in found if not is_guid(store) and found[store] != found[guid]}
                apart |= {(guid, store) for store in found if found[store] and found[guid]}
        for guid, stores in candidates.items():
            if len(named := [store for store in stores if (guid, store) not in apart]) == 1:
                yield guid, named[0]

    def _find_endpoints(self, scripts: list[Script]) -> Iterator[tuple[str, _SqlEndpoint]]:
        """Takes an unknown id for the SQL endpoint of the store with most of its tables: surely, if over half."""
        wanted: dict[str, set[TableId]] = defaultdict(set)
        for script in scripts:
            for read in script.code.reads if script.uses_endpoint else ():
                if is_guid((table := self._spelled(read.name, script)).store):
                    wanted[table.store].add(table)
        for guid, tables in wanted.items():
            same_name = (other for table in tables for other in self._written.get((table.schema, table.name), ()))
            counts = Counter(other.store for other in same_name if not other.is_ambiguous)
            most = max(counts.values(), default=0)
            if guid not in counts and len(best := [store for store in counts if counts[store] == most]) == 1:
                yield guid, _SqlEndpoint(best[0], is_certain=2 * most > len(tables))

    def _spelled(self, name: TableRef, script: Script) -> TableId:
        qualifiers = [each.lower() for each in name.qualifiers]
        default = self._store(script.store) or ("" if script.is_tsql else self._only_default)
        if name.lakehouse:
            store, schema = qualifiers[0], "".join(qualifiers[1:])
        elif len(qualifiers) > 1:
            store, schema = qualifiers[-2:]
        elif qualifiers and not (name.is_path or script.is_tsql) and self._is_store(qualifiers[0], default):
            store, schema = qualifiers[0], ""
        else:
            store, schema = default, "".join(qualifiers)
        store, schema = self._schema_targets.get((self._store(store), schema), (self._store(store), schema))
        return TableId(store, "" if schema == DEFAULT_SCHEMA else schema, name.table)

    def _is_store(self, qualifier: str, default: str) -> bool:
        """To Spark, the first of two parts is a schema in a lakehouse that has schemas, and otherwise a lakehouse."""
        return qualifier in self._stores and (qualifier == default or not self._has_schemas.get(default))

    def _store(self, name_or_id: str | None) -> str:
        key = (name_or_id or "").lower()
        names = (catalog.store_with_id(key) for catalog in self._catalogs)
        name = (self._named_ids.get(key) or next(filter(None, names), key)).lower()
        return self._aliases.get(name, name)


def _stale_names(scan: RevisionScan) -> Iterator[tuple[str, str]]:
    """A lakehouse that was renamed keeps its id, and only the notebooks that were saved again show the new name."""
    names: dict[str, Counter[str]] = defaultdict(Counter)
    for header in (script.code.lakehouse for each in scan.standalone.values() for script in each.scripts):
        if header and header.name and (guid := valid_id(header.id)):
            names[guid][header.name.lower()] += 1
    ids = Counter(name for counts in names.values() for name in counts)
    for counts in names.values():
        current = next(filter(scan.catalog.has_store, counts), counts.most_common(1)[0][0])
        yield from ((name, current) for name in counts if ids[name] == 1 and not scan.catalog.has_store(name))


def _folder_or_file(item: ItemFile) -> str:
    return item.folder.path if item.folder else item.path
