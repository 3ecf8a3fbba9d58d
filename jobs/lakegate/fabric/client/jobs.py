"""Running notebooks through the Jobs API, and reading an item's past runs."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from lakegate.fabric.client.deadline import Deadline, duration
from lakegate.fabric.client.errors import FabricError, NoReply, NotFound, Refused
from lakegate.fabric.client.hosts import PORTAL
from lakegate.fabric.client.http import retry_after
from lakegate.fabric.client.items import Item
from lakegate.fabric.client.rest import FabricApi, Failure, Reply, parse
from lakegate.guids import is_guid

_FINAL = ("Completed", "Failed", "Cancelled", "Deduped")
POLL_SECONDS = 15
_CAPACITY_PAUSE_SECONDS = 60
GRACE_SECONDS = 120
"""For this long, a new job may be missing from lists, or be reported as failed when it has not."""
_FALSE_FAILURES = ("NotFound", "RequestExecutionFailed")
_NOTEBOOK_RUNS = ("runnotebook", "pipelinerunnotebook", "execute")
"""A notebook's other jobs, such as a person's session in the editor, end as `Completed` without having run it."""
_NO_CAPACITY = re.compile(r"TooManyRequestsForCapacity|(HTTP|code)\W{1,3}430\b", re.IGNORECASE)


class JobState(Reply, frozen=True, kw_only=True):
    id: str
    status: str
    job_type: str = ""
    invoke_type: str | None = None
    start_time_utc: str | None = None
    end_time_utc: str | None = None
    failure_reason: Failure | None = None

    @property
    def is_final(self) -> bool:
        return self.status in _FINAL

    @property
    def may_be_false_failure(self) -> bool:
        return self.status == "Failed" and self.failure_code in _FALSE_FAILURES

    @property
    def failure_code(self) -> str:
        """The failure's message is never shown, since it can quote a cell's value."""
        return (self.failure_reason and self.failure_reason.error_code) or "no error code"


def job_history(api: FabricApi, item: Item) -> list[JobState]:
    """The item's runs, among its active jobs and about a hundred recent ones, in no promised order."""
    jobs = api.pages(f"{item.path}/jobs/instances", JobState)
    return [job for job in jobs if item.type != "Notebook" or job.job_type.lower() in _NOTEBOOK_RUNS]


def jobs_since(api: FabricApi, item: Item, earlier_ids: Collection[str]) -> list[JobState]:
    """The jobs that a request may have started: those not in `earlier_ids` that no schedule or pipeline started."""
    new = (job for job in job_history(api, item) if job.id not in earlier_ids)
    return [job for job in new if job.invoke_type != "Scheduled" and job.job_type.lower() != "pipelinerunnotebook"]


def last_end(jobs: Iterable[JobState]) -> datetime | None:
    try:
        moments = [datetime.fromisoformat(job.end_time_utc) for job in jobs if job.end_time_utc]
    except ValueError:
        raise FabricError("A job in Fabric's history has a time that cannot be read.") from None
    return max((moment if moment.tzinfo else moment.replace(tzinfo=UTC) for moment in moments), default=None)


