"""The queue of suites to check. One process at a time has a trigger, on a lease that expires if the process dies."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, Row, func, select, update

from lakegate.errors import LakegateError
from lakegate.orchestration.model import Backlog, PendingAlert, Trigger, TriggerState
from lakegate.orchestration.store.alerts import add_alert
from lakegate.orchestration.store.database import Database, insert
from lakegate.orchestration.store.schema import pipeline_runs, triggers
from lakegate.results import ParentRun, Status

LEASE = timedelta(seconds=60)
_TAKEN_WITHIN = timedelta(seconds=15)
"""An idle process looks for triggers every second."""
_WITH_PARENT = select(
    triggers, *(pipeline_runs.c[name] for name in ("provider", "env", "pipeline_or_dag_id", "provider_run_id"))
).join_from(triggers, pipeline_runs)


class LeaseLost(LakegateError):
    """Another process has taken the trigger over."""


class Triggers:
    """A method that is given a trigger raises `LeaseLost` unless that is still leased under the same try."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def take(self, env: str | None) -> Trigger | None:
        """The oldest trigger that waits, or whose holder has died. `env` None is any environment."""
        now = datetime.now(UTC)
        due = _WITH_PARENT.where(triggers.c.due_at <= now, *([pipeline_runs.c.env == env] if env else []))
        oldest = due.order_by(triggers.c.id).limit(1).with_for_update(of=triggers, skip_locked=True)
        with self._database.transaction() as connection:
            if (row := connection.execute(oldest).first()) is None:
                return None
            leased = {"state": TriggerState.RUNNING, "due_at": now + LEASE, "tries": row.tries + 1}
            connection.execute(update(triggers).where(triggers.c.id == row.id).values(leased))
            return _trigger(connection.execute(_WITH_PARENT.where(triggers.c.id == row.id)).one())

    def given_up(self) -> list[Trigger]:
        """For each suite and environment, the last trigger that has ended, if it checked nothing."""
        ended = triggers.c.state.in_((TriggerState.FINISHED, TriggerState.FAILED))
        last = select(func.max(triggers.c.id)).join_from(triggers, pipeline_runs).where(ended)
        last = last.group_by(pipeline_runs.c.env, triggers.c.suite).correlate(None)
        failed = _WITH_PARENT.where(triggers.c.id.in_(last), triggers.c.state == TriggerState.FAILED)
        with self._database.transaction() as connection:
            return [_trigger(row) for row in connection.execute(failed.order_by(triggers.c.id.desc()))]

    def unwatched(self) -> list[Backlog]:
        now, env, due_at = datetime.now(UTC), pipeline_runs.c.env, triggers.c.due_at
        by_env = select(env, func.count(), func.min(due_at)).join_from(triggers, pipeline_runs).group_by(env)
        with self._database.transaction() as connection:
            busy = set(connection.scalars(by_env.where(triggers.c.state == TriggerState.RUNNING, due_at > now)))
            overdue = connection.execute(by_env.where(due_at < now - _TAKEN_WITHIN).order_by(env))
            return [Backlog(*row) for row in overdue if row.env not in busy]

    def renew(self, trigger: Trigger) -> None:
        self._change(trigger, due_at=datetime.now(UTC) + LEASE)

    def save_progress(self, trigger: Trigger, note: str) -> None:
        self._change(trigger, note=note, due_at=datetime.now(UTC) + LEASE)

    def finish(self, trigger: Trigger, status: Status) -> None:
        self._change(trigger, state=TriggerState.FINISHED, status=status, due_at=None, error=None, note=None)

    def retry_later(self, trigger: Trigger, pause: timedelta, error: str) -> None:
        self._change(trigger, state=TriggerState.PENDING, due_at=datetime.now(UTC) + pause, error=error)

    def fail(self, trigger: Trigger, error: str, alert: PendingAlert) -> None:
        self._change(trigger, alert, state=TriggerState.FAILED, due_at=None, error=error, note=None)

    def _change(self, trigger: Trigger, alert: PendingAlert | None = None, **values: Any) -> None:
        leased = update(triggers).filter_by(id=trigger.id, tries=trigger.tries, state=TriggerState.RUNNING)
        with self._database.transaction() as connection:
            if not connection.execute(leased.values(values)).rowcount:
                raise LeaseLost(f"Another process has taken over check {trigger.check_run_id}.")
            if alert:
                add_alert(connection, alert)


def add_trigger(connection: Connection, pipeline_run_id: int, attempt: datetime, suite: str) -> bool:
    """False if this success has triggered the suite before."""
    now = datetime.now(UTC)
    statement = insert(connection, triggers).values(
        pipeline_run_id=pipeline_run_id,
        attempt=attempt,
        suite=suite,
        check_run_id=str(uuid4()),
        state=TriggerState.PENDING,
        created_at=now,
        due_at=now,
    )
    return connection.scalar(statement.on_conflict_do_nothing().returning(triggers.c.id)) is not None


def triggers_of(connection: Connection, pipeline_run_ids: Collection[int]) -> Iterator[tuple[int, Trigger]]:
    theirs = _WITH_PARENT.where(triggers.c.pipeline_run_id.in_(pipeline_run_ids))
    for row in connection.execute(theirs.order_by(triggers.c.attempt, triggers.c.suite)):
        yield row.pipeline_run_id, _trigger(row)


def _trigger(row: Row[Any]) -> Trigger:
    return Trigger(
        id=row.id,
        suite=row.suite,
        env=row.env,
        parent=ParentRun(provider=row.provider, pipeline=row.pipeline_or_dag_id, run_id=row.provider_run_id),
        check_run_id=row.check_run_id,
        state=TriggerState(row.state),
        created_at=row.created_at,
        status=row.status and Status(row.status),
        error=row.error,
        tries=row.tries,
        note=row.note,
    )
