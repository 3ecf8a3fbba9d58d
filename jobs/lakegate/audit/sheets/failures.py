"""failures.csv: each streak of runs in which a check failed or had no verdict, and how it ended."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Any

from lakegate.audit.health import TableHealth
from lakegate.audit.period import Period
from lakegate.evidence.history import production_results
from lakegate.evidence.records import Records, among
from lakegate.evidence.tables import IS_VERDICT, ResultRow
from lakegate.publishing.attempt import AttemptKind
from lakegate.results import Status
from lakegate.results.evidence_folder import Sheet
from lakegate.results.reconciliation import OpenBatch
from lakegate.wording import counted

_Row = dict[str, Any]
_SHOWN = ("status", "table", "check", "kind", "first_failed", "runs", "ended_at", "ended_as", "message", "owner")


def failures(records: Records, period: Period, health: Mapping[str, TableHealth]) -> Sheet:
    """`health` is that of the period's tables at its end."""
    # A streak may have begun at any time before the period.
    wanted = f"{production_results(records, None, period.end)} AND {IS_VERDICT}"
    blocking = among("status", [status for status in Status if status.blocks])
    failed = records.query(
        ResultRow, f"SELECT DISTINCT table_name, check_name FROM records WHERE {wanted} AND {blocking}"
    )
    of_tables = f"FROM records WHERE {wanted} AND {among('table_name', {row['table_name'] for row in failed})}"
    verdicts: defaultdict[tuple[str, datetime], dict[str, _Row]] = defaultdict(dict)
    for row in records.stream(
        ResultRow,
        f"SELECT table_name, started_at, check_name, status, message, owner {of_tables} "
        f"AND {among('check_name', {row['check_name'] for row in failed})}",
    ):
        verdicts[row["table_name"], row["started_at"]][row["check_name"]] = row
    runs = records.query(
        ResultRow, f"SELECT DISTINCT table_name, kind, started_at, run_id, table_status {of_tables} ORDER BY 1, 2, 3"
    )
    # A later batch that passes does not load an earlier one, so an open batch's failures are listed separately.
    open_batches = [(table, batch) for table, own in health.items() for batch in own.open_batches]
    open_runs = {batch.run_id for _, batch in open_batches}
    rows = [
        streak
        for _, own in groupby((run for run in runs if run["run_id"] not in open_runs), itemgetter("table_name", "kind"))
        for streak in _streaks((run, verdicts[run["table_name"], run["started_at"]]) for run in own)
        if _belongs(streak, period, health)
    ]
    rows += [row for table, batch in open_batches for row in _open_batch(table, batch, verdicts[table, batch.tried_at])]
    for row in rows:
        row["carried_in"] = row["first_failed"] < period.start
    still_open, carried_in = sum(row["ended_at"] is None for row in rows), sum(row["carried_in"] for row in rows)
    return Sheet(
        name="failures",
        title="Failures",
        about="Each streak of runs in which a check failed or had no verdict, and how it ended. Open ones come first.",
        summary=counted(len(rows), "failure")
        + (f", {carried_in:,} carried in from before the period" if carried_in else "")
        + (f"; {still_open:,} open at the end of the period" if rows else ""),
        needs_attention=bool(still_open),
        columns=(*_SHOWN, "last_failed", "first_run_id", "carried_in"),
        shown=_SHOWN,
        rows=sorted(rows, key=lambda row: (row["ended_at"] is not None, row["first_failed"], row["check"])),
    )


def _belongs(streak: _Row, period: Period, tables: Container[str]) -> bool:
    """Nothing would ever end the failure of a table that has lost its contract, or of a replay that was given up."""
    if (streak["ended_at"] or streak["last_failed"]) >= period.start:
        return True
    return streak["ended_at"] is None and streak["table"] in tables and streak["kind"] != AttemptKind.REPLAY


def _streaks(runs: Iterable[tuple[_Row, dict[str, _Row]]]) -> Iterator[_Row]:
    """`runs` are one table's, of one kind, in order; each comes with its verdicts by check."""
    streaks: dict[str, _Row] = {}
    for run, verdicts in runs:
        at = run["started_at"]
        for check in {*streaks, *verdicts}:
            verdict = verdicts.get(check)
            if verdict and Status(verdict["status"]).blocks:
                start = {"table": run["table_name"], "check": check, "kind": run["kind"], "runs": 0}
                streak = streaks.setdefault(check, start | {"first_failed": at, "first_run_id": run["run_id"]})
                streak |= {name: verdict[name] for name in ("status", "message", "owner")}
                streak |= {"last_failed": at, "runs": streak["runs"] + 1}
            elif check in streaks and (ending := _ending(verdict, run)):
                yield streaks.pop(check) | {"ended_at": at, "ended_as": ending}
    yield from (streak | {"ended_at": None, "ended_as": "open"} for streak in streaks.values())


def _open_batch(table: str, batch: OpenBatch, verdicts: dict[str, _Row]) -> Iterator[_Row]:
    """The failures of an open batch. It has no results here if it was interrupted."""
    failed = {check: verdict for check, verdict in verdicts.items() if Status(verdict["status"]).blocks}
    for check, verdict in (failed or {"batch": {"status": Status.FAILED.value, "message": "", "owner": None}}).items():
        yield {
            "status": verdict["status"],
            "table": table,
            "check": check,
            "kind": "publish",
            "runs": 1,
            "message": f"Batch {batch.batch_id} was not loaded. {verdict['message']}".strip(),
            "owner": verdict["owner"],
            "first_failed": batch.tried_at,
            "last_failed": batch.tried_at,
            "first_run_id": batch.run_id,
            "ended_at": None,
            "ended_as": "open",
        }


def _ending(verdict: _Row | None, run: _Row) -> str | None:
    """A check that was skipped, or that an error may have kept from running, has not recovered."""
    if verdict is None:
        return None if run["table_status"] == Status.ERROR else "no longer reported"
    return None if verdict["status"] == Status.SKIPPED else str(verdict["status"])
