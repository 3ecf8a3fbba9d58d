"""Rebuilds the audit events of a run whose process was killed, from what the evidence has of it."""

from itertools import groupby
from typing import Any

from msgspec.structs import replace

from lakegate.events.activity import Activity
from lakegate.events.audit import audit_end, audit_killed, audit_start
from lakegate.events.message import Event
from lakegate.evidence.base import EvidenceTables
from lakegate.evidence.tables import DispositionRow, PublicationRow, ResultRow, RunRow
from lakegate.results import CheckResult, Status, TableResult
from lakegate.results.receipt import Disposal, Receipt

_STEP = "run_id, state, started_at, recorded_at, rows_in, accepted, rejected, blocked, delta_version, scope"


def events_of_killed_run(activity: Activity, evidence: EvidenceTables) -> list[Event] | None:
    """None while its attempt is open, since only the table's next publication or repair settles what it did."""
    if activity.table is None:
        _restore_check(activity, evidence)
    elif step := _last_step(activity, activity.table, evidence):
        if step["state"] == "intent":
            return None
        if step["state"] != "aborted":
            activity.result = _outcome(activity.run.kind, activity.table, step, evidence)
    return audit_start(activity) + (audit_end(activity) if activity.result else audit_killed(activity))


def _restore_check(activity: Activity, evidence: EvidenceTables) -> None:
    run = activity.run
    for row in evidence.rows(RunRow, f"run_id = {evidence.literal(run.run_id)}"):
        if row.started_at == run.started_at:  # Another try may have used the same id.
            errors = (row.errors,) if row.errors else ()
            activity.result = replace(run, tables=_tables(run.run_id, evidence), errors=errors)
            activity.ended_at = row.finished_at


def _last_step(activity: Activity, table: str, evidence: EvidenceTables) -> dict[str, Any] | None:
    """Found by its start, because a batch that is validated again gets another run id."""
    own = f"table_name = {evidence.literal(table)} AND kind = {evidence.literal(activity.run.kind)}"
    steps = evidence.query(PublicationRow, f"SELECT {_STEP} FROM records WHERE {own} ORDER BY recorded_at")
    return next((step for step in reversed(steps) if step["started_at"] == activity.run.started_at), None)


def _outcome(kind: str, table: str, step: dict[str, Any], evidence: EvidenceTables) -> Receipt | Disposal:
    run_id = step["run_id"]
    if kind in ("discard", "purge"):
        moved = evidence.rows(DispositionRow, f"run_id = {evidence.literal(run_id)}")
        return Disposal(
            run_id=run_id, table=table, rows=sum(row.rows for row in moved), gave_up_batch=bool(step["scope"])
        )
    checks = tuple(check for result in _tables(run_id, evidence) for check in result.checks)
    counts = {name: step[name] for name in ("rows_in", "accepted", "rejected", "blocked", "delta_version")}
    return Receipt(run_id=run_id, table=table, checks=checks, **counts)


def _tables(run_id: str, evidence: EvidenceTables) -> tuple[TableResult, ...]:
    """With only the fields that audit events have."""
    rows = evidence.rows(ResultRow, f"run_id = {evidence.literal(run_id)}", order="table_name, check_name")
    return tuple(
        TableResult(table=table, contract_version=version, delta_version=delta_version, checks=tuple(map(_check, own)))
        for (table, version, delta_version), own in groupby(
            rows, lambda row: (row.table_name, row.contract_version, row.delta_version)
        )
    )


def _check(row: ResultRow) -> CheckResult:
    return CheckResult(name=row.check_name, status=Status(row.status), message=row.message, bad_rows=row.bad_rows)
