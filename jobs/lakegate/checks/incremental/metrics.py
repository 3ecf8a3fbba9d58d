"""For one metric: the parts that are cached, which files must still be read, and its value once they have been."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from typing import Any

from msgspec import json

from lakegate.checks.incremental.cache import PartialMetric
from lakegate.checks.incremental.file_changes import FileChanges
from lakegate.checks.metric_runner import are_few
from lakegate.checks.metrics import BadKeys, Newest, Proof
from lakegate.monitors.measure import DailyTotals, combine


class IncrementalMetric(ABC):
    unread: frozenset[str]
    is_reused: bool

    @abstractmethod
    def accept(self, measured: Any) -> None:
        """Take what was measured in the unread files."""

    @property
    @abstractmethod
    def value(self) -> Any: ...

    @property
    @abstractmethod
    def parts(self) -> list[PartialMetric]:
        """What to cache."""

    def files_with_rows(self, only_new: bool = False) -> frozenset[str] | None:
        """Where the counted rows are, if it counts rows. `only_new` leaves out what an earlier run found."""
        return None


class Sum(IncrementalMetric):
    """The sum of parts that each stand or fall as a whole."""

    def __init__(self, files: FileChanges, earlier: list[PartialMetric] | None, outdated: frozenset[str]) -> None:
        self._parts = []
        unread = set(files.all if earlier is None else outdated)
        for part in earlier or ():
            if part.files <= files.all and part.files.isdisjoint(outdated):
                self._parts.append(part)
            else:
                unread |= part.files & files.all
        self._cached_parts = len(self._parts)
        self.unread = frozenset(unread)
        self.is_reused = self.unread != files.all

    @property
    def value(self) -> Any:
        return sum(part.value for part in self._parts)

    @property
    def parts(self) -> list[PartialMetric]:
        return self._parts

    def files_with_rows(self, only_new: bool = False) -> frozenset[str]:
        return frozenset().union(*(part.files for part in self._parts[self._cached_parts * only_new :]))

    def _add(self, files: frozenset[str], rows: int) -> None:
        if rows:
            self._parts.append(PartialMetric(files, rows))


class RowsPerFile(IncrementalMetric):
    """A number of rows in each file. In its parts, each of the files has the value."""

    def __init__(
        self,
        files: FileChanges,
        earlier: list[PartialMetric] | None,
        proof: Proof | None = None,
        outdated: frozenset[str] = frozenset(),
    ) -> None:
        self.unread = self._recounted = files.all if earlier is None else files.new | outdated
        self.is_reused = self.unread != files.all
        self._rows = {file: part.value for part in earlier or () for file in (part.files & files.all) - self.unread}
        if proof:
            proofs = ((file, proof(known)) for file in self.unread if (known := files.statistics(file)))
            proven = {file: rows for file, rows in proofs if rows is not None}
            self._rows |= {file: rows for file, rows in proven.items() if rows}
            self.unread = self.unread.difference(proven)

    def accept(self, measured: dict[str, int]) -> None:
        self._rows |= {file: rows for file, rows in measured.items() if rows and file in self.unread}
        self.unread = frozenset()

    @property
    def value(self) -> int:
        return sum(self._rows.values())

    @property
    def parts(self) -> list[PartialMetric]:
        alike = defaultdict(list)
        for file, rows in self._rows.items():
            alike[rows].append(file)
        return [PartialMetric(frozenset(files), rows) for rows, files in alike.items()]

    def files_with_rows(self, only_new: bool = False) -> frozenset[str]:
        return self._recounted.intersection(self._rows) if only_new else frozenset(self._rows)


class TotalsPerFile(Sum):
    def accept(self, measured: dict[str, DailyTotals]) -> None:
        self._parts += [PartialMetric(frozenset([file]), measured[file]) for file in self.unread & measured.keys()]
        self.unread = frozenset()

    @property
    def value(self) -> Any:
        """In the order of the files, so that the sums of floats do not depend on which were cached."""
        parts = sorted(self._parts, key=lambda part: min(part.files))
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
        self._parts = list(earlier) if earlier and self.is_reused else [PartialMetric(frozenset(), (None, None))]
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
        [best] = self._parts
        files, (last, following) = best.files, best.value
        for file, (its_last, its_following) in measured.items():
            if its_last is not None and (last is None or its_last > last):
                files, last = frozenset([file]), its_last
            if its_following is not None and (following is None or its_following < following):
                following = its_following
        self._parts = [PartialMetric(files, (last, following))]
        for file in self.unread:
            del self._at_most[file]
        self.unread = self._may_be_newer()

    @property
    def value(self) -> Any:
        return self._parts[0].value

    @property
    def parts(self) -> list[PartialMetric]:
        return self._parts

    def _may_be_newer(self) -> frozenset[str]:
        last = self.value[0]
        return frozenset(file for file, bound in self._at_most.items() if last is None or bound > last)


def _is_still_valid(part: PartialMetric, horizon: int, files: FileChanges) -> bool:
    last, following = part.value
    has_moved = (last is not None and last > horizon) or (following is not None and following <= horizon)
    return part.files <= files.all and not has_moved
