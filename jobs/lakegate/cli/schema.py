from pathlib import Path
from typing import NoReturn

import click
from rich.text import Text

from lakegate.cli.executor import Executor, executor_options
from lakegate.cli.options import combine_options, contracts_option, format_option
from lakegate.cli.output import print_json, print_lines
from lakegate.contracts import load_metadata
from lakegate.reports.escaping import one_line
from lakegate.results.schema import SchemaNotApplied, SchemaPlan

_shared_options = combine_options(
    click.argument("tables", nargs=-1, metavar="[TABLE]..."),
    click.option("--allow-drop", is_flag=True, help="Also drop the columns that a contract does not name."),
    contracts_option,
    executor_options,
    format_option(),
)


@click.group()
def schema() -> None:
    """Create and change tables to match their contracts.

    \b
    Example:
      lakegate schema plan --env test --fabric
    """


@schema.command()
@_shared_options
def plan(tables: tuple[str, ...], allow_drop: bool, contracts: Path, executor: Executor, output_format: str) -> None:
    """Print what differs, and the DDL that would change it.

    It covers every governed table unless some are named, and changes nothing. Exits 1 if a change would be refused.

    \b
    Example:
      lakegate schema plan silver.orders --lakehouse .lake
    """
    from lakegate.lake import Lake

    metadata = load_metadata(contracts)
    names = list(map(metadata.contracted, tables)) or None
    _finish(executor.run(metadata, Lake.plan_schema, SchemaPlan, tables=names, allow_drop=allow_drop), output_format)


@schema.command()
@click.option("--allow-upgrade", is_flag=True, help="Allow a rewrite, or a Delta feature that some readers lack.")
@_shared_options
def apply(
    tables: tuple[str, ...],
    allow_upgrade: bool,
    allow_drop: bool,
    contracts: Path,
    executor: Executor,
    output_format: str,
) -> None:
    """Create tables, and add, widen, rename and comment their columns.

    A table is left untouched if one of its steps is not allowed, or would lose a value. It then exits 1.

    \b
    Example:
      lakegate schema apply silver.orders --allow-upgrade --env prod --fabric
    """
    from lakegate.lake import Lake

    metadata = load_metadata(contracts)
    names = list(map(metadata.contracted, tables)) or None
    try:
        done = executor.run(
            metadata, Lake.apply_schema, SchemaPlan, tables=names, allow_drop=allow_drop, allow_upgrade=allow_upgrade
        )
    except SchemaNotApplied as error:
        done = error.plan
    _finish(done, output_format)


def _finish(result: SchemaPlan, output_format: str) -> NoReturn:
    if output_format == "json":
        print_json(result.to_dict())
    else:
        print_lines(Text(one_line(line), "" if line.startswith("--") else "bold") for line in result.lines())
    raise SystemExit(result.status.exit_code)
