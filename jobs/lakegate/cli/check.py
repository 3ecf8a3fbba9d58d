from collections.abc import Callable
from operator import not_
from pathlib import Path
from typing import Any

import click

from lakegate.checks.request import CheckOptions, CheckRequest
from lakegate.cli.fabric_options import check_in_fabric, fabric_options, refuse_local_folder
from lakegate.cli.local import connect_locally
from lakegate.cli.options import contracts_option, env_option, format_option, lakehouse_option
from lakegate.cli.output import print_json, print_lines, progress
from lakegate.contracts import Metadata, ScopeMode, load_metadata
from lakegate.contracts.scalars import as_utc
from lakegate.errors import UsageError
from lakegate.reports.run_html import run_page
from lakegate.reports.run_junit import run_junit
from lakegate.reports.run_markdown import run_markdown
from lakegate.reports.run_text import run_lines
from lakegate.results import Run
from lakegate.results.gate_output import read_gate_output
from lakegate.results.run import PULL_REQUEST

_RENDERERS = {"markdown": run_markdown, "junit": run_junit, "html": run_page}


def _converted(convert: Callable[[Any], Any]) -> Callable[[click.Context, click.Parameter, Any], Any]:
    return lambda context, option, value: None if value is None else convert(value)


@click.command()
@click.argument("tables", nargs=-1, metavar="[TABLE]...")
@click.option(
    "--scope",
    type=click.Choice([mode.value for mode in ScopeMode], case_sensitive=False),
    callback=_converted(ScopeMode),
    help="Also check the tables that are upstream or downstream in the lineage.  [default: affected_only]",
)
@click.option(
    "--from-gate",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Check the tables in a gate's JSON report, as a pull request's run.",
)
@click.option(
    "--mode",
    type=click.Choice(["soft", "hard"], case_sensitive=False),
    default="soft",
    show_default=True,
    help="soft exits 0 whatever the checks find. hard exits 1 if a check fails, and 3 if one could not run.",
)
@click.option(
    "--now",
    metavar="TIME",
    callback=_converted(as_utc),
    help="Check freshness as of this time, in UTC unless it has a zone.",
)
@click.option(
    "--no-quarantine",
    "quarantine",
    is_flag=True,
    callback=_converted(not_),
    help="Count bad rows without copying them to the quarantine.",
)
@click.option("--full", is_flag=True, help="Read every row, and reuse no cached metrics or Delta statistics.")
@contracts_option
@lakehouse_option
@env_option
@format_option(*_RENDERERS)
@fabric_options
def check(from_gate: Path | None, contracts: Path, lakehouse: str | None, output_format: str, **options: Any) -> None:
    """Check tables against their contracts.

    With no TABLE, it checks every governed table. It starts Spark on this machine, unless you pass --fabric.

    \b
    Example:
      lakegate check silver.orders --scope downstream --mode hard
    """
    metadata = load_metadata(contracts)
    request = _request(metadata, options, from_gate)
    refuse_local_folder(options["fabric"], lakehouse)

    run = (
        check_in_fabric(metadata, request, options)
        if options["fabric"]
        else _check_locally(metadata, request, lakehouse)
    )
    _print_run(run, output_format)
    if run.status.blocks and request.mode == "soft":
        progress(f"The status is {run.status}, but soft mode exits 0. Use --mode hard to stop on it.")
    raise SystemExit(run.exit_code(request.mode))


def _request(metadata: Metadata, options: dict[str, Any], from_gate: Path | None) -> CheckRequest:
    """A command-line option that has the name of a field of `CheckOptions` sets that field."""
    given = {name: options[name] for name in CheckOptions.__struct_fields__ if options.get(name) is not None}
    named = tuple(map(metadata.contracted, given.pop("tables"))) or None
    if from_gate is None:
        return CheckRequest(tables=named, affected=named, **given)
    if named or "scope" in given:
        raise UsageError("--from-gate gives the tables and the scope, so name neither.")
    gate = read_gate_output(from_gate)
    return CheckRequest(
        tables=gate.scope, affected=gate.affected, overrides=gate.overrides, trigger=PULL_REQUEST, **given
    )


def _check_locally(metadata: Metadata, request: CheckRequest, lakehouse: str | None) -> Run:
    lake = connect_locally(metadata, request.env, lakehouse)
    if metadata.freshness_gating.enabled or any(notebook.enabled for notebook in metadata.check_notebooks):
        progress("Execution freshness and check notebooks need Fabric, and are left out without --fabric.")
    return request.check(lake, progress)


def _print_run(run: Run, output_format: str) -> None:
    if output_format == "text":
        print_lines(run_lines(run))
    elif output_format == "json":
        print_json(run.to_dict())
    else:
        click.echo(_RENDERERS[output_format](run).encode())
