"""Reads and writes one governed table's quarantine with Spark. A writer must hold the governed table's lock."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime
from secrets import token_hex
from typing import TYPE_CHECKING

from lakegate.lakehouse import delta
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.column_changes import Rename
from lakegate.lakehouse.fingerprint import row_text
from lakegate.lakehouse.jvm.delta_state import DeltaState
from lakegate.lakehouse.jvm.session import IsolatedSession, adopt
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.quoting import all_of, any_of, identifier, literal, timestamp
from lakegate.lakehouse.schema import TableSchema
from lakegate.quarantine import schema
from lakegate.quarantine.location import quarantine_address
from lakegate.quarantine.renames import with_current_names
from lakegate.quarantine.schema import NEXT_RUN_ID, NEXT_STATE, OWNER, PURGED_AT, REASONS, ROW_ID, STATE, State
from lakegate.quarantine.value_table import ValueTable
from lakegate.quarantine.view import QuarantineView, RowGroup, groups_query

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_IS_STORED = "_lakegate_is_stored"


class Quarantine(ValueTable):
    def __init__(
        self,
        lakehouse: Lakehouse,
        session: IsolatedSession,
        table: str,
        location: str | None = None,
        address: Address | None = None,
        renames: Sequence[Rename] = (),
    ) -> None:
        """`location` is the governed table's. Without it, only rows in the state `copied` are read and written."""
        super().__init__(lakehouse, session, address or quarantine_address(lakehouse.resolver, table))
        self._renames = renames
        self._view = QuarantineView(location, lakehouse.resolver.environment_name)
        self.name = schema.quarantine_name(table)

    def rows(self, session: SparkSession | None = None, view: QuarantineView | None = None) -> DataFrame | None:
        """The governed table's rows under its columns' current names, or None if nothing was ever quarantined."""
        if (stored := self.all_rows(session)) is None:
            return None
        view = view or self._view
        corrected = view.corrected_columns(literal)
        columns = (f"{corrected[name]} AS {name}" if name in corrected else identifier(name) for name in stored.columns)
        own = stored.where(view.is_own(literal))
        return with_current_names(own.selectExpr(*columns) if corrected else own, self._renames, schema.QUARANTINED_AT)

    def groups(self) -> list[RowGroup]:
        """Count the rejected rows in groups, for every table that shares this quarantine."""
        if (stored := self.all_rows()) is None:
            return []
        return [RowGroup(*row) for row in self._parent.sql(groups_query(self._parent.view(stored))).collect()]

    def identity(self) -> str | None:
        """A value that changes with every commit to the quarantine."""
        stored = self._stored(self._parent.spark)
        state = None if stored is None else DeltaState.behind(stored)
        return state.identity if state else None

    def copy(self, bad_rows: DataFrame, run_id: str, batch_id: str | None, at: datetime) -> None:
        """Store bad rows as copies, except those that an earlier run has copied."""
        rows = self._with_ids(bad_rows, batch_id)
        if (stored := self.rows(self._session.spark)) is not None:
            rows = rows.join(stored.select(ROW_ID), ROW_ID, "left_anti")
        self._append(rows, State.COPIED, run_id, batch_id, at)

    def copy_more(
        self, bad_rows: DataFrame, earlier_rows: Callable[[], DataFrame | None], run_id: str, at: datetime
    ) -> bool:
        """Copy those of the bad rows in some files that are new. If that cannot be told, copy none and return False.

        A row that equals a stored one is that row if `earlier_rows`, which these files replace, had it as often.
        Otherwise only the full set of bad rows can show how many identical ones there are.
        """
        rows = self._with_ids(bad_rows, None)
        if (stored := self.rows(self._session.spark)) is not None:
            ids = stored.selectExpr(ROW_ID, f"true AS {_IS_STORED}")
            flagged = self._parent.materialize(rows.join(ids, ROW_ID, "left")).frame
            rows = flagged.where(f"{_IS_STORED} IS NULL").drop(_IS_STORED)
            known = flagged.where(_IS_STORED)
            if not known.isEmpty() and not _were_all_in(self._session, flagged, known, earlier_rows()):
                return False
        if not rows.isEmpty():
            self._append(rows, State.COPIED, run_id, None, at)
        return True

    def stage_rejects(self, bad_rows: DataFrame, run_id: str, batch_id: str | None, at: datetime) -> None:
        """Write rejected rows as pending. They become held when the attempt is applied."""
        row_id = f"concat({literal(run_id)}, '-', monotonically_increasing_id()) AS {ROW_ID}"
        self._append(adopt(bad_rows, self._session.spark).selectExpr("*", row_id), State.PENDING, run_id, batch_id, at)

    def stage_moves(self, moves: DataFrame, run_id: str) -> None:
        """Stage the `NEXT_STATE` that each row, identified by `ROW_ID`, takes when the attempt is applied."""
        self._add_new_columns()
        self._session.sql(
            f"MERGE INTO {self.address.sql} AS stored USING {self._session.view(moves)} AS moved "
            f"ON stored.{ROW_ID} = moved.{ROW_ID} AND stored.{schema.RUN_ID} = moved.{schema.RUN_ID} "
            f"WHEN MATCHED THEN UPDATE SET {NEXT_STATE} = moved.{NEXT_STATE}, {NEXT_RUN_ID} = {literal(run_id)}"
        )

    def apply(self, run_id: str, by: str, at: datetime, reason: str) -> None:
        """Apply what an attempt staged, in one commit. It is idempotent."""
        superseded = literal(schema.SUPERSEDED_REASON)
        disposition = {
            schema.DISPOSED_RUN_ID: literal(run_id),
            schema.DISPOSED_BY: literal(by),
            schema.DISPOSED_AT: timestamp(at),
            schema.DISPOSED_FOR: f"if({NEXT_STATE} = '{State.SUPERSEDED}', {superseded}, {literal(reason)})",
        }
        changes = {name: f"if({STATE} = '{State.PENDING}', NULL, {value})" for name, value in disposition.items()}
        changes |= {STATE: NEXT_STATE, NEXT_STATE: "NULL", NEXT_RUN_ID: "NULL", OWNER: _text(self._view.location)}
        self._update(changes, _staged_by(run_id))

    def withdraw(self, run_id: str) -> None:
        """Undo what an attempt staged. Its rejected rows are deleted too, since the producer still has the batch."""
        if self._lakehouse.exists(self.address):
            pending = all_of([_staged_by(run_id), f"{STATE} = '{State.PENDING}'"])
            self._session.sql(f"DELETE FROM {self.address.sql} WHERE {pending}")
            self._update({NEXT_STATE: "NULL", NEXT_RUN_ID: "NULL"}, _staged_by(run_id))

    def correct(self, view: QuarantineView) -> None:
        if not view.is_as_stored:
            self._update(view.corrected_columns(literal), view.is_outdated(literal))

    def erase(self, run_id: str, at: datetime) -> None:
        """Blank the values of the rows that an attempt staged, and delete the files of every earlier version."""
        if (stored := self._stored(self._session.spark)) is None:
            return
        names = TableSchema.from_spark(stored.schema).without_reserved().columns
        blanks = dict.fromkeys([*map(identifier, names), NEXT_STATE, NEXT_RUN_ID], "NULL")
        # A copy's id is a hash of its values, from which they could be guessed. Format 1 left those ids in place.
        unguessable = f"concat('purged-', left(sha2(concat('{token_hex()}', {ROW_ID}), 256), 32))"
        blanks[ROW_ID] = f"if({STATE} = '{State.COPIED}', {unguessable}, {ROW_ID})"
        guessable = f"{PURGED_AT} IS NOT NULL AND {STATE} = '{State.COPIED}' AND {ROW_ID} NOT LIKE 'purged-%'"
        blanks[PURGED_AT] = f"coalesce({PURGED_AT}, {timestamp(at)})"
        self._update(blanks, any_of([_staged_by(run_id), guessable]))
        self._delete_earlier_versions()

    def create_empty(self, folder: str) -> None:
        self._create_empty(folder, [f"CAST(NULL AS {kind}) AS {name}" for name, kind in schema.OWN_COLUMNS.items()])

    def all_rows(self, session: SparkSession | None = None) -> DataFrame | None:
        """The rows as they are stored, for every table that shares this quarantine."""
        if (stored := self._stored(session or self._parent.spark)) is None:
            return None
        missing = [f"CAST(NULL AS {kind}) AS {name}" for name, kind in _missing_columns(stored).items()]
        return stored.selectExpr("*", *missing) if missing else stored

    def import_rows(self, rows: DataFrame) -> None:
        """Append another quarantine's rows unchanged."""
        self._write(adopt(rows, self._session.spark), {name: name for name in schema.OWN_COLUMNS})

    def delete(self, view: QuarantineView) -> None:
        """Remove one table's rows permanently, and the quarantine itself if it has no others."""
        stored, is_own = self.all_rows(), view.is_own(literal)
        if self.address.path and stored is not None and stored.where(f"({is_own}) IS NOT TRUE").isEmpty():
            self._lakehouse.files.delete_folder(self.address.path)
            return
        self._add_new_columns()
        self._session.sql(f"DELETE FROM {self.address.sql} WHERE {is_own}")
        self._delete_earlier_versions()

    def _add_new_columns(self) -> None:
        if missing := _missing_columns(delta.read(self._session.spark, self.address)):
            columns = ", ".join(f"{name} {kind}" for name, kind in missing.items())
            self._session.sql(f"ALTER TABLE {self.address.sql} ADD COLUMNS ({columns})")

    def _update(self, changes: dict[str, str], where: str) -> None:
        if self._lakehouse.exists(self.address):
            self._add_new_columns()
            assignments = ", ".join(f"{name} = {value}" for name, value in changes.items())
            self._session.sql(f"UPDATE {self.address.sql} SET {assignments} WHERE {where}")

    def _with_ids(self, bad_rows: DataFrame, batch_id: str | None) -> DataFrame:
        rows = adopt(bad_rows, self._session.spark)
        values = [name for name in rows.columns if name != REASONS]
        schema.refuse_reserved(values)
        content = f"sha2(concat({literal(batch_id or '')}, {row_text(values)}), 256)"
        # Identical rows get different ids, through a row number that is the same on every run.
        number = f"row_number() OVER (PARTITION BY {ROW_ID} ORDER BY 1)"
        rows = rows.selectExpr("*", f"left({content}, 32) AS {ROW_ID}")
        return rows.selectExpr(*map(identifier, values), REASONS, f"concat({ROW_ID}, '-', {number}) AS {ROW_ID}")

    def _append(self, rows: DataFrame, state: State, run_id: str, batch_id: str | None, at: datetime) -> None:
        fields = {
            ROW_ID: ROW_ID,
            REASONS: REASONS,
            schema.RUN_ID: literal(run_id),
            STATE: literal(state),
            schema.BATCH_ID: _text(batch_id),
            schema.QUARANTINED_AT: timestamp(at),
            OWNER: _text(self._view.owner_of_copies),
        }
        if state is State.PENDING:
            fields |= {NEXT_STATE: literal(State.HELD), NEXT_RUN_ID: literal(run_id), OWNER: _text(self._view.location)}
        self._write(rows, fields)

    def _write(self, rows: DataFrame, fields: dict[str, str]) -> None:
        own = [f"CAST({fields.get(name, 'NULL')} AS {kind}) AS {name}" for name, kind in schema.OWN_COLUMNS.items()]
        self._append_values(rows, own)


