"""Works out what `lakegate init --update` changes in the drafts, and what it takes out of the other files."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from lakegate.contracts import Contract, Metadata
from lakegate.contracts.contract import Column
from lakegate.contracts.names import is_folder
from lakegate.contracts.writing import as_written
from lakegate.contracts.yaml_edits import REMOVED
from lakegate.gate.contracted_columns import referenced_columns, required_names
from lakegate.gate.drafts import is_misnamed_draft
from lakegate.gate.folders import folder_path, governed_folders
from lakegate.gate.init.draft import MetadataDraft

KeyPath = tuple[str, ...]


class OutdatedDrafts:
    """A table or column is taken out only if the files say no more about it than `init` would."""

    def __init__(self, code: MetadataDraft, metadata: Metadata, root: Path) -> None:
        self._metadata, self._referenced = metadata, referenced_columns(metadata)
        self.edits: dict[KeyPath, Any] = {}
        self.additions: dict[KeyPath, Any] = {}
        self.updated: list[str] = []
        self.removed: list[str] = []
        self.kept: list[str] = []
        """The tables and columns that the code no longer has, and that a person wrote rules for."""
        drafts = {name: each for name, each in metadata.contracts.items() if each.draft and not is_folder(name)}
        for name, contract in drafts.items():
            if any(not is_misnamed_draft(name, table, metadata) for table in code.candidates.get(name, ())):
                self._update(name, contract, code.columns(name), code.is_written(name))
            elif self._has_rules(name, contract):
                self.kept.append(name)
            else:
                self.removed.append(name)
        self.edits |= dict.fromkeys((*self._mentions(), *self._missing_folders(root, set(drafts))), REMOVED)

    def _update(self, table: str, contract: Contract, shown: dict[str, Column], is_written: bool) -> None:
        at, before = ("tables", table, "columns"), (len(self.edits), len(self.additions))
        wanted = {name.lower(): column for name, column in shown.items()}
        relied_on = required_names(replace(contract, columns={}), self._referenced[table])
        for name, column in contract.columns.items():
            if new := wanted.get(name.lower()):
                if new.type and column.type is None:
                    self.additions[*at, name] = as_written(new)
                elif new.type and column.type and not new.type.same_as(column.type):
                    self.edits[*at, name, "type"] = str(new.type)
            # The code never shows the types of a table that it only reads, so a person wrote those.
            elif column == Column(type=column.type if is_written else None) and name.lower() not in relied_on:
                self.edits[*at, name] = REMOVED
            elif is_written:
                self.kept.append(f"{table}.{name}")
        listed = {name.lower() for name in contract.required_columns}
        self.additions |= {(*at, name): as_written(new) for name, new in shown.items() if name.lower() not in listed}
        if before != (len(self.edits), len(self.additions)):
            self.updated.append(table)

    def _has_rules(self, table: str, contract: Contract) -> bool:
        columns = {name: Column(type=column.type) for name, column in contract.columns.items()}
        return contract != Contract(draft=True, columns=columns) or bool(self._referenced[table])

    def _mentions(self) -> Iterator[KeyPath]:
        metadata, removed = self._metadata, set(self.removed)
        for table in self.removed:
            yield from (("tables", table), ("subset", "tables", table), ("lineage", table))
        for parent, children in metadata.lineage.downstream.items():
            yield from (("lineage", parent, "downstream", child) for child in children if child in removed)
        for section, key, tables in self._outputs():
            yield from ((section, key, "tables", table) for table in tables if table in removed)

    def _missing_folders(self, root: Path, drafts: set[str]) -> Iterator[KeyPath]:
        """An item that was only moved is added again under its new path."""
        entries = defaultdict(list)
        for section, key, tables in self._outputs():
            if drafts.issuperset(tables):
                entries[folder_path(key).name.lower()].append((section, key))
        for at in governed_folders(self._metadata).values():
            folder = folder_path(at[-1])
            if folder.name.lower() in entries and not (root / folder).exists():
                yield from (at, *entries[folder.name.lower()])

    def _outputs(self) -> Iterator[tuple[str, str, tuple[str, ...]]]:
        for section in ("notebook_outputs", "pipeline_outputs"):
            yield from ((section, key, entry.tables) for key, entry in getattr(self._metadata, section).items())
