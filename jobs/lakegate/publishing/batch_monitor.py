"""Measures a batch, and the table before and after it, for the contract's monitor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import date
from typing import TYPE_CHECKING

from lakegate.checks.metrics import Watched
from lakegate.contracts import Contract
from lakegate.errors import LakegateError
from lakegate.evidence.tables import MetricRow
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.parallel import parallel_map
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import TableSchema
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.monitors.in_publish import monitor_batch, monitor_days
from lakegate.monitors.measure import by_day, measure, whole
from lakegate.monitors.outcome import MonitorOutcome, no_verdict
from lakegate.monitors.runs import batch_key
from lakegate.monitors.totals import Totals
from lakegate.monitors.watched import watched_in
from lakegate.publishing.preview import Effects
from lakegate.results import Status

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def monitor_publication(
    session: IsolatedSession,
    contract: Contract,
    schema: TableSchema,
    *,
    batch: DataFrame,
    table: DataFrame | None,
    effects: Effects,
    stored: Callable[[], Sequence[MetricRow]],
    batch_id: str | None,
    today: date,
) -> MonitorOutcome:
    """`schema` is the table's, as it will be."""
    if (settings := contract.monitor) is None:
        return MonitorOutcome()
    try:
        with redact_errors("measure the batch for its monitor"):
            watched = watched_in(schema, contract, settings)
            own = _in_schema(batch, schema)
            if not (by := settings.by):
                totals = whole(measure(session, session.view(own), watched))
                return monitor_batch(settings, watched, totals, stored(), batch_key(batch_id, today))
            counts = by_day(measure(session, session.view(own), Watched(watched.day, (), (), ())), by)

            def days_of(rows: DataFrame | None) -> dict[date, Totals]:
                if rows is None:
                    return {}
                return by_day(measure(session, session.view(rows.where(f"{watched.day} IS NOT NULL")), watched), by)

            changed = None
            if counts:
                changed = effects.after.where(f"{watched.day} BETWEEN '{min(counts)}' AND '{max(counts)}'")
            before, after = parallel_map(session.spark, days_of, [table and _in_schema(table, schema), changed])
            return monitor_days(
                settings, watched, batch=counts, before=before, after=after, stored=stored(), today=today
            )
    except LakegateError as error:
        return MonitorOutcome([no_verdict(settings, Status.ERROR, str(error))])


def _in_schema(rows: DataFrame, schema: TableSchema) -> DataFrame:
    """A column that the rows lack is null in them."""
    own = set(map(str.lower, rows.columns))
    return rows.selectExpr(
        *(
            identifier(name) if name.lower() in own else f"CAST(NULL AS {data_type}) AS {identifier(name)}"
            for name, data_type in schema.columns.items()
        )
    )
