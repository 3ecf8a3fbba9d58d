"""The alert for scheduled checks that have stopped. Fabric can turn a schedule off, and a job that never starts
reports nothing, so every other run looks for it.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from msgspec.structs import replace

from lakegate.config.events import AlertCause, Events
from lakegate.config.settings import Schedule, Weekday
from lakegate.contracts import Metadata
from lakegate.events.alert import Alert, facts
from lakegate.events.dedup_key import LastFingerprints, dedup_key
from lakegate.events.message import Message
from lakegate.evidence.base import EvidenceTables
from lakegate.evidence.tables import NOT_PULL_REQUEST, RunRow

SCHEDULED = "fabric-job"
"""The trigger of the runner's jobs, other than those that a command has started."""
REMEDY = (
    "Run `lakegate deploy` to turn it on again. If its owner has not signed in to Fabric for 90 days, delete the "
    "schedule in the portal first."
)
_GRACE = timedelta(hours=2)
"""For a job's time in the queue and its duration, and for a change of daylight saving time."""


def is_overdue(schedule: Schedule, since: datetime, now: datetime) -> bool:
    """Whether more time has passed than any two runs are apart. That holds in every time zone."""
    if schedule.every_minutes:
        return now - since > timedelta(minutes=schedule.every_minutes) + _GRACE
    days = [number for number, day in enumerate(Weekday) if day in (schedule.days or Weekday)]
    starts = sorted(timedelta(days=day, hours=at.hour, minutes=at.minute) for day in days for at in schedule.at)
    longest = max(later - earlier for earlier, later in pairwise([*starts, starts[0] + timedelta(weeks=1)]))
    return now - since > longest + _GRACE


def schedule_alerts(
    metadata: Metadata,
    env: str | None,
    settings: Events,
    evidence: EvidenceTables,
    fingerprints: LastFingerprints,
    now: datetime,
) -> Iterator[Message]:
    """One alert when the scheduled runs stop, and one when they are back."""
    environment = metadata.settings.environments.get(env or "")
    schedule = environment.schedule if environment else None
    if not (schedule and schedule.enabled and settings.routes and AlertCause.ERROR in settings.alert_on):
        return
    last_run, first_use = _times(evidence, env or "", metadata.payload.hash)
    if (since := last_run or first_use) and is_overdue(schedule, since, now):
        lines = (f"The schedule has not run since {since:%Y-%m-%d %H:%M} UTC.", REMEDY)
        alert, fingerprint = Alert(type=AlertCause.ERROR, title="Scheduled checks have stopped", lines=lines), "missed"
    elif last_run:
        alert, fingerprint = Alert(type="recovered", title="Scheduled checks run again"), None
    else:
        return
    key = dedup_key(env, "schedule")
    for sink, each in replace(alert, facts=facts([("Environment", env)])).routed(settings).items():
        if fingerprints.get((key, sink)) != fingerprint:
            yield each.to_sink(sink, subject=key, fingerprint=fingerprint)


def _times(evidence: EvidenceTables, env: str, payload_hash: str) -> tuple[datetime | None, datetime | None]:
    """The last scheduled run and, for a schedule that has never run, the first run of these contracts."""
    literal = evidence.literal
    sql = f"""
        SELECT max(CASE WHEN trigger = '{SCHEDULED}' THEN finished_at END) AS last_run,
            min(CASE WHEN payload_hash = {literal(payload_hash)} THEN started_at END) AS first_use
        FROM records WHERE lower(environment) = lower({literal(env)}) AND {NOT_PULL_REQUEST}"""
    rows = evidence.query(RunRow, sql, in_one_task=True)
    return (rows[0]["last_run"], rows[0]["first_use"]) if rows else (None, None)
