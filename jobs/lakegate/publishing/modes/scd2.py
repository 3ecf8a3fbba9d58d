"""Adds, closes and corrects the versions of each key, in one `MERGE`. `changes/versions.py` decides which."""

from dataclasses import dataclass

from lakegate.contracts.delivery import HistoryColumns, WriteMode
from lakegate.lakehouse.jvm.table_definition import TableDefinition
from lakegate.lakehouse.quoting import all_of, identifier
from lakegate.publishing.modes.merge import ACTION, Action, Merge, update_of

STORED_FROM = "_lakegate_stored_from"
"""The `valid_from` by which a version is found in the table."""


def covers_nothing(history: HistoryColumns, prefix: str = "") -> str:
    """Other writers leave such a version after two changes on one day. It shares its start with the next one."""
    valid_from, valid_to, is_current = (prefix + identifier(name) for name in history.names)
    return f"(({valid_to} <= {valid_from} AND {is_current} IS NOT TRUE) IS TRUE)"


@dataclass(frozen=True, kw_only=True)
class Scd2(Merge):
    mode = WriteMode.SCD2

    history: HistoryColumns

    @property
    def ordered_by(self) -> tuple[str, ...]:
        return (self.history.valid_from,)

    def outdates(self, one: str, other: str) -> str:
        """An older change still has its place in the history."""
        return f"{self.sequence(one)} = {self.sequence(other)}"

    def _assigned(self, names: list[str], table: TableDefinition) -> list[str]:
        """A generated column may depend on the history columns, so Delta works it out."""
        return [name for name in names if name not in table.generated]

    def _matches(self, table: TableDefinition) -> str:
        same_start = f"old.{identifier(self.history.valid_from)} <=> new.{STORED_FROM}"
        return all_of([super()._matches(table), same_start, f"NOT {covers_nothing(self.history, 'old.')}"])

    def _when_matched(self, updated: list[str], table: TableDefinition) -> str:
        return (
            f"WHEN MATCHED AND {ACTION} = '{Action.DELETE}' THEN DELETE "
            f"WHEN MATCHED AND {ACTION} = '{Action.RETIME}' THEN {update_of(self.history.names)} "
            f"WHEN MATCHED THEN {update_of(updated)}"
        )
