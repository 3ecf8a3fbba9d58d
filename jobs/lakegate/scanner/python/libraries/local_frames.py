"""What the models of pandas and Polars share. Unlike Spark, both mind the case of names, and take no dots apart."""

from collections.abc import Iterable, Sequence
from typing import Self

from lakegate.scanner.columns.expressions import UNKNOWN_EXPR, Alias, ColumnExpr, ColumnRef, Computed
from lakegate.scanner.columns.relations import (
    Drop,
    Join,
    Opaque,
    PassThrough,
    Project,
    Relation,
    Rename,
    RowEffect,
    Union,
    WithColumns,
    join_type,
)
from lakegate.scanner.names import HOLE
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.operators import column_operation, elements, operand
from lakegate.scanner.python.strings import is_known_text
from lakegate.scanner.values import DictValue, FrameValue, Value, as_relation, derived, is_partial


class LocalFrame(LibraryModel, FrameValue):
    """A frame that may be changed in place. Only `become` does so: other methods return a new frame."""

    def __init__(self, rows: Relation, call: Call) -> None:
        self._branches = call.session.branches
        self._state = self._branches.new(DictValue(rows=rows))

    @property
    def rows(self) -> Relation:
        return as_relation(self._state["rows"])

    def having(self, rows: Relation) -> Self:
        """Returns a frame like this one, with other rows."""
        made = object.__new__(type(self))
        vars(made).update(vars(self), _state=self._branches.new(DictValue(self._state, rows=rows)))
        return made

    def become(self, other: "LocalFrame") -> None:
        for key, value in other._state.items():
            self._branches.store(self._state, key, value)

    def member(self, name: str, call: Call) -> Value:
        """Returns an attribute, which may be a column."""
        raise NotImplementedError

    def set_columns(self, value: Value, call: Call) -> None:
        self.become(self.not_followed(call))

    def copy(self, call: Call) -> Self:
        return self.having(self.rows)

    def not_followed(self, call: Call, *others: Value) -> Self:
        return self.having(Opaque(derived([self, *others, *call.values]).sources, call.at))

    def selected(self, items: Iterable[ColumnExpr], call: Call) -> Self:
        return self.having(call.session.step(Project((self.rows,), tuple(items), call.at)))

    def choosing(self, scalars: Iterable[ColumnExpr], effect: RowEffect | None, call: Call) -> Self:
        inputs = self.rows, *self._others(call.values)
        return self.having(call.session.step(PassThrough(inputs, tuple(scalars), effect=effect, at=call.at)))

    def limited(self, call: Call) -> Self:
        return self.choosing([column_operation(call.name, call.values)], RowEffect.FILTER, call)

    def assigned(self, values: Iterable[tuple[Value, Value]], call: Call) -> Self:
        pairs = list(values)
        items = tuple(
            Alias(operand(value), (name if isinstance(name, str) else HOLE,), call.at) for name, value in pairs
        )
        inputs = self.rows, *self._others([value for _, value in pairs])
        return self.having(call.session.step(WithColumns(inputs, items)))

    def renamed(self, mapping: Value, call: Call) -> Self:
        if not isinstance(mapping, dict) and (names := self.names(call)):
            mapping = {name: call.apply(mapping, name) for name in names}
        if not isinstance(mapping, dict) or is_partial(mapping) or names_in([*mapping, *mapping.values()]) is None:
            return self.not_followed(call)
        pairs = {old: new for old, new in mapping.items() if old != new and self._may_have(old, call)}
        if {old.lower() for old in pairs} & {new.lower() for old, new in pairs.items() if old.lower() != new.lower()}:
            return self.not_followed(call)  # They happen at once, and renames in a plan follow one another.
        rows = self.rows
        for old, new in pairs.items():
            rows = Rename((rows,), str(old), str(new), call.line_of(new))
        return self.having(rows)

    def dropped(self, labels: Value, is_strict: bool, call: Call) -> Self:
        if (names := names_in(labels)) is None:
            return self.not_followed(call)
        columns = refs([name for name in names if self._may_have(name, call)], call)
        checked = self.choosing(columns, None, call) if is_strict else self
        return self.having(Drop((checked.rows,), columns))

    def joined(
        self,
        other: Value,
        keys: Sequence[tuple[str, str]],
        how: str,
        suffixes: tuple[str, str],
        call: Call,
        merges_keys: bool = True,
    ) -> Self:
        sides = self.rows, other.rows if isinstance(other, LocalFrame) else as_relation(other)
        using = [left for left, right in keys if left == right and merges_keys]
        equal = [pair for pair in keys if pair[0] not in using]
        for index, side in enumerate(sides):
            call.session.step(PassThrough((side,), refs([pair[index] for pair in equal], call)))
        condition = tuple(
            Computed(tuple(ColumnRef((key,), call.at, side) for key, side in zip(pair, sides, strict=True)), text="eq")
            for pair in equal
        )
        return self.having(
            call.session.step(Join(sides, refs(using, call), condition, join_type(how), call.at, suffixes))
        )

    def names(self, call: Call) -> list[str] | None:
        """Returns all its columns, if they are known whatever the tables hold."""
        schema = call.session.tracer.schema(self.rows)
        call.session.branches.budget.spend(len(schema.columns) // 4)
        return [column.name for column in schema.columns] if schema.closed else None

    def _may_have(self, name: str, call: Call) -> bool:
        """A plan takes `Day` and `day` for one column, so `Day` is left alone once the code has made `day`."""
        column = call.session.tracer.schema(self.rows).column(name)
        return column is None or column.name == name

    def _others(self, values: list[Value]) -> list[Relation]:
        return [each for each in derived(values).sources if each is not self.rows]


def names_in(value: Value) -> list[str] | None:
    """Returns one name or a list of them, or None unless all are known."""
    values, is_complete = ([value], True) if isinstance(value, str) else elements(value)
    is_named = is_complete and all(map(is_known_text, values))
    return [str(each) for each in values] if is_named else None


def refs(names: Iterable[str], call: Call) -> tuple[ColumnRef, ...]:
    return tuple(ColumnRef((name,), call.line_of(name)) for name in names)


def refs_or_unknown(value: Value, call: Call) -> tuple[ColumnExpr, ...]:
    return (UNKNOWN_EXPR,) if (names := names_in(value)) is None else refs(names, call)


def join_keys(on: Value, call: Call) -> list[tuple[str, str]] | None:
    left, right = (names_in(call.kwargs.get(side, on)) for side in ("left_on", "right_on"))
    return list(zip(left, right, strict=True)) if left and right and len(left) == len(right) else None


def concatenated(frames: Value, call: Call) -> Relation:
    """Returns the rows of every frame, under the columns of any."""
    values, is_complete = elements(frames)
    sides = [each.rows if isinstance(each, LocalFrame) else as_relation(each) for each in values]
    call.session.branches.budget.spend(len(sides))
    rows, *rest = sides if is_complete and sides else [*sides, Opaque((), call.at)]
    for side in rest:
        rows = Union((rows, side), call.at, by_name=True, allow_missing=True)
    return rows
