"""Records updates of pipeline runs. A run commits together with the triggers or the alert that it causes."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import replace
from sqlalchemy import Connection, Row, select, update

from lakegate.config.orchestration import Orchestration, Provider
from lakegate.orchestration.model import PendingAlert, PipelineRun, RunState, RunUpdate, Trigger, TruncatedHistory
from lakegate.orchestration.store.alerts import add_alert
from lakegate.orchestration.store.attempts import INSTANT, match_attempt
from lakegate.orchestration.store.bindings import bound_suites
from lakegate.orchestration.store.database import Database, insert, lock
from lakegate.orchestration.store.schema import pipeline_runs
from lakegate.orchestration.store.triggers import add_trigger, triggers_of
from lakegate.wording import listed

LOOK_UP_PAUSE = timedelta(seconds=15)
_LOOK_UPS = 20
_COLUMNS = pipeline_runs.c


class Runs:
    def __init__(self, database: Database, settings: Orchestration) -> None:
        self._database = database
        self._settings = settings

    def record(
        self, provider: Provider, env: str, seen: RunUpdate, *, is_current: bool = False, look_up: bool = False
    ) -> list[str]:
        """Record an update, and return the suites that it triggered.

        It is idempotent, in any order and from many processes. `is_current` means that the update has just come from
        the orchestrator's API. With `look_up`, that API is asked about the run until it ends.
        """
        with self._database.transaction() as connection:
            lock(connection, f"{provider}/{env}/{seen.run_id}")
            known = _find(connection, provider, env, seen)
            stored = known or _insert(connection, provider, env, seen)
            seen = match_attempt(seen, stored, is_current)
            this = update(pipeline_runs).where(_COLUMNS.id == stored.id)
            is_conflicting = seen.attempt == stored.attempt and seen.state != stored.state
            if is_current and is_conflicting and RunState(stored.state).is_final:
                # When a person overturns an outcome in Airflow, none of the run's times moves.
                seen = replace(seen, updated_at=max(datetime.now(UTC), stored.updated_at + INSTANT))
            if is_newer := _rank(seen) > _rank(stored):
                connection.execute(this.values(_mutable_columns(seen)))
            if look_up:
                connection.execute(this.values(look_up_at=datetime.now(UTC), look_ups_left=_LOOK_UPS))
            # An earlier attempt's outcome still counts. One that its own attempt has since overturned does not.
            if is_conflicting and not is_newer:
                return []
            if seen.state not in (RunState.SUCCEEDED, RunState.FAILED):
                return []
            # A webhook's first report is news. A poll, or a repeat, may tell of a run from before a binding.
            is_repeat = known is not None and (seen.attempt, seen.state) == (stored.attempt, stored.state)
            ran_at = stored.updated_at if is_repeat else seen.updated_at if is_current else None
            suites = bound_suites(connection, provider, env, seen.pipeline, ran_at)
            if seen.state is RunState.SUCCEEDED:
                return [suite for suite in suites if add_trigger(connection, stored.id, seen.attempt, suite)]
            if suites or self._settings.alert_unbound:
                add_alert(connection, _failure(stored, seen, suites))
            return []

    def alert_if_missed(self, provider: Provider, env: str, history: TruncatedHistory) -> str | None:
        """Call it before the runs are recorded. None if the oldest is known, so that an earlier poll read up to it."""
        oldest = history.oldest
        with self._database.transaction() as connection:
            if _find(connection, provider, env, oldest):
                return None
            alert = PendingAlert(
                key=f"missed/{provider}/{env}/{oldest.run_id}",
                type="runs_missed",
                env=env,
                title=f"Runs of {oldest.pipeline} in {env} may have been missed",
                detail=(
                    f"{oldest.pipeline} has run too often since the last poll, and its runs before "
                    f"{oldest.updated_at:%Y-%m-%d %H:%M} UTC are no longer listed. They start no check and no alert."
                ),
                suites=tuple(bound_suites(connection, provider, env, oldest.pipeline)),
            )
            add_alert(connection, alert)
        return alert.detail

    def recent(self, limit: int = 50) -> list[PipelineRun]:
        """The newest first, each with its triggers."""
        newest = select(pipeline_runs).order_by(_COLUMNS.updated_at.desc(), _COLUMNS.id.desc()).limit(limit)
        with self._database.transaction() as connection:
            rows = connection.execute(newest).all()
            by_run: dict[int, list[Trigger]] = defaultdict(list)
            for run_id, trigger in triggers_of(connection, [row.id for row in rows]):
                by_run[run_id].append(trigger)
        return [_run(row, by_run[row.id]) for row in rows]

    def take_look_ups(self, provider: Provider, env: str) -> list[PipelineRun]:
        """The runs to ask about now. Each comes up again after a pause, until `stop_looking_up` or its last try."""
        now = datetime.now(UTC)
        due = _COLUMNS.provider == provider, _COLUMNS.env == env, _COLUMNS.look_up_at <= now, _COLUMNS.look_ups_left > 0
        later = {"look_up_at": now + LOOK_UP_PAUSE, "look_ups_left": _COLUMNS.look_ups_left - 1}
        with self._database.transaction() as connection:
            rows = connection.execute(update(pipeline_runs).where(*due).values(later).returning(pipeline_runs))
            return [_run(row) for row in rows]

    def stop_looking_up(self, run: PipelineRun) -> None:
        with self._database.transaction() as connection:
            connection.execute(update(pipeline_runs).where(_COLUMNS.id == run.id).values(look_up_at=None))


def _find(connection: Connection, provider: Provider, env: str, seen: RunUpdate) -> Row[Any] | None:
    """Bindings match a pipeline in any letter case, so two spellings must not be two runs."""
    same_id = select(pipeline_runs).filter_by(provider=provider.value, env=env, provider_run_id=seen.run_id)
    rows = connection.execute(same_id.order_by(_COLUMNS.id)).all()
    return next((row for row in rows if row.pipeline_or_dag_id.lower() == seen.pipeline.lower()), None)


def _insert(connection: Connection, provider: Provider, env: str, seen: RunUpdate) -> Row[Any]:
    key = {"provider": provider.value, "env": env, "pipeline_or_dag_id": seen.pipeline, "provider_run_id": seen.run_id}
    statement = insert(connection, pipeline_runs).values(key | _mutable_columns(seen))
    return connection.execute(statement.returning(pipeline_runs)).one()


def _rank(run: RunUpdate | Row[Any]) -> tuple[datetime, bool, datetime]:
    """A later attempt wins. Within one attempt a final state wins, whatever the clocks say, and then the later time."""
    return run.attempt, RunState(run.state).is_final, run.updated_at


def _mutable_columns(seen: RunUpdate) -> dict[str, Any]:
    return {name: getattr(seen, name) for name in ("state", "attempt", "updated_at", "started_at", "ended_at")}


def _failure(stored: Row[Any], seen: RunUpdate, suites: list[str]) -> PendingAlert:
    unchecked = f" No check was started for {listed(suites)}." if suites else ""
    return PendingAlert(
        key=f"run/{stored.id}/{seen.attempt.astimezone(UTC).isoformat()}",
        type="pipeline_failed",
        env=stored.env,
        title=f"{seen.pipeline} failed in {stored.env}",
        detail=f"The {stored.provider} run {seen.run_id} failed.{unchecked}",
        suites=tuple(suites),
    )


def _run(row: Row[Any], triggers: Iterable[Trigger] = ()) -> PipelineRun:
    return PipelineRun(
        id=row.id,
        provider=Provider(row.provider),
        env=row.env,
        pipeline=row.pipeline_or_dag_id,
        run_id=row.provider_run_id,
        state=RunState(row.state),
        updated_at=row.updated_at,
        started_at=row.started_at,
        ended_at=row.ended_at,
        triggers=tuple(triggers),
    )
