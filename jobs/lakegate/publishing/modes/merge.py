"""Upserts on the primary key. A row that is older by `sequence_by` changes nothing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lakegate.contracts.delivery import WriteMode
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.quoting import all_of, identifier
from lakegate.publishing.modes.base import Destination, WriteStrategy

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True, kw_only=True)
class Merge(WriteStrategy):
    mode = WriteMode.MERGE

    @property
    def merge_key(self) -> tuple[str, ...]:
        return self.key

    def landing(self, session: IsolatedSession, accepted: DataFrame, table: DataFrame) -> DataFrame:
        if not self.sequence_by:
            return accepted
        new, old = session.view(accepted), session.view(table)
        outdated = all_of([self.same_key("new", "old"), self.is_older("new", "old")])
        return session.sql(f"SELECT * FROM {new} AS new LEFT ANTI JOIN {old} AS old ON {outdated}")

    def staying(self, session: IsolatedSession, landing: DataFrame, table: DataFrame) -> DataFrame:
        new, old = session.view(landing), session.view(table)
        return session.sql(f"SELECT * FROM {old} AS old LEFT ANTI JOIN {new} AS new ON {self.same_key('old', 'new')}")

    def _write(self, session: IsolatedSession, rows: DataFrame, to: Destination) -> None:
        if (table := to.definition) is None:
            return super()._write(session, rows, to)
        # Delta cannot merge into a table whose `char` columns Spark pads as it reads. It stores them as they came.
        session.configure({"spark.sql.readSideCharPadding": "false"})
        padded = {name.lower() for name in table.char_lengths}
        same_key = all_of(
            f"rtrim(old.{name}) = new.{name}" if column.lower() in padded else f"old.{name} = new.{name}"
            for column, name in zip(self.key, map(identifier, self.key), strict=True)
        )
        update, insert = "*", "*"
        # Delta fills the identity and default columns that the batch lacks, but only if the others are listed.
        if not {name.lower() for name in table.schema.columns} <= {name.lower() for name in rows.columns}:
            names = list(map(identifier, rows.columns))
            identities = set(map(identifier, table.identities))
            update = ", ".join(f"{name} = new.{name}" for name in names if name not in identities)
            insert = f"({', '.join(names)}) VALUES ({', '.join(f'new.{name}' for name in names)})"
        session.sql(
            f"MERGE INTO {to.address.sql} AS old USING {session.view(rows)} AS new ON {same_key} "
            f"WHEN MATCHED AND NOT ({self.is_older('new', 'old')}) THEN UPDATE SET {update} "
            f"WHEN NOT MATCHED THEN INSERT {insert}"
        )
        return None
