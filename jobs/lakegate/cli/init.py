from pathlib import Path

import click

from lakegate.cli.options import contracts_option, format_option
from lakegate.cli.output import print_json, print_lines


@click.command()
@contracts_option
@click.option("--dry-run", is_flag=True, help="Say what would be added, and write nothing.")
@format_option()
def init(contracts: Path, dry_run: bool, output_format: str) -> None:
    """Create a contracts folder from this repository's code.

    It reads the notebooks and pipelines. When you run it again, it adds what is new, and keeps your edits and comments.

    \b
    Example:
      lakegate init && lakegate gate
    """
    from lakegate.gate.init import scaffold
    from lakegate.scanner.text import scaffold_lines

    added = scaffold(contracts, dry_run)
    if output_format == "json":
        print_json(added.to_dict())
    else:
        print_lines(scaffold_lines(added, dry_run))
