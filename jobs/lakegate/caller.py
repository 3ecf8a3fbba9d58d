"""Who, and which notebook, is calling."""

import getpass
import os
import sys
from contextlib import suppress


def notebook_context(key: str) -> str | None:
    """A value from the Fabric notebook's context, or None outside one. Fabric has imported `notebookutils` already."""
    with suppress(KeyError, AttributeError):
        return str(sys.modules["notebookutils"].runtime.context[key] or "") or None
    return None


def current_user() -> str:
    known = notebook_context("userName") or os.environ.get("GITHUB_ACTOR") or os.environ.get("BUILD_REQUESTEDFOR")
    with suppress(OSError, KeyError):
        return known or getpass.getuser()
    return "unknown"
