from pathlib import Path

import click

from lakegate.cli.options import contracts_option, format_option
from lakegate.cli.output import print_json, print_lines


@click.command()
@contracts_option
@click.option("--update", is_flag=True, help="Also bring the drafts' tables, columns and types up to date.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
@format_option()
def init(contracts: Path, update: bool, dry_run: bool, output_format: str) -> None:
    """Create a contracts folder from this repository's code.

    It reads the notebooks and pipelines, and writes a draft contract for each table. When you run it again, it adds
    what is new, and keeps your edits and comments.

    \b
    Example:
      lakegate init && lakegate gate
    """
    from lakegate.gate.init import scaffold
    from lakegate.gate.init.text import init_lines

    report = scaffold(contracts, dry_run, update)
    if output_format == "json":
        print_json(report.to_dict())
    else:
        print_lines(init_lines(report, dry_run))
