from pathlib import Path
from typing import Any

import click
from msgspec import json

from lakegate.audit.history import KINDS_WITH_CHECKS, RUN_KINDS, nothing_recorded, run_record, runs_of_table
from lakegate.audit.history_text import record_lines, runs_lines, table_lines
from lakegate.audit.period import period
from lakegate.cli.options import contracts_option, env_option, format_option, lakehouse_option
from lakegate.cli.output import print_json, print_lines, progress
from lakegate.contracts import load_metadata
from lakegate.contracts.names import named_table
from lakegate.errors import UsageError
from lakegate.evidence.access import open_environment
from lakegate.evidence.history import recent_runs, subjects_of
from lakegate.results import Status


@click.command()
@click.argument("table", required=False)
@click.option("--run", "run_id", metavar="ID", help="Show one run in full. The start of its id is enough.")
@click.option("--check", metavar="NAME", help="With a TABLE: show what this one check found in each run.")
@click.option("--batch-id", metavar="ID", help="Only the runs of this batch.")
@click.option("--parent", metavar="ID", help="Only the runs that this pipeline run started.")
@click.option(
    "--status",
    type=click.Choice([status.value for status in Status], case_sensitive=False),
    help="Only the runs with this status.",
)
@click.option("--kind", type=click.Choice(RUN_KINDS, case_sensitive=False), help="Only the runs of this kind.")
@click.option("--from", "first", metavar="TIME", help="The start: a day or a time, in UTC unless it has a zone.")
@click.option("--to", "last", metavar="TIME", help="The end: a day, which is included, or a time.")
@click.option(
    "--limit", type=click.IntRange(1, 10_000), default=20, show_default=True, metavar="N", help="How many runs to list."
)
@contracts_option
@lakehouse_option
@env_option
@format_option()
def history(
    table: str | None,
    run_id: str | None,
    check: str | None,
    batch_id: str | None,
    parent: str | None,
    status: str | None,
    kind: str | None,
    first: str | None,
    last: str | None,
    limit: int,
    contracts: Path,
    lakehouse: str | None,
    env: str | None,
    output_format: str,
) -> None:
    """List earlier runs, the newest first.

    With a TABLE, it lists that table's checks and publications.

    \b
    Examples:
      lakegate history --status failed --env prod
      lakegate history silver.orders --check min:amount --from 2026-12-01 --env prod
      lakegate history --batch-id 2026-12-24 --env prod
      lakegate history --run 3f9c2ab4 --env prod
    """
    if run_id is not None and any((table, check, batch_id, parent, status, kind, first, last)):
        raise UsageError("--run names one run, so it goes with no table and no filter.")
    if (check and table is None) or (parent and table is not None):
        raise UsageError("--check goes with a table, and --parent without one.")
    if table is not None and kind not in (None, *KINDS_WITH_CHECKS):
        raise UsageError(
            f"A table's history has only checks, publications and replays. Use --kind {kind} without a table."
        )
    since, before = period(first, last)
    filters: dict[str, Any] = {"limit": limit, "kind": kind, "status": status, "batch_id": batch_id}
    filters |= {"since": since, "before": before}
    metadata = load_metadata(contracts)
    records = open_environment(metadata, env, lakehouse)
    if run_id is not None:
        record = run_record(records, run_id)
        fields, lines = record.to_dict(), record_lines(record)
    elif table is None:
        runs = recent_runs(records, parent_run_id=parent, **filters)
        subjects = subjects_of(records, runs)
        fields = {"format": 1, "runs": [_plain(run) | _plain(subjects[run.run_id]) for run in runs]}
        lines = runs_lines(runs, subjects)
    else:
        table = named_table(table)
        results = runs_of_table(records, metadata, table, check, **filters)
        fields, lines = {"format": 1, "table": table, "runs": _plain(results)}, table_lines(results, bool(check))
    if output_format == "json":
        print_json(fields)
    elif fields.get("runs") == []:
        click.echo(nothing_recorded(records) or "No such run is on record.")
    else:
        print_lines(lines)
    if len(fields.get("runs", ())) == limit:
        progress(f"These are the latest {limit:,}. See more with --limit or --to.")


def _plain(result: object) -> Any:
    return json.decode(json.encode(result))
