"""Matches the tables found in code with the names of their contracts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from lakegate.config.settings import Location
from lakegate.contracts import Metadata
from lakegate.contracts.names import is_folder, join_parts, name_parts
from lakegate.guids import is_guid
from lakegate.scanner.inferred_lineage import declared_outputs
from lakegate.scanner.items.files import file_name
from lakegate.scanner.lineage_graph import LineageGraph
from lakegate.scanner.model import DEFAULT_SCHEMA
from lakegate.scanner.name_resolution import TableId


def name_tables(graphs: Sequence[LineageGraph], metadata: Sequence[Metadata]) -> dict[TableId, str]:
    """Gives each table its contract's name if one fits, or else the shortest name that is valid and unique.

    The copies of a table in several workspaces share a name.
    """
    copies = {table: table._replace(workspace="") for graph in graphs for table in (*graph.writers, *graph.readers)}
    tables = sorted(set(copies.values()))
    taken = {name for each in metadata for name in (*each.contracts, *each.governed)}
    names = _ContractMatcher(taken, graphs, metadata).match(table for table in tables if not table.is_ambiguous)
    stores_of_schema = Counter(schema for _, schema in {table[:2] for table in tables if not table.is_ambiguous})
    has_many_stores = len({table.store for table in tables if table.store and not table.is_ambiguous}) > 1
    same_name = Counter(table.name for table in tables)
    for table in tables:
        if table not in names:
            needs_store = stores_of_schema[table.schema] > 1 if table.schema else has_many_stores
            if is_guid(table.store):
                needs_store = same_name[table.name] > 1
            short = _spelled(table, needs_store or table.is_ambiguous)
            names[table] = _spelled(table, True) if short in taken else short
    return {copy: names[table] for copy, table in copies.items()}


def _spelled(table: TableId, with_store: bool) -> str:
    if table.is_folder:
        return table.name
    return join_parts([part for part in (table.store if with_store else "", table.schema, table.name) if part])


class _ContractMatcher:
    def __init__(self, names: Iterable[str], graphs: Sequence[LineageGraph], metadata: Sequence[Metadata]) -> None:
        self._folders: dict[TableId, set[str]] = defaultdict(set)
        for table, writers in (each for graph in graphs for each in graph.writers.items()):
            folders = (file_name(writer.item.folder.path) for writer in writers if writer.item.folder)
            self._folders[table._replace(workspace="")].update(folders)
        self._by_last_part: dict[str, list[str]] = defaultdict(list)
        for name in sorted(names):
            self._by_last_part[name if is_folder(name) else name_parts(name)[-1]].append(name)
        self._locations: dict[str, list[Location]] = defaultdict(list)
        self._outputs: dict[str, set[str]] = defaultdict(set)
        for each in metadata:
            for environment in each.settings.environments.values():
                for key, location in environment.locations.items():
                    self._locations[key.lower()].append(location)
            for folder, tables in declared_outputs(each).items():
                self._outputs[folder].update(tables)

    def match(self, tables: Iterable[TableId]) -> dict[TableId, str]:
        """Tries the strongest evidence first. Weaker evidence only gives a name to the one table that it fits."""
        tables = [table for table in tables if table.name in self._by_last_part]
        names = self._spelled_out(tables)
        for fits in (self._is_declared_output, self._could_be):
            taken = set(names.values())
            fitting = {
                table: [name for name in self._by_last_part[table.name] if name not in taken and fits(name, table)]
                for table in tables
                if table not in names
            }
            claims = Counter(name for found in fitting.values() for name in found)
            names |= {table: found[0] for table, found in fitting.items() if len(found) == 1 == claims[found[0]]}
        return names

    def _spelled_out(self, tables: list[TableId]) -> dict[TableId, str]:
        """Several lakehouses may have a `silver.orders`. Unless the metadata picks one, they are copies of it."""
        claims = defaultdict(list)
        for table in tables:
            if found := [name for name in self._by_last_part[table.name] if self._spells_out(name, table)]:
                claims[max(found, key=len)].append(table)
        names: dict[TableId, str] = {}
        for name, rivals in claims.items():
            located = [each for each in rivals if self._is_at("default", each) or self._is_at(each.schema, each)]
            declared = [each for each in rivals if self._is_declared_output(name, each)]
            names |= dict.fromkeys([*located, *declared] or rivals, name)
        return names

    def _spells_out(self, name: str, table: TableId) -> bool:
        qualifiers = [] if table.is_folder else name_parts(name)[:-1]
        schema = table.schema or DEFAULT_SCHEMA
        if len(qualifiers) > 1:
            return qualifiers[-1] == schema and (qualifiers[-2] == table.store or self._is_at(qualifiers[-2], table))
        if not qualifiers:
            return not table.schema and self._is_at("default", table)
        if table.schema == qualifiers[0]:
            return True
        if table.store == qualifiers[0]:
            return not table.schema
        return any(
            (location.lakehouse or "").lower() == table.store and (location.schema or DEFAULT_SCHEMA).lower() == schema
            for location in self._locations.get(qualifiers[0], ())
            if table.store
        )

    def _is_at(self, key: str, table: TableId) -> bool:
        return any((location.lakehouse or "?").lower() == table.store for location in self._locations.get(key, ()))

    def _is_declared_output(self, name: str, table: TableId) -> bool:
        return any(name in self._outputs.get(folder, ()) for folder in self._folders.get(table, ()))

    def _could_be(self, name: str, table: TableId) -> bool:
        """Whether the name fits once the lakehouse is left out, or `lh_silver` is shortened to `silver`."""
        qualifiers = [] if table.is_folder else name_parts(name)[:-1]
        if table.schema:
            return not table.store and qualifiers[-1:] == [table.schema]
        return qualifiers in ([], [DEFAULT_SCHEMA]) or (
            len(qualifiers) == 1 and qualifiers[0] in table.store.split("_")
        )
