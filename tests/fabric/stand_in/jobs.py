"""The Job Scheduler. A job does its work once its time has passed on the stand-in's clock."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from tests.fabric.stand_in.model import ID, WORKSPACE, Item, api_error, new_id, page
from tests.fabric.stand_in.server import Response

START = r"POST .*/jobs/execute/instances$"
POLL = r"GET .*/items/.*/jobs/instances/."
_INSTANCES = f"{WORKSPACE}/items/{ID}/jobs/instances"


@dataclass
class Job:
    item: Item
    due: float = 0
    status: str = "InProgress"
    invoke_type: str = "Manual"
    job_type: str = "RunNotebook"
    """A notebook's history also has `PipelineRunNotebook`, `RunNotebookInteractive` and `SparkSecurityControl`."""
    parameters: dict = field(default_factory=dict)
    configuration: dict = field(default_factory=dict)
    id: str = field(default_factory=new_id)
    failure: dict | None = None
    ended: datetime | None = None
    has_started_work: bool = False
    error: Exception | None = None
    exit_value: str | None = None
    output: str = ""

    def end(self, status, code="JobInstanceStatusFailed", message="Job instance failed."):
        self.status, self.ended = status, datetime.now(UTC)
        self.failure = {"errorCode": code, "message": message} if status == "Failed" else None

    @property
    def json(self):
        return {
            "id": self.id,
            "itemId": self.item.id,
            "jobType": "Pipeline" if self.item.type == "DataPipeline" else self.job_type,
            "invokeType": self.invoke_type,
            "status": self.status,
            "failureReason": self.failure,
            "endTimeUtc": self.ended and f"{self.ended:%Y-%m-%dT%H:%M:%S.%f}1",
        }


class Jobs:
    def __init__(self, api, clock):
        self.all = []
        self.seconds = 100
        self.work = {}
        """What the job of a notebook does, by the notebook's name. Unless it ends the job itself, the job completes."""
        self.default_work = None
        self._api = api
        self._clock = clock
        clock.on_tick = self._run_due_jobs
        self.routes = (
            (f"POST {WORKSPACE}/notebooks/{ID}/jobs/execute/instances", self._start),
            (f"GET {WORKSPACE}/notebooks/{ID}/jobs/execute/instances/{ID}", self._details),
            (f"GET {_INSTANCES}", self._history),
            (f"GET {_INSTANCES}/{ID}", lambda _, *where: Response(200, self._job(*where).json, {"Retry-After": 60})),
            (f"POST {_INSTANCES}/{ID}/cancel", self._cancel),
        )

    def add_past(self, item, status, ended, **fields):
        self.all.append(Job(item, status=status, ended=ended, has_started_work=True, **fields))

    def run_now(self, item, invoke_type="Scheduled", **parameters):
        job = Job(item, invoke_type=invoke_type, parameters=parameters)
        self.all.append(job)
        self._run_due_jobs()
        return job

    def _run_due_jobs(self):
        for job in self.all:
            if job.status == "InProgress" and not job.has_started_work and job.due <= self._clock.now:
                job.has_started_work = True
                self.work.get(job.item.name, self.default_work)(job)
                if job.status == "InProgress":
                    job.end("Completed")

    def _job(self, workspace_id, item_id, job_id):
        item = self._api.item(workspace_id, item_id)
        return next(job for job in self.all if job.id == job_id and job.item is item)

    def _start(self, request, workspace_id, item_id):
        job = Job(self._api.item(workspace_id, item_id), due=self._clock.now + self.seconds)
        job.parameters = {each["name"]: each["value"] for each in request.json["parameters"]}
        job.configuration = request.json.get("executionData", {}).get("computeConfiguration", {})
        self.all.append(job)
        location = f"{self._api.url}/v1/workspaces/{workspace_id}/items/{item_id}/jobs/instances/{job.id}"
        return Response(202, headers={"Location": location, "Retry-After": 60})

    def _details(self, _, *where):
        job = self._job(*where)
        details = {"monitoringInfo": {"executionSnapshotUrl": f"{self._api.url}/snapshots/{job.id}"}}
        return Response(body=job.json | {"properties": {"compute": "Spark", "computeDetails": details}})

    def _history(self, request, *where):
        jobs = [job.json for job in self.all if job.item is self._api.item(*where)]
        return page(request, [{key: value for key, value in job.items() if value is not None} for job in jobs])

    def _cancel(self, _, *where):
        if self._job(*where).ended:
            return api_error(400, "JobAlreadyCompleted")
        self._job(*where).end("Cancelled")
        return Response(202)
