"""Whether a held row is still wanted, and whose it is."""

import json
import shutil
from textwrap import dedent

import pytest

import lakegate
from lakegate.quarantine.schema import quarantine_name
from lakegate.quarantine.table import Quarantine
from tests.publishing.support import interrupt, once_before
from tests.support import cli
from tests.support.sandbox import checks_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_plans")]

HOLDS = "{on_fail: quarantine, columns: {v: {min: 0}}}"
MERGES = "{primary_key: k, on_fail: quarantine, columns: {v: {min: 0}}, delivery: {mode: merge%s}}"


def listed(sandbox):
    groups = json.loads(sandbox.cli("quarantine", "list", "--format", "json").stdout)["groups"]
    return [(group["state"], group["rows"]) for group in groups]


def test_a_restore_takes_the_quarantine_back_with_it_and_forward_again(table, sandbox, balance):
    table.govern(HOLDS)
    table.create("k int, v int")
    table.publish("k, v", "(1, 1), (2, -2)", "append")
    table.replay(v="-v")

    for version, state in [(1, "held"), (2, "replayed"), (0, "superseded"), (1, "held")]:
        table.sql(f"RESTORE TABLE {{t}} TO VERSION AS OF {version}")
        # First as readers see it, and then as it is stored.
        assert (listed(sandbox), table.quarantined("k", state=state)) == ([(state, 1)], [(2,)])
        assert balance("t")[state] == 1
        table.lake.repair("t")
        assert (sandbox.quarantined("t", "_lakegate_state"), balance("t")[state]) == ([(state,)], 1)
        assert sandbox.rows("lakegate_dispositions", 'sum("rows")') == [(state != "held",)]

    assert table.replay(v="5").accepted == 1
    assert table.rows() == [(1, 1), (2, 5)]
    table.sql("RESTORE TABLE {t} TO VERSION AS OF 2")
    assert table.replay(v="6").rows_in == 0
    assert table.rows() == [(1, 1), (2, 2)]

    table.sql("RESTORE TABLE {t} TO VERSION AS OF 1")
    table.lake.repair("t")
    shutil.rmtree(sandbox.path("t"))
    table.create("k int, v int")
    assert listed(sandbox) == [("superseded", 1)], "the drop brought back a replay that was undone"


def test_the_rows_of_a_dropped_table_do_not_replay_into_the_next(table, sandbox, balance):
    table.govern(HOLDS)
    table.publish("k, v", "(1, 1), (2, -2)", "append")
    shutil.rmtree(sandbox.path("t"))
    table.publish("k, v", "(1, 1), (2, -2)", "append")
    table.replay(v="-v")
    assert table.rows() == [(1, 1), (2, 2)]
    assert balance("t") == {"rows_in": 4, "accepted": 2, "rejected": 2, "replayed": 1, "superseded": 1}


def test_an_older_change_does_not_supersede_a_newer_held_one(table):
    table.govern(MERGES % ", sequence_by: seq")
    table.publish("k, seq, v", "(1, 1, 0), (2, 1, 0)")
    table.publish("k, seq, v", "(1, 9, -9), (2, 3, -3), (3, 1, 0)")
    assert table.publish("k, seq, v", "(1, 1, 0), (2, 3, 3)").superseded == 1
    assert table.publish("k, seq, v", "(1, 5, 5)").superseded == 0
    table.replay(v="-v")
    assert table.rows() == [(1, 9, 9), (2, 3, 3), (3, 1, 0)]


@pytest.mark.parametrize("sequence", ["", ", sequence_by: seq"])
def test_a_replay_keeps_what_other_writers_have_done(table, sequence):
    table.govern(MERGES % sequence)
    table.publish("k, seq, v", "(1, 1, 0), (2, 1, 0), (3, 1, 0)")
    table.publish("k, seq, v", "(1, 2, -1), (2, 2, -2), (3, 2, -3), (4, 2, -4), (5, 1, 0)")
    table.sql("DELETE FROM {t} WHERE k = 1")
    table.sql("ALTER TABLE {t} ADD COLUMN tier string")
    table.sql("UPDATE {t} SET tier = 'gold', seq = if(k = 3, 7, seq), v = if(k = 3, 70, v)")

    receipt = table.replay(v="-v")
    assert table.rows() == [(2, 2, 2, "gold"), (3, 7, 70, "gold"), (4, 2, 4, None), (5, 1, 0, "gold")]
    assert checks_of(receipt)["key_deleted"].bad_rows == 1
    assert table.quarantined("k") == ([(1,)] if sequence else [(1,), (3,)])

    table.lake.replay("t", lambda rows: rows.withColumn("v", -rows.v), where="k = 1", force=True)
    assert (1, 2, 1, None) in table.rows()


def test_a_replay_does_not_bring_back_a_key_that_a_write_function_deleted(table):
    table.govern(MERGES % "")
    table.publish("k, v", "(1, 0), (2, 0)")
    table.publish("k, v", "(1, -1), (2, 2)")
    table.publish("k, v", "(3, 3)", write=lambda _: table.sql("DELETE FROM {t} WHERE k = 1"))
    assert (checks_of(table.replay(v="-v"))["key_deleted"].bad_rows, table.rows()) == (1, [(2, 2)])


