"""Deploys the runner notebook's schedule."""

from typing import Any

from lakegate.config.settings import Schedule, Weekday
from lakegate.fabric.client.items import Item
from lakegate.fabric.client.rest import FabricApi
from lakegate.fabric.client.schedules import delete_schedule, find_schedule, save_schedule
from lakegate.fabric.deploy.changes import Changes
from lakegate.wording import counted, listed


def deploy_schedule(api: FabricApi, runner: Item | None, schedule: Schedule | None, changes: Changes) -> None:
    existing = find_schedule(api, runner) if runner else None
    if schedule is None:
        if runner and existing and changes.make("Delete the schedule"):
            delete_schedule(api, runner, existing)
        return
    timing = timing_of(schedule)
    if existing and existing.has_timing(timing) and existing.enabled == schedule.enabled:
        return
    if changes.make(f"{'Update' if existing else 'Create'} the schedule: {describe_schedule(schedule)}") and runner:
        save_schedule(api, runner, existing, timing, schedule.enabled)


def timing_of(schedule: Schedule) -> dict[str, Any]:
    zone = {"localTimeZoneId": schedule.timezone}
    if schedule.every_minutes:
        return {"type": "Cron", "interval": schedule.every_minutes, **zone}
    if schedule.days:
        return {"type": "Weekly", "weekdays": _days(schedule), "times": _times(schedule), **zone}
    return {"type": "Daily", "times": _times(schedule), **zone}


def describe_schedule(schedule: Schedule) -> str:
    if schedule.every_minutes:
        when = f"every {counted(schedule.every_minutes, 'minute')}"
    else:
        when = f"every {listed(_days(schedule)) or 'day'} at {listed(_times(schedule))} ({schedule.timezone})"
    return when if schedule.enabled else f"{when}, paused"


def _days(schedule: Schedule) -> list[str]:
    return [day.title() for day in Weekday if day in schedule.days]


def _times(schedule: Schedule) -> list[str]:
    return sorted({f"{clock:%H:%M}" for clock in schedule.at})
