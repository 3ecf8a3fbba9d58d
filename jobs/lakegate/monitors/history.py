"""What earlier runs of one environment have recorded of a table."""

from datetime import datetime, tzinfo
from functools import cached_property

from msgspec import json

from lakegate.contracts.scalars import as_utc
from lakegate.evidence.store import EvidenceStore
from lakegate.evidence.tables import NOT_PULL_REQUEST, TOTALS, MetricRow, ResultRow, RunRow
from lakegate.lakehouse.quoting import literal
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.monitors.runs import RUNS_READ, EarlierRun, batch_key, check_key

CHECK, PUBLISH = "check", "publish"


class RunHistory:
    def __init__(self, evidence: EvidenceStore, table: str, zone: tzinfo) -> None:
        self._evidence = evidence
        self._own = f"table_name = {literal(table)}"
        self._zone = zone

    @cached_property
    def totals(self) -> list[MetricRow]:
        """The oldest first."""
        wanted = f"{self._own} AND metric = '{TOTALS}' AND NOT {self._evidence.of_other_environments}"
        aged = "SELECT *, row_number() OVER (PARTITION BY kind ORDER BY started_at DESC) AS age FROM records"
        sql = f"SELECT {', '.join(MetricRow.columns())} FROM ({aged} WHERE {wanted}) WHERE age <= {RUNS_READ}"
        rows = (MetricRow(**row) for row in self._evidence.query(MetricRow, sql, in_one_task=True))
        return sorted(rows, key=lambda row: row.started_at)

    def row_counts(self, kind: str) -> list[EarlierRun[int]]:
        """The table's size in each check or the size of each batch, the oldest first, whether it passed or not."""
        with redact_errors(f"read {RunRow.TABLE}"):
            if (every_run := self._evidence.read(RunRow)) is None:
                return []
            own_runs = every_run.where(f"NOT {self._evidence.of_other_environments} AND {NOT_PULL_REQUEST}")
            runs = self._evidence.session.view(own_runs.select("run_id", "parameters"))
        # A stream's empty batches say nothing of its usual size.
        wanted = f"{self._own} AND kind = '{kind}' AND table_rows >= {int(kind == PUBLISH)}"
        sql = (
            "SELECT DISTINCT run_id, started_at, table_rows, delta_version, batch_id, parameters "
            f"FROM records JOIN {runs} USING (run_id) WHERE {wanted} ORDER BY started_at DESC LIMIT {RUNS_READ}"
        )
        counts = []
        for row in reversed(self._evidence.query(ResultRow, sql)):
            given = json.decode(row["parameters"]).get("now") if kind == CHECK else None
            moment: datetime = as_utc(given) if given else row["started_at"]
            day, rows = moment.astimezone(self._zone).date(), row["table_rows"]
            key = check_key(day, row["delta_version"], rows) if kind == CHECK else batch_key(row["batch_id"], day)
            counts.append(EarlierRun(key, rows))
        return counts
