"""The interpreter's abstract values. It also uses Python's strings, numbers and tuples, relations and expressions."""

from collections.abc import Iterable, Sequence
from os.path import commonprefix
from typing import Any

from msgspec import Struct

from lakegate.scanner.columns.expressions import ColumnExpr, Computed
from lakegate.scanner.columns.relations import Converted, Either, Opaque, Relation
from lakegate.scanner.limits import MAX_ALTERNATIVES
from lakegate.scanner.names import HOLE

Value = Any
SIMPLE = (str, int, float, type(None))
_MAX_SOURCES = 64
BY_OTHER_VALUES = 2
"""A container's `partial` if no test of columns can have chosen its items. After `|= True`, one may have."""


class UnknownValue(Struct, frozen=True, eq=False):
    """A value that is only known at run time."""

    sources: tuple[Relation, ...] = ()
    """The frames that it was made from, so that lineage survives a trip through pandas or `collect`."""
    about_columns: bool = False
    """Made from a frame's list of columns, so a test of it may guard against a missing one."""
    expression: ColumnExpr | None = None
    """How it is computed from columns, if it is a Series of pandas or Polars, or is made from one."""


UNKNOWN_VALUE = UnknownValue()


class CollectedRows(UnknownValue, frozen=True, eq=False):
    """The rows of its one source in a list, or one of them."""

    is_list: bool = False


class FrameValue:
    """A frame of pandas or Polars. A frame of Spark's cannot be changed, so it is its relation."""

    @property
    def rows(self) -> Relation:
        raise NotImplementedError

    @property
    def stored(self) -> Relation:
        """Its rows as they are written, in types that cannot be known."""
        return Converted((self.rows,))

    def having(self, rows: Relation) -> "FrameValue":
        raise NotImplementedError


class OneOf(Struct, frozen=True, eq=False):
    options: tuple[Value, ...]


class ListValue(list[Value]):
    """A list or a set."""

    created_at = 0
    """The logical time at which it was created. See `BranchState`."""
    partial = 0
    """Its items may not all be there, and there may be others. It is True, or `BY_OTHER_VALUES`."""


class DictValue(dict[Any, Value]):
    """A dict, the attributes of an object, or the variables of a scope."""

    created_at = 0
    partial = 0
    makes: "type[ListValue | DictValue] | None" = None
    """What a `defaultdict` puts under a new key."""


class LibraryName(Struct, frozen=True):
    """Something from a library, by its dotted name."""

    path: str


def is_true(setting: Value) -> bool:
    """Whether Spark would read this setting or option as true."""
    return setting is True or (isinstance(setting, str) and setting.lower() == "true")


def is_partial(value: Value) -> bool:
    return isinstance(value, ListValue | DictValue) and bool(value.partial)


def may_reflect_columns(value: Value) -> bool:
    """Whether its items may have been chosen by the columns that a frame has."""
    if isinstance(value, UnknownValue):
        return value.about_columns
    return not isinstance(value, ListValue | DictValue) or value.partial not in (False, BY_OTHER_VALUES)


def options_of(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, OneOf) else (value,)


def either(values: Iterable[Value]) -> Value:
    """Returns one value that stands for any of these."""
    distinct = {
        (isinstance(option, bool), option) if isinstance(option, SIMPLE) else id(option): option
        for value in values
        for option in options_of(value)
    }
    options = list(distinct.values())
    frames = tuple(option for option in options if isinstance(option, Relation))
    unknowns = [option for option in options if isinstance(option, UnknownValue)]
    if len(options) > 1 and frames:
        may_be_other = len(frames) < len(options) or any(type(one) is Either and one.may_be_other for one in frames)
        return Either((*frames, Opaque(derived(unknowns).sources)) if unknowns else frames, may_be_other)
    if (
        len(options) > 1
        and isinstance(first := options[0], FrameValue)
        and all(type(o) is type(first) for o in options)
    ):
        return first.having(Either(tuple(option.rows for option in options)))
    if len(unknowns) > 1:
        options = [*(option for option in options if not isinstance(option, UnknownValue)), derived(unknowns)]
    if len(options) == 1:
        return options[0]
    if 0 < len(options) <= MAX_ALTERNATIVES:
        return OneOf(tuple(options))
    return shared_start(options) if options and all(isinstance(one, str) for one in options) else derived(options)


def shared_start(texts: Sequence[str]) -> str:
    """Returns the common prefix and a hole, so that a query with many optional clauses still names its table."""
    start = commonprefix(texts)  # noqa: RUF071 (these are not paths)
    ends_a_word = not any(text[len(start) : len(start) + 1].strip() for text in texts)
    return start + " " * ends_a_word + HOLE


def derived(values: Iterable[Value]) -> UnknownValue:
    """Returns an unknown value that keeps the lineage of the values that it was computed from."""
    sources: list[Relation] = []
    expressions: list[ColumnExpr] = []
    about_columns = False
    for value in values:
        if isinstance(value, SIMPLE):
            continue
        about_columns |= is_partial(value) and may_reflect_columns(value)
        members = value.options if isinstance(value, OneOf) else value.values() if isinstance(value, dict) else value
        for part in members if isinstance(value, list | tuple | dict | OneOf) else (value,):
            if isinstance(part, UnknownValue):
                sources += part.sources
                about_columns |= part.about_columns
                expressions += [part.expression] if part.expression else ()
            elif isinstance(part, Relation | FrameValue):
                sources.append(part if isinstance(part, Relation) else part.rows)
    if len(sources) > _MAX_SOURCES:
        sources = [Opaque(tuple(sources))]
    if not (sources or about_columns):
        return UNKNOWN_VALUE
    return UnknownValue(
        tuple(dict.fromkeys(sources)), about_columns, Computed(tuple(expressions)) if expressions else None
    )


def as_relation(value: Value) -> Relation:
    if isinstance(value, OneOf) and (frames := [each for each in value.options if each is not None]):
        value = either(frames)
    if isinstance(value, FrameValue):
        return value.stored
    return value if isinstance(value, Relation) else Opaque(derived([value]).sources)
