"""What a batch of changes does to an scd2 table, which keeps every version of each key.

The history of each key in the batch is worked out anew from all its changes: the batch's, those that the table's
versions stand for, and the remembered ones. So it cannot depend on the order in which they arrived.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING

from lakegate.contracts.delivery import HistoryColumns, is_among
from lakegate.lakehouse.quoting import identifier, identifiers
from lakegate.publishing.batch_columns import CONTENT, IS_DELETE, IS_LATE, POSITION
from lakegate.publishing.changes.feed import ChangeFeed
from lakegate.publishing.changes.remembered import REMEMBERED_AT
from lakegate.publishing.modes.merge import ACTION, Action
from lakegate.publishing.modes.scd2 import STORED_FROM, covers_nothing
from lakegate.publishing.preview import Effects, RowChanges
from lakegate.quarantine.schema import QUARANTINED_AT

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_SOURCE, _ARRIVAL, _RANK = "_lakegate_source", "_lakegate_arrival", "_lakegate_rank"
_AS_STORED, _REMEMBERED_AS = "_lakegate_as_stored", "_lakegate_remembered_as"
_STARTS, _IS_VERSION, _END = "_lakegate_starts", "_lakegate_is_version", "_lakegate_end"


class _Source(IntEnum):
    """How a change is known. Of two with the same key and sequence, the one listed later counts."""

    END_OF_VERSION = 0
    REMEMBERED = 1
    VERSION = 2
    BATCH = 3


@dataclass(frozen=True, kw_only=True)
class VersionedFeed(ChangeFeed):
    def effects(self, accepted: DataFrame) -> Effects:
        is_current = f"{identifier(self._names.is_current)} IS NOT FALSE"
        staying = self._without_keys(self._table.where(is_current), accepted.where(f"NOT {IS_LATE}"))
        versions = self._history(accepted).where(_IS_VERSION)
        untouched = self._without_keys(self._table, self._keys).union(self._stored.where(covers_nothing(self._names)))
        after = self._as_table(versions, untouched)
        return Effects(accepted, accepted, self._as_current(staying), after)

    def row_changes(self, effects: Effects, accepted: int) -> RowChanges:
        stored = f"{_AS_STORED}.period"
        action = (
            f"CASE WHEN {_AS_STORED} IS NULL THEN if({_IS_VERSION}, '{Action.INSERT}', NULL) "
            f"WHEN NOT {_IS_VERSION} THEN '{Action.DELETE}' "
            f"WHEN {CONTENT} <> {_AS_STORED}.content THEN '{Action.UPDATE}' "
            f"WHEN NOT ({stored} <=> {self._period()}) THEN '{Action.RETIME}' END AS {ACTION}"
        )
        stored_from = f"if({_AS_STORED} IS NULL, {identifier(self._names.valid_from)}, {stored}.valid_from)"
        is_remembered = f"NOT {_IS_VERSION} AND NOT ({_REMEMBERED_AS} <=> {IS_DELETE})"
        changes = self._history(effects.accepted).selectExpr("*", action, f"{stored_from} AS {STORED_FROM}")
        changes = self.session.materialize(changes.where(f"{ACTION} IS NOT NULL OR ({is_remembered})")).frame
        return self._counted(changes, is_remembered, [STORED_FROM])

    @property
    def _names(self) -> HistoryColumns:
        return self.policy.contract.delivery.history

    @cached_property
    def _versions(self) -> DataFrame:
        """The stored versions of the batch's keys. Other writers may have left `valid_from` null, or given the
        current version a far-off `valid_to`.
        """
        valid_from, valid_to, is_current = map(identifier, self._names.names)
        start = f"coalesce({', '.join([valid_from, *map(identifier, self._stored_sequence)])})"
        periods = {self._names.valid_from: start, self._names.valid_to: f"if({is_current}, NULL, {valid_to})"}
        as_stored = f"named_struct('content', {CONTENT}, 'period', {self._period()}) AS {_AS_STORED}"
        stored = self._stored.where(f"NOT {covers_nothing(self._names)}")
        versions = stored.selectExpr("*", f"{self._content()} AS {CONTENT}")
        return self.session.materialize(versions.selectExpr(*self._columns(periods), CONTENT, as_stored)).frame

    @property
    def _stored_sequence(self) -> list[str]:
        return [name for name in self.policy.write.sequence_by if self.alignment.stored.type_of(name)]

    @property
    def _volatile(self) -> list[str]:
        listed = self.policy.contract.delivery.volatile_columns
        own = (*self.policy.write.key, *self.policy.write.sequence_by, *self._names.names)
        return [name for name in self.alignment.stored.columns if is_among(name, listed) and not is_among(name, own)]

    @property
    def _remembered(self) -> list[str]:
        """A change that made no version has the values of the version that covers it, apart from these."""
        return [*super()._remembered, *self._volatile]

    def _known(self) -> list[tuple[DataFrame | None, bool]]:
        return [(rows, True) for rows in (self._versions, self._ends, self._recollection.changes)]

    @cached_property
    def _ends(self) -> DataFrame:
        """The end of a version is a delete, unless another version starts there."""
        valid_to = identifier(self._names.valid_to)
        ended = self._versions.where(f"{valid_to} IS NOT NULL")
        return ended.selectExpr(*self._columns({self._names.valid_from: valid_to}))

    def _needs_content(self) -> str:
        return "true"

    def _may_depend_on_purged(self) -> str:
        """It does not if the table already says what it says."""
        covering = f"SELECT 1 FROM {self.session.view(self._versions)} AS old WHERE {self._covers('old', 'new')}"
        is_same = f"old.{CONTENT} = new.{CONTENT}"
        return f"if({IS_DELETE}, EXISTS ({covering}), NOT EXISTS ({covering} AND {is_same}))"

    def _history(self, accepted: DataFrame) -> DataFrame:
        """One row for each key and sequence. Those that are versions have their history columns as they should be."""
        key, (valid_from, _, _) = identifiers(self.policy.write.key), map(identifier, self._names.names)
        same = f"PARTITION BY {key}, {valid_from}"
        changes = f"SELECT * FROM ({' UNION ALL '.join(self._changes(accepted))}) DISTRIBUTE BY {key}"
        winners = (
            f"SELECT {', '.join(self._columns())}, {IS_DELETE}, {CONTENT}, "
            f"row_number() OVER ({same} ORDER BY {_SOURCE} DESC, {_ARRIVAL} DESC, {POSITION}) AS {_RANK}, "
            f"max({_AS_STORED}) OVER ({same}) AS {_AS_STORED}, "
            f"bool_or(if({_SOURCE} = {_Source.REMEMBERED}, {IS_DELETE}, NULL)) OVER ({same}) AS {_REMEMBERED_AS} "
            f"FROM ({changes})"
        )
        starts = f"NOT ({CONTENT} <=> lag({CONTENT}) OVER (PARTITION BY {key} ORDER BY {valid_from})) AS {_STARTS}"
        # Spark evaluates a frame that runs to the last row anew for each row, so this one runs backwards.
        later = f"PARTITION BY {key} ORDER BY {valid_from} DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
        end = f"min(if({_STARTS}, {valid_from}, NULL)) OVER ({later}) AS {_END}"
        history = self._columns({self._names.valid_to: _END, self._names.is_current: f"{_END} IS NULL"})
        return self.session.sql(
            f"SELECT {', '.join(history)}, {IS_DELETE}, {CONTENT}, {_AS_STORED}, {_REMEMBERED_AS}, "
            f"{_STARTS} AND NOT {IS_DELETE} AS {_IS_VERSION} "
            f"FROM (SELECT *, {end} FROM (SELECT *, {starts} FROM ({winners}) WHERE {_RANK} = 1))"
        )

    def _changes(self, accepted: DataFrame) -> Iterator[str]:
        """A query for the changes from each source."""
        view, columns = self.session.view, self._columns()

        def query(source: _Source, rows: str, values: list[str], **known: str) -> str:
            fields = dict.fromkeys((CONTENT, _AS_STORED, _ARRIVAL, POSITION), "NULL")
            own = {IS_DELETE: "false", **fields, **known, _SOURCE: f"{source:d}"}
            return f"SELECT {', '.join([*values, *(f'{sql} AS {name}' for name, sql in own.items())])} FROM {rows}"

        arrival = {_ARRIVAL: QUARANTINED_AT} if self.policy.is_replay else {}
        given = {name: name for name in (IS_DELETE, CONTENT, POSITION)}
        yield query(_Source.BATCH, view(accepted), columns, **given, **arrival)
        as_stored = {name: name for name in (CONTENT, _AS_STORED)}
        yield query(_Source.VERSION, view(self._versions), columns, **as_stored)
        yield query(_Source.END_OF_VERSION, view(self._ends), columns, **{IS_DELETE: "true"})
        if (remembered := self._recollection.changes) is None:
            return
        own = {name: f"new.{identifier(name)}" for name in self._remembered}
        own |= {name: f"coalesce({own[name]}, old.{identifier(name)})" for name in self._volatile}
        for name in self._stored_sequence:
            own[name] = f"CAST(new.{identifier(self._names.valid_from)} AS {self.alignment.stored.type_of(name)})"
        # The table has the last word: a delete counts only where it has no version, and any other change where it has.
        rows = (
            f"{view(remembered)} AS new LEFT JOIN {view(self._versions)} AS old ON {self._covers('old', 'new')} "
            f"WHERE new.{IS_DELETE} = (old.{CONTENT} IS NULL)"
        )
        known = {IS_DELETE: f"new.{IS_DELETE}", CONTENT: f"old.{CONTENT}", _ARRIVAL: REMEMBERED_AT}
        yield query(_Source.REMEMBERED, rows, self._columns(own, "old."), **known)

    def _covers(self, version: str, change: str) -> str:
        valid_from, valid_to, _ = map(identifier, self._names.names)
        return (
            f"{self.policy.write.same_key(version, change)} "
            f"AND ({version}.{valid_from} > {change}.{valid_from}) IS NOT TRUE "
            f"AND ({version}.{valid_to} <= {change}.{valid_from}) IS NOT TRUE"
        )

    def _period(self) -> str:
        valid_from, valid_to, is_current = map(identifier, self._names.names)
        return f"named_struct('valid_from', {valid_from}, 'valid_to', {valid_to}, 'is_current', {is_current})"

    def _columns(self, values: Mapping[str, str] = {}, prefix: str = "") -> list[str]:
        """A select list of the table's columns, with these values in place of some."""
        given = {name.lower(): sql for name, sql in values.items()}
        return [
            f"{given.get(name.lower(), prefix + identifier(name))} AS {identifier(name)}"
            for name in self.alignment.stored.columns
        ]
