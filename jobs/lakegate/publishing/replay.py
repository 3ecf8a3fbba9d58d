"""Replays held rows: validates them against the current contract, after an optional fix, and publishes them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lakegate.contracts.delivery import CHANGE_MODES, WriteMode, is_among
from lakegate.errors import UsageError
from lakegate.lakehouse.jvm.session import IsolatedSession, adopt
from lakegate.lakehouse.quoting import all_of, identifier, literal
from lakegate.lakehouse.schema import TableSchema
from lakegate.lakehouse.spark_errors import redact_errors, redact_spark_errors
from lakegate.publishing.attempt import CUSTOM, Attempt, builtin_check
from lakegate.publishing.batch_columns import POSITION
from lakegate.publishing.batch_verdict import validate_batch, with_changes
from lakegate.publishing.commit_protocol import CommitProtocol, PendingCommit
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.publishing.modes.custom import WriteFunction
from lakegate.publishing.modes.overwrite_partitions import PARTITION_KEPT
from lakegate.publishing.modes.selection import plan_write
from lakegate.publishing.publish import require_batch
from lakegate.publishing.replay_guard import MAY_UPDATE, ReplayGuard
from lakegate.publishing.supersede import HeldRows
from lakegate.publishing.transaction import TableTransaction
from lakegate.quarantine import schema
from lakegate.quarantine.query import Selection, filled_columns, select_rows
from lakegate.quarantine.schema import QUARANTINED_AT, REASONS, ROW_ID, RUN_ID
from lakegate.results import CheckResult, Edge, Run, Status
from lakegate.results.receipt import NO_ROW_CHANGED, PublicationBlocked, Receipt
from lakegate.wording import counted

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Fix = Callable[["DataFrame"], "DataFrame"]
_SCHEMA_ADVICE = (
    "A replay changes no column of the table. Change the table with lake.apply_schema(), or have `fix` cast, rename "
    "or drop a column."
)


def replay(
    transaction: TableTransaction,
    selection: Selection,
    *,
    fix: Fix | None,
    function: WriteFunction | None,
    force: bool,
    run: Run,
    by: str,
    reason: str,
    dry_run: bool,
) -> Receipt:
    empty = Receipt(
        run_id=run.run_id, table=transaction.table, batch_id=selection.batch_id, dry_run=dry_run, **NO_ROW_CHANGED
    )
    protocol = CommitProtocol(transaction)
    draft = Attempt(run=run, receipt=empty, by=by, reason=reason)
    receipt = protocol.run(_Replay(protocol, transaction, selection, fix, function, force).run, draft)
    # Rows that stay held are no error. A check with no verdict is, and so are columns that do not fit.
    mismatches = any(check.status.blocks and check.kind in ("schema", "type") for check in receipt.checks)
    if receipt.status is Status.ERROR or mismatches or (receipt.status.blocks and receipt.accepted):
        raise PublicationBlocked(receipt, _SCHEMA_ADVICE if mismatches else None, again="replay again")
    return receipt


@dataclass(frozen=True)
class _Replay:
    protocol: CommitProtocol
    transaction: TableTransaction
    selection: Selection
    fix: Fix | None
    function: WriteFunction | None
    force: bool

    def run(self, draft: Attempt) -> Receipt:
        transaction, table = self.transaction, self.transaction.table
        with transaction.session.fork() as session:
            with redact_errors(f"read the held rows of {table}"):
                if (quarantined := transaction.quarantine.rows(session.spark, transaction.view)) is None:
                    return draft.receipt
                held, rows_in = session.materialize(select_rows(quarantined, self.selection))
                entries, warnings = transaction.state.entries, []
                if not self.force and any(each.mode == WriteMode.OVERWRITE_PARTITIONS for each in entries.values()):
                    selected = rows_in
                    held, rows_in = session.materialize(
                        held.where(f"NOT array_contains({REASONS}, '{PARTITION_KEPT}')")
                    )
                    warnings = [_kept_partition_warning(selected - rows_in)] if rows_in < selected else []
                if not rows_in:
                    return draft.with_checks(*warnings).receipt
                origins = {run_id for (run_id,) in held.select(RUN_ID).distinct().collect()}
                modes = {run_id: entries[run_id].mode for run_id in origins & entries.keys()}
                write = self._write_for(set(modes.values())).into(transaction.definition)
                rows = held.selectExpr(*self._value_columns(held, write), *schema.CORE_COLUMNS)
            if self.fix:
                rows = self._fixed(session, rows, rows_in, self.fix)

            with redact_errors(f"check the held rows of {table}"):
                merged = [
                    run_id for run_id, mode in modes.items() if mode in CHANGE_MODES or write.mode == WriteMode.SCD2
                ]
                given, guard = _with_origins(session, rows, held, write, merged), None
                if write.merge_key and transaction.definition:
                    guard = ReplayGuard(transaction, session, transaction.definition, write, origins, self.force)
                inputs = [Edge(source=transaction.quarantine.name, how="observed")]
                draft = draft.with_receipt(rows_in=rows_in)
                validation, attempt = validate_batch(
                    transaction, session, draft, write, given, inputs, guard, self.force
                )
                attempt = attempt.with_checks(*warnings)
                if not attempt.receipt.accepted or (effects := validation.effects) is None:
                    self.protocol.block(attempt)
                    return attempt.receipt
                moves = HeldRows(session, quarantined, validation.alignment, write).moved_by_replay(effects)
                moves, changes = session.materialize(moves).frame, validation.row_changes()
                attempt = with_changes(attempt, changes, moves)
            return self.protocol.commit(PendingCommit(attempt=attempt, changes=changes, rejects=None, moves=moves))

    def _write_for(self, modes: set[str | None]) -> WriteStrategy:
        contract, sessions = (
            self.transaction.metadata.contracts[self.transaction.table],
            (self.transaction.lakehouse.spark,),
        )
        if self.function or contract.delivery.mode is WriteMode.SCD2:
            return plan_write(contract, None, sessions, function=self.function)
        if CUSTOM in modes:
            raise UsageError("These rows were published with write=, so replay them with lake.replay(..., write=) too.")
        # The rows that an overwrite rejected are appended to what it wrote.
        merges = contract.primary_key and not modes.isdisjoint(CHANGE_MODES)
        return plan_write(contract, WriteMode.MERGE if merges else WriteMode.APPEND, sessions)

    def _value_columns(self, held: DataFrame, write: WriteStrategy) -> list[str]:
        """The table's columns, null where the rows are older than the column, and any other that holds a value."""
        own = TableSchema.from_spark(held.schema).without_reserved()
        if (table := self.transaction.definition) is None:
            return list(map(identifier, own.columns))
        delivery = self.transaction.metadata.contracts[self.transaction.table].delivery
        optional = {name.lower() for name in (*table.identities, *table.defaults)}
        control = [name for name in own.columns if delivery.is_control(name) and write.merge_key]
        history = tuple(name for name in delivery.history_columns if not is_among(name, write.sequence_by))
        unsure = [name for name in own.columns if table.schema.type_of(name) is None or name.lower() in optional]
        others = dict.fromkeys([*control, *filled_columns(held, unsure)])
        # A fix may change what a column is generated from, so Delta works it out again.
        return [
            identifier(name) if own.type_of(name) else f"CAST(NULL AS {data_type}) AS {identifier(name)}"
            for name, data_type in table.schema.columns.items()
            if (own.type_of(name) or write.mode != CUSTOM) and name.lower() not in optional
            if name not in table.generated or write.mode == CUSTOM
            if not is_among(name, (*history, *control))
        ] + list(map(identifier, others))

    def _fixed(self, session: IsolatedSession, rows: DataFrame, rows_in: int, fix: Fix) -> DataFrame:
        with redact_spark_errors("apply the fix"):
            fixed = fix(adopt(rows, self.transaction.lakehouse.spark))
            if ROW_ID not in getattr(fixed, "columns", ()):
                raise UsageError(f"fix must return a DataFrame that still has the column {ROW_ID}.")
            fixed = fixed.drop(*(name for name in schema.CORE_COLUMNS if name != ROW_ID))
            require_batch(fixed.drop(ROW_ID))
            fixed, returned = session.materialize(fixed)
            fixed = adopt(fixed, session.spark)
            kept = fixed.select(ROW_ID).intersect(rows.select(ROW_ID)).count()
        if not rows_in == kept == returned:
            raise UsageError(
                f"fix must return each {ROW_ID} once, but dropped {rows_in - kept:,} of {rows_in:,} rows and repeated "
                f"or added {returned - kept:,}. Nothing was replayed. Leave rows out with where=, or discard them."
            )
        return fixed


