"""Which workspace and lakehouses a command is about: from overrides, then `lakegate.yml`, then DEBIT's variables."""

import dataclasses
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from lakegate.config.settings import Environment, FabricSettings, Location
from lakegate.contracts import Metadata
from lakegate.errors import UsageError
from lakegate.fabric.client.items import Item, ItemResolver, Workspace
from lakegate.fabric.overrides import NO_OVERRIDES, Overrides
from lakegate.fabric.shared_folder import FOLDER, SharedFolder
from lakegate.guids import is_guid
from lakegate.lakehouse.locations import DEFAULT, choose_environment, is_url, onelake_url

DEPLOY_FIRST = " Run `lakegate deploy` first."
_ITEM_TYPES = {"lakehouse": "Lakehouse", "warehouse": "Warehouse", "mirrored_database": "MirroredDatabase"}


@dataclass(frozen=True)
class FabricTarget:
    env: str | None
    environment: Environment
    """Every workspace and lakehouse in it is an id."""
    workspace: Workspace
    """Where the runner notebook and its Environment are."""
    lakehouse: Item
    """Holds the evidence and the shared folder, and is the job's default lakehouse."""

    @property
    def settings(self) -> FabricSettings:
        return self.environment.fabric

    @property
    def shared_folder(self) -> SharedFolder:
        return SharedFolder(f"{onelake_url(self.lakehouse.workspace_id, self.lakehouse.id)}/{FOLDER}")


def fabric_environment(
    metadata: Metadata, env: str | None, overrides: Overrides = NO_OVERRIDES
) -> tuple[str | None, Environment]:
    """Choose the environment, and fill in its evidence lakehouse and the runner's workspace. Names stay names."""
    if not (env or os.environ.get("LAKEGATE_ENV")):
        reachable = {name: each for name, each in metadata.settings.environments.items() if not _is_local(each)}
        metadata = with_environments(metadata, reachable)
    name, environment = choose_environment(metadata, env, None)
    if _is_local(environment):
        raise UsageError(f"The environment {name} has folders on this machine, which Fabric cannot reach.")
    evidence = _evidence_location(environment, overrides)
    workspace = (
        overrides.notebook_workspace_id
        or environment.fabric.workspace
        or _variable("FABRIC_WORKSPACE_ID")
        or evidence.workspace
    )
    environment = replace(environment, evidence=evidence, fabric=replace(environment.fabric, workspace=workspace))
    return name, _with_overrides(environment, overrides)


def resolve_target(resolver: ItemResolver, name: str | None, environment: Environment) -> FabricTarget:
    """Look up the id of every name in what `fabric_environment` returned."""
    assert environment.evidence
    workspace = resolver.workspace(environment.fabric.workspace or "")
    resolved = relocated(environment, partial(by_ids, resolver))
    resolved = replace(resolved, fabric=replace(environment.fabric, workspace=workspace.id))
    return FabricTarget(name, resolved, workspace, item_of(resolver, environment.evidence))


def item_of(resolver: ItemResolver, location: Location) -> Item:
    return resolver.item(location.workspace or "", _ITEM_TYPES[location.item_key], location.item or "")


def by_ids(resolver: ItemResolver, location: Location) -> Location:
    """A name that the location had is kept, so that table names mean the same with ids as without."""
    item = item_of(resolver, location)
    name = location.name or (None if is_guid(location.item or "") else item.display_name)
    return replace(location, workspace=item.workspace_id, name=name, **{location.item_key: item.id})


def relocated(environment: Environment, change: Callable[[Location], Location]) -> Environment:
    """Apply `change` to each location that names an item. Locations that are paths stay as they are."""

    def changed(location: Location) -> Location:
        return location if location.path else change(location)

    return replace(
        environment,
        locations={key: changed(location) for key, location in environment.locations.items()},
        evidence=environment.evidence and changed(environment.evidence),
        quarantine=environment.quarantine and changed(environment.quarantine),
    )


def with_environments(metadata: Metadata, environments: dict[str, Environment]) -> Metadata:
    return dataclasses.replace(metadata, settings=replace(metadata.settings, environments=environments))


def all_locations(environment: Environment) -> list[Location]:
    locations = (environment.evidence, environment.quarantine, *environment.locations.values())
    return [location for location in dict.fromkeys(locations) if location]


def _evidence_location(environment: Environment, overrides: Overrides) -> Location:
    distinct = set(environment.locations.values())
    evidence = environment.evidence or environment.locations.get(DEFAULT) or (len(distinct) == 1 and distinct.pop())
    if evidence and evidence.lakehouse:
        return evidence
    if evidence or environment.locations:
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


def _with_overrides(environment: Environment, overrides: Overrides) -> Environment:
    """A workspace override keeps the lakehouses' names. A lakehouse override replaces all the lakehouses."""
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
