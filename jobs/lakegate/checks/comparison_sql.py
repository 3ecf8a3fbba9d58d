"""Compares a column with a contract's value, in SQL that is exact for the column's type."""

import math
from collections.abc import Iterable
from datetime import tzinfo
from decimal import Decimal
from fractions import Fraction
from typing import Literal

from lakegate.checks.metrics import Proof
from lakegate.checks.plan import CannotCheck
from lakegate.contracts.datatypes import INTEGER_BITS, DataType
from lakegate.contracts.scalars import is_number, parse_boolean, parse_datetime, parse_number
from lakegate.lakehouse.quoting import any_of, literal, timestamp
from lakegate.lakehouse.schema import SchemaField
from lakegate.lakehouse.statistics import Statistics, instants

Side = Literal["<", ">"]

_NUMBER_TEXT = literal(r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$")


def beyond(field: SchemaField, side: Side, bound: str) -> str:
    """True of the values that are below (`<`) or above (`>`) a bound."""
    column, data_type = field.sql, field.type
    try:
        if data_type.is_exact_number:
            return _exactly_beyond(column, data_type, side, parse_number(bound))
        if data_type.is_float:
            return f"{column} {side} {_float(bound, data_type)} OR isnan({column})"
        if data_type.is_time:
            return f"{as_moment(field)} {side} {_moment(bound)}"
    except ValueError as error:
        raise _incomparable(field, error) from None
    if data_type.name != "string":
        raise CannotCheck(f"{field.name} is {data_type}, which has no least or greatest value.")
    return _text_beyond(field, side, bound)


def none_beyond(field: SchemaField, side: Side, bound: str, zone: tzinfo) -> Proof | None:
    """Proves that `beyond` is true of no row in a file."""
    if field.type.is_exact_number:
        least = most = parse_number(bound)
    elif field.type.is_time:
        least, most = map(Decimal, instants(parse_datetime(bound), zone))
    else:
        return None

    def proof(statistics: Statistics) -> int | None:
        values = statistics.range(field, zone)
        return 0 if values and (values[0] >= most if side == "<" else values[1] <= least) else None

    return proof


def outside(field: SchemaField, values: Iterable[str | None]) -> str:
    """True of the values that are not in a list. A null in the list changes nothing."""
    try:
        allowed = [each for value in values if value is not None and (each := _literal(value, field.type))]
    except ValueError as error:
        raise _incomparable(field, error) from None
    column = as_moment(field) if field.type.is_time else field.sql
    return f"{column} NOT IN ({', '.join(allowed)})" if allowed else f"{column} IS NOT NULL"


def as_moment(field: SchemaField) -> str:
    """A date, a time, its text or 20261228 as a timestamp. What has no zone is in the session's: the contract's."""
    if field.type.is_time:
        return f"CAST({field.sql} AS TIMESTAMP)"
    if field.type.name != "string" and not (field.type.is_exact_number and not field.type.scale):
        raise CannotCheck(f"{field.name} is {field.type}, not a date, a timestamp, text or a number such as 20261228.")
    text = f"trim(CAST({field.sql} AS STRING))"
    digits = " ".join(
        f"WHEN {text} RLIKE '^[0-9]{{{len(pattern)}}}$' THEN to_timestamp({text}, '{pattern}')"
        for pattern in ("yyyyMMdd", "yyyyMMddHHmmss")
    )
    otherwise = f"ELSE CAST({field.sql} AS TIMESTAMP)" if field.type.name == "string" else ""
    return f"CASE {digits} {otherwise} END"


def as_date(field: SchemaField) -> str:
    return field.sql if field.type.name == "date" else f"CAST({as_moment(field)} AS DATE)"


def _incomparable(field: SchemaField, error: ValueError) -> CannotCheck:
    return CannotCheck(f"{field.name} is {field.type}, but in the contract {error}.")


def _literal(value: str, data_type: DataType) -> str | None:
    """None for a value that the type cannot hold."""
    if data_type.is_exact_number:
        steps = Fraction(parse_number(value)) * 10**data_type.scale
        least, most = _range_in_steps(data_type)
        return _exact(int(steps), data_type) if steps.denominator == 1 and least <= steps <= most else None
    if data_type.is_float:
        return _float(value, data_type)
    if data_type.is_time:
        return _moment(value)
    if data_type.name == "boolean":
        return str(parse_boolean(value))
    if data_type.name != "string":
        raise ValueError("it has a list of values, which is only for text, numbers, booleans, dates and times")
    return literal(value)


def _exactly_beyond(column: str, data_type: DataType, side: Side, bound: Decimal) -> str:
    """The bound moves inwards to a value of the column's own type, so that Spark has nothing to round."""
    steps = (math.ceil if side == "<" else math.floor)(Fraction(bound) * 10**data_type.scale)
    least, most = _range_in_steps(data_type)
    if least <= steps <= most:
        return f"{column} {side} {_exact(steps, data_type)}"
    return f"{column} IS NOT NULL" if (steps > most) == (side == "<") else "false"


def _range_in_steps(data_type: DataType) -> tuple[int, int]:
    if data_type.name == "decimal":
        return 1 - 10**data_type.precision, 10**data_type.precision - 1
    half = 2 ** (INTEGER_BITS[data_type.name] - 1)
    return -half, half - 1


def _exact(steps: int, data_type: DataType) -> str:
    return f"CAST('{Decimal(f'{steps}e-{data_type.scale}'):f}' AS {data_type})"


def _float(value: str, data_type: DataType) -> str:
    return f"CAST('{'NaN' if value.lower() == 'nan' else parse_number(value)}' AS {data_type})"


def _moment(value: str) -> str:
    return timestamp(parse_datetime(value))


def _text_beyond(field: SchemaField, side: Side, bound: str) -> str:
    """Text is read as whatever the bound is: a number, a time, or text."""
    column = field.sql
    if is_number(bound):
        number = parse_number(bound)
        rounded, limit = f"CAST({column} AS DOUBLE)", _float(bound, DataType("double"))
        # Where a double cannot tell the two apart, the finest decimal that holds the bound can.
        fine = DataType("decimal", 38, max(0, 36 - max(0, number.adjusted())))
        closely = _exactly_beyond(f"CAST({column} AS {fine})", fine, side, number)
        not_a_number = f"{column} NOT RLIKE {_NUMBER_TEXT}"
        return any_of([not_a_number, f"{rounded} {side} {limit}", f"{rounded} = {limit} AND {closely}"])
    try:
        moment = _moment(bound)
    except ValueError:
        return f"{column} {side} {literal(bound)}"
    return f"{column} IS NOT NULL AND coalesce({as_moment(field)} {side} {moment}, true)"
