"""Compares a write with its counterpart, and says whether it has stopped writing a column."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from lakegate.gate.code.traced_write import Definition, TracedWrite
from lakegate.scanner import SourceLine
from lakegate.scanner.columns.relations import ByPosition

UNTRACED = "The gate cannot follow the columns of this write."


class Drop(NamedTuple):
    at: SourceLine
    how: str = "leaves it out"
    caveat: str | None = None
    """Why it is not proved."""


def dropped_column(old: TracedWrite, new: TracedWrite, key: str) -> Drop | None:
    """Returns None if the write still has the column as far as it ever did, or if nothing shows that it had it."""
    if key in new.fields:
        return _no_longer_made(old, new, key)
    if isinstance(old.writer.write.relation, ByPosition) and isinstance(new.writer.write.relation, ByPosition):
        return None  # Whatever made the table names its columns.
    had = key in old.fields or (old.writes_back(key) and old.columns.schema(old.table).column(key) is not None)
    if not new.may_supply(key) or (had and new.schema.leaves_out(key)):
        is_removed = new.removal(key) and not old.removal(key) and old.may_supply(key)
        return explained(old, new, key) if had or is_removed else None
    untraced = Drop(new.writer.write.at, caveat=UNTRACED)
    if had:
        if new.blind_spots > old.blind_spots or _has_another_input(old, new, key) or old.only_updates(key):
            return untraced
        if not old.makes(key):
            return _no_longer_taken(old, new, key)
        # A list of columns, such as a schema, may only have said what its input has.
        has_same_input = not old.lists(key) and new.sources <= old.sources
        return explained(old, new, key) if has_same_input or _successor(old, new, key) else untraced
    if key not in new.definitions and old.makes_out_of_sight(key):
        return explained(old, new, key) if _successor(old, new, key) else untraced
    if new.renames_unseen > old.renames_unseen and old.may_supply(key):
        return untraced
    return untraced if new.blind_spots and _unseen_mentions(new, key) < _unseen_mentions(old, key) else None


def explained(old: TracedWrite | None, new: TracedWrite, key: str) -> Drop:
    """Finds the line that removes the column."""
    if removal := new.removal(key):
        return Drop(removal.at, f"renames it to {removal.renamed_to}") if removal.renamed_to else Drop(removal.at)
    if old and (successor := _successor(old, new, key)):
        return Drop(successor[1], f"writes {successor[0]} in its place")
    listed_at = new.schema.at
    return Drop(listed_at if listed_at and listed_at.file in new.files else new.writer.write.at)


def _no_longer_made(old: TracedWrite, new: TracedWrite, key: str) -> Drop | None:
    """Handles a column that the write still names, although a line that made it is gone."""
    if not old.makes(key) or len(new.definitions.get(key, ())) >= len(old.definitions.get(key, ())):
        return None
    untraced = Drop(new.writer.write.at, caveat=UNTRACED)
    if not new.takes_on_trust(key):
        return untraced if old.fields[key].certain and not new.fields[key].certain else None
    if new.sources == old.sources and new.blind_spots <= old.blind_spots and (successor := _successor(old, new, key)):
        return Drop(successor[1], f"makes {successor[0]} in its place")
    return untraced


def _no_longer_taken(old: TracedWrite, new: TracedWrite, key: str) -> Drop | None:
    """A column of the input still passes through, unless the code now expects another name of that input."""
    if old.declares(key) and not _mentions(new, key) and any(map(new.declares, new.fields)):
        return explained(old, new, key)
    if new.references[key] or not _successor(old, new, key):
        return None
    is_renamed = old.declares(key) or _is_replaced_in_text(old, new, key)
    return explained(old, new, key) if is_renamed else Drop(new.writer.write.at, caveat=UNTRACED)


def _is_replaced_in_text(old: TracedWrite, new: TracedWrite, key: str) -> bool:
    """Whether a name that is new to the item stands wherever this one stood. Only an input with both would do."""
    successor = _successor(old, new, key)
    return successor is not None and not _mentions(new, key) and not _mentions(old, successor[0].lower())


def _has_another_input(old: TracedWrite, new: TracedWrite, key: str) -> bool:
    return any(source[0] not in old.sources for each, source in new.passed_on(key) if source and not each.closed)


def _successor(old: TracedWrite, new: TracedWrite, key: str) -> Definition | None:
    """Returns the new name that stands where this one stood, among the names that the plan gives."""
    gone = [name for name in old.definitions if len(new.definitions.get(name, ())) < len(old.definitions[name])]
    added = [places[0] for name, places in new.definitions.items() if name not in old.definitions]
    return added[gone.index(key)] if key in gone and len(added) == len(gone) else None


def _unseen_mentions(write: TracedWrite, key: str) -> int:
    """Counts the name in the item's text, beyond where the scan saw it used as an input."""
    return max(0, _mentions(write, key) - write.references[key])


def _mentions(write: TracedWrite, key: str) -> int:
    texts = (write.columns.graph.scan.catalog.text(file) or "" for file in write.files)
    return sum(_words(text)[key] if key.isidentifier() else text.lower().count(key) for text in texts)


@lru_cache(maxsize=64)
def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", re.sub(r"(?m)^\s*#(?! MAGIC).*", "", text).lower()))
