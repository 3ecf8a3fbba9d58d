"""One table with its lock, its ledger and its quarantine, and their state when they were last read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING
from uuid import uuid4
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from lakegate.contracts import Metadata
from lakegate.evidence.store import EvidenceStore
from lakegate.evidence.tables import PublicationRow
from lakegate.lakehouse.column_changes import renames_of
from lakegate.lakehouse.damaged_files import TableDamaged, diagnose_damage
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.schema import TableSchema
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.monitors.history import RunHistory
from lakegate.monitors.outcome import metric_rows
from lakegate.publishing.attempt import Attempt, AttemptStep
from lakegate.publishing.changes.remembered import Recollection, RememberedChanges
from lakegate.publishing.commit_metadata import CommitMetadata
from lakegate.publishing.ledger import Ledger
from lakegate.publishing.ledger_state import LedgerState
from lakegate.publishing.quarantine_corrections import quarantine_view
from lakegate.publishing.reconcile_counts import Balances
from lakegate.publishing.records_location import records_address, records_resolver
from lakegate.publishing.table_identity import identify
from lakegate.publishing.target import TargetTable
from lakegate.quarantine.location import remembered_address
from lakegate.quarantine.schema import CORRECTED
from lakegate.quarantine.table import Quarantine
from lakegate.quarantine.view import QuarantineView, RowGroup

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class TableTransaction:
    """Enter `locked` or `unlocked`, and then `read`."""

    records: Lakehouse
    """Where the ledger and the quarantine are, which may be another notebook's default lakehouse."""
    ledger: Ledger
    quarantine: Quarantine
    remembered: RememberedChanges
    definition: TableDefinition | None
    """The version that a batch is validated against. None if there is no table."""
    state: LedgerState
    groups: list[RowGroup]
    """The quarantine's row groups. Empty if the last read had no need to look at it."""
    view: QuarantineView

    def __init__(self, metadata: Metadata, lakehouse: Lakehouse, session: IsolatedSession, table: str) -> None:
        self.metadata = metadata
        self.lakehouse = lakehouse
        self.session = session
        self.table = table
        self.target = TargetTable(lakehouse, session, table)
        self._evidence = EvidenceStore(lakehouse, metadata.payload)
        self._whole_state: LedgerState | None = None
        self._remedy = f'lake.repair("{table}"), or `lakegate reconcile --repair`, records the loss and goes on.'

    def now(self) -> datetime:
        return datetime.now(ZoneInfo(self.metadata.contracts[self.table].timezone))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lock the table, under whatever name it is addressed, and its quarantine against other Lakegate writers."""
        root, separator, folder = self.target.folder(self.target.definition()).rpartition("/Tables/")
        with ExitStack() as stack:
            if separator:
                stack.enter_context(self.lakehouse.lock(f"Tables/{folder.lower()}", root))
            stack.enter_context(self.unlocked())
            stack.enter_context(self.records.lock(self.table))
            yield

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        definition, resolver = self.target.definition(), self.lakehouse.resolver
        with redact_errors(f"find the records of {self.table}"):
            if definition:
                history = self.target.history(definition)
                resolver = records_resolver(resolver, self.table, definition.path, history, self.lakehouse.exists)
        self.records = self.lakehouse.with_resolver(resolver)
        is_own = resolver is self.lakehouse.resolver
        self.ledger = Ledger(
            self._evidence if is_own else EvidenceStore(self.records, self.metadata.payload), self.table
        )
        own_tables = [
            remembered_address(resolver, self.table),
            resolver.evidence(PublicationRow.TABLE),
            Quarantine(self.records, self.session, self.table).address,
        ]
        with diagnose_damage(self.records, own_tables, self._remedy):
            yield

    def read(self, batch_id: str | None = None, may_be_routine: bool = False) -> None:
        """Pin the table's version, and verify the ledger against its history. It writes nothing.

        A routine publication reads only the ledger's recent entries, and does not look at the quarantine.
        """
        definition = self.pin(self.target.definition())
        history, newest = self.target.history(definition), None
        if may_be_routine and (newest := history.newest_metadata()) and newest.base_version is not None:
            recent = self.ledger.recent_entries(newest, batch_id)
            self.state = state = LedgerState(self.identity, recent, history)
            if state.is_routine and not (state.open_attempts or state.publications_of(batch_id)):
                self.groups, self.view, self._whole_state = [], quarantine_view(state, []), None
                return
        self.state = self._whole_state = LedgerState(self.identity, self.ledger.entries(), history)
        with redact_errors(f"read the quarantine of {self.table}"):
            self.groups = self.quarantine.groups()
        self.view = quarantine_view(self.state, self.groups)

    def whole_state(self) -> LedgerState:
        """The state with every entry, even after a routine read."""
        if self._whole_state is None:
            self._whole_state = LedgerState(self.identity, self.ledger.entries(), self.state.history)
        return self._whole_state

    def run_history(self) -> RunHistory:
        return RunHistory(self._evidence, self.table, ZoneInfo(self.metadata.contracts[self.table].timezone))

    @property
    def has_remembered(self) -> bool:
        """Whether the table's own history says that it has remembered changes."""
        newest = self.state.history.newest_metadata()
        return newest is not None and newest.has_remembered

    def recall(
        self, session: IsolatedSession, keys: DataFrame, schema: TableSchema, sequence: Sequence[str]
    ) -> Recollection:
        """The remembered changes to these keys, from the commits that still stand."""
        found = self.remembered.recall(session, keys, schema, sequence, lambda: self.whole_state().in_effect)
        if found is not None:
            return found
        if self.has_remembered:
            raise TableDamaged(
                f"{self.remembered.address} is lost, with the deletes that it remembered. {self._remedy}"
            )
        return Recollection()

    def view_of(self, other: Quarantine) -> QuarantineView:
        return quarantine_view(self.state, other.groups())

    def pin(self, definition: TableDefinition | None) -> TableDefinition | None:
        self.definition, self._folder = definition, self.target.folder(definition)
        table_id, created_at = (definition.id, definition.created_at) if definition else (None, None)
        self.identity = identify(self.records.resolver, self.table, self._folder, table_id, created_at)
        contract = self.metadata.contracts.get(self.table)
        self.renames = renames = renames_of(definition, contract)
        self.quarantine = Quarantine(self.records, self.session, self.table, self.identity.location, renames=renames)
        self.remembered = RememberedChanges(self.records, self.session, self.table, renames, contract)
        return definition

    def store_corrections(self) -> None:
        """Store the corrections and observed commits of the last read.

        The ledger comes last, because a commit that it has recorded is not examined again.
        """
        if self.view.corrections:
            balances, name = Balances(self.state, self.ledger.dispositions(), self.groups), f"correction-{uuid4()}"
            moved = {(name, origin, CORRECTED): rows for origin, rows in balances.unrecorded_corrections().items()}
            self.ledger.add_dispositions(moved, "the table was restored, emptied or dropped")
        with redact_errors(f"update the quarantine of {self.table}"):
            self.quarantine.correct(self.view)
        self.view = quarantine_view(self.state, [])
        self.ledger.append(self.state.unrecorded)

    def has_changed(self) -> bool:
        pinned, current = (each and (each.id, each.version) for each in (self.definition, self.target.definition()))
        return pinned != current

    def begin(self, draft: Attempt) -> Attempt:
        """The attempt, tied to the version that was read."""
        return replace(
            draft,
            table_id=self.identity.id,
            table_location=self.identity.location,
            base_version=self.definition.version if self.definition else -1,
            decided_at=datetime.now(UTC),
            has_remembered=self.has_remembered,
        )

    def commit_metadata(self, attempt: Attempt) -> CommitMetadata:
        return attempt.commit_metadata(records_address(self.records.resolver, self._folder))

    def record(self, attempt: Attempt, again: bool = False) -> None:
        """The run goes to this notebook's own evidence, and its dispositions go beside the ledger."""
        receipt = attempt.receipt
        outcome = {"checks": receipt.checks, "delta_version": receipt.delta_version, "batch_id": receipt.batch_id}
        tables = [replace(table, **outcome) for table in attempt.run.tables]
        self.ledger.evidence.append_for(attempt.id, attempt.disposition_rows(), again)
        metrics = [row for table in tables for row in metric_rows(attempt.run, table, attempt.measurements)]
        self._evidence.record(replace(attempt.run, tables=tuple(tables), finished_at=datetime.now(UTC)), again, metrics)
        if self.ledger.evidence is not self._evidence and receipt.delta_version is not None:
            # For `history` and `trace`, which read one lakehouse.
            self._evidence.append([attempt.ledger_row(AttemptStep.OBSERVED, datetime.now(UTC))])
