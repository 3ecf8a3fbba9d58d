"""Computes the metrics of one stored table, reading as little of it as it can."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from lakegate.checks.bad_rows import rows_breaking
from lakegate.checks.incremental.cache import MetricCache, MetricCacheFile, PartialMetric, is_storable, restored
from lakegate.checks.incremental.cache_keys import CacheKey, cache_keys_of
from lakegate.checks.incremental.duplicates import DuplicateRows
from lakegate.checks.incremental.file_changes import FileChanges
from lakegate.checks.incremental.file_metric_runner import FileMetricRunner
from lakegate.checks.incremental.metrics import (
    IncrementalMetric,
    NewestTime,
    RowsPerFile,
    RowsWithBadKeys,
    TotalsPerFile,
)
from lakegate.checks.incremental.parents import ParentChanges
from lakegate.checks.metric_runner import AGGREGATES_PER_SCAN, MetricRunner, Task, are_few, run_tasks
from lakegate.checks.metrics import (
    ROWS,
    BadKeys,
    Count,
    Duplicates,
    Metric,
    Newest,
    Orphans,
    Watched,
    counts_bad_rows,
    over,
)
from lakegate.checks.plan import Plan
from lakegate.checks.planner import PlannedCheck
from lakegate.checks.verdicts import needs_of
from lakegate.digest import digest
from lakegate.errors import LakegateError
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.snapshots import Snapshot
from lakegate.version import __version__

# Files times metrics. It bounds what the driver holds.
MOST_PARTIAL_METRICS = 10_000_000
_BAD_ROWS = "lakegate_suspects"


class IncrementalScan:
    """A metric that cannot be computed file by file, or fails that way, is computed on the whole table."""

    def __init__(
        self,
        session: IsolatedSession,
        snapshot: Snapshot,
        planned: Sequence[PlannedCheck],
        copies_rows: bool,
        watched: Watched | None = None,
    ) -> None:
        self.session = session
        self.snapshot = snapshot
        self._planned = planned
        self._copies_rows = copies_rows
        self._watched = [watched] if watched else []
        self._needs = list(dict.fromkeys([ROWS, *needs_of(planned), *self._watched]))
        self._runners: dict[frozenset[str], FileMetricRunner] = {}
        self._files: FileChanges | None = None
        self._parents: dict[Metric, ParentChanges] = {}
        self._context = ""
        self.cache = MetricCache()
        self.cache_keys: dict[Metric, CacheKey] = {}
        self.incremental: dict[Metric, IncrementalMetric] = {}
        self.values: dict[Metric, Any] = {}
        self.reused: set[Metric] = set()
        self.bad_rows_view: str | None = None
        """A view of every bad row, if the scan kept them."""

    def load_cache(self, stored: MetricCacheFile, consulted: Sequence[Snapshot], full: bool) -> None:
        """Find out what need not be read. With `full`, that is nothing."""
        if (state := self.snapshot.state) is None:
            return
        with suppress(Exception):  # Such as a build of Delta with other classes.
            session = self.session.spark
            zone = session.conf.get("spark.sql.session.timeZone")
            context = digest(state.definition, zone, session.version, __version__)
            cache = MetricCache() if full else stored.read(context)
            files = FileChanges(state, cache, trusts_statistics=not full)
            if not 0 < len(files.all) * len(self._needs) <= MOST_PARTIAL_METRICS:
                return
            cache_keys = cache_keys_of(self._planned, state.identity, [self.snapshot, *consulted])
            cache_keys |= {each: CacheKey(digest(repr(each)), is_per_file=True) for each in self._watched}
            states = {each.view: each.state for each in (self.snapshot, *consulted) if each.state}
            self._parents = {
                metric: ParentChanges(self.session, metric, states[metric.parent_view], cache.parents.get(name.key))
                for metric, name in cache_keys.items()
                if name.is_per_file and isinstance(metric, Orphans)
            }
            self.incremental = {
                metric: self._incremental_metric(metric, files, cache.metrics.get(name.key))
                for metric, name in cache_keys.items()
                if name.is_per_file
            }
            self._context, self._files, self.cache, self.cache_keys = context, files, cache, cache_keys

    def measure(self) -> dict[Metric, Any]:
        """Each metric's value, or the error that it alone ran into."""
        for metric, name in self.cache_keys.items():
            if not name.is_per_file and (earlier := self.cache.metrics.get(name.key)):
                self.values[metric] = restored(earlier[0].value)
                self.reused.add(metric)
        if self._should_materialize_bad_rows():
            self._materialize_bad_rows()
        while tasks := [*self._file_tasks(self.incremental), *self._table_tasks()]:
            self._run(tasks)
        self.values |= {metric: progress.value for metric, progress in self.incremental.items()}
        self.reused |= {metric for metric, progress in self.incremental.items() if progress.is_reused}
        return self.values

    def save_cache(self, stored: MetricCacheFile, copied: str | None) -> None:
        if self._files is None or self.snapshot.state is None:
            return
        incremental = {self.cache_keys[metric].key: progress.parts for metric, progress in self.incremental.items()}
        for metric, name in self.cache_keys.items():
            if not name.is_per_file and is_storable(self.values[metric]):
                incremental[name.key] = [PartialMetric(frozenset(), self.values[metric])]
        state = self.snapshot.state
        parents = {self.cache_keys[metric].key: changes.now for metric, changes in self._parents.items()}
        is_known = state.identity == self.cache.identity and self.cache_keys.keys() <= self.reused
        if not is_known or parents != self.cache.parents or (copied and copied != self.cache.copied):
            files = self._files.all
            stored.write(MetricCache(self._context, state.identity, state.version, files, incremental, parents, copied))

    def runner(self, files: frozenset[str] | None = None) -> MetricRunner:
        """A runner for some files, or for the whole table."""
        return (
            MetricRunner(self.session, self.snapshot, materializes_keys=self._copies_rows)
            if files is None
            else self.on(files)
        )

    def on(self, files: frozenset[str]) -> FileMetricRunner:
        assert self._files
        if files not in self._runners:
            rows = self._files.rows_in(files)
            self._runners[files] = FileMetricRunner(self.session, self.snapshot, files, rows, self._copies_rows)
        return self._runners[files]

    def _run(self, tasks: Iterable[Task]) -> None:
        for metric, value in run_tasks(self.session, tasks).items():
            if metric not in self.incremental:
                self.values[metric] = value
            elif isinstance(value, LakegateError):
                del self.incremental[metric]
            else:
                self.incremental[metric].accept(value)

    def _table_tasks(self) -> list[Task]:
        left = [need for need in self._needs if need not in self.incremental and need not in self.values]
        return self.runner().tasks(left)

    def _file_tasks(self, incremental: Mapping[Metric, IncrementalMetric]) -> Iterator[Task]:
        """Keys and monitors read just their own files. The rest share two scans at most: a wide and a narrow one."""
        shared: dict[bool, list[Metric]] = defaultdict(list)
        keys = []
        for metric, progress in incremental.items():
            if progress.unread and isinstance(metric, Duplicates) and isinstance(progress, DuplicateRows):
                keys.append(self.on(progress.unread).duplicates_task(metric, progress.search))
            elif progress.unread and isinstance(metric, BadKeys | Watched):
                keys += self.on(progress.unread).tasks([metric])
            elif progress.unread and self._files:
                shared[len(progress.unread) * 2 > len(self._files.all)].append(metric)
        for metrics in shared.values():
            yield from self.on(frozenset().union(*(incremental[each].unread for each in metrics))).tasks(metrics)
        yield from keys

    def _row_plans(self) -> list[Plan]:
        return [plan for _, plan in self._planned if isinstance(plan, Plan) and plan.bad_rows]

    def _should_materialize_bad_rows(self) -> bool:
        """If the rules must read most of a large table anyway, reading the rest spares the copy a scan of its own."""
        if not self._copies_rows or self._files is None or self.cache.metrics:
            return False
        bad_row_counts = [plan.needs[0] for plan in self._row_plans()]
        if len(bad_row_counts) > AGGREGATES_PER_SCAN or not self.incremental.keys() >= set(bad_row_counts):
            return False
        to_scan = [
            each
            for each in bad_row_counts
            if isinstance(each, Count) and self.incremental[each].unread == self._files.all
        ]
        text, columns = " ".join(each.condition for each in to_scan).lower(), self.snapshot.schema.columns
        reads_most = sum(name.lower() in text for name in columns) * 3 >= len(columns) * 2
        return reads_most and not are_few(self._files.rows_in(self._files.all))

    def _materialize_bad_rows(self) -> None:
        assert self._files
        others = {each: progress for each, progress in self.incremental.items() if not counts_bad_rows(each)}
        self._run(self._file_tasks(others))
        runner, rules = self.on(self._files.all), [plan.bad_rows for plan in self._row_plans() if plan.bad_rows]
        with suppress(Exception):  # A broken rule is found, and named, by the usual scan.
            self.session.define(
                _BAD_ROWS, self.session.materialize(self.session.sql(over(runner.view, rows_breaking(rules)))).frame
            )
            self.bad_rows_view = runner.bad_rows_view = _BAD_ROWS
        self._run(
            runner.tasks(
                each for each, progress in self.incremental.items() if progress.unread and counts_bad_rows(each)
            )
        )

    def _incremental_metric(
        self, metric: Metric, files: FileChanges, earlier: list[PartialMetric] | None
    ) -> IncrementalMetric:
        match metric:
            case Count():
                return RowsPerFile(files, earlier, metric.proof)
            case Orphans():
                return RowsPerFile(files, earlier, outdated=self._parents[metric].outdated(files, earlier))
            case Duplicates():
                return DuplicateRows(metric, files, earlier)
            case BadKeys():
                return RowsWithBadKeys(metric, files, earlier)
            case Newest():
                return NewestTime(metric, files, earlier)
            case Watched():
                return TotalsPerFile(files, earlier, files.new)
        raise TypeError(metric)
