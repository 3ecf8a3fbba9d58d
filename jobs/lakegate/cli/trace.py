from pathlib import Path

import click

from lakegate.audit.trace_back import trace_back
from lakegate.audit.trace_forward import trace_forward
from lakegate.audit.trace_text import trace_lines
from lakegate.audit.versions import Versions
from lakegate.cli.options import contracts_option, env_option, format_option, lakehouse_option
from lakegate.cli.output import print_json, print_lines
from lakegate.contracts import load_metadata
from lakegate.contracts.names import named_table
from lakegate.evidence.access import open_environment


@click.command()
@click.argument("table")
@click.option("--version", type=click.IntRange(min=0), metavar="N", help="A Delta version.  [default: the latest]")
@click.option("--forward", is_flag=True, help="List what was made from the version, instead of where it came from.")
@contracts_option
@lakehouse_option
@env_option
@format_option()
def trace(
    table: str,
    version: int | None,
    forward: bool,
    contracts: Path,
    lakehouse: str | None,
    env: str | None,
    output_format: str,
) -> None:
    """Trace a version of a table upstream or downstream.

    \b
    Examples:
      lakegate trace gold.daily_sales --env prod
      lakegate trace silver.orders --version 12 --forward --env prod
    """
    metadata = load_metadata(contracts)
    versions = Versions(open_environment(metadata, env, lakehouse), metadata)
    found = (trace_forward if forward else trace_back)(versions, versions.named(named_table(table), version))
    if output_format == "json":
        print_json(found.to_dict())
    else:
        print_lines(trace_lines(found))
