"""What an M expression evaluates to before it runs. A table is a `Relation`, a list a tuple, and a record a dict."""

from collections import ChainMap
from collections.abc import Callable
from typing import TypeAlias

from msgspec import Struct

from lakegate.contracts.datatypes import DataType
from lakegate.scanner.columns.expressions import UNKNOWN_EXPR, ColumnExpr, ColumnRef
from lakegate.scanner.columns.relations import Relation
from lakegate.scanner.items.power_query import syntax
from lakegate.scanner.model import SourceLine
from lakegate.scanner.names import HOLE

Value: TypeAlias = object
Scope: TypeAlias = ChainMap[str, Callable[[], Value]]

_STORED_TYPES = {
    "text": "string",
    "number": "double",
    "double": "double",
    "int64": "bigint",
    "logical": "boolean",
    "date": "date",
    "datetime": "timestamp",
}


class Symbol(Struct, frozen=True):
    """A name from the standard library, such as `Text.Trim`, `Int64.Type` or `JoinKind.Inner`."""

    name: str


class TypeValue(Struct, frozen=True, eq=False):
    name: str
    columns: dict[str, Value] = {}


class Closure(Struct, frozen=True, eq=False):
    function: syntax.Function
    scope: Scope


class Row(Struct, frozen=True, eq=False):
    """The row, or the group of rows, that a step passes to a function."""

    required: list[ColumnRef] = []
    """The columns that the function has named, and fails without."""


class Dynamic(Struct, frozen=True, eq=False):
    """A value that is only known at run time."""

    expr: ColumnExpr = UNKNOWN_EXPR
    tables: tuple[Relation, ...] = ()
    """The tables that it is computed from."""
    row: Row | None = None
    """The row whose columns `expr` names."""
    text: str = HOLE
    """What is known of it as text."""
    may_be_table: bool = False


UNREADABLE = Dynamic(may_be_table=True)
"""The value of code that could not be parsed or followed."""


class Location(Struct, frozen=True):
    """How far a navigation from a Fabric connector has come, short of a table."""

    at: SourceLine
    store: str | None = None
    schema: str = ""
    path: tuple[str, ...] = ()
    """The folders and file inside a lakehouse, from `Files` or `Tables`."""


class Dataflow(Struct, frozen=True):
    """A navigation from `PowerPlatform.Dataflows` that has come as far as one dataflow."""

    id: str


def text_of(value: Value) -> str:
    """Returns the text, with a `HOLE` for each piece that is not known."""
    return value if isinstance(value, str) else value.text if isinstance(value, Dynamic) else HOLE


def is_known_text(value: Value) -> bool:
    return isinstance(value, str) and HOLE not in value


def field(value: Value, *names: str) -> Value:
    """Follows names through nested records. Gives None for what is not there."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def type_name(value: Value) -> str:
    """Gives `text` for both `type text` and `Text.Type`."""
    return value.name.removesuffix(".Type").lower() if isinstance(value, Symbol | TypeValue) else ""


def stored_type(value: Value) -> DataType | None:
    """The type that a lakehouse stores for a type of M, where that is certain."""
    return DataType(name) if (name := _STORED_TYPES.get(type_name(value))) else None
