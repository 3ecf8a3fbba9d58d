"""Random work by publishers, operators and other writers, against a model in plain Python.

LAKEGATE_TEST_WALKS=11,12,13 and LAKEGATE_TEST_STEPS=100 make it a long run.
"""

import json
import os
import shutil
import traceback
from collections import Counter
from random import Random
from threading import Lock

import pytest

from lakegate import BatchConflict, PublicationBlocked
from lakegate.lakehouse.parallel import parallel_map
from tests.publishing.model import MAX_QUARANTINE, Batch, Model, Row
from tests.publishing.support import Table
from tests.support.sandbox import Sandbox

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_plans")]

CONTRACT = (
    f"{{primary_key: k, on_fail: quarantine, max_quarantine: {MAX_QUARANTINE}, "
    "columns: {v: {min: 0}}, delivery: {sequence_by: seq}}"
)
SEEDS = os.environ.get("LAKEGATE_TEST_WALKS", "1,2").split(",")
STEPS = int(os.environ.get("LAKEGATE_TEST_STEPS", "20"))
WEIGHTS = {
    "publish": 8,
    "retry": 5,
    "supersede": 2,
    "replay": 4,
    "discard": 1,
    "restore": 3,
    "delete": 3,
    "update": 2,
    "insert": 1,
    "empty": 1,
    "optimize": 1,
    "recreate": 1,
    "add_column": 1,
}
KEYS = range(7)
# The command line's test runner swaps the process's output.
_ONE_COMMAND = Lock()


