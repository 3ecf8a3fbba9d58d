"""The queue of alerts. Each is retried, with a backoff, until it has reached every sink."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from msgspec import convert, structs
from sqlalchemy import Connection, select, update

from lakegate.orchestration.model import PendingAlert
from lakegate.orchestration.store.database import Database, insert
from lakegate.orchestration.store.schema import alerts

_FIRST_BACKOFF = timedelta(minutes=2)
_MAX_BACKOFF = timedelta(hours=1)


class PendingAlerts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def take(self, env: str | None) -> PendingAlert | None:
        """Take an alert that is due. It is due again after a backoff, unless it is recorded as sent."""
        now = datetime.now(UTC)
        due = select(alerts).where(alerts.c.due_at <= now, *([alerts.c.env == env] if env else []))
        with self._database.transaction() as connection:
            row = connection.execute(due.order_by("due_at").limit(1).with_for_update(skip_locked=True)).first()
            if row is None:
                return None
            pause = min(_FIRST_BACKOFF * 2 ** min(row.tries, 10), _MAX_BACKOFF)
            connection.execute(update(alerts).filter_by(key=row.key).values(due_at=now + pause, tries=row.tries + 1))
        return convert(row, PendingAlert, from_attributes=True)

    def record_delivery(self, alert: PendingAlert, reached: Collection[str], *, is_sent: bool) -> None:
        done = {"due_at": None, "sent_at": datetime.now(UTC)} if is_sent else {}
        with self._database.transaction() as connection:
            connection.execute(update(alerts).filter_by(key=alert.key).values(reached=sorted(reached), **done))


def add_alert(connection: Connection, alert: PendingAlert) -> None:
    statement = insert(connection, alerts).values(**structs.asdict(alert), due_at=alert.created_at)
    connection.execute(statement.on_conflict_do_nothing())
