"""The evidence tables, one row class each. Their columns are public: add to them, but never rename or remove one."""

from collections.abc import Callable, Container
from datetime import UTC, datetime
from typing import ClassVar, get_args

from msgspec import Struct, structs

from lakegate.results.run import PULL_REQUEST

NOT_PULL_REQUEST = f"coalesce(trigger, '') <> '{PULL_REQUEST}'"
"""Selects the runs and results of production. Spark and deltalake both accept this SQL."""
SCHEMA_RUN = "schema"
IS_VERDICT = f"kind <> '{SCHEMA_RUN}'"
"""The steps of `schema apply` are recorded as results too, but say nothing about the table's rows."""
GOOD_CHECK = (
    f"kind = 'check' AND table_rows IS NOT NULL AND table_status NOT IN ('failed', 'error') AND {NOT_PULL_REQUEST}"
)
"""The results of production's checks that a table did not fail."""
TOTALS = "totals"
"""The `metric` of a row that has what later runs compare with."""
EPOCH = datetime.fromtimestamp(0, UTC)

CHECKPOINT_INTERVAL = 50
PROPERTIES = {"appendOnly": "true", "enableDeletionVectors": "false", "checkpointInterval": str(CHECKPOINT_INTERVAL)}
"""The Delta properties of every evidence table, without their `delta.` prefix."""

_SQL_TYPES = {str: "STRING", int: "BIGINT", float: "DOUBLE", bool: "BOOLEAN", datetime: "TIMESTAMP"}


class Row(Struct, frozen=True, kw_only=True):
    TABLE: ClassVar[str]

    @classmethod
    def columns(cls) -> dict[str, str]:
        """Each column's SQL type. They are all simple types, which the SQL endpoint and Power BI can read."""
        return {field.name: _SQL_TYPES[(*get_args(field.type), field.type)[0]] for field in structs.fields(cls)}

    @classmethod
    def select_list(cls, stored_columns: Container[str], quote: Callable[[str], str]) -> list[str]:
        """Select every current column. One that was added since the table's last write is null."""
        return [
            quote(name) if name in stored_columns else f"CAST(NULL AS {kind}) AS {quote(name)}"
            for name, kind in cls.columns().items()
        ]


class RunRow(Row, frozen=True, kw_only=True):
    TABLE = "lakegate_runs"

    run_id: str
    kind: str
    status: str
    trigger: str
    environment: str | None
    parameters: str
    started_at: datetime
    finished_at: datetime
    lakegate_version: str
    spark_version: str | None
    code_version: str | None
    payload_hash: str | None
    tables: int
    errors: str | None
    parent_provider: str | None
    parent_pipeline: str | None
    parent_run_id: str | None


class ResultRow(Row, frozen=True, kw_only=True):
    TABLE = "lakegate_results"

    run_id: str
    kind: str
    started_at: datetime
    table_name: str
    table_status: str
    table_rows: int | None
    delta_version: int | None
    contract_version: str | None
    contract_hash: str | None
    owner: str | None
    check_name: str
    check_kind: str
    column_name: str | None
    status: str
    on_fail: str | None
    bad_rows: int | None
    rows_looked_at: int | None
    value: float | None
    expected: str | None
    found: str | None
    message: str
    reused: bool
    trigger: str | None = None
    """Copied from the run, so that pull requests can be left out without a join. Null in format 1."""
    batch_id: str | None = None
    """Null in format 1, where only the ledger has it."""


class LineageRow(Row, frozen=True, kw_only=True):
    TABLE = "lakegate_lineage"

    run_id: str
    kind: str
    started_at: datetime
    source: str
    source_version: int | None
    target: str
    target_version: int | None
    how: str
    role: str


class PayloadRow(Row, frozen=True, kw_only=True):
    TABLE = "lakegate_payloads"

    payload_hash: str
    stored_at: datetime
    payload: str


class PublicationRow(Row, frozen=True, kw_only=True):
    """One step of an attempt: `intent`, and then `committed`, `aborted` or `blocked`; or `blocked` alone.

    An `observed` row records what another writer did to the table, as read from its Delta history.
    """

    TABLE = "lakegate_publications"

    run_id: str
    table_name: str
    kind: str
    state: str
    recorded_at: datetime
    started_at: datetime
    batch_id: str | None
    content_hash: str | None
    mode: str | None
    rows_in: int
    accepted: int
    rejected: int
    blocked: int
    rows_written: int | None
    delta_version: int | None
    attempt: str
    """The whole attempt as JSON, from which another process can finish it."""
    table_id: str | None = None
    """Delta's table id, which changes when a table is dropped and recreated."""
    table_location: str | None = None
    """Null in format 1, like the columns around it."""
    environment: str | None = None
    base_version: int | None = None
    """The version that the attempt was validated against, or that a RESTORE went back to."""
    scope: str | None = None
    """What an overwrite replaces: `all`, or a digest of its condition or its partitions."""


class DispositionRow(Row, frozen=True, kw_only=True):
    TABLE = "lakegate_dispositions"

    run_id: str
    table_name: str
    origin_run_id: str
    disposition: str
    rows: int
    disposed_by: str
    disposed_at: datetime
    reason: str


class EventRow(Row, frozen=True, kw_only=True):
    """One step in the delivery of one event to one sink. `event_id` and `sink` name the delivery.

    It is finished once it has a row that is `sent` or `dropped`. Until then all its rows must be kept.
    Alerts and notices are always recorded; lineage and audit events only if their sink does not take them at once.
    """

    TABLE = "lakegate_events"

    event_id: str
    sink: str
    environment: str | None
    state: str
    """`pending`, `refused`, `sent` or `dropped`."""
    recorded_at: datetime
    error: str | None
    kind: str
    """`lineage`, `audit`, `alert` or `notice`."""
    event_type: str
    occurred_at: datetime
    run_id: str | None
    table_name: str | None
    recipients: str | None
    summary: str
    subject: str | None
    """An alert's deduplication key. A new alert is compared with the newest one of its subject."""
    fingerprint: str | None
    """Identifies the failure that an alert reported. Null in a recovery."""
    body: str
    """The event as JSON."""


class MetricRow(Row, frozen=True, kw_only=True):
    """One metric of a monitor on one day. A later run may judge the day again."""

    TABLE = "lakegate_metrics"

    run_id: str
    kind: str
    started_at: datetime
    environment: str | None
    table_name: str
    table_status: str
    delta_version: int | None
    batch_id: str | None
    day: str
    metric: str
    column_name: str | None
    value: float | None
    usual_low: float | None
    usual_high: float | None
    is_anomaly: bool | None
    totals: str | None
    """A run's counts and sums as JSON."""


TABLES: tuple[type[Row], ...] = (
    RunRow,
    ResultRow,
    LineageRow,
    PayloadRow,
    PublicationRow,
    DispositionRow,
    EventRow,
    MetricRow,
)
