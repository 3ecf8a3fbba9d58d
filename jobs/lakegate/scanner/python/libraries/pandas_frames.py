"""A pandas DataFrame. A Series is an unknown value that remembers the columns it was computed from."""

import re
from collections.abc import Callable
from keyword import iskeyword

from msgspec.structs import replace

from lakegate.scanner.columns.expressions import Alias, ColumnExpr, ColumnRef, Computed, Star
from lakegate.scanner.columns.relations import (
    Converted,
    Drop,
    Filled,
    Opaque,
    PassThrough,
    Relation,
    RenameAll,
    RowEffect,
)
from lakegate.scanner.names import HOLE
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.libraries.local_frames import LocalFrame, join_keys, names_in, refs, refs_or_unknown
from lakegate.scanner.python.objects import Function, Partial
from lakegate.scanner.python.operators import column_operation, computed, operand
from lakegate.scanner.python.strings import is_known_text
from lakegate.scanner.values import (
    BY_OTHER_VALUES,
    UNKNOWN_VALUE,
    CollectedRows,
    UnknownValue,
    Value,
    derived,
    is_partial,
)

_KEEP_COLUMNS = """
    copy astype convert_dtypes infer_objects round clip ffill bfill interpolate where mask map applymap sort_index abs
    explode
"""
_NOT_FOLLOWED = """
    pivot pivot_table melt stack unstack transpose join add_prefix add_suffix select_dtypes filter reindex describe
    combine_first set_axis rename_axis droplevel append
"""
_NOT_COLUMNS = frozenset("shape empty size ndim values index dtypes T plot style attrs axes flags sparse spark".split())
_AGGREGATES = frozenset("sum mean median min max count nunique first last std var prod any all".split())
_QUERY_NAME = re.compile(r"""'[^']*'|"[^"]*"|`([^`]+)`|[@.\d]\w*|\w+\s*(?:\(|=(?!=))|(\w+)""")
"""Captures the columns in a `query`, but not text, variables, attributes, numbers, functions or their keywords."""
_QUERY_WORDS = frozenset({"index", "columns", "inf", "Inf"})


class PandasFrame(LocalFrame):
    """Its relation also has the columns that were moved into the index, and has them first."""

    def __init__(self, rows: Relation, call: Call) -> None:
        super().__init__(rows, call)
        self._state["index"] = ()
        self._seen: list[Value] | None = None

    @property
    def index(self) -> tuple[str, ...] | None:
        """The names of the columns in the index, or None if they are unknown."""
        return index if isinstance(index := self._state["index"], tuple) else None

    def indexed(self, index: tuple[str, ...] | None) -> "PandasFrame":
        made = self.having(self.rows)
        made._state["index"] = index
        return made

    def without_index(self, call: Call) -> Relation:
        return Converted((Drop((self.rows,), refs(self.index, call)) if self.index else self.rows,))

    def not_followed(self, call: Call, *others: Value) -> "PandasFrame":
        return super().not_followed(call, *others).indexed(None)

    def names(self, call: Call) -> list[str] | None:
        return super().names(call) if self.index == () else None

    def call(self, call: Call) -> Value:
        in_place = call.kwargs.get("inplace", False)
        if call.name not in METHODS and in_place is False:
            return NotImplemented
        result = METHODS.get(call.name, PandasFrame.not_followed)(self, call)
        if in_place is not False and isinstance(result, LocalFrame):
            self.become(result if in_place is True else self.not_followed(call))
        return result

    def member(self, name: str, call: Call) -> Value:
        if name in ("loc", "at", "iloc", "iat"):
            return _Indexer(self, by_name=not name.startswith("i"))
        if name == "columns":
            return call.session.branches.items(names) if (names := self.names(call)) else UnknownValue((), True)
        if name in _NOT_COLUMNS or name in METHODS or name.startswith("_"):
            return UnknownValue((self.rows,), name == "dtypes")
        return self._series(name, call)

    def item(self, key: Value, call: Call) -> Value:
        if is_known_text(key):
            return self._series(key, call)
        if isinstance(key, list):
            return self.selected((*refs(self.index or (), call), *refs_or_unknown(key, call)), call)
        if isinstance(key, slice) or (isinstance(key, UnknownValue) and key.expression and not key.about_columns):
            return self.choosing([operand(key)], RowEffect.FILTER, replace(call, args=[key]))
        return UnknownValue((Opaque((self.rows,), call.at),))

    def set_item(self, key: Value, value: Value, call: Call) -> None:
        names = names_in(key) or [HOLE]
        self.become(self.assigned([(name, self._part(value, name, call)) for name in names], call))

    def set_columns(self, value: Value, call: Call) -> None:
        names = names_in(value) if self.index == () else None
        lost = self.not_followed(call).indexed(self.index and None)
        self.become(self.having(RenameAll((self.rows,), tuple(names), call.at)) if names else lost)

    def _part(self, value: Value, name: str, call: Call) -> Value:
        """Returns what one column gets from a value, which may be a whole frame."""
        return (
            value._series(name, call, is_needed=False) if isinstance(value, PandasFrame) and HOLE not in name else value
        )

    def _series(self, name: str, call: Call, is_needed: bool = True) -> Value:
        rows, at = self.rows, call.line_of(name)
        if is_needed or call.session.tracer.schema(rows).column(name):
            call.session.step(PassThrough((rows,), (ColumnRef((str(name),), at),)))
        series = UnknownValue((rows,), expression=ColumnRef((str(name),), at, rows))
        if self._seen is not None:
            self._seen.append(series)
        return series

    def applied(self, call: Call) -> Value:
        """A function that is applied to each row depends on every column that it looks at."""
        function = call.arg(0, "func")
        if call.arg(1, "axis") not in (1, "columns") or not isinstance(function, Function | Partial):
            return self.copy(call)
        row = self.copy(call)
        seen: list[Value] = []
        row._seen = seen
        result = call.session.branches.maybe(lambda: call.apply(function, row))
        return result if isinstance(result, PandasFrame) else computed("apply", [function, *seen])


