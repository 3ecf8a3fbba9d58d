"""What the code has and the metadata does not, as the data to add to each file."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lakegate.contracts import Metadata
from lakegate.contracts.contract import Column, Contract
from lakegate.contracts.names import table_name
from lakegate.contracts.writing import as_written
from lakegate.workspace.contract_names import name_tables
from lakegate.workspace.declared import (
    OUTPUT_FILES,
    Output,
    declared_outputs,
    real_edges,
    real_outputs,
    undeclared_edges,
    undeclared_outputs,
)
from lakegate.workspace.estate import Estate
from lakegate.workspace.items.model import Kind
from lakegate.workspace.table_columns import TableColumns
from lakegate.workspace.tables import Table


class Draft:
    """A table or an item that the metadata mentions anywhere is not new: what it lacks, someone took away."""

    def __init__(self, estate: Estate, metadata: Metadata) -> None:
        self._estate, self._metadata = estate, metadata
        self._names = name_tables([estate], [metadata])
        declared = declared_outputs(metadata)
        set_aside = {table for tables in declared.values() for table in tables} | metadata.lineage.downstream.keys()
        known = metadata.contracts.keys() | (set_aside - metadata.governed)
        self.tables = {name: table for table in self._worth_a_contract() if (name := self._names[table]) not in known}
        self._governed = metadata.governed | self.tables.keys()
        self.edges = undeclared_edges(real_edges(estate, self._names, self._governed), metadata)
        outputs = (output for output in self._outputs() if output.table in self._governed)
        self.outputs = list(undeclared_outputs(dict.fromkeys(outputs), metadata))
        self._new_items = [output for output in self.outputs if output.key.lower() not in declared]

    def additions(self) -> dict[str, dict[str, Any]]:
        """By the kind of file."""
        files = {
            "table_registry": {"tables": self._contracts()},
            "subset_scope": {"subset": self._subset()},
            "table_lineage": {"lineage": self._lineage()},
            **{section: {section: self._entries(section)} for section in OUTPUT_FILES.values()},
        }
        return {kind: data for kind, data in files.items() if any(data.values())}

    def _worth_a_contract(self) -> Iterator[Table]:
        """The tables that are written, and those that feed them."""
        for table in sorted({*self._estate.writers, *self._estate.children}, key=self._names.__getitem__):
            with suppress(ValueError):
                if not (table.is_vague or table.is_folder) and table_name(self._names[table]) == self._names[table]:
                    yield table

    def _outputs(self) -> Iterator[Output]:
        """A pipeline's include those of all that it starts, as its runs are what refresh them."""
        yield from real_outputs(self._estate, self._names)
        scan = self._estate.scan
        for item, reading in scan.alone.items():
            if item.kind is Kind.PIPELINE and item.folder and item.folder.path:
                tables = (table for each in scan.reached_from(reading) for table in self._estate.written_by[each])
                yield from (Output(OUTPUT_FILES[item.kind], item.folder, self._names[table]) for table in tables)

    def _contracts(self) -> dict[str, Any]:
        contracts = self._metadata.contracts
        columns = TableColumns(self._estate, {t: contracts[n] for t, n in self._names.items() if n in contracts})
        return {
            name: as_written(Contract(columns=self._columns(table, columns))) for name, table in self.tables.items()
        }

    def _columns(self, table: Table, columns: TableColumns) -> dict[str, Column]:
        """Those that the code writes and, where that is not the whole list, those that it surely reads."""
        schema = columns.schema(table)
        found = {column.name.lower(): (column.name, Column(type=column.type)) for column in schema.columns}
        for script in (
            () if schema.closed else dict.fromkeys(each.script for each in self._estate.readers.get(table, ()))
        ):
            for need, tables in columns.expected_by(script):
                if tables == (table,):
                    found.setdefault(need.column.lower(), (need.column, Column()))
        return dict(found.values())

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
