from collections.abc import Iterator
from pathlib import Path

import click
from rich.text import Text

from lakegate.cli.executor import Executor
from lakegate.cli.fabric_options import sign_in_option, timeout_option
from lakegate.cli.options import contracts_option, env_option, format_option
from lakegate.cli.output import print_json, print_lines
from lakegate.contracts import Metadata, load_metadata
from lakegate.errors import LakegateError
from lakegate.reports.escaping import one_line
from lakegate.results import CheckResult, Status, worst

_STYLES = {Status.PASSED: "green", Status.WARNED: "yellow", Status.FAILED: "bold red", Status.SKIPPED: "dim"}
_NOT_NEEDED_FOR_A_JOB = ("contracts", "schedule", "sinks")


@click.command()
@click.option(
    "--live",
    is_flag=True,
    is_eager=True,
    help="Also run one job that tries Fabric's Spark, Delta and OneLake, on scratch tables that it removes.",
)
@timeout_option("--live")
@contracts_option
@env_option
@sign_in_option
@format_option()
def doctor(live: bool, timeout: int, contracts: Path, env: str | None, sign_in: str | None, output_format: str) -> None:
    """Test the sign-in, roles and deployment in Fabric.

    It says which setting or role is missing. It starts no job, unless you pass --live.

    \b
    Example:
      lakegate doctor --env prod --live
    """
    executor = Executor(lakehouse=None, env=env, fabric=True, timeout=timeout, sign_in=sign_in)
    steps = []
    for step in _steps(executor, load_metadata(contracts), live):
        steps.append(step)
        if output_format == "text":
            status = (f"{step.found or step.status:{13 if live else 9}}", _STYLES[step.status])
            print_lines([Text.assemble(status, (f"{step.name:13}", "bold"), one_line(step.message))])
    overall = worst(step.status for step in steps)
    if output_format == "json":
        fields = [
            {"name": step.name, "status": step.status, "outcome": step.found, "message": step.message} for step in steps
        ]
        print_json({"format": 1, "status": overall, "steps": fields})
    raise SystemExit(overall.exit_code)


def _steps(executor: Executor, metadata: Metadata, live: bool) -> Iterator[CheckResult]:
    from lakegate.fabric.deploy.doctor import diagnose
    from lakegate.fabric.target import fabric_environment

    failed = []
    for step in diagnose(lambda: executor.connection, metadata, *fabric_environment(metadata, executor.env)):
        failed += [step.name] if step.status.blocks and step.name not in _NOT_NEEDED_FOR_A_JOB else []
        yield step
    if live and failed:
        yield CheckResult(name="job", status=Status.SKIPPED, message=f"Needs the {failed[0]} first.")
    elif live:
        from lakegate.commands.probes import probe

        try:
            yield from executor.run(metadata, probe, list[CheckResult])
        except LakegateError as error:
            yield CheckResult(name="job", status=Status.FAILED, found="broken", message=" ".join(str(error).split()))
