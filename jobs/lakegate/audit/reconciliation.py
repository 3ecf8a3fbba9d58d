"""Reconciling the tables that a person names, and repairing those whose records differ."""

from collections.abc import Callable, Sequence

from lakegate.contracts import Metadata
from lakegate.contracts.names import is_folder
from lakegate.evidence.reader import UnreadableTable
from lakegate.evidence.records import Records
from lakegate.publishing.reconcile import reconcile
from lakegate.quarantine.schema import LOST
from lakegate.results.reconciliation import Reconciliation


def reconcile_tables(records: Records, metadata: Metadata, tables: Sequence[str] = ()) -> Reconciliation:
    """Reconcile the named tables or, with no names, all of them."""
    return reconcile(records, _named(metadata, tables), every_table=not tables)


def repair_and_reconcile(
    open_records: Callable[[], Records],
    metadata: Metadata,
    tables: Sequence[str],
    repair: Callable[[list[str]], dict[str, dict[str, str]]],
    progress: Callable[[str], None],
) -> Reconciliation:
    """`repair` starts Spark, and so is called only if there is something to repair."""
    try:
        found = reconcile_tables(open_records(), metadata, tables)
        if not (unsettled := [table.table for table in found.tables if table.differences]):
            return found
    except UnreadableTable:
        unsettled = _named(metadata, tables)
    for table, outcomes in repair(unsettled).items():
        for subject, outcome in outcomes.items():
            done = f"{subject} is recorded as lost" if outcome == LOST else f"attempt {subject} is settled as {outcome}"
            progress(f"{table}: {done}.")
    return reconcile_tables(open_records(), metadata, tables)


def _named(metadata: Metadata, tables: Sequence[str]) -> list[str]:
    return list(map(metadata.contracted, tables)) or [name for name in metadata.contracts if not is_folder(name)]