def _kept_partition_warning(rows: int) -> CheckResult:
    message = (
        f"{counted(rows, 'held row')} left out, whose partition was never replaced. Publish the corrected batch with "
        "supersede=True, or pass force=True to add to the rows that are there"
    )
    return builtin_check(PARTITION_KEPT, message, Status.WARNED, bad_rows=rows)


def _with_origins(
    session: IsolatedSession, rows: DataFrame, held: DataFrame, write: WriteStrategy, merged: list[str]
) -> DataFrame:
    """Add each row's origin, and whether it may update its key. Newer data supersedes only the key before a fix."""
    values, before = (TableSchema.from_spark(frame.schema).without_reserved() for frame in (rows, held))
    comparable = all(values.type_of(column) and before.type_of(column) for column in write.key)
    kept_key = write.same_key("new", "old") if comparable else "false"
    was_merged = f"old.{RUN_ID} IN ({', '.join(map(literal, merged))})" if merged else "false"
    may_update = all_of([was_merged, None if write.sequence_by else kept_key])
    return session.sql(
        f"SELECT {', '.join(f'new.{identifier(name)}' for name in values.columns)}, "
        f"old.{ROW_ID} AS {POSITION}, "
        f"old.{ROW_ID}, old.{RUN_ID}, old.{QUARANTINED_AT}, ({may_update}) IS TRUE AS {MAY_UPDATE} "
        f"FROM {session.view(rows)} AS new JOIN {session.view(held)} AS old ON new.{ROW_ID} = old.{ROW_ID}"
    )
