"""Graph traversals. None uses recursion, since a chain may be thousands of tables long, and all allow cycles."""

from collections.abc import Callable, Hashable, Iterable
from math import inf
from typing import TypeVar

N = TypeVar("N", bound=Hashable)
T = TypeVar("T")


def breadth_first(starts: Iterable[N], neighbours: Callable[[N], Iterable[N]], limit: float = inf) -> dict[N, N]:
    """Maps each node that the starts lead to, nearest first, to the node it was reached from. Starts are left out.

    No further node is expanded once `limit` nodes have been found.
    """
    queue = list(dict.fromkeys(starts))
    seen, reached_from = set(queue), dict[N, N]()
    for node in queue:
        if len(reached_from) >= limit:
            break
        for neighbour in neighbours(node):
            if neighbour not in seen:
                seen.add(neighbour)
                queue.append(neighbour)
                reached_from[neighbour] = node
    return reached_from


def reachable(starts: Iterable[N], neighbours: Callable[[N], Iterable[N]]) -> list[N]:
    """Returns the starts, and then every node that they lead to, nearest first."""
    starts = dict.fromkeys(starts)
    return [*starts, *breadth_first(starts, neighbours)]


def parents_first(start: N, parents: Callable[[N], Iterable[N]], compute: Callable[[N], T], cache: dict[N, T]) -> T:
    """Computes `start` after its ancestors, caching each. In a cycle, one node is computed before a parent."""
    pending, entered = [start], set()
    while start not in cache:
        node = pending[-1]
        if node not in entered:
            entered.add(node)
            pending += (parent for parent in parents(node) if parent not in cache and parent not in entered)
        elif pending.pop() not in cache:
            cache[node] = compute(node)
    return cache[start]
