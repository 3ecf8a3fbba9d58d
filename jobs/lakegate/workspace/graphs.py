"""Walks without recursion, since a chain may be thousands of tables long. The graphs may have cycles."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)
Result = TypeVar("Result")


def reachable(starts: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """The starts, then all that they lead to, nearest first."""
    reached = list(dict.fromkeys(starts))
    seen = set(reached)
    for node in reached:
        for neighbour in neighbours(node):
            if neighbour not in seen:
                seen.add(neighbour)
                reached.append(neighbour)
    return reached


def parents_first(
    start: Node,
    parents: Callable[[Node], Iterable[Node]],
    work_out: Callable[[Node], Result],
    known: dict[Node, Result],
) -> Result:
    """Fills `known` as far as `start`. In a cycle, one node is worked out while a parent is still missing from it."""
    pending, entered = [start], set()
    while start not in known:
        node = pending[-1]
        if node not in entered:
            entered.add(node)
            pending += (parent for parent in parents(node) if parent not in known and parent not in entered)
        elif pending.pop() not in known:
            known[node] = work_out(node)
    return known[start]
