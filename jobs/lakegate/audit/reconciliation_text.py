"""The text output of `lakegate reconcile`."""

from collections.abc import Iterator

from rich.text import Text

from lakegate.reports.escaping import one_line
from lakegate.reports.run_text import label
from lakegate.reports.text_table import text_table_lines
from lakegate.results.reconciliation import COUNTS, Reconciliation
from lakegate.wording import counted

_BATCHES_SHOWN = 20


def reconciliation_lines(reconciliation: Reconciliation) -> Iterator[Text]:
    for table in reconciliation.tables:
        yield Text.assemble(label(table.status), (one_line(table.table), "bold"))
        rows: list[list[object]] = [
            [batch.batch_id or f"run {batch.run_id[:8]}", batch.delta_version, *(getattr(batch, n) for n in COUNTS)]
            for batch in table.batches[-_BATCHES_SHOWN:]
        ]
        rows.append([f"total of {len(table.batches):,}", "", *table.totals.values()])
        for line in text_table_lines(["batch", "version", *(name.replace("_", " ") for name in COUNTS)], rows):
            yield Text("  ") + line
        for difference in table.differences:
            yield Text(f"  {one_line(difference)}", "red")
        for batch in table.open_batches:
            never_loaded = f"{counted(batch.rows, 'row')}, last tried on {batch.tried_at:%Y-%m-%d}"
            yield Text(f"  Batch {one_line(batch.batch_id)} is open ({never_loaded}). Publish or discard it.", "yellow")
        for note in table.notes:
            yield Text(f"  Note: {one_line(note)}", "dim")
        yield Text()
    differences = sum(len(table.differences) for table in reconciliation.tables)
    if not reconciliation.tables:
        yield Text("Nothing has been published yet.")
    else:
        verdict = f"{counted(differences, 'difference')}." if differences else "Every row is accounted for."
        if still_open := sum(len(table.open_batches) for table in reconciliation.tables):
            verdict += f" Open batches: {still_open:,}."
        yield Text.assemble(label(reconciliation.status), (verdict, "bold"))
