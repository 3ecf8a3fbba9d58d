"""Airflow 2.6 and later. Its events come from the callback in `deploy/airflow/`."""

import hmac
import re
import time
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cached_property
from urllib.parse import quote

from msgspec import Struct

from lakegate.config.orchestration import AirflowConnection
from lakegate.orchestration.errors import InvalidEvent
from lakegate.orchestration.model import RunState, RunUpdate, WebhookEvent, utc
from lakegate.orchestration.providers.airflow_api import AirflowApi
from lakegate.orchestration.providers.base import OrchestrationProvider, decode_event

_SIGNATURE_SECONDS = 300
_PAGE_SIZE = 100
_STATES = {
    "queued": RunState.QUEUED,
    "running": RunState.RUNNING,
    "success": RunState.SUCCEEDED,
    "failed": RunState.FAILED,
}


class _DagRun(Struct, frozen=True, kw_only=True):
    dag_id: str
    dag_run_id: str
    state: str
    queued_at: datetime | None = None
    start_date: datetime | None = None
    end_date: datetime | None = None

    def update(self) -> RunUpdate | None:
        """None for a run with no timestamps, as in Airflow 2's queue, since its updates cannot be ordered."""
        times = list(filter(None, map(utc, (self.start_date, self.end_date, self.queued_at))))
        if not times:
            return None
        return RunUpdate(
            pipeline=self.dag_id,
            run_id=self.dag_run_id,
            state=_STATES.get(self.state.lower(), RunState.OTHER),
            attempt=times[0],  # A run that is cleared keeps its id, and gets a new start.
            updated_at=max(times),
            started_at=utc(self.start_date),
            ended_at=utc(self.end_date),
        )


class _Callback(_DagRun, frozen=True, kw_only=True):
    env: str | None = None


class _DagRunsPage(Struct, frozen=True):
    dag_runs: list[_DagRun]
    total_entries: int


class AirflowProvider(OrchestrationProvider[AirflowConnection]):
    @staticmethod
    def is_authentic(payload: bytes, headers: Mapping[str, str], query: Mapping[str, str], secret: str) -> bool:
        timestamp = headers.get("x-lakegate-timestamp", "")
        if not re.fullmatch(r"[0-9]{1,12}", timestamp) or abs(time.time() - int(timestamp)) > _SIGNATURE_SECONDS:
            return False
        expected = hmac.new(secret.encode(), f"{timestamp}.".encode() + payload, "sha256").hexdigest()
        given = headers.get("x-lakegate-signature", "").lower()
        return hmac.compare_digest(given.encode(), f"sha256={expected}".encode())

    @staticmethod
    def parse_event(payload: bytes, headers: Mapping[str, str]) -> WebhookEvent:
        callback = decode_event(payload, _Callback)
        if (run := callback.update()) is None:
            raise InvalidEvent("An event needs start_date or end_date.")
        return WebhookEvent(run=run, needs_look_up=callback.start_date is None, env=callback.env)

    def fetch_run_detail(self, pipeline: str, run_id: str) -> RunUpdate | None:
        return self._api.get(f"dags/{quote(pipeline, safe='')}/dagRuns/{quote(run_id, safe='')}", _DagRun).update()

    def list_recent_runs(self, since: datetime) -> Iterator[RunUpdate]:
        # In the order of a unique key and with no upper bound, a run that changes meanwhile can hide no other.
        query = f"updated_at_gte={since:%Y-%m-%dT%H:%M:%S}Z&order_by=id&limit={_PAGE_SIZE}"
        offset = 0
        while True:
            page = self._api.get(f"dags/~/dagRuns?{query}&offset={offset}", _DagRunsPage)
            yield from filter(None, (run.update() for run in page.dag_runs))
            offset += len(page.dag_runs)  # Airflow may cut a page short of the limit.
            if not page.dag_runs or offset >= page.total_entries:
                return

    @cached_property
    def _api(self) -> AirflowApi:
        return AirflowApi(self.connection, self.credentials.secrets)
