"""What code does with `df.columns` when the frame's columns are not known."""

from collections.abc import Sequence

from lakegate.graphs import reachable
from lakegate.scanner.columns.expressions import ColumnRef, Star
from lakegate.scanner.columns.relations import Drop, Either, PassThrough, Relation, Rename, WithColumns
from lakegate.scanner.model import SourceLine
from lakegate.scanner.python.strings import is_known_text
from lakegate.scanner.values import UnknownValue, Value, is_partial


class AnyColumn(UnknownValue, frozen=True, eq=False, kw_only=True):
    """A frame's fields or `dtypes`, or any one of its columns."""

    of: Relation
    among: "ColumnNames | None" = None
    """The list that a loop takes it from."""


class ColumnNames(UnknownValue, frozen=True, eq=False, kw_only=True):
    """The names of all of a frame's columns in their order, except those in `without`."""

    of: Relation
    without: tuple[str, ...] = ()

    def any_one(self) -> AnyColumn:
        return AnyColumn(about_columns=True, of=self.of, among=self)


class HasColumn(UnknownValue, frozen=True, eq=False, kw_only=True):
    """The outcome of `name in df.columns`."""

    of: Relation
    name: str


class IsNoneOf(UnknownValue, frozen=True, eq=False, kw_only=True):
    """The outcome of `column not in names`, or of `column != name`."""

    column: AnyColumn
    names: tuple[str, ...]


class IfPresent(str):
    """A name in a list that has it only if the frame `of` has such a column."""

    of: Relation


def has_column(name: Value, names: Value) -> HasColumn | None:
    is_test = isinstance(names, ColumnNames) and not names.without and is_known_text(name)
    return HasColumn(about_columns=True, of=names.of, name=name) if is_test else None


def is_none_of(column: Value, names: Value) -> IsNoneOf | None:
    if not (isinstance(column, AnyColumn) and isinstance(names, list | tuple)) or is_partial(names):
        return None
    are_known = all(map(is_known_text, names))
    return IsNoneOf(about_columns=True, column=column, names=tuple(names)) if are_known else None


def all_but(items: Sequence[Value], tests: Sequence[Value]) -> ColumnNames | None:
    """Returns the result of a comprehension if it is a frame's columns, less some that its tests name."""
    if len(items) != 1 or not isinstance(column := items[0], AnyColumn) or not column.among:
        return None
    if not all(isinstance(test, IsNoneOf) and test.column is column for test in tests):
        return None
    without = (*column.among.without, *(name for test in tests for name in test.names))
    return ColumnNames(about_columns=True, of=column.of, without=without)


def mark_if_present(items: list[Value], tests: Sequence[Value]) -> None:
    """Marks the result of a comprehension if it is those of some names that a frame has."""
    if [test.name if isinstance(test, HasColumn) else test for test in tests] == items:
        for index, test in enumerate(tests):
            if isinstance(test, HasColumn):
                items[index] = IfPresent(test.name)
                items[index].of = test.of


def keeps_columns(earlier: Relation, frame: Relation) -> bool:
    """Whether the frame is made from the earlier one by steps that take no column away."""

    def inputs(step: Relation) -> tuple[Relation, ...]:
        if step is earlier or not isinstance(step, Either | PassThrough | WithColumns):
            return ()
        return step.inputs if isinstance(step, Either) else step.inputs[:1]

    return all(step is earlier or inputs(step) for step in reachable([frame], inputs))


def as_star(names: ColumnNames, frame: Relation, at: SourceLine) -> Star | None:
    """The names are `*` to a frame that has since gained only columns which they leave out."""
    while frame is not names.of:
        if not isinstance(frame, WithColumns) or any(item.names[0] not in names.without for item in frame.items):
            return None
        frame = frame.inputs[0]
    return Star(without=tuple(ColumnRef((name,), at) for name in names.without), is_strict=False)


def unconditional(test: HasColumn, result: Value) -> Relation | None:
    """Dropping or renaming a missing column does nothing, so to test for the column first makes no difference."""
    match result:
        case Either(inputs=(Rename(old=name) | Drop(columns=(ColumnRef(parts=(name,)),)) as step, otherwise)):
            return step if name == test.name and step.inputs[0] is otherwise is test.of else None
    return None
