"""A check run: pin every table, check them in parallel, and record the run."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import count

from msgspec.structs import replace

from lakegate.checks.planner import tables_consulted
from lakegate.checks.table_checker import TableChecker
from lakegate.contracts import Metadata
from lakegate.contracts.rules import rules_of
from lakegate.errors import LakegateError
from lakegate.evidence.store import EvidenceStore
from lakegate.evidence.tables import MetricRow
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.lakehouse import Lakehouse
from lakegate.lakehouse.parallel import parallel_map
from lakegate.lakehouse.snapshots import Snapshots
from lakegate.monitors.outcome import metric_rows
from lakegate.results import CheckResult, Run, TableResult
from lakegate.results.run import PULL_REQUEST
from lakegate.wording import counted

Progress = Callable[[str], None]


def check_tables(
    metadata: Metadata,
    lakehouse: Lakehouse,
    run: Run,
    tables: Sequence[str],
    *,
    now: datetime,
    full: bool,
    copies_rows: bool,
    also: Mapping[str, Sequence[CheckResult]],
    progress: Progress,
) -> Run:
    """Checks the tables, and returns `run` with their results."""
    evidence = EvidenceStore(lakehouse, metadata.payload)
    session = IsolatedSession(lakehouse.spark)
    progress(f"Checking {counted(len(tables), 'table')}...")
    consulted = tables_consulted(rule for table in tables for rule in rules_of(metadata.contracts[table]))
    checker = TableChecker(
        metadata=metadata,
        lakehouse=lakehouse,
        evidence=evidence,
        session=session,
        snapshots=Snapshots(lakehouse, session, [*tables, *consulted]),
        run_id=run.run_id,
        started_at=run.started_at,
        now=now,
        full=full,
        copies_rows=copies_rows,
        saves_cache=run.trigger != PULL_REQUEST,
    )
    finished = count(1)

    def check(table: str) -> TableResult:
        result = checker.check(table, also.get(table, ()))
        progress(f"[{next(finished)}/{len(tables)}] {table}: {result.status} in {result.seconds:.1f} s")
        return result

    results = parallel_map(lakehouse.spark, check, tables)
    results += [
        TableResult(table=name, checks=tuple(checker.waived(name, check) for check in checks))
        for name, checks in also.items()
        if name not in tables
    ]
    progress("Recording the run...")
    metrics = [row for each in results for row in metric_rows(run, each, checker.monitored.get(each.table, ()))]
    return record(evidence, replace(run, tables=tuple(results)), [] if run.trigger == PULL_REQUEST else metrics)


def record(evidence: EvidenceStore, run: Run, metrics: Sequence[MetricRow] = ()) -> Run:
    """Finish a run and write its evidence. If that fails, the verdicts are still returned, with the error."""
    run = replace(run, finished_at=datetime.now(UTC))
    try:
        evidence.record(run, metrics=metrics)
    except LakegateError as error:
        return replace(run, errors=(*run.errors, str(error)))
    return run
