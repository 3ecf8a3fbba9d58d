"""The columns that `schema apply` has renamed, retyped and dropped, as the table's own properties record them.

Held rows, retried batches and the table's earlier versions still have the former names and types. The record is kept
in the table so that it outlasts the contract's `renamed_from`, and so that a copy or a RESTORE takes it along.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import DecodeError, Struct, json

from lakegate.contracts import Contract

if TYPE_CHECKING:
    from lakegate.lakehouse.jvm.table_definition import TableDefinition

PROPERTY = "lakegate.columnChanges"
SCHEMA_RUN = "lakegate_schema_run_id"
"""The one key in the metadata of a commit by `schema apply`."""


class ColumnChange(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """It is recorded just before it is made, so it counts only if the table's columns bear it out."""

    column: str
    at: datetime | None = None
    former_name: str | None = None
    former_type: str | None = None
    is_dropped: bool = False


class Rename(NamedTuple):
    former: str
    name: str
    reused_after: datetime | None
    """If another column has since had the former name, the time until which that name meant this one."""


def is_schema_change(commit_info: Mapping[str, Any]) -> bool:
    """Whether `schema apply` made the commit, which then keeps every row even if it writes them all again."""
    return str(commit_info.get("userMetadata")).startswith(f'{{"{SCHEMA_RUN}"')


def column_changes(table: TableDefinition) -> list[ColumnChange]:
    """The oldest first."""
    with suppress(DecodeError):
        return json.decode(table.properties.get(PROPERTY, "[]"), type=list[ColumnChange])
    return []


def with_changes(table: TableDefinition, changes: Iterable[ColumnChange]) -> str:
    """The value of `PROPERTY` with these changes added."""
    return json.encode([*column_changes(table), *changes]).decode()


def renames_of(table: TableDefinition | None, contract: Contract | None = None) -> list[Rename]:
    """The renames that have taken place, the oldest first. The contract adds those that were made by hand."""
    if table is None:
        return []
    recorded = [change for change in column_changes(table) if change.former_name]
    known = {(str(change.former_name).lower(), change.column.lower()) for change in recorded}
    by_hand = [
        ColumnChange(column=name, former_name=former)
        for former, name in (contract.renames if contract else {}).items()
        if (former, name.lower()) not in known and not table.schema.type_of(former)
    ]
    names = set(map(str.lower, table.schema.columns))
    used_since, renames = set(names), []
    for change in reversed([*recorded, *by_hand]):
        if (former := str(change.former_name).lower()) and change.column.lower() in names:
            renames.append(Rename(former, change.column, change.at if former in used_since else None))
            names = names - {change.column.lower()} | {former}
            used_since.add(former)
    return renames[::-1]


def current_names(names: Iterable[str], renames: Sequence[Rename]) -> list[str]:
    """What the columns of one batch, or of one version of the table, are called now."""
    current = list(names)
    for rename in renames:
        if rename.name.lower() not in map(str.lower, current):
            current = [rename.name if name.lower() == rename.former else name for name in current]
    return current


def dropped_columns(table: TableDefinition) -> set[str]:
    """In lower case, unless a column has been given the name since."""
    dropped = (change.column for change in column_changes(table) if change.is_dropped)
    return {name.lower() for name in dropped if not table.schema.type_of(name)}
