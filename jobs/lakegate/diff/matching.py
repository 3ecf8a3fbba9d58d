"""Pairs the rows of the two sides by their key, and keeps the pairs that differ.

Only two hashes of each row are shuffled, to find the keys that may differ. The rows of those keys are then read again
and compared value by value.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from lakegate.diff.common_types import hash_parts
from lakegate.diff.field_comparison import Field
from lakegate.diff.sides import Sides
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.quoting import all_of, any_of
from lakegate.results.diff import DuplicateKeys

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

# Past this many keys that differ, their hashes are too large to broadcast, and every row is compared in full.
MOST_CANDIDATES = 2_000_000
_IN_HEAD = 2**32
"""A row of the head counts this much and one of the base counts 1, so that one sum has both counts."""


class Differences(NamedTuple):
    view: str
    """Has `change`, `is_repeated`, and the compared values as the structs `base` and `head`. One may be null."""
    duplicate_keys: DuplicateKeys
    with_rows: Callable[[], DataFrame]
    """The same, not yet evaluated, with the rows as they are stored in `base.base_row` and `head.head_row`."""


class RowMatcher:
    def __init__(self, session: IsolatedSession, sides: Sides, fields: list[Field]) -> None:
        self._session = session
        self._sides = sides
        self._fields = fields
        self._key = [field for field in fields if field.is_key]
        self.rows = self._both_sides()
        """A view of both sides: `is_head`, the compared values as the struct `record`, and their hashes."""

    def differences(self) -> Differences:
        candidates = self._materialized(self._candidates())
        count, has_repeats = self._session.only_row(f"SELECT count(*), bool_or(may_repeat) FROM {candidates}")
        is_narrowed = count <= MOST_CANDIDATES
        rows = self._rows_of(self.rows, candidates if is_narrowed else None, has_repeats)
        rows = self._materialized(rows) if is_narrowed or has_repeats else self._view(rows)

        def with_rows() -> DataFrame:
            again = self._view(self._candidates()) if is_narrowed else None
            stored = self._view(self._rows_of(self._both_sides(with_rows=True), again, has_repeats))
            return self._session.sql(self._differing(stored, has_repeats))

        duplicates = self._duplicate_keys(rows) if has_repeats and self._key else DuplicateKeys()
        return Differences(self._materialized(self._differing(rows, has_repeats)), duplicates, with_rows)

    def _both_sides(self, with_rows: bool = False) -> str:
        selects = []
        for is_head, side in enumerate((self._sides.base, self._sides.head)):
            values = [f"{each.value(each.head if is_head else each.base)} AS {each.alias}" for each in self._fields]
            if with_rows:
                values += [f"{'NULL' if is_head else 'struct(*)'} AS base_row"]
                values += [f"{'struct(*)' if is_head else 'NULL'} AS head_row"]
            selects.append(
                f"SELECT {bool(is_head)} AS is_head, {', '.join(values)} FROM {self._session.view(side.rows)}"
            )
        record = ", ".join([*(field.alias for field in self._fields), *["base_row", "head_row"] * with_rows])
        others = [field for field in self._fields if not field.is_key]
        return self._view(
            f"SELECT is_head, struct({record}) AS record, {_hash(self._key or others)} AS key_hash, "
            f"{_hash(others)} AS row_hash FROM ({' UNION ALL '.join(selects)})"
        )

    def _candidates(self) -> str:
        """The hash of each key that differs or repeats. Without a key, a row is its own."""
        if not self._key:
            return (
                f"SELECT key_hash, true AS may_repeat FROM {self.rows} GROUP BY 1 HAVING sum(if(is_head, 1, -1)) <> 0"
            )
        # Nearly every key is on each side once, so aggregating before the shuffle would save nothing.
        hashes = f"SELECT /*+ REPARTITION(key_hash) */ key_hash, row_hash, is_head FROM {self.rows}"
        keys = f"SELECT key_hash, sum(if(is_head, {_IN_HEAD}L, 1L)) AS rows, bit_xor(row_hash) AS difference"
        return (
            f"SELECT key_hash, rows NOT IN (1, {_IN_HEAD}, {_IN_HEAD + 1}) AS may_repeat "
            f"FROM ({keys} FROM ({hashes}) GROUP BY key_hash) WHERE rows <> {_IN_HEAD + 1} OR difference <> 0"
        )

    def _rows_of(self, rows: str, candidates: str | None, has_repeats: bool) -> str:
        """The rows of the candidate keys, with how many rows their key has on each side."""
        if candidates:
            wanted = f"{rows} LEFT SEMI JOIN {candidates} USING (key_hash)"
            rows = f"(SELECT /*+ BROADCAST({candidates}) */ * FROM {wanted})"
        counts = "1 AS in_base, 1 AS in_head"
        if has_repeats and self._key:
            of_key = f"OVER (PARTITION BY {_values(self._key)})"
            counts = f"count_if(NOT is_head) {of_key} AS in_base, count_if(is_head) {of_key} AS in_head"
        return f"SELECT is_head, record, key_hash, {counts} FROM {rows}"

    def _differing(self, rows: str, has_repeats: bool) -> str:
        if not self._key:
            return self._as_multisets(rows)
        pairs = self._paired(f"(SELECT * FROM {rows} WHERE in_base < 2 AND in_head < 2)")
        repeated = self._as_multisets(f"(SELECT * FROM {rows} WHERE in_base > 1 OR in_head > 1)")
        return f"({pairs}) UNION ALL ({repeated})" if has_repeats else pairs

    def _paired(self, rows: str) -> str:
        same_key = all_of(f"old.record.{field.alias} <=> new.record.{field.alias}" for field in self._key)
        pairs = (
            f"SELECT old.record AS base, new.record AS head FROM (SELECT * FROM {rows} WHERE NOT is_head) AS old "
            f"FULL JOIN (SELECT * FROM {rows} WHERE is_head) AS new ON old.key_hash = new.key_hash AND {same_key}"
        )
        change = "CASE WHEN head IS NULL THEN 'removed' WHEN base IS NULL THEN 'added' ELSE 'changed' END"
        differs = ", ".join(["false", "false", *(field.differs for field in self._fields if not field.is_key)])
        differs = any_of(["base IS NULL", "head IS NULL", f"greatest({differs})"])
        return f"SELECT {change} AS change, false AS is_repeated, base, head FROM ({pairs}) WHERE {differs}"

    def _as_multisets(self, rows: str) -> str:
        """Of equal rows, the base's come first. Those that the other side has no twin for are removed or added."""
        equal = f"PARTITION BY {_values(self._fields)} ORDER BY is_head"
        whole = f"OVER ({equal} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"
        numbered = (
            f"SELECT is_head, record, row_number() OVER ({equal}) AS number, "
            f"count_if(NOT is_head) {whole} AS in_base, count_if(is_head) {whole} AS in_head FROM {rows}"
        )
        return (
            f"SELECT if(is_head, 'added', 'removed') AS change, {bool(self._key)} AS is_repeated, "
            "if(is_head, NULL, record) AS base, if(is_head, record, NULL) AS head "
            f"FROM ({numbered}) WHERE number > if(is_head, 2 * in_base, in_head)"
        )

    def _duplicate_keys(self, rows: str) -> DuplicateKeys:
        keys = f"SELECT DISTINCT {_values(self._key)}, in_base, in_head FROM {rows} WHERE in_base > 1 OR in_head > 1"
        base, head = self._session.only_row(f"SELECT count_if(in_base > 1), count_if(in_head > 1) FROM ({keys})")
        return DuplicateKeys(base=base, head=head)

    def _view(self, query: str) -> str:
        return self._session.view(self._session.sql(query))

    def _materialized(self, query: str) -> str:
        return self._session.view(self._session.materialize(self._session.sql(query)).frame)


def _hash(fields: list[Field]) -> str:
    return f"xxhash64({', '.join(part for field in fields for part in hash_parts(field.alias, field.type)) or 0})"


def _values(fields: list[Field]) -> str:
    return ", ".join(f"record.{field.alias}" for field in fields)
