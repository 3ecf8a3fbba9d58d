"""Computes metrics on some of a Delta table's files."""

from collections.abc import Iterable
from functools import cached_property
from threading import Lock
from typing import Any
from uuid import uuid4

from lakegate.checks.metric_runner import MetricRunner, aggregates
from lakegate.checks.metrics import Watched, counts_bad_rows, over, rows_where
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.quoting import any_of
from lakegate.lakehouse.snapshots import Snapshot
from lakegate.monitors.measure import measure_parts

FILE = "_lakegate_file"


class FileMetricRunner(MetricRunner):
    """A metric that shares a scan comes back as a value for each file that has one."""

    def __init__(
        self,
        session: IsolatedSession,
        snapshot: Snapshot,
        files: frozenset[str],
        rows: int | None,
        materializes_keys: bool,
    ) -> None:
        super().__init__(session, rows=rows, materializes_keys=materializes_keys)
        assert snapshot.state
        self._state = snapshot.state
        self._columns = snapshot.columns
        self._files = files
        self._defining = Lock()
        self.bad_rows_view: str | None = None
        """A view that has every bad row in these files, if one has been materialized."""

    @property
    def view(self) -> str:
        """The rows of these files, and `FILE`."""
        with self._defining:
            return self._view

    @cached_property
    def _view(self) -> str:
        name = f"lakegate_files_{uuid4().hex}"
        rows = self._state.read(self._files).selectExpr(*self._columns, f"_metadata.file_path AS {FILE}")
        self._session.define(name, rows)
        return name

    def _scans(self, metrics: list[Any]) -> list[list[Any]]:
        if self._has_few_rows:
            return super()._scans(metrics)
        rare = [metric for metric in metrics if counts_bad_rows(metric)]
        return super()._scans(rare) + super()._scans([metric for metric in metrics if not counts_bad_rows(metric)])

    def _scan(self, group: list[Any]) -> Iterable[Any]:
        source, only = self.view, None
        if not self._has_few_rows and all(map(counts_bad_rows, group)):
            # Telling files apart costs more than most rules, so it is done for bad rows alone.
            source, only = self.bad_rows_view or source, any_of(count.condition for count in group)
        rows = f"SELECT {FILE}, {aggregates(group)} {rows_where(only, source=self._in_tasks(source))} GROUP BY {FILE}"
        found = {self._state.key_of(url): values for url, *values in self._session.sql(rows).collect()}
        return [{file: values[index] for file, values in found.items()} for index in range(len(group))]

    def _totals(self, watched: Watched) -> Any:
        found = measure_parts(self._session, self._in_tasks(self.view), watched, FILE, not self._has_few_rows)
        return {self._state.key_of(url): totals for url, totals in found.items()}

    def _scoped(self, query: str) -> str:
        return over(self._in_tasks(self.view), query)
