"""Queries on earlier runs, newest first. A table's history leaves out the runs of pull requests."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from msgspec import convert
from msgspec.structs import replace

from lakegate.errors import UsageError
from lakegate.evidence.records import Records, among, between, equal
from lakegate.evidence.tables import NOT_PULL_REQUEST, DispositionRow, LineageRow, ResultRow, RunRow
from lakegate.lakehouse.quoting import all_of
from lakegate.results import CheckResult, Edge, ParentRun, Run, Status, TableResult, housekeeping
from lakegate.results.history import RunSummary, TableRun
from lakegate.wording import listed


def recent_runs(
    records: Records,
    *,
    limit: int = 20,
    kind: str | None = None,
    status: str | None = None,
    parent_provider: str | None = None,
    parent_pipeline: str | None = None,
    parent_run_id: str | None = None,
    since: datetime | None = None,
    before: datetime | None = None,
    pull_requests: bool = True,
) -> list[RunSummary]:
    parent = equal(parent_provider=parent_provider, parent_pipeline=parent_pipeline, parent_run_id=parent_run_id)
    conditions = [equal(kind=kind, status=status), parent, between("started_at", since, before)]
    conditions += [] if pull_requests else [NOT_PULL_REQUEST]
    return [_summary(RunRow(**row)) for row in records.newest(RunRow, "*", *conditions, limit=limit)]


def tables_of(records: Records, runs: Sequence[RunSummary]) -> dict[str, list[str]]:
    """The tables of each run, by run id, with the worst status first."""
    own = _of_runs({run.run_id: run.started_at for run in runs})
    rows = records.query(ResultRow, f"SELECT DISTINCT run_id, table_name, table_status FROM records WHERE {own}")
    rows.sort(key=lambda row: (-Status(row["table_status"]).rank, row["table_name"]))
    # A discard or a purge checks nothing.
    disposals = among("run_id", {run.run_id for run in runs if not run.tables})
    rows += records.query(DispositionRow, f"SELECT DISTINCT run_id, table_name FROM records WHERE {disposals}")
    tables: dict[str, list[str]] = {run.run_id: [] for run in runs}
    for row in rows:
        tables[row["run_id"]].append(row["table_name"])
    return tables


def table_history(
    records: Records,
    table: str,
    *,
    check: str | None = None,
    limit: int = 20,
    kind: str | None = None,
    status: str | None = None,
    since: datetime | None = None,
    before: datetime | None = None,
) -> list[TableRun]:
    """A table's checks and publications, each with all its results, or only with the result of `check`."""
    wanted = [equal(table_name=table, kind=kind), NOT_PULL_REQUEST, between("started_at", since, before)]
    if check is None:
        wanted.append(equal(table_status=status))
    else:
        wanted += [f"lower(check_name) = lower({records.reader.literal(check)})", equal(status=status)]
    runs = records.newest(ResultRow, "run_id, started_at", *wanted, limit=limit)
    rows = records.rows(ResultRow, *wanted, _of_runs({run["run_id"]: run["started_at"] for run in runs}))
    return _table_runs(rows if check is None else (replace(row, table_status=row.status) for row in rows))


def latest_statuses(records: Records, *, kind: str | None = None) -> dict[str, TableRun]:
    """Each table's latest check or publication, by name."""
    wanted = all_of([equal(kind=kind), NOT_PULL_REQUEST])
    latest = f"SELECT table_name, max(started_at) FROM records WHERE {wanted} GROUP BY 1"
    rows = records.query(
        ResultRow,
        f"SELECT records.* FROM records JOIN ({latest}) AS latest(name, moment) "
        f"ON table_name = name AND started_at = moment WHERE {wanted}",
    )
    return {run.table: run for run in sorted(_table_runs(ResultRow(**row) for row in rows), key=lambda run: run.table)}


def find_run(records: Records, run_id: str) -> Run | None:
    """Rebuild a run as it was reported, except for each table's `seconds` and `quarantine`, which are not stored."""
    found = records.rows(RunRow, equal(run_id=run_id), order="started_at DESC", limit=1)
    if not found:
        return None
    [row] = found
    own = (equal(run_id=run_id), f"started_at = {records.reader.literal(row.started_at)}")
    edges: defaultdict[str, list[LineageRow]] = defaultdict(list)
    for edge in records.rows(LineageRow, *own):
        edges[edge.target].append(edge)
    results = _by_table_and_run(records.rows(ResultRow, *own))
    tables = [_table_result(rows, edges[rows[0].table_name]) for rows in results]
    summary = _summary(row)
    return Run(
        run_id=row.run_id,
        kind=row.kind,
        trigger=row.trigger,
        parent=summary.parent,
        environment=row.environment,
        parameters=json.loads(row.parameters),
        started_at=row.started_at,
        finished_at=row.finished_at,
        lakegate_version=row.lakegate_version,
        spark_version=row.spark_version,
        code_version=row.code_version,
        payload_hash=row.payload_hash,
        tables=tuple(tables),
        errors=summary.errors,
    )


