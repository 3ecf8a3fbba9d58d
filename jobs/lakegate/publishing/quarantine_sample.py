"""A sample of quarantined rows for the command line. Showing their values is an audit event."""

from collections.abc import Callable
from typing import Any

from lakegate.caller import current_user
from lakegate.contracts import Metadata
from lakegate.events.audit import rows_shown_event
from lakegate.evidence.access import open_records
from lakegate.evidence.records import Records
from lakegate.lakehouse.locations import choose_environment
from lakegate.lakehouse.quoting import all_of
from lakegate.publishing.quarantine_summary import IS_SETTLED, open_with_quarantine
from lakegate.quarantine.schema import (
    BATCH_ID,
    DISPOSED_BY,
    DISPOSED_FOR,
    QUARANTINED_AT,
    REASONS,
    ROW_ID,
    RUN_ID,
    STATE,
)


def show_quarantine(
    metadata: Metadata, env: str | None, lakehouse: str | None, table: str, warn: Callable[[str], None], **asked: Any
) -> tuple[int, list[dict[str, Any]]]:
    """`asked` is what `_sample` takes."""
    records = open_records(metadata, env, lakehouse)
    total, rows = _sample(records, table, **asked)
    if rows and asked["with_values"]:
        from lakegate.events.admin import EventAdmin  # Its HTTP libraries are slow to import.

        name, environment = choose_environment(metadata, env, lakehouse)
        event = rows_shown_event(table, current_user(), name, asked["batch_id"], asked["state"], len(rows))
        EventAdmin(metadata, name, environment.events, lambda: records, warn).audit_or_refuse(event)
    return total, rows


def _sample(
    records: Records,
    table: str,
    *,
    state: str,
    run_id: str | None,
    batch_id: str | None,
    limit: int,
    with_values: bool,
) -> tuple[int, list[dict[str, Any]]]:
    """The number of matching rows, and the oldest `limit` of them."""
    opened = open_with_quarantine(records, table)
    reader, quarantine = records.reader, opened.quarantine
    if (stored := quarantine.stored) is None:
        return 0, []
    wanted = {STATE: None if state == "all" else state, RUN_ID: run_id, BATCH_ID: batch_id}
    matches = [f"{name} = {reader.literal(value)}" for name, value in wanted.items() if value is not None]
    types = stored.schema.without_reserved().columns if with_values else {}
    source = (
        f"FROM {quarantine.source(opened.view(), map(reader.identifier, types))} WHERE {all_of([IS_SETTLED, *matches])}"
    )
    # A bad date may be one that Python cannot hold.
    values = [
        f"CAST({name} AS VARCHAR) AS {name}" if data_type.is_time else name
        for name, data_type in zip(map(reader.identifier, types), types.values(), strict=True)
    ]
    columns = ", ".join([*values, ROW_ID, REASONS, STATE, BATCH_ID, DISPOSED_BY, DISPOSED_FOR])
    total = sum(row["total"] for row in stored.rows(f"SELECT count(*) AS total {source}"))
    return total, list(stored.rows(f"SELECT {columns} {source} ORDER BY {QUARANTINED_AT}, {ROW_ID} LIMIT {limit}"))
