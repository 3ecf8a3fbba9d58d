"""Makes publishing idempotent: decides whether a batch whose id was published before is still in the table.

It looks first at the table's history, and then, if that is not enough, at its rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from lakegate.contracts.delivery import CHANGE_MODES, WriteMode
from lakegate.evidence.tables import PublicationRow
from lakegate.lakehouse.fingerprint import content_hash
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import literal
from lakegate.lakehouse.schema import TableSchema
from lakegate.publishing.attempt import CUSTOM, builtin_check
from lakegate.publishing.commit_metadata import short_hash
from lakegate.publishing.former_hashes import former_hashes
from lakegate.publishing.history import WHOLE_TABLE, Effect
from lakegate.publishing.ledger_state import CommitState
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.publishing.modes.overwrite import Overwrite
from lakegate.publishing.modes.overwrite_partitions import OverwritePartitions
from lakegate.publishing.preview import Effects
from lakegate.publishing.row_comparison import TEXT, RowComparison, count_missing
from lakegate.publishing.transaction import TableTransaction
from lakegate.quarantine.schema import DISPOSED_RUN_ID, RUN_ID, STATE, State
from lakegate.results import CheckResult, Status
from lakegate.results.receipt import BatchConflict, Receipt
from lakegate.wording import counted

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Presence = Literal["present", "absent"]
_REMOVES_ROWS = {Effect.DELETE, Effect.OVERWRITE, Effect.REPLACE, Effect.UNKNOWN}
_ALTERS_ROWS = {Effect.UPDATE, Effect.UNKNOWN}


@dataclass(frozen=True)
class MaterializedBatch:
    """A batch that has been evaluated once, so that its rows cannot change."""

    frame: DataFrame
    rows: int
    volatile_columns: tuple[str, ...]
    unconverted: DataFrame | None = None

    @property
    def as_given(self) -> DataFrame:
        """What is hashed. A local table's conversion changes with the contract, and its retry must not."""
        return self.frame if self.unconverted is None else self.unconverted

    def hash_without(self, columns: Sequence[str]) -> str:
        skipped, schema = set(map(str.lower, columns)), TableSchema.from_spark(self.as_given.schema).without_reserved()
        compared = {name: each for name, each in schema.columns.items() if name.lower() not in skipped}
        [(found,)] = self.as_given.selectExpr(content_hash(TableSchema(compared))).collect()
        return str(found)


def earlier_publication(transaction: TableTransaction, batch_id: str | None) -> EarlierPublication | None:
    """The last publication under this id, unless the table has since been restored to before it, emptied or dropped."""
    state = transaction.state
    entries = [entry for entry in state.publications_of(batch_id) if state.state_of(entry) is not CommitState.UNDONE]
    if not entries or state.state_of(entries[-1]) is not CommitState.IN_EFFECT or transaction.definition is None:
        return None
    return EarlierPublication(transaction, transaction.definition, entries[-1])


