"""Publishes a batch: materializes it once, recognises a retry, and otherwise validates and commits it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, get_args

from msgspec.structs import replace

from lakegate.contracts.delivery import WriteMode
from lakegate.errors import UsageError
from lakegate.lakehouse.jvm.plan_inputs import require_unchanged_files
from lakegate.lakehouse.jvm.session import IsolatedSession, adopt
from lakegate.lakehouse.jvm.volatile_columns import volatile_columns
from lakegate.lakehouse.parallel import meanwhile
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.publishing.attempt import Attempt, builtin_check
from lakegate.publishing.batch_columns import POSITION
from lakegate.publishing.batch_verdict import validate_batch, with_changes
from lakegate.publishing.commit_protocol import CommitProtocol, PendingCommit
from lakegate.publishing.local_frames import as_batch
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.publishing.modes.overwrite_partitions import PARTITION_KEPT, OverwritePartitions
from lakegate.publishing.preview import Effects
from lakegate.publishing.retries import MaterializedBatch, Presence, earlier_publication
from lakegate.publishing.supersede import HeldRows
from lakegate.publishing.transaction import TableTransaction
from lakegate.publishing.validator import Validation
from lakegate.quarantine.schema import REASONS, refuse_repeated, refuse_reserved
from lakegate.results import Edge, Run, Status
from lakegate.results.receipt import PublicationBlocked, Receipt

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def publish(
    transaction: TableTransaction,
    rows: Any,
    write: WriteStrategy,
    *,
    run: Run,
    by: str,
    batch_id: str | None,
    supersede: bool,
    assume: Presence | None,
    dry_run: bool,
    inputs_of: Callable[[DataFrame], list[Edge]],
) -> Receipt:
    if supersede and (batch_id is None or write.mode == WriteMode.APPEND):
        raise UsageError(
            "supersede=True needs a batch_id, and a mode that replaces rows: an append cannot be taken back."
        )
    if assume not in (None, *get_args(Presence)):
        raise UsageError('assume is "present" or "absent".')
    contract = transaction.metadata.contracts[transaction.table]
    frame, write, unconverted = as_batch(transaction.session, rows, contract, write, transaction.target.schema)
    require_batch(frame)
    with redact_errors("evaluate the batch"):
        # A plan of our own is made now, as `df.write` would, and then tells which versions were read.
        planned = frame.selectExpr("*", f"monotonically_increasing_id() AS {POSITION}")
        given, rows_in = transaction.session.materialize(planned)
        require_unchanged_files(planned)
        volatile = () if batch_id is None else _volatile(transaction, frame)
        batch = MaterializedBatch(adopt(given, transaction.session.spark), rows_in, volatile, unconverted)
        draft = Attempt(
            run=run,
            receipt=Receipt(
                run_id=run.run_id, table=transaction.table, batch_id=batch_id, rows_in=rows_in, dry_run=dry_run
            ),
            by=by,
            content_hash=None if batch_id is None else batch.hash_without(volatile),
            volatile_columns=volatile,
        )
        inputs = inputs_of(planned)

    protocol = CommitProtocol(transaction)
    receipt = protocol.run(_Publication(protocol, batch, write, inputs, supersede, assume).run, draft)
    if receipt.status.blocks:
        raise PublicationBlocked(receipt)
    return receipt


def require_batch(frame: DataFrame) -> None:
    if frame.isStreaming:
        raise UsageError("A stream is published from foreachBatch: lake.publish(batch, table, batch_id=batch_id).")
    refuse_reserved(frame.columns)
    refuse_repeated(frame.columns)


@dataclass(frozen=True)
class _Publication:
    protocol: CommitProtocol
    batch: MaterializedBatch
    write: WriteStrategy
    inputs: list[Edge]
    supersede: bool
    assume: Presence | None

    def run(self, draft: Attempt) -> Receipt:
        transaction, batch = self.protocol.transaction, self.batch
        with redact_errors(f"look for the batch in {transaction.table}"):
            earlier = earlier_publication(transaction, draft.receipt.batch_id)
            if earlier and not self.supersede:
                if receipt := earlier.receipt_for(batch, draft.content_hash or "", self.write, self.assume):
                    return replace(receipt, dry_run=draft.receipt.dry_run)
                earlier = None

        write = self.write.into(transaction.definition)
        with transaction.session.fork() as session:
            prepare = transaction.target.prepare if transaction.definition and not draft.receipt.dry_run else None
            with redact_errors(f"check the batch for {transaction.table}"), meanwhile(session.spark, prepare):
                validation, attempt = validate_batch(transaction, session, draft, write, batch.frame, self.inputs)
                if validation.is_blocked or (effects := validation.effects) is None:
                    self.protocol.block(attempt, validation.bad_rows)
                    return attempt.receipt
                rejects, attempt = self._rejects(session, write, validation, effects, attempt)
                moves = self._moves(session, draft, write, validation, effects)
                changes = validation.row_changes()
                attempt = replace(
                    with_changes(attempt, changes, moves),
                    columns=tuple(batch.frame.drop(POSITION).columns) if validation.rejected else None,
                ).with_checks(*(earlier.leftovers(write, effects) if earlier else ()))
            return self.protocol.commit(PendingCommit(attempt=attempt, changes=changes, rejects=rejects, moves=moves))

    def _rejects(
        self, session: IsolatedSession, write: WriteStrategy, validation: Validation, effects: Effects, attempt: Attempt
    ) -> tuple[DataFrame | None, Attempt]:
        transaction, rejects = self.protocol.transaction, validation.bad_rows
        if not isinstance(write, OverwritePartitions) or rejects is None or transaction.definition is None:
            return rejects, attempt
        if not set(map(str.lower, write.partition_by)) <= set(map(str.lower, rejects.columns)):
            return rejects, attempt
        table = transaction.target.read(transaction.definition.version)
        rejects = write.mark_kept_partitions(session, rejects, effects.accepted, table)
        if count := rejects.where(f"array_contains({REASONS}, '{PARTITION_KEPT}')").count():
            message = (
                f"a partition keeps its earlier rows, as all the batch's rows for it were rejected ({count:,} in all). "
                "To replace them, publish the corrected batch with supersede=True"
            )
            attempt = attempt.with_checks(builtin_check(PARTITION_KEPT, message, Status.WARNED, bad_rows=count))
        return rejects, attempt

    def _moves(
        self, session: IsolatedSession, draft: Attempt, write: WriteStrategy, validation: Validation, effects: Effects
    ) -> DataFrame | None:
        transaction = self.protocol.transaction
        if (quarantined := transaction.quarantine.rows(session.spark, transaction.view)) is None:
            return None
        held = HeldRows(session, quarantined, validation.alignment, write)
        moves, count = session.materialize(held.moved_by_publication(effects, draft.receipt.batch_id))
        return moves if count else None


def _volatile(transaction: TableTransaction, frame: DataFrame) -> tuple[str, ...]:
    listed = transaction.metadata.contracts[transaction.table].delivery.volatile_columns
    names = {name.lower() for name in (*listed, *volatile_columns(frame))}
    return tuple(sorted(names.intersection(map(str.lower, frame.columns))))
