"""Code that writes tables whose names are only known at run time, as when it takes them from a control table."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lakegate.scanner import Unresolved
from lakegate.scanner.lineage_graph import LineageGraph
from lakegate.scanner.name_resolution import TableId
from lakegate.scanner.names import matches_partial_name
from lakegate.scanner.scan import RevisionScan


class DynamicWriters:
    """The dynamic writers of the head. One of them can take over a table without any change to its code."""

    def __init__(self, base: LineageGraph, head: LineageGraph) -> None:
        self._head = head
        # A notebook that others call with a table's name only looks dynamic when it is scanned without arguments.
        called = set(_called_files([base.scan, head.scan]))
        started = {child for children in head.scan.started.values() for _, child in children}
        self._writes = [
            (site.partial_target, site, script)
            for each in head.scan.started
            if each in started or each.item.path not in called
            for script in each.scripts
            for site in script.code.unresolved
            if site.partial_target
        ]

    def that_may_write(self, table: TableId) -> Iterator[Unresolved]:
        for outline, site, script in self._writes:
            if matches_partial_name(outline.table, table.name):
                meant = self._head.tables.resolve(replace(outline, table=table.name), script)
                if table.may_be(meant):
                    yield site


def _called_files(scans: Sequence[RevisionScan]) -> Iterator[str]:
    for scan in scans:
        for item_scan, children in scan.started.items():
            yield from (child.item.path for _, child in children)
            yield from (include.file for script in item_scan.scripts for include in script.code.includes)
