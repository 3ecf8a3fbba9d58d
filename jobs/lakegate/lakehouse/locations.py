"""Which lakehouses a call works on: from `lakehouse=`, or from an environment in `lakegate.yml`."""

import os
import re
from pathlib import Path

from lakegate.config.settings import Environment, Location
from lakegate.contracts import Metadata
from lakegate.errors import UsageError
from lakegate.guids import is_guid
from lakegate.wording import did_you_mean, listed

DEFAULT = "default"
_SUFFIXES = {"lakehouse": ".Lakehouse", "warehouse": ".Warehouse", "mirrored_database": ".MountedRelationalDatabase"}
"""What follows an item's name in OneLake's URLs."""


def choose_environment(
    metadata: Metadata, env: str | Environment | None, lakehouse: str | Path | None
) -> tuple[str | None, Environment]:
    """The environment and its name. An empty one leaves every name to Spark's catalog."""
    if lakehouse is not None:
        if env is not None:
            raise UsageError("Give either a lakehouse or an environment, not both.")
        path = str(lakehouse) if is_url(str(lakehouse)) else str(Path(lakehouse).expanduser().resolve())
        return None, Environment(locations={DEFAULT: Location(path=path)})
    if isinstance(env, Environment):
        return None, env
    known = {name.lower(): name for name in metadata.settings.environments}
    wanted = env or os.environ.get("LAKEGATE_ENV") or (next(iter(known)) if len(known) == 1 else None)
    if wanted is None:
        if known:
            raise UsageError(f"Choose {listed(known.values(), 'or')} with --env, env= or LAKEGATE_ENV.")
        return None, Environment()
    if wanted.lower() not in known:
        advice = did_you_mean(wanted, known.values()) or f" It has {listed(known.values()) or 'none'}."
        raise UsageError(f"lakegate.yml has no environment called {wanted}.{advice}")
    name = known[wanted.lower()]
    return name, metadata.settings.environments[name]


def is_url(path: str) -> bool:
    return re.match(r"\w{2,}:/", path) is not None


def local_or_url(url: str) -> str:
    """A location as Hadoop spells it, in the form that `root_of` gives."""
    return re.sub(r"^file:/+(?=[A-Za-z]:)|^file:/*(?=/)", "", url).rstrip("/")


def path_in(url: str) -> str:
    """Without the scheme and the host. Nothing in it is escaped, so `#` and `?` are part of the path."""
    return re.sub(r"^\w{2,}:(//[^/]*)?", "", url)


def root_of(location: Location, project: Path) -> str:
    """The folder or URL that holds `Tables/` and `Files/`. A relative path starts beside the contracts folder."""
    if location.path is None:
        return onelake_url(location.workspace or "", location.item or "", _SUFFIXES[location.item_key])
    if is_url(location.path):
        return location.path.rstrip("/")
    return (project / Path(location.path.replace("\\", "/")).expanduser()).resolve().as_posix()


def onelake_url(workspace: str, item: str, suffix: str = _SUFFIXES["lakehouse"]) -> str:
    by_id = is_guid(workspace)
    if by_id != is_guid(item) or not re.fullmatch(r"[\w.-]+", workspace + item):
        raise UsageError(
            f"Spark cannot reach {item} in {workspace} by these names. "
            "Give the ids of both, or names without spaces or special characters."
        )
    return f"abfss://{workspace}@onelake.dfs.fabric.microsoft.com/{item}{'' if by_id else suffix}"


def is_in_onelake(url: str) -> bool:
    return re.match(r"abfss://[^/]+\.fabric\.microsoft\.com/", url) is not None


def item_name(location: Location, project: Path) -> str:
    """The name that a table's name may start with, in lower case."""
    name = location.name or location.item or root_of(location, project).rpartition("/")[2]
    return name.lower().removesuffix(".lakehouse")
