"""Audit events: who did what to which table, as flat records for a security log."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from msgspec import Struct, field
from msgspec.structs import replace

from lakegate.events.activity import Activity
from lakegate.events.alert import truncate
from lakegate.events.message import Event, EventKind, as_json, derived_id
from lakegate.results import Status
from lakegate.results.receipt import Disposal
from lakegate.version import __version__

_MAX_DETAIL_LENGTH = 1000
_DISPOSALS = {"discard": "rows_discarded", "purge": "rows_purged"}


class AuditRecord(Struct, frozen=True, kw_only=True, rename="pascal"):
    """Its fields are the columns of a Log Analytics table, and so are public: add to them, and never rename one."""

    time_generated: datetime = field(default_factory=lambda: datetime.now(UTC))
    event_id: str = field(default_factory=lambda: str(uuid4()))
    event_type: str
    actor: str
    environment: str | None
    operation: str
    run_id: str | None = None
    correlation_id: str | None = None
    trigger: str | None = None
    table_name: str | None = None
    batch_id: str | None = None
    contract_version: str | None = None
    delta_version: int | None = None
    check_name: str | None = None
    status: str | None = None
    row_count: int | None = None
    detail: str | None = None
    code_version: str | None = None
    lakegate_version: str = __version__
    event_time: datetime | None = None
    """`event` sets it to `time_generated`, which Azure replaces in a record that arrives over two days late."""

    def event(self) -> Event:
        return Event(
            event_id=self.event_id,
            kind=EventKind.AUDIT,
            event_type=self.event_type,
            occurred_at=self.time_generated,
            run_id=self.run_id,
            table_name=self.table_name,
            summary=" ".join(filter(None, (self.operation, self.table_name, self.check_name))),
            body=as_json(replace(self, event_time=self.time_generated)),
        )


def audit_start(activity: Activity) -> list[Event]:
    return [_event(activity, "run_started", time_generated=activity.run.started_at)]


def audit_end(activity: Activity) -> list[Event]:
    detail = " ".join(activity.errors) or getattr(activity.result, "summary", None)
    return [
        *_of_checks(activity),
        *_of_rows(activity),
        _event(activity, "run_ended", detail, status=activity.status),
    ]


def audit_killed(activity: Activity) -> list[Event]:
    """The end of a run whose process died before it had recorded an outcome."""
    return [_event(activity, "run_ended", "Its process ended before it recorded an outcome.", status=Status.ERROR)]


def rows_shown_event(
    table: str, by: str, env: str | None, batch_id: str | None, state: str, rows: int | None = None
) -> Event:
    """The event for showing someone the values of quarantined rows. A DataFrame's rows are not counted."""
    return AuditRecord(
        event_type="rows_shown",
        actor=by,
        environment=env,
        operation="show",
        table_name=table,
        batch_id=batch_id,
        row_count=rows,
        detail=f"{state} rows",
    ).event()


def _of_checks(activity: Activity) -> Iterator[Event]:
    for table in activity.verdicts:
        for check in table.checks:
            if check.status.blocks or check.status is Status.WAIVED:
                yield _event(
                    activity,
                    "check_failed" if check.status.blocks else "exception_used",
                    check.message,
                    table_name=table.table,
                    contract_version=table.contract_version,
                    delta_version=table.delta_version,
                    check_name=check.name,
                    status=check.status,
                    row_count=check.bad_rows,
                )


def _of_rows(activity: Activity) -> Iterator[Event]:
    if isinstance(activity.result, Disposal):
        yield from _of_disposal(activity, activity.result)
    if (receipt := activity.receipt) is None:
        return
    shared: dict[str, Any] = {"delta_version": receipt.delta_version, "status": receipt.status}
    if receipt.status.blocks and receipt.delta_version is None:
        yield _event(activity, "publication_blocked", row_count=receipt.blocked, **shared)
    elif activity.run.kind == "replay" and receipt.accepted:
        yield _event(activity, "rows_replayed", activity.reason, row_count=receipt.accepted, **shared)
    elif activity.run.kind == "publish" and receipt.rejected:
        yield _event(activity, "rows_held", row_count=receipt.rejected, **shared)


def _of_disposal(activity: Activity, disposal: Disposal) -> Iterator[Event]:
    if disposal.rows:
        yield _event(activity, _DISPOSALS[activity.run.kind], activity.reason, row_count=disposal.rows)
    if disposal.remembered_changes:
        yield _event(activity, "changes_purged", activity.reason, row_count=disposal.remembered_changes)
    if disposal.gave_up_batch:
        yield _event(activity, "batch_discarded", activity.reason)


def _event(activity: Activity, event_type: str, detail: str | None = None, **own: Any) -> Event:
    run, table = activity.run, activity.table
    if table:
        own = {"table_name": table, "contract_version": activity.contracts[table].version} | own
    own.setdefault("time_generated", activity.ended_at or datetime.now(UTC))
    subject = (own["table_name"], own["check_name"], detail) if "check_name" in own else ()
    return AuditRecord(
        # The same when a later run sends it for a process that was killed.
        event_id=derived_id(run.run_id, run.started_at, event_type, *subject),
        event_type=event_type,
        actor=activity.by,
        environment=run.environment,
        operation=run.kind,
        run_id=activity.run_id,
        correlation_id=run.run_id,
        trigger=run.trigger,
        batch_id=activity.batch_id,
        detail=detail and truncate(detail, _MAX_DETAIL_LENGTH),
        code_version=run.code_version,
        **own,
    ).event()
