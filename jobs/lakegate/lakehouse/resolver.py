"""Resolves a table's logical name to its one path, or its name in Spark's catalog."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from msgspec.structs import replace

from lakegate.config.settings import Environment, Location
from lakegate.contracts import Metadata
from lakegate.contracts.names import is_folder, name_parts, named_table
from lakegate.errors import AmbiguousTable, LakegateError, TableNotFound, UsageError
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.catalog_names import QualifiedName, as_written, contract_texts, decode_name
from lakegate.lakehouse.locations import DEFAULT, is_in_onelake, is_url, item_name, root_of
from lakegate.wording import did_you_mean, listed

ListFolders = Callable[[str], list[str]]
"""The names of the folders directly under a URL; none if it does not exist."""

_Folders = tuple[str, ...]


class _Candidates(NamedTuple):
    """The folders under a lakehouse's `Tables/` that a name could mean."""

    root: str
    spelt: _Folders
    others: list[_Folders]
    guesses: bool = False
    """Whether `others` leave out a part of the name that nothing accounts for."""
    is_read_only: bool = False


class TableResolver:
    def __init__(
        self,
        metadata: Metadata,
        environment: Environment,
        list_remote: ListFolders | None = None,
        remote_exists: Callable[[str], bool] | None = None,
        *,
        attached: Location | None = None,
        declared_as: Environment | None = None,
        folder_in_catalog: Callable[[Address], str | None] | None = None,
    ) -> None:
        """`attached` is a notebook's default lakehouse. `declared_as` is the environment as `lakegate.yml` has it."""
        declared = metadata.settings.environments.items()
        self.environment_name = next((name for name, each in declared if each is (declared_as or environment)), None)
        self.environment_aliases = (
            metadata.settings.aliases_of(self.environment_name) if self.environment_name else set()
        )
        self._attached = attached
        self._folder_in_catalog = folder_in_catalog
        self._metadata = metadata
        self._project = metadata.project
        self._spelt_as: dict[str, tuple[str, ...]] = {}
        self._environment = environment
        self._locations = {key.lower(): location for key, location in environment.locations.items()}
        self._list_remote = list_remote
        self._remote_exists = remote_exists
        self._namesakes: dict[str, list[str]] = {}
        for table in metadata.contracts:
            if not is_folder(table):
                self._namesakes.setdefault(name_parts(table)[-1], []).append(table)

    def named(self, text: str) -> str:
        """The canonical form of a name that a caller gives. Spark's catalog will get it as it was written."""
        name = named_table(text)
        if name not in self._metadata.contracts:
            self._spelt_as[name] = as_written(name, [text])
        return name

    def address(self, name: str, to_write: bool = False) -> Address:
        """Where a table or folder is or, if there is none yet, where it would be created."""
        if not self._locations:
            return Address(path=name) if is_folder(name) else self._in_catalog(name)
        if is_folder(name):
            location = self._locations.get("files") or self._default_location()
            if location is None:
                raise TableNotFound(f"{name} is in no lakehouse. Add a location called files to lakegate.yml.")
            return Address(path=f"{root_of(location, self._project)}/{name}")
        candidates = self._candidates(name)
        if candidates is None:
            raise TableNotFound(self._why_unlocated(name))
        address = self._choose(name, self._without_claimed(name, candidates), to_write)
        if to_write and self._would_be_unlisted(candidates) and not self.is_delta(str(address.path)):
            raise UsageError(
                f"{name} would be created at {address.path}, but that lakehouse has no schemas, so Fabric would not "
                f"list it. In lakegate.yml, give it a location called {name_parts(name)[0]}, with no `schema`."
            )
        return address

    def name_of(self, path: str, catalogued: str | None = None) -> str:
        """The logical name of what Spark read at a path; failing that its name in the catalog, or the path."""
        table = path.rpartition("/Tables/")[2].replace("/", ".").lower() if "/Tables/" in path else None
        folder = f"Files/{path.rpartition('/Files/')[2]}" if "/Files/" in path else None
        spelt = catalogued or table or ""
        last = spelt.rpartition(".")[2]
        governed = self._namesakes.get(last, [])
        if qualified := decode_name(spelt):
            return self._name_in_fabric(path, qualified)
        if not self._locations:
            return next((name for name in governed if f".{spelt}".endswith(f".{name}")), spelt or folder or path)
        located = [f"{key}.{last}" for key in self._locations if last and key != DEFAULT]
        for name in filter(None, (*governed, table, *located, folder)):
            with suppress(LakegateError):
                if self.address(name).path == path:
                    return name
        return catalogued or path

    def evidence(self, table: str) -> Address:
        return self._own_table(self._evidence_location(), table)

    def quarantine(self, name: str, governed: str) -> Address:
        """Where the environment says, or else in the governed table's own lakehouse."""
        return self._own_table(self._environment.quarantine or self._location_of(governed), name)

    def beside(self, name: str, governed: str) -> Address:
        """A table of Lakegate's in the governed table's lakehouse."""
        return self._own_table(self._location_of(governed), name)

    def has_delta(self, address: Address) -> bool:
        path = address.path or (self._folder_in_catalog and self._folder_in_catalog(address))
        return bool(path) and self.is_delta(str(path))

    @property
    def names_quarantine(self) -> bool:
        return self._environment.quarantine is not None

    @property
    def evidence_root(self) -> str | None:
        """None if the evidence is in Spark's catalog."""
        location = self._evidence_location()
        return root_of(location, self._project) if location else None

    @property
    def names_evidence(self) -> bool:
        """Whether the environment says where the evidence goes, and does not leave it to the default lakehouse."""
        return self._environment.evidence is not None

    def record_locations(self) -> tuple[Location, Location | None] | None:
        """Of the evidence and of any quarantine that is named, by their paths. None if they are in Spark's catalog."""

        def by_path(location: Location) -> Location:
            return Location(path=root_of(location, self._project), schema=location.schema)

        evidence, quarantine = self._evidence_location(), self._environment.quarantine
        return (by_path(evidence), by_path(quarantine) if quarantine else None) if evidence else None

    def with_records_in(self, evidence: Location, quarantine: Location | None) -> Self:
        """The same tables, with their records elsewhere. A quarantine that the environment names stays."""
        other = copy(self)
        quarantine = self._environment.quarantine or quarantine
        other._environment = replace(self._environment, evidence=evidence, quarantine=quarantine)
        return other

    def folders(self, path: str) -> list[str]:
        if self._list_remote and is_url(path):
            return self._list_remote(path)
        return [child.name for child in Path(path).iterdir() if child.is_dir()] if Path(path).is_dir() else []

    def is_delta(self, path: str) -> bool:
        if not is_url(path):
            return Path(path, "_delta_log").is_dir()
        # A table's folder may hold a great many files, so listing it is the last resort.
        return self._remote_exists(f"{path}/_delta_log") if self._remote_exists else "_delta_log" in self.folders(path)

    def advice_for_missing(self, address: Address) -> str:
        parent, _, name = (address.path or "").rpartition("/")
        return did_you_mean(name, set(self.folders(parent)) - {name}) if parent else ""

    def is_read_only(self, root: str) -> bool:
        return any(each.is_read_only and root_of(each, self._project) == root for each in self._locations.values())

    def _in_catalog(self, name: str) -> Address:
        if name not in self._spelt_as:
            self._spelt_as[name] = as_written(name, self._contract_texts)
        return Address(parts=tuple(name_parts(name)), written=self._spelt_as[name])

    @cached_property
    def _contract_texts(self) -> list[str]:
        return contract_texts(self._metadata.payload)

    def _name_in_fabric(self, path: str, qualified: QualifiedName) -> str:
        if not self._locations:
            is_attached = self._attached is not None and path.startswith(f"{self._attached.path}/")
            spellings = qualified.spellings(is_attached)
            return next((name for name in spellings if name in self._metadata.contracts), spellings[0])
        # The catalog's paths have ids, where a location may have names.
        folders = path.rpartition("/Tables/")[2]
        same_item = (
            f"{root_of(each, self._project)}/Tables/{folders}"
            for each in self._locations.values()
            if ((each.workspace or "").lower(), (each.item or "").lower()) == qualified[:2]
        )
        return self.name_of(next(same_item, path), qualified.spellings(in_default_lakehouse=False)[0])

    def _why_unlocated(self, name: str) -> str:
        first, *rest = name_parts(name)
        if rest:
            advice = did_you_mean(first, self._locations) or " Add one to lakegate.yml."
            return f"This environment has no location called {first}, for {name}.{advice}"
        advice = did_you_mean(first, self._namesakes.get(first, ()))
        return f"{name} names no location." + (advice or f" Put {listed(self._locations, 'or')} and a dot before it.")

    def _default_location(self) -> Location | None:
        distinct = set(self._locations.values())
        return self._locations.get(DEFAULT) or (distinct.pop() if len(distinct) == 1 else None)

    def _evidence_location(self) -> Location | None:
        location = self._environment.evidence or self._default_location() or self._attached
        if location is None and self._locations:
            raise UsageError("This environment has several lakehouses. Say with `evidence:` which holds the results.")
        if location and location.is_read_only:
            raise UsageError(
                f"{location.item} can only be read. Say with `evidence:` which lakehouse holds the results."
            )
        return location

    def _location_of(self, name: str) -> Location | None:
        """The lakehouse of a table or folder. None if it is in a catalog that has no lakehouses."""
        if self._locations and is_folder(name):
            return self._locations.get("files") or self._default_location() or self._evidence_location()
        if self._locations:
            first, *rest = name_parts(name)
            return (
                (self._locations.get(first) if rest else None) or self._default_location() or self._evidence_location()
            )
        if is_folder(name) or not self._folder_in_catalog:
            return self._attached
        root, is_in_lakehouse, _ = (self._folder_in_catalog(self.address(name)) or "").rpartition("/Tables/")
        return Location(path=root) if is_in_lakehouse else self._attached

    def _own_table(self, location: Location | None, table: str) -> Address:
        if location is None:
            return Address(parts=("default", table))
        candidates = self._candidates_in(location, [table])
        if self._would_be_unlisted(candidates):
            candidates = candidates._replace(spelt=(table,), others=[candidates.spelt])
        return self._choose(table, candidates)

    def _candidates(self, name: str) -> _Candidates | None:
        first, *rest = parts = name_parts(name)
        if rest and first in self._locations:
            return self._candidates_in(self._locations[first], rest, qualifier=first)
        return self._candidates_in(self._locations[DEFAULT], parts) if DEFAULT in self._locations else None

    def _candidates_in(self, location: Location, parts: list[str], qualifier: str | None = None) -> _Candidates:
        root, table = root_of(location, self._project), parts[-1]
        if len(parts) > 1:
            # In a lakehouse without schemas, `a.b` is the table b in the lakehouse a.
            if parts[-2] == item_name(location, self._project) and not self._spellings(root, (parts[-2],)):
                return self._candidates_in(location, [table])
            return _Candidates(root, (parts[-2], table), [(table,)], True, location.is_read_only)
        if location.schema:
            return _Candidates(root, (location.schema, table), [], False, location.is_read_only)
        schemas = [schema for schema in (qualifier, "dbo") if schema and self._spellings(root, (schema,))]
        places: list[_Folders] = [*((schema, table) for schema in dict.fromkeys(schemas)), (table,)]
        candidates = _Candidates(root, places[0], places[1:], False, location.is_read_only)
        if self._would_be_unlisted(candidates) and not self._tables(root, places[0]):
            return candidates._replace(spelt=places[-1], others=places[:-1])
        return candidates

    def _would_be_unlisted(self, candidates: _Candidates) -> bool:
        """Fabric lists no `Tables/<schema>/<table>` of a lakehouse without schemas. One with schemas always has dbo."""
        is_in_a_schema = len(candidates.spelt) > 1 and not candidates.is_read_only
        return is_in_a_schema and is_in_onelake(candidates.root) and not self._spellings(candidates.root, ("dbo",))

    def _without_claimed(self, name: str, own: _Candidates) -> _Candidates:
        """Two contracts never share a table: a folder that another name spells out is that name's."""
        others = list(own.others)
        for rival_name in self._namesakes.get(name_parts(name)[-1], []):
            rival = self._candidates(rival_name)
            if rival_name == name or rival is None or rival.root != own.root:
                continue
            others = [folders for folders in others if folders != rival.spelt]
            shared = [folders for folders in others if folders in rival.others and self._tables(own.root, folders)]
            if shared or rival.spelt == own.spelt:
                place = "/".join((own.root, "Tables", *(shared[0] if shared else own.spelt)))
                raise AmbiguousTable(f"{name} and {rival_name} could both mean {place}. Give each its own location.")
        return own._replace(others=others)

    def _choose(self, name: str, candidates: _Candidates, to_write: bool = False) -> Address:
        root, spelt, others, guesses, is_read_only = candidates
        found = [path for folders in (spelt, *others) for path in self._tables(root, folders)]
        # A guess is good enough to read by, in a lakehouse without schemas, but never to write by.
        if guesses and found and not self._tables(root, spelt) and (to_write or self._has_schemas(root, spelt[0])):
            found.append("/".join((root, "Tables", *spelt)))
        if len(found) > 1:
            raise AmbiguousTable(f"{name} could mean {listed(found, 'or')}. Say which with a location in lakegate.yml.")
        if found:
            return Address(path=found[0], is_read_only=is_read_only)
        schema = self._spellings(root, spelt[:-1]) or ["/".join((root, "Tables", *spelt[:-1]))]
        return Address(path=f"{schema[0]}/{spelt[-1]}", is_read_only=is_read_only)

    def _has_schemas(self, root: str, wanted: str) -> bool:
        """In OneLake such a lakehouse always has dbo, which spares a look into every table's folder."""
        if any(self._spellings(root, (schema,)) for schema in (wanted, "dbo")):
            return True
        others = [] if is_url(root) else [f"{root}/Tables/{name}" for name in self.folders(f"{root}/Tables")]
        return any(self.is_delta(f"{schema}/{table}") for schema in others for table in self.folders(schema))

    def _tables(self, root: str, folders: _Folders) -> list[str]:
        return [path for path in self._spellings(root, folders) if self.is_delta(path)]

    def _spellings(self, root: str, folders: _Folders) -> list[str]:
        """The existing paths that match in any letter case."""
        paths = [f"{root}/Tables"]
        for name in folders:
            paths = [f"{path}/{each}" for path in paths for each in self.folders(path) if each.lower() == name.lower()]
        return sorted(paths)
