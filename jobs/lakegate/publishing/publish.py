"""A new batch: evaluated once, recognised if it is a retry, and then admitted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lakegate.contracts.contract import WriteMode
from lakegate.errors import UsageError
from lakegate.lakehouse.shape import Shape
from lakegate.lakehouse.spark_errors import without_values
from lakegate.publishing.admission import Admission
from lakegate.publishing.attempt import Attempt
from lakegate.publishing.desk import Desk
from lakegate.publishing.fingerprint import content_hash
from lakegate.publishing.layout import refuse_reserved
from lakegate.publishing.screening import GIVEN, POSITION
from lakegate.publishing.writing import Write
from lakegate.results import Edge, Run
from lakegate.results.receipt import BatchConflict, PublicationBlocked, Receipt

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def publish(
    desk: Desk,
    frame: DataFrame,
    write: Write,
    *,
    run: Run,
    by: str,
    batch_id: str | None,
    supersede: bool,
    inputs_of: Callable[[DataFrame], list[Edge]],
) -> Receipt:
    if supersede and (batch_id is None or write.mode == WriteMode.APPEND):
        raise UsageError(
            "supersede=True needs a batch_id, and a mode that replaces rows: an append cannot be taken back."
        )
    require_batch(frame)
    bench = desk.bench
    with without_values("evaluate the batch"):
        # A plan of our own is made now, as `df.write` would, and then tells which versions were read.
        planned = frame.selectExpr("*", f"monotonically_increasing_id() AS {POSITION}")
        given, rows_in = bench.hold(planned)
        bench.define(GIVEN, given)
        inputs = inputs_of(planned)
        shape = Shape.from_spark(frame.schema)
        fingerprint = None if batch_id is None else bench.only_row(f"SELECT {content_hash(shape)} FROM {GIVEN}")[0]

    with desk.turn(batch_id, meanwhile=[desk.target.prepare]) as past:
        earlier = past.same_batch if past.same_batch and not desk.target.has_lost(past.same_batch) else None
        if earlier and earlier.content_hash == fingerprint:
            receipt = replace(earlier.receipt, already_published=True)
        elif earlier and not supersede:
            raise _conflict(earlier.receipt, write)
        else:
            draft = Receipt(run_id=run.run_id, table=desk.table, batch_id=batch_id, rows_in=rows_in)
            receipt = Admission(
                desk=desk,
                draft=Attempt(run=run, receipt=draft, by=by, content_hash=fingerprint),
                write=write,
                caller=frame.sparkSession,
                inputs=inputs,
                usual_rows=past.usual_rows,
                replaces_batch=past.same_batch is not None,
            ).admit()
    if receipt.status.blocks:
        raise PublicationBlocked(receipt)
    return receipt


def require_batch(frame: DataFrame) -> None:
    if frame.isStreaming:
        raise UsageError("A stream is published from foreachBatch: lake.publish(batch, table, batch_id=batch_id).")
    refuse_reserved(frame.columns)
    if repeated := [name for name, times in Counter(map(str.lower, frame.columns)).items() if times > 1]:
        raise UsageError(f"The batch has two columns called {repeated[0]}. Drop or rename one.")


def _conflict(earlier: Receipt, write: Write) -> BatchConflict:
    remedy = "Use a new batch_id" + ("." if write.mode == WriteMode.APPEND else ", or supersede=True to replace it.")
    return BatchConflict(
        f"Batch {earlier.batch_id} of {earlier.table} was published with other content, in run {earlier.run_id}. "
        f"{remedy} A column such as current_timestamp() makes every try differ."
    )
