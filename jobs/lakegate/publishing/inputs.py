"""Combines a publication's inputs: those that `lake.read` pinned, those in its plan, and the declared ones."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from lakegate.contracts.names import table_name
from lakegate.results import Edge

Inputs = Mapping[str, int | None] | Iterable[str]


class InputTracker:
    """Remembers the versions that `lake.read` has pinned."""

    def __init__(self) -> None:
        self._pinned: set[Edge] = set()

    def add(self, edge: Edge) -> None:
        self._pinned.add(edge)

    def inputs(self, observed: list[Edge], declared: Inputs, upstream: Iterable[str]) -> list[Edge]:
        """One edge for each version of each source, from the most reliable of the ways in which it is known."""
        pinned = [edge for each in observed if (edge := replace(each, how="pinned")) in self._pinned]
        versions = dict(declared) if isinstance(declared, Mapping) else dict.fromkeys(_names(declared))
        said = [Edge(source=_logical(name), version=version, how="declared") for name, version in versions.items()]
        edges: dict[tuple[str, int | None], Edge] = {}
        for edge in (*pinned, *observed, *said, *(Edge(source=name, how="declared") for name in upstream)):
            edges.setdefault((edge.source, edge.version), edge)
        with_version = {source for source, version in edges if version is not None}
        return [edge for edge in edges.values() if edge.version is not None or edge.source not in with_version]


def _names(declared: Iterable[str]) -> Iterable[str]:
    return [declared] if isinstance(declared, str) else declared


def _logical(name: str) -> str:
    """An input may also be something outside the lakehouse, such as an API."""
    try:
        return table_name(name)
    except ValueError:
        return name
