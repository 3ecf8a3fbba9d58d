"""Retention: which evidence rows may be deleted, because they are old and nothing depends on them.

Payloads are never deleted, because Delta remembers their transaction ids and would not store them again. Nor are
dispositions, because `reconcile` compares them with the quarantine, whose rows are permanent.
"""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from lakegate.evidence.tables import (
    GOOD_CHECK,
    NOT_PULL_REQUEST,
    DispositionRow,
    EventRow,
    LineageRow,
    MetricRow,
    PublicationRow,
    ResultRow,
    Row,
    RunRow,
)
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.quoting import all_of, identifier, literal, timestamp
from lakegate.publishing.attempt import CUSTOM, AttemptStep
from lakegate.results.housekeeping import KIND

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_OPEN = f"SELECT run_id FROM {PublicationRow.TABLE} GROUP BY run_id HAVING bool_and(state = '{AttemptStep.INTENT}')"
_MAY_BE_OPEN_BATCH = f"""
    SELECT run_id FROM {PublicationRow.TABLE} AS tried
    WHERE kind = 'publish' AND state IN ('{AttemptStep.BLOCKED}', '{AttemptStep.ABORTED}')
    AND batch_id IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM {PublicationRow.TABLE} AS later
        WHERE later.table_name = tried.table_name AND later.recorded_at > tried.recorded_at
        AND later.state = '{AttemptStep.COMMITTED}' AND (later.table_location = tried.table_location) IS NOT FALSE
        AND if(later.kind = 'publish', later.scope IN ('all', tried.scope)
            OR later.batch_id = tried.batch_id AND (later.rows_in > 0 OR tried.rows_in = 0),
            later.kind = 'discard' AND later.batch_id = tried.batch_id AND later.scope = 'all')
    )"""
# The commits of a `write=` stay in the table's history, with their run id, even if the attempt was aborted.
_NOT_COMMITTED = (
    f"state NOT IN ('{AttemptStep.COMMITTED}', '{AttemptStep.OBSERVED}') "
    f"AND NOT (state = '{AttemptStep.ABORTED}' AND mode <=> '{CUSTOM}')"
)
_RUNS_WITH_HELD_ROWS = f"""
    SELECT run_id FROM (
        SELECT run_id, rejected AS held FROM {PublicationRow.TABLE}
        WHERE state = '{AttemptStep.COMMITTED}' AND kind = 'publish'
        UNION ALL SELECT origin_run_id, -`rows` FROM {DispositionRow.TABLE} WHERE disposition <> 'purged'
    ) GROUP BY run_id HAVING sum(held) > 0"""
_RESULTS = f"{ResultRow.TABLE} LEFT JOIN (SELECT run_id, environment FROM {RunRow.TABLE}) USING (run_id)"
# A run in which every check was skipped replaces no verdict.
_LATEST_RUNS = f"""
    SELECT max_by(run_id, started_at) FROM {_RESULTS} WHERE {NOT_PULL_REQUEST}
    GROUP BY environment, table_name, kind, table_status = 'skipped'"""
_RUNS_KEPT_FOR_VOLUME = 7
_VOLUME_BASELINE = f"""
    SELECT run_id FROM (
        SELECT run_id, dense_rank() OVER (PARTITION BY environment, table_name, kind ORDER BY started_at DESC) AS age
        FROM {_RESULTS}
        WHERE {GOOD_CHECK} OR (kind = 'publish' AND check_kind = 'volume' AND status IN ('passed', 'skipped'))
    ) WHERE age <= {_RUNS_KEPT_FOR_VOLUME}"""

_UNSENT = (
    f"SELECT event_id FROM {EventRow.TABLE} GROUP BY event_id, sink HAVING NOT bool_or(state IN ('sent', 'dropped'))"
)
_LAST_ALERTS = f"SELECT max_by(event_id, occurred_at) FROM {EventRow.TABLE} WHERE kind = 'alert' GROUP BY subject, sink"


class Expiry(NamedTuple):
    """SQL conditions on an evidence table's rows."""

    is_old: str
    is_unneeded: str

    @property
    def can_delete(self) -> str:
        return all_of(self)


def expiries(
    session: IsolatedSession, stored: Mapping[type[Row], DataFrame], cutoff: datetime, is_elsewhere: str
) -> dict[type[Row], Expiry]:
    """This is safe beside running jobs: a new row is either after the cutoff, or belongs to an open attempt.

    `is_elsewhere` selects the rows of other environments, which may have to keep theirs for longer.
    """
    for table in (RunRow, PublicationRow, DispositionRow, ResultRow, EventRow):
        rows = stored.get(table) or session.spark.range(0).select()
        session.define(table.TABLE, rows.selectExpr(*table.select_list(rows.columns, identifier)))
    before = timestamp(cutoff)
    started = f"started_at < {before}"
    # A run that names no environment is the others' too.
    shared_runs = f"""
        SELECT run_id FROM {RunRow.TABLE} WHERE {started} AND ({is_elsewhere} OR environment IS NULL)
        AND EXISTS (SELECT 1 FROM {RunRow.TABLE} WHERE {is_elsewhere})"""
    kept_whole = _ids(session, _OPEN, _MAY_BE_OPEN_BATCH, shared_runs)
    runs = _none_of("run_id", kept_whole | _ids(session, _RUNS_WITH_HELD_ROWS, _LATEST_RUNS, _VOLUME_BASELINE))
    sent_late = f"SELECT event_id FROM {EventRow.TABLE} WHERE occurred_at < {before} AND recorded_at >= {before}"
    events = _none_of("event_id", _ids(session, _UNSENT, _LAST_ALERTS, sent_late) if EventRow in stored else set())
    return {
        RunRow: Expiry(started, f"kind <> '{KIND}' AND {runs}"),
        ResultRow: Expiry(started, runs),
        LineageRow: Expiry(started, runs),
        MetricRow: Expiry(started, runs),
        # Retries, replays, `reconcile` and `trace` all depend on the committed and the observed entries.
        PublicationRow: Expiry(
            started, f"{_NOT_COMMITTED} AND NOT {is_elsewhere} AND {_none_of('run_id', kept_whole)}"
        ),
        # A notice that was not on record would be sent again.
        EventRow: Expiry(
            f"occurred_at < {before} AND recorded_at < {before}",
            f"kind <> 'notice' AND NOT {is_elsewhere} AND {events}",
        ),
    }


def _ids(session: IsolatedSession, *queries: str) -> set[str]:
    return {row[0] for row in session.sql(" UNION ALL ".join(f"({query})" for query in queries)).collect()}


def _none_of(column: str, ids: set[str]) -> str:
    """As literals, since Delta's DELETE takes no subquery."""
    return f"{column} NOT IN ({', '.join(map(literal, sorted(ids)))})" if ids else "true"
