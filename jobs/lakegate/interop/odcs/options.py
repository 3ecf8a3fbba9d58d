"""`logicalTypeOptions`: the rules that ODCS keeps with a property's type."""

from contextlib import suppress
from typing import Any

from lakegate.contracts.contract import Column
from lakegate.contracts.datatypes import DataType
from lakegate.contracts.scalars import BOOLEANS, is_number, parse_integer, parse_number
from lakegate.interop.comparison_sql import within
from lakegate.interop.draft import ContractDraft
from lakegate.interop.element import Element, scalar
from lakegate.interop.readable_sql import column_sql, comparable
from lakegate.interop.regex import from_ecma, to_ecma

_BOUNDS = {"minimum": "min", "maximum": "max"}
_OF_TEXT = {"minLength": "min_length", "maxLength": "max_length"}
_OF_ARRAYS = {"minItems": "min_length", "maxItems": "max_length"}
_OF_MAPS = {"minProperties": "min_length", "maxProperties": "max_length"}
_BY_TYPE = {"string": _OF_TEXT, "array": _OF_ARRAYS, "map": _OF_MAPS}


def options_of(column: Column) -> dict[str, tuple[str, Any]]:
    """Returns the column's keys that ODCS allows as options of its type, each with the option and its value."""
    if column.type is None:
        return {}
    has_order = column.type.is_exact_number or column.type.is_float or column.type.is_time
    options = {}
    for option, key in (_BOUNDS if has_order else _BY_TYPE.get(column.type.name, {})).items():
        value = getattr(column, key)
        if value is not None and has_order and not column.type.is_time:
            value = parse_number(value) if is_number(value) else None
        if value is not None:
            options[key] = (option, value)
    if column.pattern is not None and column.type.name == "string":
        with suppress(ValueError):
            options["pattern"] = ("pattern", to_ecma(column.pattern))
    return options


def read_options(prop: Element, name: str, data_type: DataType | None, draft: ContractDraft) -> None:
    options = prop.one("logicalTypeOptions")
    kind = data_type.name if data_type else None
    for option, key in (_OF_TEXT | _OF_ARRAYS | (_OF_MAPS if kind == "map" else {})).items():
        with options.enforcing(option):
            if node := options.node(option):
                draft.set_column(name, **{key: node})
    with options.enforcing("pattern"):
        if node := options.node("pattern"):
            draft.set_column(name, pattern=from_ecma(scalar(node)))
    # The format of a number or of a real date says how it is stored or shown. That of text is a rule.
    stated_format = options.text("format")
    text_format = stated_format if kind == "string" else None
    if text_format:
        options.omit(f"format {text_format} is not enforced. A `pattern` could say it")
    for option, key in _BOUNDS.items():
        with options.enforcing(option):
            _read_bound(options, option, key, name, draft, text_format)
    for option, read in (("multipleOf", _multiple), ("uniqueItems", _distinct), ("dimensions", _dimensions)):
        with options.enforcing(option):
            if option in options and (keys := read(options, column_sql(name), data_type)):
                draft.merge_check(draft.check(column=name, **keys, name=f"{option}:{name}" if "row" in keys else None))


def _read_bound(
    options: Element, option: str, key: str, name: str, draft: ContractDraft, text_format: str | None
) -> None:
    exclusive = f"exclusive{option.title()}"
    bound, beyond = (scalar(node).strip() if (node := options.node(each)) else None for each in (option, exclusive))
    if beyond and beyond.lower() in BOOLEANS:
        # In version 3.0 it only says that the other bound is left out.
        bound, beyond = (None, bound) if BOOLEANS[beyond.lower()] else (bound, None)
    if (bound or beyond) and text_format and not text_format.startswith("yyyy-MM-dd"):
        raise ValueError(f"text in the format {text_format} cannot be compared")
    if bound:
        comparable(bound)
        draft.set_column(name, **{key: bound})
    if beyond:
        condition = within(column_sql(name), ">" if key == "min" else "<", comparable(beyond), draft.type_of(name))
        draft.add(draft.check(name=f"{exclusive}:{name}", row=condition))


def _multiple(options: Element, sql: str, data_type: DataType | None) -> dict[str, Any]:
    step = options.number("multipleOf")
    # In floating point, 0.3 is no multiple of 0.1. A float is only 0.3 in its text, and 0.30000001 as a decimal.
    exact = sql if data_type and data_type.is_exact_number else f"CAST(CAST({sql} AS STRING) AS DECIMAL(38, 12))"
    return {"row": f"{exact} % {step:f} = 0"} if step else {}


def _distinct(options: Element, sql: str, data_type: DataType | None) -> dict[str, Any]:
    return {"row": f"size(array_distinct({sql})) = size({sql})"} if options.flag("uniqueItems") else {}


def _dimensions(options: Element, sql: str, data_type: DataType | None) -> dict[str, Any]:
    length = options.parsed("dimensions", parse_integer)
    return {"min_length": length, "max_length": length} if length else {}
