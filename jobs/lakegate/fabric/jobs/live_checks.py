"""The checks that need Fabric's API rather than Spark. Their results are passed to the run, which records them."""

from collections import defaultdict
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from functools import partial

from lakegate.checks.request import select_tables
from lakegate.contracts import Metadata
from lakegate.fabric.client.connection import Connection
from lakegate.fabric.job_spec import JobSpec
from lakegate.fabric.jobs.check_notebooks import CheckNotebooks, select_notebooks
from lakegate.fabric.jobs.execution_freshness import check_execution_freshness
from lakegate.fabric.jobs.stored_tables import last_written
from lakegate.fabric.shared_folder import FileSystem, SharedFolder
from lakegate.fabric.target import all_locations
from lakegate.results import CheckResult


def run_live_checks(
    connection: Connection,
    files: FileSystem,
    shared_folder: SharedFolder,
    metadata: Metadata,
    spec: JobSpec,
    *,
    run_id: str,
    affected: Collection[str] | None = None,
    progress: Callable[[str], None],
) -> dict[str, list[CheckResult]]:
    """The results of execution freshness and the check notebooks, by table, if the job spec asks for them."""
    if spec.environment is None or (workspace := spec.environment.fabric.workspace) is None:
        return {}
    in_scope = select_tables(metadata, spec.tables, spec.scope)
    results_by_table: dict[str, list[CheckResult]] = defaultdict(list)

    if spec.execution_freshness:
        of_lakehouses = [location.workspace for location in all_locations(spec.environment) if location.workspace]
        workspaces = list(dict.fromkeys([workspace, *of_lakehouses]))
        now = spec.now or datetime.now(UTC)
        written = partial(last_written, files, metadata, spec.environment)
        for table, result in check_execution_freshness(
            connection, workspaces, metadata, in_scope, now, written
        ).items():
            results_by_table[table].append(result)

    notebooks = select_notebooks(metadata, spec.notebooks, (spec.tables or in_scope) if affected is None else affected)
    runner = CheckNotebooks(
        connection=connection,
        workspace=workspace,
        files=files,
        shared_folder=shared_folder,
        run_id=run_id,
        mode=spec.mode,
        progress=progress,
    )
    for notebook, results in runner.run(notebooks):
        shared = [table for table in notebook.tables if table in in_scope]
        for table in shared or notebook.tables or [f"notebook:{notebook.name}"]:
            results_by_table[table] += results
    return dict(results_by_table)
