"""Code that reads or writes tables whose names are only known at run time, as when a control table lists them."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lakegate.scanner.items.model import ItemFile, Script
from lakegate.scanner.lineage_graph import LineageGraph
from lakegate.scanner.model import TableRef, Unresolved
from lakegate.scanner.name_resolution import TableId
from lakegate.scanner.names import matches_partial_name
from lakegate.scanner.scan import RevisionScan


class DynamicSites:
    """`others` are further revisions, whose calls also show an item to be one that is given its arguments."""

    def __init__(self, graph: LineageGraph, others: Sequence[RevisionScan] = ()) -> None:
        self._tables = graph.tables
        # A notebook that others call with a table's name only looks dynamic when it is scanned without arguments.
        called = set(_called_files([graph.scan, *others]))
        started = {child for children in graph.scan.started.values() for _, child in children}
        self._sites = [
            (site, each.item, script)
            for each in graph.scan.started
            if each in started or each.item.path not in called
            for script in each.scripts
            for site in script.code.unresolved
            if site.partial_target or site.partial_source
        ]

    def that_may_write(self, table: TableId) -> dict[Unresolved, ItemFile]:
        return {site: item for site, item, script in self._sites if self._may_mean(site.partial_target, script, table)}

    def that_may_read(self, table: TableId) -> dict[Unresolved, ItemFile]:
        return {site: item for site, item, script in self._sites if self._may_mean(site.partial_source, script, table)}

    def _may_mean(self, outline: TableRef | None, script: Script, table: TableId) -> bool:
        if outline is None or not matches_partial_name(outline.table, table.name):
            return False
        return table.may_be(self._tables.resolve(replace(outline, table=table.name), script))


def _called_files(scans: Sequence[RevisionScan]) -> Iterator[str]:
    for scan in scans:
        for item_scan, children in scan.started.items():
            yield from (child.item.path for _, child in children)
            yield from (include.file for script in item_scan.scripts for include in script.code.includes)
