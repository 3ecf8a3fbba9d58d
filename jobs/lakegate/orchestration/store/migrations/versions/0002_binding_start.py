"""When a binding starts to apply, and an index that finds a run whatever the letter case of its pipeline."""

from alembic import op
from sqlalchemy import Column, DateTime

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("trigger_bindings", Column("starts_after", DateTime(timezone=True)))
    op.create_index("ix_pipeline_runs_provider_run_id", "pipeline_runs", ["provider_run_id"])
