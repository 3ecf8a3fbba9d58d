"""A contract's `delivery`: how, and by when, its table is written."""

from datetime import time
from enum import StrEnum
from typing import Annotated

from lakegate.contracts.model_fields import MetadataModel


class WriteMode(StrEnum):
    APPEND = "append"
    OVERWRITE = "overwrite"
    OVERWRITE_PARTITIONS = "overwrite_partitions"
    MERGE = "merge"
    SCD2 = "scd2"


CHANGE_MODES = (WriteMode.MERGE, WriteMode.SCD2)
"""The modes in which a row of a batch is a change to its key."""


class HistoryColumns(MetadataModel, frozen=True, kw_only=True):
    valid_from: Annotated[str, "The sequence of the change that made the version."] = "valid_from"
    valid_to: Annotated[str, "The sequence of the next version or the delete. Null while current."] = "valid_to"
    is_current: Annotated[str, "Whether it is the key's current version."] = "is_current"

    @property
    def names(self) -> tuple[str, str, str]:
        return self.valid_from, self.valid_to, self.is_current


class Delivery(MetadataModel, frozen=True, kw_only=True):
    mode: Annotated[WriteMode | None, "How `publish` writes, unless it is told otherwise."] = None
    sequence_by: Annotated[tuple[str, ...], "Orders the changes to one key, in merge and scd2."] = ()
    delete_when: Annotated[str | None, "A SQL condition: a row that meets it deletes its key."] = None
    control_columns: Annotated[tuple[str, ...], "In the batch, and never stored."] = ()
    partition_by: Annotated[tuple[str, ...], "How `publish` partitions the table when it creates it."] = ()
    volatile_columns: Annotated[tuple[str, ...], "Stored, but not compared for a retry or a new version."] = ()
    history: Annotated[HistoryColumns, "What scd2 calls the columns that it adds."] = HistoryColumns()
    due: Annotated[time | None, "The time of day by which data has been written."] = None

    @property
    def history_columns(self) -> tuple[str, ...]:
        """The columns that the table has and no batch brings."""
        return self.history.names if self.mode is WriteMode.SCD2 else ()

    def is_control(self, column: str) -> bool:
        """Also true of a control column's fields."""
        return is_among(column, self.control_columns)


def is_among(column: str, names: tuple[str, ...]) -> bool:
    """Whether it is one of these columns, or a field of one."""
    return any(f"{column.lower()}.".startswith(f"{name.lower()}.") for name in names)