def test_a_replay_that_cannot_tell_what_others_did_leaves_the_row_held(table, sandbox):
    table.govern(MERGES % "")
    table.publish("k, v", "(1, 0), (2, 0)")
    table.publish("k, v", "(1, -1), (2, 2)")
    before = set(sandbox.path("t").glob("*.parquet"))
    table.sql("DELETE FROM {t} WHERE k = 1")
    current = {sandbox.path("t") / url.rpartition("/")[2] for url in table.sql("SELECT * FROM {t}").inputFiles()}
    for vacuumed in before - current:
        vacuumed.unlink()
    assert table.replay(v="-v").accepted == 0
    assert table.rows() == [(2, 2)]


def environments(sandbox, text):
    sandbox.connect(f"sales.t: {HOLDS}", lakegate=dedent(text))
    return lambda env: lakegate.connect(sandbox.spark, sandbox.contracts, env=env)


def fix(rows):
    return rows.withColumn("v", -rows.v)


def test_environments_that_share_their_evidence_never_mix(sandbox):
    connect = environments(
        sandbox,
        """
        environments:
          dev: {locations: {sales: {path: dev}}, evidence: {path: lake}}
          prod: {locations: {sales: {path: prod}}, evidence: {path: lake}}
        """,
    )
    dev, prod = connect("dev"), connect("prod")
    dev.publish(sandbox.frame("v", "1, -2"), "sales.t", "append", batch_id="d1")
    assert [path.parts[-3] for path in sandbox.folder.glob("*/Tables/lakegate_quarantine_*")] == ["dev"]
    # A copy has the same table id, and the same stamps.
    shutil.copytree(sandbox.folder / "dev", sandbox.folder / "prod")
    assert (prod.quarantine("sales.t").count(), prod.replay("sales.t", fix).rows_in) == (0, 0)
    dev.publish(sandbox.frame("v", "3, -4"), "sales.t", "append", batch_id="d2")
    assert prod.publish(sandbox.frame("v", "5, -6"), "sales.t", "append", batch_id="d2").accepted == 1
    assert dev.replay("sales.t", fix).accepted == 2
    assert sorted(row.v for row in prod.read("sales.t").collect()) == [1, 5]

    for env, held in (("dev", 0), ("prod", 1)):
        result = cli.lakegate("reconcile", "--contracts", sandbox.contracts, "--env", env, "--format", "json")
        [report] = json.loads(result.stdout)["tables"]
        assert (report["differences"], report["held"]) == ([], held)


def test_notebooks_with_different_default_lakehouses_share_a_tables_records(sandbox):
    connect = environments(
        sandbox,
        """
        environments:
          one: {locations: {default: {path: one}, sales: {path: lake}}}
          two: {locations: {default: {path: two}, sales: {path: lake}}}
          apart: {locations: {sales: {path: lake}}, evidence: {path: apart}}
        """,
    )
    one, two, apart = map(connect, ("one", "two", "apart"))
    batch = sandbox.frame("v", "1, -2")
    one.publish(batch, "sales.t", "append", batch_id="d1")
    assert two.publish(batch, "sales.t", "append", batch_id="d1").already_published
    assert apart.publish(batch, "sales.t", "append", batch_id="d1").already_published
    assert two.replay("sales.t", fix).accepted == 1
    assert one.replay("sales.t", fix).rows_in == 0
    assert sandbox.rows("t") == [(1,), (2,)]

    (sandbox.folder / "apart").mkdir(exist_ok=True)
    for env in ("one", "two", "apart"):
        result = cli.lakegate("reconcile", "--contracts", sandbox.contracts, "--env", env)
        assert result.exit_code == 0, result.output


def test_a_move_that_was_cut_short_is_finished_and_leaves_another_environments_rows(sandbox, monkeypatch):
    settings = """
        environments:
          dev: {locations: {sales: {path: dev}}, evidence: {path: lake}%s}
          prod: {locations: {sales: {path: prod}}, evidence: {path: lake}%s}
        """
    connect = environments(sandbox, settings % ((", quarantine: {path: lake}",) * 2))
    for env, rows in (("dev", "1, -2"), ("prod", "3, -4")):
        connect(env).publish(sandbox.frame("v", rows), "sales.t", "append")

    connect = environments(sandbox, settings % ("", ""))
    once_before(monkeypatch, Quarantine, "delete", interrupt)
    with pytest.raises(KeyboardInterrupt):
        connect("dev").housekeep()
    connect("dev").housekeep()
    assert sandbox.quarantined("sales.t", "v") == [(-4,)]
    for env, held in (("dev", -2), ("prod", -4)):
        assert [row.v for row in connect(env).quarantine("sales.t").collect()] == [held]

    # A quarantine that is named later takes over the rows, which stay in sight until then.
    dev = environments(sandbox, settings % (", quarantine: {path: restricted}", ""))("dev")
    assert [row.v for row in dev.quarantine("sales.t").collect()] == [-2]
    [move] = dev.housekeep().moved_quarantines
    assert (move.rows, "restricted" in move.target) == (1, True)
    assert [row.v for row in dev.quarantine("sales.t").collect()] == [-2]


def test_a_lakehouse_that_takes_no_quarantine_asks_for_another(sandbox):
    sandbox.write("t", sandbox.frame("v", "-1"))
    sandbox.path(quarantine_name("t")).touch()
    [table] = sandbox.connect(f"t: {HOLDS}").check().tables
    assert "name another lakehouse with `quarantine:`" in checks_of(table)["quarantine"].message
