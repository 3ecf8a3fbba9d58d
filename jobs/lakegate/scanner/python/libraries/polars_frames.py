"""A Polars DataFrame or LazyFrame, and the functions that make its expressions."""

from collections.abc import Callable, Iterable

from lakegate.scanner.columns.expressions import UNKNOWN_EXPR, Alias, Cast, ColumnExpr, ColumnRef, Computed, Star
from lakegate.scanner.columns.relations import Opaque, PassThrough, RowEffect, WithColumns
from lakegate.scanner.names import HOLE
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.libraries.local_frames import LocalFrame, join_keys, names_in, refs, refs_or_unknown
from lakegate.scanner.python.operators import column_operation, operand
from lakegate.scanner.values import UnknownValue, Value, is_partial

_KEEP_COLUMNS = "lazy collect clone rechunk cache cast fill_null fill_nan explode reverse to_arrow interpolate"
_NOT_FOLLOWED = "pivot unpivot melt unnest transpose join_asof join_where to_dummies describe sql hstack update"
_TAKE_NAMES = frozenset("sum mean median min max first last count n_unique std var coalesce concat_str".split())
_SEVERAL = "columns"
_NAMESPACES = ("'name'", "'struct'")
"""Their methods rename an expression."""


class PolarsFrame(LocalFrame):
    def call(self, call: Call) -> Value:
        return METHODS[call.name](self, call) if call.name in METHODS else NotImplemented

    def member(self, name: str, call: Call) -> Value:
        if name == "columns" and (names := self.names(call)):
            return call.session.branches.items(names)
        return UnknownValue((self.rows,), name in ("columns", "schema", "dtypes"))

    def item(self, key: Value, call: Call) -> Value:
        if not (names := names_in(key)):
            return UnknownValue((Opaque((self.rows,), call.at),))
        if not isinstance(key, str):
            return self.selected(refs(names, call), call)
        call.session.step(PassThrough((self.rows,), refs(names, call)))
        return UnknownValue((self.rows,), expression=ColumnRef((names[0],), call.at, self.rows))


class _GroupBy(LibraryModel):
    def __init__(self, frame: PolarsFrame, call: Call) -> None:
        self._keys = _items(call.args, {k: v for k, v in call.kwargs.items() if k != "maintain_order"}, call)
        self._groups = frame.choosing(self._keys, RowEffect.GROUPING, call)

    def call(self, call: Call) -> Value:
        if call.name == "len":
            return self._groups.selected((*self._keys, _counter("len", call)), call)
        items = _items(call.args, call.kwargs, call) if call.name == "agg" else [UNKNOWN_EXPR]
        return self._groups.selected((*self._keys, *(UNKNOWN_EXPR if isinstance(i, Star) else i for i in items)), call)


def call_function(call: Call) -> Value:
    name = call.name
    if name == "col" or (name in _TAKE_NAMES and call.args):
        columns = _expressions(call.args, call)
        if name == "col":
            return columns[0] if len(columns) == 1 else Computed(tuple(columns), text=_SEVERAL)
        is_one = len(columns) == 1 or name in ("coalesce", "concat_str")
        return column_operation(name if is_one else _SEVERAL, (*columns, *call.kwargs.values()))
    if name == "exclude" and (names := names_in(call.args[0] if len(call.args) == 1 else call.args)):
        return Star(None, refs(names, call))
    if name == "all" and not call.args:
        return Star()
    if name == "lit":
        return operand(call.arg(0, "value"))
    if name == "len":
        return Alias(Computed(text=name), (name,), call.at)
    return column_operation(name, call.values) if name == "when" else NotImplemented


def _expressions(values: Iterable[Value], call: Call) -> list[ColumnExpr]:
    """A string is a column's name, unless it is `*` or a regular expression."""
    found: list[ColumnExpr] = [UNKNOWN_EXPR] * call.spread
    for value in values:
        found += [UNKNOWN_EXPR] * is_partial(value)
        for each in () if is_partial(value) else value if isinstance(value, list | tuple) else [value]:
            if isinstance(each, str):
                found += [Star()] if each == "*" else refs_or_unknown(HOLE if each[:1] == "^" else each, call)
            else:
                found.append(operand(each))
    return found


def _items(values: list[Value], named: dict[str, Value], call: Call) -> list[ColumnExpr]:
    """Returns a select list, with a name for each item whose name is certain."""
    items = [_named(each, call) for each in _expressions(values, call)]
    values = [_expressions([each], call)[0] if isinstance(each, str) else operand(each) for each in named.values()]
    return items + [Alias(value, (name,), call.at) for name, value in zip(named, values, strict=True)]