class _Indexer(LibraryModel):
    """`loc`, `iloc` and their like."""

    def __init__(self, frame: PandasFrame, by_name: bool) -> None:
        self._frame, self._by_name = frame, by_name

    def item(self, key: Value, call: Call) -> Value:
        rows, columns = key if isinstance(key, tuple) and len(key) == 2 else (key, slice(None))
        frame = self._frame.copy(call) if rows == slice(None) else self._frame.item(rows, call)
        if columns == slice(None):
            return frame
        if self._by_name and isinstance(columns, str | list):
            return (frame if isinstance(frame, PandasFrame) else self._frame).item(columns, call)
        return self._frame.not_followed(call)

    def set_item(self, key: Value, value: Value, call: Call) -> None:
        if self._by_name and isinstance(key, tuple) and len(key) == 2 and not isinstance(key[1], slice):
            self._frame.become(
                self._frame.assigned(
                    (
                        (name, value if key[0] == slice(None) else computed("where", [key[0], value, old]))
                        for name in names_in(key[1]) or [HOLE]
                        for old in [self._frame._part(self._frame, name, call)]
                    ),
                    call,
                )
            )


class _GroupBy(LibraryModel):
    def __init__(self, frame: PandasFrame, keys: Value, as_index: bool, chosen: Value = None) -> None:
        self._frame, self._keys, self._as_index, self._chosen = frame, keys, as_index, chosen

    def item(self, key: Value, call: Call) -> Value:
        return _GroupBy(self._frame, self._keys, self._as_index, key)

    def attribute(self, name: str) -> Value | None:
        return _GroupBy(self._frame, self._keys, self._as_index, name)

    def call(self, call: Call) -> Value:
        keys, frame = names_in(self._keys), self._frame
        if keys is None or (items := self._aggregates(call)) is None:
            named = [*(keys or ()), *(names_in(self._chosen) or ())]
            if isinstance(self._chosen, str) or call.name in ("cumcount", "ngroup"):  # Such as `transform`.
                return computed(call.name, [*(frame.item(name, call) for name in named), *call.values])
            return frame.choosing(refs(named, call), None, call).not_followed(call)
        groups = frame.choosing(refs(keys, call), RowEffect.GROUPING, call)
        return groups.selected((*refs(keys, call), *items), call).indexed(tuple(keys) if self._as_index else ())

    def _aggregates(self, call: Call) -> list[ColumnExpr] | None:
        def aggregate(name: str, column: Value, function: Value) -> ColumnExpr:
            value = column_operation("aggregate", (function, *refs_or_unknown(column, call)))
            return Alias(value, (name,), call.line_of(name))

        how = call.arg(0, "func") if call.name in ("agg", "aggregate") else call.name
        if call.name == "size":
            return [aggregate("0" if self._as_index else "size", [], "size")]
        if call.spread or (call.name not in _AGGREGATES and how is call.name):
            return None
        if how is None:
            pairs = {name: (self._chosen, each) if self._chosen else each for name, each in call.kwargs.items()}
            is_named = all(isinstance(pair, tuple) and len(pair) == 2 for pair in pairs.values())
            return [aggregate(name, *pair) for name, pair in pairs.items()] if is_named else None
        functions = how if isinstance(how, dict) else dict.fromkeys(names_in(self._chosen) or (), how)
        # A list of functions gives columns of two levels.
        if is_partial(how) or not names_in(functions) or any(isinstance(f, list | tuple) for f in functions.values()):
            return None
        return [aggregate(name, name, function) for name, function in functions.items()]


