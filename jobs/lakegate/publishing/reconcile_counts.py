"""Compares one table's ledger, dispositions, quarantine and Delta history, which must agree."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from lakegate.evidence.tables import DispositionRow, PublicationRow
from lakegate.publishing.attempt import AttemptKind, AttemptStep
from lakegate.publishing.commit_metadata import RecordsAddress
from lakegate.publishing.ledger_state import CommitState, LedgerState
from lakegate.publishing.quarantine_corrections import corrected_state, own_groups
from lakegate.quarantine.schema import CORRECTED, LOST, PURGED, State
from lakegate.quarantine.view import RowGroup
from lakegate.results.reconciliation import BatchBalance, OpenBatch, TableBalance
from lakegate.wording import counted

_REJECTED = (State.HELD, State.REPLAYED, State.SUPERSEDED, State.DISCARDED)
_Disposition = tuple[str, str, str]
"""The run that made it, the run that rejected the rows, and the state that it gave them."""


class Balances:
    def __init__(self, state: LedgerState, dispositions: Iterable[DispositionRow], groups: Iterable[RowGroup]) -> None:
        self._state = state
        self._groups = own_groups(state, groups)
        self._landed = {entry.run_id: entry for entry in state.landed}
        self._kept: Counter[tuple[str, str]] = Counter()
        self._found: Counter[_Disposition] = Counter()
        for group in self._groups:
            self._kept[group.origin, corrected_state(state, group).state] += group.rows
            current = [(group.disposer, group.state)] if group.disposer or group.state == State.DISCARDED else []
            for run_id, disposition in {*current, *group.undone_dispositions}:
                self._found[run_id or "", group.origin, disposition] += group.rows
        origins = (state.entries.keys() - state.foreign_runs) | {group.origin for group in self._groups}
        self._recorded: Counter[_Disposition] = Counter()
        self._lost: Counter[str] = Counter()
        self._corrected: Counter[str] = Counter()
        for row in (each for each in dispositions if each.origin_run_id in origins):
            if row.disposition in (LOST, CORRECTED):
                (self._lost if row.disposition == LOST else self._corrected)[row.origin_run_id] += row.rows
            elif row.disposition != PURGED:
                self._recorded[row.run_id, row.origin_run_id, row.disposition] += row.rows

    def balance(self, is_expected: bool, records: RecordsAddress | None) -> TableBalance:
        """`is_expected` is false for a table that no longer has a contract, which may have been dropped on purpose."""
        state, batches = self._state, tuple(map(self._batch, self._publications()))
        differences = [*self._open(), *self._sums(batches), *self._unaccounted_rows(), *self._dispositions()]
        differences += self._history(records)
        if is_expected and self._landed and state.table.id is None:
            differences.append(f"The table is gone, with {counted(len(self._landed), 'publication')} on record.")
        return TableBalance(
            table=state.table.name,
            batches=batches,
            open_attempts=tuple(entry.run_id for entry in (*state.open_attempts, *state.late)),
            open_batches=open_batches(state),
            differences=tuple(differences),
            notes=tuple(self._notes()),
        )

    def missing_rows(self) -> Counter[str]:
        """By run, the rejected rows that are neither in the quarantine nor on record as lost."""
        batches = (self._batch(entry) for entry in self._publications() if entry.state == AttemptStep.COMMITTED)
        return +Counter({batch.run_id: batch.rejected - batch.in_quarantine - batch.lost for batch in batches})

    def unknown_runs(self) -> Counter[str]:
        """The rows of each run that the quarantine knows, and the ledger does not."""
        rows: Counter[str] = Counter()
        for group in self._groups:
            rows[group.origin] += group.rows * (group.origin not in self._state.entries and group.state in _REJECTED)
        return +rows

    def unrecorded_dispositions(self) -> Counter[_Disposition]:
        return self._found - self._recorded

    def unrecorded_corrections(self) -> dict[str, int]:
        """By run, how many fewer of its rows are held than its dispositions say. It is negative if more are."""
        released = Counter({origin: -rows for origin, rows in self._corrected.items()})
        released.update({origin: sum(self._kept[origin, each] for each in _REJECTED[1:]) for origin, _ in self._kept})
        for (_, origin, _), rows in self._found.items():
            released[origin] -= rows
        return {origin: rows for origin, rows in released.items() if rows}

    def _publications(self) -> list[PublicationRow]:
        """A named batch that is blocked again with the same content is the same rows, and counts once."""
        distinct = {}
        for entry in self._state.entries.values():
            if entry.kind == AttemptKind.PUBLISH and entry.state in (
                AttemptStep.COMMITTED,
                AttemptStep.OBSERVED,
                AttemptStep.BLOCKED,
            ):
                is_retry = entry.state == AttemptStep.BLOCKED and entry.batch_id is not None
                distinct[(entry.batch_id, entry.content_hash) if is_retry else entry.run_id] = entry
        # The rejected rows of a publication in another ledger are in that ledger's quarantine.
        return [
            each for each in distinct.values() if each.state != AttemptStep.OBSERVED or not self._is_elsewhere(each)
        ]

    def _is_elsewhere(self, entry: PublicationRow) -> bool:
        return bool(entry.rejected) and not any(self._kept[entry.run_id, state] for state in _REJECTED)

    def _batch(self, entry: PublicationRow) -> BatchBalance:
        names = ("run_id", "batch_id", "delta_version", "rows_in", "accepted", "rejected", "blocked")
        counts: dict[str, Any] = {state.value: self._kept[entry.run_id, state] for state in _REJECTED}
        return BatchBalance(**{name: getattr(entry, name) for name in names}, **counts, lost=self._lost[entry.run_id])

    def _open(self) -> Iterator[str]:
        for entry in (*self._state.open_attempts, *self._state.late):
            yield f"The {entry.kind} {entry.run_id} is open. Unless it is still running, settle it with --repair."

    def _sums(self, batches: tuple[BatchBalance, ...]) -> Iterator[str]:
        for batch in batches:
            name = f"Batch {batch.batch_id}" if batch.batch_id is not None else f"Run {batch.run_id}"
            if batch.rows_in != (out := batch.accepted + batch.rejected + batch.blocked):
                yield f"{name} had {batch.rows_in:,} rows in, but {out:,} accepted, rejected or blocked."
            is_format_1_commit = self._state.entries[batch.run_id].state == AttemptStep.OBSERVED and not batch.rejected
            if batch.rejected != (kept := batch.in_quarantine) + batch.lost and not is_format_1_commit:
                yield f"{name} rejected {counted(batch.rejected, 'row')}, but the quarantine has {kept:,}."

    def _unaccounted_rows(self) -> Iterator[str]:
        for group in self._groups:
            entry, rows = self._state.entries.get(group.origin), counted(group.rows, f"{group.state} row")
            # An attempt that was presumed dead keeps its pending rows, in case its commit still arrives.
            is_waiting = (
                entry is not None
                and entry.state in (AttemptStep.INTENT, AttemptStep.ABORTED)
                and group.state == State.PENDING
            )
            is_open = entry is not None and entry.state == AttemptStep.INTENT
            if not (is_waiting or is_open or (group.origin in self._landed and group.state in _REJECTED)):
                yield f"The quarantine has {rows} of run {group.origin} that the ledger does not account for."
            if group.row_ids != group.rows:
                yield f"The quarantine has {rows} of run {group.origin}, but only {group.row_ids:,} row ids."

    def _dispositions(self) -> Iterator[str]:
        replayed: Counter[str] = Counter()
        for key in sorted(self._recorded.keys() | self._found.keys()):
            (run_id, origin, state), found, recorded = key, self._found[key], self._recorded[key]
            may_be_lost = found < recorded <= found + self._lost[origin]
            is_in_other_ledger = found > recorded and any(map(self._is_observed, (run_id, origin)))
            if found != recorded and not may_be_lost and not is_in_other_ledger:
                yield f"Run {origin} has {found:,} {state} rows, but {recorded:,} on record."
            replayed[run_id] += (recorded if may_be_lost else found) * (state == State.REPLAYED)
        for run_id, entry in self._landed.items():
            if (
                entry.kind == AttemptKind.REPLAY
                and entry.state == AttemptStep.COMMITTED
                and entry.accepted != replayed[run_id]
            ):
                yield f"Replay {run_id} accepted {entry.accepted:,} rows, but marked {replayed[run_id]:,}."

    def _is_observed(self, run_id: str) -> bool:
        """Environments that each name their own evidence still share the table's quarantine."""
        return run_id in self._landed and self._landed[run_id].state == AttemptStep.OBSERVED

    def _history(self, records: RecordsAddress | None) -> Iterator[str]:
        commits = {commit.version: commit for commit in self._state.history.back_from()}
        for entry in self._in_this_table():
            if (version := entry.delta_version or 0) < min(commits, default=0):
                continue
            run_id, commit, given = entry.run_id, commits.get(version), entry.rows_written
            if commit is None or commit.run_id != run_id:
                yield f"Run {run_id} is on record as version {version}, but the table's history does not say so."
            elif given is not None and commit.rows_written not in (None, given):
                yield f"Run {run_id} gave {given:,} rows, but version {version} took {commit.rows_written:,}."
        for entry in self._state.unrecorded:
            metadata = commits[entry.delta_version].metadata if entry.delta_version in commits else None
            is_for_this_ledger = metadata and metadata.run_id == entry.run_id and metadata.records in (None, records)
            if is_for_this_ledger and self._state.state_of(entry) is not CommitState.UNDONE:
                yield (
                    f"Version {entry.delta_version} was published by run {entry.run_id}, which the ledger does not "
                    "have as committed. --repair enters it from the table's history."
                )

    def _in_this_table(self) -> list[PublicationRow]:
        written = (entry for entry in self._landed.values() if entry.delta_version is not None)
        return [entry for entry in written if not self._state.is_dropped(entry)]

    def _notes(self) -> Iterator[str]:
        state, commits = self._state, list(self._state.history.back_from())
        commit_states = Counter(map(state.state_of, self._landed.values()))
        versions = [entry.delta_version or 0 for entry in self._in_this_table()]
        later = [commit for commit in commits if versions and commit.version > min(versions)]
        publications = {
            "went to an earlier table of this name, which was dropped": commit_states[CommitState.DROPPED],
            "undone by a RESTORE": commit_states[CommitState.UNDONE],
            "removed when the table was emptied": commit_states[CommitState.EMPTIED],
            "came before the oldest commit that Delta still keeps": sum(
                each < commits[-1].version for each in versions
            ),
            "known only from the table's history": sum(
                each.state == AttemptStep.OBSERVED for each in self._landed.values()
            ),
        }
        yield from (f"{counted(count, 'publication')} {words}." for words, count in publications.items() if count)
        if changes := sum(commit.is_outside for commit in later):
            yield f"{counted(changes, 'commit')} by other writers since the first publication, not counted here."
        if lost := self._lost.total():
            yield f"{counted(lost, 'rejected row')} lost with a file of the quarantine, as a repair recorded."


def open_batches(state: LedgerState, until: datetime | None = None) -> tuple[OpenBatch, ...]:
    return tuple(
        OpenBatch(batch_id=entry.batch_id or "", run_id=entry.run_id, rows=entry.rows_in, tried_at=entry.started_at)
        for entry in state.open_batches(until)
    )
