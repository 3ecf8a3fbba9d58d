"""A governed table's Delta history, read lazily from the newest commit back.

This is the only place that interprets commits. The raw commits come from `target.py` with Spark, or from `History.of`
with deltalake.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from enum import StrEnum
from itertools import count, islice
from typing import Any, NamedTuple, Self

from lakegate.errors import LakegateError
from lakegate.evidence.reader import OpenTable
from lakegate.lakehouse.column_changes import is_schema_change
from lakegate.publishing.commit_metadata import CommitMetadata, read_commit_metadata

WHOLE_TABLE = "all"
"""The scope of an overwrite that leaves no earlier row."""

SCHEMA_CHANGE = "SCHEMA CHANGE"
"""What the operation of a commit by `schema apply` is read as."""

_MAINTENANCE = {"OPTIMIZE", "REORG", "VACUUM START", "VACUUM END", "COMPUTE STATS"}
_CHANGES_NO_ROW = {
    *_MAINTENANCE,
    *("CREATE TABLE", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES", "ADD COLUMNS", "CHANGE COLUMN", "CLUSTER BY"),
    *("ADD CONSTRAINT", "DROP CONSTRAINT", "UPGRADE PROTOCOL", SCHEMA_CHANGE),
}


class Effect(StrEnum):
    """What a commit by someone else may have done to the rows that were there."""

    INSERT = "insert"
    UPDATE = "update"
    DELETE = "delete"
    OVERWRITE = "overwrite"
    """Some rows were replaced, or all: the log does not say which."""
    REPLACE = "replace"
    """All rows were replaced by others."""
    TRUNCATE = "truncate"
    RESTORE = "restore"
    UNKNOWN = "unknown"
    """That part of the history has expired."""


class Commit(NamedTuple):
    """One commit. Its predicates and other writers' metadata are left out, because they may quote values."""

    version: int
    at: datetime
    operation: str
    metadata: CommitMetadata | None
    effects: frozenset[Effect]
    rows_written: int | None
    restored: int | datetime | None

    @property
    def run_id(self) -> str | None:
        return self.metadata.run_id if self.metadata else None

    @property
    def changes_rows(self) -> bool:
        return self.operation not in _CHANGES_NO_ROW

    @property
    def is_maintenance(self) -> bool:
        """Whether it changes neither rows nor the table's definition."""
        return self.operation in _MAINTENANCE

    @property
    def is_outside(self) -> bool:
        """Whether something other than Lakegate changed rows."""
        return self.changes_rows and self.metadata is None

    @property
    def replaces_all(self) -> bool:
        return bool(self.effects & {Effect.REPLACE, Effect.TRUNCATE})


class History:
    def __init__(
        self,
        latest: int | None = None,
        commit_infos: Iterable[dict[str, Any]] = (),
        is_partitioned: bool = False,
        files_at: Callable[[int], Collection[Any]] = lambda _: (),
    ) -> None:
        """`commit_infos` start at the `latest` version, and go back one by one."""
        self.latest = latest
        self._unread = (_commit(info, is_partitioned) for info in commit_infos)
        self._read: list[Commit] = []
        self._files_at = files_at

    @classmethod
    def of(cls, table: OpenTable | None) -> Self:
        return cls(table.version, table.history(), table.is_partitioned, table.files_at) if table else cls()

    def back_from(self, version: int | None = None) -> Iterator[Commit]:
        """That version, or the latest, and those before it that Delta still keeps."""
        if self.latest is None or (version or 0) > self.latest:
            return
        for index in count(0 if version is None else self.latest - version):
            self._read += islice(self._unread, max(0, index + 1 - len(self._read)))
            if index >= len(self._read):
                return
            yield self._read[index]

    def at(self, version: int) -> Commit | None:
        return next(self.back_from(version), None)

    def since(self, version: int) -> list[Commit]:
        """The commits after that version that Delta still keeps, the oldest first."""
        return list(islice(self.back_from(), max(0, (-1 if self.latest is None else self.latest) - version)))[::-1]

    def newest_metadata(self) -> CommitMetadata | None:
        return next((commit.metadata for commit in self.back_from() if commit.metadata), None)

    def last_change(self, version: int) -> Commit | None:
        """The commit that left the rows as they are in that version."""
        return next((commit for commit in self.back_from(version) if commit.changes_rows or not commit.version), None)

    def restored_version(self, restore: Commit) -> int | None:
        """The version that a RESTORE went back to, or None if that can no longer be determined."""
        if isinstance(restore.restored, int):
            return restore.restored
        # The log gives a time without the zone that it was meant in, so only the files can tell.
        moment = restore.restored or restore.at
        earlier = sorted(self.back_from(restore.version - 1), key=lambda commit: abs(commit.at - moment))
        with suppress(LakegateError):
            files = self._files_at(restore.version)
            for commit in earlier:
                with suppress(LakegateError):
                    if self._files_at(commit.version) == files:
                        return commit.version
        return None


