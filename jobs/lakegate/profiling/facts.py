"""What profiling finds out about a table."""

from dataclasses import dataclass
from datetime import datetime

from lakegate.contracts.datatypes import DataType


@dataclass(frozen=True, kw_only=True)
class ColumnFacts:
    type: DataType
    filled: int
    """The rows that have a value."""
    newest: datetime | None = None
    """As `freshness_hours` would see it."""
    least: str | None = None
    most: str | None = None
    values: tuple[str, ...] = ()
    """All of them, if they are few. This, `least` and `most` are only measured when values may be shown."""


@dataclass(frozen=True, kw_only=True)
class TableFacts:
    rows: int
    columns: dict[str, ColumnFacts]
    key: tuple[str, ...] = ()
