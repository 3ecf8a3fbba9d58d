"""The changes that left no row in a table: its deletes, and in scd2 the changes that made no version.

They are written before the table's commit, and count only while that commit stands. So nothing has to be undone after
a crash or a RESTORE. A purged change keeps its sequence alone.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from lakegate.contracts import Contract
from lakegate.contracts.delivery import is_among
from lakegate.contracts.rule_columns import columns_in
from lakegate.contracts.sql import own_condition
from lakegate.lakehouse.column_changes import Rename, current_names
from lakegate.lakehouse.damaged_files import Damage, move_log_aside, remove_files
from lakegate.lakehouse.jvm.session import IsolatedSession, adopt
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.quoting import all_of, any_of, identifier, identifiers, literal, timestamp
from lakegate.lakehouse.schema import TableSchema
from lakegate.publishing.attempt import Attempt
from lakegate.publishing.batch_columns import IS_DELETE
from lakegate.publishing.ledger_state import LedgerState
from lakegate.quarantine.location import remembered_address
from lakegate.quarantine.query import Selection
from lakegate.quarantine.renames import with_current_names
from lakegate.quarantine.schema import BATCH_ID, OWNER, ROW_ID, RUN_ID, columns_as, value_columns, variants
from lakegate.quarantine.value_table import ValueTable

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

CHANGE = "_lakegate_change"
REMEMBERED_AT = "_lakegate_remembered_at"


class Change(StrEnum):
    DELETE = "delete"
    UNCHANGED = "unchanged"
    PURGED = "purged"


class Recollection(NamedTuple):
    changes: DataFrame | None = None
    """With `IS_DELETE` and `REMEMBERED_AT`."""
    purged: DataFrame | None = None
    """The sequences of the purged changes, whatever their keys were."""


Recall = Callable[[IsolatedSession, "DataFrame", TableSchema, Sequence[str]], Recollection]
"""Finds what is remembered of some keys, in the columns and types of a schema, given which are the sequence."""


class RememberedChanges(ValueTable):
    def __init__(
        self,
        lakehouse: Lakehouse,
        session: IsolatedSession,
        table: str,
        renames: Sequence[Rename] = (),
        contract: Contract | None = None,
    ) -> None:
        super().__init__(lakehouse, session, remembered_address(lakehouse.resolver, table))
        self._renames = list(renames)
        if contract and contract.delivery.history_columns:
            # Deletes from when the table was merged have their sequence under its own name.
            sequence, valid_from = contract.delivery.sequence_by[0].lower(), contract.delivery.history.valid_from
            self._renames += [Rename(sequence, valid_from, None)] if sequence != valid_from.lower() else []

    def add(self, changes: DataFrame, attempt: Attempt) -> None:
        kind = f"if({IS_DELETE}, '{Change.DELETE}', '{Change.UNCHANGED}')"
        self._append_values(adopt(changes, self._session.spark), _own_columns(kind, attempt))

    def recall(
        self,
        session: IsolatedSession,
        keys: DataFrame,
        schema: TableSchema,
        sequence: Sequence[str],
        in_effect: Callable[[], Collection[str]],
    ) -> Recollection | None:
        """None if nothing was ever remembered. `in_effect` gives the runs whose commits stand."""
        if (stored := self._stored(session.spark)) is None:
            return None
        stored = with_current_names(stored, self._renames, REMEMBERED_AT)
        rows = stored.selectExpr(
            *columns_as(TableSchema.from_spark(stored.schema), schema), CHANGE, RUN_ID, REMEMBERED_AT
        )
        is_purged, columns = f"{CHANGE} = '{Change.PURGED}'", identifiers(schema.columns)
        same_key = all_of(f"old.{name} = new.{name}" for name in map(identifier, keys.columns))
        view = session.view(rows)
        found, count = session.materialize(
            session.sql(
                f"SELECT * FROM {view} AS old LEFT SEMI JOIN {session.view(keys)} AS new ON {same_key} UNION ALL "
                f"SELECT last.*, '{Change.PURGED}', {RUN_ID}, NULL FROM "
                f"(SELECT max_by(struct({columns}), struct({identifiers(sequence)})) AS last, {RUN_ID} "
                f"FROM {view} WHERE {is_purged} GROUP BY {RUN_ID})"
            )
        )
        if not count:
            return Recollection()
        standing, runs = set(in_effect()), found.selectExpr(RUN_ID, is_purged).distinct().collect()

        def of_kind(purged: bool) -> DataFrame | None:
            ids = [literal(run_id) for run_id, kind in runs if kind == purged and run_id in standing]
            return found.where(f"({is_purged}) = {purged} AND {RUN_ID} IN ({', '.join(ids)})") if ids else None

        changes = of_kind(purged=False)
        is_delete = f"{CHANGE} = '{Change.DELETE}' AS {IS_DELETE}"
        return Recollection(None if changes is None else changes.selectExpr("*", is_delete), of_kind(purged=True))

    def purge(self, selection: Selection, state: LedgerState, sequence: tuple[str, ...], dry_run: bool) -> int:
        """Erase all but the sequence of the selected changes, in every version, and count them."""
        if (stored := self._stored(self._session.spark)) is None:
            return 0
        schema, session = TableSchema.from_spark(stored.schema), self._session
        own_runs = map(literal, sorted(state.entries.keys() - state.foreign_runs) or [""])
        is_own = any_of([f"{OWNER} = {literal(state.table.location)}", f"{RUN_ID} IN ({', '.join(own_runs)})"])
        conditions = [is_own, f"{CHANGE} <> '{Change.PURGED}'"]
        conditions += [] if selection.batch_id is None else [f"{BATCH_ID} = {literal(selection.batch_id)}"]
        conditions += [f"{REMEMBERED_AT} < {timestamp(selection.before)}"] if selection.before else []
        rows = with_current_names(stored.where(all_of(conditions)), self._renames, REMEMBERED_AT)
        current = TableSchema.from_spark(rows.schema)
        rows = rows.selectExpr(*value_columns(current, current.columns), ROW_ID)
        if where := selection.where:
            is_about_these = all(is_among(name, tuple(rows.columns)) for name in columns_in(where))
            rows = rows.where(own_condition("where", where) if is_about_these else "false")
        selected, count = self._parent.materialize(rows.select(ROW_ID))
        if count and not dry_run:
            erased = (
                each
                for name, group in variants(schema).items()
                if not is_among(current_names([name], self._renames)[0], sequence)
                for each in group
            )
            blanks = ", ".join([*(f"{identifier(name)} = NULL" for name in erased), f"{CHANGE} = '{Change.PURGED}'"])
            session.sql(
                f"MERGE INTO {self.address.sql} AS stored USING {session.view(selected)} AS selected "
                f"ON stored.{ROW_ID} = selected.{ROW_ID} WHEN MATCHED THEN UPDATE SET {blanks}"
            )
        if not dry_run:
            self._delete_earlier_versions()
        return count

    def replace_lost(self, damage: Damage | None, newest: DataFrame, attempt: Attempt) -> None:
        """Put one purged change, with this sequence, in the place of what is lost."""
        rows, own = adopt(newest, self._session.spark), _own_columns(f"'{Change.PURGED}'", attempt)
        if damage and damage.is_in_log:
            move_log_aside(self._lakehouse, damage)
            self._create_empty(damage.folder, own)
        # In this order, a repair that is interrupted still finds the damage.
        self._append_values(rows, own)
        if damage and not damage.is_in_log:
            remove_files(self._lakehouse, damage)


def _own_columns(change: str, attempt: Attempt) -> list[str]:
    texts = {RUN_ID: attempt.id, BATCH_ID: attempt.receipt.batch_id, OWNER: attempt.table_location}
    return [
        f"{change} AS {CHANGE}",
        f"uuid() AS {ROW_ID}",
        f"{timestamp(attempt.at)} AS {REMEMBERED_AT}",
        *(f"CAST({'NULL' if text is None else literal(text)} AS STRING) AS {name}" for name, text in texts.items()),
    ]
