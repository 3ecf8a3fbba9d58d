"""The commit to the governed table, which alone decides whether a batch was published."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import RLock
from typing import TYPE_CHECKING

from lakegate.lakehouse import delta
from lakegate.lakehouse.commit_log import CommitLog
from lakegate.lakehouse.delta_state import DeltaState
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.quoting import identifiers
from lakegate.lakehouse.shape import Shape
from lakegate.lakehouse.spark_errors import describe, without_values
from lakegate.lakehouse.workbench import (
    COMMIT_METADATA,
    SKIP_EMPTY_COMMITS,
    TRANSACTION_ID,
    TRANSACTION_VERSION,
    Workbench,
    adopt,
)
from lakegate.publishing.attempt import Attempt
from lakegate.publishing.screening import TO_WRITE
from lakegate.publishing.stamps import stamp, stamped_run
from lakegate.publishing.writing import CUSTOM, Write
from lakegate.results.receipt import PublicationUnknown

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_CALLERS_SETTINGS = RLock()
# Automatic compaction follows a commit in the same session, and so bears its stamp too.
_OWN_METADATA = "if(operation = 'OPTIMIZE', NULL, userMetadata) AS userMetadata"


class Target:
    def __init__(self, lakehouse: Lakehouse, bench: Workbench, table: str) -> None:
        self._lakehouse = lakehouse
        self._bench = bench
        self._table = table
        self.address = lakehouse.directory.address(table, to_write=True)

    def version(self) -> int:
        """-1 if there is no table."""
        return delta.latest_version(self._bench, self.address) if self._lakehouse.exists(self.address) else -1

    def prepare(self) -> None:
        """Do ahead of time some of what the commit would. If that fails, the commit will say why."""
        with suppress(Exception):
            if state := DeltaState.behind(delta.read(self._bench.session, self.address)):
                state.load_transactions()

    def commit(self, bench: Workbench, attempt: Attempt, write: Write, shape: Shape, caller: SparkSession) -> None:
        """Write the rows that `bench` knows as `TO_WRITE`, in one commit that bears the attempt's stamp."""
        # Even a commit that changes no row must be made: its absence would mean that the attempt failed.
        settings = {COMMIT_METADATA: stamp(attempt.id, attempt.receipt.batch_id), SKIP_EMPTY_COMMITS: "false"}
        query = f"SELECT {identifiers(shape.columns)} FROM {TO_WRITE}"
        if write.function:
            with _CALLERS_SETTINGS, ExitStack() as restore:
                for session in (caller, self._lakehouse.spark):
                    restore.enter_context(_briefly(session, settings))
                write.function(adopt(bench.sql(query), caller))
            return

        # Delta skips a transaction whose number it has seen. So of two publishers that judged the same version,
        # at most one commits, even if one of them has lost its lock.
        fence = {TRANSACTION_ID: "lakegate", TRANSACTION_VERSION: str(attempt.base_version + 1)}
        bench = bench.fork()
        bench.configure(settings | fence | {"spark.databricks.delta.schema.autoMerge.enabled": str(write.merge_schema)})
        if write.merge_key and attempt.base_version >= 0:
            bench.sql(
                f"MERGE INTO {self.address.sql} AS old USING ({query}) AS new ON {write.same_key('old', 'new')} "
                f"WHEN MATCHED AND NOT ({write.is_older('new', 'old')}) THEN UPDATE SET * "
                "WHEN NOT MATCHED THEN INSERT *"
            )
            return
        writer = bench.sql(query).write.mode("overwrite" if write.mode == "overwrite" else "append")
        writer = writer.options(mergeSchema=write.merge_schema, overwriteSchema=write.overwrite_schema)
        if write.replace_where and attempt.base_version >= 0:
            writer = writer.option("replaceWhere", write.replace_where)
        if write.partition_by and (attempt.base_version < 0 or write.overwrite_schema):
            writer = writer.partitionBy(*write.partition_by)
        delta.save(writer, self.address)

    def commits_of(self, attempt: Attempt) -> list[int]:
        """The versions that bear the attempt's stamp. Raises `PublicationUnknown` if the history cannot tell."""
        if attempt.mode != CUSTOM and self._is_seen_in(attempt, attempt.base_version + 1):
            return [attempt.base_version + 1]
        try:
            commits = self._commits_since(attempt.base_version)
        except Exception as error:
            raise self._unknown(attempt, f"its history could not be read. {describe(error)}") from None
        own = sorted(version for version, metadata in commits.items() if stamped_run(metadata) == attempt.id)
        newest = max(commits, default=-1)
        has_gaps = any(version not in commits for version in range(attempt.base_version + 1, newest))
        if not own and (has_gaps or newest < attempt.base_version):
            raise self._unknown(attempt, "that part of its history is gone. If you know, add --assume.")
        return own

    def has_lost(self, attempt: Attempt) -> bool:
        """Whether the table that an attempt committed to has been dropped since."""
        if (version := attempt.receipt.delta_version) is None or self._is_seen_in(attempt, version):
            return False
        with without_values(f"read the history of {self._table}"):
            commits = self._commits_since(version - 1)
        has_expired = version < min(commits, default=0)
        return not has_expired and stamped_run(commits.get(version)) != attempt.id

    def _is_seen_in(self, attempt: Attempt, version: int) -> bool:
        """A look at one commit, with no Spark job. False proves nothing."""
        with suppress(Exception):
            if self.address.path:
                info = CommitLog(self._lakehouse, self.address.path).first_action(version)["commitInfo"]
                return stamped_run(info["userMetadata"]) == attempt.id
        return False

    def _commits_since(self, version: int) -> dict[int, str | None]:
        if not self._lakehouse.exists(self.address):
            return {}
        limit = 2
        while True:
            commits = delta.history(self._bench, self.address, limit).selectExpr("version", _OWN_METADATA).collect()
            if len(commits) < limit or commits[-1].version <= version + 1:
                return {commit.version: commit.userMetadata for commit in commits}
            limit = commits[0].version - version + 2

    def _unknown(self, attempt: Attempt, cause: str) -> PublicationUnknown:
        return PublicationUnknown(
            f"It is not known whether attempt {attempt.id} reached {self._table}. "
            f"`lakegate reconcile --repair` or the next publication settles it, but {cause}"
        )


@contextmanager
def _briefly(session: SparkSession, settings: dict[str, str]) -> Iterator[None]:
    before = {key: session.conf.get(key, None) for key in settings}
    try:
        for key, value in settings.items():
            session.conf.set(key, value)
        yield
    finally:
        for key, earlier in before.items():
            if earlier is None:
                session.conf.unset(key)
            else:
                session.conf.set(key, earlier)
