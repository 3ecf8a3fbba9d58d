"""The code on both sides of a change. An item that is the same on both is read once."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import chain

from lakegate.contracts import Metadata
from lakegate.gate.code.loaders import Loaders
from lakegate.gate.revisions import Revisions
from lakegate.results import Severity
from lakegate.workspace import Unresolved, WriteKind
from lakegate.workspace.contract_names import name_tables
from lakegate.workspace.estate import Estate, Writer
from lakegate.workspace.items.files import Files, item_paths, read_files, text_of
from lakegate.workspace.items.model import Absent, Reading
from lakegate.workspace.scanning import Scanner
from lakegate.workspace.table_columns import TableColumns
from lakegate.workspace.tables import Table, Tables


class Comparison:
    def __init__(self, revisions: Revisions) -> None:
        self.revisions = revisions
        scanner = Scanner()
        scans = [scanner.scan(files) for files in _item_files(revisions)]
        tables = Tables(scans)
        self.base, self.head = (Estate(scan, tables) for scan in scans)
        self.names = name_tables([self.base, self.head], [revisions.base, revisions.head])
        self.base_columns = self._columns(self.base, revisions.base)
        self.head_columns = self._columns(self.head, revisions.head)
        self.gone = [reading for reading in self.base.scan.started if reading not in self.head.scan.started]
        self.new = [reading for reading in self.head.scan.started if reading not in self.base.scan.started]
        self.governed = revisions.governed

    @cached_property
    def rewritten(self) -> list[Table]:
        """The tables that the changed code writes, on either side."""
        sides = ((self.head, self.new), (self.base, self.gone))
        return [table for estate, readings in sides for reading in readings for table in estate.written_by[reading]]

    @cached_property
    def disturbed(self) -> list[Table]:
        """The tables whose columns may differ: those with other code or another contract, and all made from them."""
        before, after = self.base_columns.contracts, self.head_columns.contracts
        redefined = (table for table in after if before.get(table) != after[table])
        return self.head.with_descendants((*self.rewritten, *redefined))

    @cached_property
    def gaps(self) -> tuple[dict[Unresolved, Reading], dict[Unresolved, Reading]]:
        """What the changed code leaves unresolved: the places that are new, and those that the base had too."""
        earlier = {gap for reading in self.gone for gap in reading.unresolved}
        allowed = Counter((gap.at.file, gap.reason) for gap in earlier)
        unchanged = {gap for reading in self.base.scan.started for gap in reading.unresolved} - earlier
        new: dict[Unresolved, Reading] = {}
        old: dict[Unresolved, Reading] = {}
        gaps = {gap: reading for reading in self.new for gap in reading.unresolved}
        for gap, reading in gaps.items():
            allowed[gap.at.file, gap.reason] -= 1
            (old if allowed[gap.at.file, gap.reason] >= 0 or gap in unchanged else new)[gap] = reading
        return new, old

    def added_writers(self, table: Table, kind: WriteKind) -> list[Writer]:
        """The head's writes of this kind, beyond the number that the base had."""
        before, after = (
            [writer for writer in estate.writers.get(table, ()) if writer.write.kind is kind]
            for estate in (self.base, self.head)
        )
        return after[len(before) :]

    def hidden_write(self, table: Table) -> Unresolved | None:
        """A place that could be the table's missing write: new anywhere, left in an item that wrote it, or a loader."""
        new, old = self.gaps
        items = {writer.item.path for writer in self.base.writers.get(table, ())}
        suspects = (*new, *(gap for gap, reading in old.items() if reading.item.path in items))
        elsewhere = (gap for gap, reading in new.items() if isinstance(gap, Absent) and not self._lost_an_item(reading))
        writes = (gap for gap in suspects if gap.may_write)
        return next(chain(writes, elsewhere, self._new_calls(items), self._loaders.that_may_fill(table)), None)

    @cached_property
    def _loaders(self) -> Loaders:
        return Loaders(self.base, self.head)

    def _new_calls(self, paths: Collection[str]) -> Iterator[Unresolved]:
        """What these items begin to call in libraries that are not in sight."""
        before, after = (
            [call for each in readings if each.item.path in paths for call in each.foreign_calls]
            for readings in (self.gone, self.new)
        )
        earlier = {call.reason for call in before}
        return (call for call in after if call.reason not in earlier)

    def _lost_an_item(self, reading: Reading) -> bool:
        """Deleting a notebook is not excused by the pipeline that still starts it."""
        return any(
            child.item not in self.head.scan.alone
            for earlier in self.gone
            if earlier.item == reading.item
            for _, child in self.base.scan.started[earlier]
        )

    def severity(self, tables: Iterable[Table], readings: Iterable[Reading] = ()) -> Severity:
        """A subset leaves alone a break that touches neither a governed table nor the code that writes one."""
        touched = (*tables, *(table for reading in readings for table in self.head.written_by[reading]))
        is_governed = self.revisions.head.subset is None or any(self.names[each] in self.governed for each in touched)
        return Severity.ERROR if is_governed else Severity.NOTE

    def _columns(self, estate: Estate, metadata: Metadata) -> TableColumns:
        contracts = metadata.contracts
        return TableColumns(estate, {table: contracts[name] for table, name in self.names.items() if name in contracts})


def _item_files(revisions: Revisions) -> tuple[Files, Files]:
    repository, commit, changed = revisions.repository, revisions.merge_base, set(revisions.changed_paths)
    head = read_files(repository.root, item_paths(repository.working_files()))
    paths = item_paths(repository.files_under(commit, "."))
    same = {path: head[path] for path in paths if path in head and path not in changed}
    others = repository.read(commit, (path for path in paths if path not in same))
    return same | {path: text_of(content) for path, content in others.items()}, head
