"""Reads every item of a revision, and the items that those start, with the arguments that they are given."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lakegate.workspace.graphs import reachable
from lakegate.workspace.items.catalog import Catalog
from lakegate.workspace.items.eventstreams import read_eventstream
from lakegate.workspace.items.files import Files
from lakegate.workspace.items.located_json import Unreadable
from lakegate.workspace.items.lookups import Lookups, ParseCache, same_answers
from lakegate.workspace.items.model import Item, Kind, Launch, Reading
from lakegate.workspace.items.pipelines import read_copy_job, read_pipeline
from lakegate.workspace.items.power_query import read_dataflow
from lakegate.workspace.items.programs import read_lake_view, read_notebook_item, read_spark_job, read_warehouse_file
from lakegate.workspace.items.semantic_models import read_semantic_model
from lakegate.workspace.items.shortcuts import read_shortcuts
from lakegate.workspace.items.transfers import unresolved
from lakegate.workspace.model import Place

MAX_ARGUMENT_SETS = 1_000
"""For each item. Past it, the item is read once more, with every parameter unknown."""

_READERS: dict[Kind, Callable[[Launch, Lookups], Reading]] = {
    Kind.NOTEBOOK: read_notebook_item,
    Kind.PIPELINE: read_pipeline,
    Kind.SPARK_JOB: read_spark_job,
    Kind.LAKE_VIEW: read_lake_view,
    Kind.WAREHOUSE: read_warehouse_file,
    Kind.SHORTCUTS: read_shortcuts,
    Kind.SEMANTIC_MODEL: read_semantic_model,
    Kind.COPY_JOB: read_copy_job,
    Kind.DATAFLOW: read_dataflow,
    Kind.EVENTSTREAM: read_eventstream,
}


@dataclass(frozen=True)
class Scan:
    catalog: Catalog
    alone: dict[Item, Reading]
    """Each item as it runs when it is given no arguments."""
    started: dict[Reading, list[tuple[Place, Reading]]]
    """Every reading, with those that it starts and where."""

    def reached_from(self, start: Reading) -> list[Reading]:
        """Itself, and all that it starts, directly or not."""
        return reachable([start], lambda reading: (child for _, child in self.started[reading]))


class Scanner:
    """Scans one revision after another, and reads again only what differs."""

    def __init__(self) -> None:
        self._parsed: ParseCache = {}
        self._known: dict[tuple[Item, str], list[tuple[Any, Reading]]] = defaultdict(list)

    def scan(self, files: Files) -> Scan:
        catalog = Catalog(files)
        readings: dict[Item, dict[str, Reading]] = defaultdict(dict)
        waiting: list[Reading] = []

        def reading_of(launch: Launch) -> Reading:
            known = readings[launch.item]
            if len(known) >= MAX_ARGUMENT_SETS and _arguments_key(launch) not in known:
                launch = Launch(launch.item, launch.at, more_arguments=True)
            if (key := _arguments_key(launch)) not in known:
                known[key] = self._read(launch, key, catalog)
                waiting.append(known[key])
            return known[key]

        alone = {item: reading_of(Launch(item, Place(item.path, 1))) for item in catalog.items}
        started = {reading: [(launch.at, reading_of(launch)) for launch in reading.launches] for reading in waiting}
        return Scan(catalog, alone, started)

    def _read(self, launch: Launch, key: str, catalog: Catalog) -> Reading:
        earlier = self._known[launch.item, key]
        if reading := next((reading for answers, reading in earlier if same_answers(answers, catalog)), None):
            return reading
        lookups = Lookups(catalog, self._parsed)
        try:
            reading = _READERS[launch.item.kind](launch, lookups)
        except Unreadable as error:
            reading = Reading(launch.item, (unresolved(Place(launch.item.path, error.line), error.reason),))
        except RecursionError:
            reading = Reading(launch.item, (unresolved(Place(launch.item.path, 1), "the file is nested too deeply"),))
        earlier.append((lookups.answers, reading))
        return reading


def _arguments_key(launch: Launch) -> str:
    return repr((sorted(launch.arguments.items()), launch.more_arguments))
