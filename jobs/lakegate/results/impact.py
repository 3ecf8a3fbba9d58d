"""What `impact` reports. Each entry's `via` is the table and column that the trail had reached."""

from enum import StrEnum
from typing import Any

from msgspec import Struct, to_builtins

ALL_COLUMNS = "*"
"""Stands for a table as a whole."""
_NOT_IN_JSON = ("via", "writer")


class Transformation(StrEnum):
    COPIED = "copied"
    RENAMED = "renamed"
    COMPUTED = "computed"


class LinkedColumn(Struct, frozen=True):
    """A column that the value flows into, or comes from. The file and line are those of the code between the two."""

    table: str
    column: str
    how: Transformation
    file: str
    line: int
    via: tuple[str, str]
    writer: str


class ColumnReader(Struct, frozen=True):
    item: str
    kind: str
    detail: str
    file: str
    line: int
    via: tuple[str, str]


class LostTrail(Struct, frozen=True):
    item: str
    reason: str
    file: str
    line: int
    via: tuple[str, str]


class ImpactReport(Struct, frozen=True, kw_only=True):
    table: str
    column: str | None
    upstream: bool
    columns: tuple[LinkedColumn, ...]
    readers: tuple[ColumnReader, ...]
    unresolved: tuple[LostTrail, ...]
    advice: str = ""
    """For a column that no code names, and that may be misspelled."""

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, **{key: _distinct(getattr(self, key)) for key in ("columns", "readers", "unresolved")}}


def _distinct(entries: tuple[Struct, ...]) -> list[dict[str, Any]]:
    """An entry that several trails reach is listed once."""
    rows = (tuple(pair for pair in each.items() if pair[0] not in _NOT_IN_JSON) for each in to_builtins(entries))
    return [dict(row) for row in dict.fromkeys(rows)]
