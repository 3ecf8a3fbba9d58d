from pathlib import Path

import click

from lakegate.cli.fabric_options import connect_to_fabric, sign_in_option
from lakegate.cli.options import contracts_option, env_option, format_option
from lakegate.cli.output import print_json, print_lines, progress
from lakegate.contracts import load_metadata
from lakegate.reports.escaping import one_line
from lakegate.wording import counted


@click.command()
@contracts_option
@env_option
@click.option("--dry-run", is_flag=True, help="List the changes, and make none.")
@click.option(
    "--wheel",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A Lakegate wheel to deploy.  [default: the installed Lakegate]",
)
@click.option(
    "--upload-dependencies",
    is_flag=True,
    help="Upload the packages that Lakegate needs, for a workspace that cannot reach a package index.",
)
@sign_in_option
@format_option()
def deploy(
    contracts: Path,
    env: str | None,
    dry_run: bool,
    wheel: Path | None,
    upload_dependencies: bool,
    sign_in: str | None,
    output_format: str,
) -> None:
    """Put Lakegate and the contracts into a Fabric workspace.

    It deploys the wheel, the runner notebook, the contracts and the schedule, and changes only what differs.

    \b
    Example:
      lakegate deploy --env prod --dry-run
    """
    from lakegate.fabric.deploy import deploy_to_fabric
    from lakegate.fabric.deploy.changes import Changes
    from lakegate.fabric.deploy.wheel import lakegate_wheel
    from lakegate.fabric.target import fabric_environment, resolve_target

    metadata = load_metadata(contracts)
    name, environment = fabric_environment(metadata, env)
    packed = lakegate_wheel(wheel)
    connection = connect_to_fabric(sign_in)
    target = resolve_target(connection.resolver, name, environment)

    changes = Changes(dry_run, progress if output_format == "json" else _print_line, progress)
    deploy_to_fabric(connection, target, metadata, packed, changes, upload_dependencies=upload_dependencies)
    workspace, count = target.workspace.display_name, counted(len(changes.made), "change")
    if output_format == "json":
        place = {"environment": name, "workspace_id": target.workspace.id, "payload_hash": metadata.payload.hash}
        print_json({"format": 1, "dry_run": dry_run, **place, "changes": changes.made})
    elif not changes.made:
        _print_line(f"{workspace} is up to date. Nothing was changed.")
    elif dry_run:
        _print_line(f"A deployment would make {count} to {workspace}. None was made.")
    else:
        _print_line(f"Made {count} to {workspace}. Try it with `lakegate check --fabric`.")


def _print_line(text: str) -> None:
    print_lines([one_line(text)])