def named_run(records: Records, start: str) -> Run:
    """The run whose id equals `start`, or begins with it."""
    if not (start := start.strip()):
        raise UsageError("Give the id of a run, or its start.")
    run_ids = _run_ids_starting(records, start) or _run_ids_starting(records, start.lower())
    if len(run_ids) > 1 and start not in run_ids:
        raise UsageError(f"{start} could mean the run {listed(run_ids, 'or', most=3)}.")
    if not run_ids or (run := find_run(records, run_ids[0])) is None:
        raise UsageError(f"No run {start} is on record.")
    return run


def removed_before(records: Records) -> datetime | None:
    """The latest cutoff before which housekeeping has removed records."""
    removals = records.rows(RunRow, equal(kind=housekeeping.KIND))
    return max((datetime.fromisoformat(json.loads(row.parameters)["removed_before"]) for row in removals), default=None)


def _run_ids_starting(records: Records, start: str) -> list[str]:
    # A range, unlike LIKE, lets statistics rule files out.
    low, high = map(records.reader.literal, (start, f"{start}\U0010ffff"))
    found = records.query(RunRow, f"SELECT DISTINCT run_id FROM records WHERE run_id >= {low} AND run_id < {high}")
    return sorted(row["run_id"] for row in found)


def _of_runs(starts: Mapping[str, datetime]) -> str:
    """A condition that selects these runs. Their start times let deltalake skip files."""
    end = max(starts.values()) + timedelta.resolution if starts else None
    return all_of([among("run_id", starts), between("started_at", min(starts.values(), default=None), end)])


def _summary(row: RunRow) -> RunSummary:
    parent = ParentRun(
        provider=row.parent_provider or "", pipeline=row.parent_pipeline or "", run_id=row.parent_run_id or ""
    )
    return RunSummary(
        run_id=row.run_id,
        kind=row.kind,
        status=Status(row.status),
        trigger=row.trigger,
        parent=parent if row.parent_run_id else None,
        environment=row.environment,
        code_version=row.code_version,
        started_at=row.started_at,
        finished_at=row.finished_at,
        tables=row.tables,
        errors=tuple(row.errors.split("\n")) if row.errors else (),
    )


def _by_table_and_run(rows: Iterable[ResultRow]) -> list[list[ResultRow]]:
    groups: dict[tuple[str, str, datetime], list[ResultRow]] = {}
    for row in rows:
        groups.setdefault((row.table_name, row.run_id, row.started_at), []).append(row)
    return list(groups.values())


def _table_runs(rows: Iterable[ResultRow]) -> list[TableRun]:
    runs = [
        TableRun(
            table=group[0].table_name,
            run_id=group[0].run_id,
            kind=group[0].kind,
            started_at=group[0].started_at,
            status=Status(group[0].table_status),
            rows=group[0].table_rows,
            delta_version=group[0].delta_version,
            contract_version=group[0].contract_version,
            owner=group[0].owner,
            checks=tuple(map(_check, group)),
        )
        for group in _by_table_and_run(rows)
    ]
    return sorted(runs, key=lambda run: run.started_at, reverse=True)


def _table_result(rows: list[ResultRow], edges: list[LineageRow]) -> TableResult:
    first = rows[0]
    inputs = [
        {"source": edge.source, "version": edge.source_version, "how": edge.how, "role": edge.role} for edge in edges
    ]
    return TableResult(
        table=first.table_name,
        batch_id=first.batch_id,
        delta_version=first.delta_version,
        contract_version=first.contract_version,
        contract_hash=first.contract_hash,
        owner=first.owner,
        rows=first.table_rows,
        checks=tuple(map(_check, rows)),
        inputs=convert(inputs, tuple[Edge, ...]),
    )


def _check(row: ResultRow) -> CheckResult:
    return CheckResult(
        name=row.check_name,
        status=Status(row.status),
        message=row.message,
        kind=row.check_kind,
        column=row.column_name,
        on_fail=row.on_fail,
        expected=row.expected,
        found=row.found,
        bad_rows=row.bad_rows,
        rows_looked_at=row.rows_looked_at,
        value=row.value,
        reused=bool(row.reused),
    )
