"""Checks that each location in `lakegate.yml` names one lakehouse, and that Fabric would accept each schedule."""

from collections.abc import Iterator

from lakegate.config.settings import Location, Schedule
from lakegate.contracts.metadata import KeyPath, Metadata
from lakegate.results import Finding
from lakegate.wording import did_you_mean

_MOST_TIMES = 100
_MOST_MINUTES = 5_270_400


def lint_environments(metadata: Metadata) -> Iterator[Finding]:
    for name, environment in metadata.settings.environments.items():
        places: dict[KeyPath, Location | None] = {
            ("evidence",): environment.evidence,
            ("quarantine",): environment.quarantine,
            **{("locations", key): location for key, location in environment.locations.items()},
        }
        for at, location in places.items():
            if location and not _names_one_lakehouse(location):
                message = f"In {name}, {at[-1]} needs either a path, or a workspace and a lakehouse or other item."
                yield metadata.finding("invalid-location", message, ("environments", name, *at))
            elif location and location.is_read_only and at[0] != "locations":
                message = f"In {name}, {at[-1]} must be a lakehouse, because Spark cannot write to any other item."
                yield metadata.finding("invalid-location", message, ("environments", name, *at))
        for key, problem in _schedule_problems(environment.schedule, metadata) if environment.schedule else ():
            yield metadata.finding("invalid-schedule", problem, ("environments", name, "schedule", key))


def _names_one_lakehouse(location: Location) -> bool:
    items = sum(map(bool, (location.lakehouse, location.warehouse, location.mirrored_database)))
    return not (location.workspace or items) if location.path else bool(location.workspace) and items == 1


def _schedule_problems(schedule: Schedule, metadata: Metadata) -> Iterator[tuple[str, str]]:
    if bool(schedule.at) == (schedule.every_minutes is not None):
        yield "at", "A schedule needs either at or every_minutes."
    elif schedule.days and not schedule.at:
        yield "days", "days goes with at, not with every_minutes."
    if len(schedule.at) > _MOST_TIMES or any(clock.second for clock in schedule.at):
        yield "at", f"Fabric takes at most {_MOST_TIMES} times of day, each in whole minutes."
    if schedule.every_minutes is not None and not 1 <= schedule.every_minutes <= _MOST_MINUTES:
        yield "every_minutes", f"every_minutes must be from 1 to {_MOST_MINUTES:,}."
    if "/" in schedule.timezone:
        yield "timezone", "Fabric's schedules take a Windows time zone, such as UTC or W. Europe Standard Time."
    for table in schedule.tables:
        if table not in metadata.contracts:
            advice = did_you_mean(table, metadata.contracts)
            yield "tables", f"The schedule names {table}, which has no contract.{advice}"
