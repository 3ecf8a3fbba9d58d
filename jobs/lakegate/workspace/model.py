"""What reading an item's code yields. Nothing here depends on any table's columns, so it is worked out once."""

from collections.abc import Mapping
from enum import Enum, StrEnum
from typing import TYPE_CHECKING

from msgspec import Struct

from lakegate.contracts.names import is_folder, join_parts

if TYPE_CHECKING:
    from lakegate.workspace.columns.relations import Relation


class Unknown(Enum):
    UNKNOWN = "unknown"


UNKNOWN = Unknown.UNKNOWN
"""A value that only a run would tell."""

Arguments = Mapping[str, object]
"""A notebook's parameters by name: strings, numbers, booleans, None, lists and dicts of them, or `UNKNOWN`."""


UNKNOWN_PART = "?"
"""Stands for a part of a table's name that only a run would tell."""
DEFAULT_SCHEMA = "dbo"


class Place(Struct, frozen=True, order=True):
    file: str
    line: int
    """From 1. In an `.ipynb` file, the line of the JSON text that holds the code."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class TableName(Struct, frozen=True):
    """A table as the code spells it. Which lakehouse a short name means is left to the caller."""

    table: str
    """The last part in lower case, or a folder's whole `Files/...` path as written."""
    qualifiers: tuple[str, ...] = ()
    """The parts before it, as written, without quotes. A part that only a run would tell is `?`.

    A path gives its lakehouse (a name without `.Lakehouse`, or a GUID) if it has one, then its schema if it has one.
    A bare name after `USE` gets the database that was chosen.
    """
    lakehouse: str | None = None
    """Set only by a path that names its lakehouse; it is then also the first of `qualifiers`."""
    is_path: bool = False
    """With no `lakehouse`, a path is in the default lakehouse, and its one qualifier can only be a schema."""

    @property
    def is_folder(self) -> bool:
        return is_folder(self.table)

    @property
    def qualifier(self) -> str:
        return join_parts(list(self.qualifiers))

    def __str__(self) -> str:
        return self.table if self.is_folder else join_parts([*self.qualifiers, self.table])


class Read(Struct, frozen=True):
    name: TableName
    at: Place


class WriteKind(StrEnum):
    REPLACE = "replace"
    """Rows and columns are replaced: `overwriteSchema`, `CREATE OR REPLACE`, `CREATE ... AS`, a view, files."""
    OVERWRITE = "overwrite"
    """Rows are replaced. An existing table keeps the columns that are no longer written, as nulls."""
    APPEND = "append"
    MERGE = "merge"
    CREATE = "create"
    """Columns are declared, and no rows written. The table may exist already."""
    ALTER = "alter"
    """Columns are added, renamed or dropped. The schema written is open: the new names, and `removed` for the old."""
    CHANGE = "change"
    """`UPDATE`, `DELETE` or `TRUNCATE`, which say nothing of the table's columns."""

    @property
    def fills(self) -> bool:
        """Whether it supplies whole rows, and does not merely declare, alter or update the table."""
        return self not in (WriteKind.CREATE, WriteKind.ALTER, WriteKind.CHANGE)


class Write(Struct, frozen=True, eq=False):
    name: TableName
    at: Place
    kind: WriteKind
    sources: tuple[Read, ...]
    """The reads whose rows feed it."""
    relation: "Relation"
    """What is written, for a `ColumnTracer`."""
    sure: bool = True
    """False in a branch that the item's own switches and parameter values turn off."""
    published: bool = False
    """By `lake.publish`. With no `mode`, the contract gives one, and `kind` is `APPEND`."""


class Unresolved(Struct, frozen=True):
    at: Place
    reason: str
    may_write: bool = True
    """Whether a write could hide here. If so, the item's missing write proves nothing."""
    fills: TableName | None = None
    """If rows are surely written here, what is known of the table. Its name has a `HOLE` for each unknown piece."""


class Start(Struct, frozen=True):
    """A notebook started by `notebookutils.notebook.run` or `runMultiple`."""

    notebook: str
    """Its display name, as written."""
    at: Place
    arguments: Arguments
    more_arguments: bool = False
    """Whether it may be passed others, whose names only a run would tell."""


class Execution(Struct, frozen=True):
    """A stored procedure run by T-SQL's `EXEC`."""

    procedure: TableName
    at: Place


class Include(Struct, frozen=True):
    """A notebook brought in by `%run`, or a module by `import`, directly or through another."""

    file: str
    at: Place


class DefaultLakehouse(Struct, frozen=True):
    name: str | None = None
    id: str | None = None


class Step(Struct, frozen=True, eq=False):
    """A query or DataFrame that the code builds, written or not. Spark refuses it if a column is missing."""

    relation: "Relation"
    sure: bool


class Code(Struct, frozen=True, kw_only=True):
    """What one item does, given one set of arguments. Each tuple is in the order of the code."""

    reads: tuple[Read, ...] = ()
    """One for each name and place. The target of a merge or update is only a write; temp views and CTEs are neither."""
    optional_reads: frozenset[Read] = frozenset()
    """Those that the code may do without: it tests that the table exists, carries on after an error, or is off."""
    writes: tuple[Write, ...] = ()
    """A name and place may come more than once, as when a function is called twice."""
    unresolved: tuple[Unresolved, ...] = ()
    foreign_calls: tuple[Unresolved, ...] = ()
    """Calls of a library that is not in sight. Too common to report, though any of them could write a table."""
    starts: tuple[Start, ...] = ()
    executions: tuple[Execution, ...] = ()
    includes: tuple[Include, ...] = ()
    """What they read and write is among this item's own, with their files and lines."""
    lakehouse: DefaultLakehouse | None = None
    """From `%%configure`, or else the notebook's header. For a T-SQL notebook it is the warehouse."""
    steps: tuple[Step, ...] = ()
    """For a `ColumnTracer`."""
