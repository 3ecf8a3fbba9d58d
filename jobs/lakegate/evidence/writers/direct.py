"""Appends rows to an evidence table from the driver: one Parquet file and one commit, with no Spark job.

That is all that the Delta protocol requires at writer version 2. A table that needs more is left to Spark, and so is
each commit that must write a checkpoint.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from typing import Any
from uuid import uuid4

from msgspec import json

from lakegate.digest import digest
from lakegate.evidence.tables import CHECKPOINT_INTERVAL, PROPERTIES, Row
from lakegate.lakehouse.delta import MAX_TRIES
from lakegate.lakehouse.jvm.commit_log import CommitLog
from lakegate.lakehouse.jvm.delta_state import DeltaState
from lakegate.lakehouse.jvm.hadoop import HadoopFiles
from lakegate.version import __version__

_RECENT_COMMITS = 10
_MAX_STATISTICS_LENGTH = 128


class DirectWriter:
    def __init__(self, files: HadoopFiles, log: CommitLog, rows: Sequence[Row], transaction: str | None) -> None:
        """The rows are not added again if the table has already seen the id `transaction`."""
        self._files = files
        self._log = log
        self._rows = rows
        self._transaction = transaction
        self._types = {name: sql.lower().replace("bigint", "long") for name, sql in rows[0].columns().items()}
        # Each commit records this, so that the next writer can skip validating the table's schema.
        self._schema_digest = digest(self._types)

    def append(self, state: Callable[[], DeltaState | None]) -> bool:
        """Return False if nothing was added, and Spark must write the rows."""
        if not find_spec("pyarrow"):
            return False
        add = None
        for _ in range(MAX_TRIES):
            latest = self._log.latest_version()
            if self._transaction and (is_stored := self._has_transaction(latest)) is not False:
                return bool(is_stored)
            if latest >= 0 and ((latest + 1) % CHECKPOINT_INTERVAL == 0 or not self._is_supported(latest, state)):
                return False
            add = add or self._write_file()
            if self._log.commit(latest + 1, self._actions(add, creates=latest < 0)):
                return True
        return False

    def _has_transaction(self, latest: int) -> bool | None:
        """None if the recent commits are not enough to tell."""
        for version in _recent(latest):
            if (actions := self._log.actions(version)) is None:
                return None
            if actions.get("txn", {}).get("appId") == self._transaction:
                return True
        return False if latest < _RECENT_COMMITS else None

    def _is_supported(self, latest: int, state: Callable[[], DeltaState | None]) -> bool:
        for version in _recent(latest):
            actions = self._log.actions(version)
            if actions and actions.get("commitInfo", {}).get("lakegateColumns") == self._schema_digest:
                return True
            if not actions or actions.keys() & {"metaData", "protocol"}:
                break
        if (table := state()) is None or table.protocol["minWriterVersion"] > 2 or table.metadata["partitionColumns"]:
            return False
        fields = json.decode(table.metadata["schemaString"])["fields"]
        is_unconstrained = all(field["nullable"] and "delta.invariants" not in field["metadata"] for field in fields)
        return is_unconstrained and self._types.items() <= {field["name"]: field["type"] for field in fields}.items()

    def _write_file(self) -> dict[str, Any]:
        import pyarrow
        from pyarrow import parquet

        columns = {name: [getattr(row, name) for row in self._rows] for name in self._types}
        arrow_types = {"long": pyarrow.int64(), "timestamp": pyarrow.timestamp("us", "UTC")}
        schema = pyarrow.schema((name, arrow_types.get(kind, kind)) for name, kind in self._types.items())
        buffer = pyarrow.BufferOutputStream()
        parquet.write_table(pyarrow.table(columns, schema), buffer, store_schema=False)
        data, name = buffer.getvalue().to_pybytes(), f"part-00000-{uuid4()}-c000.snappy.parquet"
        self._files.write(f"{self._log.table_path}/{name}", data)
        return {
            "path": name,
            "partitionValues": {},
            "size": len(data),
            "modificationTime": _now_millis(),
            "dataChange": True,
            "stats": json.encode(_statistics(columns, len(self._rows))).decode(),
        }

    def _actions(self, add: dict[str, Any], creates: bool) -> list[dict[str, Any]]:
        info = {
            "timestamp": _now_millis(),
            "operation": "WRITE",
            "operationParameters": {"mode": "Append", "partitionBy": "[]"},
            "isBlindAppend": True,
            "operationMetrics": {"numFiles": "1", "numOutputRows": str(len(self._rows))},
            "engineInfo": f"Lakegate/{__version__}",
            "lakegateColumns": self._schema_digest,
        }
        actions: list[dict[str, Any]] = [{"commitInfo": info}]
        if creates:
            fields = [
                {"name": name, "type": kind, "nullable": True, "metadata": {}} for name, kind in self._types.items()
            ]
            metadata = {
                "id": str(uuid4()),
                "format": {"provider": "parquet", "options": {}},
                "schemaString": json.encode({"type": "struct", "fields": fields}).decode(),
                "partitionColumns": [],
                "configuration": {f"delta.{name}": value for name, value in PROPERTIES.items()},
                "createdTime": _now_millis(),
            }
            actions += [{"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}, {"metaData": metadata}]
        if self._transaction:
            actions.append({"txn": {"appId": self._transaction, "version": 0, "lastUpdated": _now_millis()}})
        return [*actions, {"add": add}]


def _recent(latest: int) -> range:
    return range(latest, max(latest - _RECENT_COMMITS, -1), -1)


def _now_millis() -> int:
    return time.time_ns() // 1_000_000


def _statistics(columns: dict[str, list[Any]], rows: int) -> dict[str, Any]:
    """The bounds of times and short strings, which readers use to skip files."""
    minima, maxima = {}, {}
    for name, column in columns.items():
        values = [value for value in column if value is not None]
        if values and isinstance(values[0], datetime):
            bounds = min(values), max(values) + timedelta(milliseconds=1)
            minima[name], maxima[name] = (each.astimezone(UTC).isoformat(timespec="milliseconds") for each in bounds)
        elif values and all(isinstance(each, str) and len(each) <= _MAX_STATISTICS_LENGTH for each in values):
            minima[name], maxima[name] = min(values), max(values)
    nulls = {name: column.count(None) for name, column in columns.items()}
    return {"numRecords": rows, "minValues": minima, "maxValues": maxima, "nullCount": nulls}
