"""The sheets that account for rows: publications, the quarantine, dispositions and the reconciliation."""

from collections import Counter
from collections.abc import Iterable

from lakegate.audit.period import Period
from lakegate.audit.reconciliation import reconcile_tables
from lakegate.contracts import Metadata
from lakegate.contracts.scalars import as_utc
from lakegate.evidence.records import Records
from lakegate.evidence.tables import DispositionRow, PublicationRow
from lakegate.publishing.attempt import AttemptKind, AttemptStep
from lakegate.publishing.quarantine_summary import quarantine_groups
from lakegate.quarantine.schema import State
from lakegate.results.evidence_folder import Sheet
from lakegate.results.reconciliation import COUNTS
from lakegate.wording import counted


def publications(records: Records, period: Period) -> Sheet:
    shown = ("started_at", "table_name", "kind", "batch_id", "state", "delta_version", *COUNTS[:4], "run_id")
    columns = (*shown, "mode", "content_hash")
    steps = records.stream(
        PublicationRow,
        f"SELECT {', '.join(columns)} FROM records WHERE {period.of()} "
        f"AND kind IN ('{AttemptKind.PUBLISH}', '{AttemptKind.REPLAY}') "
        f"ORDER BY started_at, state <> '{AttemptStep.INTENT}'",
    )
    rows = list({step["run_id"]: step for step in steps}.values())
    batches = [
        row
        for row in rows
        if row["kind"] == AttemptKind.PUBLISH and row["state"] in (AttemptStep.COMMITTED, AttemptStep.BLOCKED)
    ]
    rows_in, *out = (f"{sum(row[name] for row in batches):,} {name.replace('_', ' ')}" for name in COUNTS[:4])
    return Sheet(
        name="publications",
        title="Publications",
        about="Each batch and each replay, and how it ended. Those that were blocked or had rejected rows come first.",
        summary=f"{counted(len(batches), 'publication')}: {rows_in} = {' + '.join(out)}",
        columns=columns,
        shown=shown,
        rows=sorted(rows, key=lambda row: (row["state"] == AttemptStep.COMMITTED, not row["rejected"])),
    )


def quarantine(records: Records, period: Period, tables: Iterable[str]) -> Sheet:
    rows = []
    for table in sorted(tables):
        for group in quarantine_groups(records, table):
            at = group["quarantined_at"] = as_utc(group["quarantined_at"])
            if at < period.end and (at >= period.start or group["state"] == State.HELD):
                rows.append(group)
    held = sum(row["rows"] for row in rows if row["state"] == State.HELD)
    columns = ("quarantined_at", "table", "batch_id", "reasons", "state", "rows", "purged", "run_id")
    return Sheet(
        name="quarantine",
        title="Quarantine",
        about="The rows that were quarantined in the period, and older ones that are still held, by their state today.",
        summary=f"{counted(sum(row['rows'] for row in rows), 'row')}; {held:,} still held",
        needs_attention=bool(held),
        columns=columns,
        shown=columns,
        rows=sorted(rows, key=lambda row: row["state"] != State.HELD),
    )


def dispositions(records: Records, period: Period) -> Sheet:
    columns = ("disposed_at", "table_name", "disposition", "rows", "disposed_by", "reason", "origin_run_id", "run_id")
    rows = records.query(DispositionRow, f"SELECT * FROM records WHERE {period.of('disposed_at')} ORDER BY disposed_at")
    totals: Counter[str] = Counter()
    for row in rows:
        totals[row["disposition"]] += row["rows"]
    return Sheet(
        name="dispositions",
        title="Replays and dispositions",
        about="Who replayed, discarded or purged quarantined rows, and why; and the rows that newer data superseded.",
        summary=", ".join(f"{counted(count, 'row')} {name}" for name, count in totals.most_common()) or "none",
        columns=columns,
        shown=columns,
        rows=rows,
    )


def reconciliation(records: Records, metadata: Metadata) -> Sheet:
    balances = reconcile_tables(records, metadata).tables
    differences = sum(len(each.differences) for each in balances)
    agreed = f"Every row of {counted(len(balances), 'table')} is accounted for" if balances else "nothing published"
    if still_open := sum(len(each.open_batches) for each in balances):
        agreed += f"; open batches: {still_open:,}"
    columns = ("status", "table", *COUNTS, "open_batches", "differences", "notes")
    return Sheet(
        name="reconciliation",
        title="Reconciliation",
        about="The ledger against the quarantine and each table's own history: for all time, as it stands today.",
        summary=counted(differences, "difference") if differences else agreed,
        needs_attention=bool(differences or still_open),
        columns=columns,
        shown=columns,
        rows=[
            {"status": each.status, "table": each.table, "differences": each.differences, "notes": " ".join(each.notes)}
            | {"open_batches": [batch.batch_id for batch in each.open_batches], **each.totals}
            for each in sorted(balances, key=lambda each: not each.differences)
        ],
    )
