from functools import partial
from pathlib import Path
from typing import Any

import click

from lakegate.audit.reconciliation_text import reconciliation_lines
from lakegate.cli.executor import Executor, executor_options
from lakegate.cli.options import contracts_option, format_option
from lakegate.cli.output import print_json, print_lines, progress
from lakegate.contracts import load_metadata
from lakegate.errors import UsageError


@click.command()
@click.argument("tables", nargs=-1, metavar="[TABLE]...")
@click.option(
    "--repair",
    is_flag=True,
    help="First finish the records of interrupted publications, and record lost files. Needs Spark, or --fabric.",
)
@click.option(
    "--assume",
    type=click.Choice(["committed", "aborted"], case_sensitive=False),
    help="With --repair: how an interrupted publication ended, if the table's history cannot tell.",
)
@contracts_option
@executor_options
@format_option()
def reconcile(
    tables: tuple[str, ...],
    repair: bool,
    assume: Any,
    contracts: Path,
    executor: Executor,
    output_format: str,
) -> None:
    """Verify that every row of every batch is accounted for.

    It compares the ledger with the quarantine and with each table's Delta history. Exits 1 if they differ.

    \b
    Example:
      lakegate reconcile silver.orders --env prod
    """
    from lakegate.audit.reconciliation import reconcile_tables, repair_and_reconcile

    if (assume or executor.fabric) and not repair:
        raise UsageError(f"{'--assume' if assume else '--fabric'} goes with --repair.")
    metadata = load_metadata(contracts)
    records = partial(executor.records, metadata)

    def repair_tables(unsettled: list[str]) -> dict[str, dict[str, str]]:
        from lakegate import commands

        return executor.run(metadata, commands.repair, dict[str, dict[str, str]], tables=unsettled, assume=assume)

    if repair:
        result = repair_and_reconcile(records, metadata, tables, repair_tables, progress)
    else:
        result = reconcile_tables(records(), metadata, tables)
    if output_format == "json":
        print_json(result.to_dict())
    else:
        print_lines(reconciliation_lines(result))
    raise SystemExit(result.status.exit_code)
