"""`--fabric`: send this checkout's contracts to the runner notebook, and bring its result back."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from uuid import uuid4

from msgspec.structs import replace

from lakegate.checks.request import CheckRequest, select_tables
from lakegate.config.events import Events
from lakegate.config.settings import NotebookSelection
from lakegate.contracts import Metadata
from lakegate.errors import LakegateError
from lakegate.fabric.client.connection import Connection
from lakegate.fabric.client.errors import FabricError, NotFound
from lakegate.fabric.client.jobs import NotebookJob, run_in_parallel
from lakegate.fabric.job_spec import Call, JobSpec
from lakegate.fabric.jobs.check_notebooks import select_notebooks
from lakegate.fabric.jobs.live_checks import run_live_checks
from lakegate.fabric.jobs.result_file import JobFailure, Result, decode_return, decode_run
from lakegate.fabric.target import DEPLOY_FIRST, FabricTarget
from lakegate.results import Run
from lakegate.results.run import PULL_REQUEST
from lakegate.version import __version__


def run_in_fabric(
    connection: Connection,
    target: FabricTarget,
    metadata: Metadata,
    request: CheckRequest,
    *,
    notebooks: NotebookSelection,
    seconds: float,
    progress: Callable[[str], None],
    before_start: Callable[[NotebookJob], None] = lambda job: None,
) -> Run:
    """Raises `LakegateError` if no run took place, or if its result cannot be trusted."""
    files, shared_folder = connection.onelake, target.shared_folder
    in_scope = select_tables(metadata, request.tables, request.scope)
    run_id, trigger = request.run_id or str(uuid4()), request.trigger or "jobs-api"
    if not in_scope and not select_notebooks(metadata, notebooks, request.affected or ()):
        progress("Nothing is in scope, so no job is started.")
        now = datetime.now(UTC)
        return Run(
            run_id=run_id,
            trigger=trigger,
            environment=target.env,
            started_at=now,
            finished_at=now,
            lakegate_version=__version__,
        )
    job = _runner_job(connection, target, run_id, seconds, progress, before_start)
    spec = JobSpec(
        payload_path=shared_folder.payload(run_id),
        payload_hash=metadata.payload.hash,
        environment=target.environment,
        **replace(request, env=target.env, trigger=trigger).options(),
    )
    if trigger == PULL_REQUEST:
        # The sinks are removed here, so that no deployed wheel can send a pull request's events.
        spec = replace(spec, quarantine=False, environment=replace(target.environment, events=Events()))
    progress(f"Run {run_id}: sending the contracts to {target.lakehouse.display_name}")
    files.write(spec.payload_path, metadata.payload.to_json())
    live = replace(spec, execution_freshness=True, notebooks=notebooks)
    also = run_live_checks(
        connection, files, shared_folder, metadata, live, run_id=run_id, affected=request.affected, progress=progress
    )
    files.write(shared_folder.job_spec(run_id), replace(spec, also=also).to_json())

    run_in_parallel([job])
    if trigger != PULL_REQUEST:  # A pull request's keep_days has not been approved.
        shared_folder.delete_old_files(files, target.settings.keep_days, progress)
    job.raise_unless_it_ran()
    result = files.read(shared_folder.result(run_id))
    try:
        run = decode_run(result, run_id, metadata.payload.hash, {*in_scope, *also})
        if job.has_failed and not run.status.blocks:
            raise LakegateError("No check failed, so something else did.")
    except LakegateError as error:
        raise LakegateError(f"{job.outcome}. {error}\nSee {job.url}") from None
    return run


def call_in_fabric(
    connection: Connection,
    target: FabricTarget,
    metadata: Metadata,
    call: Call,
    result_type: type[Result],
    *,
    seconds: float,
    progress: Callable[[str], None],
) -> Result:
    """Run a call in the runner notebook, and return what it returned or raise what it raised."""
    files, shared_folder, run_id = connection.onelake, target.shared_folder, str(uuid4())
    job = _runner_job(connection, target, run_id, seconds, progress)
    spec = JobSpec(
        payload_path=shared_folder.payload(run_id),
        payload_hash=metadata.payload.hash,
        env=target.env,
        environment=target.environment,
        trigger="jobs-api",
        call=call,
    )
    progress(f"Sending the contracts to {target.lakehouse.display_name}")
    try:
        files.write(spec.payload_path, metadata.payload.to_json())
        files.write(shared_folder.job_spec(run_id), spec.to_json())
        run_in_parallel([job])
        result = files.read(shared_folder.result(run_id))
    finally:
        # The arguments and the result may quote cell values, which do not belong beside the evidence.
        for url in (shared_folder.job_spec(run_id), shared_folder.result(run_id), spec.payload_path):
            try:
                with suppress(NotFound):
                    files.delete(url)
            except FabricError as error:
                progress(f"{url} could not be deleted. {error}")
    try:
        return decode_return(result, run_id, result_type)
    except JobFailure:
        raise
    except LakegateError as error:
        raise LakegateError(
            f"{job.error or f'{job.outcome}. {error}'}\nIf the job started, it may have done its work. See {job.url}"
        ) from None


def _runner_job(
    connection: Connection,
    target: FabricTarget,
    run_id: str,
    seconds: float,
    progress: Callable[[str], None],
    before_start: Callable[[NotebookJob], None] = lambda job: None,
) -> NotebookJob:
    resolver, shared_folder = connection.resolver, target.shared_folder
    notebook = resolver.item(target.workspace.id, "Notebook", target.settings.notebook, DEPLOY_FIRST)
    # A notebook that came through Fabric's git integration may bring an Environment of its own.
    environment = resolver.find(target.workspace.id, "Environment", target.settings.environment)
    parameters = {
        "run_id": run_id,
        "order_path": shared_folder.job_spec(run_id),
        "result_path": shared_folder.result(run_id),
    }
    return NotebookJob(
        connection.api, notebook, parameters, seconds, progress, target.lakehouse, environment, before_start
    )
