"""Decides whether a change takes a column away from a table, and finds the line that does."""

from collections.abc import Iterator
from typing import NamedTuple

from lakegate.contracts.compatibility.columns import guaranteed_columns
from lakegate.gate.code.comparison import CodeComparison
from lakegate.gate.code.traced_write import TracedWrite
from lakegate.gate.code.write_comparison import UNTRACED, Drop, dropped_column, explained
from lakegate.gate.code.writes import Writes
from lakegate.graphs import parents_first
from lakegate.scanner import SourceLine, WriteKind
from lakegate.scanner.name_resolution import TableId
from lakegate.scanner.table_columns import TableColumns

UNSTORED = "makes it a control column, which is not stored"
UNLISTED = "drops it from the contract, and nothing here writes the table"
_MOST_ROUNDS = 8


class LossCause(NamedTuple):
    table: TableId
    column: str
    """The name in lower case."""
    drop: Drop
    was_named: bool = True
    """False if the base may only have passed the column on, and so may never have had it."""


class ColumnLoss(NamedTuple):
    cause: LossCause
    path: tuple[TableId, ...]
    """The tables from the one where the column was removed to the one that lost it."""
    was_picked: bool = False
    """Whether a list on the way is only known at run time, and so may never have kept the column."""

    @property
    def was_there(self) -> bool:
        return self.cause.was_named and not self.was_picked

    @property
    def is_proved(self) -> bool:
        return self.cause.drop.caveat is None


def find_losses(comparison: CodeComparison) -> "ColumnLosses":
    """A stale copy or a `CREATE TABLE` may still name a lost column. Each round stops more of them passing it on."""
    losses, hidden = ColumnLosses(comparison, comparison.head_writes), dict[TableId, set[str]]()
    for _ in range(_MOST_ROUNDS):
        if not (still_named := list(losses.still_named())):
            break
        for table, key in still_named:
            hidden.setdefault(table, set()).add(key)
        columns = TableColumns(comparison.head, comparison.head_columns.contracts, hidden)
        losses = ColumnLosses(comparison, Writes(columns))
    return losses


