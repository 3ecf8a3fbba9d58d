"""Validates a batch and builds its attempt, for both publications and replays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lakegate.checks.planner import tables_consulted
from lakegate.contracts.rules import rules_of
from lakegate.lakehouse.jvm.session import IsolatedSession, adopt
from lakegate.lakehouse.snapshots import Snapshots
from lakegate.publishing.attempt import Attempt
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.publishing.policy import Policy
from lakegate.publishing.supersede import count_moves
from lakegate.publishing.transaction import TableTransaction
from lakegate.publishing.validator import BatchValidator, Guard, Validation
from lakegate.quarantine.schema import State
from lakegate.results import Edge, TableResult

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def validate_batch(
    transaction: TableTransaction,
    session: IsolatedSession,
    draft: Attempt,
    write: WriteStrategy,
    given: DataFrame,
    inputs: Sequence[Edge],
    *,
    usual_rows: Sequence[int] = (),
    guard: Guard | None = None,
) -> tuple[Validation, Attempt]:
    table, definition, now = transaction.table, transaction.definition, transaction.now()
    transaction.target.require_delta(definition)
    contract, rows_in = transaction.metadata.contracts[table], draft.receipt.rows_in
    consulted = [name for name in tables_consulted(rules_of(contract)) if name != table]
    versions = {table: definition.version} if definition else {}
    snapshots = Snapshots(transaction.lakehouse, session, [*versions, *consulted], versions)
    policy = Policy(transaction.metadata, table, write, now.date(), is_replay=draft.run.kind == "replay")
    validator = BatchValidator(session, policy, snapshots, definition, now)
    validation = validator.validate(adopt(given, session.spark), rows_in, usual_rows, guard)

    if validation.is_blocked or validation.effects is None:
        counts, rows = {"blocked": rows_in}, validation.batch
    else:
        counts = {"accepted": rows_in - validation.rejected, "rejected": validation.rejected}
        rows = validation.effects.accepted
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
        scope=None if rows is None else write.scope(rows),
    )
    quarantine_address = None if validation.bad_rows is None else str(transaction.quarantine.address)
    return validation, attempt.with_receipt(checks=tuple(validation.checks), quarantine=quarantine_address, **counts)


def with_moves(attempt: Attempt, moves: DataFrame | None) -> Attempt:
    counted = () if moves is None else count_moves(moves)
    superseded = sum(move.rows for move in counted if move.disposition == State.SUPERSEDED)
    return replace(attempt, moves=counted).with_receipt(superseded=superseded)
