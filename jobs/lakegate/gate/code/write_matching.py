"""Matches each write of the changed code at the base with the same write at the head."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product

from lakegate.gate.code.traced_write import TracedWrite

_MOST_PAIRS = 10_000
"""Past this, the writes of one group are paired in their order."""
_LEAST_LIKENESS = 0.4


def _item(write: TracedWrite) -> Hashable:
    """Stays the same when the item is moved or renamed."""
    item = write.writer.item
    return (item.folder and item.folder.logical_id) or item.name


_GROUPINGS: tuple[Callable[[TracedWrite], Hashable], ...] = (
    lambda write: (write.table, write.writer.item.path),
    lambda write: (write.table, _item(write)),
    lambda write: write.table,
    lambda write: write.writer.item.path,
    _item,
)
"""What a write and its counterpart have in common, from the strongest evidence to the weakest."""


def match_writes(base: Sequence[TracedWrite], head: Sequence[TracedWrite]) -> dict[TracedWrite, TracedWrite]:
    """Maps writes of the base to their counterparts. One that was deleted is left out."""
    matched: dict[TracedWrite, TracedWrite] = {}
    for grouping in _GROUPINGS:
        groups: dict[Hashable, tuple[list[TracedWrite], list[TracedWrite]]] = defaultdict(lambda: ([], []))
        taken = {*matched, *matched.values()}
        for side, writes in enumerate((base, head)):
            for write in writes:
                if write not in taken:
                    kind = write.writer.write.kind
                    groups[grouping(write), kind.writes_rows or kind][side].append(write)
        for olds, news in groups.values():
            for old, new in _likeliest_first(olds, news):
                if taken.isdisjoint((old, new)) and (old.table == new.table or _likeness(old, new) >= _LEAST_LIKENESS):
                    matched[old] = new
                    taken |= {old, new}
    return matched


def _likeliest_first(olds: list[TracedWrite], news: list[TracedWrite]) -> Iterator[tuple[TracedWrite, TracedWrite]]:
    if len(olds) == len(news) == 1 or len(olds) * len(news) > _MOST_PAIRS:
        return zip(olds, news, strict=False)
    places = sorted(
        product(range(len(olds)), range(len(news))),
        key=lambda at: (-_likeness(olds[at[0]], news[at[1]]), abs(at[0] - at[1])),
    )
    return ((olds[old], news[new]) for old, new in places)


def _likeness(old: TracedWrite, new: TracedWrite) -> float:
    return len(old.traits & new.traits) / len(old.traits | new.traits)
