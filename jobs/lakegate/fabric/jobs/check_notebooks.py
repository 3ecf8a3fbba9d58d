"""Runs the team's own check notebooks. Each writes its result to a file that Lakegate names."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
from msgspec import Struct

from lakegate.config.settings import NotebookSelection
from lakegate.contracts import Metadata
from lakegate.contracts.debit import CheckNotebook
from lakegate.errors import LakegateError
from lakegate.fabric.client.connection import Connection
from lakegate.fabric.client.items import Item, ItemResolver
from lakegate.fabric.client.jobs import NotebookJob, run_in_parallel
from lakegate.fabric.shared_folder import FileSystem, SharedFolder
from lakegate.results import CheckResult, Mode, Status

_MAX_MESSAGE_LENGTH = 1000


class _NotebookCheck(Struct):
    name: str
    status: Literal["passed", "failed", "skipped", "error"]
    message: Any = None


class _NotebookReport(Struct):
    run_id: str
    passed: bool
    checks: list[_NotebookCheck] = []


def select_notebooks(
    metadata: Metadata, selection: NotebookSelection, affected: Collection[str]
) -> list[CheckNotebook]:
    enabled = [notebook for notebook in metadata.check_notebooks if notebook.enabled]
    if selection is NotebookSelection.AFFECTED:
        return [notebook for notebook in enabled if set(notebook.tables).intersection(affected)]
    return enabled if selection is NotebookSelection.ALL else []


@dataclass(frozen=True, kw_only=True)
class CheckNotebooks:
    connection: Connection
    workspace: str
    files: FileSystem
    shared_folder: SharedFolder
    run_id: str
    mode: Mode
    progress: Callable[[str], None]

    def run(self, notebooks: Sequence[CheckNotebook]) -> Iterator[tuple[CheckNotebook, list[CheckResult]]]:
        """Run them in parallel. One that cannot be found, started or read does not affect the others."""
        started = []
        for number, notebook in enumerate(notebooks, 1):
            results_path = self.shared_folder.result(f"{self.run_id}.notebook-{number}")
            parameters = {"results_path": results_path, "mode": self.mode, "run_id": self.run_id}
            try:
                item = _item_of(self.connection.resolver, self.workspace, notebook)
            except LakegateError as error:
                yield notebook, [_result(notebook.name, Status.ERROR, str(error))]
                continue
            job = NotebookJob(self.connection.api, item, parameters, notebook.timeout_sec, self.progress)
            started.append((notebook, job, results_path))
        run_in_parallel([job for _, job, _ in started])
        for notebook, job, results_path in started:
            try:
                yield notebook, self._results(notebook.name, job, results_path)
            except LakegateError as error:
                yield notebook, [_result(notebook.name, Status.ERROR, str(error))]

    def _results(self, name: str, job: NotebookJob, results_path: str) -> list[CheckResult]:
        job.raise_unless_it_ran()
        try:
            report = msgspec.json.decode(self.files.read(results_path) or b"", type=_NotebookReport)
        except msgspec.DecodeError:  # Its message could quote the file.
            report = None
        if report is None or report.run_id != self.run_id:
            return [_result(name, Status.FAILED, f"{job.outcome}, and left no readable result for this run")]
        results = [
            _result(f"{name}:{each.name}", Status(each.status), str(each.message or "")) for each in report.checks
        ]
        if any(result.status.blocks for result in results):
            return results
        if not report.passed:
            return [*results, _result(name, Status.FAILED, "The notebook reports that it did not pass")]
        if job.has_failed:
            return [*results, _result(name, Status.ERROR, f"{job.outcome} after it had reported a pass")]
        return results or [_result(name, Status.PASSED, "The notebook reports that it passed")]


def _item_of(resolver: ItemResolver, workspace: str, notebook: CheckNotebook) -> Item:
    name = notebook.notebook_name or notebook.notebook_id or notebook.name
    try:
        return resolver.item(workspace, "Notebook", name)
    except LakegateError:
        if not notebook.notebook_id:
            raise
        return resolver.item(workspace, "Notebook", notebook.notebook_id)


def _result(name: str, status: Status, message: str) -> CheckResult:
    return CheckResult(name=name, kind="notebook", status=status, message=message[:_MAX_MESSAGE_LENGTH] or status.value)
