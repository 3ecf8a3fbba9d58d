"""What `init` reports."""

from typing import Any

from msgspec import Struct, to_builtins


class InitReport(Struct, frozen=True, kw_only=True):
    files: tuple[str, ...]
    tables: tuple[str, ...]
    """The new contracts."""
    edges: tuple[tuple[str, str], ...]
    outputs: tuple[tuple[str, str], ...]
    """An item's folder, and a table that it writes."""
    updated: tuple[str, ...] = ()
    """The drafts whose columns or types `--update` changed."""
    removed: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    """The tables and columns that the code no longer has, but that have rules."""
    unresolved: int
    errors: tuple[str, ...]
    """What `lint` still finds."""

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, **to_builtins(self)}
