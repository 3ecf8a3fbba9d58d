"""Inserts, updates and deletes rows by their primary key, in one `MERGE`. `changes/feed.py` decides which."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from lakegate.contracts.delivery import WriteMode
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import all_of, identifier, identifiers
from lakegate.lakehouse.schema import TableSchema
from lakegate.publishing.modes.base import Destination, WriteStrategy

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

ACTION = "_lakegate_action"


class Action(StrEnum):
    INSERT = "insert"
    UPDATE = "update"
    DELETE = "delete"
    RETIME = "retime"
    """In scd2, update only a version's history columns."""


@dataclass(frozen=True, kw_only=True)
class Merge(WriteStrategy):
    mode = WriteMode.MERGE

    @property
    def merge_key(self) -> tuple[str, ...]:
        return self.key

    def outdates(self, one: str, other: str) -> str:
        """A held change with no sequence may turn out to be the newest, once it is fixed."""
        has_sequence = (f"{other}.{identifier(column)} IS NOT NULL" for column in self.ordered_by)
        return all_of([super().outdates(one, other), *has_sequence])

    def _write(self, session: IsolatedSession, rows: DataFrame, to: Destination) -> None:
        names = list(TableSchema.from_spark(rows.schema).without_reserved().columns)
        if (table := to.definition) is None:
            return super()._write(session, rows.selectExpr(*map(identifier, names)), to)
        # Delta cannot merge into a table whose `char` columns Spark pads as it reads. It stores them as they came.
        session.configure({"spark.sql.readSideCharPadding": "false"})
        # Delta fills the identity and default columns that the batch lacks, but only if the others are listed.
        names = self._assigned(names, table)
        updated = [name for name in names if name not in table.identities]
        values = ", ".join(f"new.{identifier(name)}" for name in names)
        session.sql(
            f"MERGE INTO {to.address.sql} AS old USING {session.view(rows)} AS new ON {self._matches(table)} "
            f"{self._when_matched(updated, table)} "
            f"WHEN NOT MATCHED AND {ACTION} <> '{Action.DELETE}' THEN INSERT ({identifiers(names)}) VALUES ({values})"
        )
        return None

    def _assigned(self, names: list[str], table: TableDefinition) -> list[str]:
        return names

    def _matches(self, table: TableDefinition) -> str:
        padded = {name.lower() for name in table.char_lengths}
        return all_of(
            f"rtrim(old.{name}) = new.{name}" if column.lower() in padded else f"old.{name} = new.{name}"
            for column, name in zip(self.key, map(identifier, self.key), strict=True)
        )

    def _when_matched(self, updated: list[str], table: TableDefinition) -> str:
        # Late changes are left out already, but another writer may have committed a newer row since.
        is_in_order = (
            f"NOT ({self.is_older('new', 'old')})" if all(map(table.schema.type_of, self.ordered_by)) else None
        )
        is_delete = f"{ACTION} = '{Action.DELETE}'"
        return (
            f"WHEN MATCHED AND {all_of([is_in_order, is_delete])} THEN DELETE "
            f"WHEN MATCHED AND {all_of([is_in_order])} THEN {update_of(updated)}"
        )


def update_of(names: Iterable[str]) -> str:
    return f"UPDATE SET {', '.join(f'{name} = new.{name}' for name in map(identifier, names))}"
