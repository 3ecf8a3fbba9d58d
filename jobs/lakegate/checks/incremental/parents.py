"""Which of a table's files must be checked against a reference again, now that its parent has changed.

No key is cached. A key that the parent gained can only adopt an orphan, and one that it lost can only make one, so
the ranges of those keys are compared with the ranges of the files.
"""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from lakegate.checks.incremental.cache import ParentVersion, PartialMetric
from lakegate.checks.incremental.file_changes import FileChanges
from lakegate.checks.metric_runner import are_few
from lakegate.checks.metrics import Orphans
from lakegate.contracts.datatypes import INTEGER_BITS
from lakegate.lakehouse.jvm.delta_state import DeltaState
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.quoting import all_of
from lakegate.lakehouse.statistics import Range


class KeyChanges(NamedTuple):
    """The ranges that they lie in. One that is None may have any key."""

    gained: Collection[Range | None]
    lost: Collection[Range | None] = ()


class ParentChanges:
    def __init__(self, session: IsolatedSession, keys: Orphans, parent: DeltaState, then: ParentVersion | None) -> None:
        self._session = session
        self._keys = keys
        self._parent = parent
        self._then = then
        is_same = then is not None and then.identity == parent.identity
        self.now = then if then and is_same else ParentVersion(parent.identity, parent.version, frozenset(parent.files))
        integers = (n for n, pair in enumerate(keys.pairs) if all(each.type.name in INTEGER_BITS for each in pair))
        self._ranged = next(integers, None)
        """The pair of columns whose ranges are compared."""

    def outdated(self, files: FileChanges, earlier: list[PartialMetric] | None) -> frozenset[str]:
        old = files.all - files.new
        if earlier is None or self._then is None or (changes := self._changes(self._then, files)) is None:
            return old
        column = self._keys.pairs[self._ranged or 0][0]
        with_orphans = old & frozenset().union(*(part.files for part in earlier))
        return files.overlapping(with_orphans, column, changes.gained) | files.overlapping(old, column, changes.lost)

    def _changes(self, then: ParentVersion, files: FileChanges) -> KeyChanges | None:
        added, removed = self.now.files - then.files, then.files - self.now.files
        if not removed:
            return KeyChanges([self._range_of(file) for file in added])
        if added and not are_few(files.rows_in(files.all)):
            with suppress(Exception):  # VACUUM may have deleted the files that were removed.
                return self._compared(added, self._parent.at(then.version), removed)
        return None

    def _range_of(self, file: str) -> Range | None:
        if self._ranged is None:
            return None
        return self._parent.files[file].statistics.range(self._keys.pairs[self._ranged][1])

    def _compared(self, added: frozenset[str], before: DeltaState, removed: frozenset[str]) -> KeyChanges:
        """Most keys of a file that was rewritten are in the one that replaced it."""
        names = [f"parent_{number}" for number in range(len(self._keys.pairs))]
        both = " UNION ALL ".join(
            f"SELECT *, {is_added} AS is_added FROM ({self._keys.parent_keys(self._session.view(rows))})"
            for is_added, rows in (("true", self._parent.read(added)), ("false", before.read(removed)))
        )
        value = "NULL" if self._ranged is None else names[self._ranged]
        changed = (
            f"SELECT {value} AS value, bool_and(is_added) AS is_gained FROM ({both}) "
            f"WHERE {all_of(f'{name} IS NOT NULL' for name in names)} "
            f"GROUP BY {', '.join(names)} HAVING bool_and(is_added) = bool_or(is_added)"
        )
        found = self._session.sql(f"SELECT is_gained, min(value), max(value) FROM ({changed}) GROUP BY is_gained")
        ranges = {is_gained: [None if least is None else (least, most)] for is_gained, least, most in found.collect()}
        return KeyChanges(ranges.get(True, ()), ranges.get(False, ()))
