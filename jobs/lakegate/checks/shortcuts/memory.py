"""What a table's last check measured, kept in a file beside the evidence.

It holds counts, times and hashes, and no cell value. It may be deleted at any time: the next check then reads more.
"""

import gzip
from contextlib import suppress
from decimal import Decimal
from typing import Any

from msgspec import Struct, json

from lakegate.digest import digest
from lakegate.lakehouse.lakehouse import Lakehouse


class Tally(Struct, array_like=True, frozen=True):
    """What was found in some files, which stays true for as long as they are all in the table."""

    files: frozenset[str]
    value: Any


class Memory(Struct, frozen=True):
    context: str = ""
    """All but the rows that the answers rest on."""
    identity: str = ""
    """The version that was measured."""
    files: frozenset[str] = frozenset()
    answers: dict[str, list[Tally]] = {}
    """Each covers every one of `files`. In those that no tally names, there was nothing to find."""
    copied: str | None = None
    """Names the failed rules and the quarantine, if that held all their bad rows."""


class MemoryFile:
    def __init__(self, lakehouse: Lakehouse, table: str) -> None:
        self._files = lakehouse.files
        self._url = f"{lakehouse.own_folder('measurements')}/{digest(table)}.json.gz"

    def read(self, context: str) -> Memory:
        with suppress(Exception):
            memory = json.decode(gzip.decompress(self._files.read(self._url) or b""), type=Memory)
            if memory.context == context:
                return memory
        return Memory()

    def write(self, memory: Memory) -> None:
        with suppress(Exception):
            self._files.write(self._url, gzip.compress(json.encode(memory), compresslevel=1))


def is_storable(value: Any) -> bool:
    """Only numbers are: anything else that a query gives may be a cell's value."""
    if isinstance(value, tuple):
        return all(map(is_storable, value))
    return value is None or (isinstance(value, int | float | Decimal) and Decimal(value).is_finite())


def restored(stored: Any) -> Any:
    """JSON has made lists of tuples, and text of decimals."""
    if isinstance(stored, list):
        return tuple(map(restored, stored))
    return Decimal(stored) if isinstance(stored, str) else stored
