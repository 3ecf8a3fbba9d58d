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
from lakegate.monitors.measure import DailyTotals, by_day, dated, measure, undated_rows, whole
from lakegate.monitors.outcome import MonitorOutcome, no_verdict
from lakegate.monitors.runs import batch_key
from lakegate.monitors.undated import undated_check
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
    removes_rows: bool,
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
            counts = measure(session, session.view(own), Watched(watched.day, (), (), ()))
            own_days, changed = by_day(counts, by), effects.after
            if own_days and not removes_rows:
                changed = changed.where(f"{watched.day} BETWEEN '{min(own_days)}' AND '{max(own_days)}'")

            def totals_of(rows: DataFrame | None) -> DailyTotals:
                return [] if rows is None else measure(session, session.view(rows), watched)

            sides = [table and _in_schema(table, schema), changed if own_days else None]
            before, after = parallel_map(session.spark, totals_of, sides)
            before_days = dated(before)
            outcome = monitor_days(
                settings,
                watched,
                batch=own_days,
                before=before_days,
                after=dated(after),
                stored=stored(),
                today=today,
                removes_rows=removes_rows,
            )
            had = undated_rows(before, today)
            gained = undated_rows(after, today) - had if removes_rows else undated_rows(counts, today)
            return outcome._replace(checks=[*undated_check(settings, before_days, had, gained), *outcome.checks])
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
