"""The lineage and outputs inferred from the code, in the metadata's names, and those that the metadata lacks."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from lakegate.contracts import Metadata
from lakegate.graphs import reachable
from lakegate.scanner.items.files import file_name
from lakegate.scanner.items.model import ItemFolder, ItemKind
from lakegate.scanner.lineage_graph import LineageGraph
from lakegate.scanner.model import SourceLine
from lakegate.scanner.name_resolution import TableId

OUTPUT_FILES = {ItemKind.NOTEBOOK: "notebook_outputs", ItemKind.PIPELINE: "pipeline_outputs"}

Edge = tuple[str, str]


class ItemOutput(NamedTuple):
    section: str
    folder: ItemFolder
    table: str

    @property
    def key(self) -> str:
        return self.folder.path.rpartition("/")[2]


def inferred_edges(graph: LineageGraph, names: Mapping[TableId, str], among: Collection[str]) -> dict[Edge, SourceLine]:
    """Maps each edge to the write that makes it. An edge skips over the tables that are not in `among`."""
    kept = {table for table, name in names.items() if name in among}
    return {
        (names[parent], names[child]): writer.write.at
        for child in sorted(kept)
        for parent, writer in graph.nearest_parents(child, kept).items()
        if names[parent] != names[child]
    }


def undeclared_edges(edges: Collection[Edge], metadata: Metadata) -> list[Edge]:
    """Returns the missing edges, except those that would close a cycle, which table_lineage.yml may not have."""
    downstream = defaultdict(list, {table: list(children) for table, children in metadata.lineage.downstream.items()})
    lacking = []
    for parent, child in sorted(edges):
        if child not in downstream[parent] and parent not in reachable([child], downstream.__getitem__):
            downstream[parent].append(child)
            lacking.append((parent, child))
    return lacking


def inferred_outputs(graph: LineageGraph, names: Mapping[TableId, str]) -> dict[ItemOutput, SourceLine]:
    return {
        ItemOutput(OUTPUT_FILES[writer.item.kind], writer.item.folder, names[table]): writer.write.at
        for table, writers in graph.writers.items()
        if not table.is_ambiguous
        for writer in reversed(writers)
        if writer.item.kind in OUTPUT_FILES and writer.item.folder and writer.item.folder.path
    }


def declared_outputs(metadata: Metadata) -> dict[str, tuple[str, ...]]:
    """Returns the declared output tables, by the folder's name in lower case."""
    declared: dict[str, tuple[str, ...]] = {}
    for written, entry in (metadata.notebook_outputs | metadata.pipeline_outputs).items():
        key = file_name(written.replace("\\", "/").strip("/"))
        declared[key] = (*declared.get(key, ()), *entry.tables)
    return declared


def undeclared_outputs(outputs: Collection[ItemOutput], metadata: Metadata) -> Iterator[ItemOutput]:
    declared = declared_outputs(metadata)
    return (output for output in outputs if output.table not in declared.get(output.key.lower(), ()))
