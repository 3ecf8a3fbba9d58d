"""A cache of query results, each valid until the data that it was computed from changes."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar, cast

Result = TypeVar("Result")


class QueryCache:
    def __init__(self) -> None:
        self._locks: dict[Hashable, Lock] = {}
        self._results: dict[Hashable, tuple[object, Any]] = {}

    def get(self, key: Hashable, version: object, compute: Callable[[], Result]) -> Result:
        """Compute again if `version` has changed. Threads that ask for the same key wait for one result."""
        with self._locks.setdefault(key, Lock()):
            if key not in self._results or self._results[key][0] != version:
                self._results[key] = version, compute()
            return cast(Result, self._results[key][1])
