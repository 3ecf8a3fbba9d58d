"""Combines what each write gives a table into the columns that the table stores."""

from collections.abc import Sequence

from msgspec.structs import replace

from lakegate.contracts.contract import Contract
from lakegate.contracts.datatypes import DataType
from lakegate.scanner.columns.types import common_type
from lakegate.scanner.model import TableWrite, WriteKind
from lakegate.scanner.schemas import KnownColumn, KnownSchema

_MAKE_THE_TABLE = (WriteKind.REPLACE, WriteKind.OVERWRITE, WriteKind.CREATE)
_SET_TYPES = ((WriteKind.REPLACE, WriteKind.CREATE, WriteKind.ALTER), (WriteKind.OVERWRITE,))
"""The writes whose types the table takes, strongest first. Rows that are appended or merged are cast to them."""


def stored_schema(
    written: Sequence[tuple[TableWrite, KnownSchema]], defining: int, contract: Contract | None
) -> KnownSchema:
    """The first `defining` writes supply rows, and the others only declare columns."""
    makers = [schema for write, schema in written if write.kind in _MAKE_THE_TABLE]
    is_closed = bool(makers and defining) and all(schema.closed for _, schema in written[:defining])
    delivery = contract.delivery if contract and any(write.published for write, _ in written) else None
    never_stored = {name.lower() for name in delivery.control_columns} if delivery else set()
    found: dict[str, list[tuple[TableWrite, KnownColumn]]] = {}
    doubtful = set()
    for write, schema in written:
        for column in schema.columns:
            if _may_be_ignored(column, write, makers):
                doubtful.add(column.name.lower())
            elif not (write.published and column.name.lower() in never_stored):
                found.setdefault(column.name.lower(), []).append((write, column))
    promised = {name.lower(): column.type for name, column in contract.columns.items()} if contract else {}
    columns = [replace(each[0][1], type=_stored_type(each, promised.get(key))) for key, each in found.items()]
    added = (name for name in (delivery.history_columns if delivery else ()) if name.lower() not in found)
    columns += (KnownColumn(name, promised.get(name.lower())) for name in added)
    return KnownSchema(tuple(columns), is_closed and doubtful <= found.keys(), written[0][1].at)


def _may_be_ignored(column: KnownColumn, write: TableWrite, makers: list[KnownSchema]) -> bool:
    """Without schema evolution, a merge takes from its source only the columns that the table has."""
    if write.kind is not WriteKind.MERGE or write.published:
        return False
    is_undeclared = bool(makers) and all(schema.lacks(column.name) for schema in makers)
    return is_undeclared or column.name.lower() in write.control_columns


def _stored_type(writes: list[tuple[TableWrite, KnownColumn]], promised: DataType | None) -> DataType | None:
    if promised and any(write.published for write, _ in writes):
        return promised
    for kinds in _SET_TYPES:
        if types := [column.type for write, column in writes if write.kind in kinds]:
            return common_type(types)
    return promised
