"""`lakegate deploy`. Each step compares what is there with what is wanted, so a second run changes nothing."""

from lakegate.contracts import Metadata
from lakegate.fabric.client.connection import Connection
from lakegate.fabric.client.notebooks import read_notebook
from lakegate.fabric.deploy.changes import Changes
from lakegate.fabric.deploy.contracts import deploy_contracts
from lakegate.fabric.deploy.environment import deploy_environment
from lakegate.fabric.deploy.notebooks import deploy_notebooks
from lakegate.fabric.deploy.ownership import require_ownership
from lakegate.fabric.deploy.schedule import deploy_schedule
from lakegate.fabric.deploy.wheel import Wheel
from lakegate.fabric.target import FabricTarget


def deploy_to_fabric(
    connection: Connection,
    target: FabricTarget,
    metadata: Metadata,
    wheel: Wheel,
    changes: Changes,
    *,
    upload_dependencies: bool,
) -> None:
    """The wheel goes first: if it cannot be published, the contracts that the old one can read stay deployed."""
    runner = connection.resolver.find(target.workspace.id, "Notebook", target.settings.notebook)
    runner_source = read_notebook(connection.api, runner) if runner else None
    require_ownership(connection, target, metadata, runner_source)
    environment = deploy_environment(connection, target, metadata, wheel, changes, upload_dependencies)
    deploy_contracts(connection.onelake, target, metadata.payload, wheel.version, changes)
    runner = deploy_notebooks(connection, target, runner_source, environment, changes)
    deploy_schedule(connection.api, runner, target.environment.schedule, changes)
