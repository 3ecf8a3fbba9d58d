"""What was stored in format 1 opens whole, and can be worked on."""

import json
import shutil

import pytest

import lakegate
from lakegate.contracts import Payload, load_metadata
from tests.promises.stored import FORMAT_1, RUN_ID, Stored
from tests.support.sandbox import Sandbox


@pytest.fixture
def stored(tmp_path):
    return Stored(tmp_path)


def test_the_payload_means_what_the_evidence_says_it_did(stored):
    metadata = load_metadata(Payload.from_json((FORMAT_1 / "payload.json").read_bytes()))
    run = stored.json("history", "--run", RUN_ID)
    assert metadata.payload.hash == run["payload_hash"]
    hashes = {table["table"]: table["contract_hash"] for table in run["tables"]}
    assert {name: contract.hash for name, contract in metadata.contracts.items()} == hashes


def test_the_evidence_is_read_without_spark(stored):
    runs = stored.json("history")["runs"]
    assert [(run["kind"], run["status"]) for run in runs] == [
        ("check", "failed"),
        ("discard", "skipped"),
        ("replay", "passed"),
        ("publish", "warned"),
    ]
    steps = stored.json("trace", "silver.orders", "--version", 0)["steps"]
    assert [(step["table"], step["version"]) for step in steps] == [("silver.orders", 0), ("bronze.orders", 0)]
    assert stored.json("reconcile")["status"] == "failed"


def test_the_events_that_were_owed_are_sent(stored):
    stored.json("events", "send")
    alerts = map(json.loads, (stored.folder / "alerts" / "owners.jsonl").read_text("utf-8").splitlines())
    assert [(alert["table"], alert["type"]) for alert in alerts][:2] == [
        ("silver.orders", "held"),
        ("bronze.orders", "failed"),
    ]


def test_the_database_keeps_its_run_and_its_trigger(stored):
    with stored.store() as store:
        [run] = store.runs.recent()
    assert (run.pipeline, run.run_id, run.state) == ("load_orders", "scheduled__2026-12-24", "succeeded")
    assert [trigger.suite for trigger in run.triggers] == ["orders"]


@pytest.mark.slow
def test_the_open_attempt_is_settled_its_batch_is_known_and_held_rows_replay(stored, spark):
    lake, tables = lakegate.connect(spark, stored.contracts), Sandbox(spark, stored.folder)
    again = lake.publish(lake.read("bronze.orders").where("order_id > 5"), "silver.orders", batch_id="tuesday")
    assert (again.already_published, again.accepted, again.rejected) == (True, 1, 1)

    assert lake.replay("silver.orders", lambda df: df.fillna({"status": "open"})).accepted == 2
    assert tables.rows("silver.orders", "order_id") == [(1,), (2,), (3,), (5,), (6,), (7,)]
    assert stored.json("reconcile")["status"] == "passed"

    assert lake.check("bronze.orders", full=True).status == "failed"
    assert tables.quarantined("bronze.orders", "order_id") == [(3,), (4,), (5,), (7,)]


@pytest.mark.slow
def test_a_quarantine_beside_the_evidence_works_there_until_housekeeping_moves_it(stored, spark):
    evidence, data = stored.folder / "lake" / "Tables", stored.folder / "data" / "Tables"
    data.mkdir(parents=True)
    for schema in ("bronze", "silver"):
        shutil.move(evidence / schema, data)
    settings = stored.contracts / "lakegate.yml"
    settings.write_text(settings.read_text("utf-8").replace("{default: {path: lake}}", "{default: {path: data}}"))
    lake = lakegate.connect(spark, stored.contracts)

    def quarantines():
        return [len(list(tables.glob("lakegate_quarantine_*"))) for tables in (evidence, data)]

    def replay(order):
        return lake.replay("silver.orders", lambda df: df.fillna({"status": "open"}), where=f"order_id = {order}")

    assert (replay(5).accepted, quarantines()) == (1, [2, 0])
    assert "Would move 4 quarantined rows of silver.orders" in lake.housekeep(dry_run=True).summary
    before = sorted(lake.quarantine("silver.orders", "all", details=True).collect())
    assert {move.table: move.rows for move in lake.housekeep().moved_quarantines} == {
        "bronze.orders": 4,
        "silver.orders": 4,
    }
    assert quarantines() == [0, 2]
    assert sorted(lake.quarantine("silver.orders", "all", details=True).collect()) == before
    assert (replay(7).accepted, stored.json("reconcile")["status"]) == (1, "passed")
