"""Which tables a diff compares."""

from collections.abc import Iterable

from lakegate.checks.request import select_tables
from lakegate.contracts import Metadata, ScopeMode
from lakegate.contracts.names import named_table
from lakegate.errors import UsageError


def select_for_diff(
    metadata: Metadata, tables: str | Iterable[str] | None, scope: ScopeMode | str, is_for_one_table: bool
) -> list[str]:
    """Unlike a check, a diff also takes a table that has no contract."""
    named = None if tables is None else list(map(named_table, [tables] if isinstance(tables, str) else tables))
    contracted = named and [name for name in named if name in metadata.contracts]
    selected = sorted({*select_tables(metadata, contracted, scope), *(named or ())})
    if is_for_one_table and len(selected) != 1:
        raise UsageError("A version or a DataFrame belongs to one table, so name exactly one.")
    return selected
