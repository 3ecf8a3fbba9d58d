"""Deploys the Environment: the wheel, its dependencies and the URL of the job spec. Other libraries are kept."""

from dataclasses import dataclass

from lakegate.config.settings import Runtime
from lakegate.contracts import Metadata
from lakegate.errors import UsageError
from lakegate.fabric.client.connection import Connection
from lakegate.fabric.client.environments import Compute, Library, SparkEnvironment
from lakegate.fabric.client.items import Item
from lakegate.fabric.deploy.changes import Changes
from lakegate.fabric.deploy.dependencies import download_packages, needed_packages, package_name, wheel_package
from lakegate.fabric.deploy.wheel import Wheel
from lakegate.fabric.jobs.deployed_contracts import DEPLOYMENT_PROPERTY
from lakegate.fabric.target import FabricTarget
from lakegate.wording import listed

DIGEST_PROPERTY = "spark.lakegate.wheel"
"""Fabric lists a library's name and no more, so this tells two builds of one version apart."""


@dataclass(frozen=True)
class _DesiredEnvironment:
    runtime: Runtime
    wheels: list[Wheel]
    packages: dict[str, str]
    properties: dict[str, str]

    @property
    def libraries(self) -> set[tuple[str, str | None]]:
        return {*((wheel.file_name, None) for wheel in self.wheels), *self.packages.items()}

    def managed(self, libraries: list[Library]) -> dict[tuple[str, str | None], Library]:
        """The libraries that are some version of a wanted package, whether uploaded or from the index."""
        names = {*self.packages, *(wheel_package(wheel.file_name) for wheel in self.wheels)}
        uploaded = [each for each in libraries if each.library_type == "Custom" and each.name.endswith(".whl")]
        from_index = [each for each in libraries if each.library_type == "External"]
        return {
            **{(each.name, None): each for each in uploaded if wheel_package(each.name) in names},
            **{
                (package_name(each.name), each.version): each for each in from_index if package_name(each.name) in names
            },
        }

    def is_in(self, compute: Compute) -> bool:
        return compute.runtime_version == self.runtime and self.properties.items() <= compute.properties.items()

    def has_libraries_in(self, environment: SparkEnvironment) -> bool:
        # After a publish that failed part of the way, the digest may not be that of the published wheel.
        return (
            environment.publish_state() == "Success" and self.managed(environment.libraries()).keys() == self.libraries
        )


def deploy_environment(
    connection: Connection,
    target: FabricTarget,
    metadata: Metadata,
    wheel: Wheel,
    changes: Changes,
    upload_dependencies: bool,
) -> Item | None:
    """Return the Environment, or None in a dry run that would have created it."""
    name = target.settings.environment
    item = connection.resolver.find(target.workspace.id, "Environment", name)
    environment = SparkEnvironment(connection.api, item) if item else None
    if environment and not changes.dry_run:
        environment.wait_while_publishing(changes.progress)
    published = environment.compute() if environment else Compute()

    runtime = _runtime(target, published)
    packages = needed_packages(metadata, runtime)
    wanted = _DesiredEnvironment(
        runtime,
        wheels=[wheel, *(download_packages(packages, runtime) if upload_dependencies else ())],
        packages={} if upload_dependencies else packages,
        properties={DEPLOYMENT_PROPERTY: target.shared_folder.deployment(target.env), DIGEST_PROPERTY: wheel.digest},
    )
    if environment and wanted.is_in(published) and wanted.has_libraries_in(environment):
        return item

    if item is None and changes.make(f"Create the Environment {name}"):
        item = connection.resolver.create(target.workspace.id, "Environment", name, description="Holds Lakegate.")
        environment = SparkEnvironment(connection.api, item)
    _stage(environment, wanted, changes)
    if changes.make(f"Publish the Environment {name}, which takes minutes") and environment:
        environment.publish(changes.progress)
    return item


def _runtime(target: FabricTarget, published: Compute) -> Runtime:
    runtime = target.settings.runtime or published.runtime_version or Runtime.V2_0
    if runtime not in list(Runtime):
        raise UsageError(
            f"The Environment {target.settings.environment} has Runtime {runtime}, and Lakegate supports "
            f"{listed(Runtime)}. Choose one with `fabric: {{runtime: ...}}` in lakegate.yml."
        )
    return Runtime(runtime)


def _stage(environment: SparkEnvironment | None, wanted: _DesiredEnvironment, changes: Changes) -> None:
    staged = wanted.managed(environment.libraries(staged=True)) if environment else {}
    lakegate = wanted.wheels[0]
    for key, library in list(staged.items()):
        if key not in wanted.libraries or library.name == lakegate.file_name:
            del staged[key]
            if changes.make(f"Remove the old {' '.join(filter(None, key))}") and environment:
                environment.remove(library)
    for wheel in wanted.wheels:
        if (wheel.file_name, None) not in staged and changes.make(f"Upload {wheel.file_name}") and environment:
            environment.upload(wheel.file_name, wheel.content)
    missing = [f"{name}=={version}" for name, version in wanted.packages.items() if (name, version) not in staged]
    if missing and changes.make(f"Add {listed(missing)} from the package index") and environment:
        environment.add_packages(missing)
    is_set = environment and wanted.is_in(environment.compute(staged=True))
    if not is_set and changes.make(f"Set Runtime {wanted.runtime} and Lakegate's Spark properties") and environment:
        environment.configure(wanted.runtime, wanted.properties)
