from pathlib import Path

import click

from lakegate.cli.options import contracts_option, format_option
from lakegate.cli.output import print_json, print_lines


@click.command()
@click.argument("subject", metavar="TABLE[.COLUMN]")
@click.argument("folder", type=click.Path(path_type=Path), default=".", metavar="[DIR]")
@click.option("--upstream", is_flag=True, help="Show where it comes from, instead of what it feeds.")
@contracts_option
@format_option("mermaid")
def impact(subject: str, folder: Path, upstream: bool, contracts: Path, output_format: str) -> None:
    """Show what a table or column feeds, or where it comes from.

    It follows notebooks, SQL, dataflows, models and reports. The code is parsed, never run, and contracts are optional.

    \b
    Example:
      lakegate impact silver.orders.amount
      lakegate impact gold.daily_sales.revenue --upstream --format mermaid
    """
    from lakegate.scanner.impact.question import find_impact
    from lakegate.scanner.impact.rendering import mermaid_graph, tree_lines
    from lakegate.scanner.items.files import read_folder

    report = find_impact(subject, read_folder(folder), folder / contracts, upstream)
    if output_format == "json":
        print_json(report.to_dict())
    elif output_format == "mermaid":
        click.echo(mermaid_graph(report))
    else:
        print_lines(tree_lines(report))
