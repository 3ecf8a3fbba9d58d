"""Checks, before anything is changed, that a deployment would replace only its own items."""

from lakegate.contracts import Metadata
from lakegate.errors import UsageError
from lakegate.fabric.client.connection import Connection
from lakegate.fabric.client.environments import SparkEnvironment
from lakegate.fabric.client.notebooks import NotebookSource
from lakegate.fabric.jobs.deployed_contracts import DEPLOYMENT_PROPERTY
from lakegate.fabric.shared_folder import SharedFolder
from lakegate.fabric.target import FabricTarget


def require_ownership(
    connection: Connection, target: FabricTarget, metadata: Metadata, runner: NotebookSource | None
) -> None:
    """`runner` is the source of the notebook that has the runner's name, if there is one."""
    if runner and "lakegate.runner" not in runner.text:
        raise UsageError(
            f"The notebook {target.settings.notebook} is not Lakegate's runner, so nothing was deployed. "
            "Delete it, or choose another name with `fabric: {notebook: ...}` in lakegate.yml."
        )
    others = [name for name in metadata.settings.environments if name != target.env]
    for name_or_id in filter(None, (target.settings.environment, runner.attached_ids[0] if runner else None)):
        item = connection.resolver.find(target.workspace.id, "Environment", name_or_id)
        url = SparkEnvironment(connection.api, item).compute().properties.get(DEPLOYMENT_PROPERTY) if item else None
        if url and (
            other := next((name for name in others if SharedFolder.containing(url).deployment(name) == url), None)
        ):
            raise UsageError(
                f"{other} is deployed to {target.workspace.display_name} under the same names, and would be replaced. "
                f"Give {target.env} its own, with `fabric: {{notebook: ..., environment: ...}}` in lakegate.yml."
            )
