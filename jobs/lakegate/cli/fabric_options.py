"""The options of the commands that talk to Fabric. What they need is imported when they run, to keep `--help` quick."""

from __future__ import annotations

import signal
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from lakegate.cli.options import Command, combine_options
from lakegate.cli.output import progress
from lakegate.errors import UsageError

if TYPE_CHECKING:
    from lakegate.checks.request import CheckRequest
    from lakegate.contracts import Metadata
    from lakegate.fabric.client.connection import Connection
    from lakegate.results import Run

SIGN_IN_METHODS = ("secret", "certificate", "github", "azure-devops", "managed-identity", "device-code", "azure-cli")

sign_in_option = click.option(
    "--sign-in",
    type=click.Choice(SIGN_IN_METHODS, case_sensitive=False),
    metavar="METHOD",
    help=f"How to sign in to Fabric: {', '.join(SIGN_IN_METHODS)}.  "
    "[default: what the AZURE_ variables imply, else azure-cli]",
)


def _only_with(flag: str) -> Callable[[click.Context, click.Parameter, Any], Any]:
    """`flag` must be an eager option, so that it has been read already."""

    def require_flag(context: click.Context, option: click.Parameter, value: Any) -> Any:
        was_given = context.get_parameter_source(option.name or "") is click.core.ParameterSource.COMMANDLINE
        if was_given and value != "none" and not context.params.get(flag.removeprefix("--")):
            raise click.UsageError(f"{option.opts[0]} goes with {flag}.")
        return value

    return require_flag


def _override_option(name: str, meaning: str) -> Any:
    return click.option(name, metavar="ID", callback=_only_with("--fabric"), help=f"With --fabric: {meaning}")


def timeout_option(flag: str = "--fabric") -> Callable[[Command], Command]:
    return click.option(
        "--timeout",
        type=click.IntRange(1, 7 * 24 * 3600),
        default=3600,
        show_default=True,
        metavar="SECONDS",
        callback=_only_with(flag),
        help=f"With {flag}: cancel the job after this long.",
    )


job_options = combine_options(
    click.option(
        "--fabric",
        is_flag=True,
        is_eager=True,
        help="Run in Fabric, through the Jobs API. Needs no Spark on this machine.",
    ),
    timeout_option(),
    sign_in_option,
)
fabric_options = combine_options(
    job_options,
    click.option(
        "--notebooks",
        type=click.Choice(["affected", "all", "none"], case_sensitive=False),
        default="affected",
        show_default=True,
        callback=_only_with("--fabric"),
        help="With --fabric: which of the team's check notebooks to run.",
    ),
    _override_option("--notebook-workspace-id", "run in this workspace, one of $ALLOWED_NOTEBOOK_WORKSPACE_IDS."),
    _override_option("--lakehouse-workspace-id", "read from this workspace, one of $ALLOWED_LAKEHOUSE_WORKSPACE_IDS."),
    _override_option("--lakehouse-id", "read every table from this lakehouse."),
)


def refuse_local_folder(fabric: bool, lakehouse: str | None) -> None:
    if fabric and lakehouse:
        raise UsageError("--lakehouse is a folder on this machine. With --fabric, use --env.")


def cancel_on_sigterm() -> None:
    """A CI system stops a step with SIGTERM, which must cancel the job as Ctrl-C does."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, before))


def connect_to_fabric(sign_in_method: str | None) -> Connection:
    from lakegate.fabric.client.connection import Connection
    from lakegate.fabric.client.sign_in import sign_in

    return Connection.using(sign_in(sign_in_method, progress))


def check_in_fabric(metadata: Metadata, request: CheckRequest, options: dict[str, Any]) -> Run:
    from lakegate.config.settings import NotebookSelection
    from lakegate.fabric.jobs.launch import run_in_fabric
    from lakegate.fabric.overrides import allowed_overrides
    from lakegate.fabric.target import fabric_environment, resolve_target

    name, environment = fabric_environment(
        metadata, request.env, allowed_overrides(options, request.overrides, progress)
    )
    connection = connect_to_fabric(options["sign_in"])
    cancel_on_sigterm()
    return run_in_fabric(
        connection,
        resolve_target(connection.resolver, name, environment),
        metadata,
        request,
        notebooks=NotebookSelection(options["notebooks"]),
        seconds=options["timeout"],
        progress=progress,
    )
