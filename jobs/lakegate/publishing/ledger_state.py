"""One table's ledger, verified against its Delta history. Nothing here reads a row or needs Spark."""

from collections.abc import Iterable
from datetime import datetime
from enum import Enum, auto
from functools import cached_property

from lakegate.evidence.tables import PublicationRow
from lakegate.publishing.attempt import CUSTOM, AttemptKind, AttemptStep
from lakegate.publishing.history import WHOLE_TABLE, Commit, Effect, History
from lakegate.publishing.observed_commits import NEW_ID, observed_changes, observed_new_id, observed_publication
from lakegate.publishing.table_identity import TableIdentity

EVERY_TABLE = "*"
"""The table name of an entry which records that the ledger itself has lost rows."""
_RANK = {step.value: rank for rank, step in enumerate(AttemptStep)}


class CommitState(Enum):
    """Whether a commit's rows are still in the table."""

    IN_EFFECT = auto()
    UNDONE = auto()
    """A RESTORE has undone it."""
    EMPTIED = auto()
    """Every row of the table was removed since."""
    DROPPED = auto()


class LedgerState:
    def __init__(self, table: TableIdentity, entries: Iterable[PublicationRow], history: History) -> None:
        self.table = table
        self.history = history
        self.entries: dict[str, PublicationRow] = {}
        """The last step of each of this table's attempts, and what was observed of it, the oldest first."""
        self.foreign_runs: set[str] = set()
        """The runs of other tables that have the same name."""
        self.unrecorded: list[PublicationRow] = []
        """Entries for commits that the history has and the ledger lacks. They are in `entries` too."""
        self.late: list[PublicationRow] = []
        """Attempts that were aborted, but whose commit arrived afterwards."""
        self.is_routine = False
        """Whether this ledger has Lakegate's newest commit, and nothing since can have outdated the quarantine."""

        rows = sorted(entries, key=lambda entry: entry.recorded_at)
        self._damaged_at = max((row.recorded_at for row in rows if row.table_name == EVERY_TABLE), default=None)
        steps = [row for row in rows if row.table_name != EVERY_TABLE]
        own = list(filter(self._owns, steps))
        last_steps = {entry.run_id: entry for entry in sorted(own, key=lambda entry: _RANK[entry.state])}
        self.entries = {each.run_id: each for each in sorted(last_steps.values(), key=lambda each: each.recorded_at)}
        # A table whose folder was copied has the original's commit metadata, but not its held rows.
        self.foreign_runs = _attempted(steps) - _attempted(own)
        self._read_history()

    @property
    def open_attempts(self) -> list[PublicationRow]:
        return [entry for entry in self.entries.values() if entry.state == AttemptStep.INTENT]

    @cached_property
    def landed(self) -> list[PublicationRow]:
        """The publications and replays that made a commit, whoever recorded them, in the order of their commits."""
        writes = (entry for entry in self.entries.values() if entry.kind in (AttemptKind.PUBLISH, AttemptKind.REPLAY))
        done = [entry for entry in writes if entry.state in (AttemptStep.COMMITTED, AttemptStep.OBSERVED)]
        return sorted(done, key=lambda entry: (not self.is_dropped(entry), entry.delta_version or 0))

    @property
    def in_effect(self) -> list[str]:
        """The runs whose commits still stand, in order."""
        return [entry.run_id for entry in self.landed if self.state_of(entry) is CommitState.IN_EFFECT]

    def publications_of(self, batch_id: str | None) -> list[PublicationRow]:
        named = (entry for entry in self.landed if entry.kind == AttemptKind.PUBLISH)
        return [entry for entry in named if batch_id is not None and entry.batch_id == batch_id]

    def state_of(self, entry: PublicationRow) -> CommitState:
        if self.is_dropped(entry):
            return CommitState.DROPPED
        return CommitState.IN_EFFECT if entry.delta_version is None else self.state_of_version(entry.delta_version)

    def state_of_version(self, version: int) -> CommitState:
        undone, emptied_at = self._timeline
        if any(version in versions for versions in undone):
            return CommitState.UNDONE
        return CommitState.EMPTIED if version < emptied_at else CommitState.IN_EFFECT

    def is_dropped(self, entry: PublicationRow) -> bool:
        """Whether an entry is about an earlier table in this one's place."""
        if entry.table_id is not None:
            return entry.table_id != self.table.id and entry.table_id not in self._earlier_ids
        if entry.delta_version is None:
            return False
        is_older = self.table.created_at is None or entry.recorded_at < self.table.created_at
        return is_older and not self._is_in_history(entry)

    def changes_since(self, version: int) -> list[PublicationRow]:
        """What others have done since, unless a RESTORE has undone it. Publications in other ledgers count."""
        later = (entry for entry in self._observed if (entry.delta_version or 0) > version)
        return [
            entry for entry in later if entry.kind != Effect.RESTORE and self.state_of(entry) is not CommitState.UNDONE
        ]

    def own_writes_since(self, version: int) -> list[PublicationRow]:
        """A `write=` function may have changed or deleted any row, and not only those of its batch."""
        later = (entry for entry in self.landed if (entry.delta_version or 0) > version)
        return [entry for entry in later if entry.mode == CUSTOM and self.state_of(entry) is CommitState.IN_EFFECT]

    def overwrites_since(self, version: int) -> list[PublicationRow]:
        later = (entry for entry in self.landed if (entry.delta_version or 0) > version)
        return [
            entry
            for entry in later
            if "overwrite" in (entry.mode or "") and self.state_of(entry) is CommitState.IN_EFFECT
        ]

    def open_batches(self, until: datetime | None = None) -> list[PublicationRow]:
        """The last attempt at each named batch that did not commit, unless it has since been published or discarded."""
        uncommitted: dict[str, PublicationRow] = {}
        for entry in (each for each in self.entries.values() if until is None or each.recorded_at < until):
            is_done = entry.state in (AttemptStep.COMMITTED, AttemptStep.OBSERVED)
            if (
                entry.kind == AttemptKind.PUBLISH
                and not is_done
                and entry.state != AttemptStep.INTENT
                and entry.batch_id is not None
            ):
                uncommitted[entry.batch_id] = entry
            elif entry.kind == AttemptKind.PUBLISH and is_done:
                uncommitted = {name: each for name, each in uncommitted.items() if not _replaces(entry, each)}
            elif entry.kind == AttemptKind.DISCARD and is_done and entry.scope == WHOLE_TABLE:
                uncommitted.pop(entry.batch_id or "", None)
        return list(uncommitted.values())

    @cached_property
    def _earlier_ids(self) -> set[str]:
        """Delta can give a table a new id at CREATE OR REPLACE, although its history goes on."""
        others = [each for each in self.entries.values() if each.table_id not in (None, self.table.id)]
        in_history = {each.table_id for each in others if self._is_in_history(each)}
        links = [each for each in self.entries.values() if each.kind == NEW_ID]
        linked = {link.scope for link in links if link.table_id in (self.table.id, *in_history)}
        return set(filter(None, in_history | linked))

    @cached_property
    def _observed(self) -> list[PublicationRow]:
        own = [
            each for each in self.entries.values() if each.state == AttemptStep.OBSERVED and not self.is_dropped(each)
        ]
        own = [each for each in own if each.kind != NEW_ID]
        return sorted(own, key=lambda entry: entry.delta_version or 0)

    @cached_property
    def _timeline(self) -> tuple[list[range], int]:
        """The versions that are undone, and the last that emptied the table. A RESTORE can itself be undone."""
        undone, emptied_at, reached = [], -1, float("inf")
        for entry in reversed(self._observed):
            if (version := entry.delta_version or 0) > reached:
                continue
            if entry.kind == Effect.RESTORE and entry.base_version is not None:
                undone.append(range(entry.base_version + 1, version))
                reached = entry.base_version
            elif entry.kind == Effect.TRUNCATE:
                emptied_at = max(emptied_at, version)
        return undone, emptied_at

    def _owns(self, entry: PublicationRow) -> bool:
        names = {entry.environment, self.table.environment}
        is_elsewhere = None not in names and len(names) > 1
        if entry.table_location is None:
            return not is_elsewhere or self._is_in_history(entry)
        # A table keeps its id when it is moved, but also when its folder is copied to another environment.
        has_moved = entry.table_id is not None and entry.table_id == self.table.id and not is_elsewhere
        return entry.table_location == self.table.location or has_moved

    def _is_in_history(self, entry: PublicationRow) -> bool:
        return entry.run_id in self._runs_in_history

    @cached_property
    def _runs_in_history(self) -> set[str | None]:
        return {commit.run_id for commit in self.history.back_from()}

    def _read_history(self) -> None:
        """Read back to the base version of the newest commit that this ledger recorded.

        Earlier commits were read then.
        """
        commits: list[Commit] = []
        anchor = None
        for commit in self.history.back_from():
            commits.append(commit)
            entry = self.entries.get(commit.run_id or "")
            anchor = anchor or (entry if entry and self._has_read_up_to(entry) else None)
            if anchor and commit.version <= (anchor.base_version or 0) + 1:
                break
        commits.reverse()

        in_history = {commit.run_id: commit for commit in commits if commit.metadata and commit.operation != "RESTORE"}
        unknown = [commit for run_id, commit in in_history.items() if run_id not in self.entries]
        has_gap = anchor is None and bool(commits) and self._has_entries_before(commits[0].version - 1)
        found = [observed_publication(self.table, commit) for commit in unknown]
        found += observed_changes(self.table, self.history, commits, has_gap, self.entries)
        if anchor is None and commits:
            links = (observed_new_id(self.table, each, commits[-1]) for each in sorted(self._earlier_ids))
            found += [link for link in links if link.run_id not in self.entries]
        self.unrecorded = sorted(found, key=lambda entry: entry.delta_version or 0)
        merged = sorted([*self.entries.values(), *self.unrecorded], key=lambda entry: entry.recorded_at)
        self.entries = {entry.run_id: entry for entry in merged}
        self.late = [
            entry
            for run_id, commit in in_history.items()
            if (entry := self.entries[run_id or ""]).state == AttemptStep.ABORTED
            and entry.mode != CUSTOM
            and self.state_of_version(commit.version) is not CommitState.UNDONE
        ]
        self.is_routine = (
            anchor is not None
            and anchor.table_location == self.table.location
            and set(in_history) == {anchor.run_id}
            and not any(each.effects & {Effect.RESTORE, Effect.TRUNCATE} for each in commits if not each.metadata)
            and not any(each.operation == "RESTORE" for each in commits)
        )

    def _has_read_up_to(self, entry: PublicationRow) -> bool:
        is_whole = self._damaged_at is None or entry.recorded_at > self._damaged_at
        return entry.state == AttemptStep.COMMITTED and entry.table_id == self.table.id and is_whole

    def _has_entries_before(self, version: int) -> bool:
        written = (entry for entry in self.entries.values() if entry.delta_version is not None)
        return any((entry.delta_version or 0) < version and not self.is_dropped(entry) for entry in written)


def _attempted(entries: list[PublicationRow]) -> set[str]:
    return {entry.run_id for entry in entries if entry.state != AttemptStep.OBSERVED}


def _replaces(published: PublicationRow, blocked: PublicationRow) -> bool:
    replaces = published.scope is not None and published.scope in (WHOLE_TABLE, blocked.scope)
    is_empty_retry = not published.rows_in and blocked.rows_in
    return replaces or (published.batch_id == blocked.batch_id and not is_empty_retry)
