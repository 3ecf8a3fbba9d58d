"""The declared lineage graph, and the scope of tables that it adds to the affected ones."""

from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from typing import Literal, NamedTuple

from lakegate.graphs import breadth_first


class ScopeMode(StrEnum):
    AFFECTED_ONLY = "affected_only"
    UPSTREAM = "upstream"
    DOWNSTREAM = "downstream"
    FULL_LINEAGE = "full_lineage"


class ScopeReason(NamedTuple):
    """Why a table is in scope: it is directly upstream or downstream of `via`, or was affected itself."""

    direction: Literal["affected", "upstream", "downstream"]
    via: str | None = None


class Lineage:
    def __init__(self, downstream: Mapping[str, Iterable[str]]) -> None:
        self.downstream = {table: list(dict.fromkeys(children)) for table, children in downstream.items()}
        self.upstream: dict[str, list[str]] = {}
        for table, children in self.downstream.items():
            for child in children:
                self.upstream.setdefault(child, []).append(table)

    def scope(self, affected: Collection[str], mode: ScopeMode, governed: Collection[str]) -> dict[str, ScopeReason]:
        """Returns the affected tables, and their ancestors or descendants up to the first ungoverned table."""
        scope = dict.fromkeys(affected, ScopeReason("affected"))
        if mode in (ScopeMode.DOWNSTREAM, ScopeMode.FULL_LINEAGE):
            for table, via in _walk(affected, self.downstream, governed).items():
                scope.setdefault(table, ScopeReason("downstream", via))
        if mode in (ScopeMode.UPSTREAM, ScopeMode.FULL_LINEAGE):
            for table, via in _walk(affected, self.upstream, governed).items():
                scope.setdefault(table, ScopeReason("upstream", via))
        return scope

    def cycle(self) -> list[str] | None:
        """Returns one cycle in the direction of the data, with its first table repeated at the end."""
        try:
            TopologicalSorter(self.upstream).prepare()
        except CycleError as error:
            tables = error.args[1][:-1]
            first = tables.index(min(tables))
            return [*tables[first:], *tables[: first + 1]]
        return None


def _walk(starts: Iterable[str], edges: Mapping[str, list[str]], governed: Collection[str]) -> dict[str, str]:
    return breadth_first(starts, lambda table: (each for each in edges.get(table, ()) if each in governed))
