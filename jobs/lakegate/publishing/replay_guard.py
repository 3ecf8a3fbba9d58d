"""Keeps a replayed row from undoing what has happened to its key since it was held."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

from lakegate.lakehouse.column_changes import current_names
from lakegate.lakehouse.jvm.session import IsolatedSession, adopt
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import all_of, any_of, identifier, identifiers, literal
from lakegate.lakehouse.schema import TableSchema
from lakegate.publishing.constraints import Constraint
from lakegate.publishing.history import Effect
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.publishing.row_comparison import RowComparison
from lakegate.publishing.transaction import TableTransaction
from lakegate.quarantine.schema import ROW_ID, RUN_ID

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

MAY_UPDATE = "_lakegate_may_update"
"""Whether a row was meant to replace the one that has its key."""
_WAS_THERE, _IS_CHANGED = "_lakegate_was_there", "_lakegate_is_changed"
_REVIVES, _OVERWRITES = "_lakegate_revives", "_lakegate_overwrites"


@dataclass(frozen=True)
class ReplayGuard:
    """Adds two constraints to a replay that merges."""

    transaction: TableTransaction
    session: IsolatedSession
    definition: TableDefinition
    write: WriteStrategy
    origins: set[str]
    """The runs that rejected the rows."""
    force: bool

    constraints = (
        Constraint("key_exists", f"NOT {_OVERWRITES}", "have a new key", "would replace a row that may be newer"),
        Constraint("key_deleted", f"NOT {_REVIVES}", "keep their key", "have a key that others may have deleted since"),
    )

    def extend(self, aligned: DataFrame, schema: TableSchema, table: DataFrame) -> DataFrame:
        """Add the columns that the constraints test. A column that is newer than a row keeps the table's value."""
        write, view = self.write, self.session.view
        # Spark otherwise fails on a union of evaluated rows, by what it had inferred of them beforehand.
        self.session.configure({"spark.sql.constraintPropagation.enabled": "false"})
        key, rows = identifiers(write.key), view(aligned)
        current = self.session.sql(
            f"SELECT *, row_number() OVER (PARTITION BY {key} ORDER BY {write.sequence('old')} DESC) AS _lakegate_rank "
            f"FROM {view(table)} AS old LEFT SEMI JOIN {rows} AS new ON {write.same_key('old', 'new')}"
        ).where("_lakegate_rank = 1")
        none = self.session.sql(f"SELECT '' AS {ROW_ID}, false AS {_WAS_THERE}, false AS {_IS_CHANGED} WHERE false")
        changes = reduce(lambda one, other: one.union(other), () if self.force else self._changes(aligned, table), none)

        is_late = write.is_older("new", "old")
        filled = {
            name: f"if(new.{RUN_ID} IN ({runs}) AND new.{sql} IS NULL AND NOT ({is_late}), old.{sql}, new.{sql})"
            for name, runs in self._predated_columns(schema).items()
            for sql in [identifier(name)]
        }
        columns = (f"{filled.get(name, f'new.{identifier(name)}')} AS {identifier(name)}" for name in aligned.columns)
        exists = "old._lakegate_rank IS NOT NULL"
        sequence_decides = any_of([is_late, write.is_older("old", "new")])
        may_be_newer = f"NOT new.{MAY_UPDATE} OR (changes.{_IS_CHANGED} IS TRUE AND NOT ({sequence_decides}))"
        return self.session.materialize(
            self.session.sql(
                f"SELECT {', '.join(columns)}, {all_of([exists, may_be_newer])} AS {_OVERWRITES}, "
                f"changes.{_WAS_THERE} IS TRUE AND NOT ({exists}) AS {_REVIVES} FROM {rows} AS new "
                f"LEFT JOIN {view(current)} AS old ON {write.same_key('old', 'new')} "
                f"LEFT JOIN {view(changes)} AS changes ON changes.{ROW_ID} = new.{ROW_ID}"
            )
        ).frame

    def _changes(self, aligned: DataFrame, table: DataFrame) -> Iterator[DataFrame]:
        """For each row, its key's state just before the first outside write after the row was rejected."""
        state, by_version = self.transaction.state, dict[int, list[str]]()
        for origin in sorted(self.origins & state.entries.keys()):
            version = state.entries[origin].delta_version
            if version is not None and (changes := [*state.changes_since(version), *state.own_writes_since(version)]):
                bases = (version if each.base_version is None else each.base_version for each in changes)
                by_version.setdefault(min(bases), []).append(origin)
        for version, origins in by_version.items():
            rows = aligned.where(f"{RUN_ID} IN ({', '.join(map(literal, origins))})")
            try:
                yield self._compared(rows, adopt(self.transaction.target.read(version), self.session.spark), table)
            except Exception:  # That version has expired, so all that others did to the table may be true of any row.
                effects = {entry.kind for entry in (*state.changes_since(version), *state.own_writes_since(version))}
                may_delete = not effects <= {Effect.INSERT, Effect.UPDATE}
                yield rows.selectExpr(ROW_ID, str(may_delete), str(effects != {Effect.DELETE}))

    def _compared(self, rows: DataFrame, before: DataFrame, table: DataFrame) -> DataFrame:
        whole, by_key = (RowComparison(self.definition, before) for _ in range(2))
        if not by_key.narrow_to(self.write.key):
            raise LookupError
        new = self.session.view(rows.selectExpr(f"{by_key.text_of(rows)} AS key", ROW_ID))
        earlier, later = (
            self.session.view(frame.selectExpr(f"{by_key.text_of(frame)} AS key", f"{whole.text_of(frame)} AS text"))
            for frame in (before, table)
        )
        query = (
            f"SELECT {ROW_ID}, count(earlier.key) > 0 AS {_WAS_THERE}, "
            f"NOT (max(earlier.text) <=> max(later.text)) AS {_IS_CHANGED} FROM {new} AS new "
            f"LEFT JOIN {earlier} AS earlier ON earlier.key = new.key "
            f"LEFT JOIN {later} AS later ON later.key = new.key GROUP BY {ROW_ID}"
        )
        return self.session.materialize(self.session.sql(query)).frame

    def _predated_columns(self, schema: TableSchema) -> dict[str, str]:
        """Each of the table's columns that some batches did not have, and those batches' runs as a list in SQL."""
        state, lacking = self.transaction.state, dict[str, list[str]]()
        entries = [state.entries[origin] for origin in self.origins & state.entries.keys()]
        for run_id, attempt in self.transaction.ledger.attempts(entries).items():
            columns = attempt.columns or self._columns_at(attempt.receipt.delta_version)
            had = set(map(str.lower, current_names(columns, self.transaction.renames)))
            for name in self.definition.schema.columns:
                if name.lower() not in had and schema.type_of(name):
                    lacking.setdefault(name, []).append(literal(run_id))
        return {name: ", ".join(runs) for name, runs in lacking.items()}

    def _columns_at(self, version: int | None) -> list[str]:
        """For a batch whose columns are not on record. If they stay unknown, no null replaces a value."""
        try:
            return [] if version is None else self.transaction.target.read(version).columns
        except Exception:
            return []
