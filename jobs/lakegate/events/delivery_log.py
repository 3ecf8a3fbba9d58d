"""The outbox's storage in the evidence table `lakegate_events`, with one row for each step of a delivery."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import convert
from msgspec.structs import asdict

from lakegate.events.message import DeliveryState, Event, EventDelivery, EventKind, Message
from lakegate.events.outbox import OutboxState
from lakegate.evidence.base import EvidenceTables
from lakegate.evidence.tables import EventRow
from lakegate.lakehouse.quoting import all_of

MAX_PENDING_PER_SINK = 500
"""The most pending events that a run reads for one sink, so that a long outage does not slow every run."""
_REFUSED_ALERT_STANDS = timedelta(days=1)
"""Then the next run alerts again. Not at once, since a mail that one address refused has reached the others."""


class DeliveryLog:
    """Its queries use only the SQL that Spark and deltalake share."""

    def __init__(self, evidence: EvidenceTables, env: str | None) -> None:
        self._evidence = evidence
        self._env = env
        # Two runs can try the same delivery at once, so the newest row is not always the one that counts.
        self._deliveries = f"""(
            SELECT * FROM (
                SELECT *, row_number() OVER (
                    PARTITION BY event_id, sink ORDER BY state = 'sent' DESC, state = 'dropped' DESC, recorded_at DESC
                ) AS step
                FROM records WHERE lower(coalesce(environment, '')) = lower({evidence.literal(env or "")})
            ) AS steps WHERE step = 1
        ) AS deliveries"""

    def read_state(self) -> OutboxState:
        rows = self._query(f"""
            SELECT * FROM (
                SELECT *,
                    row_number() OVER (PARTITION BY subject, sink ORDER BY occurred_at DESC) AS age,
                    row_number() OVER (PARTITION BY sink, state ORDER BY occurred_at) AS place
                FROM {self._deliveries}
            ) AS ranked
            WHERE (subject IS NOT NULL AND age = 1) OR (state = 'pending' AND place <= {MAX_PENDING_PER_SINK + 1})""")
        pending = [row for row in rows if row["state"] == DeliveryState.PENDING]
        undelivered = [row for row in pending if row["place"] <= MAX_PENDING_PER_SINK]
        return OutboxState(
            undelivered=sorted(map(_delivery, undelivered), key=lambda each: each.message.event.occurred_at),
            fingerprints={(row["subject"], row["sink"]): _fingerprint(row) for row in rows if row["age"] == 1},
            backlogged_sinks={row["sink"] for row in pending if row["place"] > MAX_PENDING_PER_SINK},
        )

    def record(self, deliveries: Sequence[EventDelivery]) -> None:
        shared: dict[str, Any] = {"environment": self._env, "recorded_at": datetime.now(UTC)}
        rows = [
            EventRow(sink=each.message.sink, state=each.state, error=each.error, **asdict(each.message.event), **shared)
            for each in deliveries
        ]
        self._evidence.append(rows)

    def retry_advice(self, state: DeliveryState) -> str:
        return "See `lakegate events list`." if state is DeliveryState.REFUSED else "The next run tries again."

    def deliveries(
        self, states: Sequence[DeliveryState], sink: str | None, limit: int | None = None
    ) -> list[EventDelivery]:
        """Each delivery in its current state, the newest first."""
        literal = self._evidence.literal
        wanted = [f"state IN ({', '.join(map(literal, states))})", sink and f"lower(sink) = lower({literal(sink)})"]
        limit_clause = "" if limit is None else f" LIMIT {limit}"
        order = f"ORDER BY occurred_at DESC, sink{limit_clause}"
        sql = f"SELECT * FROM {self._deliveries} WHERE {all_of(wanted)} {order}"
        return list(map(_delivery, self._query(sql)))

    def _query(self, sql: str) -> list[dict[str, Any]]:
        return self._evidence.query(EventRow, sql, in_one_task=True)


def _fingerprint(row: dict[str, Any]) -> str | None:
    """For an alert that nobody was told of, it is one that matches neither the failure nor its recovery."""
    is_refused = (row["kind"], row["state"]) == (EventKind.ALERT, DeliveryState.REFUSED)
    is_forgotten = is_refused and row["recorded_at"] < datetime.now(UTC) - _REFUSED_ALERT_STANDS
    fingerprint: str | None = row["fingerprint"]
    return DeliveryState.REFUSED if fingerprint and is_forgotten else fingerprint


def _delivery(row: dict[str, Any]) -> EventDelivery:
    return EventDelivery(Message(row["sink"], convert(row, Event)), DeliveryState(row["state"]), row["error"])
