"""Proves that a change removes a column from a table, and finds the line that removes it."""

from typing import NamedTuple

from lakegate.contracts.compatibility.columns import guaranteed_columns
from lakegate.gate.code.comparison import CodeComparison
from lakegate.graphs import parents_first
from lakegate.scanner import ColumnRemoval, SourceLine, WriteKind
from lakegate.scanner.columns.schemas import RelationSchema
from lakegate.scanner.lineage_graph import Writer
from lakegate.scanner.name_resolution import TableId
from lakegate.scanner.table_columns import TableColumns

_REPLACING = (WriteKind.REPLACE, WriteKind.OVERWRITE)


class LossCause(NamedTuple):
    table: TableId
    column: str
    """The name in lower case."""
    at: SourceLine | None
    """None if nothing writes the table, and its contract drops the column."""
    how: str = "leaves it out"


class ColumnLoss(NamedTuple):
    cause: LossCause
    path: tuple[TableId, ...]
    """The tables from the one where the column was removed to the one that lost it."""


class ColumnLosses:
    def __init__(self, comparison: CodeComparison) -> None:
        self._base, self._head = comparison.base_columns, comparison.head_columns
        self._possibly_changed = set(comparison.possibly_changed)
        self._known: dict[tuple[TableId, str], ColumnLoss | None] = {}

    def of(self, table: TableId, column: str) -> ColumnLoss | None:
        """Returns None unless the head certainly lacks the column and the base may have had it."""
        start = (table, column.lower())
        return parents_first(start, lambda at: self._inherited(*at), lambda at: self._compute(*at), self._known)

    def is_absent(self, table: TableId, column: str) -> bool:
        return bool(self.of(table, column)) or is_unwritten(self._head, table, column)

    def _inherited(self, table: TableId, key: str) -> list[tuple[TableId, str]]:
        """Returns the upstream columns that would pass through to become this one."""
        if table not in self._possibly_changed or (table, key) in self._known:
            return []
        writes = self._head.written_to(table)
        return [each for writer, schema in writes for each in self._suppliers(writer, schema, key) if each]

    def _suppliers(
        self, writer: Writer, schema: RelationSchema, key: str, only_open: bool = False
    ) -> list[tuple[TableId, str] | None]:
        """Returns the input columns that could supply this one. None stands for an input that is unknown."""
        suppliers: list[tuple[TableId, str] | None] = []
        for wildcard in schema.wildcards:
            if key not in wildcard.without and not (only_open and wildcard.closed):
                read, name = wildcard.read, wildcard.name_in_input(key).lower()
                suppliers.append((self._head.graph.table_of(read, writer.script), name) if read else None)
        return suppliers

    def _compute(self, table: TableId, key: str) -> ColumnLoss | None:
        if table not in self._possibly_changed or is_unwritten(self._base, table, key):
            return None
        if not (schemas := self._head.written_to(table)):
            return self._without_rows(table, key)
        for writer, schema in schemas:
            suppliers = self._suppliers(writer, schema, key, only_open=True)
            if _has(schema, key) or not all(each and self._known.get(each) for each in suppliers):
                return None
        if not self._base.written_to(table) and not self._takes_over(table):
            return None
        upstream = (self._known.get(each) for each in self._inherited(table, key))
        if loss := next(filter(None, upstream), None):
            return ColumnLoss(loss.cause, (*loss.path, table))
        # Of several writes, the one to blame is one that changed.
        writer, schema = min(schemas, key=lambda each: each[0].item_scan in self._base.graph.scan.started)
        if writer.item_scan in self._base.graph.scan.started and not self._lost_a_write(table):
            return None  # The code is unchanged. An upstream contract only reveals more of what it always wrote.
        return ColumnLoss(self._cause(table, key, writer, schema), (table,))

    def _cause(self, table: TableId, key: str, writer: Writer, schema: RelationSchema) -> LossCause:
        if removal := _removal(schema, key):
            return _removed(table, key, removal)
        before = self._base.schema(table)
        in_its_place = (
            new.column for old, new in zip(before.columns, schema.fields, strict=False) if old.name.lower() == key
        )
        successor = next(in_its_place, None)
        if successor and not before.column(successor.name) and successor.at and _is_own(successor.at, writer):
            return LossCause(table, key, successor.at, f"writes {successor.name} in its place")
        return LossCause(table, key, schema.at if schema.at and _is_own(schema.at, writer) else writer.write.at)

    def _takes_over(self, table: TableId) -> bool:
        """Whether new code replaces a table that the base knew. After a new append, the old writer may still exist."""
        was_known = table in self._base.graph.readers or table in self._base.contracts
        return was_known and any(writer.write.kind in _REPLACING for writer, _ in self._head.written_to(table))

    def _lost_a_write(self, table: TableId) -> bool:
        return any(writer.item_scan not in self._head.graph.scan.started for writer, _ in self._base.written_to(table))

    def _without_rows(self, table: TableId, key: str) -> ColumnLoss | None:
        """Handles a table that is loaded from outside, where only `ALTER TABLE` or its contract can remove a column."""
        if self._base.written_to(table):
            return None
        if (removal := self._head.altered(table).removal(key)) and not self._base.altered(table).removal(key):
            return ColumnLoss(_removed(table, key, removal), (table,))
        before, after = self._base.contracts.get(table), self._head.contracts.get(table)
        is_dropped = before and after and key in guaranteed_columns(before) and key not in guaranteed_columns(after)
        is_lost = is_dropped and table not in self._head.graph.writers
        return ColumnLoss(LossCause(table, key, None), (table,)) if is_lost else None


def is_unwritten(columns: TableColumns, table: TableId, column: str) -> bool:
    """Whether the table has writes, and none of them can supply the column."""
    key, schemas = column.lower(), columns.written_to(table)
    return bool(schemas) and all(
        not _has(schema, key) and all(each.closed or key in each.without for each in schema.wildcards)
        for _, schema in schemas
    )


def _has(schema: RelationSchema, key: str) -> bool:
    return any(field.key == key for field in schema.fields)


def _removal(schema: RelationSchema, key: str) -> ColumnRemoval | None:
    removals = (each for each in reversed(schema.removed) if each.name.lower() == key)
    return next((each for each in removals if (each.renamed_to or "").lower() != key), None)


def _removed(table: TableId, key: str, removal: ColumnRemoval) -> LossCause:
    cause = LossCause(table, key, removal.at)
    return cause._replace(how=f"renames it to {removal.renamed_to}") if removal.renamed_to else cause


def _is_own(at: SourceLine, writer: Writer) -> bool:
    return at.file in (writer.item.path, *(include.file for include in writer.script.code.includes))
