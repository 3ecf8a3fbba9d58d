"""Deletes, and changes that made no version, count for as long as their commit stands."""

import shutil

import pytest

from lakegate import LakegateError
from lakegate.publishing.modes.base import WriteStrategy
from lakegate.quarantine.schema import remembered_name
from tests.publishing.support import both_routes, files_with, interrupt, once_before

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_plans")]

CONTRACT = "{primary_key: k, delivery: {mode: %s, sequence_by: seq, delete_when: op = 'D', control_columns: [op]}}"
COLUMNS = "k, seq, v, op"


@both_routes
def test_a_delete_counts_only_while_its_commit_stands(table, monkeypatch):
    table.govern(CONTRACT % "merge")
    table.publish(COLUMNS, "('kept', 5, '', 'D'), ('tie', 5, '', 'D'), ('restored', 1, 'a', 'I')")
    assert table.publish("k, seq, op", "('restored', 5, 'D')").deleted == 1
    table.sql("RESTORE TABLE {t} TO VERSION AS OF 0")
    table.sql("DELETE FROM {t} WHERE k = 'restored'")
    once_before(monkeypatch, WriteStrategy, "commit", interrupt)
    with pytest.raises(KeyboardInterrupt):
        table.publish(COLUMNS, "('cancelled', 5, '', 'D')")

    late = "('kept', 3, 'b', 'U'), ('tie', 5, 'b', 'U'), ('restored', 3, 'b', 'U'), ('cancelled', 3, 'b', 'U')"
    receipt = table.publish(COLUMNS, late)
    assert table.rows() == [("cancelled", 3, "b"), ("restored", 3, "b"), ("tie", 5, "b")]
    assert "4 accepted, 0 rejected, 0 blocked; 3 inserted, 0 updated, 0 deleted" in receipt.summary


@pytest.mark.parametrize("mode", ["merge", "scd2"])
def test_a_purge_leaves_no_key_and_holds_what_it_may_have_outdated(table, sandbox, mode):
    lake = table.govern(CONTRACT % mode)
    table.publish(COLUMNS, "('there', 1, 'a', 'I'), ('secret', 5, '', 'D'), ('other', 9, '', 'D')")
    assert lake.purge("t", reason="asked", where="v IS NULL", dry_run=True).remembered_changes == 0
    assert lake.purge("t", reason="asked", where="k = 'secret'").remembered_changes == 1
    assert files_with(sandbox, "secret") == set()

    receipt = table.publish(
        COLUMNS, "('there', 2, 'a', 'U'), ('early', 4, 'a', 'I'), ('new', 6, 'a', 'I'), ('other', 7, 'a', 'I')"
    )
    assert (receipt.rejected, table.quarantined("k", "_lakegate_reasons")) == (1, [("early", ["before_purge"])])
    assert lake.replay("t", dry_run=True).accepted == 0
    assert lake.replay("t", force=True).inserted == 1
    current = table.rows("k") if mode == "merge" else table.rows("if(is_current, k, 'closed')")
    assert current == [("closed",)] * (mode == "scd2") + [("early",), ("new",), ("there",)]


def test_their_loss_is_noticed_and_repaired(table, sandbox):
    lake = table.govern(CONTRACT % "merge")
    table.publish(COLUMNS, "('gone', 5, '', 'D'), ('there', 6, 'a', 'I')")
    shutil.rmtree(sandbox.path(remembered_name("t")))
    late = COLUMNS, "('gone', 3, 'a', 'U'), ('new', 7, 'a', 'I')"
    with pytest.raises(LakegateError, match=r"lakegate_changes_t is lost.*repair"):
        table.publish(*late)
    assert list(lake.repair("t").values()) == ["lost"]
    assert (table.publish(*late).rejected, table.rows("k")) == (1, [("new",), ("there",)])
