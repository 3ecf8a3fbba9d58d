"""Compacts the evidence tables and removes expired rows, while runs go on writing to them."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

from msgspec.structs import replace

from lakegate.caller import current_user
from lakegate.contracts import Metadata
from lakegate.errors import UsageError
from lakegate.evidence.store import EvidenceStore
from lakegate.evidence.tables import TABLES, Row
from lakegate.housekeeping.retention import Expiry, expiries
from lakegate.lakehouse import delta
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.parallel import parallel_map
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.publishing.quarantine_move import move_quarantine
from lakegate.publishing.transaction import TableTransaction
from lakegate.quarantine.location import earlier_address
from lakegate.results import Run
from lakegate.results.housekeeping import KIND, Housekeeping, QuarantineMove, TableHousekeeping
from lakegate.version import __version__

MAX_KEEP_DAYS = 36_500
_APPEND_ONLY = "delta.appendOnly"
_VACUUM_RETENTION = timedelta(days=7)
"""How long VACUUM keeps replaced files by default, for readers that still use them."""


def housekeep(
    metadata: Metadata, lakehouse: Lakehouse, *, keep_days: int | None = None, dry_run: bool = False
) -> Housekeeping:
    if keep_days is not None and (type(keep_days) is not int or not 1 <= keep_days <= MAX_KEEP_DAYS):
        raise UsageError(f"keep_days is a whole number from 1 to {MAX_KEEP_DAYS:,}.")
    cutoff = None if keep_days is None else datetime.now(UTC) - timedelta(days=keep_days)
    evidence, session = EvidenceStore(lakehouse, metadata.payload), IsolatedSession(lakehouse.spark)
    delta.set_table_defaults(session, {})
    session.configure(delta.VACUUM_SETTINGS)
    with redact_errors("compact the evidence"), nullcontext() if dry_run else lakehouse.lock(f"lakegate:{KIND}"):
        tables = [table for each in TABLES if (table := _EvidenceTable(lakehouse, evidence, session, each)).exists()]
        rules: dict[type[Row], Expiry] = {}
        if cutoff and tables:
            stored = {table.row: table.read() for table in tables}
            rules = expiries(session, stored, cutoff, evidence.of_other_environments)
        plans = parallel_map(session.spark, lambda table: table.plan(rules.get(table.row)), tables)
        if not dry_run:
            if cutoff and any(plan.rows_removed for plan in plans):
                # The removal is recorded first, so that no row is deleted without a record.
                evidence.record(_removal_run(metadata, lakehouse.resolver.environment_name, cutoff, plans))
            pairs = zip(tables, plans, strict=True)
            plans = parallel_map(session.spark, lambda pair: pair[0].maintain(pair[1], rules.get(pair[0].row)), pairs)
    moves = tuple(_move_quarantines(metadata, lakehouse, dry_run))
    return Housekeeping(removed_before=cutoff, dry_run=dry_run, tables=tuple(plans), moved_quarantines=moves)


def _move_quarantines(metadata: Metadata, lakehouse: Lakehouse, dry_run: bool) -> Iterator[QuarantineMove]:
    for table, contract in metadata.contracts.items():
        if earlier_address(lakehouse.resolver, table):
            with IsolatedSession(lakehouse.spark, contract.timezone) as session:
                if move := move_quarantine(TableTransaction(metadata, lakehouse, session, table), dry_run):
                    yield move


def _removal_run(metadata: Metadata, env: str | None, cutoff: datetime, plans: list[TableHousekeeping]) -> Run:
    now = datetime.now(UTC)
    removed = {plan.table: str(plan.rows_removed) for plan in plans if plan.rows_removed}
    return Run(
        run_id=str(uuid4()),
        kind=KIND,
        environment=env,
        parameters={"removed_before": cutoff.isoformat(), "by": current_user(), **removed},
        started_at=now,
        finished_at=now,
        lakegate_version=__version__,
        payload_hash=metadata.payload.hash,
    )


class _EvidenceTable:
    def __init__(self, lakehouse: Lakehouse, evidence: EvidenceStore, session: IsolatedSession, row: type[Row]) -> None:
        self.row = row
        self._evidence = evidence
        self._lakehouse = lakehouse
        self._session = session
        self._address = lakehouse.resolver.evidence(row.TABLE)

    def exists(self) -> bool:
        return self._lakehouse.exists(self._address)

    def read(self) -> Any:
        return delta.read(self._session.spark, self._address)

    def plan(self, expiry: Expiry | None) -> TableHousekeeping:
        old = removable = 0
        if expiry:
            [(old, removable)] = (
                self.read().where(expiry.is_old).selectExpr("count(*)", f"count_if({expiry.can_delete})").collect()
            )
        return TableHousekeeping(
            table=self.row.TABLE,
            files_before=self._detail().numFiles,
            files_after=None,
            rows_removed=removable,
            old_rows_kept=old - removable,
        )

    def maintain(self, plan: TableHousekeeping, expiry: Expiry | None) -> TableHousekeeping:
        table = self._address.sql
        with self._evidence.write_lock(self.row):
            # OPTIMIZE comes first to make the DELETE quick, since a DELETE restarts after any concurrent commit.
            if plan.files_before > 1:
                self._commit(f"OPTIMIZE {table}")
            if expiry and plan.rows_removed:
                with self._allowing_removal():
                    self._commit(f"DELETE FROM {table} WHERE {expiry.can_delete}")
            detail = self._detail()
            if detail.properties.get(_APPEND_ONLY) != "true":  # An earlier housekeeping was killed.
                self._set_append_only("true")
            if datetime.now(UTC) - detail.createdAt.astimezone(UTC) > _VACUUM_RETENTION:
                self._commit(f"VACUUM {table}")
        return replace(plan, files_after=detail.numFiles)

    @contextmanager
    def _allowing_removal(self) -> Iterator[None]:
        self._set_append_only("false")
        try:
            yield
        finally:
            self._set_append_only("true")

    def _set_append_only(self, value: str) -> None:
        self._commit(f"ALTER TABLE {self._address.sql} SET TBLPROPERTIES ('{_APPEND_ONLY}' = '{value}')")

    def _commit(self, statement: str) -> None:
        delta.retry_on_conflict(lambda: self._session.sql(statement))

    def _detail(self) -> Any:
        return self._session.sql(f"DESCRIBE DETAIL {self._address.sql}").first()
