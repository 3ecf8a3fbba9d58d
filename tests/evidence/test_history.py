from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from lakegate.evidence.history import find_run, recent_runs, table_history
from lakegate.evidence.tables import ResultRow
from lakegate.publishing.quarantine_summary import quarantine_totals
from lakegate.results import ParentRun, Status
from tests.evidence.recorded import Recorder


@pytest.fixture(scope="module")
def records(week):
    return week.records()


def test_a_run_comes_back_as_it_was_recorded(tmp_path):
    recorder = Recorder(tmp_path)
    published = recorder.publish("silver.orders", ["bronze.orders"], failing={"min:amount": 2})
    parent = ParentRun(provider="adf", pipeline="it's", run_id="7")
    checked = recorder.check(parent=parent, errors=("one", "two"), parameters={"a": "b"})
    records = recorder.save().records()
    assert [find_run(records, run.run_id) for run in (published, checked)] == [published, checked]
    assert find_run(records, "' OR true --") is None
    assert [run.run_id for run in recent_runs(records, parent_pipeline="it's")] == [checked.run_id]


def test_a_tables_history_has_the_newest_first(records):
    failed = table_history(records, "silver.customers", status="failed")
    assert [run.started_at.day for run in failed] == [24, 20]
    assert [check.bad_rows for check in failed[0].checks if check.name == "us_has_zip"] == [31]
    before = datetime(2026, 12, 22, tzinfo=UTC)
    published = table_history(records, "silver.orders", kind="publish", before=before, limit=2)
    assert [(run.started_at.day, run.delta_version) for run in published] == [(21, 4), (20, 3)]


def test_quarantine_totals(records):
    totals = quarantine_totals(records, "silver.orders")
    assert (totals.held, totals.replayed, totals.discarded, totals.held_since.day) == (4, 4, 4, 23)
    assert quarantine_totals(records, "gold.daily_sales").held == 0


def test_evidence_from_before_a_column_was_added_is_read(tmp_path):
    recorder = Recorder(tmp_path)
    run = recorder.check()
    records = recorder.save(without=("reused", "parent_provider", "parent_pipeline", "parent_run_id")).records()
    assert find_run(records, run.run_id) == run
    assert recent_runs(records, parent_run_id="7") == []


def test_no_evidence_is_no_error(tmp_path):
    records = Recorder(tmp_path).records()
    assert (recent_runs(records), table_history(records, "t")) == ([], [])


def test_the_newest_runs_are_found_among_many_files(recorder):
    runs = []
    for number in range(20):
        runs.append(recorder.check("gold.daily_sales", failing={"min:orders": 1} if number in (0, 9) else None))
        recorder.save()
    records = recorder.records()
    assert [run.run_id for run in recent_runs(records, limit=1)] == [runs[-1].run_id]
    assert [run.run_id for run in recent_runs(records, status="failed", limit=1)] == [runs[9].run_id]
    failed = table_history(records, "gold.daily_sales", status="failed", limit=2)
    assert [run.run_id for run in failed] == [runs[9].run_id, runs[0].run_id]


@pytest.mark.parametrize(
    ("options", "days"),
    [
        (["--limit", 2], ["24", "24"]),
        (["--status", "FAILED"], ["24", "20"]),
        (["--kind", "replay"], ["19"]),
        (["--batch-id", "2026-12-20"], ["20"] * 4),
        (["silver.orders", "--batch-id", "2026-12-21"], ["21"]),
        (["--batch-id", "2026-12"], []),
        (["--parent", "00000000-0000-4000-8000-000000000002"], ["19"]),
        (["--kind", "check", "--from", "2026-12-21", "--to", "2026-12-22"], ["22", "21"]),
        (["--kind", "check", "--from", "21.12.2026", "--to", "22/12/2026"], ["22", "21"]),
        (["--kind", "check", "--from", "2026-12-21", "--to", "2026-12-22T00Z"], ["21"]),
        (["--kind", "check", "--from", "2026-12-23T14:06+09:00"], ["24"]),
        (["Silver.Customers", "--check", "US_HAS_ZIP", "--status", "failed"], ["24", "20"]),
        (["silver.orders", "--check", "min:amount", "--status", "error"], []),
    ],
)
def test_the_command_filters(week, options, days):
    assert [run["started_at"][8:10] for run in week.answer("history", *options)["runs"]] == days


