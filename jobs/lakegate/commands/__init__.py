"""What a command does on Spark, as functions of a `Lake`, so that it can run on this machine or in Fabric.

A command may call any public method of `Lake`. The functions here are for work that takes more than one such call.
"""

from collections.abc import Callable, Sequence
from inspect import getmembers, isfunction, signature
from typing import Any

from msgspec import convert, to_builtins

from lakegate.commands.probes import probe
from lakegate.config.settings import Environment
from lakegate.errors import LakegateError
from lakegate.fabric.job_spec import DEPLOY_AGAIN, Call
from lakegate.fabric.target import with_environments
from lakegate.lake import Lake
from lakegate.publishing.commit_protocol import Assumption
from lakegate.publishing.replay_assignments import fix_from
from lakegate.results.diff import Diff, DiffIncomplete
from lakegate.results.receipt import Receipt


def replay(lake: Lake, table: str, assignments: Sequence[str], **options: Any) -> Receipt:
    """Replay held rows, after the SQL assignments of `--set`."""
    timezone = lake.metadata.contracts[lake.metadata.contracted(table)].timezone
    return lake.replay(table, fix_from(assignments, timezone) if assignments else None, **options)


def repair(lake: Lake, tables: Sequence[str], assume: Assumption | None) -> dict[str, dict[str, str]]:
    return {table: lake.repair(table, assume=assume) for table in tables}


def diff(lake: Lake, base: tuple[str, Any] | None, **options: Any) -> Diff:
    """`base` is an environment and its name. The client supplies it, as only the client can look up its items' ids."""
    other = None
    if base:
        name, environment = base[0], convert(to_builtins(base[1]), Environment)
        other = Lake(lake.spark, with_environments(lake.metadata, {name: environment}), environment, name)
    try:
        return lake.diff(base_env=other, **options)
    except DiffIncomplete as error:
        return error.diff


_FUNCTIONS: tuple[Callable[..., Any], ...] = (replay, repair, diff, probe)


def run_call(lake: Lake, call: Call) -> Any:
    """Run a call that a client has sent. It can name only this package's functions and `Lake`'s public methods."""
    methods: list[Callable[..., Any]] = [
        method for name, method in getmembers(Lake, isfunction) if not name.startswith("_")
    ]
    known = {function.__qualname__: function for function in (*methods, *_FUNCTIONS)}
    try:
        function = known[call.function]
        signature(function).bind(lake, **call.arguments)
    except (KeyError, TypeError):
        raise LakegateError(f"The Lakegate in Fabric cannot run this call of {call.function}. {DEPLOY_AGAIN}") from None
    return function(lake, **call.arguments)