def _on_columns(call: Call, *names: str) -> Value:
    """Returns the argument that is about columns, which is `columns=` or the first one with `axis=1`."""
    is_axis = call.kwargs.get("axis") in (1, "columns") or (call.name == "drop" and call.arg(1) == 1)
    return call.arg(0, *names) if is_axis and "columns" not in call.kwargs else call.kwargs.get("columns")


def _rename(frame: PandasFrame, call: Call) -> Value:
    mapping = _on_columns(call, "mapper")
    if mapping is None and isinstance(call.arg(0), str):
        return _named(frame, call.arg(0), call)
    return (
        frame.not_followed(call)
        if call.spread
        else frame.copy(call)
        if mapping is None
        else frame.renamed(mapping, call)
    )


def _drop(frame: PandasFrame, call: Call) -> Value:
    if (labels := _on_columns(call, "labels")) is None:
        return frame.limited(call)
    return frame.dropped(labels, call.kwargs.get("errors", "raise") == "raise", call)


def _dropna(frame: PandasFrame, call: Call) -> Value:
    if call.arg(0, "axis", default=0) not in (0, "index"):
        return frame.not_followed(call).indexed(frame.index)
    subset = refs_or_unknown(call.kwargs.get("subset", []), call)
    return frame.choosing(
        [column_operation("dropna", (call.kwargs.get("how", "any"), *subset))], RowEffect.FILTER, call
    )


def _fillna(frame: PandasFrame, call: Call) -> Value:
    values = given if isinstance(given := call.arg(0, "value", "to_replace"), dict) and call.name == "fillna" else {}
    scalars = (column_operation("fillna", (*refs_or_unknown(name, call), value)) for name, value in values.items())
    return frame.having(Filled((frame.rows,), tuple(scalars), at=call.at))


def _assign(frame: PandasFrame, call: Call) -> Value:
    for name, value in [*call.kwargs.items(), *[(HOLE, UNKNOWN_VALUE)] * call.spread]:
        frame = frame.assigned([(name, call.apply(value, frame) if isinstance(value, Function) else value)], call)
    return frame.copy(call)


def _insert(frame: PandasFrame, call: Call) -> None:
    name, position = call.text(1, "column"), call.arg(0, "loc")
    made, names = frame.assigned([(name, call.arg(2, "value"))], call), frame.names(call)
    if names is not None and isinstance(position, int) and HOLE not in name:
        made = made.selected(refs([*names[:position], name, *names[position:]], call), call)
    frame.become(made)


def _pop(frame: PandasFrame, call: Call) -> Value:
    series = frame.item(call.arg(0, "item"), call)
    frame.become(frame.dropped(call.arg(0, "item"), False, call))
    return series


def _set_index(frame: PandasFrame, call: Call) -> Value:
    keys = names_in(call.arg(0, "keys"))
    if keys is None or frame.index != () or call.kwargs.keys() & {"drop", "append"}:
        return frame.not_followed(call)
    return frame.selected((*refs(keys, call), Star(None, refs(keys, call))), call).indexed(tuple(keys))


