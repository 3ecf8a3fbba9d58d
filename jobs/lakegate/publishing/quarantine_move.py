"""Moves a quarantine from an earlier place to where it now belongs: copy, verify, delete."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lakegate.errors import LakegateError
from lakegate.lakehouse.fingerprint import row_text
from lakegate.lakehouse.spark_errors import redact_errors
from lakegate.publishing.commit_protocol import CommitProtocol
from lakegate.publishing.transaction import TableTransaction
from lakegate.quarantine.location import current_address, earlier_address
from lakegate.quarantine.schema import RUN_ID
from lakegate.quarantine.table import Quarantine
from lakegate.results.housekeeping import QuarantineMove

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def move_quarantine(transaction: TableTransaction, dry_run: bool) -> QuarantineMove | None:
    """The rows of other environments that share the evidence stay. An interrupted move is finished."""
    table, session = transaction.table, transaction.session
    with transaction.unlocked() if dry_run else transaction.locked(), redact_errors(f"move the quarantine of {table}"):
        if (source := earlier_address(transaction.records.resolver, table)) is None:
            return None
        transaction.read() if dry_run else CommitProtocol(transaction).recover()
        target = current_address(transaction.records.resolver, table)
        old, new = (Quarantine(transaction.records, session, table, address=each) for each in (source, target))
        view = transaction.view_of(old)
        rows = old.rows(view=view)
        if rows is None or not (count := rows.count()):
            return None
        if not dry_run:
            # A run's rows are copied in one commit, and may have been replayed or purged since an earlier move.
            earlier = new.all_rows()
            runs = [] if earlier is None else [run for (run,) in earlier.select(RUN_ID).distinct().collect()]
            uncopied = rows.where(~rows[RUN_ID].isin(runs))
            new.import_rows(uncopied)
            if not _has_all(new.all_rows(), rows, uncopied):
                raise LakegateError(f"{target} does not have all the rows of {source}, so nothing was deleted.")
            old.delete(view)
        return QuarantineMove(table=table, source=str(source), target=str(target), rows=count)


def _has_all(target: DataFrame | None, rows: DataFrame, just_copied: DataFrame) -> bool:
    if target is None or not rows.select(RUN_ID).exceptAll(target.select(RUN_ID)).isEmpty():
        return False
    text = row_text(just_copied.columns)
    return just_copied.selectExpr(text).exceptAll(target.selectExpr(text)).isEmpty()
