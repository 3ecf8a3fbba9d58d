"""The governed table through Spark: its definition, its history, and its rows at any version."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from lakegate.contracts.names import is_folder
from lakegate.errors import LakegateError
from lakegate.lakehouse import delta
from lakegate.lakehouse.jvm.commit_log import CommitLog
from lakegate.lakehouse.jvm.delta_state import DeltaState
from lakegate.lakehouse.jvm.session import COMMIT_METADATA, IsolatedSession
from lakegate.lakehouse.jvm.table_definition import TableDefinition, read_definition
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import TableSchema
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.publishing.commit_metadata import CommitMetadata
from lakegate.publishing.history import History

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

# This many commits are read directly from the log, with no Spark job. A routine publication needs no more.
_MAX_DIRECT_READS = 12


class TargetTable:
    def __init__(self, lakehouse: Lakehouse, session: IsolatedSession, table: str) -> None:
        self._lakehouse = lakehouse
        self._session = session
        self.name = table
        self.address = lakehouse.resolver.address(table, to_write=True)

    def definition(self) -> TableDefinition | None:
        """The current definition.

        None if there is no table, or it is a folder or a view, which only `check` accepts.
        """
        with redact_errors(f"read {self.name}"):
            is_there = not is_folder(self.name) and self._lakehouse.exists(self.address)
            return read_definition(self._session, self.address) if is_there else None

    def schema(self) -> TableSchema | None:
        return definition.schema if (definition := self.definition()) else None

    def require_delta(self, definition: TableDefinition | None) -> None:
        self.address.require_writable()
        if definition is None and self._lakehouse.exists(self.address) and self.definition() is None:
            raise LakegateError(f"{self.name} is not a Delta table, so nothing can be published to it.")

    def folder(self, definition: TableDefinition | None) -> str:
        return definition.path if definition else self._lakehouse.folder_of(self.address) or str(self.address)

    def history(self, definition: TableDefinition | None) -> History:
        """The history up to the definition's version."""
        if definition is None:
            return History()
        is_partitioned = bool(definition.partition_columns)
        return History(definition.version, self._commit_infos(definition), is_partitioned, self._files_at)

    def read(self, version: int | None = None) -> DataFrame:
        if version is not None and not self.address.path:
            # With the reader's `versionAsOf`, Delta 3.2 gives a catalog table's old rows the newest schema.
            return self._session.sql(f"SELECT * FROM {self.address.sql} VERSION AS OF {version}")
        return delta.read(self._session.spark, self.address, version)

    def rows_added(self, base_version: int, version: int, net: bool) -> DataFrame | None:
        """The rows in the files that were added between two versions. `net` subtracts those in removed files.

        None if those versions cannot be read any more.
        """
        try:
            new = DeltaState.under(self.read(version))
            old = DeltaState.under(self.read(base_version)) if base_version >= 0 else None
            if new is None:
                return None
            earlier = old.files.keys() if old else set()
            added = new.read(new.files.keys() - earlier)
            if net and old and (removed := earlier - new.files.keys()):
                gone = added.limit(0).unionByName(old.read(removed), allowMissingColumns=True)
                added = added.exceptAll(gone.selectExpr(*map(identifier, added.columns)))
            return self._session.materialize(added).frame
        except Exception:
            return None

    def prepare(self) -> None:
        """Load the Delta log ahead of the commit, to save time. If that fails, the commit will report why."""
        if state := DeltaState.under(self.read()):
            state.load_transactions()

    def restore(self, version: int, metadata: CommitMetadata) -> None:
        session = self._session.fork()
        session.configure({COMMIT_METADATA: str(metadata)})
        with redact_errors(f"restore {self.name} to version {version}"):
            session.sql(f"RESTORE TABLE {self.address.sql} TO VERSION AS OF {version}")

    def _commit_infos(self, definition: TableDefinition) -> Iterator[dict[str, Any]]:
        version = definition.version
        while version >= 0 and definition.version - version < _MAX_DIRECT_READS:
            try:
                info = CommitLog(self._lakehouse, definition.path).first_action(version)["commitInfo"]
            except Exception:
                break
            yield info | {"version": version}
            version -= 1
        if version < 0:
            return
        columns = ("version", "operation", "operationParameters", "operationMetrics", "userMetadata")
        with redact_errors(f"read the history of {self.name}"):
            history = delta.history(self._session, self.address).where(f"version <= {version}")
            rows = history.selectExpr(*columns, "unix_millis(timestamp) AS timestamp").collect()
        for row in sorted(rows, key=lambda row: -row.version):
            if row.version != version:
                return
            yield row.asDict()
            version -= 1

    def _files_at(self, version: int) -> set[str]:
        with redact_errors(f"read version {version} of {self.name}"):
            frame = self.read(version)
            state = DeltaState.under(frame)
            return set(state.files if state else frame.inputFiles())
