"""Which held rows an attempt moves to another state."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.quoting import all_of, any_of, literal
from lakegate.lakehouse.schema import TableSchema
from lakegate.publishing.attempt import StateChange
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.publishing.preview import Effects
from lakegate.publishing.schema_alignment import SchemaAlignment
from lakegate.quarantine import schema
from lakegate.quarantine.schema import BATCH_ID, NEXT_STATE, QUARANTINED_AT, ROW_ID, RUN_ID, STATE, State

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class HeldRows:
    """A table's held rows in its current schema, so that they can be compared with the rows being written."""

    def __init__(
        self, session: IsolatedSession, quarantined: DataFrame, alignment: SchemaAlignment, write: WriteStrategy
    ) -> None:
        self._session = session
        self._schema = table_schema = alignment.schema
        self._write = write if all(map(table_schema.type_of, write.ordered_by)) else replace(write, sequence_by=())
        values = schema.columns_as(TableSchema.from_spark(quarantined.schema), table_schema)
        held = quarantined.where(f"{STATE} = '{State.HELD}'")
        held = alignment.as_stored(held.selectExpr(*values, ROW_ID, RUN_ID, BATCH_ID, QUARANTINED_AT))
        self._held = f"{session.view(held)} AS old"

    def moved_by_publication(self, effects: Effects, batch_id: str | None) -> DataFrame:
        """A held row is obsolete once data that is no older takes its place, or its batch is published anew."""
        obsolete = [
            self._write.overwritten(self._session, effects.landing),
            None if batch_id is None else f"{BATCH_ID} = {literal(batch_id)}",
            self._key_is_written(effects, self._write.outdates("new", "old")),
        ]
        return self._session.sql(f"{_moving_to(State.SUPERSEDED)} FROM {self._held} WHERE {any_of(obsolete)}")

    def moved_by_replay(self, effects: Effects) -> DataFrame:
        """A replayed row makes obsolete the rows that are older by their sequence or, in a tie, were held before it."""
        is_earlier = any_of([self._write.is_older("old", "new"), f"old.{QUARANTINED_AT} < new.{QUARANTINED_AT}"])
        overtaken = self._key_is_written(effects, all_of([self._write.outdates("new", "old"), is_earlier]))
        accepted = self._session.view(effects.accepted)
        return self._session.sql(
            f"{_moving_to(State.REPLAYED)} FROM {accepted} UNION ALL "
            f"{_moving_to(State.SUPERSEDED)} FROM {self._held} "
            f"LEFT ANTI JOIN (SELECT {ROW_ID} FROM {accepted}) USING ({ROW_ID}) WHERE {overtaken or 'false'}"
        )

    def _key_is_written(self, effects: Effects, and_also: str) -> str | None:
        if not self._write.key or not all(map(self._schema.find, self._write.key)):
            return None
        fields = [self._schema.field(column).sql for column in self._write.key]
        matches = all_of([*(f"old.{field} = new.{field}" for field in fields), and_also])
        return f"EXISTS (SELECT 1 FROM {self._session.view(effects.landing)} AS new WHERE {matches})"


def count_moves(moves: DataFrame) -> tuple[StateChange, ...]:
    return tuple(StateChange(*row) for row in sorted(moves.groupBy(RUN_ID, NEXT_STATE).count().collect()))


def _moving_to(state: State) -> str:
    return f"SELECT {ROW_ID}, {RUN_ID}, '{state}' AS {NEXT_STATE}"
