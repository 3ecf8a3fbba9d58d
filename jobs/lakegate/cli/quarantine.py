import json
from pathlib import Path
from typing import Any

import click

from lakegate.cli.executor import Executor, executor_options
from lakegate.cli.options import combine_options, contracts_option, env_option, format_option, lakehouse_option
from lakegate.cli.output import print_json, print_lines, progress
from lakegate.contracts import Metadata, load_metadata
from lakegate.contracts.scalars import as_utc
from lakegate.evidence.access import open_records
from lakegate.reports.escaping import one_line
from lakegate.reports.run_text import receipt_lines
from lakegate.reports.text_table import text_table_lines
from lakegate.results.receipt import Disposal, Receipt
from lakegate.wording import counted

_STATES = click.Choice(["held", "copied", "replayed", "superseded", "discarded", "all"], case_sensitive=False)
_batch_option = click.option("--batch-id", metavar="ID", help="Only the rows of this batch.")


_common_options = combine_options(contracts_option, lakehouse_option, env_option, format_option())
_spark_options = combine_options(contracts_option, executor_options, format_option())
_disposition_options = combine_options(
    click.argument("table"),
    _batch_option,
    click.option("--where", metavar="CONDITION", help="Only the rows that meet this SQL condition."),
    click.option("--by", metavar="NAME", help="Who decided it.  [default: the signed-in user]"),
    click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing."),
)
_reason_option = click.option("--reason", required=True, help="The reason. It is recorded, so quote no cell values.")


@click.group()
def quarantine() -> None:
    """List, show, replay and discard quarantined rows.

    A publication keeps the rows that it rejects in the table's quarantine, where they are held until they are
    replayed, superseded or discarded. A check of a table puts copies of its bad rows there.

    \b
    Example:
      lakegate quarantine list --env prod
    """


@quarantine.command("list")
@click.argument("tables", nargs=-1, metavar="[TABLE]...")
@click.option("--state", type=_STATES, default="all", show_default=True, help="Only the rows in this state.")
@_batch_option
@_common_options
def list_groups(
    tables: tuple[str, ...],
    state: str,
    batch_id: str | None,
    contracts: Path,
    lakehouse: str | None,
    env: str | None,
    output_format: str,
) -> None:
    """Count the quarantined rows by table, batch, state and reasons.

    \b
    Example:
      lakegate quarantine list silver.orders --state held --env prod
    """
    from lakegate.publishing.quarantine_summary import quarantine_groups

    metadata = load_metadata(contracts)
    records = open_records(metadata, env, lakehouse)
    groups = [
        group
        for table in list(map(metadata.contracted, tables)) or sorted(metadata.contracts)
        for group in quarantine_groups(records, table)
        if state in ("all", group["state"]) and batch_id in (None, group["batch_id"])
    ]
    shown = ("table", "batch_id", "quarantined_at", "state", "rows", "purged", "reasons")
    if output_format == "json":
        print_json({"format": 1, "groups": groups})
    elif groups:
        print_lines(
            text_table_lines([name.replace("_", " ") for name in shown], [[g[n] for n in shown] for g in groups])
        )
    else:
        print_lines(["There are no such rows in quarantine."])


@quarantine.command()
@click.argument("table")
@click.option("--state", type=_STATES, default="held", show_default=True, help="Only the rows in this state.")
@_batch_option
@click.option("--run-id", metavar="ID", help="Only the rows that this run quarantined.")
@click.option(
    "--limit", type=click.IntRange(1, 10_000), default=20, show_default=True, metavar="N", help="How many rows to show."
)
@click.option("--show-values", is_flag=True, help="Print the rows' own values too.")
@_common_options
def show(
    table: str,
    limit: int,
    show_values: bool,
    contracts: Path,
    lakehouse: str | None,
    env: str | None,
    output_format: str,
    **selection: Any,
) -> None:
    """Show quarantined rows.

    It prints their ids and reasons, and their values only with --show-values.

    \b
    Example:
      lakegate quarantine show silver.orders --show-values --limit 5 --env prod
    """
    from lakegate.publishing.quarantine_sample import show_quarantine

    metadata = load_metadata(contracts)
    table = metadata.contracted(table)
    total, rows = show_quarantine(
        metadata, env, lakehouse, table, progress, limit=limit, with_values=show_values, **selection
    )
    if output_format == "json":
        print_json({"format": 1, "table": table, "total": total, "rows": json.loads(json.dumps(rows, default=str))})
        return
    state = "quarantined" if selection["state"] == "all" else selection["state"]
    columns = [
        name for name in (rows[0] if rows else ()) if any(row[name] is not None for row in rows) or name[0] != "_"
    ]
    texts = [[str(value) if type(value := row[name]) is int else value for name in columns] for row in rows]
    print_lines(text_table_lines([name.removeprefix("_lakegate_") for name in columns], texts) if rows else [])
    advice = " Add --show-values to see their values." if rows and not show_values else ""
    print_lines([f"{len(rows):,} of {counted(total, f'{state} row')} of {one_line(table)}.{advice}"])


