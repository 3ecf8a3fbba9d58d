"""`lakegate doctor`: try each thing that a run in Fabric needs, and say what is missing."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from uuid import uuid4

from msgspec.structs import replace

from lakegate.config.settings import Environment, Location
from lakegate.contracts import Metadata
from lakegate.contracts.names import name_parts
from lakegate.errors import LakegateError
from lakegate.events.missed_schedule import REMEDY, is_overdue
from lakegate.fabric.client.connection import Connection
from lakegate.fabric.client.environments import SparkEnvironment
from lakegate.fabric.client.items import Item
from lakegate.fabric.client.jobs import job_history, last_end
from lakegate.fabric.client.notebooks import read_notebook
from lakegate.fabric.client.schedules import find_schedule
from lakegate.fabric.client.tokens import FABRIC, STORAGE
from lakegate.fabric.deploy.dependencies import wheel_package
from lakegate.fabric.deploy.notebooks import RUNNER, bundled_notebook
from lakegate.fabric.deploy.schedule import describe_schedule, timing_of
from lakegate.fabric.job_spec import JobSpec
from lakegate.fabric.jobs.deployed_contracts import DEPLOYMENT_PROPERTY
from lakegate.fabric.jobs.stored_tables import resolver_of
from lakegate.fabric.target import DEPLOY_FIRST, FabricTarget, all_locations, item_of, resolve_target
from lakegate.lakehouse.locations import is_url, onelake_url, root_of
from lakegate.results import CheckResult, Status
from lakegate.version import __version__
from lakegate.wording import counted

_DEPLOY_AGAIN = "Run `lakegate deploy`."
_StepResult = tuple[Status, str]


def diagnose(
    connect: Callable[[], Connection], metadata: Metadata, env: str | None, environment: Environment
) -> Iterator[CheckResult]:
    """Yield one result for each step. A step that depends on a failed one is skipped."""
    try:
        connection = connect()
        for resource in (FABRIC, STORAGE):
            connection.tokens.get(resource)
    except LakegateError as error:
        yield CheckResult(name="sign-in", status=Status.FAILED, message=str(error))
        yield from _skipped("workspace", "lakehouse", *_STEPS, after="sign-in")
        return
    message = f"Tokens for Fabric and OneLake, by {connection.tokens.method}."
    yield CheckResult(name="sign-in", status=Status.PASSED, message=message)

    in_fabric = dict.fromkeys(replace(each, schema=None) for each in all_locations(environment))
    places = [_try("workspace", partial(_workspace, connection, environment.fabric.workspace or ""))]
    places += [_try("lakehouse", partial(_lakehouse, connection, each)) for each in in_fabric if each.item]
    yield from places
    if missing := next((place for place in places if place.status.blocks), None):
        yield from _skipped(*_STEPS, after=missing.name)
        return
    target = resolve_target(connection.resolver, env, environment)
    for name, step in _STEPS.items():
        yield _try(name, partial(step, connection, target, metadata))


def _try(name: str, step: Callable[[], _StepResult]) -> CheckResult:
    try:
        status, message = step()
    except LakegateError as error:
        status, message = Status.FAILED, str(error)
    return CheckResult(name=name, status=status, message=message)


def _skipped(*names: str, after: str) -> list[CheckResult]:
    return [CheckResult(name=name, status=Status.SKIPPED, message=f"Needs the {after} first.") for name in names]


def _workspace(connection: Connection, name: str) -> _StepResult:
    workspace = connection.resolver.workspace(name)
    if not workspace.capacity_id:
        return (
            Status.FAILED,
            f"{workspace.display_name} is on no Fabric capacity. Assign one in the workspace's settings.",
        )
    return Status.PASSED, f"{workspace.display_name} ({workspace.id})."


def _lakehouse(connection: Connection, location: Location) -> _StepResult:
    item = item_of(connection.resolver, location)
    # A Viewer sees a lakehouse in the list, but not its files.
    next(connection.onelake.entries(f"{onelake_url(item.workspace_id, item.id)}/Tables"), None)
    return Status.PASSED, f"{item.display_name} in {connection.resolver.workspace(item.workspace_id).display_name}."


def _tables(connection: Connection, target: FabricTarget, metadata: Metadata) -> _StepResult:
    resolver, problems = resolver_of(connection.onelake, metadata, target.environment), []
    flat = [each for each in all_locations(target.environment) if each.lakehouse and not _has_schemas(connection, each)]
    flat_folders = tuple(f"{root_of(each, metadata.project)}/Tables/" for each in flat)
    for table in sorted(metadata.governed):
        try:
            address = resolver.address(table)
        except LakegateError as error:
            problems.append(str(error))
            continue
        folders = str(address).partition("/Tables/")[2]
        if str(address).startswith(flat_folders) and "/" in folders:
            problems.append(
                f"{table} means Tables/{folders} in a lakehouse without schemas, where Fabric lists no such table. "
                f"Give it a location called {name_parts(table)[0]}, with no `schema`."
            )
        elif address.is_read_only and not resolver.names_quarantine:
            problems.append(f"{table} can only be read, so its bad rows need a lakehouse. Name one with `quarantine:`.")
    if problems:
        return Status.WARNED, f"Something is wrong for {counted(len(problems), 'governed table')}. {problems[0]}"
    if unused := next((each for each in flat if each.schema), None):
        return (
            Status.WARNED,
            f"{item_of(connection.resolver, unused).display_name} has no schemas. Remove its `schema`.",
        )
    return Status.PASSED, "Each governed table has a lakehouse."


def _has_schemas(connection: Connection, location: Location) -> bool:
    lakehouse = connection.api.get(item_of(connection.resolver, location).typed_path, dict)
    return bool((lakehouse.get("properties") or {}).get("defaultSchema"))


def _onelake(connection: Connection, target: FabricTarget, _: Metadata) -> _StepResult:
    url, probe = target.shared_folder.payload(f"doctor-{uuid4()}"), b"{}"
    connection.onelake.write(url, probe)
    read_back = connection.onelake.read(url)
    connection.onelake.delete(url)
    if read_back != probe:
        return Status.FAILED, f"A file written to {target.lakehouse.display_name} did not read back the same."
    return Status.PASSED, f"Wrote, read and deleted a file in {target.lakehouse.display_name}."


def _environment(connection: Connection, target: FabricTarget, _: Metadata) -> _StepResult:
    name = target.settings.environment
    item = connection.resolver.item(target.workspace.id, "Environment", name, DEPLOY_FIRST)
    environment = SparkEnvironment(connection.api, item)
    state, compute = environment.publish_state(), environment.compute()
    wheels = [
        each.name for each in environment.libraries() if wheel_package(each.name) == "lakegate" and "-" in each.name
    ]
    if not wheels:
        return Status.FAILED, f"{name} has no published Lakegate wheel. {_DEPLOY_AGAIN}"
    if compute.properties.get(DEPLOYMENT_PROPERTY) != target.shared_folder.deployment(target.env):
        return Status.FAILED, f"{name} does not point to the contracts of this environment. {_DEPLOY_AGAIN}"
    if state != "Success":
        return Status.WARNED, f"The state of {name}'s last publish is {state}. Jobs use the one before."
    if [wheel.split("-")[1] for wheel in wheels] != [__version__]:
        return Status.WARNED, f"{name} has {', '.join(wheels)}, and this is Lakegate {__version__}. {_DEPLOY_AGAIN}"
    return Status.PASSED, f"{name} has Lakegate {__version__} on Runtime {compute.runtime_version}."


def _notebook(connection: Connection, target: FabricTarget, _: Metadata) -> _StepResult:
    runner = _runner(connection, target)
    source = read_notebook(connection.api, runner)
    environment = connection.resolver.find(target.workspace.id, "Environment", target.settings.environment)
    if environment is None or source.attached_ids[0] != environment.id:
        return Status.FAILED, f"{runner.display_name} is not attached to {target.settings.environment}. {_DEPLOY_AGAIN}"
    if source.code != bundled_notebook(RUNNER).code:
        return Status.WARNED, f"{runner.display_name} differs from this version's. {_DEPLOY_AGAIN}"
    return Status.PASSED, f"{runner.display_name}, attached to {environment.display_name}."


def _contracts(connection: Connection, target: FabricTarget, metadata: Metadata) -> _StepResult:
    url = target.shared_folder.deployment(target.env)
    if connection.onelake.read(url) is None:
        return Status.FAILED, f"None are deployed.{DEPLOY_FIRST}"
    deployed = JobSpec.read(connection.onelake, url).metadata(connection.onelake).payload
    which = f"{deployed.hash[:12]}{f' from commit {deployed.commit}' if deployed.commit else ''}"
    if deployed.hash != metadata.payload.hash:
        return Status.WARNED, f"The deployed ones, {which}, differ from those in {metadata.payload.folder}."
    return Status.PASSED, f"{which}, the same as in {metadata.payload.folder}."


def _schedule(connection: Connection, target: FabricTarget, _: Metadata) -> _StepResult:
    if (wanted := target.environment.schedule) is None:
        return Status.SKIPPED, "lakegate.yml has none."
    runner = _runner(connection, target)
    existing = find_schedule(connection.api, runner)
    if existing is None or not existing.has_timing(timing_of(wanted)) or existing.enabled != wanted.enabled:
        return (
            Status.FAILED,
            f"It should be {describe_schedule(wanted)}, but is missing, off or different. {_DEPLOY_AGAIN}",
        )
    last_run = last_end(job for job in job_history(connection.api, runner) if job.invoke_type == "Scheduled")
    if wanted.enabled and last_run and is_overdue(wanted, last_run, datetime.now(UTC)):
        return Status.WARNED, f"It is on, but has not run since {last_run:%Y-%m-%d %H:%M} UTC. {REMEDY}"
    return Status.PASSED, f"Runs {describe_schedule(wanted)}."


def _sinks(_: Connection, target: FabricTarget, __: Metadata) -> _StepResult:
    events = target.environment.events
    if not events.is_in_use:
        return Status.SKIPPED, "lakegate.yml sends no events."
    for name in events.sinks_in_use:
        sink = events.sinks[name]
        if variable := next((each for each in sink.secrets if not each.vault), None):
            return Status.WARNED, f"{name} needs {variable}, which a job in Fabric lacks. Use keyvault:VAULT/NAME."
        if sink.file and not is_url(sink.file) and not sink.file.startswith("/lakehouse/"):
            return Status.WARNED, f"{name} is a local file, which ends with a job in Fabric. Use an abfss URL."
    return Status.PASSED, "None depends on this machine. `lakegate events test` tries them."


def _runner(connection: Connection, target: FabricTarget) -> Item:
    return connection.resolver.item(target.workspace.id, "Notebook", target.settings.notebook, DEPLOY_FIRST)


_STEPS = {
    "tables": _tables,
    "onelake": _onelake,
    "environment": _environment,
    "notebook": _notebook,
    "contracts": _contracts,
    "schedule": _schedule,
    "sinks": _sinks,
}