class ColumnLosses:
    def __init__(self, comparison: CodeComparison, head: Writes) -> None:
        self._comparison, self._base, self._head = comparison, comparison.base_writes, head
        self.columns = head.columns
        self._possibly_changed = set(comparison.possibly_changed)
        self._known: dict[tuple[TableId, str], ColumnLoss | None] = {}

    def of(self, table: TableId, column: str) -> ColumnLoss | None:
        start = (table, column.lower())
        return parents_first(start, lambda at: self._upstream(*at), lambda at: self._compute(*at), self._known)

    def still_named(self) -> Iterator[tuple[TableId, str]]:
        for table in self._comparison.possibly_changed:
            for column in self.columns.schema(table).columns if table in self.columns.graph.readers else ():
                if (loss := self.of(table, column.name)) and loss.is_proved:
                    yield table, column.name.lower()

    def _upstream(self, table: TableId, key: str) -> list[tuple[TableId, str]]:
        """Returns the columns of other tables that would pass through to become this one."""
        if table not in self._possibly_changed or (table, key) in self._known:
            return []
        writes = self._head.rows_of(table)
        passed = (source for write in writes if not write.has_own(key) for _, source in write.passed_on(key))
        picked = (source for write in writes for source in write.picked_from(key))
        return [source for source in (*passed, *picked) if source and source[0] != table]

    def _compute(self, table: TableId, key: str) -> ColumnLoss | None:
        if table not in self._possibly_changed:
            return None
        if table.is_ambiguous or table.is_folder:
            return next(self._in_writes(table, key), None)
        found = [*self._in_writes(table, key), *self._in_definitions(table, key), *self._in_contract(table, key)]
        if not any(each.is_proved for each in found):
            found = [*self._with_writers_replaced(table, key), *found]
        return min(found, key=lambda each: not each.is_proved, default=None)

    def _in_writes(self, table: TableId, key: str) -> Iterator[ColumnLoss]:
        """Judges each write against its own counterpart, whatever other writes of the table do."""
        for new in self._head.rows_of(table):
            if (old := self._earlier(new)) is None or old.table != table:
                continue
            if inherited := self._inherited(old, new, key) or (old.writer == new.writer and self._picked(new, key)):
                yield inherited
                continue
            drop = dropped_column(old, new, key) if old.writer != new.writer else None
            if drop and not self._is_supplied_anyway(new, key):
                drop = drop._replace(caveat=drop.caveat or self._replacement(table, key, new))
                was_named = key in old.definitions or key in old.fields or self._is_removed_by_name(new, key)
                yield ColumnLoss(LossCause(table, key, drop, was_named), (table,))

    def _is_removed_by_name(self, new: TracedWrite, key: str) -> bool:
        """A line that drops or renames it shows that the table had it, unless that line serves other tables too."""
        removal, tables = new.removal(key), self.columns.graph.written_by[new.writer.item_scan]
        others = (each for table in tables if table != new.table for each in self._head.rows_of(table))
        return removal is not None and not any(removal in each.schema.removed for each in others)

    def _earlier(self, new: TracedWrite) -> TracedWrite | None:
        writer = self._comparison.predecessors.get(new.writer)
        return self._base.of(writer) if writer else None

    def _inherited(self, old: TracedWrite | None, new: TracedWrite, key: str) -> ColumnLoss | None:
        if new.has_own(key) or (old and not old.may_supply(key)):
            return None
        inputs = [(each, self._known.get(source) if source else None) for each, source in new.passed_on(key)]
        loss = next((loss for _, loss in inputs if loss and new.table not in loss.path), None)
        # Two sides of a join cannot both have had it.
        if loss and (loss.was_there or all(each.closed or lost for each, lost in inputs)):
            return loss._replace(path=(*loss.path, new.table))
        return None

    def _picked(self, write: TracedWrite, key: str) -> ColumnLoss | None:
        """Unchanged code that lists its columns at run time, as from `df.columns`, loses what its inputs lose."""
        losses = [self._known.get(source) for source in write.picked_from(key)]
        loss = losses[0] if losses and all(losses) else None
        if loss and loss.cause.was_named and write.table not in loss.path:
            return ColumnLoss(loss.cause, (*loss.path, write.table), was_picked=True)
        return None

    def _is_supplied_anyway(self, new: TracedWrite, key: str) -> bool:
        """Whether another write has the column, while this one is disabled, adds fixed rows or only passes it on."""
        others = (each for each in self._head.rows_of(new.table) if each is not new and each.writer.write.certain)
        scripts = {each.writer.script for each in others if key in each.fields and not each.writes_back(key)}
        if new.writer.script.is_tsql and new.writer.script in scripts and not new.sources:
            return True
        return bool(scripts) and (not new.writer.write.certain or (key not in new.fields and new.writes_back(key)))

    def _replacement(self, table: TableId, key: str, dropping: TracedWrite) -> str | None:
        """Looks for code that does the job now: a later overwrite, or a new write, update or default."""
        is_later = False
        for each in self._head.rows_of(table):
            if key in each.fields and each is not dropping and not each.writes_back(key):
                old = self._earlier(each)
                follows = is_later and each.replaces and each.writer.script is dropping.writer.script
                if follows or not (old and old.table == table and old.may_supply(key)):
                    return f"The gate could not resolve whether {each.writer.write.at} writes it instead."
            is_later |= each is dropping
        updates = self._comparison.added_writers(table, WriteKind.CHANGE)
        if updates and dropping.writer.write.kind is not WriteKind.REPLACE:
            return f"The gate could not resolve whether {updates[-1].write.at} sets it."
        if (at := self.columns.declared_at(table, key)) and not self._base.columns.declared_at(table, key):
            return f"The gate could not resolve whether {at} gives it a default or generates it."
        return None

    def _in_definitions(self, table: TableId, key: str) -> Iterator[ColumnLoss]:
        """Finds a new `ALTER TABLE` that removes the column, or a `CREATE TABLE` that no longer declares it."""
        writes = self._head.all_of(table)
        for index, new in enumerate(writes):
            kind, old = new.writer.write.kind, self._earlier(new)
            if kind is WriteKind.CREATE and old and old.table == table and key in old.fields:
                drop, undone = None if new.may_supply(key) else explained(old, new, key), []
            elif kind is WriteKind.ALTER and new.removal(key) and self.columns.altered(table).removal(key):
                drop = None if self._base.columns.altered(table).removal(key) else explained(None, new, key)
                undone = [each for each in writes[:index] if each.writer.script is new.writer.script]
            else:
                continue
            if drop:
                others = (each for each in self._head.rows_of(table) if key in each.fields and each not in undone)
                caveat = next((f"{each.writer.write.at} still writes it." for each in others), None)
                yield ColumnLoss(LossCause(table, key, drop._replace(caveat=caveat)), (table,))

    def _in_contract(self, table: TableId, key: str) -> Iterator[ColumnLoss]:
        """A contract decides which columns `publish` stores, and all the columns of a table that no code writes."""
        before, after = self._base.columns.contracts.get(table), self.columns.contracts.get(table)
        if not (before and after):
            return
        was_stored = key in guaranteed_columns(before) or self._base.columns.schema(table).column(key)
        if was_stored and key in after.renames and key not in before.renames:
            how, section = f"renames it to {after.renames[key]}", ("columns", after.renames[key])
        elif was_stored and self._head.is_control(table, key) and not self._base.is_control(table, key):
            how, section = UNSTORED, ("delivery", "control_columns")
        elif key in self._base.history_columns(table) and key not in self._head.history_columns(table):
            if any(key in each.fields for each in self._head.rows_of(table)) or not self._head.rows_of(table):
                return
            how, section = "made it a history column, which `publish` no longer adds", ("delivery", "mode")
        elif key in guaranteed_columns(before) and key not in guaranteed_columns(after):
            if self._base.rows_of(table) or table in self.columns.graph.writers:
                return
            how, section = UNLISTED, ("columns", key)
        else:
            return
        file, line = self._comparison.revisions.head.locate("tables", self._comparison.names[table], *section)
        yield ColumnLoss(LossCause(table, key, Drop(SourceLine(file or "", line or 1), how)), (table,))

    def _with_writers_replaced(self, table: TableId, key: str) -> Iterator[ColumnLoss]:
        """Judges the table as a whole, for writes that were added or deleted, or whose base showed no columns."""
        before, after = self._base.rows_of(table), self._head.rows_of(table)
        changed = [each for each in after if each.writer.item_scan not in self._base.columns.graph.scan.started]
        deleted = [each for each in before if self._is_deleted(each)]
        if not (changed or deleted) or all(each.sources == {table} for each in after):
            return
        if not (any(each.may_supply(key) for each in before) if before else self._takes_over(table)):
            return
        blamed = (changed or after)[0]
        inherited = [self._inherited(None, each, key) for each in after]
        suppliers = [
            each
            for each, loss in zip(after, inherited, strict=True)
            if each.may_supply(key) and not loss and not (each.writes_back(key) and each.sources == {table})
        ]
        if suppliers:
            if any(key in each.fields for each in deleted) and not any(key in each.fields for each in suppliers):
                yield ColumnLoss(LossCause(table, key, Drop(blamed.writer.write.at, caveat=UNTRACED)), (table,))
        elif loss := next(filter(None, inherited), None):
            yield loss
        else:
            site = self._comparison.hidden_write(table) if deleted else None
            caveat = f"It may be written at {site.at} ({site.reason})." if site else None
            drop = explained(None, blamed, key)._replace(caveat=caveat or self._replacement(table, key, blamed))
            yield ColumnLoss(LossCause(table, key, drop, any(key in each.fields for each in before)), (table,))

    def _is_deleted(self, old: TracedWrite) -> bool:
        """A write that only rewrote its table, and now names another, takes no more than its own columns with it."""
        new = self._comparison.successors.get(old.writer)
        return new is None or (old.sources == {old.table} and self._head.of(new).table != old.table)

    def _takes_over(self, table: TableId) -> bool:
        """Whether new code replaces a table that the base knew. After a new append, the old writer may still exist."""
        was_known = table in self._base.columns.graph.readers or table in self._base.columns.contracts
        return was_known and any(each.replaces for each in self._head.rows_of(table))
