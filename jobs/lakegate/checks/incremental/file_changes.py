"""The data files of the version that is checked, compared with those of the version that was checked last."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, tzinfo
from decimal import Decimal
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from lakegate.checks.incremental.cache import MetricCache
from lakegate.lakehouse.jvm.delta_state import DeltaState
from lakegate.lakehouse.schema import SchemaField
from lakegate.lakehouse.statistics import Range, Statistics


class Run(NamedTuple):
    least: int | Decimal
    files: frozenset[str]


class FileChanges:
    def __init__(self, state: DeltaState, cache: MetricCache, trusts_statistics: bool) -> None:
        self.state = state
        self._trusts_statistics = trusts_statistics
        # Listing them can take a Spark job, which an unchanged table is spared.
        self.all = cache.files if cache.identity == state.identity else frozenset(state.files)
        self.earlier = cache.files

    @cached_property
    def new(self) -> frozenset[str]:
        return self.all - self.earlier

    def statistics(self, file: str) -> Statistics | None:
        return self.state.files[file].statistics if self._trusts_statistics else None

    def range(self, file: str, column: SchemaField, zone: tzinfo = UTC) -> Range | None:
        statistics = self.statistics(file)
        return statistics.range(column, zone) if statistics else None

    def rows_in(self, files: Iterable[str]) -> int | None:
        """Only ever used to choose between ways that give the same answer."""
        counts = [self.state.files[file].statistics.rows for file in files]
        return None if None in counts else sum(count or 0 for count in counts)

    def overlapping(
        self, files: Iterable[str], column: SchemaField, ranges: Collection[Range | None]
    ) -> frozenset[str]:
        """Those of the files that may have a value in one of the ranges. A range of None takes in every value."""
        if None in ranges or not ranges:
            return frozenset(files if ranges else ())
        starts, ends = zip(*sorted(each for each in ranges if each), strict=True)
        furthest = list(accumulate(ends, max))

        def overlaps(file: str) -> bool:
            if (bounds := self.range(file, column)) is None:
                return self.rows_in([file]) != 0
            started = bisect_right(starts, bounds[1])
            return started > 0 and furthest[started - 1] >= bounds[0]

        return frozenset(filter(overlaps, files))

    def old_overlapping_new(self, key: Sequence[SchemaField]) -> frozenset[str]:
        """The files from before that may hold a key of a new one."""
        old, new = self.all - self.new, [file for file in self.new if self.rows_in([file]) != 0]
        for column in key:
            old = self.overlapping(old, column, [self.range(file, column) for file in new])
        return old

    def sharing_keys_with_new(self, key: Sequence[SchemaField]) -> frozenset[str]:
        """The new files, those that may hold one of their keys, those that may hold one of theirs, and so on."""
        if not self.new or not key:
            return self.new
        runs_by_column = (self.runs(self.all, column) or [Run(0, self.all)] for column in key)
        touched = ([run.files for run in runs if not run.files.isdisjoint(self.new)] for runs in runs_by_column)
        return min((self.new.union(*each) for each in touched), key=len)

    def runs(self, files: Iterable[str], column: SchemaField) -> list[Run]:
        """The files in rising groups that share no value. There are none if a file's range is unknown."""
        ranges = {}
        for file in files:
            if bounds := self.range(file, column):
                ranges[file] = bounds
            elif self.rows_in([file]) != 0:
                return []
        groups: list[list[str]] = []
        end = None
        for file, (least, most) in sorted(ranges.items(), key=lambda item: item[1]):
            if end is None or least > end:
                groups.append([])
            groups[-1].append(file)
            end = most if end is None else max(end, most)
        return [Run(ranges[group[0]][0], frozenset(group)) for group in groups]
