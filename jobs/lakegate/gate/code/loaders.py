"""Loaders: code that fills tables whose names only a run would tell, as when it takes them from a control table."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lakegate.workspace import Unresolved
from lakegate.workspace.estate import Estate
from lakegate.workspace.names import could_spell
from lakegate.workspace.scanning import Scan
from lakegate.workspace.tables import Table


class Loaders:
    """Those of the head. A table can be handed to one with no change to its code."""

    def __init__(self, base: Estate, head: Estate) -> None:
        self._head = head
        # Read with no arguments, a notebook that others call with a table's name only looks like a loader.
        called = set(_called_files([base.scan, head.scan]))
        started = {child for children in head.scan.started.values() for _, child in children}
        self._writes = [
            (gap.fills, gap, script)
            for reading in head.scan.started
            if reading in started or reading.item.path not in called
            for script in reading.scripts
            for gap in script.code.unresolved
            if gap.fills
        ]

    def that_may_fill(self, table: Table) -> Iterator[Unresolved]:
        for outline, gap, script in self._writes:
            if could_spell(outline.table, table.name):
                meant = self._head.tables.meant(replace(outline, table=table.name), script)
                if table.may_be(meant):
                    yield gap


def _called_files(scans: Sequence[Scan]) -> Iterator[str]:
    for scan in scans:
        for reading, children in scan.started.items():
            yield from (child.item.path for _, child in children)
            yield from (include.file for script in reading.scripts for include in script.code.includes)
