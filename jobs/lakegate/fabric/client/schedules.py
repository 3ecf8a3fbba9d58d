"""The one schedule that Lakegate keeps on a notebook. Schedules that people add are left alone."""

from datetime import UTC, datetime, timedelta
from typing import Any

from lakegate.fabric.client.items import Item
from lakegate.fabric.client.rest import FabricApi, Reply

_END_MONTH = "2099-12"
"""Fabric requires an end, and gives a schedule no name or note. So this end is how ours is recognised."""


class NotebookSchedule(Reply, frozen=True, kw_only=True):
    id: str
    enabled: bool
    configuration: dict[str, Any] = {}

    def has_timing(self, timing: dict[str, Any]) -> bool:
        return all(_unordered(self.configuration.get(key)) == _unordered(value) for key, value in timing.items())


def find_schedule(api: FabricApi, notebook: Item) -> NotebookSchedule | None:
    schedules = api.pages(_path(notebook), NotebookSchedule)
    return next((each for each in schedules if each.configuration.get("endDateTime", "").startswith(_END_MONTH)), None)


def save_schedule(
    api: FabricApi, notebook: Item, existing: NotebookSchedule | None, timing: dict[str, Any], enabled: bool
) -> None:
    start = datetime.now(UTC) + timedelta(minutes=5)  # A start in the past would fire at once.
    period = {"startDateTime": f"{start:%Y-%m-%dT%H:%M:%SZ}", "endDateTime": f"{_END_MONTH}-15T00:00:00Z"}
    body = {"enabled": enabled, "configuration": timing | period}
    if existing:
        api.request("PATCH", f"{_path(notebook)}/{existing.id}", json=body)
    else:
        api.request("POST", _path(notebook), json=body)


def delete_schedule(api: FabricApi, notebook: Item, schedule: NotebookSchedule) -> None:
    api.request("DELETE", f"{_path(notebook)}/{schedule.id}")


def _path(notebook: Item) -> str:
    return f"{notebook.path}/jobs/RunNotebook/schedules"


def _unordered(value: Any) -> Any:
    return sorted(value) if isinstance(value, list) else value
