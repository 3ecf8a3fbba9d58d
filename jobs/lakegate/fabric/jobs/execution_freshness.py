"""Execution freshness: whether the job that makes each table has run lately, and after the jobs that it reads from."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from lakegate.contracts import Metadata
from lakegate.contracts.debit import GatingMode
from lakegate.errors import AmbiguousTable, LakegateError, TableNotFound, UsageError
from lakegate.fabric.client.connection import Connection
from lakegate.fabric.client.errors import FabricError
from lakegate.fabric.client.jobs import JobState, job_history, last_end
from lakegate.results import CheckResult, Status
from lakegate.wording import listed

NAME = "execution_freshness"
_Jobs = list[JobState] | FabricError


class Load(NamedTuple):
    at: datetime
    is_job: bool = True
    """False if it is known only as a write to the table."""


LastRun = Load | LakegateError | None
"""When a table was last loaded, or why that is not known, or None if it never was."""


def check_execution_freshness(
    connection: Connection,
    workspaces: Sequence[str],
    metadata: Metadata,
    tables: Collection[str],
    now: datetime,
    last_written: Callable[[str], datetime | None],
) -> dict[str, CheckResult]:
    gating = metadata.freshness_gating
    if not gating.enabled or gating.mode is GatingMode.SKIP:
        return {}
    checked = [table for table in tables if table not in gating.exempt_tables]
    producers = {table: list(_producers(metadata, table)) for table in checked}
    distinct = dict.fromkeys(producer for table in checked for producer in producers[table])
    histories = {producer: _jobs_of(connection, workspaces, *producer) for producer in distinct}

    def last_run(table: str) -> LastRun:
        jobs = []
        for history in map(histories.__getitem__, producers[table]):
            if isinstance(history, FabricError):
                return history
            jobs += history
        has_notebook = any(item_type == "Notebook" for item_type, _ in producers[table])
        try:
            succeeded, ended = last_end(job for job in jobs if job.status == "Completed"), last_end(jobs)
            # A notebook that another one runs, by `runMultiple` or `%run`, has no job. A recent job has the last word.
            if has_notebook and (ended is None or (now - ended) / timedelta(hours=1) > _hours(metadata, table)):
                written = last_written(table)
                if written and (ended is None or written > ended):
                    return Load(written, is_job=False)
        except (AmbiguousTable, TableNotFound, UsageError):
            pass  # The table's own checks say that it cannot be found.
        except LakegateError as error:
            return error
        return Load(succeeded) if succeeded else None

    last_runs = {table: last_run(table) for table in checked}
    return {table: judge_freshness(metadata, table, last_runs, now) for table in tables}


def judge_freshness(metadata: Metadata, table: str, last_runs: Mapping[str, LastRun], now: datetime) -> CheckResult:
    """Check one table. `last_runs` has every table that is in scope and not exempt."""
    gating = metadata.freshness_gating
    failure_status = Status.FAILED if gating.mode is GatingMode.HARD else Status.WARNED
    hours = _hours(metadata, table)

    def verdict(status: Status, found: str | None, message: str, age: float | None = None) -> CheckResult:
        expected = f"a successful job within {hours:,f} h, and none before its inputs'"
        return CheckResult(
            name=NAME, kind=NAME, status=status, message=message, expected=expected, found=found, value=age
        )

    if table not in last_runs:
        return verdict(Status.SKIPPED, "exempt", "Exempt from execution freshness")
    ran = last_runs[table]
    if isinstance(ran, LakegateError):
        return verdict(Status.ERROR, None, f"The history of its loads could not be read. {ran}")
    if ran is None:
        names = listed((name for _, name in _producers(metadata, table)), "or")
        unlisted = "Neither notebook_outputs.yml nor pipeline_outputs.yml says what writes this table"
        return verdict(failure_status, "no_record", f"Fabric has no successful job of {names}" if names else unlisted)
    age = (now - ran.at) / timedelta(hours=1)
    parents = {parent: last_runs.get(parent) for parent in metadata.lineage.upstream.get(table, ())}
    tolerance = gating.tolerance_minutes * 60
    later = [
        name
        for name, load in parents.items()
        if isinstance(load, Load) and (load.at - ran.at).total_seconds() > tolerance
    ]
    event = "Its job last succeeded" if ran.is_job else "Its notebook has no recent job, and it was last written"
    last_ran = f"{event} at {ran.at:%Y-%m-%d %H:%M} UTC"
    if later:
        return verdict(failure_status, "stale", f"{last_ran}, before that of {listed(later)}", age)
    if age > hours:
        return verdict(failure_status, "stale", f"{last_ran}, {age:,.1f} h ago; the limit is {hours:,f} h", age)
    if unknown := [name for name, load in parents.items() if isinstance(load, LakegateError)]:
        return verdict(Status.ERROR, None, f"{last_ran}, but the history of {listed(unknown)} could not be read", age)
    return verdict(Status.PASSED, "fresh", last_ran, age)


def _producers(metadata: Metadata, table: str) -> Iterator[tuple[str, str]]:
    """The type and display name of each item that writes a table."""
    for item_type, outputs in (("Notebook", metadata.notebook_outputs), ("DataPipeline", metadata.pipeline_outputs)):
        for folder, entry in outputs.items():
            if table in entry.tables:
                yield item_type, entry.display_name or folder.rpartition("/")[2].removesuffix(f".{item_type}")


def _jobs_of(connection: Connection, workspaces: Sequence[str], item_type: str, name: str) -> _Jobs:
    try:
        for workspace in workspaces:
            if item := connection.resolver.find(workspace, item_type, name):
                return job_history(connection.api, item)
    except FabricError as error:
        return error
    return []


def _hours(metadata: Metadata, table: str) -> Decimal:
    return metadata.contracts[table].execution_freshness_hours or metadata.freshness_gating.default_max_age_hours
