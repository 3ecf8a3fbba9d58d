"""One page of a long list."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from lakegate.server.dashboard.routing import Fields

PAGE_SIZE = 100

Item = TypeVar("Item")


class Page(Generic[Item]):
    """A number that is past the end gives the last page, since lists shrink while a page is open."""

    def __init__(self, items: Sequence[Item], fields: Fields) -> None:
        self.number = min(_wanted(fields), max(len(items) - 1, 0) // PAGE_SIZE + 1)
        self.first = (self.number - 1) * PAGE_SIZE + 1
        self.items = items[self.first - 1 : self.number * PAGE_SIZE]
        self.has_next = len(items) > self.number * PAGE_SIZE


def items_needed(fields: Fields) -> int:
    """Enough for the wanted page, and one more to tell whether another follows."""
    return _wanted(fields) * PAGE_SIZE + 1


def _wanted(fields: Fields) -> int:
    text = fields.get("page", "")
    return max(int(text), 1) if text.isdecimal() and len(text) < 8 else 1