def test_the_command_prints_runs_a_tables_runs_and_one_run(week):
    [discard] = week.cli("history", "--kind", "discard").stdout.splitlines()[1:]
    assert (discard.split()[0], discard.split()[-1]) == ("DONE", "silver.orders")
    warned = week.cli("history", "silver.orders", "--status", "warned", "--limit", 1)
    assert "2 with rejected rows, 21 passed; see values:status and min:amount" in warned.stdout
    assert "See more with --limit" in warned.stderr
    [latest] = week.answer("history", "--limit", 1)["runs"]
    assert "31 of 1,000 rows break us_has_zip" in week.cli("history", "--run", latest["run_id"][:8].upper()).stdout
    assert week.cli("history", "--from", "2030-01-01").stdout == "No such run is on record.\n"


def test_one_run_shows_what_it_read_and_what_became_of_its_rows(recorder):
    recorder.write_outside("bronze.orders")
    held = recorder.publish("silver.orders", ["bronze.orders"], failing={"min:amount": 2}, batch_id="monday")
    discard = recorder.discard("silver.orders", held)
    published, discarded = (recorder.save().cli("history", "--run", run.run_id).stdout for run in (held, discard))
    assert "read        bronze.orders v0 (pinned)" in published
    assert "batch monday: 1,000 in, 998 accepted, 2 rejected, 0 blocked; version 0" in published
    assert discarded.startswith("DONE")
    assert f"discarded   2 rows of silver.orders from run {held.run_id[:8]}: test orders" in discarded
    assert recorder.answer("history", "--run", held.run_id)["receipt"]["rejected"] == 2
    assert recorder.answer("history", "--run", discard.run_id)["dispositions"][0]["origin_run_id"] == held.run_id


@pytest.mark.parametrize("without", [(), ("batch_id", "trigger")], ids=["today", "format 1"])
def test_a_batchs_runs_have_its_id(recorder, without):
    recorder.publish("silver.orders", failing={"min:amount": 2}, blocked=True, batch_id="monday")
    recorder.give_up("silver.orders", "monday")
    recorder.publish("silver.orders")
    recorder.save_table(ResultRow, without).save()
    runs = recorder.answer("history", "--batch-id", "monday")["runs"]
    assert [(run["kind"], run["batch_id"], run["tables"]) for run in runs] == [
        ("discard", "monday", ["silver.orders"]),
        ("publish", "monday", ["silver.orders"]),
    ]
    assert [run["batch_id"] for run in recorder.answer("history", "silver.orders")["runs"]] == [None, "monday"]
    assert all("  monday  " in recorder.cli("history", *table).stdout for table in ([], ["silver.orders"]))


def test_a_failure_is_found_although_another_check_had_no_verdict(recorder):
    run = recorder.check("silver.orders", failing={"min:amount": 2}, status=Status.ERROR)
    checks = (*run.tables[0].checks, replace(run.tables[0].checks[0], name="other", status=Status.FAILED))
    recorder.record(replace(run, run_id="both", tables=(replace(run.tables[0], checks=checks),)))
    recorder.save()
    assert [each["run_id"] for each in recorder.answer("history", "--status", "failed")["runs"]] == ["both"]
    [found] = recorder.answer("history", "silver.orders", "--status", "failed")["runs"]
    assert (found["run_id"], len(found["checks"])) == ("both", len(checks))


def test_a_place_with_no_evidence_is_named(recorder):
    assert f"No run is on record in {recorder.root}" in recorder.cli("history").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["silver.ordrs"], "Did you mean silver.orders?"),
        (["--run", "nothing"], "No run nothing is on record"),
        (["silver.orders", "--check", "min:amou't"], "Did you mean min:amount?"),
        (["silver.orders", "--kind", "discard"], "without a table"),
        (["--run", "5"], "could mean the run"),
        (["--run", " "], "Give the id"),
        (["--run", "a", "--status", "failed"], "no table and no filter"),
        (["--check", "schema"], "--check goes with a table"),
        (["--from", "01/02/2026"], "day first or month first"),
        (["--from", "2026-12-24", "--to", "2026-12-23"], "is not after"),
    ],
)
def test_wrong_usage_is_named(week, options, message):
    result = week.cli("history", *options)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
