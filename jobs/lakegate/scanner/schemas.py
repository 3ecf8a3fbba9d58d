"""What is known of a table's columns, and which of them the code requires. Names match in any letter case."""

from msgspec import Struct

from lakegate.contracts.datatypes import DataType
from lakegate.scanner.model import SourceLine, TableRead


class KnownColumn(Struct, frozen=True):
    name: str
    type: DataType | None = None
    """None unless the type is certain."""
    at: SourceLine | None = None
    """The line that last named, computed or cast it. A column that only passes through keeps its input's."""
    read: TableRead | None = None
    """The read that supplies it under this name, if it passes through."""


class ColumnRemoval(Struct, frozen=True):
    """A column that the code drops or renames."""

    name: str
    at: SourceLine
    renamed_to: str | None = None


class KnownSchema(Struct, frozen=True):
    """An empty one is unknown. An open one has these columns and perhaps others, and a closed one has these alone."""

    columns: tuple[KnownColumn, ...] = ()
    closed: bool = False
    at: SourceLine | None = None
    """The line that last spelled out the list of columns, such as a `select`. It may be in an input's writer."""
    removed: tuple[ColumnRemoval, ...] = ()
    """The columns dropped or renamed, here or by an input's writer. In an open schema this proves nothing."""

    def column(self, name: str) -> KnownColumn | None:
        name = name.lower()
        return next((column for column in self.columns if column.name.lower() == name), None)

    def lacks(self, name: str) -> bool:
        """Whether it is proved to have no such column."""
        return self.closed and self.column(name) is None

    def removal(self, name: str) -> ColumnRemoval | None:
        """Returns the last drop or rename of a column. For one that a select list simply leaves out, see `at`."""
        name = name.lower()
        return next((removal for removal in reversed(self.removed) if removal.name.lower() == name), None)


class RequiredColumn(Struct, frozen=True):
    """A column that the code names, and expects from a table that it reads."""

    column: str
    at: SourceLine
    reads: tuple[TableRead, ...]
    """Where it comes from, or would have. Several if, as after a join, any one of them could supply it."""
    missing: bool
    """Proved absent, given the schemas supplied: every one of `reads` is closed and lacks it."""
    certain: bool = True
    """False if the code tolerates its absence: under a test of `df.columns`, in a `try` that continues, or in a branch
    that is disabled. Only a column that is both `missing` and `certain` proves a break."""
    detail: str = ""
    """The measure or visual that needs it, if it is a `Usage`."""
