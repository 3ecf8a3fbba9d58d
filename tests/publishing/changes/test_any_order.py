"""A feed that is cut, shuffled and repeated gives the table that plain Python makes of it.

Keys do not affect each other, so one table holds some hundreds of random histories at the cost of a few commits.
LAKEGATE_TEST_WALKS=11,12,13 makes it a long run.
"""

import os
from itertools import groupby
from random import Random
from typing import NamedTuple

import pytest

from tests.support.sandbox import checks_of

pytestmark = [pytest.mark.slow, pytest.mark.long]

CONTRACT = """{primary_key: k, on_fail: quarantine, max_quarantine: 60%%, columns: {v: {min: 0, not_null: true}},
    delivery: {mode: %s, sequence_by: seq, delete_when: op = 'D', control_columns: [op, sent],
               volatile_columns: [at]}}"""
KEYS, BATCHES = 300, 5


class Change(NamedTuple):
    k: int
    seq: int
    v: int | None
    """None for a delete."""
    at: int
    flaw: str | None

    @property
    def as_sent(self):
        seq = "NULL" if self.flaw == "no sequence" else self.seq
        v = "NULL" if self.v is None else -self.v if self.flaw == "negative" else self.v
        return f"({self.k}, {seq}, {v}, {self.at}, '{'U' if self.v else 'D'}', {self.seq})"


def random_feed(chance):
    for k in range(KEYS):
        for seq in chance.sample(range(1, 10), chance.randint(1, 8)):
            v = chance.choice([1, 1, 2, None])
            flaw = chance.choice([None] * 8 + ["no sequence", v and "negative"])
            yield Change(k, seq, v, chance.randrange(1000), flaw)


def expected_rows(changes, mode):
    rows = []
    for k, own in groupby(sorted(changes), lambda change: change.k):
        own = list(own)
        if mode == "merge":
            rows += [own[-1][:4]] if own[-1].v else []
            continue
        starts = [next(same) for _, same in groupby(own, lambda change: change.v)]
        for start, end in zip(starts, [*(each.seq for each in starts[1:]), None], strict=True):
            rows += [(k, start.seq, start.v, start.at, start.seq, end, end is None)] if start.v else []
    return sorted(rows, key=repr)


@pytest.mark.parametrize("seed", os.environ.get("LAKEGATE_TEST_WALKS", "1").split(","))
@pytest.mark.parametrize("mode", ["merge", "scd2"])
def test_the_table_depends_only_on_which_changes_have_arrived(table, sandbox, balance, mode, seed):
    chance, lake = Random(seed), table.govern(CONTRACT % mode)
    feed = list(random_feed(chance))
    feed += chance.choices(feed, k=len(feed) // 3)
    chance.shuffle(feed)
    cuts = [0, *sorted(chance.sample(range(50, len(feed), 50), BATCHES - 1)), len(feed)]
    arrived, held, rows = set(), set(), {}

    def compare(receipt):
        expected, before = expected_rows(arrived, mode), dict(rows)
        assert sandbox.rows("t") == expected
        rows.clear()
        rows.update({row[: 1 + (mode == "scd2")]: row for row in expected})
        assert (receipt.inserted, receipt.deleted) == (len(rows.keys() - before), len(before.keys() - rows))
        if mode == "scd2":
            assert receipt.updated == sum(before.get(key, row) != row for key, row in rows.items())

    for number in range(BATCHES):
        batch = feed[cuts[number] : cuts[number + 1]]
        sent = "k, seq, v, at, op, sent", ", ".join(change.as_sent for change in batch)
        receipt = table.publish(*sent, batch_id=number)
        assert receipt.rejected == sum(change.flaw is not None for change in batch)
        arrived |= {change for change in batch if not change.flaw}
        held |= {change for change in batch if change.flaw}
        compare(receipt)
        if number in (2, BATCHES - 1):
            receipt = table.replay(v="abs(v)", seq="sent")
            assert receipt.rejected == 0
            arrived |= held
            compare(receipt)

    assert table.publish(*sent, batch_id=number).already_published
    assert "held" not in balance("t")
    [checked] = lake.check().tables
    assert (checked.status, "history" in checks_of(checked)) == ("passed", mode == "scd2")
    assert sandbox.cli("trace", "t").exit_code == 0
