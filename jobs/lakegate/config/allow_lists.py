"""The workspaces that a pull request may point its live checks at. The CI pipeline's owner sets these variables."""

from collections.abc import Mapping

_ALLOW_LISTS = {
    "notebook_workspace_id": "ALLOWED_NOTEBOOK_WORKSPACE_IDS",
    "lakehouse_workspace_id": "ALLOWED_LAKEHOUSE_WORKSPACE_IDS",
}


def descriptions_may_override(environment: Mapping[str, str]) -> bool:
    return environment.get("ENABLE_PR_RUNTIME_OVERRIDES", "").strip().lower() not in ("false", "no", "off", "0")


def violated_allow_list(key: str, guid: str, environment: Mapping[str, str]) -> str | None:
    """Returns the name of the allow-list that does not contain an override, or None if it is allowed."""
    if (variable := _ALLOW_LISTS.get(key)) is None:
        return None
    return None if guid in map(str.strip, environment.get(variable, "").lower().split(",")) else variable
