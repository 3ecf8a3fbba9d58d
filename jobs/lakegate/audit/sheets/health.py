"""health.csv: what the dashboard would have said of each table at the end of the period."""

from collections import Counter
from collections.abc import Mapping

from lakegate.audit.health import TableHealth
from lakegate.results.evidence_folder import Sheet


def health(by_table: Mapping[str, TableHealth]) -> Sheet:
    worst_first = sorted(by_table.items(), key=lambda item: (item[1].health.rank, item[0]))
    counts = Counter(each.health for _, each in worst_first)
    columns = ("status", "table", "checks", "open_batches", "last_verdict_at", "run_id")
    return Sheet(
        name="health",
        title="Health",
        about="Each table's health at the end of the period, by the dashboard's rules. The worst come first.",
        summary=", ".join(f"{count:,} {name}" for name, count in counts.items()) or "no tables",
        needs_attention=any(each.is_alarming for each in counts),
        columns=columns,
        shown=columns,
        rows=[
            {
                "status": each.health.value,
                "table": table,
                "checks": [check.name for check in each.reasons],
                "open_batches": [batch.batch_id for batch in each.open_batches],
                "last_verdict_at": each.checked_at,
                "run_id": each.cause.run_id if each.cause and each.reasons else None,
            }
            for table, each in worst_first
        ],
    )
