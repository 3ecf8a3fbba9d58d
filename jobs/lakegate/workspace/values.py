"""The values that evaluation works with, beside Python's own strings, numbers and tuples, relations and scalars."""

from collections.abc import Iterable, Sequence
from os.path import commonprefix
from typing import Any

from msgspec import Struct

from lakegate.workspace.columns.relations import Either, Opaque, Relation
from lakegate.workspace.limits import MAX_ALTERNATIVES
from lakegate.workspace.names import HOLE

Value = Any
SIMPLE = (str, int, float, type(None))
_MAX_SOURCES = 64


class Mystery(Struct, frozen=True, eq=False):
    """A value that only a run would tell."""

    sources: tuple[Relation, ...] = ()
    """The frames that it was made from, so that lineage survives a trip through pandas or `collect`."""
    about_columns: bool = False
    """Made from a frame's list of columns, so a test of it may guard against a missing one."""


MYSTERY = Mystery()


class OneOf(Struct, frozen=True, eq=False):
    options: tuple[Value, ...]


class Items(list[Value]):
    """A list or a set."""

    born = 0
    """See `Flow`."""
    partial = False
    """Its items may not all be there, and there may be others."""


class Entries(dict[Any, Value]):
    """A dict, the attributes of an object, or the variables of a scope."""

    born = 0
    partial = False
    makes: "type[Items | Entries] | None" = None
    """What a `defaultdict` puts under a new key."""


class External(Struct, frozen=True):
    """Something from a library, by its dotted name."""

    path: str


def is_true(setting: Value) -> bool:
    """As Spark reads a setting or an option."""
    return setting is True or (isinstance(setting, str) and setting.lower() == "true")


def is_partial(value: Value) -> bool:
    return isinstance(value, Items | Entries) and value.partial


def options_of(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, OneOf) else (value,)


def either(values: Iterable[Value]) -> Value:
    """One value that stands for any of these."""
    distinct = {
        (isinstance(option, bool), option) if isinstance(option, SIMPLE) else id(option): option
        for value in values
        for option in options_of(value)
    }
    options = list(distinct.values())
    frames = tuple(option for option in options if isinstance(option, Relation))
    mysteries = [option for option in options if isinstance(option, Mystery)]
    if len(options) > 1 and frames:
        may_be_other = len(frames) < len(options) or any(type(one) is Either and one.may_be_other for one in frames)
        return Either((*frames, Opaque(derived(mysteries).sources)) if mysteries else frames, may_be_other)
    if len(mysteries) > 1:
        options = [*(option for option in options if not isinstance(option, Mystery)), derived(mysteries)]
    if len(options) == 1:
        return options[0]
    if 0 < len(options) <= MAX_ALTERNATIVES:
        return OneOf(tuple(options))
    return shared_start(options) if options and all(isinstance(one, str) for one in options) else derived(options)


def shared_start(texts: Sequence[str]) -> str:
    """What they all begin with, then a hole: a query to which many clauses may be added still names its table."""
    start = commonprefix(texts)  # noqa: RUF071 (these are not paths)
    ends_a_word = not any(text[len(start) : len(start) + 1].strip() for text in texts)
    return start + " " * ends_a_word + HOLE


def derived(values: Iterable[Value]) -> Mystery:
    """An unknown value that was made from these."""
    sources: list[Relation] = []
    about_columns = False
    for value in values:
        if isinstance(value, SIMPLE):
            continue
        about_columns |= is_partial(value)
        held = value.options if isinstance(value, OneOf) else value.values() if isinstance(value, dict) else value
        for part in held if isinstance(value, list | tuple | dict | OneOf) else (value,):
            if isinstance(part, Mystery):
                sources += part.sources
                about_columns |= part.about_columns
            elif isinstance(part, Relation):
                sources.append(part)
    if len(sources) > _MAX_SOURCES:
        sources = [Opaque(tuple(sources))]
    return Mystery(tuple(dict.fromkeys(sources)), about_columns) if sources or about_columns else MYSTERY


def as_relation(value: Value) -> Relation:
    return value if isinstance(value, Relation) else Opaque(derived([value]).sources)
