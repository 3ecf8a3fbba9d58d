from functools import partial
from pathlib import Path

import click
from rich.text import Text

from lakegate.cli.fabric_options import connect_to_fabric, sign_in_option
from lakegate.cli.options import contracts_option, env_option, format_option
from lakegate.cli.output import print_json, print_lines
from lakegate.contracts import load_metadata
from lakegate.reports.escaping import one_line
from lakegate.results import Status, worst

_STYLES = {Status.PASSED: "green", Status.WARNED: "yellow", Status.FAILED: "bold red", Status.SKIPPED: "dim"}


@click.command()
@contracts_option
@env_option
@sign_in_option
@format_option()
def doctor(contracts: Path, env: str | None, sign_in: str | None, output_format: str) -> None:
    """Test the sign-in, roles and deployment in Fabric.

    It says which setting or role is missing, and starts no job.

    \b
    Example:
      lakegate doctor --env prod
    """
    from lakegate.fabric.deploy.doctor import diagnose
    from lakegate.fabric.target import fabric_environment

    metadata = load_metadata(contracts)
    steps = []
    for step in diagnose(partial(connect_to_fabric, sign_in), metadata, *fabric_environment(metadata, env)):
        steps.append(step)
        if output_format == "text":
            status = (f"{step.status:9}", _STYLES[step.status])
            print_lines([Text.assemble(status, (f"{step.name:13}", "bold"), one_line(step.message))])
    overall = worst(step.status for step in steps)
    if output_format == "json":
        fields = [{"name": step.name, "status": step.status, "message": step.message} for step in steps]
        print_json({"format": 1, "status": overall, "steps": fields})
    raise SystemExit(overall.exit_code)
