"""Writes names and values as Spark SQL that people will read in a contract, so with no needless quotes."""

import re
from collections.abc import Iterable
from decimal import Decimal

from sqlglot import exp
from sqlglot.dialects import Spark

from lakegate.contracts.names import is_folder, name_parts
from lakegate.contracts.scalars import is_number, parse_datetime, parse_number

_KEYWORDS = {word.lower() for word in Spark.Tokenizer.KEYWORDS} | {"user", "current_user", "session_user"}


def column_sql(name: str) -> str:
    """A name with dots is taken for a path into a struct."""
    return ".".join(map(_identifier, name.split(".")))


def table_sql(table: str) -> str:
    return ".".join(map(_identifier, [table] if is_folder(table) else name_parts(table)))


def value_sql(value: object) -> str:
    if isinstance(value, bool | int | float | Decimal):
        return str(value).upper()
    if not isinstance(value, str):
        raise ValueError("it compares with something that is neither a number nor text")
    return exp.Literal.string(value).sql("spark")


def comparable(bound: str) -> Decimal | str:
    """Converts a bound to a number, or to a date or time in Spark's format. Spark reads other formats as null."""
    if is_number(bound):
        return parse_number(bound)
    try:
        return parse_datetime(bound).isoformat(" ").removesuffix(" 00:00:00")
    except ValueError:
        raise ValueError(f"{bound!r} is neither a number nor a date that has one meaning") from None


def list_sql(values: Iterable[object]) -> str:
    return f"({', '.join(map(value_sql, values))})"


def _identifier(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and name.lower() not in _KEYWORDS
    return exp.to_identifier(name, quoted=not is_plain).sql("spark")
