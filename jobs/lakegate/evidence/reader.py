"""Reads any Delta table with deltalake, which needs no JVM."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from lakegate.contracts.datatypes import type_from_spark
from lakegate.errors import LakegateError, require_extra
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.commits import commit_file, commit_info
from lakegate.lakehouse.resolver import TableResolver
from lakegate.lakehouse.schema import TableSchema

_FILE = re.compile(r"part-[\w.-]+\.parquet|\d{20}[\w.]*\.(?:json|parquet)")

CommitCache = dict[tuple[str, str], dict[int, dict[str, Any]]]
"""The commits that have been read, by a table's address and id and then by version. A commit never changes."""


class UnreadableTable(LakegateError):
    pass


class OpenTable:
    """A Delta table at the version that it had when it was opened."""

    def __init__(self, address: Address, table: Any, commits: CommitCache | None = None) -> None:
        self._address = address
        self._table = table
        self._commits = commits

    @property
    def version(self) -> int:
        return int(self._table.version())

    @property
    def id(self) -> str:
        return str(self._table.metadata().id)

    @property
    def created_at(self) -> datetime:
        return datetime.fromtimestamp((self._table.metadata().created_time or 0) / 1000, UTC)

    @cached_property
    def is_partitioned(self) -> bool:
        return bool(self._table.metadata().partition_columns)

    @property
    def schema(self) -> TableSchema:
        return TableSchema(dict(type_from_spark(json.loads(self._table.schema().to_json())).children))

    @property
    def row_count(self) -> int | None:
        """From the files' statistics, and so None if any file has none."""
        with self._redact_errors():
            counts = self._table.get_add_actions(flatten=True)["num_records"].to_pylist()
            return None if None in counts else int(self._table.count())

    def rows(self, sql: str, **others: "OpenTable") -> Iterator[dict[str, Any]]:
        """Run SQL in which this table is called `t`, and yield the rows as they arrive."""
        from deltalake import QueryBuilder

        # `to_pyarrow_table` can abort the process as it exits, which would change the exit code.
        with self._redact_errors():
            engine = QueryBuilder()
            for name, each in {"t": self, **others}.items():
                engine.register(name, each._table)
            for batch in engine.execute(sql):
                yield from batch.to_struct_array().to_pylist()

    def history(self) -> Iterator[dict[str, Any]]:
        """The newest commit first. Each is read only when it is asked for.

        deltalake's own history numbers commits by position, and leaves out those that have no `commitInfo`.
        """
        from deltalake._internal import DeltaFileSystemHandler  # Its public wrapper needs pyarrow.

        with self._redact_errors(), suppress(FileNotFoundError):  # The older commits have expired.
            files = DeltaFileSystemHandler.from_table(self._table._table, self._table._storage_options, None)
            known = {} if self._commits is None else self._commits.setdefault((str(self._address), self.id), {})
            for version in range(self.version, -1, -1):
                if version not in known:
                    text = files.open_input_file(commit_file(version)).read()  # type: ignore[call-arg]
                    known[version] = commit_info(text, version)
                yield known[version]

    def files_at(self, version: int) -> set[tuple[str, int]]:
        """Each file with its number of deleted rows. Two versions with the same result have the same rows."""
        with self._redact_errors():
            table = type(self._table)(self._address.path, version, storage_options=self._table._storage_options)
            files = {(uri, 0) for uri in table.file_uris()}
            if "deletionVectors" in (table.protocol().reader_features or ()):
                vectors = (row for batch in table.deletion_vectors() for row in batch.to_struct_array().to_pylist())
                files |= {(row["filepath"], row["selection_vector"].count(False)) for row in vectors}
            return files

    def file_maxima(self, column: str) -> list[Any]:
        """The column's maximum in each file that has statistics for it."""
        with self._redact_errors():
            files = self._table.get_add_actions(flatten=True)
            maxima = files[f"max.{column}"].to_pylist() if f"max.{column}" in files.column_names else []
        return [value for value in maxima if value is not None]

    @contextmanager
    def _redact_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = f"its file {found[0]} is lost or damaged" if (found := _FILE.search(str(error))) else None
            raise UnreadableTable(
                f"deltalake could not read {self._address} ({cause or type(error).__name__}). {_advice(self._address)}"
            ) from None


class DeltaReader:
    def __init__(self, resolver: TableResolver, storage_options: dict[str, str] | None = None) -> None:
        require_extra("evidence", "deltalake", "Reading tables without Spark")
        self._resolver = resolver
        self.storage_options = storage_options
        self.commits: CommitCache | None = None
        """A server sets it, because in OneLake each commit of a history is a request."""

    @staticmethod
    def identifier(name: str) -> str:
        """deltalake's SQL quotes as the standard does, not as Spark does."""
        return '"' + name.replace('"', '""') + '"'

    @staticmethod
    def literal(value: str | int | datetime) -> str:
        if isinstance(value, datetime):
            return f"arrow_cast('{value.astimezone(UTC).isoformat()}', 'Timestamp(Microsecond, Some(\"UTC\"))')"
        return str(value) if isinstance(value, int) else "'" + value.replace("'", "''") + "'"

    def open(self, address: Address) -> OpenTable | None:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError, TableNotFoundError

        if address.path is None:
            raise LakegateError(f"Only Spark knows where {address} is. Connect with lakehouse= or env=.")
        if not self._resolver.is_delta(address.path):
            return None
        try:
            return OpenTable(address, DeltaTable(address.path, storage_options=self.storage_options), self.commits)
        except TableNotFoundError:  # A cancelled first write left a log with no commit.
            return None
        except DeltaError as error:
            raise UnreadableTable(f"Could not open {address}: {str(error).splitlines()[0]}") from None


def _advice(address: Address) -> str:
    is_repairable = re.search(r"/lakegate_(publications|dispositions|quarantine_\w+)$", str(address))
    return (
        "If a file is lost or damaged, `lakegate reconcile --repair` records the loss."
        if is_repairable
        else "Use Spark."
    )
