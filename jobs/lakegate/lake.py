"""The Python API: `connect`, and the `Lake` that it returns."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from msgspec.structs import asdict, replace

from lakegate.caller import current_user
from lakegate.checks.request import select_tables
from lakegate.checks.run import Progress, check_tables, record
from lakegate.config.settings import Environment
from lakegate.contracts import Contract, Metadata, Payload, ScopeMode, load_metadata
from lakegate.contracts.delivery import WriteMode
from lakegate.contracts.names import is_folder, named_table
from lakegate.contracts.scalars import as_utc
from lakegate.errors import UsageError
from lakegate.events.activity import Activity
from lakegate.events.audit import rows_shown_event
from lakegate.events.emitter import RunEventEmitter
from lakegate.evidence.run_factory import RunFactory
from lakegate.evidence.store import EvidenceStore
from lakegate.lakehouse.folders.folder import FolderContract
from lakegate.lakehouse.folders.malformed_rows import refuse_loss
from lakegate.lakehouse.jvm.plan_inputs import observed_inputs
from lakegate.lakehouse.jvm.read_only import require_own_condition
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.locations import choose_environment
from lakegate.lakehouse.snapshots import pin
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.monitors.backtest import backtest
from lakegate.publishing.attempt import AttemptKind
from lakegate.publishing.commit_protocol import Assumption
from lakegate.publishing.discard_and_purge import dispose
from lakegate.publishing.inputs import Inputs, InputTracker
from lakegate.publishing.local_frames import as_spark, require_table
from lakegate.publishing.modes.selection import plan_write
from lakegate.publishing.publish import publish
from lakegate.publishing.quarantine_rows import quarantined_rows
from lakegate.publishing.repair import repair
from lakegate.publishing.replay import Fix, replay
from lakegate.publishing.retries import Presence
from lakegate.publishing.transaction import TableTransaction
from lakegate.publishing.validate import ValidationResult, validate
from lakegate.quarantine.location import quarantine_address
from lakegate.quarantine.query import Selection, states_named
from lakegate.quarantine.schema import State
from lakegate.reports.notebook import NotebookReceipt, NotebookRun, notebook_progress
from lakegate.results import CheckResult, Edge, ParentRun, Run
from lakegate.results.monitors import Backtest
from lakegate.results.receipt import Disposal
from lakegate.results.run import PULL_REQUEST

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

    from lakegate.diff.run import NotebookDiff
    from lakegate.results.housekeeping import Housekeeping
    from lakegate.results.schema import SchemaPlan

BatchId = str | int | date | None
Batch = Any
"""A Spark, pandas or Polars DataFrame, or an Arrow table."""


def connect(
    spark: SparkSession,
    contracts: str | Path | Payload | Metadata | None = None,
    *,
    env: str | Environment | None = None,
    lakehouse: str | Path | None = None,
) -> Lake:
    """Load contracts, and say where their tables are. The session is never stopped or changed.

    `contracts` defaults to the deployed ones in Fabric, and to the folder `contracts` elsewhere. `env` names an
    environment in `lakegate.yml`; `lakehouse` is one folder or URL that holds `Tables/` and `Files/`. With neither,
    names mean what they mean to Spark.
    """
    if not hasattr(spark, "_jsparkSession"):
        raise UsageError(
            "The first argument of connect must be a SparkSession, such as a Fabric notebook's `spark`. "
            "Spark Connect sessions are not supported."
        )
    if contracts is None and ("notebookutils" in sys.modules or find_spec("notebookutils")):
        from lakegate.fabric.jobs.deployed_contracts import deployed_contracts

        contracts, deployed_env = deployed_contracts(spark)
        env = env or (deployed_env if lakehouse is None else None)
    metadata = contracts if isinstance(contracts, Metadata) else load_metadata(contracts or "contracts")
    name, environment = choose_environment(metadata, env, lakehouse)
    return Lake(spark, metadata, environment, name)


class Lake:
    """A set of contracts, and the lakehouses that they govern."""

    def __init__(
        self,
        spark: SparkSession,
        metadata: Metadata,
        environment: Environment,
        env: str | None,
        trigger: str = "notebook",
    ) -> None:
        self.spark = spark
        self.metadata = metadata
        self.env = env
        self._lakehouse = Lakehouse(spark, metadata, environment)
        self._new_run = RunFactory(spark, metadata.payload, env, trigger)
        self._events = RunEventEmitter(metadata, environment.events, env, self._lakehouse)
        self._input_tracker = InputTracker()

    def check(
        self,
        tables: str | Iterable[str] | None = None,
        *,
        scope: ScopeMode | str = "affected_only",
        now: datetime | str | None = None,
        full: bool = False,
        quarantine: bool = True,
        run_id: str | None = None,
        trigger: str | None = None,
        parent: ParentRun | None = None,
        parameters: Mapping[str, Any] | None = None,
        code_version: str | None = None,
        also: Mapping[str, Sequence[CheckResult]] | None = None,
        progress: Progress | None = None,
    ) -> NotebookRun:
        """Check stored tables (every governed one, by default), and record the run.

        A failed check raises nothing: see `run.status` and `run.raise_for_status()`. `now` is the time by which
        freshness is checked, in UTC unless it has a zone. `also` adds the results of checks that ran elsewhere, by
        table. `full` reads every row, and uses neither Delta's statistics nor cached metrics.
        """
        selected = select_tables(self.metadata, tables, scope)
        quarantine = quarantine and trigger != PULL_REQUEST
        moment = None if now is None else as_utc(now)
        recorded = {"tables": ",".join(selected), "scope": scope, "now": moment, "full": full, "quarantine": quarantine}
        run = self._new_run("check", recorded | dict(parameters or {}), code_version, run_id, trigger, parent)
        elsewhere = {(table, check.name) for table, checks in (also or {}).items() for check in checks}
        with self._events.around(self._activity(run, selected, judged_elsewhere=elsewhere)) as activity:
            activity.result = run = check_tables(
                self.metadata,
                self._lakehouse,
                run,
                selected,
                full=full,
                now=moment or run.started_at,
                copies_rows=quarantine,
                also=also or {},
                progress=progress or notebook_progress(),
            )
        return NotebookRun(**asdict(run))

    def backtest(self, table: str, *, by: str | None = None) -> Backtest:
        """Judge each past day of a table as its monitor would have. `by` tries a column before the contract has it."""
        table = self._contracted(table)
        return backtest(self._lakehouse, table, self.metadata.contracts[table], by)

    def diff(
        self,
        tables: str | Iterable[str] | None = None,
        *,
        base_env: str | Lake | None = None,
        base_version: int | None = None,
        head_version: int | None = None,
        df: Batch = None,
        scope: ScopeMode | str = "affected_only",
        where: str | None = None,
        key: str | Iterable[str] | None = None,
        ignore: str | Iterable[str] | None = None,
        show_values: bool = False,
        changed_at: datetime | str | None = None,
        trigger: str | None = None,
        progress: Progress | None = None,
    ) -> NotebookDiff:
        """Compare tables with those of another environment or `Lake`, or with an earlier version. It changes none.

        With `df`, that is compared with the table. `changed_at` is when the code that builds these tables was last
        changed. Raises `DiffIncomplete` if a table cannot be compared.
        """
        from lakegate.diff.options import DiffOptions, Source
        from lakegate.diff.run import diff_tables
        from lakegate.diff.selection import select_for_diff

        require_own_condition("where", where)
        base = connect(self.spark, self.metadata, env=base_env) if isinstance(base_env, str) else base_env or self
        options = DiffOptions(
            base=Source(base.metadata, base._lakehouse, base.env, base_version),
            head=Source(self.metadata, self._lakehouse, self.env, head_version),
            df=df,
            where=where,
            key=None if key is None else _names(key),
            ignore=_names(ignore or ()),
            show_values=show_values,
            changed_at=None if changed_at is None else as_utc(changed_at),
        )
        selected = select_for_diff(self.metadata, tables, scope, options.is_for_one_table)
        run = self._new_run("diff", {"base_env": base.env, "base_version": base_version}, trigger=trigger)
        return diff_tables(selected, options, run, progress or notebook_progress())

    def read(self, table: str, *, as_text: bool = False) -> DataFrame:
        """Read a table or a `Files/` folder as it is now, and record it as an input of what is published from it.

        CSV and JSON files are read in their contract's types, and a value that does not fit is an error. `as_text`
        leaves those columns as text.
        """
        spark, name = self._lakehouse.spark, self._lakehouse.resolver.named(table)
        expected = FolderContract.of(self.metadata.contracts.get(name, Contract()), with_types=not as_text)
        snapshot, frame = pin(self._lakehouse, IsolatedSession(spark), spark, name, expected=expected)
        if snapshot.folder:
            with redact_errors(f"read {name}"):
                refuse_loss(name, snapshot.folder, expected)
        self._input_tracker.add(snapshot.edge("input"))
        return frame

    def validate(
        self, df: Batch, table: str, mode: str | None = None, *, tables: Mapping[str, Batch] | None = None
    ) -> ValidationResult:
        """Give the verdicts that `publish` would, with the valid and the invalid rows. It writes nothing.

        The table need not exist. `tables` supplies the rows of any table that a check needs, in place of stored ones.
        """
        for given in (df, *(tables or {}).values()):
            require_table(given)
        table, contracts = self._published_table(table), self.metadata.contracts
        contract, spark = contracts[table], getattr(df, "sparkSession", self._lakehouse.spark)
        write = plan_write(contract, mode or contract.delivery.mode or WriteMode.APPEND, (spark,))
        with IsolatedSession(spark, contract.timezone) as session:
            named = {named_table(name): rows for name, rows in (tables or {}).items()}
            supplied = {name: as_spark(session, rows, contracts.get(name, Contract())) for name, rows in named.items()}
            return validate(self.metadata, self._lakehouse, session, table, df, write, supplied)

    def publish(
        self,
        df: Batch,
        table: str,
        mode: str | None = None,
        *,
        batch_id: BatchId = None,
        replace_where: str | None = None,
        write: Callable[[DataFrame], object] | None = None,
        allow_empty: bool = False,
        merge_schema: bool = False,
        overwrite_schema: bool = False,
        column_mapping: bool = False,
        supersede: bool = False,
        assume: Presence | None = None,
        dry_run: bool = False,
        inputs: Inputs = (),
        parameters: Mapping[str, Any] | None = None,
        code_version: str | None = None,
        parent: ParentRun | None = None,
    ) -> NotebookReceipt:
        """Write the rows of `df` that meet the table's contract, and quarantine the rejected ones.

        Raises `PublicationBlocked` if the batch as a whole breaks the contract. With a `batch_id`, a retry is
        recognised and publishes nothing twice. `assume` is for a retry that cannot tell whether its rows are
        still in the table. `write` takes the accepted rows and commits them itself. `dry_run` writes nothing.
        """
        require_table(df)
        table = self._published_table(table)
        contract, spark = self.metadata.contracts[table], getattr(df, "sparkSession", self._lakehouse.spark)
        strategy = plan_write(
            contract,
            mode,
            (spark, self._lakehouse.spark),
            replace_where=replace_where,
            function=write,
            allow_empty=allow_empty,
            merge_schema=merge_schema,
            overwrite_schema=overwrite_schema,
            column_mapping=column_mapping,
        )
        require_own_condition("replace_where", replace_where)
        # The condition quotes cell values, so the record says only that there was one.
        recorded = {"mode": strategy.mode, "batch_id": batch_id, "replace_where": replace_where and "(left out)"}
        recorded |= {"assume": assume, **(parameters or {})}
        activity = self._activity(self._new_run(AttemptKind.PUBLISH, recorded, code_version, parent=parent), [table])

        def inputs_of(frame: DataFrame) -> list[Edge]:
            observed = observed_inputs(frame, self._lakehouse.resolver)
            activity.inputs = self._input_tracker.inputs(
                observed, inputs, self.metadata.lineage.upstream.get(table, ())
            )
            return list(activity.inputs)

        with self._events.around(activity, dry_run), self._transaction(table, spark) as transaction:
            activity.result = receipt = publish(
                transaction,
                df,
                strategy,
                run=activity.run,
                by=activity.by,
                batch_id=_batch_id_text(batch_id),
                supersede=supersede,
                assume=assume,
                dry_run=dry_run,
                inputs_of=inputs_of,
            )
        return NotebookReceipt(**asdict(receipt))

    def quarantine(
        self,
        table: str,
        state: str | None = "held",
        *,
        run_id: str | None = None,
        batch_id: BatchId = None,
        details: bool = False,
    ) -> DataFrame:
        """A table's quarantined rows in one state, or in `"all"`. `details` adds who changed the state, and why."""
        selection = Selection(states_named(state), run_id, _batch_id_text(batch_id))
        table = self._contracted(table)
        with self._transaction(table) as transaction:
            rows = quarantined_rows(transaction, selection, details)
        self._events.audit(rows_shown_event(table, current_user(), self.env, selection.batch_id, state or "all"))
        return rows

    def replay(
        self,
        table: str,
        fix: Fix | None = None,
        *,
        batch_id: BatchId = None,
        where: str | None = None,
        dry_run: bool = False,
        write: Callable[[DataFrame], object] | None = None,
        force: bool = False,
        reason: str = "replayed",
        by: str | None = None,
    ) -> NotebookReceipt:
        """Publish the held rows that now meet the contract, after `fix`. The others stay held, as they were.

        `force` also publishes those whose key another writer has changed or deleted since they were rejected.
        """
        selection = Selection(batch_id=_batch_id_text(batch_id), where=where)
        require_own_condition("where", where)
        run = self._new_run(AttemptKind.REPLAY, {"batch_id": batch_id, "force": force or None})
        table = self._published_table(table)
        activity = self._activity(run, [table], by, reason=reason)
        with self._events.around(activity, dry_run), self._transaction(table) as transaction:
            activity.inputs = [Edge(source=str(quarantine_address(self._lakehouse.resolver, table)), how="observed")]
            activity.result = receipt = replay(
                transaction,
                selection,
                fix=fix,
                function=write,
                force=force,
                run=run,
                by=activity.by,
                reason=reason,
                dry_run=dry_run,
            )
        return NotebookReceipt(**asdict(receipt))

    def discard(
        self,
        table: str,
        *,
        reason: str,
        batch_id: BatchId = None,
        where: str | None = None,
        dry_run: bool = False,
        by: str | None = None,
    ) -> Disposal:
        """Give up on held rows and, by its `batch_id`, on a blocked batch. Rows keep their values until a purge."""
        return self._dispose(
            AttemptKind.DISCARD, table, Selection(batch_id=_batch_id_text(batch_id), where=where), reason, by, dry_run
        )

    def purge(
        self,
        table: str,
        *,
        reason: str,
        batch_id: BatchId = None,
        where: str | None = None,
        before: datetime | str | None = None,
        dry_run: bool = False,
        by: str | None = None,
    ) -> Disposal:
        """Permanently remove the values of the quarantined rows that are not held. They are still counted."""
        not_held = tuple(state for state in states_named("all") if state is not State.HELD)
        selection = Selection(
            not_held, None, _batch_id_text(batch_id), where, None if before is None else as_utc(before)
        )
        return self._dispose(AttemptKind.PURGE, table, selection, reason, by, dry_run)

    def repair(self, table: str, *, assume: Assumption | None = None) -> dict[str, str]:
        """Finish the records of a table's interrupted publications, and record damaged ledger or quarantine files.

        Returns how each attempt ended, and which files are `lost`. `assume` says how one ended if the table's history
        cannot tell.
        """
        if assume not in (None, *get_args(Assumption)):
            raise UsageError('assume is "committed" or "aborted".')
        with self._transaction(named_table(table)) as transaction:
            return repair(transaction, self._new_run(AttemptKind.REPAIR, {"assume": assume}), current_user(), assume)

    def plan_schema(self, tables: str | Iterable[str] | None = None, *, allow_drop: bool = False) -> SchemaPlan:
        """The DDL that takes each table (every governed one, by default) to its contract. It changes nothing."""
        from lakegate.schema.run import plan_schema

        return plan_schema(self.metadata, self._lakehouse, tables, allow_drop=allow_drop)

    def apply_schema(
        self, tables: str | Iterable[str] | None = None, *, allow_drop: bool = False, allow_upgrade: bool = False
    ) -> SchemaPlan:
        """Create tables, and add, widen, rename and comment their columns. Raises `SchemaNotApplied`.

        `allow_drop` drops the columns that a contract does not name. `allow_upgrade` allows a step that rewrites a
        table, or turns on a Delta feature that some readers lack.
        """
        from lakegate.schema.run import apply_schema

        allowed = {"allow_drop": allow_drop, "allow_upgrade": allow_upgrade}
        return apply_schema(self.metadata, self._lakehouse, self._new_run("schema", allowed), tables, **allowed)

    def profile(self, tables: str | Iterable[str], *, show_values: bool = False, encoding: str | None = None) -> str:
        """Draft contracts from data, as the text of a registry. Only `show_values` adds ranges and lists of values."""
        from lakegate.profiling.run import profile

        return profile(self._lakehouse, list(_names(tables)), show_values=show_values, encoding=encoding)

    def housekeep(self, *, keep_days: int | None = None, dry_run: bool = False) -> Housekeeping:
        """Compact the evidence tables, move old-format quarantines out and, with `keep_days`, remove old records."""
        from lakegate.housekeeping.run import housekeep

        return housekeep(self.metadata, self._lakehouse, keep_days=keep_days, dry_run=dry_run)

    def record_failure(self, message: str, *, run_id: str | None = None, trigger: str | None = None) -> Run:
        """Record a run that could not take place."""
        run = replace(self._new_run("check", {}, None, run_id, trigger), errors=(message,))
        with self._events.around(self._activity(run, [])) as activity:
            activity.result = run = record(EvidenceStore(self._lakehouse, self.metadata.payload), run)
        return run

    def _contracted(self, table: str) -> str:
        return self.metadata.contracted(table, " If you have just added it, call lakegate.connect again.")

    def _published_table(self, table: str) -> str:
        if is_folder(name := self._contracted(table)):
            raise UsageError(f"{name} is a folder. Only tables are published to; `check` works on both.")
        return name

    @contextmanager
    def _transaction(self, table: str, spark: SparkSession | None = None) -> Iterator[TableTransaction]:
        timezone = self.metadata.contracts.get(table, Contract()).timezone
        with IsolatedSession(spark or self._lakehouse.spark, timezone) as session:
            yield TableTransaction(self.metadata, self._lakehouse, session, table)

    def _dispose(
        self, kind: AttemptKind, table: str, selection: Selection, reason: str, by: str | None, dry_run: bool
    ) -> Disposal:
        if not reason.strip():
            raise UsageError(f"A {kind} needs a reason, which is recorded with it.")
        require_own_condition("where", selection.where)
        run = self._new_run(kind, {"batch_id": selection.batch_id})
        table = self._contracted(table)
        activity = self._activity(run, [table], by, reason=reason)
        with self._events.around(activity, dry_run), self._transaction(table) as transaction:
            activity.result = done = dispose(
                transaction, selection, run=run, by=activity.by, reason=reason, dry_run=dry_run
            )
        return done

    def _activity(self, run: Run, tables: Iterable[str], by: str | None = None, **more: Any) -> Activity:
        contracts = {table: self.metadata.contracts[table] for table in tables}
        return Activity(run=run, by=by or current_user(), contracts=contracts, **more)


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _batch_id_text(batch_id: BatchId) -> str | None:
    return None if batch_id is None else str(batch_id)
