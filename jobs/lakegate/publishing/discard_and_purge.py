"""Discards held rows and blocked batches, and purges the values of quarantined rows."""

from functools import partial

from msgspec.structs import replace

from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.publishing.attempt import Attempt, AttemptKind
from lakegate.publishing.commit_protocol import CommitProtocol
from lakegate.publishing.history import WHOLE_TABLE
from lakegate.publishing.quarantine_corrections import own_groups
from lakegate.publishing.supersede import count_moves
from lakegate.publishing.transaction import TableTransaction
from lakegate.quarantine.query import Selection, select_rows
from lakegate.quarantine.schema import NEXT_STATE, PURGED, ROW_ID, RUN_ID, State
from lakegate.results import Run
from lakegate.results.receipt import Disposal, Receipt


def dispose(
    transaction: TableTransaction, selection: Selection, *, run: Run, by: str, reason: str, dry_run: bool
) -> Disposal:
    """Discard or purge, as the run's kind says."""
    receipt = Receipt(run_id=run.run_id, table=transaction.table, batch_id=selection.batch_id, dry_run=dry_run)
    protocol = CommitProtocol(transaction)
    return protocol.run(partial(_dispose, protocol, selection), Attempt(run=run, receipt=receipt, by=by, reason=reason))


def _dispose(protocol: CommitProtocol, selection: Selection, draft: Attempt) -> Disposal:
    transaction, is_purge, dry_run = protocol.transaction, draft.run.kind == AttemptKind.PURGE, draft.receipt.dry_run
    open_batches = {entry.batch_id for entry in transaction.state.open_batches()}
    abandons_batch = not is_purge and selection.where is None and selection.batch_id in open_batches
    with redact_errors(f"{draft.run.kind} rows of {transaction.table}"):
        moves, count = None, 0
        if (quarantined := transaction.quarantine.rows(view=transaction.view)) is not None:
            next_state = f"'{PURGED if is_purge else State.DISCARDED}' AS {NEXT_STATE}"
            moves, count = transaction.session.materialize(
                select_rows(quarantined, selection).selectExpr(ROW_ID, RUN_ID, next_state)
            )
        if is_purge and not dry_run:
            # Also delete the rejected rows of attempts that never committed. Their producers still have them.
            for group in own_groups(transaction.state, transaction.groups):
                if group.state == State.PENDING:
                    transaction.quarantine.withdraw(group.origin)
            if not count:
                transaction.quarantine.erase(draft.id, draft.at)
        remembered = _purge_remembered(transaction, selection, dry_run) if is_purge else 0
        if (count or remembered or abandons_batch) and not dry_run:
            moves = moves if count else None
            counted = () if moves is None else count_moves(moves)
            protocol.dispose(
                replace(transaction.begin(draft), moves=counted, scope=WHOLE_TABLE if abandons_batch else None), moves
            )
    return Disposal(
        run_id=draft.id,
        table=transaction.table,
        rows=count,
        remembered_changes=remembered,
        gave_up_batch=abandons_batch,
        dry_run=dry_run,
    )


def _purge_remembered(transaction: TableTransaction, selection: Selection, dry_run: bool) -> int:
    delivery = transaction.metadata.contracts[transaction.table].delivery
    sequence = (*delivery.sequence_by, *delivery.history_columns[:1])
    return transaction.remembered.purge(selection, transaction.state, sequence, dry_run)
