"""What `scan` reports."""

from typing import Any

from msgspec import Struct, to_builtins


class CodeReference(Struct, frozen=True, kw_only=True, omit_defaults=True):
    line: int
    """In the item's own file. For code that it brings in or starts, the line that does so."""
    via: str | None = None
    """The path of the item that it starts, if it gets here only that way."""
    source: str | None = None
    """`file:line` of the code itself, if that is in another file."""


class TableUse(CodeReference, frozen=True, kw_only=True):
    table: str
    qualifier: str


class Gap(CodeReference, frozen=True, kw_only=True):
    reason: str


class ScannedItem(Struct, frozen=True, kw_only=True):
    path: str
    kind: str
    name: str
    default_store: str | None
    """The lakehouse or warehouse that its short names are in."""
    reads: tuple[TableUse, ...]
    writes: tuple[TableUse, ...]
    unresolved: tuple[Gap, ...]


class ScanReport(Struct, frozen=True):
    items: tuple[ScannedItem, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, **to_builtins(self)}
