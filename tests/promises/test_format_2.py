"""What was stored in format 2 opens whole, and can be worked on."""

import pytest

import lakegate
from lakegate.contracts import Payload, load_metadata
from tests.promises.stored import FORMAT_2, Stored
from tests.support.sandbox import Sandbox


@pytest.fixture
def stored(tmp_path):
    return Stored(tmp_path, FORMAT_2)


def test_the_evidence_and_its_payload_are_read_without_spark(stored):
    runs = stored.json("history")["runs"]
    assert [run["status"] for run in runs] == ["passed", "failed", "passed", "passed", "warned"]
    metadata = load_metadata(Payload.from_json((FORMAT_2 / "payload.json").read_bytes()))
    assert stored.json("history", "--run", runs[0]["run_id"])["payload_hash"] == metadata.payload.hash
    assert stored.json("reconcile")["status"] == "warned"


def test_the_database_keeps_its_run_and_its_trigger(stored):
    with stored.store() as store:
        [run] = store.runs.recent()
    assert (run.pipeline, [trigger.suite for trigger in run.triggers]) == ("load_orders", ["orders"])


@pytest.mark.slow
def test_batches_and_deletes_are_remembered_and_held_rows_replay(stored, spark):
    lake, tables = lakegate.connect(spark, stored.contracts), Sandbox(spark, stored.folder)
    orders = "order_id, status, seq, op"
    again = lake.publish(tables.frame(orders, "(2, 'open', 5, 'D')"), "silver.orders", batch_id="tuesday")
    assert again.already_published
    lake.publish(tables.frame(orders, "(2, 'late', 3, 'U')"), "silver.orders")
    lake.replay("silver.orders", lambda df: df.fillna({"status": "open"}))
    assert tables.rows("silver.orders", "order_id") == [(1,), (3,)]

    late = tables.frame("product, day, price", "('jam', DATE'2026-03-04', 6)")
    lake.publish(late, "silver.prices", batch_id="week_2")
    assert tables.rows("silver.prices", "date_part('day', valid_from), price") == [(2, 4), (4, 6), (5, 5)]
    assert (lake.check().status, stored.json("reconcile")["status"]) == ("passed", "passed")
