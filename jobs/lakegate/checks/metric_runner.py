"""Computes metrics with as few Spark jobs as it can. Only single numbers come back to the driver."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import call
from typing import Any

from lakegate.checks.great_expectations import run_expectation
from lakegate.checks.metrics import (
    BadKeys,
    Count,
    Expectation,
    LastWrite,
    Metric,
    Query,
    ScalarQuery,
    Watched,
    over,
    rows_where,
    shares_scan,
)
from lakegate.checks.plan import CannotCheck
from lakegate.contracts.sql import OWN_TABLE
from lakegate.lakehouse import delta
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.parallel import parallel_map
from lakegate.lakehouse.snapshots import Snapshot
from lakegate.lakehouse.spark_errors import describe
from lakegate.monitors.measure import measure

# Past about this many, the code that Spark generates for one aggregation is too large for the JVM to compile.
AGGREGATES_PER_SCAN = 90
# Up to this many rows, one more Spark job costs more than it can save.
FEW_ROWS = 500_000
# Up to this many, one task does it all, and nothing is shuffled.
_ROWS_FOR_ONE_TASK = 200_000

Task = Callable[[], dict[Metric, Any]]


def are_few(rows: int | None) -> bool:
    return rows is not None and rows <= FEW_ROWS


def run_tasks(session: IsolatedSession, tasks: Iterable[Task]) -> dict[Metric, Any]:
    return {metric: value for values in parallel_map(session.spark, call, tasks) for metric, value in values.items()}


class MetricRunner:
    """Computes metrics on the session's view `OWN_TABLE`."""

    def __init__(
        self,
        session: IsolatedSession,
        snapshot: Snapshot | None = None,
        *,
        rows: int | None = None,
        view: str = OWN_TABLE,
        materializes_keys: bool = True,
    ) -> None:
        """`view` is what the shared scan reads. `materializes_keys` keeps bad keys as views to join to."""
        self._session = session
        self._snapshot = snapshot
        self._has_few_rows = are_few(rows)
        self._is_one_task = self._has_few_rows and (rows or 0) <= _ROWS_FOR_ONE_TASK
        self._scanned = view
        self._materializes_keys = materializes_keys

    def measure(self, metrics: Iterable[Metric]) -> dict[Metric, Any]:
        """Each metric's value, or the error that it alone ran into."""
        return run_tasks(self._session, self.tasks(metrics))

    def tasks(self, metrics: Iterable[Metric]) -> list[Task]:
        distinct = list(dict.fromkeys(metrics))
        groups = self._scans([metric for metric in distinct if shares_scan(metric)])
        groups += [[metric] for metric in distinct if not shares_scan(metric)]
        return [partial(self._measure_isolating_errors, group) for group in groups]

    def _scans(self, metrics: list[Any]) -> list[list[Any]]:
        return [metrics[start : start + AGGREGATES_PER_SCAN] for start in range(0, len(metrics), AGGREGATES_PER_SCAN)]

    def _measure_isolating_errors(self, group: list[Any]) -> dict[Metric, Any]:
        """Halves a group that fails until the broken metric is alone."""
        try:
            return dict(zip(group, self._values(group), strict=True))
        except Exception as error:
            if len(group) == 1:
                return {group[0]: CannotCheck(describe(error))}
        middle = len(group) // 2
        return self._measure_isolating_errors(group[:middle]) | self._measure_isolating_errors(group[middle:])

    def _values(self, group: list[Any]) -> Iterable[Any]:
        if shares_scan(metric := group[0]):
            return self._scan(group)
        match metric:
            case Count():
                return self._session.only_row(f"SELECT count(*) {rows_where(metric.condition)}")
            case Query():
                return [self._first_row(metric)]
            case BadKeys():
                return [self._rows_with(metric)]
            case Expectation():
                return [run_expectation(metric, self._session.spark.table(OWN_TABLE))]
            case LastWrite():
                return [self._last_write()]
            case Watched():
                return [self._totals(metric)]
        raise TypeError(metric)

    def _totals(self, watched: Watched) -> Any:
        return measure(self._session, OWN_TABLE, watched)

    def _first_row(self, query: Query) -> tuple[Any, ...] | None:
        frame = self._session.sql(query.sql)
        # By position, as two columns may share a name.
        numbered = frame.toDF(*(f"column_{index}" for index in range(len(frame.columns))))
        rows = numbered.select(numbered.columns[: query.width]).take(2 if isinstance(query, ScalarQuery) else 1)
        if len(rows) > 1:
            raise CannotCheck("The query gave several rows. It should give one number.")
        return next(map(tuple, rows), None)

    def _scan(self, group: list[Any]) -> Iterable[Any]:
        return self._session.only_row(f"SELECT {aggregates(group)} {rows_where(source=self._in_tasks(self._scanned))}")

    def _scoped(self, query: str) -> str:
        """A query about keys, as it is to be run."""
        return over(self._in_tasks(OWN_TABLE), query)

    def _in_tasks(self, view: str) -> str:
        return f"(SELECT /*+ COALESCE(1) */ * FROM {view})" if self._is_one_task else view

    def _rows_with(self, keys: BadKeys) -> Any:
        found = self._bad_keys(keys, self._query_for(keys))
        return (
            int(self._session.only_row(f"SELECT sum({keys.column('bad_rows')}) FROM {found}")[0] or 0) if found else 0
        )

    def _query_for(self, keys: BadKeys) -> str:
        session, prefilter = self._session, keys.prefilter
        if prefilter is None or self._has_few_rows:
            return self._scoped(keys.sql)
        words = prefilter.candidates.view
        if not session.materialize_as(words, session.sql(self._scoped(prefilter.candidates.sql))):
            return f"SELECT * FROM ({self._scoped(keys.sql)}) LIMIT 0"
        if prefilter.from_candidates and session.sql(f"SELECT 1 FROM {words} WHERE NOT lakegate_is_settled").isEmpty():
            return prefilter.from_candidates
        return self._scoped(prefilter.sql)

    def _bad_keys(self, keys: BadKeys, query: str) -> str | None:
        """The query's rows, to be selected from. None if they were materialized, and there are none."""
        source = f"({query}) AS found({', '.join(keys.columns)})"
        if not self._materializes_keys:
            return source
        has_rows = self._session.materialize_as(keys.view, self._session.sql(f"SELECT * FROM {source}"))
        return keys.view if has_rows else None

    def _last_write(self) -> Any:
        assert self._snapshot, "only a table at rest has a delivery time"
        if self._snapshot.version is not None:
            return delta.last_written(self._session, self._snapshot.address, self._snapshot.version)
        if self._snapshot.address.path is None:
            raise CannotCheck("It is not a Delta table, so there is no record of when it was written.")
        files = self._session.spark.read.format("binaryFile").option("recursiveFileLookup", "true")
        return files.load(self._snapshot.address.path).selectExpr("max(unix_micros(modificationTime))").collect()[0][0]


def aggregates(group: Sequence[Any]) -> str:
    return ", ".join(f"{each.sql} AS metric_{index}" for index, each in enumerate(group))