def _were_all_in(session: IsolatedSession, rows: DataFrame, known: DataFrame, earlier: DataFrame | None) -> bool:
    """Whether no row of `known` is in `rows` more often than in `earlier`."""
    if earlier is None:
        return False
    columns = TableSchema.from_spark(rows.schema).without_reserved().columns
    # Hashing the values is several times quicker than making text of them, but Spark does not hash every type.
    hashed = f"xxhash64({', '.join(['0', *(identifier(name) for name, kind in columns.items() if not kind.children)])})"
    alike = f"{hashed} IN (SELECT {hashed} FROM {session.view(known)})"
    both = " UNION ALL ".join(
        f"SELECT {row_text(columns)} AS content, {change} AS change FROM {session.view(frame)} WHERE {alike}"
        for change, frame in ((1, rows), (-1, earlier))
    )
    try:
        return session.sql(f"SELECT 1 FROM ({both}) GROUP BY content HAVING sum(change) > 0").isEmpty()
    except Exception:  # VACUUM may have deleted the files that were removed.
        return False


def _missing_columns(stored: DataFrame) -> dict[str, str]:
    return {name: kind for name, kind in schema.ADDED_SINCE_FORMAT_1.items() if name not in stored.columns}


def _staged_by(run_id: str) -> str:
    return f"{NEXT_RUN_ID} = {literal(run_id)}"


def _text(value: str | None) -> str:
    return "NULL" if value is None else literal(value)
