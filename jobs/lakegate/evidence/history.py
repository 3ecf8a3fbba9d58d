"""Queries on earlier runs, newest first. A table's history leaves out the runs of pull requests."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from msgspec import convert
from msgspec.structs import replace

from lakegate.errors import UsageError
from lakegate.evidence.records import Records, among, between, equal
from lakegate.evidence.search import matching, of_batch, with_status
from lakegate.evidence.tables import NOT_PULL_REQUEST, LineageRow, PublicationRow, ResultRow, RunRow
from lakegate.lakehouse.quoting import all_of, any_of
from lakegate.results import CheckResult, Edge, ParentRun, Run, Status, TableResult, housekeeping
from lakegate.results.history import RunSubject, RunSummary, TableRun
from lakegate.results.run import PULL_REQUEST
from lakegate.wording import listed


def recent_runs(
    records: Records,
    *,
    limit: int = 20,
    kind: str | None = None,
    status: str | None = None,
    batch_id: str | None = None,
    search: str = "",
    parent_provider: str | None = None,
    parent_pipeline: str | None = None,
    parent_run_id: str | None = None,
    since: datetime | None = None,
    before: datetime | None = None,
    pull_requests: bool = True,
) -> list[RunSummary]:
    parent = equal(parent_provider=parent_provider, parent_pipeline=parent_pipeline, parent_run_id=parent_run_id)
    scope = all_of([equal(kind=kind), between("started_at", since, before)])
    conditions = [scope, parent, of_batch(records, batch_id, scope), matching(records, search, scope)]
    conditions += [with_status(records, status, scope)]
    conditions += [] if pull_requests else [NOT_PULL_REQUEST]
    return [_summary(RunRow(**row)) for row in records.newest(RunRow, "*", *conditions, limit=limit)]


def subjects_of(records: Records, runs: Sequence[RunSummary]) -> dict[str, RunSubject]:
    """The tables and the batch of each run, by run id."""
    starts = {run.run_id: run.started_at for run in runs}
    columns = "run_id, kind, trigger, table_name, table_status, batch_id"
    rows = records.query(ResultRow, f"SELECT DISTINCT {columns} FROM records WHERE {_of_runs(starts)}")
    rows.sort(key=lambda row: (-Status(row["table_status"]).rank, row["table_name"]))
    # A discard or a purge checks nothing, so only the ledger has its table.
    incomplete = [run.run_id for run in runs if not run.tables and run.kind != "check"]
    incomplete += [row["run_id"] for row in rows if _lacks_batch_id(row["kind"], row["trigger"])]
    rows += _ledger_subjects(records, {run_id: starts[run_id] for run_id in incomplete})
    tables: dict[str, dict[str, None]] = {run_id: {} for run_id in starts}
    for row in rows:
        tables[row["run_id"]][row["table_name"]] = None
    batch_ids = {row["run_id"]: row["batch_id"] for row in rows}
    return {run_id: RunSubject(tables=tuple(own), batch_id=batch_ids.get(run_id)) for run_id, own in tables.items()}


def table_history(
    records: Records,
    table: str,
    *,
    check: str | None = None,
    limit: int = 20,
    kind: str | None = None,
    status: str | None = None,
    batch_id: str | None = None,
    since: datetime | None = None,
    before: datetime | None = None,
) -> list[TableRun]:
    """A table's checks and publications, each with all its results, or only with the result of `check`."""
    scope = all_of([equal(table_name=table, kind=kind), between("started_at", since, before)])
    wanted = [scope, NOT_PULL_REQUEST, of_batch(records, batch_id, scope)]
    if check is None:
        # A table with both a failed check and one with no verdict has the status `error`.
        has_status = any_of([equal(table_status=status), equal(status=status) if status == Status.FAILED else None])
    else:
        wanted.append(f"lower(check_name) = lower({records.reader.literal(check)})")
        has_status = equal(status=status)
    runs = records.newest(ResultRow, "run_id, started_at", *wanted, has_status, limit=limit)
    found = results_of(records, {run["run_id"]: run["started_at"] for run in runs}, *wanted)
    return found if check is None else [replace(run, status=run.checks[0].status) for run in found]


def results_of(records: Records, starts: Mapping[str, datetime], *conditions: str | None) -> list[TableRun]:
    """Each table's results in the runs with these ids and start times."""
    rows = records.rows(ResultRow, _of_runs(starts), *conditions)
    incomplete = {row.run_id: row.started_at for row in rows if _lacks_batch_id(row.kind, row.trigger)}
    batch_ids = {row["run_id"]: row["batch_id"] for row in _ledger_subjects(records, incomplete)}
    return [replace(run, batch_id=batch_ids.get(run.run_id, run.batch_id)) for run in _table_runs(rows)]


def production_results(records: Records, since: datetime | None, before: datetime | None) -> str:
    """A SQL condition for the results of that time, without those of pull requests' runs."""
    # Results of format 1 have no trigger of their own.
    period = between("started_at", since, before)
    sql = f"SELECT run_id FROM records WHERE {all_of([period, equal(trigger=PULL_REQUEST)])}"
    proposed = [row["run_id"] for row in records.stream(RunRow, sql)]
    return all_of([period, NOT_PULL_REQUEST, f"trigger IS NOT NULL OR NOT ({among('run_id', proposed)})"])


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
        raise UsageError(f"No run {start} is on record. A run is recorded when it ends.")
    return run


def removed_before(records: Records) -> datetime | None:
    """The latest cutoff before which housekeeping has removed records."""
    removals = records.rows(RunRow, equal(kind=housekeeping.KIND))
    return max((datetime.fromisoformat(json.loads(row.parameters)["removed_before"]) for row in removals), default=None)


def _ledger_subjects(records: Records, starts: Mapping[str, datetime]) -> list[dict[str, Any]]:
    sql = f"SELECT DISTINCT run_id, table_name, batch_id FROM records WHERE {_of_runs(starts)}"
    return records.query(PublicationRow, sql) if starts else []


def _lacks_batch_id(kind: str, trigger: str | None) -> bool:
    """Results of format 1 have neither a trigger nor a batch id."""
    return kind != "check" and trigger is None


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
            batch_id=group[0].batch_id,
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