class Walk:
    def __init__(self, sandbox, seed):
        self.chance, self.model, self.table, self.batches = Random(seed), Model(), Table(sandbox), []
        self.sandbox = sandbox
        self.lake = self.table.govern(CONTRACT)
        self.recreate()

    def take(self, steps):
        """Each kind of step comes once before any comes by chance."""
        actions = self.chance.sample(list(WEIGHTS), len(WEIGHTS))
        actions += self.chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=steps)
        taken = []
        for action in ["publish"] * 3 + actions[: steps - 3]:
            self.model.remember(self.sandbox.version("t"))
            try:
                taken.append((action, getattr(self, action)()))
                if action in ("publish", "retry", "supersede", "replay", "discard"):
                    self.model.record()
                self.compare()
            except Exception as error:
                error.add_note(f"in {self.sandbox.folder}, at {action}, after {taken}")
                traceback.print_exc()  # Only the first walk that fails is raised.
                raise
        return taken

    def compare(self):
        now = self.model.now
        assert self.sandbox.rows("t") == sorted((row[: 3 + now.has_tier] for row in now.table.values()), key=repr)
        expected = [(*each.row[:3], each.state) for each in now.quarantine]
        stored = self.table.quarantined("k", "seq", "v", "_lakegate_state", state="all")
        assert [row for row in stored if row[-1] != "copied"] == sorted(expected, key=repr)

        with _ONE_COMMAND:
            [report] = json.loads(self.sandbox.cli("reconcile", "t", "--format", "json").stdout)["tables"]
        assert report["differences"] == []
        states = Counter({state: report[state] for state in ("held", "replayed", "superseded", "discarded")})
        assert states == Counter(each.state for each in now.quarantine)
        assert {int(batch["batch_id"]) for batch in report["open_batches"]} == self.model.open_batches

    def publish(self):
        batch = self._batch(len(self.batches), self.chance.choice(["merge"] * 4 + ["append"] * 3 + ["overwrite"]))
        self.batches.append(batch)
        return self._send(batch, self.model.publish(batch))

    def retry(self):
        batch = self.chance.choice(self.batches[-4:])
        return self._send(batch, self.model.retry(batch))

    def supersede(self):
        batch = self._batch(
            self.chance.choice(self.batches[-4:]).id, self.chance.choice(["merge", "merge", "overwrite"])
        )
        self.batches[batch.id] = batch
        return self._send(batch, self.model.publish(batch), supersede=True)

    def replay(self):
        added = self.chance.randint(1, 3)
        accepted = self.table.replay(v=f"v + {added}").accepted
        assert accepted == self.model.replay(added)
        return accepted

    def discard(self):
        below = self.chance.randint(-2, 1)
        assert self.lake.discard("t", where=f"v < {below}", reason="random").rows == self.model.discard(below)

    def restore(self):
        version = self.chance.choice(sorted(self.model.versions)[-6:])
        self.table.sql(f"RESTORE TABLE {{t}} TO VERSION AS OF {version}")
        self.model.restore(version)
        return version

    def delete(self):
        for k in self._some_keys(self.chance.randint(1, 2)):
            self.table.sql(f"DELETE FROM {{t}} WHERE k = {k}")
            self.model.write_outside(k, None)

    def update(self):
        for k in self._some_keys(1):
            has_tier, row = self.model.now.has_tier, self.model.now.table[k]
            row = row._replace(seq=row.seq + self.chance.randint(0, 1), v=row.v + 10, tier="gold" if has_tier else None)
            tier = ", tier = 'gold'" * has_tier
            self.table.sql(f"UPDATE {{t}} SET seq = {row.seq}, v = {row.v}{tier} WHERE k = {k}")
            self.model.write_outside(k, row)

    def insert(self):
        if free := sorted(set(KEYS) - self.model.now.table.keys()):
            row = Row(self.chance.choice(free), self.chance.randint(1, 4), 50)
            self.table.sql(f"INSERT INTO {{t}} VALUES ({row.k}, {row.seq}, 50{', NULL' * self.model.now.has_tier})")
            self.model.write_outside(row.k, row)

    def empty(self):
        if self.model.now.table:
            self.table.sql("DELETE FROM {t}")
            self.model.empty()

    def optimize(self):
        self.table.sql("OPTIMIZE {t}")

    def recreate(self):
        shutil.rmtree(self.sandbox.path("t"), ignore_errors=True)
        self.table.create("k int, seq int, v int")
        self.model.drop()

    def add_column(self):
        if not self.model.now.has_tier:
            self.table.sql("ALTER TABLE {t} ADD COLUMN tier string")
            self.model.now.has_tier = True

    def _some_keys(self, most):
        return self.chance.sample(sorted(self.model.now.table), min(most, len(self.model.now.table)))

    def _batch(self, batch_id, mode):
        """Sequences are random, so many changes are late."""
        chance, has_tier = self.chance, self.model.now.has_tier
        keys = [*chance.sample(KEYS, 2), chance.choice([None, *KEYS])]
        rows = [Row(k, chance.randint(1, 4), chance.randint(-3, 6), "new" if has_tier else None) for k in keys]
        return Batch(batch_id, rows, mode, has_tier)

    def _send(self, batch, expected, **options):
        tier = ", 'new'" * batch.has_tier
        rows = (f"(CAST({'NULL' if k is None else k} AS INT), {seq}, {v}{tier})" for k, seq, v, _ in batch.rows)
        columns = "k, seq, v" + ", tier" * batch.has_tier
        try:
            receipt = self.table.publish(columns, ", ".join(rows), batch.mode, batch_id=batch.id, **options)
        except (PublicationBlocked, BatchConflict) as error:
            found = "conflict" if isinstance(error, BatchConflict) else "blocked"
        else:
            retry = "replaced" if receipt.replaced else "already published"
            found = retry if receipt.already_published else (receipt.accepted, receipt.rejected)
        assert found == expected, batch
        return found if isinstance(found, str) else "published"


def test_random_histories_agree_with_the_model(spark, tmp_path_factory):
    sandboxes = {int(seed): Sandbox(spark, tmp_path_factory.mktemp(f"walk-{seed}-")) for seed in SEEDS}
    walks = parallel_map(spark, lambda seed: Walk(sandboxes[seed], seed).take(STEPS), sandboxes)
    steps = Counter(
        (action, outcome if isinstance(outcome, str) else "") for taken in walks for action, outcome in taken
    )
    print(sorted(steps.items()))
    assert {action for action, _ in steps} == set(WEIGHTS)
