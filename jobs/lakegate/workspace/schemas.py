"""What is known of a table's columns, and which of them the code requires. Names match in any letter case."""

from msgspec import Struct

from lakegate.contracts.datatypes import DataType
from lakegate.workspace.model import Place, Read


class Column(Struct, frozen=True):
    name: str
    type: DataType | None = None
    """Only where it is certain."""
    at: Place | None = None
    """The line that last named, computed or cast it. A column that only passes through keeps its input's."""
    read: Read | None = None
    """The read that supplies it under this name, if it passes through."""


class Removal(Struct, frozen=True):
    """A column that the code drops or renames."""

    name: str
    at: Place
    renamed_to: str | None = None


class Schema(Struct, frozen=True):
    """`Schema()` is unknown. `Schema(columns)` is open: these and perhaps others. A closed one has these alone."""

    columns: tuple[Column, ...] = ()
    closed: bool = False
    at: Place | None = None
    """The line that last spelled out the list of columns, such as a `select`. It may be in an input's writer."""
    removed: tuple[Removal, ...] = ()
    """Dropped or renamed on the way, here or by an input's writer. In an open schema this proves nothing."""

    def column(self, name: str) -> Column | None:
        name = name.lower()
        return next((column for column in self.columns if column.name.lower() == name), None)

    def lacks(self, name: str) -> bool:
        """Whether it is proved to have no such column."""
        return self.closed and self.column(name) is None

    def removal(self, name: str) -> Removal | None:
        """The last drop or rename of it. For a column that a list simply leaves out, see `at`."""
        name = name.lower()
        return next((removal for removal in reversed(self.removed) if removal.name.lower() == name), None)


class Need(Struct, frozen=True):
    """A column that the code names, and expects from a table that it reads."""

    column: str
    at: Place
    reads: tuple[Read, ...]
    """Where it comes from, or would have. Several if, as after a join, any one of them could supply it."""
    missing: bool
    """Proved absent, given the schemas supplied: every one of `reads` is closed and lacks it."""
    sure: bool = True
    """False if the code may cope without it: under a test of `df.columns`, in a `try` that carries on, or in a branch
    that is turned off. Only a need that is both `missing` and `sure` proves a break."""
