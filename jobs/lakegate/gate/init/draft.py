"""Works out what `lakegate init` must add to each metadata file."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from lakegate.contracts import Metadata
from lakegate.contracts.contract import Column, Contract
from lakegate.contracts.names import table_name
from lakegate.contracts.writing import as_written
from lakegate.guids import is_guid
from lakegate.scanner.contract_names import name_tables
from lakegate.scanner.inferred_lineage import (
    OUTPUT_FILES,
    ItemOutput,
    declared_outputs,
    inferred_edges,
    inferred_outputs,
    undeclared_edges,
    undeclared_outputs,
)
from lakegate.scanner.items.model import ItemKind
from lakegate.scanner.lineage_graph import LineageGraph
from lakegate.scanner.name_resolution import TableId
from lakegate.scanner.table_columns import TableColumns

_FABRICS_OWN = re.compile(r"dataflowsstaging(lake|ware)house|staging(lake|ware)housefordataflows(_\d+)?")
"""The stores that Fabric makes for its dataflows' own use."""


class MetadataDraft:
    """A table or item that the metadata already mentions is not new, so what was removed from it is not added again."""

    def __init__(self, graph: LineageGraph, metadata: Metadata) -> None:
        self._graph, self._metadata = graph, metadata
        self._names = name_tables([graph], [metadata])
        declared = declared_outputs(metadata)
        ungoverned = {table for tables in declared.values() for table in tables} | metadata.lineage.downstream.keys()
        known = metadata.contracts.keys() | (ungoverned - metadata.governed)
        self.candidates: dict[str, list[TableId]] = {}
        """The tables that the code shows, by name. Each workspace may have its own copy."""
        for table in self._candidate_tables():
            self.candidates.setdefault(self._names[table], []).append(table)
        self.tables = [name for name in self.candidates if name not in known]
        self._governed = metadata.governed.union(self.tables)
        self.edges = undeclared_edges(inferred_edges(graph, self._names, self._governed), metadata)
        outputs = (output for output in self._outputs() if output.table in self._governed)
        self.outputs = list(undeclared_outputs(dict.fromkeys(outputs), metadata))
        self._new_items = [output for output in self.outputs if output.key.lower() not in declared]

    def additions(self) -> dict[str, dict[str, Any]]:
        """Returns the data to add, by kind of file."""
        files = {
            "table_registry": {
                "tables": {name: as_written(Contract(draft=True, columns=self.columns(name))) for name in self.tables}
            },
            "subset_scope": {"subset": self._subset()},
            "table_lineage": {"lineage": self._lineage()},
            **{section: {section: self._entries(section)} for section in OUTPUT_FILES.values()},
        }
        return {kind: data for kind, data in files.items() if any(data.values())}

    def _candidate_tables(self) -> Iterator[TableId]:
        """Yields the tables that the code writes, and those that feed them."""
        written = {table[1:3] for table in self._graph.writers}
        for table in sorted({*self._graph.writers, *self._graph.children}, key=self._names.__getitem__):
            with suppress(ValueError):
                is_ours = not (table.is_ambiguous or table.is_folder or _FABRICS_OWN.fullmatch(table.store))
                # A lakehouse that is known only by its id, and that no code writes, may be the named one.
                is_twin = is_guid(table.store) and table not in self._graph.writers and table[1:3] in written
                if is_ours and not is_twin and table_name(self._names[table]) == self._names[table]:
                    yield table

    def _outputs(self) -> Iterator[ItemOutput]:
        """A pipeline's outputs include those of every item that it starts, since its runs refresh them."""
        yield from inferred_outputs(self._graph, self._names)
        scan = self._graph.scan
        for item, item_scan in scan.standalone.items():
            if item.kind is ItemKind.PIPELINE and item.folder and item.folder.path:
                tables = (table for each in scan.reached_from(item_scan) for table in self._graph.written_by[each])
                yield from (ItemOutput(OUTPUT_FILES[item.kind], item.folder, self._names[table]) for table in tables)

    def is_written(self, name: str) -> bool:
        return any(table in self._graph.writers for table in self.candidates[name])

    def columns(self, name: str) -> dict[str, Column]:
        """Returns the columns that the code writes and, if that list is incomplete, those that it certainly reads."""
        first, *copies = map(self._columns_of, self.candidates[name])
        return dict(value for key, value in first.items() if all(key in copy for copy in copies))

    def _columns_of(self, table: TableId) -> dict[str, tuple[str, Column]]:
        schema = self._inferred.schema(table)
        found = {column.name.lower(): (column.name, Column(type=column.type)) for column in schema.columns}
        readers = () if schema.closed else self._graph.readers.get(table, ())
        for script in dict.fromkeys(each.script for each in readers):
            for required, tables in self._inferred.expected_by(script):
                if tables == (table,):
                    found.setdefault(required.column.lower(), (required.column, Column()))
        return found

    @cached_property
    def _inferred(self) -> TableColumns:
        """A draft is only an earlier answer of this class, except for the types of a table that no code writes."""
        contracts = {}
        for table, name in self._names.items():
            if (contract := self._metadata.contracts.get(name)) and contract.draft:
                is_source = table not in self._graph.writers
                typed = {key: column for key, column in contract.columns.items() if column.type and is_source}
                contracts[table] = replace(contract, columns=typed)
            elif contract:
                contracts[table] = contract
        return TableColumns(self._graph, contracts)

    def _subset(self) -> dict[str, Any]:
        subset = self._metadata.subset
        folders: dict[str, set[str]] = defaultdict(set)
        for output in self._new_items if subset else self._outputs():
            if output.table in self._governed:
                folders[output.section].add(output.folder.path)
        lists = {
            "tables": sorted(self._governed - (self._metadata.governed if subset else set())),
            "notebooks": sorted(folders["notebook_outputs"] - set(subset.notebooks if subset else ())),
            "pipelines": sorted(folders["pipeline_outputs"] - set(subset.pipelines if subset else ())),
        }
        lists = {key: names for key, names in lists.items() if names}
        return lists if subset else {"enabled": True, **lists}

    def _lineage(self) -> dict[str, Any]:
        children: dict[str, list[str]] = {
            name: [] for name in self._governed - self._metadata.lineage.downstream.keys()
        }
        for parent, child in self.edges:
            children.setdefault(parent, []).append(child)
        return {name: {"downstream": children[name]} for name in sorted(children)}

    def _entries(self, section: str) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for output in sorted(self.outputs, key=lambda output: (output.key, output.table)):
            if output.section == section:
                identity = {"display_name": output.folder.name, "logical_id": output.folder.logical_id}
                entry = entries.setdefault(output.key, {**{k: v for k, v in identity.items() if v}, "tables": []})
                entry["tables"] += [] if output.table in entry["tables"] else [output.table]
        return entries
