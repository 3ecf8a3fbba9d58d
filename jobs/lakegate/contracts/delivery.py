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


class Delivery(MetadataModel, frozen=True, kw_only=True):
    mode: Annotated[WriteMode | None, "How `publish` writes, unless it is told otherwise."] = None
    sequence_by: Annotated[tuple[str, ...], "In a merge, an older row never replaces a newer one."] = ()
    partition_by: Annotated[tuple[str, ...], "How `publish` partitions the table when it creates it."] = ()
    volatile_columns: Annotated[tuple[str, ...], "Stored, but not compared when a retry is recognised."] = ()
    due: Annotated[time | None, "The time of day by which data has been written."] = None
