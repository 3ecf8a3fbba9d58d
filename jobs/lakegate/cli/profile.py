from pathlib import Path

import click
from rich.text import Text

from lakegate.cli.executor import Executor, executor_options
from lakegate.cli.options import contracts_option
from lakegate.cli.output import print_lines
from lakegate.contracts.loading import load_settings
from lakegate.contracts.names import named_table
from lakegate.reports.escaping import one_line


@click.command()
@click.argument("tables", nargs=-1, required=True)
@click.option("--write", is_flag=True, help="Merge the drafts into the registry. What is there stays as it is.")
@click.option("--show-values", is_flag=True, help="Also draft ranges and lists of values, which quote the data.")
@click.option("--encoding", metavar="NAME", help="The encoding of text files that are not UTF-8, such as windows-1252.")
@contracts_option
@executor_options
def profile(
    tables: tuple[str, ...], write: bool, show_values: bool, encoding: str | None, contracts: Path, executor: Executor
) -> None:
    """Draft contracts from the data of TABLES or Files/ folders.

    Prints a registry with types, a key, not-null rules, a freshness column and a minimum row count. It needs no
    contracts folder. If there is one, it says where the tables are and what format the files have.

    \b
    Example:
      lakegate profile silver.orders --lakehouse .lake --write
    """
    from lakegate.lake import Lake
    from lakegate.profiling.merge import read_registry, write_drafts

    for table in tables:
        named_table(table)  # Fabric's catalog minds letter case, so the names go on as they were typed.
    metadata = load_settings(contracts)
    if write:
        read_registry(contracts)  # A registry that cannot be edited is refused before Spark starts.
    draft = executor.run(metadata, Lake.profile, str, tables=list(tables), show_values=show_values, encoding=encoding)
    if not write:
        click.echo(draft.encode(), nl=False)
        return
    report = write_drafts(contracts, draft)
    print_lines(Text(one_line(line)) for line in (*report.lines, *report.errors))
    raise SystemExit(1 if report.errors else 0)
