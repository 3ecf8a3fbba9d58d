"""Lays out the lineage around one table in columns, so that data flows from left to right."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from lakegate.contracts.lineage import Lineage
from lakegate.graphs import breadth_first

MOST_EACH_WAY = 10
MOST_STEPS = 3
_BOX_HEIGHT = 46
_LANE_HEIGHT = 4
_ROW_GAP = 12
_COLUMN_GAP = 44
_MARGIN = 4
_PADDING = 24
_LETTER_WIDTH = 7.3
_LABEL_LENGTHS = range(15, 33)

_Edge = tuple[str, str]
_Slot = str | tuple[_Edge, int]
"""A table, or the lane in which an edge crosses a column."""


class Box(NamedTuple):
    table: str
    label: str
    x: float
    y: float
    width: float
    height: float = _BOX_HEIGHT


class Arrow(NamedTuple):
    source: str
    target: str
    path: str


class Drawing(NamedTuple):
    width: float
    height: float
    boxes: list[Box]
    arrows: list[Arrow]
    left_out: int
    """Tables upstream or downstream that there was no room for."""


def draw_lineage(table: str, lineage: Lineage, urgency: Callable[[str], int] = lambda _: 0) -> Drawing:
    """If not all tables fit, the nearest are kept, and among those the ones with the lowest `urgency`."""
    above, all_above = _nearest(table, lineage.upstream, urgency)
    below, all_below = _nearest(table, lineage.downstream, urgency)
    tables = list(dict.fromkeys([table, *above, *below]))
    edges = [(source, target) for source in tables for target in tables if target in lineage.downstream.get(source, ())]
    edges, column_of = _in_columns(tables, edges)
    routes: dict[_Edge, list[_Slot]] = {
        edge: [edge[0], *((edge, column) for column in range(column_of[edge[0]] + 1, column_of[edge[1]])), edge[1]]
        for edge in edges
    }
    columns = _ordered_columns(column_of, routes.values())
    widths = [max(_width(slot) for slot in column) for column in columns]
    heights = [sum(_height(slot) + _ROW_GAP for slot in column) - _ROW_GAP for column in columns]

    # The left end, right end and middle height of each slot.
    positions: dict[_Slot, tuple[float, float, float]] = {}
    left: float = _MARGIN
    for column, width, height in zip(columns, widths, heights, strict=True):
        top = _MARGIN + (max(heights) - height) / 2
        for slot in column:
            positions[slot] = left, left + width, top + _height(slot) / 2
            top += _height(slot) + _ROW_GAP
        left += width + _COLUMN_GAP
    return Drawing(
        width=left - _COLUMN_GAP + _MARGIN,
        height=max(heights) + 2 * _MARGIN,
        boxes=[
            Box(slot, _label(slot), start, middle - _BOX_HEIGHT / 2, end - start)
            for slot, (start, end, middle) in positions.items()
            if isinstance(slot, str)
        ],
        arrows=[Arrow(*edge, _path([positions[slot] for slot in route])) for edge, route in routes.items()],
        left_out=len((all_above | all_below) - set(tables)),
    )


def _nearest(table: str, edges: dict[str, list[str]], urgency: Callable[[str], int]) -> tuple[list[str], set[str]]:
    """Returns the tables to draw in one direction, and all the tables that lie in that direction."""
    distance = {table: 0}
    for name, via in breadth_first([table], lambda each: edges.get(each, ())).items():
        distance[name] = distance[via] + 1
    ranked = sorted((steps, urgency(name), name) for name, steps in distance.items() if 0 < steps <= MOST_STEPS)
    return [name for *_, name in ranked[:MOST_EACH_WAY]], set(distance)


def _in_columns(tables: list[str], edges: list[_Edge]) -> tuple[list[_Edge], dict[str, int]]:
    """Drops one edge of each cycle, and gives each table a column to the right of all its sources."""
    while True:
        sources = {table: [source for source, target in edges if target == table] for table in tables}
        try:
            order = list(TopologicalSorter(sources).static_order())
            break
        except CycleError as error:
            edges = [edge for edge in edges if edge != tuple(error.args[1][-2:])]
    column_of: dict[str, int] = {}
    for table in order:
        column_of[table] = max((column_of[source] + 1 for source in sources[table]), default=0)
    # Tables move up to what they feed, which keeps the arrows short.
    for table in reversed(order):
        column_of[table] = min((column_of[to] - 1 for source, to in edges if source == table), default=column_of[table])
    return edges, column_of


def _ordered_columns(column_of: dict[str, int], routes: Iterable[list[_Slot]]) -> list[list[_Slot]]:
    """Reduces crossings by moving each slot to the mean height of its neighbours (the barycentre method)."""
    columns: list[list[_Slot]] = [[] for _ in range(max(column_of.values()) + 1)]
    for table in sorted(column_of):
        columns[column_of[table]].append(table)
    neighbours: defaultdict[_Slot, set[_Slot]] = defaultdict(set)
    for route in routes:
        for one, other in pairwise(route):
            neighbours[one].add(other)
            neighbours[other].add(one)
            if not isinstance(other, str):
                columns[other[1]].append(other)
    for sweep in (columns, columns[::-1], columns):
        for settled, column in pairwise(sweep):
            pull = {
                slot: fmean([row for row, each in enumerate(settled) if each in neighbours[slot]] or [own_row])
                for own_row, slot in enumerate(column)
            }
            column.sort(key=pull.__getitem__)
    return columns


def _path(positions: list[tuple[float, float, float]]) -> str:
    steps = []
    for (_, start, from_y), (end, _, to_y) in pairwise(positions):
        bend = (start + end) / 2
        steps.append(f"{start:g} {from_y:g}C{bend:g} {from_y:g} {bend:g} {to_y:g} {end:g} {to_y:g}")
    return "M" + "L".join(steps)


def _label(table: str) -> str:
    """Shortens a long name at its start, since the end is what tells it from its neighbours."""
    longest = _LABEL_LENGTHS[-1]
    return table if len(table) <= longest else f"…{table[1 - longest :]}"


def _width(slot: _Slot) -> int:
    letters = len(_label(slot)) if isinstance(slot, str) else 0
    return round(max(letters, _LABEL_LENGTHS[0]) * _LETTER_WIDTH) + _PADDING


def _height(slot: _Slot) -> int:
    return _BOX_HEIGHT if isinstance(slot, str) else _LANE_HEIGHT
