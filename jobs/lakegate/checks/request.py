"""The options of a check, declared once for the command line, for suites and for jobs in Fabric."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from lakegate.contracts import Metadata, ScopeMode
from lakegate.errors import UsageError
from lakegate.results import Mode, ParentRun, Run
from lakegate.wording import did_you_mean, listed

if TYPE_CHECKING:
    from lakegate.lake import Lake


class CheckOptions(Struct, frozen=True, kw_only=True):
    """What to check, and how. Every field but `mode` and `env` is the argument of that name of `Lake.check`."""

    tables: tuple[str, ...] | None = None
    """None means every governed table."""
    scope: ScopeMode = ScopeMode.AFFECTED_ONLY
    mode: Mode = "soft"
    now: datetime | None = None
    full: bool = False
    quarantine: bool = True
    env: str | None = None
    trigger: str | None = None
    parent: ParentRun | None = None

    def options(self) -> dict[str, Any]:
        """The fields above, without those that a subclass adds."""
        return {name: getattr(self, name) for name in CheckOptions.__struct_fields__}

    def run_on(self, lake: Lake, parameters: Mapping[str, str] | None = None, **arguments: Any) -> Run:
        """Call `lake.check` with these options and `arguments`. `lake` must be connected to `env`."""
        options = self.options()
        del options["env"]
        recorded = {**(parameters or {}), "mode": options.pop("mode")}
        return lake.check(**options, parameters=recorded, **arguments)


class CheckRequest(CheckOptions, frozen=True, kw_only=True):
    """A check that the command line or a suite asks for, before it is known where it will run."""

    affected: tuple[str, ...] | None = None
    """The tables that were named or changed. They decide which check notebooks run."""
    run_id: str | None = None
    """None means a new id."""
    overrides: dict[str, str] = {}
    """The workspaces that a pull request's description asks for, not yet checked against the allow-lists."""

    def check(self, lake: Lake, progress: Callable[[str], None]) -> Run:
        return self.run_on(lake, run_id=self.run_id, progress=progress)


def select_tables(metadata: Metadata, tables: str | Iterable[str] | None, scope: ScopeMode | str) -> list[str]:
    """The tables that a run checks: the named ones and their scope, or every governed one."""
    try:
        mode = ScopeMode(scope.lower())
    except ValueError:
        raise UsageError(f"The scope is one of {listed(ScopeMode, 'or')}.{did_you_mean(scope, ScopeMode)}") from None
    governed = metadata.governed & metadata.contracts.keys()
    if tables is None:
        return sorted(governed)
    named = [metadata.contracted(name) for name in ([tables] if isinstance(tables, str) else tables)]
    return sorted(metadata.lineage.scope(named, mode, governed))
