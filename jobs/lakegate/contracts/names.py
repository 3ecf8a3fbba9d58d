"""Logical table names: `silver.orders`, or a folder such as `Files/exports/trips`."""

import re

from lakegate.errors import UsageError

_PART = r"`([^`]+)`|([^.`]+)"
_DOTTED = re.compile(rf"(?:{_PART})(?:\.(?:{_PART}))*")
_FORBIDDEN = re.compile(r"""[\x00-\x1f"'#%+:?/\\]""")
MAX_NAME_LENGTH = 1000


def is_folder(name: str) -> bool:
    return name.startswith("Files/")


def name_parts(name: str) -> list[str]:
    """Split on the dots that are outside backticks."""
    return [(quoted or bare).strip() for quoted, bare in re.findall(_PART, name)]


def join_parts(parts: list[str]) -> str:
    return ".".join(f"`{part}`" if "." in part else part for part in parts)


def table_name(text: str) -> str:
    """Returns the canonical form of a name: tables in lower case, folders as written. Raises ValueError."""
    text = text.strip()
    if len(text) > MAX_NAME_LENGTH:
        raise ValueError(f"a table name may have at most {MAX_NAME_LENGTH:,} characters")
    top, *folders = re.split(r"[/\\]+", re.sub(r"^[/\\]+|[\s/\\]+$", "", text))
    if top.lower() == "files" and folders:
        if ".." in folders or re.search(r"[\x00-\x1f]", text):
            raise ValueError(f"{text!r} is not a folder inside Files/")
        return "/".join(["Files", *folders])
    parts = name_parts(text.lower())
    if not _DOTTED.fullmatch(text) or _FORBIDDEN.search(text) or not all(part.strip(".") for part in parts):
        raise ValueError(f"{text!r} is not a table name such as silver.orders, or a folder such as Files/exports")
    return join_parts(parts)


def named_table(text: str) -> str:
    """Does what `table_name` does for a name given as an argument, and raises `UsageError` instead."""
    try:
        return table_name(text)
    except ValueError as error:
        raise UsageError(f"{error}.") from None
