"""The store's tables as they are today. A change here needs a file in `migrations/versions/`."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)


class UtcDateTime(TypeDecorator[datetime]):
    """SQLite keeps no zone, and PostgreSQL answers in the session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


TABLES = MetaData()

pipeline_runs = Table(
    "pipeline_runs",
    TABLES,
    Column("id", Integer, primary_key=True),
    Column("provider", Text, nullable=False),
    Column("env", Text, nullable=False),
    Column("pipeline_or_dag_id", Text, nullable=False),
    Column("provider_run_id", Text, nullable=False, index=True),
    Column("state", Text, nullable=False),
    Column("attempt", UtcDateTime, nullable=False),
    Column("updated_at", UtcDateTime, nullable=False, index=True),
    Column("started_at", UtcDateTime),
    Column("ended_at", UtcDateTime),
    Column("look_up_at", UtcDateTime, index=True),
    Column("look_ups_left", Integer, nullable=False, default=0),
    UniqueConstraint("provider", "env", "pipeline_or_dag_id", "provider_run_id", name="uq_pipeline_runs"),
)

trigger_bindings = Table(
    "trigger_bindings",
    TABLES,
    Column("id", Integer, primary_key=True),
    Column("provider", Text, nullable=False),
    Column("pipeline_or_dag_id", Text, nullable=False),
    Column("env", Text, nullable=False),
    Column("suite", Text, nullable=False),
    Column("read_only", Boolean, nullable=False),
    Column("starts_after", UtcDateTime),  # Runs up to this time came before the binding. Null if none did.
    Index("ix_trigger_bindings_pipeline", "provider", "pipeline_or_dag_id", "env"),
    UniqueConstraint("suite", "provider", "pipeline_or_dag_id", "env", name="uq_trigger_bindings"),
    sqlite_autoincrement=True,  # A page that still shows a removed binding must not remove its successor.
)

triggers = Table(
    "triggers",
    TABLES,
    Column("id", Integer, primary_key=True),
    Column("pipeline_run_id", ForeignKey("pipeline_runs.id"), nullable=False),
    Column("attempt", UtcDateTime, nullable=False),
    Column("suite", Text, nullable=False),
    Column("check_run_id", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
    Column("due_at", UtcDateTime, index=True),
    Column("tries", Integer, nullable=False, default=0),
    Column("note", Text),
    Column("status", Text),
    Column("error", Text),
    UniqueConstraint("pipeline_run_id", "attempt", "suite", name="uq_triggers"),
)

polls = Table(
    "polls",
    TABLES,
    Column("provider", Text, primary_key=True),
    Column("env", Text, primary_key=True),
    Column("watermark", UtcDateTime, nullable=False),
    Column("is_requested", Boolean, nullable=False, default=False),
    Column("attempted_at", UtcDateTime),
    Column("succeeded_at", UtcDateTime),
    Column("failures", Integer, nullable=False, default=0),
    Column("error", Text),
)

alerts = Table(
    "notices",  # The stored name, which stays.
    TABLES,
    Column("key", Text, primary_key=True),
    Column("type", Text, nullable=False),
    Column("env", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("suites", JSON, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
    Column("due_at", UtcDateTime, index=True),
    Column("tries", Integer, nullable=False, default=0),
    Column("reached", JSON, nullable=False),
    Column("sent_at", UtcDateTime),
)
