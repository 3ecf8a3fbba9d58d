"""Column expressions, in one form for both SQL and Python."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from lakegate.contracts.datatypes import DataType
from lakegate.scanner.model import SourceLine

if TYPE_CHECKING:
    from lakegate.scanner.columns.relations import Relation


class ColumnExpr(Struct, frozen=True, eq=False):
    pass


class ColumnRef(ColumnExpr, frozen=True, eq=False):
    """A reference such as `a` or `orders.a`, or a path into a struct."""

    parts: tuple[str, ...]
    at: SourceLine
    frame: "Relation | None" = None
    """The `df` of `df["a"]`."""
    outer: "tuple[Relation, ...]" = ()
    """What the queries around a subquery select from."""


class Star(ColumnExpr, frozen=True, eq=False):
    qualifier: str | None = None
    without: tuple[ColumnRef, ...] = ()
    is_strict: bool = True
    """Whether the columns that it leaves out must exist, as in SQL."""


class Computed(ColumnExpr, frozen=True, eq=False):
    operands: tuple[ColumnExpr, ...] = ()
    function: str = ""
    type: DataType | None = None
    name: str | None = None
    """The name that Spark generates. With neither this nor an alias, the schema that holds it is open."""
    text: str = ""
    """The operator, function or literal, in a form that layout and the names of variables do not change."""


class Subquery(ColumnExpr, frozen=True, eq=False):
    rows: "Relation"


class Assigned(ColumnExpr, frozen=True, eq=False):
    """The values that a merge or an update gives a column. They refer to the columns of `rows`."""

    rows: "Relation"
    values: tuple[ColumnExpr, ...]


class Cast(ColumnExpr, frozen=True, eq=False):
    value: ColumnExpr
    type: DataType | None
    at: SourceLine
    text: str = ""
    """The type as it is written, for when `type` is None."""


class Alias(ColumnExpr, frozen=True, eq=False):
    value: ColumnExpr
    names: tuple[str, ...]
    """Several for a generator, such as `posexplode`."""
    at: SourceLine


class DeferredSql(ColumnExpr, frozen=True, eq=False, dict=True):
    """A piece of SQL in a DataFrame call. It is parsed only if columns are asked for."""

    parse: Callable[[], ColumnExpr]

    @cached_property
    def parsed(self) -> ColumnExpr:
        return self.parse()


UNKNOWN_EXPR = Computed()
PARENTHESES = "()"
"""The `text` of an expression that has the value of its one operand, though not its name."""


def refs_in(scalars: Iterable[ColumnExpr]) -> Iterator[ColumnRef]:
    pending, seen = list(scalars)[::-1], set()
    while pending:
        scalar = pending.pop()
        if scalar in seen:
            continue
        seen.add(scalar)
        match scalar:
            case ColumnRef():
                yield scalar
            case Computed():
                pending += scalar.operands[::-1]
            case Cast() | Alias():
                pending.append(scalar.value)
            case Star(is_strict=True):
                pending += scalar.without
            case DeferredSql():
                pending.append(scalar.parsed)
