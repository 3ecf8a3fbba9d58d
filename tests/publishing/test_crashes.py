"""A crash before and after every durable write.

A process that dies leaves behind exactly what is on disk, so each scenario runs once while the lakehouse is copied
around every Delta commit. The call is then retried on each copy.
"""

import json
import shutil
from threading import RLock

import pytest

from lakegate import PublicationUnknown
from lakegate.lakehouse import delta
from lakegate.lakehouse.jvm.commit_log import CommitLog
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.parallel import parallel_map
from lakegate.quarantine.schema import remembered_name
from tests.support.sandbox import Sandbox

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_plans")]

CONTRACT = "t: {primary_key: k, on_fail: quarantine, max_quarantine: 70%, columns: {v: {min: 0}}}"
FEED = (
    "t: {primary_key: k, on_fail: quarantine, max_quarantine: 70%%, columns: {v: {min: 0}}, "
    "delivery: {mode: %s, sequence_by: seq, delete_when: v = 7}}"
)
FEED_MODES = {"change_feed": "merge", "scd2": "scd2"}


def batch_of(sandbox, mode, rows, seq):
    """In a change feed the second batch deletes the key 4, which is then remembered."""
    if mode not in FEED_MODES:
        return sandbox.frame("k, v", rows)
    return sandbox.frame("k, v", f"{rows}, (4, {7 if seq == 2 else 0})").selectExpr("*", f"{seq} AS seq")


def options(sandbox, mode):
    def own_write(rows):
        delta.save(rows.write.mode("append"), sandbox.connect()._lakehouse.resolver.address("t"))

    special = {"replace_where": {"mode": "overwrite", "replace_where": "k > 1"}, "custom": {"write": own_write}}
    return special.get(mode, {"mode": FEED_MODES.get(mode, mode)})


def publish(sandbox, mode):
    """It holds one row, and supersedes one that was held before."""
    batch = batch_of(sandbox, mode, "(2, 1), (3, -1)", 2)
    sandbox.connect().publish(batch, "t", batch_id="second", **options(sandbox, mode))


def replay(sandbox, mode):
    own_write = options(sandbox, mode).get("write")
    sandbox.connect().replay("t", lambda rows: rows.withColumn("v", rows.v + 1), write=own_write)


def retry(call, sandbox, mode):
    """Whether a person had to decide."""
    try:
        call(sandbox, mode)
    except PublicationUnknown:
        sandbox.connect().repair("t", assume="committed")
        call(sandbox, mode)
        return True
    return False


def state_of(sandbox):
    report = sandbox.cli("reconcile", "--format", "json")
    [totals] = json.loads(report.stdout)["tables"]
    committed = {run_id for (run_id,) in sandbox.rows("lakegate_publications", "run_id", "state = 'committed'")}
    return {
        "target": sandbox.rows("t"),
        "commits": sandbox.version("t"),
        "quarantine": sandbox.quarantined("t", "k, v, _lakegate_state, _lakegate_reasons, _lakegate_next_state"),
        "totals": {name: value for name, value in totals.items() if name != "batches"},
        "runs": sandbox.rows("lakegate_runs", "kind, status"),
        "results": sandbox.rows("lakegate_results", "kind, check_name, status, delta_version"),
        "lineage": sandbox.rows("lakegate_lineage", "source, target_version"),
        "remembered": [
            key for key, run_id in sandbox.rows(remembered_name("t"), "k, _lakegate_run_id") if run_id in committed
        ],
        "dispositions": sandbox.rows("lakegate_dispositions", 'disposition, "rows"'),
    }


def copies_around_writes(sandbox, folder, call):
    copies, one_at_a_time = {}, RLock()

    def copy():
        commits = frozenset(sandbox.root.glob("Tables/*/_delta_log/*.json"))
        if commits not in copies:
            copies[commits] = Sandbox(sandbox.spark, shutil.copytree(sandbox.folder, folder / str(len(copies))))

    def watched(write, is_write):
        def run(*arguments):
            if not is_write(*arguments):
                return write(*arguments)
            with one_at_a_time:
                copy()
                result = write(*arguments)
                copy()
                return result

        return run

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delta, "save", watched(delta.save, lambda *_: True))
        patch.setattr(CommitLog, "commit", watched(CommitLog.commit, lambda *_: True))
        patch.setattr(
            IsolatedSession,
            "sql",
            watched(IsolatedSession.sql, lambda _, sql: sql.startswith(("MERGE", "UPDATE", "DELETE"))),
        )
        call()
    counts = [len(commits) for commits in copies]
    assert counts == list(range(counts[0], len(list(sandbox.root.glob("Tables/*/_delta_log/*.json"))) + 1)), (
        "a commit was made that this test did not see"
    )
    return list(copies.values())


@pytest.fixture(scope="module")
def first_batch(spark, tmp_path_factory):
    """A lakehouse in which one batch was published in a given mode, leaving two rows held."""
    made = {}

    def in_mode(mode):
        if mode not in made:
            made[mode] = sandbox = Sandbox(spark, tmp_path_factory.mktemp("first"))
            batch = batch_of(sandbox, mode, "(1, 0), (2, -1), (0, -9)", 1)
            contract = FEED % FEED_MODES[mode] if mode in FEED_MODES else CONTRACT
            sandbox.connect(contract).publish(batch, "t", batch_id="first", **options(sandbox, mode))
        return made[mode].folder

    return in_mode


@pytest.mark.parametrize(
    ("call", "mode", "expected"),
    [
        (publish, "append", [(1, 0), (2, 1)]),
        pytest.param(publish, "overwrite", [(2, 1)], marks=pytest.mark.long),
        pytest.param(publish, "replace_where", [(1, 0), (2, 1)], marks=pytest.mark.long),
        (publish, "change_feed", [(1, 0, 1), (2, 1, 2)]),
        (publish, "scd2", [(1, 0, 1, 1, None, True), (2, 1, 2, 2, None, True), (4, 0, 1, 1, 2, False)]),
        (publish, "custom", [(1, 0), (2, 1)]),
        pytest.param(replay, "append", [(1, 0), (2, 0)], marks=pytest.mark.long),
        (replay, "merge", [(1, 0), (2, 0)]),
        pytest.param(replay, "custom", [(1, 0), (2, 0)], marks=pytest.mark.long),
    ],
    ids=lambda value: getattr(value, "__name__", value if isinstance(value, str) else ""),
)
def test_a_retry_after_a_crash_ends_as_one_clean_run_does(spark, tmp_path, first_batch, call, mode, expected):
    first = first_batch(mode if call is replay or mode in FEED_MODES else "append")
    clean = Sandbox(spark, shutil.copytree(first, tmp_path / "clean"))
    crashed = copies_around_writes(clean, tmp_path, lambda: call(clean, mode))
    wanted = state_of(clean)
    assert (wanted["target"], wanted["totals"]["differences"]) == (expected, [])
    assert wanted["remembered"] == [4] * (mode in FEED_MODES)
    assert len(crashed) >= 9

    # Until it is on record that write= returned, its commit may be the first of two.
    assert sum(parallel_map(spark, lambda sandbox: retry(call, sandbox, mode), crashed)) == (mode == "custom")
    for number, sandbox in enumerate(crashed):
        found = state_of(sandbox)
        # A replay has no batch id: once it has committed, a retry is a second replay, which is recorded as such.
        compared = ["target", "commits", "quarantine", "totals", "dispositions"] if call is replay else wanted
        assert {key: found[key] for key in compared} == {key: wanted[key] for key in compared}, f"after {number} writes"
