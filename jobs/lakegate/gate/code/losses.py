"""Proves that a change takes a column from a table, and finds the line that does."""

from typing import NamedTuple

from lakegate.contracts.compatibility.columns import promised_columns
from lakegate.gate.code.comparison import Comparison
from lakegate.workspace import Place, Removal, WriteKind
from lakegate.workspace.columns.shapes import Shape
from lakegate.workspace.estate import Writer
from lakegate.workspace.graphs import parents_first
from lakegate.workspace.table_columns import TableColumns
from lakegate.workspace.tables import Table

_REPLACING = (WriteKind.REPLACE, WriteKind.OVERWRITE)


class Cause(NamedTuple):
    table: Table
    column: str
    """In lower case."""
    at: Place | None
    """None if nothing writes the table, and its contract drops the column."""
    how: str = "leaves it out"


class Loss(NamedTuple):
    cause: Cause
    path: tuple[Table, ...]
    """From the cause's table to the one that lost the column."""


class Losses:
    def __init__(self, comparison: Comparison) -> None:
        self._base, self._head = comparison.base_columns, comparison.head_columns
        self._disturbed = set(comparison.disturbed)
        self._known: dict[tuple[Table, str], Loss | None] = {}

    def of(self, table: Table, column: str) -> Loss | None:
        """None unless the head surely lacks the column, and the base did not."""
        start = (table, column.lower())
        return parents_first(start, lambda at: self._inherited(*at), lambda at: self._worked_out(*at), self._known)

    def is_absent(self, table: Table, column: str) -> bool:
        return bool(self.of(table, column)) or is_unwritten(self._head, table, column)

    def _inherited(self, table: Table, key: str) -> list[tuple[Table, str]]:
        """The columns of other tables that would pass through to be this one."""
        if table not in self._disturbed or (table, key) in self._known:
            return []
        return [
            each for writer, shape in self._head.shapes(table) for each in self._suppliers(writer, shape, key) if each
        ]

    def _suppliers(
        self, writer: Writer, shape: Shape, key: str, only_open: bool = False
    ) -> list[tuple[Table, str] | None]:
        """None stands for rows of which nothing is known."""
        suppliers: list[tuple[Table, str] | None] = []
        for rest in shape.rests:
            if key not in rest.without and not (only_open and rest.closed):
                name = rest.name_in_input(key).lower()
                suppliers.append((self._head.estate.table_of(rest.read, writer.script), name) if rest.read else None)
        return suppliers

    def _worked_out(self, table: Table, key: str) -> Loss | None:
        if table not in self._disturbed or is_unwritten(self._base, table, key):
            return None
        if not (shapes := self._head.shapes(table)):
            return self._without_rows(table, key)
        for writer, shape in shapes:
            suppliers = self._suppliers(writer, shape, key, only_open=True)
            if _has(shape, key) or not all(each and self._known.get(each) for each in suppliers):
                return None
        if not self._base.shapes(table) and not self._takes_over(table):
            return None
        upstream = (self._known.get(each) for each in self._inherited(table, key))
        if loss := next(filter(None, upstream), None):
            return Loss(loss.cause, (*loss.path, table))
        # Of several writes, the one to blame is one that changed.
        writer, shape = min(shapes, key=lambda each: each[0].reading in self._base.estate.scan.started)
        if writer.reading in self._base.estate.scan.started and not self._lost_a_write(table):
            return None  # The code is as it was. A contract above it only tells more of what it always wrote.
        return Loss(self._cause(table, key, writer, shape), (table,))

    def _cause(self, table: Table, key: str, writer: Writer, shape: Shape) -> Cause:
        if removal := _removal(shape, key):
            return _removed(table, key, removal)
        before = self._base.schema(table)
        in_its_place = (
            new.column for old, new in zip(before.columns, shape.fields, strict=False) if old.name.lower() == key
        )
        successor = next(in_its_place, None)
        if successor and not before.column(successor.name) and successor.at and _is_own(successor.at, writer):
            return Cause(table, key, successor.at, f"writes {successor.name} in its place")
        return Cause(table, key, shape.at if shape.at and _is_own(shape.at, writer) else writer.write.at)

    def _takes_over(self, table: Table) -> bool:
        """Whether new code replaces a table that the base knew. Beside an append, the old source may go on."""
        was_known = table in self._base.estate.readers or table in self._base.contracts
        return was_known and any(writer.write.kind in _REPLACING for writer, _ in self._head.shapes(table))

    def _lost_a_write(self, table: Table) -> bool:
        return any(writer.reading not in self._head.estate.scan.started for writer, _ in self._base.shapes(table))

    def _without_rows(self, table: Table, key: str) -> Loss | None:
        """The table is filled from elsewhere, so only an `ALTER TABLE` or its contract can take a column away."""
        if self._base.shapes(table):
            return None
        if (removal := self._head.altered(table).removal(key)) and not self._base.altered(table).removal(key):
            return Loss(_removed(table, key, removal), (table,))
        before, after = self._base.contracts.get(table), self._head.contracts.get(table)
        is_dropped = before and after and key in promised_columns(before) and key not in promised_columns(after)
        return (
            Loss(Cause(table, key, None), (table,)) if is_dropped and table not in self._head.estate.writers else None
        )


def is_unwritten(columns: TableColumns, table: Table, column: str) -> bool:
    """Whether the table has writes, and none of them can supply the column."""
    key, shapes = column.lower(), columns.shapes(table)
    return bool(shapes) and all(
        not _has(shape, key) and all(rest.closed or key in rest.without for rest in shape.rests) for _, shape in shapes
    )


def _has(shape: Shape, key: str) -> bool:
    return any(field.key == key for field in shape.fields)


def _removal(shape: Shape, key: str) -> Removal | None:
    removals = (each for each in reversed(shape.removed) if each.name.lower() == key)
    return next((each for each in removals if (each.renamed_to or "").lower() != key), None)


def _removed(table: Table, key: str, removal: Removal) -> Cause:
    cause = Cause(table, key, removal.at)
    return cause._replace(how=f"renames it to {removal.renamed_to}") if removal.renamed_to else cause


def _is_own(at: Place, writer: Writer) -> bool:
    return at.file in (writer.item.path, *(include.file for include in writer.script.code.includes))
