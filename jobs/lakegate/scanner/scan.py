"""Scans every item of a revision, and again with each set of arguments that another item passes to it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lakegate.graphs import reachable
from lakegate.scanner.items.catalog import ItemCatalog
from lakegate.scanner.items.code_items import read_lake_view, read_notebook_item, read_spark_job, read_warehouse_file
from lakegate.scanner.items.copies import unresolved
from lakegate.scanner.items.dataflows import read_dataflow
from lakegate.scanner.items.eventstreams import read_eventstream
from lakegate.scanner.items.files import Files
from lakegate.scanner.items.located_json import UnreadableItem
from lakegate.scanner.items.model import Invocation, ItemFile, ItemKind, ItemScan
from lakegate.scanner.items.pipelines import read_copy_job, read_pipeline
from lakegate.scanner.items.power_bi.reports import read_report
from lakegate.scanner.items.power_bi.semantic_models import read_semantic_model
from lakegate.scanner.items.shortcuts import read_shortcuts
from lakegate.scanner.items.tracked_catalog import ParseCache, TrackedCatalog, same_answers
from lakegate.scanner.model import SourceLine

MAX_ARGUMENT_SETS = 1_000
"""The limit for each item. Past it, the item is read once more, with every parameter unknown."""

_READERS: dict[ItemKind, Callable[[Invocation, TrackedCatalog], ItemScan]] = {
    ItemKind.NOTEBOOK: read_notebook_item,
    ItemKind.PIPELINE: read_pipeline,
    ItemKind.SPARK_JOB: read_spark_job,
    ItemKind.LAKE_VIEW: read_lake_view,
    ItemKind.WAREHOUSE: read_warehouse_file,
    ItemKind.SHORTCUTS: read_shortcuts,
    ItemKind.SEMANTIC_MODEL: read_semantic_model,
    ItemKind.REPORT: read_report,
    ItemKind.COPY_JOB: read_copy_job,
    ItemKind.DATAFLOW: read_dataflow,
    ItemKind.EVENTSTREAM: read_eventstream,
}


@dataclass(frozen=True)
class RevisionScan:
    catalog: ItemCatalog
    standalone: dict[ItemFile, ItemScan]
    """Each item as it runs when it is given no arguments."""
    started: dict[ItemScan, list[tuple[SourceLine, ItemScan]]]
    """Every item scan, with the scans of the items that it starts and the lines that start them."""

    def reached_from(self, start: ItemScan) -> list[ItemScan]:
        """Returns the scan itself, and all that it starts, directly or not."""
        return reachable([start], lambda item_scan: (child for _, child in self.started[item_scan]))


class Scanner:
    """Scans one revision after another, and reads again only what differs."""

    def __init__(self) -> None:
        self._parsed: ParseCache = {}
        self._known: dict[tuple[ItemFile, str], list[tuple[Any, ItemScan]]] = defaultdict(list)

    def scan(self, files: Files) -> RevisionScan:
        catalog = ItemCatalog(files)
        item_scans: dict[ItemFile, dict[str, ItemScan]] = defaultdict(dict)
        waiting: list[ItemScan] = []

        def scan_of(invocation: Invocation) -> ItemScan:
            known = item_scans[invocation.item]
            if len(known) >= MAX_ARGUMENT_SETS and _arguments_key(invocation) not in known:
                invocation = Invocation(invocation.item, invocation.at, more_arguments=True)
            if (key := _arguments_key(invocation)) not in known:
                known[key] = self._read(invocation, key, catalog)
                waiting.append(known[key])
            return known[key]

        standalone = {item: scan_of(Invocation(item, SourceLine(item.path, 1))) for item in catalog.items}
        started = {each: [(invocation.at, scan_of(invocation)) for invocation in each.invocations] for each in waiting}
        return RevisionScan(catalog, standalone, started)

    def _read(self, invocation: Invocation, key: str, catalog: ItemCatalog) -> ItemScan:
        earlier = self._known[invocation.item, key]
        if item_scan := next((each for answers, each in earlier if same_answers(answers, catalog)), None):
            return item_scan
        tracked = TrackedCatalog(catalog, self._parsed)
        item = invocation.item
        try:
            item_scan = _READERS[item.kind](invocation, tracked)
        except UnreadableItem as error:
            item_scan = ItemScan(item, (unresolved(SourceLine(item.path, error.line), error.reason),))
        except RecursionError:
            item_scan = ItemScan(item, (unresolved(SourceLine(item.path, 1), "the file is nested too deeply"),))
        earlier.append((tracked.answers, item_scan))
        return item_scan


def _arguments_key(invocation: Invocation) -> str:
    return repr((sorted(invocation.arguments.items()), invocation.more_arguments))
