"""Runs a suite in Fabric once.

The Jobs API has no idempotency key, so each start is first noted in the store.
"""

from collections.abc import Callable

from msgspec import Struct, json

from lakegate.checks.request import CheckRequest, select_tables
from lakegate.config.settings import NotebookSelection
from lakegate.contracts import Metadata
from lakegate.errors import LakegateError
from lakegate.fabric.client.connection import Connection
from lakegate.fabric.client.deadline import Deadline
from lakegate.fabric.client.errors import FabricError
from lakegate.fabric.client.jobs import GRACE_SECONDS, POLL_SECONDS, NotebookJob, jobs_since
from lakegate.fabric.jobs.launch import run_in_fabric
from lakegate.fabric.jobs.result_file import decode_run
from lakegate.fabric.target import DEPLOY_FIRST, FabricTarget, fabric_environment, resolve_target
from lakegate.orchestration.errors import NoVerdict
from lakegate.results import Status


class _JobStart(Struct, frozen=True):
    """A job may have been started. If so, it is not one of `earlier_ids`."""

    earlier_ids: set[str]
    payload_hash: str
    tables: set[str]


def check_once_in_fabric(
    connection: Connection,
    metadata: Metadata,
    request: CheckRequest,
    *,
    seconds: float,
    note: str | None,
    save_progress: Callable[[str], None],
    progress: Callable[[str], None],
) -> Status:
    assert request.run_id
    target = resolve_target(connection.resolver, *fabric_environment(metadata, request.env))
    if note:
        progress("An earlier try may have started the job, so its result is awaited.")
        if status := _earlier_verdict(connection, target, request.run_id, json.decode(note, type=_JobStart), seconds):
            return status
    jobs: list[NotebookJob] = []

    def before_start(job: NotebookJob) -> None:
        tables = set(select_tables(metadata, request.tables, request.scope))
        save_progress(json.encode(_JobStart(job.earlier_ids, metadata.payload.hash, tables)).decode())
        jobs.append(job)

    try:
        return run_in_fabric(
            connection,
            target,
            metadata,
            request,
            notebooks=NotebookSelection.NONE,
            seconds=seconds,
            progress=progress,
            before_start=before_start,
        ).status
    except LakegateError as error:
        if not (jobs and jobs[-1].surely_started):
            raise
        if isinstance(error, FabricError) and (jobs[-1].has_completed or jobs[-1].has_failed):
            raise  # Its result could not be fetched, and waits for the next try.
        raise NoVerdict(str(error)) from None


def _earlier_verdict(
    connection: Connection, target: FabricTarget, run_id: str, note: _JobStart, seconds: float
) -> Status | None:
    """None once every job that could be ours has ended, and none has left this run's result.

    Fabric does not show a job's parameters, so the result file is the only thing that tells ours from another's.
    """
    notebook = connection.resolver.item(target.workspace.id, "Notebook", target.settings.notebook, DEPLOY_FIRST)
    deadline, grace = Deadline(seconds), Deadline(GRACE_SECONDS)
    candidates: set[str] = set()
    while True:
        is_grace_over = grace.passed
        active = {job.id for job in jobs_since(connection.api, notebook, note.earlier_ids) if not job.is_final}
        candidates = candidates & active if is_grace_over else active
        is_over = is_grace_over and not candidates
        if (result := connection.onelake.read(target.shared_folder.result(run_id))) is not None:
            try:
                return decode_run(result, run_id, note.payload_hash, note.tables).status
            except LakegateError as error:
                if is_over:  # Until then, it may be half written.
                    raise NoVerdict(str(error)) from None
        if is_over:
            return None
        if deadline.passed:
            raise NoVerdict(f"A job of {notebook.display_name} that may be this check's has not ended in time.")
        deadline.pause(POLL_SECONDS)
