"""Fabric's data pipelines. They have no webhook, and their history has no filter, so each is read whole."""

from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from functools import cached_property
from urllib.parse import quote

from lakegate.config.orchestration import FabricConnection
from lakegate.contracts.scalars import as_utc
from lakegate.fabric.client.errors import NotFound, Refused
from lakegate.fabric.client.items import Item, ItemResolver
from lakegate.fabric.client.jobs import GRACE_SECONDS, JobState, job_history
from lakegate.fabric.client.rest import FabricApi
from lakegate.orchestration.errors import InvalidEvent, ProviderError
from lakegate.orchestration.model import RunState, RunUpdate, TruncatedHistory, WebhookEvent, utc
from lakegate.orchestration.providers.base import OrchestrationProvider

_ITEM_TYPE = "DataPipeline"
_KEPT_RUNS = 100
"""Fabric lists only so many finished runs of an item."""
_STATES = {
    "NotStarted": RunState.QUEUED,
    "InProgress": RunState.RUNNING,
    "Completed": RunState.SUCCEEDED,
    "Failed": RunState.FAILED,
    "Cancelled": RunState.CANCELLED,
    "Deduped": RunState.CANCELLED,
}


class FabricProvider(OrchestrationProvider[FabricConnection]):
    @staticmethod
    def is_authentic(payload: bytes, headers: Mapping[str, str], query: Mapping[str, str], secret: str) -> bool:
        return False

    @staticmethod
    def parse_event(payload: bytes, headers: Mapping[str, str]) -> WebhookEvent:
        raise InvalidEvent("Fabric pipelines send no events. They are polled.")

    def fetch_run_detail(self, pipeline: str, run_id: str) -> RunUpdate | None:
        item = ItemResolver(self._api).item(self.connection.workspace, _ITEM_TYPE, pipeline)
        return _update(item, self._api.get(f"{item.path}/jobs/instances/{quote(run_id, safe='')}", JobState))

    def list_recent_runs(self, since: datetime) -> Iterator[RunUpdate | TruncatedHistory]:
        """A pipeline that cannot be read fails the poll, but only after the others have been read."""
        resolver, workspace = ItemResolver(self._api), self.connection.workspace  # A new one, to see new pipelines.
        named = {name: resolver.find(workspace, _ITEM_TYPE, name) for name in self.connection.pipelines}
        problems = [
            f"{workspace} has no pipeline called {name}. If it was renamed, rename it in lakegate.yml and its bindings."
            for name, item in named.items()
            if item is None
        ]
        for item in filter(None, named.values()) if named else resolver.items(workspace, _ITEM_TYPE):
            try:
                yield from self._runs(item, since)
            except NotFound:
                continue  # It was deleted after it was listed.
            except Refused as error:
                if error.status != 403:
                    raise
                problems.append(f"This identity may not read the runs of {item.display_name} (403).")
        if problems:
            raise ProviderError(" ".join(problems))

    def missing_pipelines(self, names: Collection[str]) -> list[str]:
        resolver = ItemResolver(self._api)
        return [name for name in names if not resolver.find(self.connection.workspace, _ITEM_TYPE, name)]

    def _runs(self, item: Item, since: datetime) -> Iterator[RunUpdate | TruncatedHistory]:
        jobs = job_history(self._api, item)
        runs = list(filter(None, (_update(item, job) for job in jobs)))
        if sum(job.is_final for job in jobs) >= _KEPT_RUNS:
            oldest = min((run for run in runs if run.ended_at), key=lambda run: run.updated_at, default=None)
            if oldest and oldest.updated_at > since:
                yield TruncatedHistory(oldest)
        # A job that was cancelled may have no end, and so nothing that says how new that is.
        yield from (run for run in runs if run.ended_at is None or run.ended_at >= since)

    @cached_property
    def _api(self) -> FabricApi:
        return FabricApi(self.credentials.sign_in())


def _update(item: Item, job: JobState) -> RunUpdate | None:
    start, end = (utc(as_utc(time)) if time else None for time in (job.start_time_utc, job.end_time_utc))
    if (newest := end or start) is None:
        return None
    is_unsure = job.may_be_false_failure and (datetime.now(UTC) - newest).total_seconds() < GRACE_SECONDS
    return RunUpdate(
        pipeline=item.display_name,
        run_id=job.id,
        state=RunState.OTHER if is_unsure else _STATES.get(job.status, RunState.OTHER),
        updated_at=newest,
        started_at=start,
        ended_at=end,
    )
