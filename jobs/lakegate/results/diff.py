"""How the rows of tables differ between two sides: the base, and the head that would replace it."""

from datetime import date
from typing import Any, Literal

from msgspec import Struct, json

from lakegate.errors import LakegateError
from lakegate.results.run import Mode
from lakegate.results.status import Status, worst
from lakegate.wording import counted, listed

KIND = "diff"


class DiffSide(Struct, frozen=True, kw_only=True):
    name: str
    """An environment, `the table` or `the DataFrame`."""
    version: int | None = None
    first_day: date | None = None
    last_day: date | None = None

    def __str__(self) -> str:
        return self.name if self.version is None else f"{self.name} at version {self.version}"


class DuplicateKeys(Struct, frozen=True, kw_only=True):
    """How many keys have more than one row."""

    base: int = 0
    head: int = 0


class SchemaChange(Struct, frozen=True, kw_only=True, omit_defaults=True):
    column: str
    change: Literal["added", "removed", "renamed", "retyped"]
    base: str | None = None
    """Its former name or type."""
    head: str | None = None

    def __str__(self) -> str:
        if self.change == "renamed":
            return f"{self.base} was renamed to {self.column}"
        if self.change == "retyped":
            return f"{self.column} was {self.base}, and is now {self.head}"
        return f"{self.column} was {self.change}"


class ColumnDiff(Struct, frozen=True, kw_only=True):
    name: str
    changed: int
    became_null: int
    summary: str
    logic_changed: str | None = None
    """The file and line of the gate's `logic-changed` finding for this column."""


class DiffSample(Struct, frozen=True, kw_only=True):
    """Cell values, as text. Only `--show-values` asks for them."""

    change: Literal["added", "removed", "changed"]
    row: dict[str, str | None]
    """The key, or the first columns of a table that has none."""
    column: str | None = None
    base: str | None = None
    head: str | None = None


class TableDiff(Struct, frozen=True, kw_only=True):
    """With an `error`, there are no counts."""

    table: str
    error: str | None = None
    base: DiffSide | None = None
    head: DiffSide | None = None
    warnings: tuple[str, ...] = ()
    """Why the comparison may not be fair."""
    overlap: str | None = None
    """If the sides cover different days, a condition for the days that both have."""
    base_rows: int | None = None
    head_rows: int | None = None
    key: tuple[str, ...] = ()
    added: int | None = None
    removed: int | None = None
    changed: int | None = None
    unchanged: int | None = None
    duplicate_keys: DuplicateKeys | None = None
    schema: tuple[SchemaChange, ...] = ()
    columns: tuple[ColumnDiff, ...] = ()
    patterns: tuple[str, ...] = ()
    """What the added and the removed rows have in common."""
    notes: tuple[str, ...] = ()
    """How the comparison was made, such as which columns it left out."""
    samples: tuple[DiffSample, ...] = ()

    @property
    def differs(self) -> bool:
        return bool(self.added or self.removed or self.changed or self.schema)

    @property
    def status(self) -> Status:
        return Status.ERROR if self.error else Status.WARNED if self.differs or self.warnings else Status.PASSED

    @property
    def summary(self) -> str:
        if self.error:
            return self.error
        sizes = f"{counted(self.base_rows or 0, 'row')} in the base and {self.head_rows:,} in the head"
        if not (self.added or self.removed or self.changed):
            return f"{sizes}. {'Only the schema differs' if self.schema else 'Nothing differs'}."
        counts = {"added": self.added, "removed": self.removed, "changed": self.changed}
        parts = [f"{count:,} {word}{self._share(count)}" for word, count in counts.items() if count]
        return f"{sizes}: {listed([*parts, f'{self.unchanged:,} unchanged'])}."

    def _share(self, count: int) -> str:
        percent = 100 * count / self.base_rows if self.base_rows else 0
        return f" ({percent:,.0f}%)" if 1 <= percent < 99 or percent >= 100 else ""


class Diff(Struct, frozen=True, kw_only=True):
    tables: tuple[TableDiff, ...]
    run_id: str | None = None
    """Only a pull request's diff is recorded as a run."""
    errors: tuple[str, ...] = ()

    @property
    def differs(self) -> bool:
        return any(table.differs for table in self.tables)

    @property
    def status(self) -> Status:
        return Status.ERROR if self.errors else worst(table.status for table in self.tables)

    @property
    def summary(self) -> str:
        compared = [table for table in self.tables if not table.error]
        differing, failed = sum(table.differs for table in compared), len(self.tables) - len(compared)
        parts = [f"{differing:,} of {counted(len(compared), 'table')} {'differs' if differing == 1 else 'differ'}."]
        parts = (parts if compared else []) + [f"{counted(failed, 'table')} could not be compared."] * bool(failed)
        return " ".join(parts) or "No table was compared."

    def exit_code(self, mode: Mode) -> int:
        return self.status.exit_code or int(mode == "hard" and self.differs)

    def to_dict(self) -> dict[str, Any]:
        fields = json.decode(json.encode(self))
        for table, table_fields in zip(self.tables, fields["tables"], strict=True):
            table_fields["status"] = table.status.value
        return {"format": 1, "status": self.status.value, **fields}


class DiffIncomplete(LakegateError):
    """Some tables could not be compared. `diff` is the whole result."""

    def __init__(self, diff: Diff) -> None:
        self.diff = diff
        problems = (*(f"{table.table}: {table.error}" for table in diff.tables if table.error), *diff.errors)
        super().__init__(diff.summary + "".join(f"\n  {problem}" for problem in problems))
