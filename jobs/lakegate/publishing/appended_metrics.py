"""The metrics of a table as it would be after an append: the table's own, from the cache, and the batch's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lakegate.checks.incremental.cache import MetricCacheFile
from lakegate.checks.incremental.scan import IncrementalScan
from lakegate.checks.metric_runner import MetricRunner
from lakegate.checks.metrics import ROWS, Metric, Newest, shares_scan
from lakegate.checks.planner import PlannedCheck
from lakegate.checks.verdicts import needs_of
from lakegate.contracts.sql import OWN_TABLE
from lakegate.errors import LakegateError
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.snapshots import Snapshot

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class CachedTable:
    snapshot: Snapshot
    cache: MetricCacheFile
    saves_cache: bool

    def with_appended(
        self, session: IsolatedSession, planned: Sequence[PlannedCheck], batch: DataFrame, rows: int
    ) -> dict[Metric, Any]:
        """Those of the checks' metrics that can be had this way. The batch must have the table's schema."""
        additive = [each for each in planned if all(map(shares_scan, needs_of([each])))]
        if not needs_of(additive):
            return {}
        with session.fork() as own:
            own.define(OWN_TABLE, own.spark.table(self.snapshot.view))
            scan = IncrementalScan(own, self.snapshot, additive, copies_rows=False)
            scan.load_cache(self.cache, consulted=(), full=False)
            if not scan.incremental.keys() >= set(needs_of(additive)):
                return {}
            stored = scan.measure()
            if self.saves_cache:
                scan.save_cache(self.cache, copied=None)
        runner = MetricRunner(session, rows=rows, view=session.view(batch))
        new = runner.measure(metric for metric in stored if metric != ROWS) | {ROWS: rows}
        return {
            metric: _together(metric, stored[metric], new[metric])
            for metric in stored
            if not isinstance(stored[metric], LakegateError) and not isinstance(new[metric], LakegateError)
        }


def _together(metric: Metric, one: Any, other: Any) -> Any:
    if not isinstance(metric, Newest):
        return one + other
    last, following = ([each for each in pair if each is not None] for pair in zip(one, other, strict=True))
    return max(last, default=None), min(following, default=None)
