"""Spark's data types in a canonical spelling, and which of them widen into which."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import sqlglot
from msgspec import Struct
from sqlglot import exp
from sqlglot.errors import SqlglotError

from lakegate.wording import did_you_mean

_SYNONYMS = {
    "bool": "boolean",
    "byte": "tinyint",
    "char": "string",
    "dec": "decimal",
    "integer": "int",
    "long": "bigint",
    "numeric": "decimal",
    "real": "float",
    "short": "smallint",
    "timestamp_ltz": "timestamp",
    "varchar": "string",
}
INTEGER_BITS = {"tinyint": 8, "smallint": 16, "int": 32, "bigint": 64}
MANTISSA_BITS = {"float": 24, "double": 53}
_TIMES = ("date", "timestamp", "timestamp_ntz")
_NAMES = {*INTEGER_BITS, *MANTISSA_BITS, *_TIMES, "binary", "boolean", "decimal", "string", "variant"}
_CONTAINERS = ("array", "map", "struct")
_TYPE_WORDS = {*_NAMES, *_SYNONYMS, *_CONTAINERS}
_SQLGLOT_NAMES = {
    "text": "string",
    "timestamptz": "timestamp",
    "timestampltz": "timestamp",
    "timestampntz": "timestamp_ntz",
}
_FIELD_NAME = re.compile(r"(?<=[<,])\s*+(?:`((?:[^`]|``)+)`|(\w++|[^\w\s<>,`]))\s*+(?::|(?=\w))")
_SIZES = re.compile(r"(?<=\w)\s*+\(\s*\d+\s*(,\s*\d+\s*)?\)(?!\s*<)")
_WELL_FORMED = re.compile(r"\s*+\w++(?:\s*+(?:<|[\s>]*+,)\s*+\w++)*+[\s>]*+")
_MAX_NESTING = 32


class DataType(Struct, frozen=True):
    name: str
    precision: int = 0
    scale: int = 0
    children: tuple[tuple[str, "DataType"], ...] = ()
    """A struct's fields, an array's `element`, or a map's `key` and `value`."""

    def __str__(self) -> str:
        if self.name == "decimal":
            return f"decimal({self.precision},{self.scale})"
        if self.name == "struct":
            return f"struct<{','.join(f'{_field_name(name)}:{child}' for name, child in self.children)}>"
        return f"{self.name}<{','.join(str(child) for _, child in self.children)}>" if self.children else self.name

    @property
    def is_float(self) -> bool:
        return self.name in MANTISSA_BITS

    @property
    def is_exact_number(self) -> bool:
        return self.name == "decimal" or self.name in INTEGER_BITS

    @property
    def is_time(self) -> bool:
        return self.name in _TIMES

    def walk(self) -> Iterator["DataType"]:
        yield self
        for _, child in self.children:
            yield from child.walk()

    def same_as(self, other: "DataType") -> bool:
        return str(self).lower() == str(other).lower()

    def widens_to(self, wider: "DataType") -> bool:
        """Whether every value of this type is also a value of `wider`. A type widens to itself."""
        if self.name == "void" or self.same_as(wider):
            return True
        if self.children:
            own, others = ({name.lower(): child for name, child in side.children} for side in (self, wider))
            same_fields = self.name == wider.name and list(own) == list(others)
            return same_fields and all(child.widens_to(others[name]) for name, child in own.items())
        if self.is_exact_number and wider.name == "decimal":
            return self.whole_digits <= wider.whole_digits and self.scale <= wider.scale
        if self.name in INTEGER_BITS:
            return INTEGER_BITS[self.name] <= (INTEGER_BITS | MANTISSA_BITS).get(wider.name, 0)
        return (self.name, wider.name) in {("float", "double"), ("date", "timestamp_ntz")}

    @property
    def whole_digits(self) -> int:
        if self.name in INTEGER_BITS:
            return len(str(2 ** (INTEGER_BITS[self.name] - 1)))
        return self.precision - self.scale


def _field_name(name: str) -> str:
    return name if re.fullmatch(r"\w+", name, re.ASCII) else f"`{name.replace('`', '``')}`"


@lru_cache(maxsize=4096)
def parse_type(text: str) -> DataType:
    """Parses a type as Spark SQL writes it, in any letter case. Raises ValueError."""
    if text.count("(") != text.count(")") or text.count("<") != text.count(">"):
        raise ValueError(f"{text!r} is cut short. Inside {{...}}, a type that holds a comma needs quotes")
    # sqlglot accepts more than Spark does, and would read PostgreSQL's int8 as tinyint and `int array` as int.
    bare = _SIZES.sub(" ", _FIELD_NAME.sub(" ", text.lower()))
    for word in re.findall(r"\w+", bare):
        if word not in _TYPE_WORDS:
            raise ValueError(f"{word!r} is not a Spark type.{did_you_mean(word, _TYPE_WORDS)}")
    # Without quotes, sqlglot refuses a field called `select`.
    quoted = _FIELD_NAME.sub(lambda field: f"`{field[1] or field[2]}`: ", text)
    with suppress(SqlglotError, RecursionError, TypeError):
        if _WELL_FORMED.fullmatch(bare):
            return _from_sqlglot(sqlglot.parse_one(quoted, into=exp.DataType, dialect="spark"), 0)
    raise ValueError(f"{text!r} is not a Spark type such as bigint, decimal(12,2) or array<string>")


def _from_sqlglot(node: object, depth: int) -> DataType:
    """Raises TypeError if the type is nested too deeply, or has the wrong number of parameters."""
    if not isinstance(node, exp.DataType) or depth > _MAX_NESTING:
        raise TypeError
    word, parts = node.this.name.lower(), node.expressions
    name = (_SYNONYMS | _SQLGLOT_NAMES).get(word, word)
    if name in _CONTAINERS:
        labels = {"array": ["element"], "map": ["key", "value"]}.get(name) or [part.name for part in parts]
        if not parts or len(labels) != len(parts):
            raise TypeError
        types = (_from_sqlglot(part.args.get("kind") if name == "struct" else part, depth + 1) for part in parts)
        return DataType(name, children=tuple(zip(labels, types, strict=True)))
    if parts and name not in ("decimal", "string"):
        raise TypeError
    if name != "decimal":
        return DataType(name)
    precision, scale = [int(part.name) for part in parts] + [10, 0][len(parts) :]
    if not 0 < precision <= 38 or scale > precision:
        raise ValueError("a decimal has 1 to 38 digits, and no more than that after the point")
    return DataType(name, precision, scale)


def type_from_spark(described: str | dict[str, Any]) -> DataType:
    """Converts the JSON form in which Spark and Delta describe a type."""
    if isinstance(described, str):
        try:
            return parse_type(described)
        except ValueError:
            return DataType(described)
    match described["type"]:
        case "array":
            children = [("element", described["elementType"])]
        case "map":
            children = [("key", described["keyType"]), ("value", described["valueType"])]
        case "struct":
            children = [(field["name"], field["type"]) for field in described["fields"]]
        case _:
            return type_from_spark(described["sqlType"])
    return DataType(described["type"], children=tuple((name, type_from_spark(child)) for name, child in children))
