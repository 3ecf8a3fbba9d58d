"""What a batch of changes does to a table that keeps one row for each key: the newest change wins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from lakegate.checks.plan import CheckContext
from lakegate.checks.planner import PlannedCheck
from lakegate.contracts.rules import Rule
from lakegate.lakehouse.fingerprint import values_text
from lakegate.lakehouse.jvm.session import MOST_ROWS_TO_BROADCAST
from lakegate.lakehouse.quoting import all_of, identifier, identifiers
from lakegate.lakehouse.schema import TableSchema
from lakegate.publishing.batch_columns import (
    CONTENT,
    IS_BEFORE_PURGE,
    IS_CURRENT,
    IS_DELETE,
    IS_LATE,
    IS_STORED,
    IS_TIED,
    POSITION,
)
from lakegate.publishing.changes.remembered import Recall, Recollection
from lakegate.publishing.changes.rules import BEFORE_PURGE, ChangeRules
from lakegate.publishing.constraints import Constraint
from lakegate.publishing.modes.merge import ACTION, Action
from lakegate.publishing.preview import BatchPreview, Effects, RowChanges
from lakegate.quarantine.schema import QUARANTINED_AT, RUN_ID

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_NEWEST, _REPEATS, _RANK = "_lakegate_newest", "_lakegate_repeats", "_lakegate_rank"


@dataclass(frozen=True, kw_only=True)
class ChangeFeed(BatchPreview):
    """The table is read once, for the batch's keys. Everything after that is no larger than the batch."""

    rows_in: int
    compared: Sequence[str]
    """The columns that make two changes differ."""
    recall: Recall

    @cached_property
    def batch(self) -> DataFrame:
        write, view = self.policy.write, self.session.view
        rows = self.session.sql(
            f"SELECT new.*, old.{IS_STORED} IS TRUE AS {IS_STORED}, "
            f"({write.sequence('new')} < old.{_NEWEST}) IS TRUE AS {IS_LATE} FROM {view(self.aligned)} AS new "
            f"LEFT JOIN {view(self._newest_known())} AS old ON {write.same_key('old', 'new')}"
        )
        rows = self._with_ties(rows) if write.sequence_by else rows
        if (purged := self._recollection.purged) is not None:
            watermark = f"(SELECT max({write.sequence('old')}) FROM {view(purged)} AS old)"
            is_before = f"({write.sequence('new')} < {watermark}) IS TRUE AND {self._may_depend_on_purged()}"
            rows = self.session.sql(f"SELECT *, {is_before} AS {IS_BEFORE_PURGE} FROM {view(rows)} AS new")
        return self.session.materialize(rows).frame

    def effects(self, accepted: DataFrame) -> Effects:
        landing = self._newest_of_each_key(accepted)
        staying = self._without_keys(self._table, landing)
        after = self._as_table(landing.where(f"NOT {IS_DELETE}"), staying)
        return Effects(accepted, landing, self._as_current(staying), after)

    def row_changes(self, effects: Effects, accepted: int) -> RowChanges:
        action = (
            f"CASE WHEN {IS_STORED} THEN if({IS_DELETE}, '{Action.DELETE}', '{Action.UPDATE}') "
            f"WHEN NOT {IS_DELETE} THEN '{Action.INSERT}' END AS {ACTION}"
        )
        remembered = IS_DELETE if self.policy.write.sequence_by else "false"
        return self._counted(effects.landing.selectExpr("*", action), remembered)

    def rows_to_check(self, rules: list[Rule], effects: Effects) -> DataFrame:
        """A rejected row stays current, so that the rules which rejected it still see it."""
        if not self._needs_current(rules):
            return self.batch
        write, view = self.policy.write, self.session.view
        key, accepted = identifiers(write.key), view(effects.accepted)
        newest = f"SELECT {key}, max({self._order('old')}) AS {_NEWEST} FROM {accepted} AS old GROUP BY {key}"
        is_current = f"NOT ({IS_LATE} OR {IS_DELETE}) AND ({self._order('new')} < old.{_NEWEST}) IS NOT TRUE"
        return self.session.materialize(
            self.session.sql(
                f"SELECT new.*, {is_current} AS {IS_CURRENT} FROM {view(self.batch)} AS new "
                f"LEFT JOIN ({newest}) AS old ON {write.same_key('old', 'new')}"
            )
        ).frame

    def plan(self, rules: list[Rule], context: CheckContext) -> list[PlannedCheck]:
        return [ChangeRules(self.policy).plan(rule, context) for rule in rules]

    def constraints(self, others: Sequence[Constraint]) -> list[Constraint]:
        own = [] if self._recollection.purged is None else [BEFORE_PURGE]
        return ChangeRules(self.policy).constraints(others) + own

    def depends_on_what_lands(self, rules: list[Rule]) -> bool:
        return self._needs_current(rules) or super().depends_on_what_lands(rules)

    @cached_property
    def _table(self) -> DataFrame:
        """In the columns that it will have, and empty if it does not exist."""
        return self._as_table(self.aligned.limit(0), self.table)

    @cached_property
    def _keys(self) -> DataFrame:
        keys = self.aligned.selectExpr(*map(identifier, self.policy.write.key))
        return keys.hint("broadcast") if self.rows_in <= MOST_ROWS_TO_BROADCAST else keys

    @cached_property
    def _stored(self) -> DataFrame:
        """The table's rows for the batch's keys."""
        table, keys, write = self.session.view(self._table), self.session.view(self._keys), self.policy.write
        return self.session.sql(
            f"SELECT * FROM {table} AS old LEFT SEMI JOIN {keys} AS new ON {write.same_key('old', 'new')}"
        )

    @cached_property
    def _recollection(self) -> Recollection:
        if not self.policy.write.sequence_by:
            return Recollection()
        schema = TableSchema({name: self.alignment.stored.field(name).type for name in self._remembered})
        found = self.recall(self.session, self._keys, schema, self.policy.write.ordered_by)
        return found._replace(purged=None) if self.policy.is_forced else found

    @property
    def _remembered(self) -> list[str]:
        """The columns that are remembered of a change."""
        return list(dict.fromkeys((*self.policy.write.key, *self.policy.write.ordered_by)))

    def _known(self) -> list[tuple[DataFrame | None, bool]]:
        """The earlier changes to the batch's keys, and whether each kind shows that the table has the key."""
        return [(self._stored, True), (self._recollection.changes, False)]

    def _newest_known(self) -> DataFrame:
        """Once a key is in the table again, its row counts, and not an earlier delete."""
        write, key = self.policy.write, identifiers(self.policy.write.key)
        known = " UNION ALL ".join(
            f"SELECT {key}, {write.sequence('old')} AS {_NEWEST}, {is_stored} AS {IS_STORED} "
            f"FROM {self.session.view(rows)} AS old"
            for rows, is_stored in self._known()
            if rows is not None
        )
        newest = f"coalesce(max(if({IS_STORED}, {_NEWEST}, NULL)), max({_NEWEST})) AS {_NEWEST}"
        return self.session.sql(
            f"SELECT {key}, {newest}, bool_or({IS_STORED}) AS {IS_STORED} FROM ({known}) GROUP BY {key}"
        )

    def _with_ties(self, rows: DataFrame) -> DataFrame:
        """In a replay, only rows from one batch tie. Otherwise the later arrival wins."""
        write = self.policy.write
        columns = [*map(identifier, (*write.key, *write.ordered_by)), *([RUN_ID] if self.policy.is_replay else [])]
        same = f"OVER (PARTITION BY {', '.join(columns)})"
        content = f"coalesce({CONTENT}, 'delete')"
        is_tied = all_of(
            [*(f"{name} IS NOT NULL" for name in columns), f"min({content}) {same} <> max({content}) {same}"]
        )
        return (
            rows.selectExpr("*", f"count(*) {same} > 1 AS {_REPEATS}")
            .selectExpr("*", f"if({self._needs_content()} AND NOT {IS_DELETE}, {self._content()}, NULL) AS {CONTENT}")
            .selectExpr("*", f"{is_tied} AS {IS_TIED}")
        )

    def _needs_content(self) -> str:
        return _REPEATS

    def _content(self) -> str:
        values = {}
        for name in self.compared:
            column = identifier(name)
            # Spark gives a map's entries in the order in which they came.
            by_key = "(a, b) -> CASE WHEN a.key < b.key THEN -1 WHEN a.key > b.key THEN 1 ELSE 0 END"
            is_map = self.alignment.stored.columns[name].name == "map"
            values[name] = f"array_sort(map_entries({column}), {by_key})" if is_map else column
        return f"sha2({values_text(values)}, 256)" if values else "''"

    def _may_depend_on_purged(self) -> str:
        return f"NOT ({IS_STORED} OR {IS_LATE} OR {IS_DELETE})"

    def _order(self, row: str) -> str:
        arrival = f"{row}.{QUARANTINED_AT}" if self.policy.is_replay else "0"
        return f"named_struct('sequence', {self.policy.write.sequence(row)}, 'arrival', {arrival})"

    def _newest_of_each_key(self, accepted: DataFrame) -> DataFrame:
        write = self.policy.write
        if not (write.sequence_by or self.policy.is_replay):
            return accepted
        rank = (
            f"row_number() OVER (PARTITION BY {identifiers(write.key)} ORDER BY {self._order('new')} DESC, {POSITION})"
        )
        ranked = f"SELECT *, {rank} AS {_RANK} FROM {self.session.view(accepted)} AS new WHERE NOT {IS_LATE}"
        return self.session.sql(ranked).where(f"{_RANK} = 1")

    def _without_keys(self, rows: DataFrame, keys: DataFrame) -> DataFrame:
        old, new = self.session.view(rows), self.session.view(keys)
        same_key = self.policy.write.same_key("old", "new")
        return self.session.sql(f"SELECT * FROM {old} AS old LEFT ANTI JOIN {new} AS new ON {same_key}")

    def _as_current(self, rows: DataFrame) -> DataFrame:
        return self._as_batch(rows).selectExpr("*", f"true AS {IS_CURRENT}", f"false AS {IS_DELETE}")

    def _needs_current(self, rules: list[Rule]) -> bool:
        return any(ChangeRules(self.policy).scope(rule) == IS_CURRENT for rule in rules)

    def _counted(self, changes: DataFrame, is_remembered: str, also_written: Sequence[str] = ()) -> RowChanges:
        """`changes` have an `ACTION`, which is null if the table stays as it is."""
        conditions = [*(f"{ACTION} = '{action}'" for action in Action), is_remembered]
        [(*by_action, remembered)] = changes.selectExpr(*(f"count_if({each})" for each in conditions)).collect()
        counts = dict(zip(Action, by_action, strict=True))
        to_remember = changes.where(is_remembered).selectExpr(*map(identifier, self._remembered), IS_DELETE)
        return RowChanges(
            self._write,
            changes.where(f"{ACTION} IS NOT NULL").selectExpr(*self.alignment.as_written, ACTION, *also_written),
            inserted=counts[Action.INSERT],
            updated=counts[Action.UPDATE] + counts[Action.RETIME],
            deleted=counts[Action.DELETE],
            written=sum(by_action),
            remembered=to_remember if remembered else None,
        )
