from pathlib import Path

import click

from lakegate.cli.options import contracts_option, format_option
from lakegate.cli.output import print_json, print_lines


@click.command()
@contracts_option
@click.option("--dry-run", is_flag=True, help="Say what would be added, and write nothing.")
@format_option()
def init(contracts: Path, dry_run: bool, output_format: str) -> None:
    """Start the contracts from this repository's code.

    It reads the notebooks and pipelines. Run again, it adds what is new, and keeps your edits and comments.

    \b
    Example:
      lakegate init && lakegate gate
    """
    from lakegate.gate.scaffold import scaffold
    from lakegate.reports.scan_text import scaffold_lines

    added = scaffold(contracts, dry_run)
    if output_format == "json":
        print_json(added.to_dict())
    else:
        print_lines(scaffold_lines(added, dry_run))
