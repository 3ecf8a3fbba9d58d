"""The lineage of one revision's code: for each table, the items that write it and read it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from lakegate.graphs import breadth_first, reachable
from lakegate.scanner.items.model import ItemFile, ItemScan, Script
from lakegate.scanner.model import TableRead, TableWrite
from lakegate.scanner.name_resolution import NameResolver, TableId
from lakegate.scanner.scan import RevisionScan


class Writer(NamedTuple):
    item_scan: ItemScan
    script: Script
    write: TableWrite

    @property
    def item(self) -> ItemFile:
        return self.item_scan.item


class Reader(NamedTuple):
    item_scan: ItemScan
    script: Script
    read: TableRead


class LineageGraph:
    def __init__(self, scan: RevisionScan, tables: NameResolver) -> None:
        self.scan, self.tables = scan, tables
        self.writers: dict[TableId, list[Writer]] = {}
        self.readers: dict[TableId, list[Reader]] = {}
        self.written_by: dict[ItemScan, dict[TableId, None]] = defaultdict(dict)
        self.parents: dict[TableId, dict[TableId, Writer]] = defaultdict(dict)
        """The tables whose rows feed each table, with the first write that they feed."""
        self.children: dict[TableId, dict[TableId, None]] = defaultdict(dict)
        for item_scan in scan.started:
            for script in item_scan.scripts:
                self._add(item_scan, script)

    def table_of(self, read: TableRead, script: Script) -> TableId:
        return self.tables.resolve(read.name, script)

    def row_writers(self, table: TableId) -> list[Writer]:
        return [writer for writer in self.writers.get(table, ()) if writer.write.kind.writes_rows]

    def with_descendants(self, tables: Iterable[TableId]) -> list[TableId]:
        return reachable(tables, lambda table: self.children.get(table, ()))

    def nearest_parents(self, table: TableId, among: Collection[TableId]) -> dict[TableId, Writer]:
        """Maps the nearest ancestors that are in `among` to the write of this table that each one feeds."""

        def parents(child: TableId) -> Iterable[TableId]:
            return () if child != table and child in among else self.parents.get(child, ())

        writers: dict[TableId, Writer] = {}
        for parent, child in breadth_first([table], parents).items():
            writers[parent] = self.parents[table][parent] if child == table else writers[child]
        return {parent: writer for parent, writer in writers.items() if parent in among}

    def _add(self, item_scan: ItemScan, script: Script) -> None:
        for read in script.code.reads:
            self.readers.setdefault(self.table_of(read, script), []).append(Reader(item_scan, script, read))
        for write in script.code.writes:
            table, writer = self.tables.resolve(write.name, script), Writer(item_scan, script, write)
            self.writers.setdefault(table, []).append(writer)
            self.written_by[item_scan][table] = None
            for source in write.sources:
                parent = self.table_of(source, script)
                if parent != table and not (parent.is_ambiguous or table.is_ambiguous):
                    self.parents[table].setdefault(parent, writer)
                    self.children[parent][table] = None
