from pathlib import Path

import click

from lakegate.cli.executor import Executor, executor_options
from lakegate.cli.options import contracts_option, format_option
from lakegate.cli.output import print_json, print_lines
from lakegate.contracts import load_metadata
from lakegate.reports.escaping import one_line
from lakegate.results.monitors import Backtest


@click.command()
@click.argument("table")
@click.option("--by", metavar="COLUMN", help="The column with each row's day.  [default: the monitor's]")
@contracts_option
@executor_options
@format_option()
def backtest(table: str, by: str | None, contracts: Path, executor: Executor, output_format: str) -> None:
    """Show on which past days a monitor would have alarmed.

    Each day is judged from the days before it alone. Nothing is recorded, and nobody is alerted.

    \b
    Example:
      lakegate backtest silver.orders --by order_date
    """
    from lakegate.lake import Lake
    from lakegate.monitors.backtest import settings_for

    metadata = load_metadata(contracts)
    table = metadata.contracted(table)
    settings_for(table, metadata.contracts[table], by)
    result = executor.run(metadata, Lake.backtest, Backtest, table=table, by=by)
    if output_format == "json":
        print_json(result.to_dict())
    else:
        print_lines(map(one_line, result.lines()))
