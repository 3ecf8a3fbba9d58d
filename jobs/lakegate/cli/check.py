from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from lakegate.api.request import CheckRequest
from lakegate.cli.fabric_options import check_in_fabric, fabric_options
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
from lakegate.results import Mode, Run
from lakegate.results.handover import read_handover
from lakegate.results.run import PULL_REQUEST

_DOCUMENTS = {"markdown": run_markdown, "junit": run_junit, "html": run_page}


@click.command()
@click.argument("tables", nargs=-1, metavar="[TABLE]...")
@click.option(
    "--scope",
    type=click.Choice([mode.value for mode in ScopeMode], case_sensitive=False),
    help="Which tables to add from the lineage.  [default: affected_only]",
)
@click.option(
    "--from-gate", type=click.Path(path_type=Path), metavar="FILE", help="Take the scope from the gate's JSON."
)
@click.option(
    "--mode",
    type=click.Choice(["soft", "hard"], case_sensitive=False),
    default="soft",
    show_default=True,
    help="hard exits 1 if a check fails, and 3 if one has no verdict.",
)
@click.option("--now", metavar="TIME", help="Judge freshness as of this time, UTC unless it has a zone.")
@click.option("--no-quarantine", is_flag=True, help="Count bad rows without copying them.")
@click.option("--full", is_flag=True, help="Reuse no earlier measurement.")
@contracts_option
@lakehouse_option
@env_option
@format_option(*_DOCUMENTS)
@fabric_options
def check(
    tables: tuple[str, ...],
    scope: str | None,
    from_gate: Path | None,
    mode: Mode,
    now: str | None,
    no_quarantine: bool,
    full: bool,
    contracts: Path,
    lakehouse: str | None,
    env: str | None,
    output_format: str,
    **fabric: Any,
) -> None:
    """Check tables against their contracts.

    With no TABLES, it checks all that are governed.

    \b
    Example:
      lakegate check silver.orders --scope downstream --mode hard
    """
    metadata = load_metadata(contracts)
    named = tuple(map(metadata.contracted, tables)) or None
    request = CheckRequest(
        tables=named,
        affected=named,
        scope=ScopeMode(scope or ScopeMode.AFFECTED_ONLY),
        mode=mode,
        now=None if now is None else as_utc(now),
        full=full,
        quarantine=not no_quarantine,
        env=env,
    )
    if from_gate:
        if tables or scope:
            raise UsageError("--from-gate gives the tables and the scope, so name neither.")
        gate = read_handover(from_gate)
        request = replace(
            request, tables=gate.scope, affected=gate.affected, overrides=gate.overrides, trigger=PULL_REQUEST
        )
    if fabric["fabric"] and lakehouse:
        raise UsageError("--lakehouse is a folder on this machine. With --fabric, use --env or --lakehouse-id.")

    run = check_in_fabric(metadata, request, fabric) if fabric["fabric"] else _check_here(metadata, request, lakehouse)
    print_run(run, output_format)
    if run.status.blocks and mode == "soft":
        progress(f"The status is {run.status}, but soft mode exits 0. Use --mode hard to stop on it.")
    raise SystemExit(run.exit_code(mode))


def _check_here(metadata: Metadata, request: CheckRequest, lakehouse: str | None) -> Run:
    lake = connect_locally(metadata, request.env, lakehouse)
    if metadata.freshness_gating.enabled or any(notebook.enabled for notebook in metadata.check_notebooks):
        progress("Execution freshness and check notebooks need Fabric, and are left out without --fabric.")
    return request.check(lake, progress)


def print_run(run: Run, output_format: str) -> None:
    if output_format == "text":
        print_lines(run_lines(run))
    elif output_format == "json":
        print_json(run.to_dict())
    else:
        click.echo(_DOCUMENTS[output_format](run).encode())
