"""What a batch would do to its table. This is for appends and overwrites; `changes/` extends it to merge and scd2."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from lakegate.checks.plan import CheckContext
from lakegate.checks.planner import PlannedCheck, plan_rules, tables_consulted
from lakegate.contracts.rules import Rule, UniqueRule
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.quoting import identifier
from lakegate.publishing.attempt import CUSTOM
from lakegate.publishing.batch_columns import IS_DELETE
from lakegate.publishing.constraints import Constraint
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.publishing.modes.overwrite_partitions import OverwritePartitions
from lakegate.publishing.policy import Policy
from lakegate.publishing.schema_alignment import SchemaAlignment

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_IS_NO_DELETE = Constraint("delete_when", f"NOT {IS_DELETE}", "add a row", "are deletes, which need merge or scd2")


class Effects(NamedTuple):
    """The table as it would be if these rows were the accepted ones."""

    accepted: DataFrame
    landing: DataFrame
    """The accepted rows that no newer change outdates."""
    staying: DataFrame | None
    """The table's current rows that are still current afterwards."""
    after: DataFrame


class RowChanges(NamedTuple):
    """What to commit, and how many of the table's rows it changes. The counts are None if `write=` decides."""

    write: WriteStrategy
    rows: DataFrame
    inserted: int | None = None
    updated: int | None = None
    deleted: int | None = None
    written: int | None = None
    """The number of `rows`."""
    remembered: DataFrame | None = None
    """The changes that leave no row in the table, but that later batches must know of."""


@dataclass(frozen=True, kw_only=True)
class BatchPreview:
    session: IsolatedSession
    policy: Policy
    alignment: SchemaAlignment
    aligned: DataFrame
    table: DataFrame | None

    @cached_property
    def batch(self) -> DataFrame:
        """The aligned batch, with whatever `effects` must know of each row."""
        return self.aligned

    def effects(self, accepted: DataFrame) -> Effects:
        write, table = self.policy.write, self.table
        staying = None if table is None else write.staying(self.session, accepted, table)
        others = table if write.mode == CUSTOM else staying
        staying = None if staying is None else self._as_batch(staying)
        return Effects(accepted, accepted, staying, self._as_table(accepted, others))

    def row_changes(self, effects: Effects, accepted: int) -> RowChanges:
        write, rows = self._write, effects.accepted.selectExpr(*self.alignment.as_written)
        if write.mode == CUSTOM:
            return RowChanges(write, rows)
        deleted = 0
        if self.table is not None and (overwritten := write.overwritten(self.session, effects.landing)):
            table = self.session.view(self.table)
            [deleted] = self.session.only_row(f"SELECT count(*) FROM {table} AS old WHERE {overwritten}")
        return RowChanges(write, rows, inserted=accepted, updated=0, deleted=deleted, written=accepted)

    def rows_to_check(self, rules: list[Rule], effects: Effects) -> DataFrame:
        return self.batch

    def plan(self, rules: list[Rule], context: CheckContext) -> list[PlannedCheck]:
        """The plans of row rules, on `rows_to_check`."""
        return plan_rules(rules, context)

    def constraints(self, others: Sequence[Constraint]) -> list[Constraint]:
        """An append or an overwrite would store a delete as a row."""
        return [*others, _IS_NO_DELETE] if IS_DELETE in self.aligned.columns else list(others)

    def depends_on_what_lands(self, rules: list[Rule]) -> bool:
        """Whether rejecting a row can make another bad: its child is an orphan, or its old row keeps a unique value."""
        write = self.policy.write
        keys = [{column.lower() for column in rule.columns} for rule in rules if isinstance(rule, UniqueRule)]
        # The columns by which a landing row takes the place of the table's.
        replacing = {*map(str.lower, write.partition_by if isinstance(write, OverwritePartitions) else write.merge_key)}
        has_second_key = bool(replacing) and self.table is not None and not all(replacing <= key for key in keys)
        return has_second_key or self.policy.table in tables_consulted(rules)

    @property
    def _write(self) -> WriteStrategy:
        """It may add the columns that the contract declares."""
        return replace(self.policy.write, merge_schema=True) if self.alignment.adds_columns else self.policy.write

    def _as_batch(self, rows: DataFrame) -> DataFrame:
        """The table's rows, with any column that only the batch has."""
        return _union(self.aligned.limit(0), self.alignment.schema.columns, rows)

    def _as_table(self, new: DataFrame, others: DataFrame | None) -> DataFrame:
        return _union(new, self.alignment.stored.columns, others)


def _union(rows: DataFrame, columns: Iterable[str], others: DataFrame | None) -> DataFrame:
    rows = rows.selectExpr(*map(identifier, columns))
    return rows if others is None else rows.unionByName(others, allowMissingColumns=True)
