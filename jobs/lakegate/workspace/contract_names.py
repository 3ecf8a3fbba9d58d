"""The name under which the metadata knows each table of the code, or would."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from lakegate.contracts import Metadata
from lakegate.contracts.names import is_folder, join_parts, name_parts
from lakegate.contracts.settings import Location
from lakegate.guids import is_guid
from lakegate.workspace.declared import declared_outputs
from lakegate.workspace.estate import Estate
from lakegate.workspace.items.files import file_name
from lakegate.workspace.model import DEFAULT_SCHEMA
from lakegate.workspace.tables import Table


def name_tables(estates: Sequence[Estate], metadata: Sequence[Metadata]) -> dict[Table, str]:
    """A contract's name where one fits, and otherwise the shortest that Spark would take and no other table has."""
    tables = sorted({table for estate in estates for table in (*estate.writers, *estate.readers)})
    taken = {name for each in metadata for name in (*each.contracts, *each.governed)}
    names = _Contracts(taken, estates, metadata).match(table for table in tables if not table.is_vague)
    stores_of_schema = Counter(schema for _, schema in {table[:2] for table in tables if not table.is_vague})
    has_many_stores = len({table.store for table in tables if table.store and not table.is_vague}) > 1
    namesakes = Counter(table.name for table in tables)
    for table in tables:
        if table not in names:
            needs_store = stores_of_schema[table.schema] > 1 if table.schema else has_many_stores
            if is_guid(table.store):
                needs_store = namesakes[table.name] > 1
            short = _spelled(table, needs_store or table.is_vague)
            names[table] = _spelled(table, True) if short in taken else short
    return names


def _spelled(table: Table, with_store: bool) -> str:
    if table.is_folder:
        return table.name
    return join_parts([part for part in (table.store if with_store else "", table.schema, table.name) if part])


class _Contracts:
    def __init__(self, names: Iterable[str], estates: Sequence[Estate], metadata: Sequence[Metadata]) -> None:
        self._estates = estates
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

    def match(self, tables: Iterable[Table]) -> dict[Table, str]:
        """The surest kind of evidence goes first. A later kind gives a name only to the one table that it fits."""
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

    def _spelled_out(self, tables: list[Table]) -> dict[Table, str]:
        """Several lakehouses may have a `silver.orders`. Unless the metadata picks one, they are copies of it."""
        claims = defaultdict(list)
        for table in tables:
            if found := [name for name in self._by_last_part[table.name] if self._spells_out(name, table)]:
                claims[max(found, key=len)].append(table)
        names: dict[Table, str] = {}
        for name, rivals in claims.items():
            located = [each for each in rivals if self._is_at("default", each) or self._is_at(each.schema, each)]
            declared = [each for each in rivals if self._is_declared_output(name, each)]
            names |= dict.fromkeys([*located, *declared] or rivals, name)
        return names

    def _spells_out(self, name: str, table: Table) -> bool:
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

    def _is_at(self, key: str, table: Table) -> bool:
        return any((location.lakehouse or "?").lower() == table.store for location in self._locations.get(key, ()))

    def _is_declared_output(self, name: str, table: Table) -> bool:
        folders = (writer.item.folder for estate in self._estates for writer in estate.writers.get(table, ()))
        return any(name in self._outputs.get(file_name(folder.path), ()) for folder in folders if folder)

    def _could_be(self, name: str, table: Table) -> bool:
        """The name leaves the lakehouse out, or calls `lh_silver` silver."""
        qualifiers = [] if table.is_folder else name_parts(name)[:-1]
        if table.schema:
            return not table.store and qualifiers[-1:] == [table.schema]
        return qualifiers in ([], [DEFAULT_SCHEMA]) or (
            len(qualifiers) == 1 and qualifiers[0] in table.store.split("_")
        )