def _counter(default: str, call: Call) -> Alias:
    return Alias(Computed(text=default), (call.text(0, "name") if call.arg(0, "name") else default,), call.at)


def _named(item: ColumnExpr, call: Call) -> ColumnExpr:
    """An expression is named after its first column, and `when` after its first `then`."""
    if isinstance(item, ColumnRef | Alias | Star):
        return item
    first = item
    while isinstance(first, Cast) or (
        isinstance(first, Computed) and first.operands and first.text not in (_SEVERAL, "when")
    ):
        if isinstance(first, Cast):
            first = first.value
        elif first.text == "item" and getattr(first.operands[-1], "text", "") in _NAMESPACES:
            break
        else:
            is_first_then = (
                first.text == "then"
                and getattr(before := first.operands[0], "text", "") == "when"
                and len(getattr(before, "operands", ())) == 1
            )
            first = first.operands[-1 if is_first_then else 0]
    name = first.parts[0] if isinstance(first, ColumnRef) else first.names[0] if isinstance(first, Alias) else HOLE
    return Alias(item, (name,), first.at if isinstance(first, ColumnRef) else call.at)


def _with_columns(frame: PolarsFrame, call: Call) -> Value:
    items = [each for each in _items(call.args, call.kwargs, call) if isinstance(each, Alias)]
    return frame.having(call.session.step(WithColumns((frame.rows,), tuple(items))))


def _filter(frame: PolarsFrame, call: Call) -> Value:
    equal = [column_operation("eq", (*refs([name], call), value)) for name, value in call.kwargs.items()]
    return frame.choosing([*_expressions(call.args, call), *equal], RowEffect.FILTER, call)


def _rename(frame: PolarsFrame, call: Call) -> Value:
    mapping = call.arg(0, "mapping")
    if isinstance(mapping, dict) and not is_partial(mapping) and call.kwargs.get("strict", True) is True:
        frame = frame.choosing(refs_or_unknown(mapping, call), None, call)
    return frame.renamed(mapping, call)


def _drop(frame: PolarsFrame, call: Call) -> Value:
    names = [each.parts[0] if isinstance(each, ColumnRef) else HOLE for each in _expressions(call.args, call)]
    return frame.dropped(names, call.kwargs.get("strict", True) is True, call)


def _join(frame: PolarsFrame, call: Call) -> Value:
    how, suffix = call.arg(2, "how", default="inner"), call.kwargs.get("suffix", "_right")
    keys = [] if how == "cross" else join_keys(call.arg(1, "on"), call)
    if keys is None or not names_in([how, suffix]) or "coalesce" in call.kwargs or how in ("right", "outer"):
        return frame.not_followed(call)
    other = call.arg(0, "other")
    if how == "full" or not isinstance(other, PolarsFrame):
        return frame.joined(other, keys, how, ("", suffix), call, merges_keys=how != "full")
    # The right keys are left out. Until then they have names that no column of the left side has.
    aside = {right: f"{right} (key)" for left, right in keys if left != right}
    other = other.choosing(refs(aside, call), None, call).renamed(aside, call)
    keys = [(left, aside.get(right, right)) for left, right in keys]
    return frame.joined(other, keys, how, ("", suffix), call).dropped(list(aside.values()), False, call)


def _subset(effect: RowEffect) -> Callable[[PolarsFrame, Call], Value]:
    def choose(frame: PolarsFrame, call: Call) -> Value:
        columns = _expressions([call.arg(0, "subset") or []], call)
        return frame.choosing(
            columns if effect is RowEffect.DEDUPLICATION else [column_operation(call.name, columns)], effect, call
        )

    return choose


METHODS: dict[str, Callable[[PolarsFrame, Call], Value]] = {
    **dict.fromkeys(_KEEP_COLUMNS.split(), PolarsFrame.copy),
    **dict.fromkeys(_NOT_FOLLOWED.split(), PolarsFrame.not_followed),
    **dict.fromkeys(("head", "tail", "limit", "sample", "slice"), PolarsFrame.limited),
    **dict.fromkeys(("group_by", "groupby"), _GroupBy),
    "select": lambda frame, call: frame.selected(_items(call.args, call.kwargs, call), call),
    "sort": lambda frame, call: frame.choosing(_expressions(call.args or [call.kwargs.get("by")], call), None, call),
    "with_row_index": lambda frame, call: frame.selected((_counter("index", call), Star()), call),
    "pipe": lambda frame, call: call.apply(call.arg(0), frame, *call.args[1:], **call.kwargs),
    "unique": _subset(RowEffect.DEDUPLICATION),
    "drop_nulls": _subset(RowEffect.FILTER),
    "drop": _drop,
    "filter": _filter,
    "join": _join,
    "rename": _rename,
    "with_columns": _with_columns,
}