class NotebookJob:
    """One run of a notebook. `run_in_parallel` takes it to its end, which sets either `ended` or `error`."""

    def __init__(
        self,
        api: FabricApi,
        notebook: Item,
        parameters: Mapping[str, str],
        seconds: float,
        progress: Callable[[str], None],
        lakehouse: Item | None = None,
        environment: Item | None = None,
        before_start: Callable[["NotebookJob"], None] = lambda job: None,
    ) -> None:
        """`before_start` is called just before each request that may start a job, and stops it by raising."""
        self.earlier_ids: set[str] = set()
        self.ended: JobState | None = None
        self.error: FabricError | None = None
        self.deadline = Deadline(seconds)
        self.next_step = Deadline(0)
        self._api = api
        self._notebook = notebook
        self._body = _request_body(parameters, {"defaultLakehouse": lakehouse, "attachedEnvironment": environment})
        self._progress = progress
        self._before_start = before_start
        self._id: str | None = None
        self._status = "NotStarted"
        self._run_url: str | None = None
        self._grace = Deadline(0)
        self._reply_was_lost = False

    @property
    def url(self) -> str:
        """The run's page once Fabric has named it, and until then the notebook's."""
        return self._run_url or f"{PORTAL}/groups/{self._notebook.workspace_id}/synapsenotebooks/{self._notebook.id}"

    @property
    def is_over(self) -> bool:
        return bool(self.ended or self.error)

    @property
    def surely_started(self) -> bool:
        """Whether Fabric returned the id of this job, and did not skip it as a duplicate."""
        return bool(self._id) and not self._reply_was_lost and self._status != "Deduped"

    @property
    def has_completed(self) -> bool:
        return self.ended is not None and self.ended.status == "Completed"

    @property
    def has_failed(self) -> bool:
        return self.ended is not None and self.ended.status == "Failed"

    @property
    def outcome(self) -> str:
        reason = f" ({self.ended.failure_code})" if self.ended and self.has_failed else ""
        return f"The job of {self._notebook.display_name} ended as {self._status}{reason}"

    def raise_unless_it_ran(self) -> None:
        """A job that failed may have left a result. One that was cancelled or skipped has none to trust."""
        if self.error:
            raise self.error
        if self._status == "Deduped":
            raise FabricError(
                f"{self.outcome}: Fabric skipped it, since another was running. Try again after that one."
            )
        if self._status == "Cancelled":
            raise FabricError(f"{self.outcome}, so there is no verdict. See {self.url}")

    def step(self) -> None:
        try:
            if self._id:
                self.next_step = Deadline(self._poll())
            elif not self.deadline.passed:
                self.next_step = Deadline(self._find() if self._reply_was_lost else self._start())
            if self.deadline.passed and not self.ended:
                limit = duration(self.deadline.seconds)
                raise FabricError(f"{self._notebook.display_name} was still {self._status} after {limit}.")
        except FabricError as error:
            self.error = error
            self.cancel()

    def cancel(self) -> None:
        if not self._id or self.ended:
            return
        if self._reply_was_lost:
            self._log(f"job {self._id} is left running, since it may be someone else's")
            return
        try:
            self._api.request("POST", f"{self._notebook.path}/jobs/instances/{self._id}/cancel")
            self._log(f"cancelled job {self._id}")
        except FabricError as error:
            self._log(f"job {self._id} could not be cancelled. {error}")

    # Each of the next three is one step, and returns the seconds until the following one.

    def _start(self) -> float:
        self.earlier_ids = {job.id for job in job_history(self._api, self._notebook)}
        self._before_start(self)
        path = f"{self._notebook.typed_path}/jobs/execute/instances?beta=false"
        try:
            response = self._api.request("POST", path, json=self._body)
        except Refused as refusal:
            if refusal.status == 430 or refusal.code in ("TooManyRequestsForCapacity", "TooManyRequestsForJobs"):
                return self._wait_for_capacity()
            if refusal.status < 500:
                raise
            return self._on_lost_reply()
        except NoReply:
            return self._on_lost_reply()
        job_id = urlsplit(response.headers.get("Location", "")).path.rpartition("/")[2]
        if not is_guid(job_id):
            return self._on_lost_reply()
        self._id, self._status, self._grace = job_id, "NotStarted", Deadline(GRACE_SECONDS)
        self._log(f"started job {job_id}, {self.url}")
        return retry_after(response, POLL_SECONDS)

    def _find(self) -> float:
        """The API has no idempotency key, so a request that may have started a job is never sent again."""
        new_ids = [job.id for job in jobs_since(self._api, self._notebook, self.earlier_ids)]
        if len(new_ids) == 1:
            self._id = new_ids[0]
            self._log(f"following job {self._id}, {self.url}")
        elif new_ids or self._grace.passed:
            raise FabricError(
                f"Fabric's answer to starting {self._notebook.display_name} was lost, and {len(new_ids)} new jobs have "
                f"appeared since. No other was started. See {self.url}, then try again."
            )
        return POLL_SECONDS

    def _poll(self) -> float:
        try:
            response = self._api.request("GET", f"{self._notebook.path}/jobs/instances/{self._id}")
        except (NoReply, Refused) as error:
            if isinstance(error, NotFound) and not self._grace.passed:
                return POLL_SECONDS
            if isinstance(error, Refused) and error.status < 429:
                raise
            self._log(f"no news of the job, which may well be running. {error}")
            return POLL_SECONDS
        state = parse(response, JobState)
        if state.status == "Failed" and _NO_CAPACITY.search(repr(state.failure_reason)) and not self._reply_was_lost:
            return self._wait_for_capacity()
        if state.may_be_false_failure and not self._grace.passed:
            return POLL_SECONDS
        self._status = state.status
        self._look_for_run_url()
        self._log(f"{state.status} after {duration(self.deadline.elapsed)}")
        if state.is_final:
            self.ended = state
        return retry_after(response, POLL_SECONDS)

    def _wait_for_capacity(self) -> float:
        """Fabric does not queue notebooks that are started through the API, so the client retries."""
        self._id, self._run_url, self._status = None, None, "waiting for capacity (430)"
        self._log(f"the capacity is full; trying again in {duration(_CAPACITY_PAUSE_SECONDS)}")
        return _CAPACITY_PAUSE_SECONDS

    def _on_lost_reply(self) -> float:
        self._reply_was_lost, self._status, self._grace = True, "unconfirmed", Deadline(GRACE_SECONDS)
        self._log("the answer to the request was lost; looking for the job that it may have started")
        return POLL_SECONDS

    def _look_for_run_url(self) -> None:
        if self._run_url:
            return
        # Only a beta route has it, and that answers 404 at first.
        with suppress(FabricError):
            match self._api.get(f"{self._notebook.typed_path}/jobs/execute/instances/{self._id}?beta=true", dict):
                case {"properties": {"computeDetails": {"monitoringInfo": {"executionSnapshotUrl": str(url)}}}} if url:
                    self._run_url = url
                    self._log(f"the run is at {url}")

    def _log(self, message: str) -> None:
        self._progress(f"{self._notebook.display_name}: {message}")


def run_in_parallel(jobs: Sequence[NotebookJob]) -> None:
    """Start every job, and follow each to its end. Those still running are cancelled if this is interrupted."""
    for job in jobs:
        job.deadline = Deadline(job.deadline.seconds)  # The time since the job was prepared does not count.
    try:
        while running := [job for job in jobs if not job.is_over]:
            job = min(running, key=lambda job: min(job.next_step.left, job.deadline.left))
            job.deadline.pause(job.next_step.left)
            job.step()
    finally:
        for job in jobs:
            if not job.is_over:
                job.cancel()


def _request_body(parameters: Mapping[str, str], attached: Mapping[str, Item | None]) -> dict[str, Any]:
    body: dict[str, Any] = {
        "parameters": [{"name": name, "type": "Text", "value": value} for name, value in parameters.items()]
    }
    if references := {key: item.reference for key, item in attached.items() if item}:
        body["executionData"] = {"compute": "Spark", "computeConfiguration": references}
    return body
