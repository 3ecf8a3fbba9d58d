"""Evaluates string operations. A piece that is not known becomes a `HOLE`, and the rest is kept."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count, product
from math import prod
from string import Formatter

from lakegate.scanner.limits import MAX_ALTERNATIVES
from lakegate.scanner.located_text import LocatedText, check_length, concatenated, edited
from lakegate.scanner.names import HOLE
from lakegate.scanner.python.calls import Call
from lakegate.scanner.python.objects import Instance
from lakegate.scanner.values import SIMPLE, UNKNOWN_VALUE, OneOf, Value, derived, either, is_partial, shared_start

_PERCENT = re.compile(r"%(?:\((\w+)\))?([-+0]?\d{0,3}(?:\.\d)?)([sdifr%])")
_FIELD_STEP = re.compile(r"[.\[]")
_LONG_NUMBER = re.compile(r"\d{4}")
_KEEP_HOLES = frozenset(
    """
    lower upper casefold title capitalize strip lstrip rstrip replace removeprefix removesuffix split rsplit
    splitlines partition rpartition
    """.split()
)
_NEED_ALL = frozenset(
    """
    startswith endswith isdigit isalpha isalnum islower isupper isspace isidentifier find rfind index count zfill
    ljust rjust
    """.split()
)


def is_known(value: Value) -> bool:
    return isinstance(value, SIMPLE) and not (isinstance(value, str) and HOLE in value)


def is_known_text(value: Value) -> bool:
    return isinstance(value, str) and HOLE not in value


def text_of(value: Value, spec: str = "", conversion: str | None = None) -> Value:
    """Formats a value as an f-string would. The result is a string, or one of several."""
    if isinstance(value, str) and not spec and conversion in (None, "s"):
        return value
    if isinstance(value, OneOf):
        return either(text_of(option, spec, conversion) for option in value.options)
    if isinstance(value, Instance) and "_shown" in value.attributes:
        return value.attributes["_shown"]
    if isinstance(value, SIMPLE) and not _LONG_NUMBER.search(spec):
        with suppress(ValueError, TypeError, OverflowError):
            return format(repr(value) if conversion == "r" else value, spec)
    return HOLE


def joined(pieces: Sequence[Value]) -> Value:
    """Concatenates strings, each of which may be one of several."""
    if OneOf not in map(type, pieces):
        return concatenated(pieces)
    # A variable that appears twice has the same value both times.
    open_pieces = list({piece.options: None for piece in pieces if isinstance(piece, OneOf)})
    if prod(map(len, open_pieces)) > MAX_ALTERNATIVES:
        return concatenated([shared_start(p.options) if isinstance(p, OneOf) else p for p in pieces])
    choices = (dict(zip(open_pieces, chosen, strict=True)) for chosen in product(*open_pieces))
    return either(
        concatenated([choice[p.options] if isinstance(p, OneOf) else p for p in pieces]) for choice in choices
    )


def percent_formatted(template: str, values: Value) -> Value:
    positional = iter(values if isinstance(values, tuple) else (values,))
    pieces, end = [], 0
    for match in _PERCENT.finditer(template):
        key, spec, kind = match.groups()
        value: Value = "%"
        if kind != "%":
            value = (
                values.get(key, UNKNOWN_VALUE) if key and isinstance(values, dict) else next(positional, UNKNOWN_VALUE)
            )
        pieces += [template[end : match.start()], text_of(value, spec + kind * (kind in "df"), kind)]
        end = match.end()
    return _like(template, joined([*pieces, template[end:]]))


def string_method(text: str, call: Call) -> Value:
    name, branches = call.name, call.session.branches
    branches.budget.spend(len(text) // 200)
    if name in ("format", "format_map"):
        named = call.kwargs if name == "format" else call.arg(0)
        return _formatted(text, call.args, named if isinstance(named, dict) else {})
    if name in ("as_posix", "joinpath"):  # A path of pathlib's is kept as its text.
        return joined([text, *(piece for part in call.args for piece in ("/", text_of(part)))])
    if name == "join":
        items = call.arg(0)
        if not isinstance(items, list | tuple | dict) or (is_partial(items) and "union" not in text.lower()):
            return HOLE
        items = [*items, HOLE] if is_partial(items) else items  # Each query of a union may be run.
        branches.budget.spend(len(items) // 8)
        return joined([piece for item in items for piece in (text, text_of(item))][1:])
    args: list[Value] = [
        HOLE if name == "replace" and index == 1 and not is_known(v) else v for index, v in enumerate(call.args)
    ]
    needed = [part for arg in (args[:1] if name == "replace" else args) for part in _spread(arg)]
    if not all(map(is_known, needed)) or not (name in _KEEP_HOLES or (name in _NEED_ALL and HOLE not in text)):
        return derived(call.args)
    try:
        if name == "replace":
            check_length(len(text) + text.count(args[0]) * (len(args[1]) - len(args[0])))
        elif name in ("zfill", "ljust", "rjust"):
            check_length(args[0])
        result = getattr(text, name)(*args, **call.kwargs)
    except (TypeError, ValueError, IndexError, OverflowError):
        return UNKNOWN_VALUE
    if isinstance(result, list):
        return branches.items(result)
    if not isinstance(result, str):
        return result
    return edited(text, result, text.count("\n", 0, text.find(result)) if name in ("strip", "lstrip") else 0)


def _spread(value: Value) -> tuple[Value, ...]:
    return value if isinstance(value, tuple) else (value,)


def _formatted(template: str, args: list[Value], named: dict[str, Value]) -> Value:
    pieces, position = [], count()
    try:
        for literal, field, spec, conversion in Formatter().parse(template):
            pieces.append(literal)
            if field is not None:
                name, *path = _FIELD_STEP.split(field.replace("]", ""))
                index = next(position) if not name else int(name) if name.isdecimal() else len(args)
                value = args[index] if index < len(args) else named.get(name, UNKNOWN_VALUE)
                for key in path:
                    members = getattr(value, "attributes", value)
                    value = members.get(key, UNKNOWN_VALUE) if isinstance(members, dict) else UNKNOWN_VALUE
                pieces.append(text_of(value, spec or "", conversion))
    except ValueError:
        return UNKNOWN_VALUE
    return _like(template, joined(pieces))


def _like(template: str, result: Value) -> Value:
    return edited(template, result) if isinstance(result, str) and isinstance(template, LocatedText) else result
