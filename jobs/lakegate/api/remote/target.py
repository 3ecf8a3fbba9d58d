"""Which workspace and lakehouses a command is about: from overrides, then `lakegate.yml`, then DEBIT's variables."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from lakegate.api.remote.home import FOLDER, Home
from lakegate.api.remote.order import with_environments
from lakegate.api.remote.overrides import NO_OVERRIDES, Overrides
from lakegate.contracts import Metadata
from lakegate.contracts.settings import Environment, FabricSettings, Location
from lakegate.errors import UsageError
from lakegate.fabric.items import Directory, Item, Workspace
from lakegate.lakehouse.locations import DEFAULT, choose_environment, is_url, onelake_url

DEPLOY_FIRST = " Run `lakegate deploy` first."


@dataclass(frozen=True)
class Target:
    env: str | None
    environment: Environment
    """Every workspace and lakehouse in it is an id."""
    workspace: Workspace
    """Where the runner notebook and its Environment are."""
    lakehouse: Item
    """Holds the evidence and our files, and is the job's default lakehouse."""

    @property
    def settings(self) -> FabricSettings:
        return self.environment.fabric

    @property
    def home(self) -> Home:
        return Home(f"{onelake_url(self.lakehouse.workspace_id, self.lakehouse.id)}/{FOLDER}")


def fabric_environment(
    metadata: Metadata, env: str | None, overrides: Overrides = NO_OVERRIDES
) -> tuple[str | None, Environment]:
    """An environment, still by name, with its evidence lakehouse and the runner's workspace filled in."""
    if not (env or os.environ.get("LAKEGATE_ENV")):
        reachable = {name: each for name, each in metadata.settings.environments.items() if not _is_local(each)}
        metadata = with_environments(metadata, reachable)
    name, environment = choose_environment(metadata, env, None)
    if _is_local(environment):
        raise UsageError(f"The environment {name} has folders on this machine, which Fabric cannot reach.")
    home = _home(environment, overrides)
    workspace = (
        overrides.notebook_workspace_id
        or environment.fabric.workspace
        or _variable("FABRIC_WORKSPACE_ID")
        or home.workspace
    )
    environment = replace(environment, evidence=home, fabric=replace(environment.fabric, workspace=workspace))
    return name, _moved(environment, overrides)


def resolve_target(directory: Directory, name: str | None, environment: Environment) -> Target:
    """Looks up every name in what `fabric_environment` returned."""
    assert environment.evidence
    workspace = directory.workspace(environment.fabric.workspace or "")
    resolved = relocated(environment, partial(by_ids, directory))
    resolved = replace(resolved, fabric=replace(environment.fabric, workspace=workspace.id))
    return Target(name, resolved, workspace, lakehouse_of(directory, environment.evidence))


def lakehouse_of(directory: Directory, location: Location) -> Item:
    return directory.item(location.workspace or "", "Lakehouse", location.lakehouse or "")


def by_ids(directory: Directory, location: Location) -> Location:
    item = lakehouse_of(directory, location)
    return replace(location, workspace=item.workspace_id, lakehouse=item.id)


def relocated(environment: Environment, change: Callable[[Location], Location]) -> Environment:
    """With each location that names a lakehouse changed. Those that are paths stay."""

    def changed(location: Location) -> Location:
        return location if location.path else change(location)

    return replace(
        environment,
        locations={key: changed(location) for key, location in environment.locations.items()},
        evidence=environment.evidence and changed(environment.evidence),
        quarantine=environment.quarantine and changed(environment.quarantine),
    )


def all_locations(environment: Environment) -> list[Location]:
    locations = (environment.evidence, environment.quarantine, *environment.locations.values())
    return [location for location in dict.fromkeys(locations) if location]


def _home(environment: Environment, overrides: Overrides) -> Location:
    distinct = set(environment.locations.values())
    home = environment.evidence or environment.locations.get(DEFAULT) or (len(distinct) == 1 and distinct.pop())
    if home and not home.path:
        return home
    if home or environment.locations:
        raise UsageError("To run in Fabric, this environment needs `evidence: {workspace: ..., lakehouse: ...}`.")
    workspace = (
        _variable("FABRIC_LAKEHOUSE_WORKSPACE_ID")
        or environment.fabric.workspace
        or _variable("FABRIC_WORKSPACE_ID")
        or overrides.lakehouse_workspace_id
        or overrides.notebook_workspace_id
    )
    lakehouse = overrides.lakehouse_id or _variable("FABRIC_LAKEHOUSE_ID")
    if not (workspace and lakehouse):
        raise UsageError(
            "Nothing says where in Fabric to run. In lakegate.yml, give an environment "
            "`evidence: {workspace: ..., lakehouse: ...}`, or set FABRIC_WORKSPACE_ID and FABRIC_LAKEHOUSE_ID."
        )
    return Location(workspace=workspace, lakehouse=lakehouse)


def _moved(environment: Environment, overrides: Overrides) -> Environment:
    """Another workspace has lakehouses of the same names. Another lakehouse takes the place of them all."""
    assert environment.evidence
    if overrides.lakehouse_id:
        workspace = overrides.lakehouse_workspace_id or environment.evidence.workspace
        only = Location(workspace=workspace, lakehouse=overrides.lakehouse_id)
        return replace(environment, locations=environment.locations and {DEFAULT: only}, evidence=only, quarantine=None)
    if not overrides.lakehouse_workspace_id:
        return environment
    return relocated(environment, lambda location: replace(location, workspace=overrides.lakehouse_workspace_id))


def _is_local(environment: Environment) -> bool:
    return any(location.path and not is_url(location.path) for location in all_locations(environment))


def _variable(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None
