"""A quarantine table's name and columns: Lakegate's own, and the value columns of batches whose schemas differ."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable
from enum import StrEnum

from lakegate.contracts.datatypes import DataType
from lakegate.errors import UsageError
from lakegate.lakehouse.quoting import identifier
from lakegate.lakehouse.schema import RESERVED_PREFIX, TableSchema

ROW_ID = "_lakegate_row_id"
REASONS = "_lakegate_reasons"
RUN_ID = "_lakegate_run_id"
STATE = "_lakegate_state"
BATCH_ID = "_lakegate_batch_id"
QUARANTINED_AT = "_lakegate_quarantined_at"
NEXT_STATE = "_lakegate_next_state"
NEXT_RUN_ID = "_lakegate_next_run_id"
DISPOSED_RUN_ID = "_lakegate_disposed_run_id"
DISPOSED_BY = "_lakegate_disposed_by"
DISPOSED_AT = "_lakegate_disposed_at"
DISPOSED_FOR = "_lakegate_disposed_for"
PURGED_AT = "_lakegate_purged_at"
OWNER = "_lakegate_owner"
"""The location of the table that a row was meant for, since environments can share a quarantine."""
UNDONE = "_lakegate_undone"
"""Each `run:state` that disposed of the row and that a RESTORE undid. Another RESTORE can bring it back."""

CORE_COLUMNS = {ROW_ID: "STRING", REASONS: "ARRAY<STRING>", RUN_ID: "STRING", STATE: "STRING"}
DETAIL_COLUMNS = {
    BATCH_ID: "STRING",
    QUARANTINED_AT: "TIMESTAMP",
    DISPOSED_RUN_ID: "STRING",
    DISPOSED_BY: "STRING",
    DISPOSED_AT: "TIMESTAMP",
    DISPOSED_FOR: "STRING",
    PURGED_AT: "TIMESTAMP",
}
ADDED_SINCE_FORMAT_1 = {OWNER: "STRING", UNDONE: "STRING"}
OWN_COLUMNS = CORE_COLUMNS | DETAIL_COLUMNS | {NEXT_STATE: "STRING", NEXT_RUN_ID: "STRING"} | ADDED_SINCE_FORMAT_1

PURGED, LOST, CORRECTED = "purged", "lost", "corrected"
"""The dispositions that are not states. `corrected` counts rows whose state another writer's commit changed."""
SUPERSEDED_REASON = "a later publication wrote its key, or replaced its partition or its batch"

_VARIANT = "::"


class State(StrEnum):
    HELD = "held"
    COPIED = "copied"
    REPLAYED = "replayed"
    SUPERSEDED = "superseded"
    DISCARDED = "discarded"
    PENDING = "pending"
    """Rejected by an attempt that is not yet known to have committed."""


def quarantine_name(table: str) -> str:
    """For `silver.orders` it is `lakegate_quarantine_silver__orders`. Different tables never get the same name."""
    return f"lakegate_quarantine_{_slug(table)}"


def remembered_name(table: str) -> str:
    return f"lakegate_changes_{_slug(table)}"


def _slug(table: str) -> str:
    slug = re.sub(r"[^a-z0-9_]+", "__", table.lower())
    if len(table) > 80 or not re.fullmatch(r"[a-z0-9]+([._][a-z0-9]+)*", table):
        slug = f"{slug[:80]}___{hashlib.sha256(table.encode()).hexdigest()[:12]}"
    return slug


def refuse_reserved(names: Iterable[str]) -> None:
    if reserved := [name for name in names if name.lower().startswith(RESERVED_PREFIX)]:
        raise UsageError(
            f"Column names that start with {RESERVED_PREFIX} are Lakegate's. Drop or rename {reserved[0]}."
        )


def refuse_repeated(columns: list[str]) -> None:
    if repeated := [name for name, times in Counter(map(str.lower, columns)).items() if times > 1]:
        raise UsageError(f"The batch has two columns called {repeated[0]}. Drop or rename one.")


def stored_name(name: str, data_type: DataType, stored: TableSchema) -> str:
    """A column is stored under its own name. If it later arrives with another type, that is stored as `name::type`."""
    first_type = stored.type_of(name)
    return name if first_type is None or first_type.same_as(data_type) else f"{name}{_VARIANT}{data_type}"


def variants(stored: TableSchema) -> dict[str, list[str]]:
    """The stored columns, grouped by their original name, oldest first."""
    groups: dict[str, list[str]] = {}
    first_spelling = {name.lower(): name for name in stored.columns}
    for name, data_type in stored.without_reserved().columns.items():
        original = name.removesuffix(f"{_VARIANT}{data_type}").lower()
        groups.setdefault(first_spelling.get(original, name), []).append(name)
    return groups


def value_columns(stored: TableSchema, filled: Collection[str]) -> list[str]:
    """A select list with one column for each name, unless no one type holds all of its `filled` variants exactly."""
    selected = []
    for name, group in variants(stored).items():
        used = [each for each in group if each in filled] or group[-1:]
        types = [stored.columns[each] for each in used]
        widest = next((wide for wide in types if all(each.widens_to(wide) for each in types)), None)
        if len(used) == 1:
            selected.append(f"{identifier(used[0])} AS {identifier(name)}")
        elif widest:
            casts = ", ".join(f"CAST({identifier(each)} AS {widest})" for each in used)
            selected.append(f"coalesce({casts}) AS {identifier(name)}")
        else:
            selected += map(identifier, used)
    return selected


def columns_as(stored: TableSchema, target: TableSchema) -> list[str]:
    """A select list in the table's current schema, for comparison with its rows. A value that does not fit is null."""
    groups = {name.lower(): group for name, group in variants(stored).items()}
    selected = []
    for name, wanted in target.columns.items():
        fitting = [each for each in groups.get(name.lower(), []) if _can_cast(stored.columns[each], wanted)]
        values = [*(f"try_cast({identifier(each)} AS {wanted})" for each in fitting), f"CAST(NULL AS {wanted})"]
        selected.append(f"coalesce({', '.join(values)}) AS {identifier(name)}")
    return selected


def _can_cast(one: DataType, other: DataType) -> bool:
    is_text_and_scalar = "string" in (one.name, other.name) and not (one.children or other.children)
    are_numbers = one.is_exact_number and other.is_exact_number
    return is_text_and_scalar or are_numbers or one.widens_to(other) or other.widens_to(one)
