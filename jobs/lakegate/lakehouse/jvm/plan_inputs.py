"""Where a DataFrame's rows come from, as its query plan tells."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from lakegate.contracts.names import join_parts
from lakegate.errors import LakegateError
from lakegate.lakehouse.folders.listing import FOLDER_OPTION
from lakegate.lakehouse.jvm.hadoop import HadoopFiles
from lakegate.lakehouse.jvm.plans import class_of, items
from lakegate.lakehouse.locations import local_or_url
from lakegate.lakehouse.resolver import TableResolver
from lakegate.lakehouse.spark_errors import describe
from lakegate.results import Edge

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def observed_inputs(frame: DataFrame, resolver: TableResolver) -> list[Edge]:
    """Call it after the DataFrame was evaluated: Delta chooses the version to read while the plan is optimised.

    On a build whose plans differ it gives none, and the lineage has the declared inputs alone.
    """
    try:
        return inputs_in_plan(frame, resolver)
    except Exception as error:
        logging.getLogger("lakegate").warning("Lakegate: The batch's inputs are not recorded. %s", describe(error))
        return []


def inputs_in_plan(frame: DataFrame, resolver: TableResolver) -> list[Edge]:
    execution = frame._jdf.queryExecution()
    versions: dict[str, set[int]] = {}
    # The analysed plan also has the inputs that a cache stands in for, but a version only where one was asked for.
    for plan in (execution.analyzed(), execution.optimizedPlan()):
        for relation in _file_relations(plan):
            index = relation.relation().location()
            for name in _names(relation, index, resolver):
                versions.setdefault(name, set()).update(_version(index))
    return [
        Edge(source=name, version=version, how="observed")
        for name, read in sorted(versions.items())
        for version in (sorted(read) if read else (None,))
    ]


def require_unchanged_files(frame: DataFrame) -> None:
    """Call it after the DataFrame was evaluated. `lake.read` judged a folder's files earlier, as they were then."""
    settings = HadoopFiles(frame.sparkSession).settings()
    for relation in _file_relations(frame._jdf.queryExecution().analyzed()):
        if not relation.relation().options().contains(FOLDER_OPTION):
            continue
        for listed in items(relation.relation().location().allFiles()):
            path = listed.getPath()
            now = path.getFileSystem(settings).getFileStatus(path)
            if (now.getLen(), now.getModificationTime()) != (listed.getLen(), listed.getModificationTime()):
                raise LakegateError(f"{path.getName()} has changed since lake.read read its folder. Read it again.")


def _file_relations(plan: Any) -> Iterator[Any]:
    for tree in (plan, *items(plan.subqueriesAll())):
        for leaf in items(tree.collectLeaves()):
            if class_of(leaf) == "LogicalRelation" and _reads_files(leaf.relation()):
                yield leaf


def _reads_files(relation: Any) -> bool:
    """Until the plan is optimised, a Delta table's relation is of an anonymous subclass."""
    return "HadoopFsRelation" in (class_of(relation), relation.getClass().getSuperclass().getSimpleName())


def _names(relation: Any, index: Any, resolver: TableResolver) -> set[str]:
    table = relation.catalogTable()
    parts = items(table.get().identifier().nameParts())[-2:] if table.isDefined() else []
    catalogued = join_parts(parts).lower() if parts and parts[0] != "delta" else None
    folder = relation.relation().options().get(FOLDER_OPTION)
    paths = [folder.get()] if folder.isDefined() else [path.toString() for path in items(index.rootPaths())]
    return {resolver.name_of(local_or_url(path), catalogued) for path in paths}


def _version(index: Any) -> list[int]:
    match class_of(index):
        case "PreparedDeltaFileIndex":
            return [int(index.version())]
        case "TahoeLogFileIndex" if index.isTimeTravelQuery():
            return [int(index.version())]
    return []
