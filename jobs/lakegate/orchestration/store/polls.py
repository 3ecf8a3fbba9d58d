"""How far each connection has been read, and how its last poll went. No lock is held while a poll runs."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, Update, select, update

from lakegate.config.orchestration import Orchestration, Provider
from lakegate.orchestration.model import PendingAlert, PollStatus
from lakegate.orchestration.store.alerts import add_alert
from lakegate.orchestration.store.database import Database, insert
from lakegate.orchestration.store.schema import polls

FIRST_LOOK_BACK = timedelta(hours=1)
MIN_POLL_INTERVAL = timedelta(seconds=10)
"""The least time between two polls of one connection, however many events ask for one."""
_FAILURES_BEFORE_ALERT = 3


class Polls:
    def __init__(self, database: Database, settings: Orchestration) -> None:
        self._database = database
        self._settings = settings
        self._interval = timedelta(minutes=settings.poll_minutes)

    def all(self) -> list[PollStatus]:
        """One for each connection in lakegate.yml."""
        with self._database.transaction() as connection:
            rows = {(row.provider, row.env): row for row in connection.execute(select(polls))}
        overdue = datetime.now(UTC) - 3 * self._interval
        return [
            PollStatus(
                provider=provider,
                env=env,
                watermark=row.watermark,
                attempted_at=row.attempted_at,
                succeeded_at=row.succeeded_at,
                failures=row.failures,
                error=row.error,
                is_overdue=row.attempted_at is not None and row.attempted_at < overdue,
            )
            if (row := rows.get((provider, env)))
            else PollStatus(provider=provider, env=env)
            for provider, env in self._settings.connections.by_key()
        ]

    def request(self, provider: Provider, env: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(_updating(connection, provider, env).values(is_requested=True))

    def begin(self, provider: Provider, env: str) -> datetime:
        """The watermark to read from."""
        with self._database.transaction() as connection:
            watermark: datetime = connection.execute(_beginning(connection, provider, env)).scalar_one()
            return watermark

    def begin_if_due(self, provider: Provider, env: str, *, on_timer: bool) -> datetime | None:
        """Like `begin`, but only if a poll was requested or, with `on_timer`, is due.

        Only one process gets each poll.
        """
        now, last = datetime.now(UTC), polls.c.attempted_at
        due = polls.c.is_requested & (last.is_(None) | (last <= now - MIN_POLL_INTERVAL))
        if on_timer:
            due |= last.is_(None) | (last <= now - self._interval)
        with self._database.transaction() as connection:
            watermark: datetime | None = connection.scalar(_beginning(connection, provider, env).where(due))
            return watermark

    def succeed(self, provider: Provider, env: str, watermark: datetime) -> None:
        with self._database.transaction() as connection:
            this = _updating(connection, provider, env)
            connection.execute(this.values(succeeded_at=datetime.now(UTC), failures=0, error=None))
            connection.execute(this.where(polls.c.watermark < watermark).values(watermark=watermark))

    def fail(self, provider: Provider, env: str, error: str) -> None:
        with self._database.transaction() as connection:
            counting = _updating(connection, provider, env).values(failures=polls.c.failures + 1, error=error)
            row = connection.execute(counting.returning(polls)).one()
            if row.failures == _FAILURES_BEFORE_ALERT:
                alert = PendingAlert(
                    key=f"poll/{provider}/{env}/{row.attempted_at.isoformat()}",
                    type="polling_failed",
                    env=env,
                    title=f"Polling {provider} in {env} has failed {row.failures} times in a row",
                    detail=f"{error} Runs since {row.watermark:%Y-%m-%d %H:%M} UTC will be read once it works again.",
                )
                add_alert(connection, alert)


def _updating(connection: Connection, provider: Provider, env: str) -> Update:
    """The row is made on first use, so that a first poll that fails loses nothing either."""
    first = insert(connection, polls).values(provider=provider, env=env, watermark=datetime.now(UTC) - FIRST_LOOK_BACK)
    connection.execute(first.on_conflict_do_nothing())
    return update(polls).filter_by(provider=provider, env=env)


def _beginning(connection: Connection, provider: Provider, env: str) -> Update:
    begun = _updating(connection, provider, env).values(attempted_at=datetime.now(UTC), is_requested=False)
    return begun.returning(polls.c.watermark)
