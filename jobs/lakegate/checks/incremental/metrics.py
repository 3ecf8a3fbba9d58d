"""For one metric: the parts that are cached, which files must still be read, and its value once they have been."""

import math
from abc import ABC, abstractmethod
from typing import Any

from msgspec import json

from lakegate.checks.incremental.cache import PartialMetric
from lakegate.checks.incremental.file_changes import FileChanges
from lakegate.checks.metric_runner import are_few
from lakegate.checks.metrics import BadKeys, Count, Newest
from lakegate.monitors.measure import DailyTotals, combine


class IncrementalMetric(ABC):
    parts: list[PartialMetric]
    unread: frozenset[str]
    is_reused: bool

    @abstractmethod
    def accept(self, measured: Any) -> None:
        """Take what was measured in the unread files."""

    @property
    @abstractmethod
    def value(self) -> Any: ...


class Sum(IncrementalMetric):
    """A number of rows, which is the sum of its parts."""

    def __init__(self, files: FileChanges, earlier: list[PartialMetric] | None, outdated: frozenset[str]) -> None:
        self.parts = []
        unread = set(files.all if earlier is None else outdated)
        for part in earlier or ():
            if part.files <= files.all and part.files.isdisjoint(outdated):
                self.parts.append(part)
            else:
                unread |= part.files & files.all
        self._cached_parts = len(self.parts)
        self.unread = frozenset(unread)
        self.is_reused = self.unread != files.all

    @property
    def value(self) -> Any:
        return sum(part.value for part in self.parts)

    def files_with_rows(self, only_new: bool = False) -> frozenset[str]:
        """`only_new` leaves out what an earlier run found."""
        return frozenset().union(*(part.files for part in self.parts[self._cached_parts * only_new :]))

    def _add(self, files: frozenset[str], rows: int) -> None:
        if rows:
            self.parts.append(PartialMetric(files, rows))


class RowsPerFile(Sum):
    def __init__(self, count: Count, files: FileChanges, earlier: list[PartialMetric] | None) -> None:
        super().__init__(files, earlier, files.new)
        if count.proof:
            proofs = ((file, count.proof(known)) for file in self.unread if (known := files.statistics(file)))
            proven = {file: rows for file, rows in proofs if rows is not None}
            for file, rows in proven.items():
                self._add(frozenset([file]), rows)
            self.unread = self.unread.difference(proven)

    def accept(self, measured: dict[str, int]) -> None:
        for file in self.unread & measured.keys():
            self._add(frozenset([file]), measured[file])
        self.unread = frozenset()


class TotalsPerFile(Sum):
    def accept(self, measured: dict[str, DailyTotals]) -> None:
        self.parts += [PartialMetric(frozenset([file]), measured[file]) for file in self.unread & measured.keys()]
        self.unread = frozenset()

    @property
    def value(self) -> Any:
        """In the order of the files, so that the sums of floats do not depend on which were cached."""
        parts = sorted(self.parts, key=lambda part: min(part.files))
        return combine(json.decode(json.encode(part.value), type=DailyTotals) for part in parts)


class RowsWithBadKeys(Sum):
    """Files that were read together share one part, since a row in one can make a row in another bad."""

    def __init__(self, keys: BadKeys, files: FileChanges, earlier: list[PartialMetric] | None) -> None:
        outdated = files.all if earlier is None else files.sharing_keys_with_new(keys.shared_columns)
        super().__init__(files, earlier, outdated)

    def accept(self, measured: int) -> None:
        self._add(self.unread, measured)
        self.unread = frozenset()


class NewestTime(IncrementalMetric):
    """Its one part names the file that has the newest time. Only files that may have a newer one are read.

    The part also has a time past the horizon, no later than any in the table. It is valid until the horizon gets there.
    """

    def __init__(self, newest: Newest, files: FileChanges, earlier: list[PartialMetric] | None) -> None:
        self.is_reused = earlier is not None and _is_still_valid(earlier[0], newest.horizon, files)
        self.parts = list(earlier) if earlier and self.is_reused else [PartialMetric(frozenset(), (None, None))]
        self._at_most: dict[str, Any] = {}
        for file in files.new if self.is_reused else files.all:
            bounds = files.range(file, newest.column, newest.zone) if newest.column.type.is_time else None
            self._at_most[file] = bounds[1] if bounds else math.inf
        self.unread = self._may_be_newer()
        if not are_few(files.rows_in(self.unread)):
            # Most of the others can be left unread once the likeliest file has been.
            likeliest = max((bound for bound in self._at_most.values() if bound <= newest.horizon), default=-math.inf)
            self.unread = frozenset(file for file in self.unread if self._at_most[file] >= likeliest)

    def accept(self, measured: dict[str, Any]) -> None:
        [best] = self.parts
        files, (last, following) = best.files, best.value
        for file, (its_last, its_following) in measured.items():
            if its_last is not None and (last is None or its_last > last):
                files, last = frozenset([file]), its_last
            if its_following is not None and (following is None or its_following < following):
                following = its_following
        self.parts = [PartialMetric(files, (last, following))]
        for file in self.unread:
            del self._at_most[file]
        self.unread = self._may_be_newer()

    @property
    def value(self) -> Any:
        return self.parts[0].value

    def _may_be_newer(self) -> frozenset[str]:
        last = self.value[0]
        return frozenset(file for file, bound in self._at_most.items() if last is None or bound > last)


def _is_still_valid(part: PartialMetric, horizon: int, files: FileChanges) -> bool:
    last, following = part.value
    has_moved = (last is not None and last > horizon) or (following is not None and following <= horizon)
    return part.files <= files.all and not has_moved
