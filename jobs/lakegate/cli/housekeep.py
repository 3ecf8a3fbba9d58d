from pathlib import Path

import click
from rich.text import Text

from lakegate.cli.executor import Executor, executor_options
from lakegate.cli.options import contracts_option, format_option
from lakegate.cli.output import print_json, print_lines
from lakegate.contracts import load_metadata
from lakegate.housekeeping.run import MAX_KEEP_DAYS
from lakegate.reports.text_table import text_table_lines
from lakegate.results.housekeeping import Housekeeping


@click.command()
@click.option(
    "--keep-days",
    type=click.IntRange(1, MAX_KEEP_DAYS),
    metavar="N",
    help="Also remove records older than N days, except those that are still needed.  [default: keep all]",
)
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
@contracts_option
@executor_options
@format_option()
def housekeep(keep_days: int | None, dry_run: bool, contracts: Path, executor: Executor, output_format: str) -> None:
    """Compact the evidence tables, and remove old records.

    It starts Spark on this machine, unless you pass --fabric.

    \b
    Example:
      lakegate housekeep --keep-days 400 --dry-run --lakehouse .lake
    """
    from lakegate.lake import Lake

    done = executor.run(load_metadata(contracts), Lake.housekeep, Housekeeping, keep_days=keep_days, dry_run=dry_run)
    if output_format == "json":
        print_json(done.to_dict())
        return
    if done.tables:
        rows = [[t.table, t.files_before, t.files_after, t.rows_removed, t.old_rows_kept] for t in done.tables]
        print_lines(
            [*text_table_lines(["table", "files", "files after", "expired rows", "old but needed"], rows), Text()]
        )
    print_lines([Text(done.summary, "bold")])
