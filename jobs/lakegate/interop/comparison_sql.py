"""Builds SQL that compares a column with values in the column's type. Spark would compare 1.00 and '1' as text."""

from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

from lakegate.contracts.datatypes import DataType
from lakegate.contracts.scalars import BOOLEANS, is_number, parse_boolean, parse_datetime, parse_number
from lakegate.contracts.writing import as_number
from lakegate.interop.readable_sql import value_sql

_DIGITS_OF_A_DOUBLE = 15
_DIGITS_OF_A_DECIMAL = 38
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "infinity": "Infinity", "-inf": "-Infinity", "-infinity": "-Infinity"}


def among(column: str, values: Iterable[str], data_type: DataType | None) -> str:
    """Returns an IN condition, which is null for a null. Raises ValueError if the type can hold none of the values."""
    first, *others = _memberships(column, values, data_type, "IN")
    return f"({' OR '.join([first, *(f'coalesce({each}, FALSE)' for each in others)])})" if others else first


def not_among(column: str, values: Iterable[str], data_type: DataType | None) -> str:
    """Returns a NOT IN condition. Raises ValueError if the type can hold none of the values."""
    return " AND ".join(_memberships(column, values, data_type, "NOT IN"))


def can_hold(data_type: DataType | None, value: str) -> bool:
    return bool(_typed_comparisons("", value, data_type))


def within(column: str, operator: str, bound: Decimal | str, data_type: DataType | None) -> str:
    """Compares with a bound as `min` and `max` do: NaN and text that is not a number are within no bound."""
    kind = data_type.name if data_type else None
    if isinstance(bound, Decimal) and kind in ("float", "double"):
        return f"{column} {operator} CAST('{bound}' AS {kind.upper()}) AND NOT isnan({column})"
    if isinstance(bound, Decimal) and kind == "string":
        number = f"try_cast({column} AS DOUBLE)"
        return f"coalesce({number} {operator} {value_sql(bound)} AND NOT isnan({number}), {column} IS NULL)"
    if kind == "date" and ":" in str(bound):
        column = f"CAST({column} AS TIMESTAMP)"
    return f"{column} {operator} {value_sql(bound)}"


def _memberships(column: str, values: Iterable[str], data_type: DataType | None, operator: str) -> list[str]:
    lists: dict[str, list[str]] = {}
    for value in values:
        for subject, literal in _typed_comparisons(column, value, data_type).items():
            lists.setdefault(subject, []).append(literal)
    if not lists:
        raise ValueError(f"none of its values is of the type {data_type}" if data_type else "it lists no value")
    return [f"{subject} {operator} ({', '.join(literals)})" for subject, literals in lists.items()]


def _typed_comparisons(column: str, value: str, data_type: DataType | None) -> dict[str, str]:
    """Returns each expression that the column may be read as, with the literal to compare it to."""
    text = f"CAST({column} AS STRING)"
    if data_type is None:
        return {text: value_sql(value)} | _untyped_comparisons(text, value)
    with suppress(ValueError):
        if data_type.is_exact_number:
            return {column: _exact(parse_number(value), data_type)}
        if data_type.is_float:
            # YAML spells them .nan and .inf.
            number = _NOT_FINITE.get(value.lower().replace(".", "").lstrip("+")) or parse_number(value)
            return {column: f"CAST('{number}' AS {data_type.name.upper()})"}
        if data_type.is_time:
            return {f"CAST({column} AS TIMESTAMP)": _moment(value)}
        if data_type.name == "boolean":
            return {column: value_sql(parse_boolean(value))}
        return {column if data_type.name == "string" else text: value_sql(value)}
    return {}


def _untyped_comparisons(text: str, value: str) -> dict[str, str]:
    """Handles a column of unknown type, where one number or time has several spellings. 007 stays text."""
    if isinstance(as_number(value), Decimal) or (is_number(value) and "e" in value.lower()):
        number = parse_number(value)
        scale = _DIGITS_OF_A_DECIMAL - 2 - max(0, number.adjusted())
        if len(f"{number:f}".replace(".", "").strip("-0")) <= _DIGITS_OF_A_DOUBLE or scale < 0:
            return {f"try_cast({text} AS DOUBLE)": value_sql(number)}
        return {f"try_cast({text} AS DECIMAL({_DIGITS_OF_A_DECIMAL}, {scale}))": f"{number:f}"}
    if value.lower() in ("true", "false") and value not in BOOLEANS:
        return {f"lower({text})": value_sql(value.lower())}
    with suppress(ValueError):
        if not is_number(value):
            return {f"try_cast({text} AS TIMESTAMP)": _moment(value)}
    return {}


def _exact(number: Decimal, data_type: DataType) -> str:
    """Spark would round the column, or refuse the query, for a number with more digits than the type has."""
    steps = Fraction(number) * 10**data_type.scale
    if steps.denominator != 1 or abs(steps) >= 10 ** (data_type.precision or _DIGITS_OF_A_DECIMAL):
        raise ValueError(f"{number} is not of the type {data_type}")
    written = f"{number:f}"
    return written.rstrip("0").rstrip(".") if "." in written else written


def _moment(value: str) -> str:
    return f"CAST('{parse_datetime(value).isoformat(' ')}' AS TIMESTAMP)"
