"""The operations that queries and DataFrames are made of. They say nothing of any table's actual columns."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from lakegate.contracts.datatypes import DataType
from lakegate.workspace.columns.scalars import Computed, Named, Ref, Scalar
from lakegate.workspace.model import Place, Read

_MAX_OPERATIONS = 500


class Relation(Struct, frozen=True, eq=False):
    inputs: "tuple[Relation, ...]"
    """Everything whose rows feed it. An operation on one relation works on the first."""


class Opaque(Relation, frozen=True, eq=False):
    """Its columns are unknown."""


class Source(Relation, frozen=True, eq=False):
    read: Read


class Project(Relation, frozen=True, eq=False):
    items: tuple[Scalar, ...]
    at: Place


class Uses(Relation, frozen=True, eq=False):
    """Names columns and changes none: a filter, a sort, a grouping."""

    scalars: tuple[Scalar, ...] = ()
    looks_back: bool = False
    """Spark lets a filter or sort name a column that an earlier step left out."""


class Listed(Uses, frozen=True, eq=False):
    """A frame whose rows are typed out in the code, as a small control table's often are."""

    rows: tuple[object, ...] = ()


class Extend(Relation, frozen=True, eq=False):
    """`withColumn`: replaces columns in place, and adds the others."""

    items: tuple[Named, ...]


class Drop(Relation, frozen=True, eq=False):
    columns: tuple[Ref, ...]


class Rename(Relation, frozen=True, eq=False):
    old: str
    new: str
    at: Place


class Relabel(Relation, frozen=True, eq=False):
    """Names every column by position."""

    names: tuple[str, ...]
    at: Place


class Aliased(Relation, frozen=True, eq=False):
    alias: str


class Join(Relation, frozen=True, eq=False):
    using: tuple[Ref, ...] = ()
    condition: tuple[Scalar, ...] = ()
    left_only: bool = False
    """A semi or anti join."""
    is_right: bool = False
    """A right outer join, whose keys are spelled as on that side."""


class Union(Relation, frozen=True, eq=False):
    """Also an intersection or a difference."""

    at: Place
    by_name: bool = False
    allow_missing: bool = False


class Either(Relation, frozen=True, eq=False):
    """One of its inputs, after a branch."""

    may_be_other: bool = False
    """It may be no frame at all, but None, say. That matters to a test of it: a use of it would only have failed."""


UNTRACED = Opaque(())


def declared(columns: Iterable[tuple[str, DataType | None]], at: Place, *feeding: Relation) -> Relation:
    """Rows whose columns are spelled out, as by a schema."""
    items = tuple(Named(Computed(type=data_type), (name,), at) for name, data_type in columns)
    return Project((Opaque(feeding),), items, at)


def merged(source: Relation, assigned: tuple[Named, ...], takes_all: bool, lists_all: bool, at: Place) -> Relation:
    """What a merge writes: every column of its source, or those that it lists, or at least those that it assigns."""
    start = source if takes_all else declared((), at, source) if lists_all else Opaque((source,))
    return Extend((start,), assigned)


def meets_itself(part: Relation, whole: Relation) -> bool:
    """Whether something behind `part` may reach `whole` by two ways, as in a self-join."""
    ways = _ways_back(whole)
    return ways is None or any(ways[origin] > 1 for origin in _ways_back(part) or ways)


def _ways_back(relation: Relation) -> Counter[object] | None:
    """How often each operation and table behind it is used. None if there are too many to count."""
    pending, ways = [relation], Counter[object]()
    while pending and len(ways) < _MAX_OPERATIONS:
        relation = pending.pop()
        origin = relation.read.name.table if isinstance(relation, Source) else relation
        ways[origin] += relation is not UNTRACED
        pending += relation.inputs if ways[origin] == 1 else ()
    return None if pending else ways


def reads_behind(relation: Relation) -> tuple[tuple[Read, ...], int]:
    """The reads that feed it, and how many operations lie between."""
    pending, seen, reads = [relation], set(), dict[Read, None]()
    while pending:
        relation = pending.pop()
        if relation not in seen:
            seen.add(relation)
            pending += relation.inputs[::-1]
            if isinstance(relation, Source):
                reads[relation.read] = None
    return tuple(reads), len(seen)
