"""The commit protocol, for every change to a table or its quarantine.

Record the intent; stage the changes to the quarantine, and write any remembered changes; commit to the table; then
apply the staged changes and close the attempt. After a crash at any point, the commit metadata in the table's history
shows whether it committed.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from operator import call
from typing import TYPE_CHECKING, Literal, NoReturn, TypeVar
from uuid import uuid4

from msgspec.structs import replace

from lakegate.errors import LakegateError
from lakegate.lakehouse import delta
from lakegate.lakehouse.parallel import parallel_map
from lakegate.lakehouse.spark_errors import describe, redact_errors, redact_spark_errors
from lakegate.publishing.attempt import CUSTOM, Attempt, AttemptKind, AttemptStep, builtin_check
from lakegate.publishing.ledger_state import CommitState
from lakegate.publishing.modes.base import Destination
from lakegate.publishing.own_commits import OwnCommits
from lakegate.publishing.post_commit_checks import check_after_commit
from lakegate.publishing.preview import RowChanges
from lakegate.publishing.transaction import TableTransaction
from lakegate.results import Status
from lakegate.results.receipt import PublicationBlocked, PublicationUnknown, PublicationUnsettled, Receipt

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Assumption = Literal["committed", "aborted"]
Result = TypeVar("Result")
MAX_TRIES = 5


class TableChanged(Exception):
    """Another writer committed first, so the batch must be validated again."""


@dataclass(frozen=True, kw_only=True)
class PendingCommit:
    """A validated batch: the rows for the table, and what the quarantine gains and loses if they are committed."""

    attempt: Attempt
    changes: RowChanges
    rejects: DataFrame | None
    moves: DataFrame | None


class CommitProtocol:
    def __init__(self, transaction: TableTransaction) -> None:
        self.transaction = transaction

    def run(self, step: Callable[[Attempt], Result], draft: Attempt) -> Result:
        """Run a step under the table lock, after recovery. If the table changes meanwhile, retry under a new run id."""
        transaction = self.transaction
        if draft.receipt.dry_run:
            with transaction.unlocked():
                transaction.read()
                return step(draft)
        with transaction.locked():
            for tries in range(MAX_TRIES):
                self.recover(draft.receipt.batch_id, may_be_routine=draft.run.kind == AttemptKind.PUBLISH)
                with suppress(TableChanged):
                    return step(draft.with_id(str(uuid4())) if tries else draft)
        raise LakegateError(
            f"{transaction.table} was changed by others during each of {MAX_TRIES} tries, so nothing was published."
        )

    def recover(
        self, batch_id: str | None = None, may_be_routine: bool = False, assume: Assumption | None = None
    ) -> dict[str, AttemptStep]:
        """Finish or abort open attempts, and catch up with other writers.

        Under the lock, no open attempt is running.
        """
        transaction = self.transaction
        transaction.read(batch_id, may_be_routine)
        state = transaction.state
        unsettled = transaction.ledger.attempts([*state.open_attempts, *state.late])
        outcomes = {run_id: self._settle(attempt, assume) for run_id, attempt in unsettled.items()}
        # Where the ledger or the quarantine has lost a commit, changes may be staged for an attempt that is closed.
        staged = {group.staged_by for group in transaction.groups}
        unapplied = transaction.ledger.attempts([entry for entry in state.landed if entry.run_id in staged])
        with redact_errors(f"update the quarantine of {transaction.table}"):
            for attempt in unapplied.values():
                transaction.quarantine.apply(attempt.id, attempt.by, attempt.at, attempt.reason)
        if unsettled or unapplied:
            transaction.read()
        transaction.store_corrections()
        return outcomes

    def block(self, attempt: Attempt, bad_rows: DataFrame | None = None) -> None:
        """Record an attempt that leaves nothing in the table."""
        if attempt.receipt.dry_run:
            return
        with redact_errors(f"write to the quarantine of {self.transaction.table}"):
            if bad_rows is not None:
                self.transaction.quarantine.copy(bad_rows, attempt.id, attempt.receipt.batch_id, attempt.at)
        self.transaction.record(attempt)
        self.transaction.ledger.write(attempt, AttemptStep.BLOCKED)

    def dispose(self, attempt: Attempt, moves: DataFrame | None) -> None:
        """Run an attempt that changes only the quarantine. It takes effect once its intent is recorded."""
        if moves is not None:
            self.transaction.quarantine.stage_moves(moves, attempt.id)
        self.transaction.ledger.write(attempt, AttemptStep.INTENT)
        self._finish(attempt)

    def commit(self, pending: PendingCommit) -> Receipt:
        transaction, attempt = self.transaction, pending.attempt
        if attempt.receipt.dry_run:
            return attempt.receipt
        transaction.ledger.write(attempt, AttemptStep.INTENT)
        try:
            staged = self._stage(pending)
            if pending.changes.remembered is not None:
                with redact_errors(f"remember the changes to {transaction.table}"):
                    transaction.remembered.add(pending.changes.remembered, attempt)
            if transaction.has_changed():
                raise TableChanged
        except Exception:
            self._try_abort(attempt)
            raise

        error = self._write(pending)
        if attempt.mode == CUSTOM and error is None:
            transaction.ledger.write(attempt := replace(attempt, has_returned=True), AttemptStep.INTENT)
        # A commit can succeed and its reply be lost, so only the history can say that it failed.
        commits = OwnCommits.find(transaction.target, attempt)
        if not commits.versions or (attempt.mode == CUSTOM and error):
            self._fail(attempt, commits, error)
        try:
            checked = self._with_commits(attempt, commits)
            if checked.receipt.status.blocks or (attempt.run.kind == AttemptKind.REPLAY and commits.follow_others):
                self._roll_back(attempt, checked, commits)
            if staged is not None and staged != transaction.quarantine.identity():
                # This publisher stalled, and another took its lock and withdrew what it had staged.
                transaction.quarantine.withdraw(attempt.id)
                self._stage(pending)
            self._finish(checked)
        except (TableChanged, PublicationBlocked):
            raise
        except Exception as unfinished:
            raise PublicationUnsettled(
                f"The batch is in version {commits.versions[-1]} of {transaction.table}, but its records are "
                f"unfinished. {describe(unfinished)} The next publication, or `lakegate reconcile --repair`, "
                "finishes them."
            ) from None
        return checked.receipt

    def _stage(self, pending: PendingCommit) -> str | None:
        """Stage the changes to the quarantine. If there are any, return its identity afterwards."""
        attempt, quarantine = pending.attempt, self.transaction.quarantine
        with redact_errors(f"write to the quarantine of {self.transaction.table}"):
            if pending.rejects is not None:
                quarantine.stage_rejects(pending.rejects, attempt.id, attempt.receipt.batch_id, attempt.at)
            if pending.moves is not None:
                quarantine.stage_moves(pending.moves, attempt.id)
            return quarantine.identity() if attempt.touches_quarantine else None

    def _write(self, pending: PendingCommit) -> Exception | None:
        """Write to the table, and return the error, if any, with its values redacted."""
        transaction = self.transaction
        destination = Destination(transaction.target.address, transaction.definition)
        try:
            with redact_spark_errors(f"write to {transaction.table}"):
                try:
                    if transaction.definition is None:
                        transaction.lakehouse.clear_cancelled_creation(destination.address)
                    pending.changes.write.commit(
                        transaction.session,
                        pending.changes.rows,
                        destination,
                        transaction.commit_metadata(pending.attempt),
                    )
                except Exception as error:
                    if pending.changes.write.mode == CUSTOM or not delta.is_conflict(error):
                        raise
        except Exception as error:
            return error
        return None

    def _fail(self, attempt: Attempt, commits: OwnCommits, error: Exception | None) -> NoReturn:
        """Handle a write that made no commit, or a `write=` function that stopped half way."""
        table = self.transaction.table
        if attempt.mode != CUSTOM and (error is None or commits.others):
            self._abort(attempt)
            raise TableChanged
        if error is None and commits.others:
            raise PublicationUnknown(commits.advice())
        error = error or LakegateError(
            f"write= made no commit to {table} with this Spark session and thread, so nothing was published."
        )
        # The text of the caller's own error may quote values.
        cause = str(error) if isinstance(error, LakegateError) else f"write= raised {type(error).__name__}"
        attempt = attempt.with_checks(builtin_check("write", cause, Status.ERROR))
        if not commits.versions or commits.roll_back(self.transaction.commit_metadata(attempt)):
            self._try_abort(attempt)
        else:
            self.transaction.ledger.write(attempt, AttemptStep.INTENT)
            error.add_note(commits.advice())
        raise error

    def _roll_back(self, attempt: Attempt, checked: Attempt, commits: OwnCommits) -> None:
        """Undo commits that turned out to break the contract.

        It returns only if they cannot be undone and must count.
        """
        is_undone = commits.roll_back(self.transaction.commit_metadata(attempt))
        if attempt.mode == CUSTOM and checked.receipt.status.blocks:
            if is_undone:
                self._abort(checked, AttemptStep.BLOCKED)
                raise PublicationBlocked(checked.as_blocked().receipt, "What write= wrote has been undone.")
            self.transaction.ledger.write(checked, AttemptStep.INTENT)
            raise PublicationBlocked(checked.receipt, commits.advice())
        if is_undone:
            self._abort(attempt)
            raise TableChanged

    def _settle(self, attempt: Attempt, assume: Assumption | None) -> AttemptStep:
        """Finish or abort an interrupted attempt. The table is left alone, since others may have built on it."""
        transaction = self.transaction
        with redact_errors(f"settle the open attempt {attempt.id}"):
            if attempt.run.kind in (AttemptKind.PUBLISH, AttemptKind.REPLAY):
                commits = OwnCommits(transaction.target, attempt, transaction.definition, transaction.state.history)
                in_effect = [
                    each
                    for each in commits.versions
                    if transaction.state.state_of_version(each) is not CommitState.UNDONE
                ]
                if in_effect:
                    attempt = self._with_commits(attempt, commits)
                is_unfinished = attempt.mode == CUSTOM and attempt.table_location and not attempt.has_returned
                is_broken = attempt.mode == CUSTOM and (is_unfinished or attempt.receipt.status.blocks)
                has_landed = bool(in_effect)
                if (in_effect and is_broken) or (not commits.versions and commits.may_be_missing):
                    if assume is None:
                        raise PublicationUnknown(commits.advice())
                    has_landed = assume == "committed"
                    attempt = _failures_as_warnings(attempt) if has_landed else attempt
                if not has_landed:
                    self._abort(attempt, is_own=False)
                    return AttemptStep.ABORTED
            self._finish(attempt, again=True)
            return AttemptStep.COMMITTED

    def _with_commits(self, attempt: Attempt, commits: OwnCommits) -> Attempt:
        """The attempt with the version that it wrote, and with any checks that follow the commit."""
        transaction, first, last = self.transaction, commits.versions[0], commits.versions[-1]
        if attempt.base_version < 0 and attempt.table_location:
            transaction.pin(commits.definition)
            attempt = replace(attempt, table_id=transaction.identity.id, table_location=transaction.identity.location)
        if (attempt.mode == CUSTOM or commits.follow_others) and not attempt.receipt.status.blocks:
            metadata, lakehouse, session = transaction.metadata, transaction.lakehouse, transaction.session
            attempt = attempt.with_checks(*check_after_commit(metadata, lakehouse, session, attempt, first - 1, last))
        return attempt.with_receipt(delta_version=last)

    def _finish(self, attempt: Attempt, again: bool = False) -> None:
        """Each step is idempotent. The ledger's entry comes last, and closes the attempt."""
        transaction, steps = self.transaction, [partial(self.transaction.record, attempt, again)]
        if attempt.run.kind == AttemptKind.PURGE:
            steps.append(partial(transaction.quarantine.erase, attempt.id, attempt.at))
        elif attempt.touches_quarantine:
            steps.append(partial(transaction.quarantine.apply, attempt.id, attempt.by, attempt.at, attempt.reason))
        parallel_map(transaction.session.spark, call, steps)
        transaction.ledger.write(attempt, AttemptStep.COMMITTED)

    def _abort(self, attempt: Attempt, step: AttemptStep = AttemptStep.ABORTED, is_own: bool = True) -> None:
        transaction = self.transaction
        # A publisher that lost its lease may only have stalled, and may yet commit and need its rejected rows.
        if attempt.touches_quarantine and (is_own or transaction.records.is_local):
            with redact_errors("withdraw the attempt"):
                transaction.quarantine.withdraw(attempt.id)
        if attempt.receipt.status.blocks:
            transaction.record(attempt := attempt.as_blocked(), again=not is_own)
        transaction.ledger.write(attempt.with_receipt(delta_version=None), step)

    def _try_abort(self, attempt: Attempt) -> None:
        with suppress(Exception):  # The attempt then stays open, for the next publication to settle.
            self._abort(attempt)


def _failures_as_warnings(attempt: Attempt) -> Attempt:
    failed = (check for check in attempt.receipt.checks if check.status.blocks)
    return attempt.with_checks(
        *(replace(check, status=Status.WARNED, message=f"{check.message} (kept by a repair)") for check in failed)
    )
