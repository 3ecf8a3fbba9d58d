"""The operations of a logical plan, for both SQL queries and DataFrames. They know no table's actual columns."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct

from lakegate.contracts.datatypes import DataType
from lakegate.scanner.columns.expressions import Alias, Cast, ColumnExpr, ColumnRef, Computed
from lakegate.scanner.model import SourceLine, TableRead

_MAX_OPERATIONS = 500


class RowEffect(StrEnum):
    """How an operation decides which rows there are."""

    FILTER = "filter"
    JOIN = "join"
    GROUPING = "grouping"
    DEDUPLICATION = "deduplication"
    MERGE = "merge condition"


class Relation(Struct, frozen=True, eq=False):
    inputs: "tuple[Relation, ...]"
    """Every relation whose rows feed it. A unary operation applies to the first."""


class Opaque(Relation, frozen=True, eq=False):
    """A relation whose columns are unknown."""

    at: SourceLine | None = None
    """The operation that is not followed, where `impact` says that it lost the trail."""


class ByPosition(Opaque, frozen=True, eq=False):
    """Rows whose columns go into a table by position, whatever they are called."""


class TargetRows(Opaque, frozen=True, eq=False):
    """The rows that a table has before a merge or an update."""


class BaseTable(Relation, frozen=True, eq=False):
    read: TableRead


class Project(Relation, frozen=True, eq=False):
    items: tuple[ColumnExpr, ...]
    at: SourceLine


class PassThrough(Relation, frozen=True, eq=False):
    """An operation that refers to columns and changes none: a filter, a sort or a grouping."""

    scalars: tuple[ColumnExpr, ...] = ()
    looks_back: bool = False
    """Spark lets a filter or sort name a column that an earlier step left out."""
    effect: RowEffect | None = None
    """None if it keeps every row, as a sort does."""
    at: SourceLine | None = None


class InlineRows(PassThrough, frozen=True, eq=False):
    """A frame whose rows are typed out in the code, as a small control table's often are."""

    rows: tuple[object, ...] = ()


class Converted(PassThrough, frozen=True, eq=False):
    """Rows whose columns keep their names but not their types, as through pandas or a loop over `df.columns`."""


class Filled(PassThrough, frozen=True, eq=False):
    """`fillna`: each scalar is the new value of the column that is its first operand."""


class WithColumns(Relation, frozen=True, eq=False):
    """`withColumn`: replaces columns in place, and adds the others."""

    items: tuple[Alias, ...]


class Drop(Relation, frozen=True, eq=False):
    columns: tuple[ColumnRef, ...]


class Rename(Relation, frozen=True, eq=False):
    old: str
    new: str
    at: SourceLine


class RenameAll(Relation, frozen=True, eq=False):
    """Renames every column by position, as `toDF` does."""

    names: tuple[str, ...]
    at: SourceLine
    keeps_types: bool = True
    """False for the list of an `INSERT`, which casts."""


class SubqueryAlias(Relation, frozen=True, eq=False):
    alias: str


class Join(Relation, frozen=True, eq=False):
    using: tuple[ColumnRef, ...] = ()
    condition: tuple[ColumnExpr, ...] = ()
    how: str = ""
    """`inner`, `left`, `right`, `full`, `semi` or `anti`. It is empty where the code itself has no join."""
    at: SourceLine | None = None
    suffixes: tuple[str, str] | None = None
    """What pandas and Polars add to the names of the columns that both sides have."""

    @property
    def left_only(self) -> bool:
        return self.how in ("semi", "anti")

    @property
    def is_right(self) -> bool:
        """A right outer join's keys are spelled as on that side."""
        return self.how == "right"


class Union(Relation, frozen=True, eq=False):
    """A union, an intersection or a difference."""

    at: SourceLine
    by_name: bool = False
    allow_missing: bool = False
    how: str = "union"
    """Or `intersect` or `except`."""


class Either(Relation, frozen=True, eq=False):
    """One of its inputs, after a branch."""

    may_be_other: bool = False
    """Whether it may be something other than a frame, such as None. This only matters when the code tests it."""


UNKNOWN_ROWS = Opaque(())
TARGET_ROWS = TargetRows(())
UNLIKELY_COLUMNS = Opaque(())
"""Joined to rows that most likely have only their own columns, where that cannot be proved."""


def join_type(spelled: str) -> str:
    """Returns `Join.how` for any spelling of a join's type, such as `left_outer` or `LEFT ANTI`."""
    spelled = spelled.lower()
    kinds = (kind for kind in ("semi", "anti", "left", "right", "full") if kind in spelled)
    return next(kinds, "full" if spelled == "outer" else "inner")


def declared(columns: Iterable[tuple[str, DataType | None]], at: SourceLine, *feeding: Relation) -> Relation:
    """Returns a relation whose columns are listed explicitly, as by a schema."""
    items = tuple(
        Alias(Cast(ColumnRef((name,), at), kind, at) if feeding else Computed(type=kind), (name,), at)
        for name, kind in columns
    )
    return Project((Opaque(feeding, at),), items, at)


def is_self_joined(part: Relation, whole: Relation) -> bool:
    """Whether an input of `part` may reach `whole` along two paths, as in a self-join."""
    ways = _upstream_uses(whole)
    return ways is None or any(ways[origin] > 1 for origin in _upstream_uses(part) or ways)


def _upstream_uses(relation: Relation) -> Counter[object] | None:
    """Counts the uses of each upstream operation and table. Returns None if there are too many to count."""
    pending, ways = [relation], Counter[object]()
    while pending and len(ways) < _MAX_OPERATIONS:
        relation = pending.pop()
        origin = relation.read.name.table if isinstance(relation, BaseTable) else relation
        ways[origin] += relation not in (UNKNOWN_ROWS, UNLIKELY_COLUMNS)
        pending += relation.inputs if ways[origin] == 1 else ()
    return None if pending else ways


def upstream_reads(relation: Relation) -> tuple[tuple[TableRead, ...], int]:
    """Returns the reads that feed a relation, and the number of operations visited to find them."""
    pending, seen, reads = [relation], set(), dict[TableRead, None]()
    while pending:
        relation = pending.pop()
        if relation not in seen:
            seen.add(relation)
            pending += relation.inputs[::-1]
            if isinstance(relation, BaseTable):
                reads[relation.read] = None
    return tuple(reads), len(seen)
