from dataclasses import replace as with_fields
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from lakegate.cli.executor import Executor, executor_options
from lakegate.cli.options import contracts_option, format_option
from lakegate.cli.output import print_json, print_lines, progress
from lakegate.contracts import ScopeMode, load_metadata
from lakegate.contracts.sql import own_condition
from lakegate.diff.reports.html import diff_page
from lakegate.diff.reports.markdown import diff_markdown
from lakegate.diff.reports.text import diff_lines
from lakegate.errors import UsageError
from lakegate.results import Mode
from lakegate.results.diff import Diff
from lakegate.results.gate_output import GateOutput, read_gate_output
from lakegate.results.run import PULL_REQUEST

_RENDERERS = {"markdown": diff_markdown, "html": diff_page}
_VERSION = click.IntRange(0, 2**63 - 1)


def _names(context: click.Context, option: click.Parameter, lists: tuple[str, ...]) -> list[str] | None:
    return [name.strip() for each in lists for name in each.split(",") if name.strip()] if lists else None


@click.command()
@click.argument("tables", nargs=-1, metavar="[TABLE]...")
@click.option("--base-env", metavar="NAME", help="Compare with the same tables in this environment.")
@click.option("--base-version", type=_VERSION, metavar="N", help="Compare with this Delta version of the table.")
@click.option("--head-version", type=_VERSION, metavar="N", help="The version to compare.  [default: the latest]")
@click.option(
    "--from-gate",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Compare the tables in a gate's JSON report, as a pull request's run.",
)
@click.option(
    "--scope",
    type=click.Choice([mode.value for mode in ScopeMode], case_sensitive=False),
    help="Also compare the tables that are upstream or downstream in the lineage.  [default: affected_only]",
)
@click.option("--where", metavar="SQL", help="Compare only the rows that meet this condition, on both sides.")
@click.option("--key", multiple=True, callback=_names, metavar="A,B", help="Match rows by these columns.")
@click.option("--ignore", multiple=True, callback=_names, metavar="A,B", help="Leave these columns out.")
@click.option("--show-values", is_flag=True, help="Print a few of the values that differ, unless they are classified.")
@click.option(
    "--mode",
    type=click.Choice(["soft", "hard"], case_sensitive=False),
    default="soft",
    show_default=True,
    help="soft exits 0 whatever differs, and hard exits 1. Both exit 3 if a table could not be compared.",
)
@contracts_option
@executor_options
@format_option(*_RENDERERS)
def diff(
    tables: tuple[str, ...],
    base_env: str | None,
    from_gate: Path | None,
    scope: str | None,
    mode: Mode,
    contracts: Path,
    executor: Executor,
    output_format: str,
    **options: Any,
) -> None:
    """Compare tables with another environment or version.

    With no TABLE, it compares every governed table. It changes no table.

    \b
    Example:
      lakegate diff silver.orders --env dev --base-env prod
      lakegate diff silver.orders --base-version 11
    """
    from lakegate import commands
    from lakegate.diff.selection import select_for_diff

    metadata = load_metadata(contracts)
    if not base_env and options["base_version"] is None:
        raise UsageError("Say what to compare with: --base-env NAME, or --base-version N.")
    if from_gate and (tables or scope):
        raise UsageError("--from-gate gives the tables and the scope, so name neither.")
    if options["where"] is not None:
        own_condition("--where", options["where"])
    gate = read_gate_output(from_gate) if from_gate else None
    has_version = options["base_version"] is not None or options["head_version"] is not None
    names = select_for_diff(metadata, gate.scope if gate else tables or None, scope or "affected_only", has_version)
    if gate:
        executor = with_fields(executor, overrides=gate.overrides)
        options |= {"trigger": PULL_REQUEST, "changed_at": gate.changed_at}
    if names:
        base = executor.environment(metadata, base_env) if base_env else None
        result = executor.run(metadata, commands.diff, Diff, tables=names, base=base, **options)
    else:
        progress("Nothing is in scope, so nothing is compared.")
        result = Diff(tables=())
    _print(_with_logic_changes(result, gate) if gate else result, output_format)
    raise SystemExit(result.exit_code(mode))


def _with_logic_changes(result: Diff, gate: GateOutput) -> Diff:
    places = gate.logic_changes
    tables = (
        replace(
            table,
            columns=tuple(
                replace(each, logic_changed=places.get((table.table, each.name.lower()))) for each in table.columns
            ),
        )
        for table in result.tables
    )
    return replace(result, tables=tuple(tables))


def _print(result: Diff, output_format: str) -> None:
    if output_format == "text":
        print_lines(diff_lines(result))
    elif output_format == "json":
        print_json(result.to_dict())
    else:
        click.echo(_RENDERERS[output_format](result).encode())
