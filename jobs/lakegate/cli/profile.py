from pathlib import Path

import click

from lakegate.cli.executor import Executor, executor_options
from lakegate.cli.options import contracts_option
from lakegate.contracts.loading import load_settings
from lakegate.contracts.names import named_table


@click.command()
@click.argument("tables", nargs=-1, required=True)
@click.option("--show-values", is_flag=True, help="Also draft ranges and lists of values, which quote the data.")
@click.option("--encoding", metavar="NAME", help="The encoding of text files that are not UTF-8, such as windows-1252.")
@contracts_option
@executor_options
def profile(
    tables: tuple[str, ...], show_values: bool, encoding: str | None, contracts: Path, executor: Executor
) -> None:
    """Draft contracts from the data of TABLES or Files/ folders.

    Prints a registry with types, a key, not-null rules, a freshness column and a minimum row count. It needs no
    contracts folder. If there is one, it says where the tables are and what format the files have.

    \b
    Example:
      lakegate profile silver.orders --lakehouse .lake > contracts/table_registry.yml
    """
    from lakegate.lake import Lake

    names, metadata = list(map(named_table, tables)), load_settings(contracts)
    draft = executor.run(metadata, Lake.profile, str, tables=names, show_values=show_values, encoding=encoding)
    click.echo(draft.encode(), nl=False)
