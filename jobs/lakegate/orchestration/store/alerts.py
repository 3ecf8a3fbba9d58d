"""Alerts that are owed. Each stays here until it has reached every sink."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from msgspec import convert, structs
from sqlalchemy import Connection, select, update

from lakegate.orchestration.model import OwedAlert
from lakegate.orchestration.store.database import Database, insert
from lakegate.orchestration.store.schema import alerts

_FIRST_PAUSE = timedelta(minutes=2)
_LONGEST_PAUSE = timedelta(hours=1)


class OwedAlerts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def take(self, env: str | None) -> OwedAlert | None:
        """An alert that is due. It falls due again after a pause, unless it is settled as sent."""
        now = datetime.now(UTC)
        due = select(alerts).where(alerts.c.due_at <= now, *([alerts.c.env == env] if env else []))
        with self._database.transaction() as connection:
            row = connection.execute(due.order_by("due_at").limit(1).with_for_update(skip_locked=True)).first()
            if row is None:
                return None
            pause = min(_FIRST_PAUSE * 2 ** min(row.tries, 10), _LONGEST_PAUSE)
            connection.execute(update(alerts).filter_by(key=row.key).values(due_at=now + pause, tries=row.tries + 1))
        return convert(row, OwedAlert, from_attributes=True)

    def settle(self, alert: OwedAlert, reached: Collection[str], *, is_sent: bool) -> None:
        done = {"due_at": None, "sent_at": datetime.now(UTC)} if is_sent else {}
        with self._database.transaction() as connection:
            connection.execute(update(alerts).filter_by(key=alert.key).values(reached=sorted(reached), **done))


def add_alert(connection: Connection, alert: OwedAlert) -> None:
    statement = insert(connection, alerts).values(**structs.asdict(alert), due_at=alert.created_at)
    connection.execute(statement.on_conflict_do_nothing())
