"""Expressions over columns, the same whether they were written in SQL or in Python."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from lakegate.contracts.datatypes import DataType
from lakegate.workspace.model import Place

if TYPE_CHECKING:
    from lakegate.workspace.columns.relations import Relation


class Scalar(Struct, frozen=True, eq=False):
    pass


class Ref(Scalar, frozen=True, eq=False):
    """`a`, `orders.a`, or a path into a struct."""

    parts: tuple[str, ...]
    at: Place
    frame: "Relation | None" = None
    """The `df` of `df["a"]`."""
    outer: "tuple[Relation, ...]" = ()
    """What the queries around a subquery select from."""


class Star(Scalar, frozen=True, eq=False):
    qualifier: str | None = None
    without: tuple[Ref, ...] = ()


class Computed(Scalar, frozen=True, eq=False):
    operands: tuple[Scalar, ...] = ()
    function: str = ""
    type: DataType | None = None
    name: str | None = None
    """The one that Spark makes up. With neither this nor an alias, the schema that holds it is open."""


class Cast(Scalar, frozen=True, eq=False):
    value: Scalar
    type: DataType | None
    at: Place


class Named(Scalar, frozen=True, eq=False):
    value: Scalar
    names: tuple[str, ...]
    """Several for a generator, such as `posexplode`."""
    at: Place


class Later(Scalar, frozen=True, eq=False, dict=True):
    """A piece of SQL in a DataFrame call. It is parsed only if columns are asked for."""

    parse: Callable[[], Scalar]

    @cached_property
    def parsed(self) -> Scalar:
        return self.parse()


ANYTHING = Computed()


def refs_in(scalars: Iterable[Scalar]) -> Iterator[Ref]:
    pending, seen = list(scalars)[::-1], set()
    while pending:
        scalar = pending.pop()
        if scalar in seen:
            continue
        seen.add(scalar)
        match scalar:
            case Ref():
                yield scalar
            case Computed():
                pending += scalar.operands[::-1]
            case Cast() | Named():
                pending.append(scalar.value)
            case Star():
                pending += scalar.without
            case Later():
                pending.append(scalar.parsed)
