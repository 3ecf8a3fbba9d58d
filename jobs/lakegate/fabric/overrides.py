"""Pointing one run at someone's own workspace, within the allow-lists that the pipeline's owner has set."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from lakegate.config.allow_lists import descriptions_may_override, violated_allow_list
from lakegate.errors import UsageError
from lakegate.guids import is_guid
from lakegate.results.gate_output import OVERRIDE_KEYS


@dataclass(frozen=True)
class Overrides:
    notebook_workspace_id: str | None = None
    lakehouse_workspace_id: str | None = None
    lakehouse_id: str | None = None
    """It needs no allow-list of its own, because it is looked up only in the lakehouse's workspace."""


NO_OVERRIDES = Overrides()


def allowed_overrides(
    flags: Mapping[str, str | None], described: Mapping[str, str], progress: Callable[[str], None]
) -> Overrides:
    """Flags win over the pull request's description. A refused one is an error: ignoring it would check other data."""
    if described and not descriptions_may_override(os.environ):
        progress("The pull request's workspace overrides are ignored, since ENABLE_PR_RUNTIME_OVERRIDES is false.")
        described = {}
    chosen = {}
    for key in OVERRIDE_KEYS:
        if value := (flags.get(key) or described.get(key) or "").strip().lower():
            source = f"--{key.replace('_', '-')}" if flags.get(key) else f"The pull request's {key}"
            if not is_guid(value):
                raise UsageError(f"{source} must be an id, of the form 00000000-0000-0000-0000-000000000000.")
            if allow_list := violated_allow_list(key, value, os.environ):
                raise UsageError(f"{source} is {value}, which is not in {allow_list}.")
            chosen[key] = value
    return Overrides(**chosen)
