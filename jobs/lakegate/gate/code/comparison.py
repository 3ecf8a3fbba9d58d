"""Scans the code at the base and at the head. An item that is the same in both is scanned once."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import chain

from lakegate.contracts import Metadata
from lakegate.gate.code.ambiguous_reads import Namesakes
from lakegate.gate.code.write_matching import match_writes
from lakegate.gate.code.writes import Writes
from lakegate.gate.revisions import Revisions
from lakegate.results import Severity
from lakegate.scanner import Unresolved, WriteKind
from lakegate.scanner.contract_names import name_tables
from lakegate.scanner.dynamic_sites import DynamicSites
from lakegate.scanner.items.files import Files, item_paths, read_files, text_of
from lakegate.scanner.items.model import ItemScan, MissingItem
from lakegate.scanner.lineage_graph import LineageGraph, Writer
from lakegate.scanner.name_resolution import NameResolver, TableId
from lakegate.scanner.scan import Scanner
from lakegate.scanner.table_columns import TableColumns


class CodeComparison:
    def __init__(self, revisions: Revisions) -> None:
        self.revisions = revisions
        scanner = Scanner()
        scans = [scanner.scan(files) for files in _item_files(revisions)]
        tables = NameResolver(scans)
        self.base, self.head = (LineageGraph(scan, tables) for scan in scans)
        self.names = _table_names(self.base, self.head, revisions)
        self.base_columns = self._columns(self.base, revisions.base)
        self.head_columns = self._columns(self.head, revisions.head)
        self.base_writes, self.head_writes = Writes(self.base_columns), Writes(self.head_columns)
        self.old_scans = [each for each in self.base.scan.started if each not in self.head.scan.started]
        self.new_scans = [each for each in self.head.scan.started if each not in self.base.scan.started]
        self.governed = revisions.governed
        self.namesakes = Namesakes(self.base, self.head)

    @cached_property
    def rewritten(self) -> list[TableId]:
        """The tables that the changed code writes, in either revision."""
        sides = ((self.head, self.new_scans), (self.base, self.old_scans))
        return [table for graph, item_scans in sides for each in item_scans for table in graph.written_by[each]]

    @cached_property
    def successors(self) -> dict[Writer, Writer]:
        """Each write of the base, with the same write at the head. An unchanged one is its own counterpart."""
        before, after = (
            [writer for writers in graph.writers.values() for writer in writers] for graph in (self.base, self.head)
        )
        unchanged = {writer: writer for writer in before if writer.item_scan in self.head.scan.started}
        matched = match_writes(
            [self.base_writes.of(writer) for writer in before if writer not in unchanged],
            [self.head_writes.of(writer) for writer in after if writer not in unchanged],
        )
        return unchanged | {old.writer: new.writer for old, new in matched.items()}

    @cached_property
    def predecessors(self) -> dict[Writer, Writer]:
        return {new: old for old, new in self.successors.items()}

    @cached_property
    def possibly_changed(self) -> list[TableId]:
        """The tables whose columns may differ: those whose code or contract changed, and their descendants."""
        before, after = self.base_columns.contracts, self.head_columns.contracts
        redefined = (table for table in after if before.get(table) != after[table])
        return self.head.with_descendants((*self.rewritten, *redefined))

    @cached_property
    def sites(self) -> tuple[dict[Unresolved, ItemScan], dict[Unresolved, ItemScan]]:
        """The unresolved sites in the changed code: first those that are new, then those that the base had too."""
        earlier = {site for each in self.old_scans for site in each.unresolved}
        allowed = Counter((site.at.file, site.reason) for site in earlier)
        unchanged = {site for each in self.base.scan.started for site in each.unresolved} - earlier
        new: dict[Unresolved, ItemScan] = {}
        old: dict[Unresolved, ItemScan] = {}
        sites = {site: each for each in self.new_scans for site in each.unresolved}
        for site, item_scan in sites.items():
            allowed[site.at.file, site.reason] -= 1
            (old if allowed[site.at.file, site.reason] >= 0 or site in unchanged else new)[site] = item_scan
        return new, old

    def added_writers(self, table: TableId, kind: WriteKind) -> list[Writer]:
        """Returns the head's writes of this kind, beyond the number that the base had."""
        before, after = (
            [writer for writer in graph.writers.get(table, ()) if writer.write.kind is kind]
            for graph in (self.base, self.head)
        )
        return after[len(before) :]

    def hidden_write(self, table: TableId, only_new: bool = False) -> Unresolved | None:
        """Finds unresolved code that may write the table: new code, the table's old writer, or a dynamic writer."""
        new, old = self.sites
        items = {writer.item.path for writer in self.base.writers.get(table, ())}
        suspects = (*new, *(site for site, each in old.items() if each.item.path in items and not only_new))
        loaders = () if only_new else self._dynamic_writers.that_may_write(table)
        elsewhere = (
            site for site, each in new.items() if isinstance(site, MissingItem) and not self._lost_an_item(each)
        )
        writes = (site for site in suspects if site.may_write)
        return next(chain(writes, elsewhere, self._new_calls(items), loaders), None)

    @cached_property
    def _dynamic_writers(self) -> DynamicSites:
        return DynamicSites(self.head, [self.base.scan])

    def _new_calls(self, paths: Collection[str]) -> Iterator[Unresolved]:
        """Yields the calls into unknown libraries that these items did not make in the base."""
        before, after = (
            [call for each in item_scans if each.item.path in paths for call in each.foreign_calls]
            for item_scans in (self.old_scans, self.new_scans)
        )
        earlier = {call.reason for call in before}
        return (call for call in after if call.reason not in earlier)

    def _lost_an_item(self, item_scan: ItemScan) -> bool:
        """Whether it starts an item that this change deletes. That must not excuse the deletion."""
        return any(
            child.item not in self.head.scan.standalone
            for earlier in self.old_scans
            if earlier.item == item_scan.item
            for _, child in self.base.scan.started[earlier]
        )

    def severity(self, tables: Iterable[TableId], item_scans: Iterable[ItemScan] = ()) -> Severity:
        """With a subset, a break is only a note unless it touches a governed table or code that writes one."""
        touched = (*tables, *(table for each in item_scans for table in self.head.written_by[each]))
        # A table whose lakehouse is only known at run time may be any governed one.
        is_governed = any(self.names[each] in self.governed or each.is_ambiguous for each in touched)
        return Severity.ERROR if is_governed or self.revisions.head.subset is None else Severity.NOTE

    def _columns(self, graph: LineageGraph, metadata: Metadata) -> TableColumns:
        contracts = metadata.contracts
        return TableColumns(graph, {table: contracts[name] for table, name in self.names.items() if name in contracts})


def _table_names(base: LineageGraph, head: LineageGraph, revisions: Revisions) -> dict[TableId, str]:
    """A table that moves to another lakehouse is two tables, each of which has the contract in its own revision."""
    names = name_tables([base, head], [revisions.base, revisions.head])
    for graph, metadata in ((base, revisions.base), (head, revisions.head)):
        if base.writers.keys() != head.writers.keys():
            own = name_tables([graph], [metadata]).items()
            names |= {t: name for t, name in own if name in metadata.contracts and names[t] not in revisions.governed}
    return names


def _item_files(revisions: Revisions) -> tuple[Files, Files]:
    repository, commit, changed = revisions.repository, revisions.merge_base, set(revisions.changed_paths)
    head = read_files(repository.root, item_paths(repository.working_files()))
    paths = item_paths(repository.files_under(commit, "."))
    same = {path: head[path] for path in paths if path in head and path not in changed}
    others = repository.read(commit, (path for path in paths if path not in same))
    return same | {path: text_of(content) for path, content in others.items()}, head
