"""The data files of the version that is checked, compared with those of the version that was checked last."""

from collections.abc import Iterable, Sequence
from datetime import UTC, tzinfo
from functools import cached_property

from lakegate.checks.incremental.cache import MetricCache
from lakegate.lakehouse.jvm.delta_state import DeltaState
from lakegate.lakehouse.schema import SchemaField
from lakegate.lakehouse.statistics import Range, Statistics


class FileChanges:
    def __init__(self, state: DeltaState, cache: MetricCache, trusts_statistics: bool) -> None:
        self._state = state
        self._trusts_statistics = trusts_statistics
        # Listing them can take a Spark job, which an unchanged table is spared.
        self.all = cache.files if cache.identity == state.identity else frozenset(state.files)
        self._earlier = cache.files

    @cached_property
    def new(self) -> frozenset[str]:
        return self.all - self._earlier

    def statistics(self, file: str) -> Statistics | None:
        return self._state.files[file].statistics if self._trusts_statistics else None

    def range(self, file: str, column: SchemaField, zone: tzinfo = UTC) -> Range | None:
        statistics = self.statistics(file)
        return statistics.range(column, zone) if statistics else None

    def rows_in(self, files: Iterable[str]) -> int | None:
        """Only ever used to choose between ways that give the same answer."""
        counts = [self._state.files[file].statistics.rows for file in files]
        return None if None in counts else sum(count or 0 for count in counts)

    def sharing_keys_with_new(self, key: Sequence[SchemaField]) -> frozenset[str]:
        """The new files, and those that may hold one of their keys."""
        if not self.new or not key:
            return self.new
        return min((self._overlapping_new(column) for column in key), key=len)

    def _overlapping_new(self, column: SchemaField) -> frozenset[str]:
        ranges = {}
        for file in self.all:
            if bounds := self.range(file, column):
                ranges[file] = bounds
            elif self.rows_in([file]) != 0:
                return self.all
        # Runs of files whose ranges overlap one another. No key is in two runs.
        runs: list[set[str]] = []
        end = None
        for file, (least, most) in sorted(ranges.items(), key=lambda item: item[1]):
            if end is None or least > end:
                runs.append(set())
            runs[-1].add(file)
            end = most if end is None else max(end, most)
        return self.new.union(*(run for run in runs if not run.isdisjoint(self.new)))
