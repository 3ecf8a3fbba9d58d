"""The errors that Lakegate raises on purpose. Each message is written for a person, and holds no cell value."""

from importlib.util import find_spec


class LakegateError(Exception):
    """Something could not be done. The message says why, and what to do about it."""

    exit_code = 3


class UsageError(LakegateError, ValueError):
    """The call or the command line is wrong."""

    exit_code = 2


class TableNotFound(LakegateError):
    """No table has this name."""


class AmbiguousTable(LakegateError):
    """A name could mean two tables."""


class MissingExtra(LakegateError):
    """An optional dependency is not installed."""


def require_extra(extra: str, module: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise MissingExtra(f'{purpose} needs the "{extra}" extra: pip install "lakegate[{extra}]"')
