"""Matches a changed table with the reads whose lakehouse or schema the code does not settle."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from lakegate.scanner.items.model import ItemScan
from lakegate.scanner.lineage_graph import LineageGraph, Reader
from lakegate.scanner.name_resolution import TableId


class Namesakes:
    def __init__(self, base: LineageGraph, head: LineageGraph) -> None:
        self._head = head
        self._written: dict[str, list[TableId]] = defaultdict(list)
        for table in base.writers:
            if not table.is_folder:
                self._written[table.name].append(table)
        self._has_one_writer = {
            table
            for table, *others in self._written.values()
            if not others and len({writer.item for writer in base.writers[table]}) == 1
        }
        self._spellings: dict[TableId, list[TableId]] = defaultdict(list)
        for table in head.readers:
            if table.is_ambiguous or (table not in base.writers and table not in head.writers):
                for written in self._written.get(table.name, ()):
                    if written != table and (written.may_be(table) or table.may_be(written)):
                        self._spellings[written].append(table)
        self._meanings: dict[TableId, list[TableId]] = defaultdict(list)
        for written, tables in self._spellings.items():
            for table in tables:
                self._meanings[table].append(written)

    def readers(self, tables: Iterable[TableId]) -> Iterator[tuple[TableId, Reader]]:
        """Yields each read that is or may be of these tables, with the table as the read names it."""
        for table in tables:
            for named in (table, *self._spellings.get(table, ())):
                yield from ((named, reader) for reader in self._head.readers.get(named, ()))

    def meanings(self, named: TableId) -> list[TableId]:
        return [named, *self._meanings.get(named, ())]

    def is_settled(self, named: TableId, table: TableId) -> bool:
        """Whether a read is of this table: it says so, or leaves the place open and one item writes such a table."""
        if named.is_ambiguous or table.is_ambiguous:
            return table in self._has_one_writer and (named == table or not table.is_ambiguous)
        return named == table

    def is_upstream(self, named: TableId, table: TableId, reader: ItemScan) -> bool:
        """Layers reuse names, so an item that writes `orders` is taken to read another `orders`."""
        is_unsure = named != table or named.is_ambiguous
        return is_unsure and any(each.name == table.name for each in self._head.written_by[reader])
