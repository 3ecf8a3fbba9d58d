"""Checks one stored table: plans its rules, computes their metrics, judges them, and quarantines its bad rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from lakegate.checks.incremental.bad_rows import BadRowFinder
from lakegate.checks.incremental.cache import MetricCacheFile
from lakegate.checks.incremental.scan import IncrementalScan
from lakegate.checks.metrics import ROWS, Watched
from lakegate.checks.plan import ORIGINS, CheckContext, Plan
from lakegate.checks.planner import PlannedCheck, plan_rules, tables_consulted
from lakegate.checks.verdicts import Measurements, judge, needs_of
from lakegate.contracts import Contract, Metadata
from lakegate.contracts.applicable_rules import rules_at_rest
from lakegate.contracts.rules import FormatRule, Rule, SchemaRule
from lakegate.contracts.sql import OWN_TABLE
from lakegate.contracts.waivers import waive_check
from lakegate.errors import LakegateError
from lakegate.evidence.store import EvidenceStore
from lakegate.lakehouse.folders.folder import FolderData
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.snapshots import Snapshot, Snapshots
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.monitors.history import CHECK, RunHistory
from lakegate.monitors.in_check import monitor_table
from lakegate.monitors.outcome import Measurement, MonitorOutcome, no_verdict
from lakegate.monitors.runs import check_key
from lakegate.monitors.watched import watched_in
from lakegate.quarantine.table import Quarantine
from lakegate.results import CheckResult, Edge, Status, TableResult


@dataclass(frozen=True, kw_only=True)
class TableChecker:
    """Its fields are what all the tables of one run share."""

    metadata: Metadata
    lakehouse: Lakehouse
    evidence: EvidenceStore
    session: IsolatedSession
    snapshots: Snapshots
    run_id: str
    started_at: datetime
    now: datetime
    full: bool
    copies_rows: bool
    saves_cache: bool
    monitored: dict[str, Sequence[Measurement]] = field(default_factory=dict)
    """What the monitors of the tables that were checked have to record."""

    def check(self, table: str, also: Sequence[CheckResult] = ()) -> TableResult:
        started = time.monotonic()
        contract = self.metadata.contracts[table]
        result = TableResult(
            table=table, contract_version=contract.version, contract_hash=contract.hash, owner=contract.owner
        )
        try:
            with redact_errors(f"check {table}"), self.session.fork(contract.timezone) as session:
                rules = rules_at_rest(contract, self.metadata.contracts)
                result = self._measured(result, self.snapshots[table], rules, session)
        except LakegateError as error:
            result = replace(result, checks=(_own_check("readable", Status.ERROR, str(error)),))
        checks = (*result.checks, *(self.waived(table, check) for check in also))
        return replace(result, checks=checks, seconds=round(time.monotonic() - started, 3))

    def _measured(
        self, result: TableResult, snapshot: Snapshot, rules: list[Rule], session: IsolatedSession
    ) -> TableResult:
        table = result.table
        consulted = self.snapshots.available(name for name in tables_consulted(rules) if name != table)
        session.define(OWN_TABLE, session.spark.table(snapshot.view))
        if snapshot.folder:
            session.define(ORIGINS, session.spark.table(snapshot.view_with_origins))
            rules = _with_folder_rules(rules, snapshot.folder)
        contract = self.metadata.contracts[table]
        now = self.now.astimezone(zone := ZoneInfo(contract.timezone))
        history, watched = RunHistory(self.evidence, table, zone), _watched(snapshot, contract)
        context = CheckContext(
            schema=snapshot.schema,
            folder=snapshot.folder,
            now=now,
            source=self.snapshots.source,
            row_counts=partial(history.row_counts, CHECK),
            run_key=partial(check_key, now.date(), snapshot.version),
        )
        planned = plan_rules(rules, context)
        scan = IncrementalScan(
            session, snapshot, planned, self.copies_rows, watched if isinstance(watched, Watched) else None
        )
        cache = MetricCacheFile(self.lakehouse, table)
        scan.load_cache(cache, consulted, self.full)
        measurements = scan.measure()
        checks = [
            replace(
                self.waived(table, judge(each, measurements)), reused=not scan.reused.isdisjoint(needs_of([each])[:1])
            )
            for each in planned
        ]
        monitor = _monitor(contract, watched, measurements, history, now.date(), snapshot.version)
        checks += [replace(self.waived(table, each), reused=watched in scan.reused) for each in monitor.checks]
        self.monitored[table] = monitor.measurements
        if isinstance(rows := measurements[ROWS], LakegateError):
            checks.append(_own_check("readable", Status.ERROR, str(rows)))
            rows = None

        place = copied = None
        if self.copies_rows and (failed := _rows_to_copy(planned, checks)):
            try:
                place, copied = self._copy(table, BadRowFinder(scan, failed), scan)
            except LakegateError as error:
                checks.append(_own_check("quarantine", Status.ERROR, str(error)))
        if self.saves_cache:
            scan.save_cache(cache, copied)
        return replace(
            result,
            delta_version=snapshot.version,
            rows=rows,
            checks=tuple(checks) or (_own_check("contract", Status.SKIPPED, "the contract has no checks"),),
            inputs=self._inputs(snapshot, consulted),
            quarantine=place,
            series=monitor.series,
        )

    def _copy(self, table: str, finder: BadRowFinder, scan: IncrementalScan) -> tuple[str, str | None]:
        """Returns where the bad rows are, and a digest that tells the next run that all of them were copied."""
        with redact_errors("copy the bad rows"), self.lakehouse.lock(table):
            quarantine, earlier = Quarantine(self.lakehouse, scan.session, table), scan.cache.copied
            has_earlier_rows = earlier is not None and earlier == finder.mark(quarantine.identity())
            new_rows = finder.new_rows() if has_earlier_rows else None
            if has_earlier_rows and new_rows is None:
                return str(quarantine.address), earlier
            if new_rows is None or not quarantine.copy_more(
                new_rows, finder.earlier_rows, self.run_id, self.started_at
            ):
                quarantine.copy(finder.all_rows(), self.run_id, None, self.started_at)
            return str(quarantine.address), finder.mark(quarantine.identity())

    def _inputs(self, snapshot: Snapshot, consulted: list[Snapshot]) -> tuple[Edge, ...]:
        return (
            snapshot.edge("checked"),
            *(each.edge("consulted") for each in consulted),
            *(Edge(source=parent, how="declared") for parent in self.metadata.lineage.upstream.get(snapshot.name, ())),
        )

    def waived(self, table: str, check: CheckResult) -> CheckResult:
        today = self.now.astimezone(ZoneInfo(self.metadata.contracts[table].timezone)).date()
        return waive_check(self.metadata.waivers, table, check, today)


def _watched(snapshot: Snapshot, contract: Contract) -> Watched | LakegateError | None:
    try:
        return watched_in(snapshot.schema, contract, contract.monitor) if contract.monitor else None
    except LakegateError as error:
        return error


def _monitor(
    contract: Contract,
    watched: Watched | LakegateError | None,
    measurements: Measurements,
    history: RunHistory,
    today: date,
    version: int | None,
) -> MonitorOutcome:
    if contract.monitor is None or watched is None:
        return MonitorOutcome()
    try:
        if isinstance(watched, LakegateError):
            raise watched
        if isinstance(totals := measurements[watched], LakegateError):
            raise totals
        return monitor_table(contract.monitor, watched, totals, history.totals, today, version)
    except LakegateError as error:
        return MonitorOutcome([no_verdict(contract.monitor, Status.ERROR, str(error))])


def _with_folder_rules(rules: list[Rule], folder: FolderData) -> list[Rule]:
    """Whatever its contract says, a folder's files must agree with each other, and their rows must parse."""
    lacks_schema = folder.problems and not any(isinstance(rule, SchemaRule) for rule in rules)
    schema = [SchemaRule(name="schema", required=(), forbids_extra=False)] if lacks_schema else []
    return [*schema, *rules, *([FormatRule(name="format")] if folder.is_text else [])]


def _rows_to_copy(planned: list[PlannedCheck], checks: list[CheckResult]) -> dict[str, Plan]:
    return {
        rule.name: plan
        for (rule, plan), check in zip(planned, checks, strict=False)
        if check.status is Status.FAILED and check.bad_rows and isinstance(plan, Plan) and plan.bad_rows
    }


def _own_check(name: str, status: Status, message: str) -> CheckResult:
    return CheckResult(name=name, kind=name, status=status, message=message)
