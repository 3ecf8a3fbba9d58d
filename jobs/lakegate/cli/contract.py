import os
from datetime import UTC, datetime
from pathlib import Path

import click

from lakegate.cli.gate import base_option
from lakegate.cli.options import contracts_option, format_option
from lakegate.cli.output import print_json, print_lines, progress
from lakegate.contracts import load_metadata
from lakegate.contracts.json_schema import json_schema
from lakegate.gate import diff_contracts
from lakegate.gate.ci import base_candidates, find_ci
from lakegate.gate.reports.markdown import diff_markdown
from lakegate.gate.reports.text import diff_lines
from lakegate.reports.findings_text import finding_line, severity_counts
from lakegate.wording import counted


@click.group()
def contract() -> None:
    """Compare, import and export contracts.

    \b
    Example:
      lakegate contract diff --base origin/main
    """


@contract.command()
@click.argument("tables", nargs=-1)
@contracts_option
@base_option
@format_option("markdown")
def diff(tables: tuple[str, ...], contracts: Path, base: str | None, output_format: str) -> None:
    """Classify changes as breaking, additive or cosmetic.

    Compares the contracts of TABLES, or all of them, with those on the base branch. Exits 1 if a breaking change
    lacks a new version or an entry under `changes`.

    \b
    Example:
      lakegate contract diff silver.orders --base origin/main
    """
    result = diff_contracts(contracts, base_candidates(base, find_ci(os.environ)), tables, datetime.now(UTC).date())
    if output_format == "json":
        print_json(result.to_dict())
    elif output_format == "markdown":
        click.echo(diff_markdown(result).encode(), nl=False)
    else:
        print_lines(diff_lines(result))
    raise SystemExit(result.status.exit_code)


@contract.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--table", metavar="NAME", help="The table's name, in place of the one that the file gives it.")
@format_option()
def import_(files: tuple[Path, ...], table: str | None, output_format: str) -> None:
    """Convert ODCS contracts or Great Expectations suites.

    It prints a table registry. Whatever cannot be enforced is listed on standard error, and in the first comments.

    \b
    Examples:
      lakegate contract import orders.odcs.yaml > draft.yml
      lakegate contract import gx/expectations/orders.json --table silver.orders
    """
    from lakegate.interop import import_files

    imported = import_files(files, table)
    if output_format == "json":
        print_json(imported.to_dict())
        return
    click.echo(imported.registry.encode(), nl=False)
    for finding in imported.findings:
        click.echo(finding_line(finding).plain, err=True)
    progress(f"{counted(len(imported.contracts), 'contract')}: {severity_counts(imported.findings)}.")


@contract.command()
@click.argument("tables", nargs=-1)
@contracts_option
def export(tables: tuple[str, ...], contracts: Path) -> None:
    """Print contracts as one ODCS 3.1 document.

    Exports the contracts of TABLES, or all of them. Importing the document gives the same contracts again.

    \b
    Example:
      lakegate contract export silver.orders > orders.odcs.yaml
    """
    from lakegate.interop import odcs_yaml

    metadata = load_metadata(contracts)
    chosen = {table: metadata.contracts[table] for table in map(metadata.contracted, tables)} or metadata.contracts
    click.echo(odcs_yaml(chosen).encode(), nl=False)


@contract.command()
def schema() -> None:
    """Print the JSON Schema of the YAML files, for editors.

    \b
    Example:
      lakegate contract schema > contracts/lakegate.schema.json
    """
    print_json(json_schema())
