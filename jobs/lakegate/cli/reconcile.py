from functools import partial
from pathlib import Path
from typing import Any

import click

from lakegate.audit.reconciliation_text import reconciliation_lines
from lakegate.cli.local import connect_locally
from lakegate.cli.options import contracts_option, env_option, format_option, lakehouse_option
from lakegate.cli.output import print_json, print_lines, progress
from lakegate.contracts import load_metadata
from lakegate.errors import UsageError
from lakegate.evidence.access import open_records


@click.command()
@click.argument("tables", nargs=-1, metavar="[TABLE]...")
@click.option(
    "--repair",
    is_flag=True,
    help="First finish the records of interrupted publications, and record lost files. Starts Spark.",
)
@click.option(
    "--assume",
    type=click.Choice(["committed", "aborted"], case_sensitive=False),
    help="With --repair: how an interrupted publication ended, if the table's history cannot tell.",
)
@contracts_option
@lakehouse_option
@env_option
@format_option()
def reconcile(
    tables: tuple[str, ...],
    repair: bool,
    assume: Any,
    contracts: Path,
    lakehouse: str | None,
    env: str | None,
    output_format: str,
) -> None:
    """Verify that every row of every batch is accounted for.

    It compares the ledger with the quarantine and with each table's Delta history. Exits 1 if they differ.

    \b
    Example:
      lakegate reconcile silver.orders --env prod
    """
    from lakegate.audit.reconciliation import reconcile_tables, repair_and_reconcile

    if assume and not repair:
        raise UsageError("--assume goes with --repair.")
    metadata = load_metadata(contracts)
    records = partial(open_records, metadata, env, lakehouse)
    if repair:
        connect = partial(connect_locally, metadata, env, lakehouse)
        result = repair_and_reconcile(records, metadata, tables, connect, assume, progress)
    else:
        result = reconcile_tables(records(), metadata, tables)
    if output_format == "json":
        print_json(result.to_dict())
    else:
        print_lines(reconciliation_lines(result))
    raise SystemExit(result.status.exit_code)
