"""One revision's code as a whole: for each table, who writes it and who reads it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from lakegate.workspace.graphs import reachable
from lakegate.workspace.items.model import Item, Reading, Script
from lakegate.workspace.model import Read, Write
from lakegate.workspace.scanning import Scan
from lakegate.workspace.tables import Table, Tables


class Writer(NamedTuple):
    reading: Reading
    script: Script
    write: Write

    @property
    def item(self) -> Item:
        return self.reading.item


class Reader(NamedTuple):
    reading: Reading
    script: Script
    read: Read


class Estate:
    def __init__(self, scan: Scan, tables: Tables) -> None:
        self.scan, self.tables = scan, tables
        self.writers: dict[Table, list[Writer]] = {}
        self.readers: dict[Table, list[Reader]] = {}
        self.written_by: dict[Reading, dict[Table, None]] = defaultdict(dict)
        self.parents: dict[Table, dict[Table, Writer]] = defaultdict(dict)
        """The tables whose rows feed each table, with the first write that they feed."""
        self.children: dict[Table, dict[Table, None]] = defaultdict(dict)
        for reading in scan.started:
            for script in reading.scripts:
                self._add(reading, script)

    def table_of(self, read: Read, script: Script) -> Table:
        return self.tables.meant(read.name, script)

    def fillers(self, table: Table) -> list[Writer]:
        return [writer for writer in self.writers.get(table, ()) if writer.write.kind.fills]

    def with_descendants(self, tables: Iterable[Table]) -> list[Table]:
        return reachable(tables, lambda table: self.children.get(table, ()))

    def nearest_parents(self, table: Table, among: Collection[Table]) -> dict[Table, Writer]:
        """Those of `among` that feed the table, directly or through others, each with the write of the table."""
        pending = list(self.parents.get(table, {}).items())
        seen, found = {table}, {}
        for parent, writer in pending:
            if parent not in seen:
                seen.add(parent)
                if parent in among:
                    found[parent] = writer
                else:
                    pending += ((further, writer) for further in self.parents.get(parent, ()))
        return found

    def _add(self, reading: Reading, script: Script) -> None:
        for read in script.code.reads:
            self.readers.setdefault(self.table_of(read, script), []).append(Reader(reading, script, read))
        for write in script.code.writes:
            table, writer = self.tables.meant(write.name, script), Writer(reading, script, write)
            self.writers.setdefault(table, []).append(writer)
            self.written_by[reading][table] = None
            for source in write.sources:
                parent = self.table_of(source, script)
                if parent != table and not (parent.is_vague or table.is_vague):
                    self.parents[table].setdefault(parent, writer)
                    self.children[parent][table] = None
