"""Computes metrics on some of a Delta table's files."""

from collections.abc import Iterable
from functools import cached_property
from threading import Lock
from typing import Any
from uuid import uuid4

from lakegate.checks.incremental.duplicates import DuplicateSearch
from lakegate.checks.metric_runner import MetricRunner, Task, aggregates
from lakegate.checks.metrics import BadKeys, Duplicates, Metric, Orphans, Watched, counts_bad_rows, over, rows_where
from lakegate.checks.plan import CannotCheck
from lakegate.lakehouse.jvm.session import MOST_ROWS_TO_BROADCAST, IsolatedSession
from lakegate.lakehouse.quoting import any_of
from lakegate.lakehouse.snapshots import Snapshot
from lakegate.lakehouse.spark_errors import describe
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

    def duplicates_task(self, keys: Duplicates, search: DuplicateSearch) -> Task:
        def task() -> dict[Metric, Any]:
            try:
                return {keys: self._duplicates(keys, search)}
            except Exception as error:
                return {keys: CannotCheck(describe(error))}

        return task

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

    def _rows_with(self, keys: BadKeys) -> Any:
        return self._orphans(keys) if isinstance(keys, Orphans) else super()._rows_with(keys)

    def _orphans(self, keys: Orphans) -> dict[str, int]:
        session, (*key, bad_rows) = self._session, keys.columns
        found, rows = session.sql(self._scoped(keys.by(FILE))).toDF(FILE, *keys.columns), None
        if self._materializes_keys:
            found, rows = session.materialize(found)
            each_once = found.groupBy(*key).sum(bad_rows).toDF(*keys.columns)
            session.define(keys.view, each_once.hint("broadcast") if rows <= MOST_ROWS_TO_BROADCAST else each_once)
        counts = [] if rows == 0 else found.groupBy(FILE).sum(bad_rows).collect()
        return {self._state.key_of(url): count for url, count in counts}

    def _duplicates(self, keys: Duplicates, search: DuplicateSearch) -> dict[int, int]:
        """The rows that these files add to the count, by the number of their range."""
        if search.beside:
            query = self._scoped(
                keys.beside(self._session.view(self._state.read(search.beside).selectExpr(*self._columns)))
            )
        else:
            query = self._query_for(keys)
        if (found := self._bad_keys(keys, query)) is None:
            return {}
        total = f"sum({keys.column('bad_rows')})"
        if not search.starts:
            return {0: self._session.only_row(f"SELECT {total} FROM {found}")[0] or 0}
        starts = ", ".join(f"{start}L" for start in search.starts)
        run = f"size(filter(array({starts}), start -> start <= {keys.columns[search.column]}))"
        return dict(self._session.sql(f"SELECT {run} AS run, {total} FROM {found} GROUP BY run").collect())

    def _scoped(self, query: str) -> str:
        return over(self._in_tasks(self.view), query)
