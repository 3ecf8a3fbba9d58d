"""Execution freshness: whether the job that makes each table has run lately, and after the jobs that it reads from."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from lakegate.contracts import Metadata
from lakegate.contracts.debit import GatingMode
from lakegate.fabric.client.connection import Connection
from lakegate.fabric.client.errors import FabricError
from lakegate.fabric.client.jobs import last_success
from lakegate.results import CheckResult, Status
from lakegate.wording import listed

NAME = "execution_freshness"
LastRun = datetime | FabricError | None
"""When a table's job last succeeded, or why that is not known, or None if it never has."""


def check_execution_freshness(
    connection: Connection, workspaces: Sequence[str], metadata: Metadata, tables: Collection[str], now: datetime
) -> dict[str, CheckResult]:
    gating = metadata.freshness_gating
    if not gating.enabled or gating.mode is GatingMode.SKIP:
        return {}
    checked = [table for table in tables if table not in gating.exempt_tables]
    producers = {table: list(_producers(metadata, table)) for table in checked}
    distinct = dict.fromkeys(producer for table in checked for producer in producers[table])
    item_runs = {producer: _last_run(connection, workspaces, *producer) for producer in distinct}
    last_runs = {table: _newest([item_runs[producer] for producer in producers[table]]) for table in checked}
    return {table: judge_freshness(metadata, table, last_runs, now) for table in tables}


def judge_freshness(metadata: Metadata, table: str, last_runs: Mapping[str, LastRun], now: datetime) -> CheckResult:
    """Check one table. `last_runs` has every table that is in scope and not exempt."""
    gating = metadata.freshness_gating
    failure_status = Status.FAILED if gating.mode is GatingMode.HARD else Status.WARNED
    hours = metadata.contracts[table].execution_freshness_hours or gating.default_max_age_hours

    def verdict(status: Status, found: str | None, message: str, age: float | None = None) -> CheckResult:
        expected = f"a successful job within {hours:,f} h, and none before its inputs'"
        return CheckResult(
            name=NAME, kind=NAME, status=status, message=message, expected=expected, found=found, value=age
        )

    if table not in last_runs:
        return verdict(Status.SKIPPED, "exempt", "Exempt from execution freshness")
    ran = last_runs[table]
    if isinstance(ran, FabricError):
        return verdict(Status.ERROR, None, f"The job history could not be read. {ran}")
    if ran is None:
        names = listed((name for _, name in _producers(metadata, table)), "or")
        unlisted = "Neither notebook_outputs.yml nor pipeline_outputs.yml says what writes this table"
        return verdict(failure_status, "no_record", f"Fabric has no successful job of {names}" if names else unlisted)
    age = (now - ran) / timedelta(hours=1)
    parents = {parent: last_runs.get(parent) for parent in metadata.lineage.upstream.get(table, ())}
    tolerance = gating.tolerance_minutes * 60
    later = [
        name for name, at in parents.items() if isinstance(at, datetime) and (at - ran).total_seconds() > tolerance
    ]
    last_ran = f"Its job last succeeded at {ran:%Y-%m-%d %H:%M} UTC"
    if later:
        return verdict(failure_status, "stale", f"{last_ran}, before that of {listed(later)}", age)
    if age > hours:
        return verdict(failure_status, "stale", f"{last_ran}, {age:,.1f} h ago; the limit is {hours:,f} h", age)
    if unknown := [name for name, at in parents.items() if isinstance(at, FabricError)]:
        return verdict(Status.ERROR, None, f"{last_ran}, but the history of {listed(unknown)} could not be read", age)
    return verdict(Status.PASSED, "fresh", last_ran, age)


def _producers(metadata: Metadata, table: str) -> Iterator[tuple[str, str]]:
    """The type and display name of each item that writes a table."""
    for item_type, outputs in (("Notebook", metadata.notebook_outputs), ("DataPipeline", metadata.pipeline_outputs)):
        for folder, entry in outputs.items():
            if table in entry.tables:
                yield item_type, entry.display_name or folder.rpartition("/")[2].removesuffix(f".{item_type}")


def _last_run(connection: Connection, workspaces: Sequence[str], item_type: str, name: str) -> LastRun:
    try:
        for workspace in workspaces:
            if item := connection.resolver.find(workspace, item_type, name):
                return last_success(connection.api, item)
    except FabricError as error:
        return error
    return None


def _newest(runs: Sequence[LastRun]) -> LastRun:
    errors = (run for run in runs if isinstance(run, FabricError))
    return next(errors, None) or max((run for run in runs if isinstance(run, datetime)), default=None)
