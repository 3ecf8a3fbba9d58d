"""Which attempt of a run a report is about.

An attempt is named by its start. A report of an outcome may lack that, and is then named by the end that it gives.
Two names for one attempt would be two checks, so the name that was stored first stays.
"""

from datetime import timedelta
from typing import Any

from msgspec.structs import replace
from sqlalchemy import Row

from lakegate.orchestration.model import RunUpdate

INSTANT = timedelta(microseconds=1)
_SAME_END = timedelta(minutes=10)
"""A report with no start gives the time at which it was sent as the end, so its repeats differ a little."""


def match_attempt(seen: RunUpdate, stored: Row[Any], is_current: bool) -> RunUpdate:
    """`seen` under the stored attempt's name, if it is about that attempt."""
    if seen.started_at and seen.started_at == stored.started_at:
        return replace(seen, attempt=stored.attempt)
    if _lacks_start(seen) and _could_be_end_of(stored, seen):
        updated_at = stored.updated_at if seen.state == stored.state else seen.updated_at
        return replace(seen, attempt=stored.attempt, started_at=stored.started_at, updated_at=updated_at)
    if _lacks_start(stored) and seen.started_at and seen.state.is_final and seen.started_at <= stored.attempt:
        later_by = seen.updated_at - stored.updated_at
        # The orchestrator's API has only the latest attempt, however late the report without a start came.
        if later_by <= _SAME_END and (is_current or later_by >= -_SAME_END):
            return replace(seen, attempt=stored.attempt, updated_at=max(seen.updated_at, stored.updated_at + INSTANT))
    return seen


def _could_be_end_of(stored: Row[Any], seen: RunUpdate) -> bool:
    if stored.started_at and seen.updated_at < stored.started_at:
        return False
    if stored.started_at and not stored.ended_at:
        return True
    return bool(seen.state == stored.state and abs(seen.updated_at - stored.updated_at) <= _SAME_END)


def _lacks_start(run: RunUpdate | Row[Any]) -> bool:
    return run.started_at is None and run.attempt == run.ended_at
