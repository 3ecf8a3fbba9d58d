"""Validates a batch and builds its attempt, for both publications and replays."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lakegate.checks.incremental.cache import MetricCacheFile
from lakegate.checks.planner import tables_consulted
from lakegate.contracts.rules import rules_of
from lakegate.lakehouse.jvm.session import IsolatedSession, adopt
from lakegate.lakehouse.snapshots import Snapshots
from lakegate.publishing.appended_metrics import CachedTable
from lakegate.publishing.attempt import Attempt, AttemptKind
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.publishing.policy import Policy
from lakegate.publishing.preview import RowChanges
from lakegate.publishing.supersede import count_moves
from lakegate.publishing.transaction import TableTransaction
from lakegate.publishing.validator import BatchValidator, Guard, Validation
from lakegate.quarantine.schema import State
from lakegate.results import Edge, TableResult
from lakegate.results.receipt import NO_ROW_CHANGED

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def validate_batch(
    transaction: TableTransaction,
    session: IsolatedSession,
    draft: Attempt,
    write: WriteStrategy,
    given: DataFrame,
    inputs: Sequence[Edge],
    guard: Guard | None = None,
    is_forced: bool = False,
) -> tuple[Validation, Attempt]:
    table, contract, rows_in = (
        transaction.table,
        transaction.metadata.contracts[transaction.table],
        draft.receipt.rows_in,
    )
    consulted = [name for name in tables_consulted(rules_of(contract)) if name != table]
    is_replay = draft.run.kind == AttemptKind.REPLAY
    validator, snapshots = validator_for(
        transaction, session, write, consulted, is_replay, is_forced, dry_run=draft.receipt.dry_run
    )
    validator = dataclasses.replace(validator, batch_id=draft.receipt.batch_id)
    validation = validator.validate(adopt(given, session.spark), rows_in, guard)

    if validation.is_blocked or validation.effects is None:
        counts, rows = {"blocked": rows_in}, validation.preview.batch if validation.preview else None
    else:
        counts, rows = {"accepted": validation.accepted, "rejected": validation.rejected}, validation.effects.accepted
    result = TableResult(
        table=table,
        contract_version=contract.version,
        contract_hash=contract.hash,
        owner=contract.owner,
        rows=rows_in,
        inputs=(*inputs, *(each.edge("consulted") for each in snapshots.available(consulted))),
    )
    attempt = replace(
        transaction.begin(draft),
        run=replace(draft.run, tables=(result,)),
        mode=write.mode,
        measurements=validation.measurements,
        scope=None if rows is None else write.scope(rows),
    )
    is_stored = validation.bad_rows is not None and not draft.receipt.dry_run
    quarantine = str(transaction.quarantine.address) if is_stored else None
    return validation, attempt.with_receipt(
        checks=tuple(validation.checks), quarantine=quarantine, **counts, **NO_ROW_CHANGED
    )


def validator_for(
    transaction: TableTransaction,
    session: IsolatedSession,
    write: WriteStrategy,
    consulted: list[str],
    is_replay: bool = False,
    is_forced: bool = False,
    *,
    dry_run: bool,
) -> tuple[BatchValidator, Snapshots]:
    """For the version of the table that the transaction has read, and the `consulted` tables as they are now."""
    table, definition, now = transaction.table, transaction.definition, transaction.now()
    transaction.target.require_delta(definition)
    versions = {table: definition.version} if definition else {}
    snapshots = Snapshots(transaction.lakehouse, session, [*versions, *consulted], versions, may_cache=not dry_run)
    large_table = None
    if definition and (state := snapshots[table].state) and not state.is_small:
        cache = MetricCacheFile(transaction.lakehouse, table, for_publish=True)
        large_table = CachedTable(snapshots[table], cache, saves_cache=not dry_run)
    validator = BatchValidator(
        session=session,
        policy=Policy(transaction.metadata, table, write, now.date(), is_replay, is_forced),
        now=now,
        source=snapshots.source,
        definition=definition,
        table=session.spark.table(snapshots[table].view) if definition else None,
        large_table=large_table,
        history=transaction.run_history(),
        recall=transaction.recall,
    )
    return validator, snapshots


def with_changes(attempt: Attempt, changes: RowChanges, moves: DataFrame | None) -> Attempt:
    """The attempt with what it does to the table's rows, and to the held ones."""
    counted = () if moves is None else count_moves(moves)
    return replace(
        attempt,
        moves=counted,
        rows_written=changes.written,
        has_remembered=attempt.has_remembered or changes.remembered is not None,
    ).with_receipt(
        superseded=sum(move.rows for move in counted if move.disposition == State.SUPERSEDED),
        inserted=changes.inserted,
        updated=changes.updated,
        deleted=changes.deleted,
    )