@quarantine.command()
@_disposition_options
@click.option("--set", "assignments", multiple=True, metavar='"COLUMN = SQL"', help="Fix the rows first. Repeatable.")
@click.option("--force", is_flag=True, help="Also replay rows whose key another writer has since changed or deleted.")
@click.option("--reason", default="replayed", help="The reason. It is recorded, so quote no cell values.")
@_spark_options
def replay(contracts: Path, executor: Executor, output_format: str, **options: Any) -> None:
    """Publish the held rows that now meet the contract. The others stay held.

    \b
    Example:
      lakegate quarantine replay silver.orders --set "status = lower(status)" --dry-run --env local
    """
    from lakegate import commands
    from lakegate.publishing.replay_assignments import fix_from

    metadata = _metadata_of(contracts, options["table"])
    fix_from(options["assignments"], "UTC")  # A mistake in --set is reported before Spark is started.
    receipt = executor.run(metadata, commands.replay, Receipt, **options)
    if output_format == "json":
        print_json(receipt.to_dict())
    else:
        print_lines(receipt_lines(receipt))
    raise SystemExit(receipt.status.exit_code)


@quarantine.command()
@_disposition_options
@_reason_option
@_spark_options
def discard(contracts: Path, executor: Executor, output_format: str, **options: Any) -> None:
    """Give up on held rows, or on a blocked batch. The rows keep their values until they are purged.

    \b
    Example:
      lakegate quarantine discard silver.orders --batch-id 2026-12-24 --reason "test orders" --env local
    """
    from lakegate.lake import Lake

    disposal = executor.run(_metadata_of(contracts, options["table"]), Lake.discard, Disposal, **options)
    _print_disposal(disposal, "discarded", output_format)


@quarantine.command()
@_disposition_options
@click.option("--before", metavar="TIME", help="Only the rows that were quarantined before this time.")
@_reason_option
@_spark_options
def purge(contracts: Path, executor: Executor, output_format: str, **options: Any) -> None:
    """Permanently remove the values of rows that are not held.

    The rows stay in the quarantine without their values, so they are still counted.

    \b
    Example:
      lakegate quarantine purge silver.orders --before 2026-01-01 --reason retention --env local
    """
    from lakegate.lake import Lake

    if options["before"] is not None:
        as_utc(options["before"])  # A mistake in it is reported before Spark is started.
    disposal = executor.run(_metadata_of(contracts, options["table"]), Lake.purge, Disposal, **options)
    _print_disposal(disposal, "purged", output_format)


def _metadata_of(contracts: Path, table: str) -> Metadata:
    """A mistyped table is reported before Spark is started."""
    metadata = load_metadata(contracts)
    metadata.contracted(table)
    return metadata


def _print_disposal(disposal: Disposal, done: str, output_format: str) -> None:
    if output_format == "json":
        print_json(disposal.to_dict())
    else:
        outcome = f"would be {done}" if disposal.dry_run else done
        batch = f" The blocked batch {'would be' if disposal.dry_run else 'is'} given up." * disposal.gave_up_batch
        what = counted(disposal.rows, "row")
        if disposal.remembered_changes:
            what += f" and {counted(disposal.remembered_changes, 'remembered change')}"
        print_lines([f"{one_line(disposal.table)}: {what} {outcome}.{batch}"])
