"""Finds one attempt's commits in the table's history, and rolls them back where that is safe."""

from typing import Self

from lakegate.errors import LakegateError
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.publishing.attempt import Attempt
from lakegate.publishing.commit_metadata import CommitMetadata
from lakegate.publishing.history import History
from lakegate.publishing.target import TargetTable
from lakegate.results.receipt import PublicationUnknown


class OwnCommits:
    def __init__(
        self, target: TargetTable, attempt: Attempt, definition: TableDefinition | None, history: History
    ) -> None:
        self._target = target
        self._attempt = attempt
        self.definition = definition
        self._is_new_table = attempt.table_id not in (None, definition and definition.id)
        self._base = -1 if self._is_new_table else attempt.base_version
        self._latest = -1 if history.latest is None else history.latest
        self._later = history.since(self._base)
        own = (each for each in self._later if each.run_id == attempt.id and each.operation != "RESTORE")
        self.versions = [commit.version for commit in own]

    @classmethod
    def find(cls, target: TargetTable, attempt: Attempt) -> Self:
        """Raises `PublicationUnknown` if the history cannot be read."""
        try:
            definition = target.definition()
            return cls(target, attempt, definition, target.history(definition))
        except LakegateError as error:
            raise PublicationUnknown(
                f"It is not known whether attempt {attempt.id} reached {target.name}. {error} "
                "`lakegate reconcile --repair` or the next publication settles it."
            ) from None

    @property
    def others(self) -> bool:
        """Whether anyone else has changed the table since the batch was validated."""
        return self._is_new_table or any(
            each.run_id != self._attempt.id and not each.is_maintenance for each in self._later
        )

    @property
    def follow_others(self) -> bool:
        earlier = (commit for commit in self._later if commit.version < self.versions[0])
        return self._is_new_table or any(commit.changes_rows for commit in earlier)

    @property
    def may_be_missing(self) -> bool:
        """Whether the attempt could have a commit that was not found, because it has expired or has no metadata."""
        return self._has_gap or (self._attempt.has_returned and self.others and not self._is_new_table)

    def roll_back(self, metadata: CommitMetadata) -> bool:
        """RESTORE the version before the first commit, if every commit since is provably the attempt's own."""
        if not self._can_restore():
            return False
        try:
            self._target.restore(self.versions[0] - 1, metadata)
        except LakegateError:
            return False
        after = self.find(self._target, self._attempt)
        [restore] = (each for each in after._later if each.run_id == metadata.run_id and each.operation == "RESTORE")
        if any(self._latest < each.version < restore.version and not each.is_maintenance for each in after._later):
            # Another writer got in just before the RESTORE, which must not take their rows away.
            self._target.restore(restore.version - 1, metadata)
            self._later = after._later
            return False
        return True

    def advice(self) -> str:
        """The instructions for an attempt that stays open until a person decides."""
        table, attempt = self._target.name, self._attempt
        keep, withdraw = (f'lake.repair("{table}", assume="{each}")' for each in ("committed", "aborted"))
        if not self.versions:
            cause = (
                "that part of its history is gone"
                if self._has_gap
                else "write= made no commit with Lakegate's metadata, and the table changed while it ran"
            )
            return (
                f"It is not known whether attempt {attempt.id} reached {table}: {cause}. If its rows are in the table, "
                f"run {keep}. If they are not, run {withdraw} and publish again. "
                "`lakegate reconcile --repair` takes --assume for the same."
            )
        first, last = self.versions[0], self.versions[-1]
        if self._can_restore():
            undo = f"run RESTORE TABLE {self._target.address.sql} TO VERSION AS OF {first - 1}, and publish again"
        elif not first and not self.others:
            undo = "drop the table, which it made, and publish again"
        else:
            undo = f"undo its changes by hand, as others have written since, then run {withdraw}"
        wrote = f"version {first}" if first == last else f"versions {first} to {last}"
        return (
            f"The write= of attempt {attempt.id} made {wrote} of {table}, and then failed. The attempt stays "
            f"open, and nothing more is published to the table. To go back, {undo}. To keep what it wrote, run {keep}."
        )

    @property
    def _has_gap(self) -> bool:
        return not self._is_new_table and len(self._later) != self._latest - self._base

    def _can_restore(self) -> bool:
        since = (commit for commit in self._later if commit.version >= self.versions[0])
        return self.versions[0] > 0 and all(
            commit.run_id == self._attempt.id or commit.is_maintenance for commit in since
        )
