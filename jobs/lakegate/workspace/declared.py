"""The lineage and outputs that the code has, in the metadata's names, and those of them that the YAML lacks."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from lakegate.contracts import Metadata
from lakegate.workspace.estate import Estate
from lakegate.workspace.graphs import reachable
from lakegate.workspace.items.files import file_name
from lakegate.workspace.items.model import Folder, Kind
from lakegate.workspace.model import Place
from lakegate.workspace.tables import Table

OUTPUT_FILES = {Kind.NOTEBOOK: "notebook_outputs", Kind.PIPELINE: "pipeline_outputs"}

Edge = tuple[str, str]


class Output(NamedTuple):
    section: str
    folder: Folder
    table: str

    @property
    def key(self) -> str:
        return self.folder.path.rpartition("/")[2]


def real_edges(estate: Estate, names: Mapping[Table, str], among: Collection[str]) -> dict[Edge, Place]:
    """Each with the write that makes it. An edge passes over the tables that are not among these."""
    kept = {table for table, name in names.items() if name in among}
    return {
        (names[parent], names[child]): writer.write.at
        for child in sorted(kept)
        for parent, writer in estate.nearest_parents(child, kept).items()
        if names[parent] != names[child]
    }


def undeclared_edges(edges: Collection[Edge], metadata: Metadata) -> list[Edge]:
    """Without those that would close a cycle, which table_lineage.yml may not have."""
    downstream = defaultdict(list, {table: list(children) for table, children in metadata.lineage.downstream.items()})
    lacking = []
    for parent, child in sorted(edges):
        if child not in downstream[parent] and parent not in reachable([child], downstream.__getitem__):
            downstream[parent].append(child)
            lacking.append((parent, child))
    return lacking


def real_outputs(estate: Estate, names: Mapping[Table, str]) -> dict[Output, Place]:
    return {
        Output(OUTPUT_FILES[writer.item.kind], writer.item.folder, names[table]): writer.write.at
        for table, writers in estate.writers.items()
        for writer in reversed(writers)
        if writer.item.kind in OUTPUT_FILES and writer.item.folder and writer.item.folder.path and not table.is_vague
    }


def declared_outputs(metadata: Metadata) -> dict[str, tuple[str, ...]]:
    """By the folder's name in lower case."""
    declared: dict[str, tuple[str, ...]] = {}
    for written, entry in (metadata.notebook_outputs | metadata.pipeline_outputs).items():
        key = file_name(written.replace("\\", "/").strip("/"))
        declared[key] = (*declared.get(key, ()), *entry.tables)
    return declared


def undeclared_outputs(outputs: Collection[Output], metadata: Metadata) -> Iterator[Output]:
    declared = declared_outputs(metadata)
    return (output for output in outputs if output.table not in declared.get(output.key.lower(), ()))
