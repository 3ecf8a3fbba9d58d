"""Recognises the spare copies of an item that people leave in a repository."""

import re

from lakegate.scanner.items.model import ItemFile

_SUFFIX = re.compile(r"(?:[ _.-]+(?:copy|old|backup|bak))+[ _(]*\d*\)?|\s*\(\d+\)")


def is_copy_of(item: ItemFile, original: ItemFile) -> bool:
    """Whether it is named like `load Copy` or `load_old`, or is a loose file with a workspace item's name."""
    name, stem = item.name.lower(), original.name.lower()
    if name == stem:
        return item.folder is None and original.folder is not None
    return name.startswith(stem) and _SUFFIX.fullmatch(name, len(stem)) is not None