class EarlierPublication:
    def __init__(self, transaction: TableTransaction, table: TableDefinition, entry: PublicationRow) -> None:
        self._transaction = transaction
        self._table = table
        self._entry = entry
        self._attempt = transaction.ledger.attempt(entry)
        self._version = self._attempt.base_version if entry.delta_version is None else entry.delta_version

    def receipt_for(
        self, batch: MaterializedBatch, digest: str, write: WriteStrategy, assume: Presence | None
    ) -> Receipt | None:
        """The receipt of a retry, or None if the batch must be published anew. Raises `BatchConflict`."""
        state, receipt = self._transaction.state, replace(self._attempt.receipt, already_published=True)
        is_same = self._has_content_of(batch, digest)
        if not is_same and not self._entry.rows_in and self._entry.scope is None:
            return None  # The source was late, and nothing was written.
        overwrites, changes = state.overwrites_since(self._version), state.changes_since(self._version)
        effects = {entry.kind for entry in changes}
        is_merge = self._entry.mode in CHANGE_MODES
        if not is_merge and self._entry.mode != CUSTOM and state.own_writes_since(self._version):
            effects |= {Effect.DELETE, Effect.UPDATE}
        if any(later.scope is not None and later.scope in (WHOLE_TABLE, self._entry.scope) for later in overwrites):
            if assume == "absent" and (found := self._search(batch if is_same else None, write.key)) and found.has_none:
                return None
            receipt = replace(receipt, replaced=True)
        elif is_merge and any(map(self._replaced_rows, changes)):
            return None
        elif effects & (_REMOVES_ROWS - {Effect.DELETE} if is_merge else _REMOVES_ROWS):
            doubt = (
                "a later overwrite may have replaced it"
                if overwrites and not self._is_scope_empty(batch, write)
                else None
            )
            if self._presence(batch if is_same else None, write, effects, doubt, assume) == "absent":
                return None
        elif overwrites and is_same and not effects & _ALTERS_ROWS and not is_merge:
            found = self._search(batch, ())
            if assume == "absent" and found and found.has_none:
                return None
            receipt = replace(receipt, replaced=found is not None and found.missing > 0)
        if not is_same:
            raise self._conflict(write)
        if self._overwrites_more(write, batch):
            raise BatchConflict(
                f"{self._name} was published in run {self._entry.run_id}, which did not overwrite the rows that this "
                "call would. Pass supersede=True to write it again in this way."
            )
        return receipt

    def leftovers(self, write: WriteStrategy, effects: Effects) -> list[CheckResult]:
        """A warning if rows of this publication stay in the table when a new version of its batch supersedes it."""
        if write.replaces_all or (self._entry.scope and self._entry.scope == write.scope(effects.accepted)):
            return []
        written = None if write.mode == CUSTOM else self._rows_written
        if written is None or effects.staying is None:
            message = "Lakegate does not remove the rows that the batch's earlier form wrote, so some may stay"
            return [builtin_check("supersede", message, Status.WARNED)]
        comparison = RowComparison(self._table, written)
        comparison.narrow_to(write.key)
        left = comparison.texts(written).join(comparison.texts(effects.accepted), TEXT, "left_anti")
        if not (count := left.join(comparison.texts(effects.staying), TEXT, "left_semi").count()):
            return []
        message = f"the table keeps {counted(count, 'row')} that the batch's earlier form wrote and this one lacks"
        return [builtin_check("supersede", message, Status.WARNED, bad_rows=count)]

    def _overwrites_more(self, write: WriteStrategy, batch: MaterializedBatch) -> bool:
        entry = self._entry
        if entry.scope == WHOLE_TABLE or not isinstance(write, Overwrite | OverwritePartitions):
            return False
        if entry.mode in (WriteMode.APPEND, *CHANGE_MODES):
            return True
        # Format 1 kept no condition.
        is_comparable = entry.mode == write.mode == WriteMode.OVERWRITE and entry.scope is not None
        return is_comparable and entry.scope != write.scope(batch.frame)

    def _replaced_rows(self, change: PublicationRow) -> bool:
        """A table that was rebuilt from itself, to widen a column for example, has lost nothing."""
        if change.kind != Effect.REPLACE:
            return False
        try:
            before, after = (
                self._transaction.target.read(each) for each in (change.base_version, change.delta_version)
            )
            comparison = RowComparison(self._table, before)
            return before.isEmpty() or count_missing(comparison.texts(before), comparison.texts(after)) > 0
        except Exception:  # VACUUM has removed those versions' files.
            return True

    def _has_content_of(self, batch: MaterializedBatch, digest: str) -> bool:
        stored, volatile = self._entry.content_hash, self._attempt.volatile_columns
        if stored is not None:
            if set(volatile) != set(batch.volatile_columns):
                digest = batch.hash_without(volatile)
            if stored in (digest, short_hash(digest)):
                return True
            contract = self._transaction.metadata.contracts[self._transaction.table]
            earlier = former_hashes(batch.as_given, self._table, contract, volatile)
            if batch.rows == self._entry.rows_in and any(stored in (each, short_hash(each)) for each in earlier):
                return True
            if set(batch.volatile_columns) <= set(volatile) or batch.rows != self._entry.rows_in:
                return False
        # The hash is lost, or covers a column that is now known to be volatile. So the rows themselves must tell.
        try:
            comparison = RowComparison(self._table, batch.frame, batch.volatile_columns)
            is_kept = self._transaction.state.history.at(self._version) is not None
            known = comparison.texts(self._transaction.target.read(self._version if is_kept else self._table.version))
            if (rejects := self._rejects) is not None:
                known = known.union(comparison.texts(rejects))
            is_as_long = stored is not None or batch.rows >= self._entry.accepted
            return is_as_long and bool(comparison.columns) and not count_missing(comparison.texts(batch.frame), known)
        except Exception:  # VACUUM has removed that version's files.
            return False

    def _presence(
        self,
        batch: MaterializedBatch | None,
        write: WriteStrategy,
        effects: set[str],
        doubt: str | None,
        assume: Presence | None,
    ) -> Presence:
        found = self._search(batch, write.key)
        if found is None:
            doubt = "its rows can no longer be told from the others"
        elif not found.missing:
            return "present"
        elif found.missing < found.rows:
            doubt = f"{found.missing:,} of its {found.rows:,} rows are no longer there"
        elif not found.by_key and effects & _ALTERS_ROWS:
            doubt = "with no primary_key, rows that others have updated look like rows that they have deleted"
        elif not found.by_key and self._may_keep_replayed_rows():
            doubt = "rows that were replayed from it may still be there"
        if doubt is None:
            return "absent"
        if assume:
            return assume
        raise BatchConflict(
            f"{self._name} was published in run {self._entry.run_id}, but others have changed the table since, and "
            f'{doubt}. Pass assume="present" to leave the table as it is. To load the batch again, delete any of its '
            'rows that are left, and pass assume="absent".'
        )

    def _search(self, batch: MaterializedBatch | None, key: Sequence[str]) -> _RowSearch | None:
        """Search the table for the written rows: the batch's accepted rows, or those in the commit's files."""
        if batch and self._entry.mode != CUSTOM:
            comparison = RowComparison(self._table, batch.frame, batch.volatile_columns)
            by_key, texts = comparison.narrow_to(key), comparison.texts(batch.frame)
            texts = texts if (rejects := self._rejects) is None else texts.exceptAll(comparison.texts(rejects))
            if comparison.columns and texts.count() == self._entry.accepted:
                return _RowSearch(self._entry.accepted, self._count_missing(comparison, texts), by_key)
        if (written := self._rows_written) is None or not (comparison := RowComparison(self._table, written)).columns:
            return None
        by_key = comparison.narrow_to(key)
        return _RowSearch(written.count(), self._count_missing(comparison, comparison.texts(written)), by_key)

    def _may_keep_replayed_rows(self) -> bool:
        """A fix may have changed them, so all that their replays wrote is looked for."""
        if (rejects := self._rejects) is None:
            return False
        replays = rejects.where(f"{STATE} = '{State.REPLAYED}'").select(DISPOSED_RUN_ID).distinct().collect()
        for (run_id,) in replays:
            entry = self._transaction.state.entries.get(run_id)
            if entry is None or entry.delta_version is None:
                return True
            base = entry.delta_version - 1 if entry.base_version is None else entry.base_version
            if (written := self._transaction.target.rows_added(base, entry.delta_version, True)) is None:
                return True
            comparison = RowComparison(self._table, written)
            if self._count_missing(comparison, comparison.texts(written)) < written.count():
                return True
        return False

    def _count_missing(self, comparison: RowComparison, texts: DataFrame) -> int:
        return count_missing(texts, comparison.texts(self._transaction.target.read(self._table.version)))

    def _is_scope_empty(self, batch: MaterializedBatch, write: WriteStrategy) -> bool:
        """Whether the part of the table that the batch would overwrite is empty."""
        session, write = self._transaction.session, write.into(self._table)
        lacks_partitions = not all(map(TableSchema.from_spark(batch.frame.schema).type_of, write.partition_by))
        if lacks_partitions and not isinstance(write, Overwrite):
            return False
        table, condition = self._transaction.target.read(self._table.version), write.overwritten(session, batch.frame)
        return (
            bool(condition) and session.sql(f"SELECT 1 FROM {session.view(table)} AS old WHERE {condition}").isEmpty()
        )

    @cached_property
    def _rows_written(self) -> DataFrame | None:
        # A merge, and an overwrite of some rows, write the rest of each file that they touch again.
        copies_rows = self._entry.mode not in (WriteMode.APPEND, WriteMode.OVERWRITE_PARTITIONS)
        is_net = copies_rows and self._entry.scope != WHOLE_TABLE
        base = self._attempt.base_version if self._entry.mode == CUSTOM else self._version - 1
        return (
            None
            if self._entry.delta_version is None
            else self._transaction.target.rows_added(base, self._version, is_net)
        )

    @cached_property
    def _rejects(self) -> DataFrame | None:
        rows = self._transaction.quarantine.rows() if self._entry.rejected else None
        return None if rows is None else rows.where(f"{RUN_ID} = {literal(self._entry.run_id)}")

    @property
    def _name(self) -> str:
        return f"Batch {self._entry.batch_id} of {self._transaction.table}"

    def _conflict(self, write: WriteStrategy) -> BatchConflict:
        correct = (
            "delete its rows from the table and publish again"
            if write.mode == WriteMode.APPEND
            else "pass supersede=True"
        )
        return BatchConflict(
            f"{self._name} was published with other content, in run {self._entry.run_id}. If only a column such as a "
            "load time differs, list it in the contract's delivery.volatile_columns, and this is then a retry. "
            f"To correct that batch, {correct}. Only rows that it did not have belong under a new batch_id."
        )


@dataclass(frozen=True)
class _RowSearch:
    rows: int
    missing: int
    by_key: bool

    @property
    def has_none(self) -> bool:
        return 0 < self.rows == self.missing
