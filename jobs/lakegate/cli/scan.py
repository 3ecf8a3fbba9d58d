from pathlib import Path

import click

from lakegate.cli.options import format_option
from lakegate.cli.output import print_json, print_lines


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), default=".", metavar="[DIR]")
@format_option()
def scan(folder: Path, output_format: str) -> None:
    """List what each notebook and pipeline reads and writes.

    The code is parsed, never run, and no contracts are needed.

    \b
    Example:
      lakegate scan notebooks --format json
    """
    from lakegate.scanner.items.files import read_folder
    from lakegate.scanner.listing import list_items
    from lakegate.scanner.scan import Scanner
    from lakegate.scanner.text import scan_lines

    report = list_items(Scanner().scan(read_folder(folder)))
    if output_format == "json":
        print_json(report.to_dict())
    else:
        print_lines(scan_lines(report))
