"""Runs a command's work on Spark: on this machine or, with --fabric, in the runner notebook."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial, wraps
from typing import TYPE_CHECKING, Any, TypeVar

from lakegate.cli.fabric_options import cancel_on_sigterm, connect_to_fabric, job_options, refuse_local_folder
from lakegate.cli.local import connect_locally, local_environment
from lakegate.cli.options import combine_options, env_option, lakehouse_option
from lakegate.cli.output import progress
from lakegate.config.settings import Environment

if TYPE_CHECKING:
    from lakegate.contracts import Metadata
    from lakegate.evidence.records import Records
    from lakegate.fabric.client.connection import Connection

Result = TypeVar("Result")


@dataclass(frozen=True)
class Executor:
    lakehouse: str | None
    env: str | None
    fabric: bool
    timeout: int
    sign_in: str | None
    overrides: Mapping[str, str] = field(default_factory=dict)
    """The workspaces that a pull request's description asks for, not yet checked against the allow-lists."""

    def run(
        self, metadata: Metadata, function: Callable[..., Result], result_type: type[Result], /, **arguments: Any
    ) -> Result:
        """Call a public method of `Lake`, or a function of `lakegate.commands`.

        The arguments travel as JSON, and the result comes back as `result_type`, so msgspec must be able to decode it.
        """
        if not self.fabric:
            return function(connect_locally(metadata, self.env, self.lakehouse), **arguments)

        from lakegate.fabric.job_spec import Call
        from lakegate.fabric.jobs.launch import call_in_fabric
        from lakegate.fabric.overrides import allowed_overrides
        from lakegate.fabric.target import fabric_environment, resolve_target

        name, environment = fabric_environment(metadata, self.env, allowed_overrides({}, self.overrides, progress))
        target = resolve_target(self.connection.resolver, name, environment)
        call = Call(function=function.__qualname__, arguments=arguments)
        cancel_on_sigterm()
        return call_in_fabric(
            self.connection, target, metadata, call, result_type, seconds=self.timeout, progress=progress
        )

    def environment(self, metadata: Metadata, env: str) -> tuple[str | None, Environment]:
        """A second environment and its name, in the form in which this executor's Spark can reach it."""
        if not self.fabric:
            return local_environment(metadata, env, None)

        from lakegate.fabric.target import by_ids, fabric_environment, relocated

        name, environment = fabric_environment(metadata, env)
        located = Environment(locations=environment.locations, evidence=environment.evidence)
        return name, relocated(located, partial(by_ids, self.connection.resolver))

    def records(self, metadata: Metadata) -> Records:
        """The evidence of the same environment, read without Spark."""
        from lakegate.evidence.access import open_records
        from lakegate.fabric.target import fabric_environment

        env = fabric_environment(metadata, self.env)[0] if self.fabric else self.env
        return open_records(metadata, env, self.lakehouse, lambda: self.connection)

    @cached_property
    def connection(self) -> Connection:
        return connect_to_fabric(self.sign_in)


def executor_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add --lakehouse, --env, --fabric, --timeout and --sign-in, which the command gets as one argument, `executor`."""

    @wraps(command)
    def with_executor(**options: Any) -> None:
        executor = Executor(*map(options.pop, ("lakehouse", "env", "fabric", "timeout", "sign_in")))
        refuse_local_folder(executor.fabric, executor.lakehouse)
        command(executor=executor, **options)

    return combine_options(lakehouse_option, env_option, job_options)(with_executor)
