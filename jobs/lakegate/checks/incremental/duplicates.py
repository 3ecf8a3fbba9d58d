"""Which files must be read to bring a count of duplicate keys up to date."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lakegate.checks.incremental.cache import PartialMetric
from lakegate.checks.incremental.file_changes import FileChanges, Run
from lakegate.checks.incremental.metrics import Sum
from lakegate.checks.metric_runner import are_few
from lakegate.checks.metrics import BadKeys
from lakegate.contracts.datatypes import INTEGER_BITS

# Their hashes take some 50 MB on the driver.
MOST_KEYS_TO_BROADCAST = 1_500_000
_MOST_RUNS = 256


class DuplicateSearch(NamedTuple):
    beside: frozenset[str]
    """Files whose own duplicates are counted already, and which may have a key of the unread ones."""
    column: int = 0
    starts: tuple[int, ...] = ()
    """Values of that column which split it into ranges, whose duplicates are counted apart."""


class DuplicateRows(Sum):
    """A part has the rows that one run added to the count, and every file that may hold their keys.

    So two files that share a key are always in a part together, and a file in no part needs no second look.
    """

    def __init__(self, keys: BadKeys, files: FileChanges, earlier: list[PartialMetric] | None) -> None:
        new = files.all if earlier is None else files.new
        old = frozenset() if earlier is None else files.old_overlapping_new(keys.shared_columns)
        outdated = _linked(earlier or (), files.earlier - files.all)
        rows = files.rows_in((new | outdated) & files.all) if old else 0
        # Text with a collation can be equal without having the same hash.
        if rows is None or rows > MOST_KEYS_TO_BROADCAST or "__COLLATIONS" in files.state.metadata["schemaString"]:
            outdated = _linked(earlier or (), outdated | old)
        super().__init__(files, earlier, (new | outdated) & files.all)

        self.search = DuplicateSearch(old - self.unread)
        self._runs = [Run(0, looked_at := self.unread | self.search.beside)]
        if looked_at and not are_few(files.rows_in(looked_at)):
            for index, column in enumerate(keys.shared_columns):
                runs = _fewer(files.runs(looked_at, column)) if column.type.name in INTEGER_BITS else []
                if len(runs) > len(self._runs):
                    self._runs = runs
                    self.search = self.search._replace(column=index, starts=tuple(int(run.least) for run in runs[1:]))

    def accept(self, measured: dict[int, int]) -> None:
        for number, rows in measured.items():
            self._add(self._runs[number].files, rows)
        self.unread = frozenset()


def _linked(parts: Iterable[PartialMetric], files: frozenset[str]) -> frozenset[str]:
    """These files, those that are in a part with one of them, and so on."""
    parts_of = defaultdict(list)
    for part in parts if files else ():
        for file in part.files:
            parts_of[file].append(part.files)
    found, waiting, seen = set(files), list(files), set()
    while waiting:
        for others in parts_of[waiting.pop()]:
            if others not in seen:
                seen.add(others)
                waiting += others - found
                found |= others
    return frozenset(found)


def _fewer(runs: list[Run]) -> list[Run]:
    size = len(runs) // _MOST_RUNS + 1
    neighbours = (runs[start : start + size] for start in range(0, len(runs), size))
    return [Run(each[0].least, frozenset().union(*(run.files for run in each))) for each in neighbours]
