"""The metrics of a table's last check, cached in a file beside the evidence.

It holds counts, sums, times and hashes, and no cell value. It may be deleted: the next check then reads more.
"""

import gzip
from contextlib import suppress
from decimal import Decimal
from typing import Any

from msgspec import Struct, json

from lakegate.digest import digest
from lakegate.lakehouse.lakehouse import Lakehouse


class PartialMetric(Struct, array_like=True, frozen=True):
    """What was found in some files, which stays true for as long as they are all in the table."""

    files: frozenset[str]
    value: Any


class ParentVersion(Struct, frozen=True):
    """The version of the parent table against which a reference was checked."""

    identity: str
    version: int
    files: frozenset[str]


class MetricCache(Struct, frozen=True):
    context: str = ""
    """A digest of all that the metrics depend on, apart from the rows."""
    identity: str = ""
    version: int = -1
    """The version that was measured."""
    files: frozenset[str] = frozenset()
    metrics: dict[str, list[PartialMetric]] = {}
    """Each covers every one of `files`. A file that no part names had nothing to count."""
    parents: dict[str, ParentVersion] = {}
    """By the key of the reference's metric."""
    copied: str | None = None
    """Names the failed rules and the quarantine, if that held all their bad rows."""


class MetricCacheFile:
    def __init__(self, lakehouse: Lakehouse, table: str, for_publish: bool = False) -> None:
        """A publication computes only some metrics. It keeps them apart from a check's, but can start from those."""
        self._files = lakehouse.files
        stem = f"{lakehouse.own_folder('measurements')}/{digest(table)}"
        self._urls = [f"{stem}.publish.json.gz"] * for_publish + [f"{stem}.json.gz"]

    def read(self, context: str) -> MetricCache:
        for url in self._urls:
            with suppress(Exception):
                cache = json.decode(gzip.decompress(self._files.read(url) or b""), type=MetricCache)
                if cache.context == context:
                    return cache
        return MetricCache()

    def write(self, cache: MetricCache) -> None:
        with suppress(Exception):
            self._files.write(self._urls[0], gzip.compress(json.encode(cache), compresslevel=1))


def is_storable(value: Any) -> bool:
    """Only numbers are cached, since anything else that a query gives may be a cell's value."""
    if isinstance(value, tuple):
        return all(map(is_storable, value))
    return value is None or (isinstance(value, int | float | Decimal) and Decimal(value).is_finite())


def restored(stored: Any) -> Any:
    """JSON has made lists of tuples, and text of decimals."""
    if isinstance(stored, list):
        return tuple(map(restored, stored))
    return Decimal(stored) if isinstance(stored, str) else stored
