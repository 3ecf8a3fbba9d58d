"""The result of analysing an item's code. Nothing here depends on any table's columns, so it is computed once."""

from collections.abc import Mapping
from enum import Enum, StrEnum
from typing import TYPE_CHECKING

from msgspec import Struct

from lakegate.contracts.datatypes import DataType
from lakegate.contracts.names import is_folder, join_parts

if TYPE_CHECKING:
    from lakegate.scanner.columns.expressions import ColumnExpr
    from lakegate.scanner.columns.relations import Relation


class Unknown(Enum):
    UNKNOWN = "unknown"


UNKNOWN = Unknown.UNKNOWN
"""A value that is only known at run time."""

Arguments = Mapping[str, object]
"""A notebook's parameters by name: strings, numbers, booleans, None, lists and dicts of them, or `UNKNOWN`."""


UNKNOWN_PART = "?"
"""Stands for a part of a table's name that is only known at run time."""
DEFAULT_SCHEMA = "dbo"


class SourceLine(Struct, frozen=True, order=True):
    file: str
    line: int
    """Counted from 1. In an `.ipynb` file, the line of the JSON text that holds the code."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class TableRef(Struct, frozen=True):
    """A table as the code names it. Which lakehouse an unqualified name refers to is left to the caller."""

    table: str
    """The last part in lower case, or a folder's whole `Files/...` path as written."""
    qualifiers: tuple[str, ...] = ()
    """The parts before it, as written, without quotes. A part that is only known at run time is `?`.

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


class TableRead(Struct, frozen=True):
    name: TableRef
    at: SourceLine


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
    def writes_rows(self) -> bool:
        """Whether it supplies whole rows, and does not merely declare, alter or update the table."""
        return self not in (WriteKind.CREATE, WriteKind.ALTER, WriteKind.CHANGE)


class TableWrite(Struct, frozen=True, eq=False):
    name: TableRef
    at: SourceLine
    kind: WriteKind
    sources: tuple[TableRead, ...]
    """The reads whose rows feed it."""
    relation: "Relation"
    """What is written, for a `ColumnTracer`."""
    certain: bool = True
    """False in a branch that the item's own flags and parameter values disable."""
    published: bool = False
    """Whether `lake.publish` writes it. With no `mode`, the contract gives one, and `kind` is `APPEND`."""
    arguments: Arguments = {}
    """The arguments of `lake.publish` by name, other than the rows and the table. Other writes have `replace_where`."""
    control_columns: frozenset[str] = frozenset()
    """The columns of a merge's source, in lower case, that choose its action and may not be in the table."""
    is_dropped: bool = False
    """Whether the same code goes on to drop or rename the table."""


class Unresolved(Struct, frozen=True):
    at: SourceLine
    reason: str
    may_write: bool = True
    """Whether the unresolved code could write a table. If so, not finding a write in the item proves nothing."""
    partial_target: TableRef | None = None
    """If rows are certainly written here, what is known of the table. Its name has a `HOLE` for each unknown piece."""
    partial_source: TableRef | None = None
    """The same for a table that is read."""


class NotebookCall(Struct, frozen=True):
    """A notebook started by `notebookutils.notebook.run` or `runMultiple`."""

    notebook: str
    """Its display name, as written."""
    at: SourceLine
    arguments: Arguments
    more_arguments: bool = False
    """Whether it may be passed other arguments, whose names are only known at run time."""


class ProcedureCall(Struct, frozen=True):
    """A stored procedure run by T-SQL's `EXEC`."""

    procedure: TableRef
    at: SourceLine


class Include(Struct, frozen=True):
    """A notebook brought in by `%run`, or a module by `import`, directly or through another."""

    file: str
    at: SourceLine


class DefaultLakehouse(Struct, frozen=True):
    name: str | None = None
    id: str | None = None


class QueryStep(Struct, frozen=True, eq=False):
    """A query or DataFrame that the code builds, written or not. Spark refuses it if a column is missing."""

    relation: "Relation"
    certain: bool


class Usage(Struct, frozen=True, eq=False):
    """A named part of an item that uses columns, such as a measure or a report's visual."""

    detail: str
    """What people call it, such as `Overview: Revenue by month`."""
    at: SourceLine
    values: "tuple[ColumnExpr, ...]"
    """Each reference in them has a `frame`. It needs every column that they are derived from."""


class CodeSummary(Struct, frozen=True, kw_only=True):
    """What one item does, given one set of arguments. Each tuple is in the order of the code."""

    reads: tuple[TableRead, ...] = ()
    """One for each name and line. The target of a merge or update is only a write; temp views and CTEs are neither."""
    optional_reads: frozenset[TableRead] = frozenset()
    """The reads that may fail: the code tests that the table exists, continues after an error, or is disabled."""
    writes: tuple[TableWrite, ...] = ()
    """A name and line may come more than once, as when a function is called twice."""
    unresolved: tuple[Unresolved, ...] = ()
    foreign_calls: tuple[Unresolved, ...] = ()
    """Calls into libraries whose code is unknown. They are too common to report, though any could write a table."""
    starts: tuple[NotebookCall, ...] = ()
    executions: tuple[ProcedureCall, ...] = ()
    includes: tuple[Include, ...] = ()
    """What they read and write is among this item's own, with their files and lines."""
    lakehouse: DefaultLakehouse | None = None
    """From `%%configure`, or else the notebook's header. For a T-SQL notebook it is the warehouse."""
    steps: tuple[QueryStep, ...] = ()
    """For a `ColumnTracer`."""
    usages: tuple[Usage, ...] = ()
    declared_types: Mapping[tuple[TableRead, str], DataType] = {}
    """The numbers and times that a Direct Lake model declares, by each column's name in lower case."""
