"""A table, its quarantine and its batches in plain Python. It keeps whole snapshots where Lakegate reads a history."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_QUARANTINE = 2
NOT_YET = "no other writer has been by"


class Row(NamedTuple):
    k: int | None
    seq: int
    v: int
    tier: str | None = None


def collides(row, rows, merges):
    """A merge takes several changes to a key, unless they tie and differ."""
    same_key = [each for each in rows if each.k == row.k]
    return any(each.seq == row.seq and each != row for each in same_key) if merges else len(same_key) > 1


@dataclass
class Batch:
    id: int
    rows: list[Row]
    mode: str
    has_tier: bool


@dataclass
class Held:
    row: Row
    batch: Batch
    order: int
    """The same for the rows of one publication."""
    state: str = "held"
    before_others: object = NOT_YET
    """The table's row for its key when another writer first came by, and whether the table had `tier` then."""


@dataclass
class Published:
    batch: Batch
    keys: set[int]
    has_lost_rows: bool = False
    is_replaced: bool = False


@dataclass
class Snapshot:
    """All that a RESTORE takes back."""

    table: dict[int, Row] = field(default_factory=dict)
    has_tier: bool = False
    quarantine: list[Held] = field(default_factory=list)
    published: dict[int, Published] = field(default_factory=dict)


class Model:
    def __init__(self):
        self.now = Snapshot()
        self.versions = {}
        self.open_batches = set()
        self._publications = 0
        self._recorded_states = []

    def remember(self, version):
        self.versions.setdefault(version, deepcopy(self.now))

    def record(self):
        """Lakegate has taken the table's lock, and so has written down what it saw in the history."""
        self._recorded_states = [each.state for each in self.now.quarantine]

    def held(self):
        return [each for each in self.now.quarantine if each.state == "held"]

    def retry(self, batch):
        """`already published`, `replaced`, `conflict`, or what `publish` gives."""
        if (earlier := self.now.published.get(batch.id)) is None:
            return self.publish(batch)
        outcome = "replaced" if earlier.is_replaced else "already published"
        if earlier.has_lost_rows and earlier.batch.mode != "merge" and not earlier.is_replaced:
            if not earlier.keys & self.now.table.keys():
                return self.publish(batch)
            outcome = outcome if earlier.keys <= self.now.table.keys() else "conflict"
        return outcome if (earlier.batch.rows, earlier.batch.has_tier) == (batch.rows, batch.has_tier) else "conflict"

    def publish(self, batch):
        """The accepted and rejected counts, or `blocked`."""
        now = self.now
        taken = now.table if batch.mode == "append" else {}
        bad = [
            row
            for row in batch.rows
            if row.k is None or row.v < 0 or row.k in taken or collides(row, batch.rows, batch.mode == "merge")
        ]
        if len(bad) > MAX_QUARANTINE or len(bad) == len(batch.rows) or batch.has_tier != now.has_tier:
            self.open_batches.add(batch.id)
            return "blocked"
        good = {row.k: row for row in sorted(batch.rows, key=lambda row: row.seq) if row not in bad}
        if batch.mode == "overwrite":
            now.table, self.open_batches = {}, set()
            for earlier in now.published.values():
                earlier.is_replaced = True
        landed = {k: row for k, row in good.items() if k not in now.table or row.seq >= now.table[k].seq}
        now.table |= landed
        for each in self.held():
            is_overtaken = each.row.k in landed and landed[each.row.k].seq >= each.row.seq
            if batch.mode == "overwrite" or each.batch.id == batch.id or is_overtaken:
                each.state = "superseded"
        self._publications += 1
        now.quarantine += [Held(row, batch, self._publications) for row in bad]
        now.published[batch.id] = Published(batch, set(good))
        self.open_batches.discard(batch.id)
        return len(batch.rows) - len(bad), len(bad)

    def replay(self, added):
        """How many rows are accepted once `added` is added to `v`."""
        table, held = self.now.table, self.held()
        merges = any(each.batch.mode == "merge" for each in held)
        good = [
            each
            for each in held
            if each.row.k is not None
            and each.row.v + added >= 0
            and not collides(each.row, [one.row for one in held if not merges or one.order == each.order], merges)
            and (self._may_merge(each) if merges else each.row.k not in table)
        ]
        newest = {each.row.k: each for each in sorted(good, key=lambda each: (each.row.seq, each.order))}
        landed = {k: each for k, each in newest.items() if k not in table or each.row.seq >= table[k].seq}
        for k, each in landed.items():
            tier = table[k].tier if k in table and not each.batch.has_tier else each.row.tier
            table[k] = each.row._replace(v=each.row.v + added, tier=tier)
        for each in good:
            each.state = "replayed"
        for each in self.held():
            if (new := landed.get(each.row.k)) and (each.row.seq, each.order) < (new.row.seq, new.order):
                each.state = "superseded"
        return len(good)

    def _may_merge(self, held):
        current = self.now.table.get(held.row.k)
        if current and held.batch.mode != "merge":
            return False
        if held.before_others == NOT_YET:
            return True
        earlier, had_tier = held.before_others
        if current is None:
            return earlier is None
        return current.seq != held.row.seq or earlier == (current if had_tier else current._replace(tier=None))

    def discard(self, below):
        rows = [each for each in self.held() if each.row.v < below]
        for each in rows:
            each.state = "discarded"
        return len(rows)

    def write_outside(self, k, row):
        """Another writer sets the row for a key, or deletes it."""
        now = self.now
        for each in now.quarantine:
            if each.before_others == NOT_YET:
                each.before_others = now.table.get(each.row.k), now.has_tier
        if row is None:
            del now.table[k]
            for earlier in now.published.values():
                earlier.has_lost_rows = True
        else:
            now.table[k] = row

    def empty(self):
        self.now.table, self.now.published = {}, {}
        for each in self.held():
            each.state = "superseded"

    def drop(self):
        """The history goes with the table, and with it any RESTORE that is not on record."""
        for each, state in zip(self.now.quarantine, self._recorded_states, strict=True):
            each.state = state
        self.empty()
        self.now.has_tier, self.versions = False, {}

    def restore(self, version):
        """A discard is a person's decision, and stands."""
        current, self.now = self.now.quarantine, deepcopy(self.versions[version])
        for index, each in enumerate(current):
            if index >= len(self.now.quarantine):
                self.now.quarantine.append(each)
                each.state = "discarded" if each.state == "discarded" else "superseded"
            elif each.state == "discarded":
                self.now.quarantine[index].state = "discarded"
