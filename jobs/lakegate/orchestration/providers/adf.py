"""Azure Data Factory. Its events are Azure Monitor's alerts, which name no run, and calls from a Web activity."""

import hmac
import os
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any
from urllib.parse import quote

from lakegate.config.orchestration import AdfConnection
from lakegate.fabric.client.deadline import Deadline
from lakegate.fabric.client.errors import NoReply, Refused
from lakegate.fabric.client.hosts import secure_url
from lakegate.fabric.client.http import Service
from lakegate.fabric.client.rest import Reply, parse
from lakegate.orchestration.errors import InvalidEvent, ProviderError
from lakegate.orchestration.model import RunState, RunUpdate, WebhookEvent, utc
from lakegate.orchestration.providers.base import OrchestrationProvider, decode_event

MANAGEMENT = "https://management.azure.com"
_URL_VARIABLE = "AZURE_MANAGEMENT_BASE_URL"
_VERSION = "api-version=2018-06-01"
_RETRY_SECONDS = (2, 10)
_STATES = {
    "queued": RunState.QUEUED,
    "inprogress": RunState.RUNNING,
    "canceling": RunState.RUNNING,
    "succeeded": RunState.SUCCEEDED,
    "failed": RunState.FAILED,
    "cancelled": RunState.CANCELLED,
}


class _AdfRun(Reply, frozen=True, kw_only=True):
    run_id: str | None = None
    pipeline_name: str | None = None
    status: str | None = None
    last_updated: datetime | None = None
    run_start: datetime | None = None
    run_end: datetime | None = None

    def update(self) -> RunUpdate | None:
        if not (self.run_id and self.pipeline_name):
            return None
        return RunUpdate(
            pipeline=self.pipeline_name,
            run_id=self.run_id.lower(),
            state=_STATES.get((self.status or "InProgress").lower(), RunState.OTHER),
            updated_at=utc(self.last_updated or self.run_end or self.run_start) or datetime.now(UTC),
            started_at=utc(self.run_start),
            ended_at=utc(self.run_end),
        )


class _AdfEvent(_AdfRun, frozen=True, kw_only=True):
    factory_name: str | None = None
    env: str | None = None
    schema_id: str | None = None
    data: Any = None


class _PipelineRunsPage(Reply, frozen=True, kw_only=True):
    value: list[_AdfRun]
    continuation_token: str | None = None


class AdfProvider(OrchestrationProvider[AdfConnection]):
    @staticmethod
    def is_authentic(payload: bytes, headers: Mapping[str, str], query: Mapping[str, str], secret: str) -> bool:
        in_query = query.get("token", "")
        # A + that was pasted into a URL arrives as a space.
        given = (headers.get("x-lakegate-token", ""), in_query, in_query.replace(" ", "+"))
        return any(hmac.compare_digest(token.encode(), secret.encode()) for token in given)

    @staticmethod
    def parse_event(payload: bytes, headers: Mapping[str, str]) -> WebhookEvent:
        event = decode_event(payload, _AdfEvent)
        if run := event.update():
            return WebhookEvent(run=run, needs_look_up=not run.state.is_final, env=event.env, sender=event.factory_name)
        if event.schema_id is None:
            raise InvalidEvent("This is no Azure Monitor alert, and it lacks pipelineName or runId.")
        match event.data:
            case {"essentials": {"monitorCondition": "Resolved"}} | {"status": "Resolved" | "Deactivated"}:
                return WebhookEvent()  # The condition has stopped holding, which says nothing of any run.
        return WebhookEvent(asks_for_poll=True)

    @property
    def name(self) -> str:
        return self.connection.factory

    def fetch_run_detail(self, pipeline: str, run_id: str) -> RunUpdate | None:
        return parse(
            self._service.request("GET", f"pipelineruns/{quote(run_id, safe='')}?{_VERSION}"), _AdfRun
        ).update()

    def list_recent_runs(self, since: datetime) -> Iterator[RunUpdate]:
        # With the upper bound ahead, a run that changes between two pages stays in the list and shifts no other.
        query: dict[str, Any] = {
            "lastUpdatedAfter": since.isoformat(),
            "lastUpdatedBefore": (datetime.now(UTC) + timedelta(hours=1)).isoformat(),
            "orderBy": [{"orderBy": "RunStart", "order": "ASC"}],
        }
        tokens: set[str] = set()
        while True:
            page = self._page(query)
            yield from filter(None, (run.update() for run in page.value))
            if not page.continuation_token:
                return
            if page.continuation_token in tokens:
                raise ProviderError("Data Factory keeps sending the same page.")
            tokens.add(page.continuation_token)
            query["continuationToken"] = page.continuation_token

    def _page(self, query: dict[str, Any]) -> _PipelineRunsPage:
        """The query is a POST, which `Service` does not repeat. This one only reads."""
        pauses = list(_RETRY_SECONDS)
        while True:
            try:
                return parse(
                    self._service.request("POST", f"queryPipelineRuns?{_VERSION}", json=query), _PipelineRunsPage
                )
            except (NoReply, Refused) as error:
                if not pauses or (isinstance(error, Refused) and error.status < 500):
                    raise
            Deadline(pauses[0]).pause(pauses.pop(0))

    @cached_property
    def _service(self) -> Service:
        host = secure_url(os.environ.get(_URL_VARIABLE, "").strip().rstrip("/") or MANAGEMENT, _URL_VARIABLE)
        names = (self.connection.subscription, self.connection.resource_group, self.connection.factory)
        subscription, group, factory = (quote(name, safe="") for name in names)
        path = (
            f"subscriptions/{subscription}/resourceGroups/{group}/providers/Microsoft.DataFactory/factories/{factory}"
        )
        return Service("Data Factory", f"{host}/{path}", MANAGEMENT, self.credentials.sign_in(), {})
