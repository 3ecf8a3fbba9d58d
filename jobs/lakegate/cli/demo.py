from pathlib import Path

import click

from lakegate.cli.local import start_spark
from lakegate.cli.output import print_lines, progress


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), default="lakegate-demo", metavar="[DIR]")
def demo(folder: Path) -> None:
    """Walk through Lakegate on an example lakehouse.

    It builds the lakehouse in DIR, by default lakegate-demo, with Spark on this machine. That takes a few minutes.

    \b
    Example:
      lakegate demo my-demo
    """
    from lakegate.demo.folder import demo_folder
    from lakegate.demo.walkthrough import walk_through

    with demo_folder(folder):
        walk_through(start_spark(), folder, print_lines, progress)