def _commit(info: dict[str, Any], is_partitioned: bool) -> Commit:
    operation, parameters = info.get("operation") or "", info.get("operationParameters") or {}
    metrics = info.get("operationMetrics") or {}
    if is_schema_change(info):
        operation = SCHEMA_CHANGE
    # Automatic compaction follows a commit in the same session, and so has its metadata too.
    metadata = None if operation in _MAINTENANCE else read_commit_metadata(info.get("userMetadata"))
    # Others may overwrite only the partitions that they write to, and the log does not say whether they did.
    overwrites_all = (
        not is_partitioned if metadata is None else metadata.base_version is None or metadata.scope == WHOLE_TABLE
    )
    return Commit(
        version=info["version"],
        at=datetime.fromtimestamp((info.get("timestamp") or 0) / 1000, UTC),
        operation=operation,
        metadata=metadata,
        effects=frozenset(_effects(operation, parameters, metrics, overwrites_all)),
        rows_written=_rows_written(metrics),
        restored=_restored(parameters) if operation == "RESTORE" else None,
    )


def _effects(operation: str, parameters: dict[str, Any], metrics: dict[str, Any], overwrites_all: bool) -> set[Effect]:
    def counts(*names: str) -> bool:
        """Spark and deltalake name their metrics differently. A missing metric counts as positive."""
        return next((int(metrics[name]) > 0 for name in names if name in metrics), True)

    is_unconditional = str(parameters.get("predicate") or "").lower() in ("", "[]", "true", '["true"]')
    if operation in _CHANGES_NO_ROW:
        return set()
    if operation == "RESTORE":
        return {Effect.RESTORE}
    if operation in ("TRUNCATE", "REPLACE TABLE", "CREATE OR REPLACE TABLE"):
        return {Effect.TRUNCATE}
    if operation == "DELETE":
        return {Effect.TRUNCATE if is_unconditional else Effect.DELETE}
    if operation == "UPDATE":
        return {Effect.UPDATE}
    if operation == "MERGE":
        done = {
            Effect.INSERT: counts("numTargetRowsInserted", "num_target_rows_inserted"),
            Effect.UPDATE: counts("numTargetRowsUpdated", "num_target_rows_updated"),
            Effect.DELETE: counts("numTargetRowsDeleted", "num_target_rows_deleted"),
        }
        return {effect for effect, is_done in done.items() if is_done}
    mode = parameters.get("mode") or parameters.get("outputMode")
    if mode in ("Overwrite", "Complete") or "REPLACE TABLE" in operation or operation == "CLONE":
        if not (is_unconditional and overwrites_all):
            return {Effect.OVERWRITE}
        return {Effect.REPLACE if counts("numOutputRows", "num_added_rows") else Effect.TRUNCATE}
    if operation in ("WRITE", "STREAMING UPDATE", "COPY INTO", "CREATE TABLE AS SELECT"):
        return {Effect.INSERT}
    return {Effect.UPDATE} if "COLUMN" in operation else {Effect.UNKNOWN}


def _restored(parameters: dict[str, Any]) -> int | datetime | None:
    if str(version := parameters.get("version")).isdecimal():
        return int(str(version))
    with suppress(ValueError):
        return datetime.fromisoformat(str(parameters.get("timestamp"))).replace(tzinfo=UTC)
    return None


def _rows_written(metrics: dict[str, Any]) -> int | None:
    if "numSourceRows" in metrics:
        return int(metrics["numSourceRows"])
    # Replacing part of a file also writes the rest of that file again.
    return int(metrics["numOutputRows"]) - int(metrics.get("numCopiedRows", 0)) if "numOutputRows" in metrics else None
