"""The pipeline runs, bindings, triggers and alerts that the store keeps. Every time is in UTC."""

import unicodedata
from datetime import MAXYEAR, MINYEAR, UTC, datetime
from enum import StrEnum

from msgspec import Struct, field

from lakegate.config.orchestration import Provider
from lakegate.contracts.scalars import as_utc
from lakegate.results import ParentRun, Status
from lakegate.wording import listed

ONLY_ATTEMPT = datetime(1970, 1, 1, tzinfo=UTC)
MAX_NAME_LENGTH = 260
"""The limit on a pipeline's name in ADF. Airflow's ids and Fabric's names are shorter."""


class RunState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    OTHER = "other"
    """A status that Lakegate does not know. It is kept, and is not final."""

    @property
    def is_final(self) -> bool:
        return self in (RunState.SUCCEEDED, RunState.FAILED, RunState.CANCELLED)


class RunUpdate(Struct, frozen=True, kw_only=True):
    """One report of a run's state. It has no parameters or error text, since those can quote secrets and cells."""

    pipeline: str
    run_id: str
    state: RunState
    updated_at: datetime
    """The latest timestamp that the run has."""
    attempt: datetime = ONLY_ATTEMPT
    """Tells apart, and orders, the attempts of a run that can be repeated under one id."""
    started_at: datetime | None = None
    ended_at: datetime | None = None


class TruncatedHistory(Struct, frozen=True):
    """The orchestrator no longer lists a pipeline's runs before `oldest`, though the poll asked for them."""

    oldest: RunUpdate


class Binding(Struct, frozen=True, kw_only=True):
    id: int
    provider: Provider
    pipeline: str
    env: str
    suite: str
    read_only: bool
    """It comes from lakegate.yml."""
    last_matched_at: datetime | None = None
    """The time of the newest run that started its suite. None if none has since it was added."""
    seen_in: tuple[str, ...] = ()
    """The environments in which its pipeline has run."""
    suite_exists: bool = True

    @property
    def warning(self) -> str | None:
        if not self.suite_exists:
            return f"lakegate.yml no longer has a suite called {self.suite}."
        if self.env in self.seen_in:
            return None
        if self.seen_in:
            return f"Never matched: {self.pipeline} has run in {listed(self.seen_in)}, but not in {self.env}."
        return f"Never matched: no run of {self.pipeline} has been seen."


class TriggerState(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    FINISHED = "finished"
    """The check took place, and `status` is its verdict."""
    FAILED = "failed"
    """No check took place, and `error` says why."""


class Trigger(Struct, frozen=True, kw_only=True):
    """A request to check one suite, caused by one success of one pipeline run."""

    id: int
    suite: str
    env: str
    parent: ParentRun
    check_run_id: str
    """The check's run id in the evidence. It is chosen before the check starts."""
    state: TriggerState
    created_at: datetime
    status: Status | None = None
    error: str | None = None
    tries: int = 0
    note: str | None = None
    """The progress that an earlier try saved before it started a job, so that a retry starts no second one."""

    @property
    def title(self) -> str:
        return f"{self.suite} after {self.parent.pipeline} run {self.parent.run_id}"

    def __str__(self) -> str:
        outcomes = {
            TriggerState.PENDING: f"will be tried again. {self.error}" if self.error else "waiting",
            TriggerState.RUNNING: "running",
            TriggerState.FINISHED: f"{self.status} (check {self.check_run_id})",
            TriggerState.FAILED: f"not checked. {self.error}",
        }
        return f"{self.title}: {outcomes[self.state]}"


class Backlog(Struct, frozen=True):
    """The triggers of an environment that are due, and that no process is working on."""

    env: str
    count: int
    since: datetime


class PipelineRun(Struct, frozen=True, kw_only=True):
    id: int
    provider: Provider
    env: str
    pipeline: str
    run_id: str
    state: RunState
    updated_at: datetime
    started_at: datetime | None = None
    ended_at: datetime | None = None
    triggers: tuple[Trigger, ...] = ()


class PollStatus(Struct, frozen=True, kw_only=True):
    provider: Provider
    env: str
    watermark: datetime | None = None
    """Every change before this time has been read."""
    attempted_at: datetime | None = None
    succeeded_at: datetime | None = None
    failures: int = 0
    """The number of consecutive failures."""
    error: str | None = None
    """Why the last poll failed, in Lakegate's own words."""
    is_overdue: bool = False
    """Nothing has polled for three intervals."""

    @property
    def warning(self) -> str | None:
        if self.failures:
            return (
                f"{'The last poll' if self.failures == 1 else f'The last {self.failures} polls'} failed. {self.error}"
            )
        if self.attempted_at is None:
            return "Never polled."
        return "Polling has stopped." if self.is_overdue else None


class PendingAlert(Struct, frozen=True, kw_only=True):
    """An alert that the store keeps until every sink has received it."""

    key: str
    """The deduplication key, which is the same for every report of the same failure."""
    type: str
    """What happened, for programs that take the alert."""
    env: str
    title: str
    detail: str
    suites: tuple[str, ...] = ()
    """The alert goes to the owners of these suites' tables."""
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    reached: tuple[str, ...] = ()
    """The sinks that have it already."""


class WebhookEvent(Struct, frozen=True, kw_only=True):
    """The content of one webhook call."""

    run: RunUpdate | None = None
    needs_look_up: bool = False
    """Whether the orchestrator must be asked for the run's outcome, or for which attempt it is."""
    asks_for_poll: bool = False
    env: str | None = None
    sender: str | None = None
    """The orchestrator's name for itself."""


def utc(moment: datetime | None) -> datetime | None:
    """A time without a zone is taken as UTC. The year 1, which .NET sends for a missing time, gives None."""
    return as_utc(moment) if moment and MINYEAR < moment.year < MAXYEAR else None


def name_problem(text: str) -> str | None:
    """A phrase that completes "The pipeline ...", or None for a usable name."""
    if not text.strip():
        return "is empty"
    for place, character in enumerate(text, 1):
        if not character.isprintable():
            name = f"U+{ord(character):04X} {unicodedata.name(character, '').lower()}".strip()
            return f"has an invisible character ({name}) at position {place}"
    return f"has {len(text):,} characters, and may have {MAX_NAME_LENGTH}" if len(text) > MAX_NAME_LENGTH else None