def _reset_index(frame: PandasFrame, call: Call) -> Value:
    drops, index = call.kwargs.get("drop", False), frame.index
    if index is None or call.args or not isinstance(drops, bool) or call.kwargs.keys() & {"level", "names"}:
        return frame.assigned([(HOLE, UNKNOWN_VALUE)], call).indexed(())
    if drops:
        return frame.dropped(index, False, call).indexed(()) if index else frame.copy(call)
    if not index:
        name = "level_0" if call.session.tracer.schema(frame.rows).column("index") else "index"
        return frame.selected((Alias(Computed(text="index"), (name,), call.at), Star()), call)
    return _named(frame, call.kwargs.get("name"), call).indexed(())


def _named(series: PandasFrame, name: Value, call: Call) -> PandasFrame:
    """A grouping of one column gives a Series, which is kept as a frame that has the column last."""
    if name is None:
        return series.copy(call)
    names = LocalFrame.names(series, call)
    return series.renamed({names[-1]: name}, call) if names else series.not_followed(call)


def _merge(frame: PandasFrame, call: Call) -> Value:
    other, how = call.arg(0, "right"), call.arg(1, "how", default="inner")
    keys = [] if how == "cross" else join_keys(call.arg(2, "on"), call)
    given = call.kwargs.get("suffixes", ("_x", "_y"))
    suffixes = names_in([each or "" for each in given] if isinstance(given, list | tuple) else given)
    has_index = frame.index != () or getattr(other, "index", ()) != ()
    if keys is None or has_index or not (isinstance(how, str) and suffixes and len(suffixes) == 2):
        return frame.not_followed(call)
    made = frame.joined(other, keys, how, (suffixes[0], suffixes[1]), call)
    indicator = call.kwargs.get("indicator", False)
    return made.assigned([("_merge" if indicator is True else indicator, "")], call) if indicator is not False else made


def _query(frame: PandasFrame, call: Call) -> Value:
    text = call.text(0, "expr")
    names = (quoted or plain for quoted, plain in _QUERY_NAME.findall(text) if HOLE not in text)
    columns = refs((name for name in names if name and name not in _QUERY_WORDS and not iskeyword(name)), call)
    return frame.choosing([column_operation("query", ("".join(text.split()), *columns))], RowEffect.FILTER, call)


def _each_row(frame: PandasFrame, call: Call) -> Value:
    row = CollectedRows((frame.rows,))
    return call.session.branches.items([(UNKNOWN_VALUE, row) if call.name == "iterrows" else row], BY_OTHER_VALUES)


METHODS: dict[str, Callable[[PandasFrame, Call], Value]] = {
    **dict.fromkeys(_KEEP_COLUMNS.split(), PandasFrame.copy),
    **dict.fromkeys(_NOT_FOLLOWED.split(), PandasFrame.not_followed),
    **dict.fromkeys(("head", "tail", "sample", "nlargest", "nsmallest"), PandasFrame.limited),
    **dict.fromkeys(("fillna", "replace"), _fillna),
    **dict.fromkeys(("iterrows", "itertuples"), _each_row),
    "sort_values": lambda frame, call: frame.choosing(refs_or_unknown(call.arg(0, "by", default=[]), call), None, call),
    "drop_duplicates": lambda frame, call: frame.choosing(
        refs_or_unknown(call.arg(0, "subset") or [], call), RowEffect.DEDUPLICATION, call
    ),
    "groupby": lambda frame, call: _GroupBy(frame, call.arg(0, "by"), call.kwargs.get("as_index") is not False),
    "pipe": lambda frame, call: call.apply(call.arg(0), frame, *call.args[1:], **call.kwargs),
    "to_spark": lambda frame, call: frame.without_index(call),
    "to_frame": lambda frame, call: _named(frame, call.arg(0, "name"), call),
    "get": lambda frame, call: derived([frame._part(frame, call.text(0, "key"), call), *call.args[1:]]),
    "apply": PandasFrame.applied,
    "assign": _assign,
    "drop": _drop,
    "dropna": _dropna,
    "insert": _insert,
    "merge": _merge,
    "pop": _pop,
    "query": _query,
    "rename": _rename,
    "reset_index": _reset_index,
    "set_index": _set_index,
}
