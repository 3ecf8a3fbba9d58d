"""The Spark backend of the evidence tables, which records each run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from lakegate.contracts import Payload
from lakegate.evidence import tail
from lakegate.evidence.base import EvidenceTables
from lakegate.evidence.rows import lineage_rows, result_rows, run_row
from lakegate.evidence.tables import EPOCH, PROPERTIES, MetricRow, PayloadRow, Row
from lakegate.evidence.writers.direct import DirectWriter
from lakegate.evidence.writers.spark import append_with_spark
from lakegate.lakehouse import delta
from lakegate.lakehouse.address import Address
from lakegate.lakehouse.jvm.commit_log import CommitLog
from lakegate.lakehouse.jvm.delta_state import DeltaState
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.parallel import parallel_map
from lakegate.lakehouse.quoting import identifier, literal
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.results import Run

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_PROPERTIES = PROPERTIES | {"minReaderVersion": "1", "minWriterVersion": "2"}


class EvidenceStore(EvidenceTables):
    def __init__(self, lakehouse: Lakehouse, payload: Payload) -> None:
        self._lakehouse = lakehouse
        self._payload = payload

    @cached_property
    def session(self) -> IsolatedSession:
        session = IsolatedSession(self._lakehouse.spark)
        delta.set_table_defaults(session, _PROPERTIES)
        return session

    def record(self, run: Run, again: bool = False, metrics: Sequence[MetricRow] = ()) -> None:
        """Write a run with one commit to each table.

        The run's own row goes last, so a reader who sees it also sees the rest. `again` is for recovery after a crash:
        it skips the tables that already have the run.
        """
        append = partial(self.append_for, run.run_id, again=again)
        payload = self._payload
        stored = PayloadRow(payload_hash=payload.hash, stored_at=run.started_at, payload=payload.to_json().decode())
        details: list[Sequence[Row]] = [result_rows(run), lineage_rows(run), [stored], *([metrics] if metrics else [])]
        parallel_map(self._lakehouse.spark, append, details)
        append([run_row(run)])

    def append_for(self, run_id: str, rows: Sequence[Row], again: bool) -> None:
        if rows and not (again and self._has_run(type(rows[0]), run_id)):
            self.append(rows)

    def append(self, rows: Sequence[Row]) -> None:
        table = rows[0].TABLE
        # Delta skips a transaction id that it has seen, so each payload is stored once.
        transaction = f"lakegate:{rows[0].payload_hash}" if isinstance(rows[0], PayloadRow) else None
        with redact_errors(f"write {table}"), self.write_lock(type(rows[0])):
            address = self._lakehouse.resolver.evidence(table)
            if not self._append_directly(address, rows, transaction):
                self._lakehouse.clear_cancelled_creation(address, keeps_files=False)
                append_with_spark(self.session, address, rows, transaction)
                # Each commit that writes a checkpoint comes this way.
                delta.compact_if_fragmented(self.session, address)

    def write_lock(self, table: type[Row]) -> AbstractContextManager[None]:
        """Every commit needs this, because on a local disk Delta guards a commit only against its own JVM."""
        return self._lakehouse.lock(table.TABLE) if self._lakehouse.is_local else nullcontext()

    def read(self, table: type[Row]) -> DataFrame | None:
        """The table with the columns that it was stored with, or None if it does not exist."""
        address = self._lakehouse.resolver.evidence(table.TABLE)
        return delta.read(self.session.spark, address) if self._lakehouse.exists(address) else None

    def literal(self, text: str) -> str:
        return literal(text)

    def query(self, table: type[Row], sql: str, in_one_task: bool = False) -> list[dict[str, Any]]:
        with redact_errors(f"read {table.TABLE}"):
            if (stored := self.read(table)) is None:
                return []
            columns = ", ".join(table.select_list(stored.columns, identifier))
            view = self.session.view(stored.coalesce(1) if in_one_task else stored)
            return _collect(self.session.sql(f"WITH records AS (SELECT {columns} FROM {view}) {sql}"))

    def newest_commits(self, table: type[Row], column: str, values: set[str]) -> Iterator[list[dict[str, Any]]]:
        """As many of the newest commits' rows as can be read without Spark, which may be none."""
        with suppress(Exception):  # A query then names what is wrong.
            if folder := self._lakehouse.folder_of(self._lakehouse.resolver.evidence(table.TABLE)):
                yield from tail.newest_commits(self._lakehouse, folder, column, values)

    @property
    def of_other_environments(self) -> str:
        """A condition on the column `environment`. No row meets it if this lakehouse, or the row, names none."""
        own = ", ".join(map(literal, sorted(self._lakehouse.resolver.environment_aliases)))
        return f"coalesce(environment NOT IN ({own}), false)" if own else "false"

    def _append_directly(self, address: Address, rows: Sequence[Row], transaction: str | None) -> bool:
        if not address.path or (log := CommitLog.at(self._lakehouse, address.path)) is None:
            return False
        writer = DirectWriter(self._lakehouse.files, log, rows, transaction)
        return writer.append(lambda: DeltaState.behind(delta.read(self.session.spark, address)))

    def _has_run(self, table: type[Row], run_id: str) -> bool:
        sql = f"SELECT run_id FROM records WHERE run_id = {literal(run_id)} LIMIT 1"
        return "run_id" in table.columns() and bool(self.query(table, sql))


def _collect(frame: DataFrame) -> list[dict[str, Any]]:
    """PySpark would give times in this machine's zone, so they are collected as microseconds."""
    types = dict(frame.dtypes)
    times = [name for name, kind in types.items() if kind == "timestamp"]
    columns = (f"unix_micros({identifier(name)})" if name in times else identifier(name) for name in types)
    rows = [dict(zip(types, row, strict=True)) for row in frame.selectExpr(*columns).collect()]
    for row in rows:
        row.update({name: EPOCH + timedelta(microseconds=row[name]) for name in times if row[name] is not None})
    return rows
