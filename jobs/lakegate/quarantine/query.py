"""Selects quarantined rows for a user: filtered, and under their original column names."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from lakegate.contracts.sql import own_condition
from lakegate.errors import UsageError
from lakegate.lakehouse.quoting import all_of, identifier, literal, timestamp
from lakegate.lakehouse.schema import TableSchema
from lakegate.quarantine import schema
from lakegate.quarantine.schema import State
from lakegate.wording import did_you_mean, listed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class Selection(NamedTuple):
    states: tuple[State, ...] = (State.HELD,)
    run_id: str | None = None
    batch_id: str | None = None
    where: str | None = None
    before: datetime | None = None

    @property
    def condition(self) -> str:
        """The condition on Lakegate's own columns."""
        wanted = {schema.RUN_ID: self.run_id, schema.BATCH_ID: self.batch_id}
        matches = [f"{column} = {literal(value)}" for column, value in wanted.items() if value is not None]
        matches += [f"{schema.QUARANTINED_AT} < {timestamp(self.before)}"] if self.before else []
        return all_of([f"{schema.STATE} IN ({', '.join(map(literal, self.states))})", *matches])


def states_named(state: str | None) -> tuple[State, ...]:
    """The named state or, for None and "all", every state except pending."""
    visible = [each for each in State if each is not State.PENDING]
    if state is None or state.lower() == "all":
        return tuple(visible)
    if state.lower() not in visible:
        raise UsageError(f"The state is one of {listed([*visible, 'all'], 'or')}.{did_you_mean(state, visible)}")
    return (State(state.lower()),)


def select_rows(stored: DataFrame, selection: Selection, with_purged: bool = False) -> DataFrame:
    """The value columns, and all of Lakegate's own."""
    rows = stored.where(all_of([selection.condition, None if with_purged else f"{schema.PURGED_AT} IS NULL"]))
    columns = TableSchema.from_spark(stored.schema)
    retyped = [name for group in schema.variants(columns).values() if len(group) > 1 for name in group]
    rows = rows.selectExpr(
        *schema.value_columns(columns, filled_columns(rows, retyped)), *schema.CORE_COLUMNS, *schema.DETAIL_COLUMNS
    )
    return rows if selection.where is None else rows.where(own_condition("where", selection.where))


def filled_columns(rows: DataFrame, names: list[str]) -> list[str]:
    """The given columns that have at least one value that is not null."""
    if not names:
        return []
    [counts] = rows.selectExpr(*(f"count({identifier(name)})" for name in names)).collect()
    return [name for name, count in zip(names, counts, strict=True) if count]
