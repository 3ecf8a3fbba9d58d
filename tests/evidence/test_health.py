"""A table's health is the same for the dashboard, the audit folder and the manual's SQL."""

import random
from datetime import timedelta

import pytest
from msgspec.structs import replace

from lakegate.audit.health import HEALTH_SQL, health_by_table
from lakegate.evidence.access import open_environment
from lakegate.evidence.environment import EnvironmentRecords
from lakegate.evidence.history import find_run
from lakegate.evidence.tables import DispositionRow, ResultRow
from lakegate.evidence.trends import recent_outcomes
from lakegate.results import CheckResult, Status
from tests.evidence.manual import manual_queries, query_result
from tests.evidence.recorded import Recorder
from tests.evidence.test_folder import DECEMBER, sheet
from tests.promises.stored import RUN_ID, Stored

BAD = {"min:amount": 2}
CASES = {
    "fail, load": "failed",
    "error, load": "error",
    "fail, skip": "failed",
    "fail, pull request": "failed",
    "fail, pass": "passed",
    "waive, load": "waived",
    "skip": "skipped",
    "block, pass": "failed",
    "block, load": "passed",
    "block monday, load, pass": "failed",
    "block monday, error": "error",
    "block monday, load monday": "passed",
    "block monday, empty monday": "failed",
    "block monday, overwrite": "passed",
    "block monday, give up monday, load": "passed",
    "pass, reject": "warned",
    "reject, pass": "passed",
    "pass, reject, replay": "passed",
    "reject, discard": "passed",
    "reject and warn, replay": "warned",
    "fail, reject, replay": "failed",
}


def play(recorder, table, steps):
    def reject(advisory=None):
        held.append(recorder.publish(table, failing=BAD, advisory=advisory))

    held = []
    actions = {
        "pass": lambda: recorder.check(table),
        "fail": lambda: recorder.check(table, failing=BAD),
        "error": lambda: recorder.check(table, failing=BAD, status=Status.ERROR),
        "waive": lambda: recorder.check(table, failing=BAD, status=Status.WAIVED),
        "skip": lambda: recorder.check(table, failing=dict.fromkeys(names, 0), status=Status.SKIPPED),
        "pull request": lambda: recorder.check(table, trigger="pull-request"),
        "load": lambda: recorder.publish(table),
        "load monday": lambda: recorder.publish(table, batch_id="monday"),
        "empty monday": lambda: recorder.publish(table, batch_id="monday", rows=0),
        "overwrite": lambda: recorder.publish(table, mode="overwrite"),
        "block": lambda: recorder.publish(table, failing=BAD, blocked=True),
        "block monday": lambda: recorder.publish(table, failing=BAD, blocked=True, batch_id="monday"),
        "give up monday": lambda: recorder.give_up(table, "monday"),
        "reject": reject,
        "reject and warn": lambda: reject(advisory="max:amount"),
        "replay": lambda: held and recorder.replay(table, held.pop()),
        "discard": lambda: held and recorder.discard(table, held.pop()),
    }
    names = [check.name for check in recorder.result(table, 0, {}, Status.PASSED).checks]
    for step in steps.split(", "):
        actions[step]()


@pytest.fixture(scope="module")
def histories(tmp_path_factory):
    """A table for each case, and for each of some random histories."""
    chance, steps = random.Random(19), sorted({step for case in CASES for step in case.split(", ")})
    walks = [", ".join(chance.choices(steps, k=6)) for _ in range(25)]
    tables = {case: f"shop.t{number}" for number, case in enumerate([*CASES, *walks])}
    contract = {"on_fail": "quarantine", "columns": {"amount": {"min": 0, "max": 9}}}
    recorder = Recorder(tmp_path_factory.mktemp("health") / "lake")
    recorder.use(**{"table_registry/shop": repr({"tables": dict.fromkeys(tables.values(), contract)})})
    for case, table in tables.items():
        play(recorder, table, case)
    return recorder.save(), tables


@pytest.fixture(scope="module")
def by_manual(histories):
    return {row[0]: row[2] for row in query_result(histories[0], manual_queries()[0])}


def test_the_manual_prints_the_query_that_lakegate_runs():
    assert manual_queries()[0].endswith(HEALTH_SQL)


def test_each_history_ends_in_its_health(histories, by_manual):
    assert {case: by_manual[histories[1][case]] for case in CASES} == CASES


def test_the_manual_agrees_with_the_dashboards_rules_and_the_ledgers_open_batches(histories, by_manual):
    recorder, _ = histories
    found = health_by_table(EnvironmentRecords(recorder.records(), recorder.metadata), recorder.metadata)
    assert {table: found[table].health.replace("unchecked", "skipped") for table in by_manual} == by_manual
    balances = recorder.answer("reconcile")["tables"]
    still_open = {each["table"] for each in balances if each["open_batches"]}
    assert {table for table, each in found.items() if each.open_batches} == still_open != set()


def test_the_audit_has_the_health_at_the_end_of_its_period(recorder, tmp_path):
    failed = recorder.check("silver.orders", "bronze.orders", failing=BAD)
    recorder.publish("silver.orders")
    recorder.now += timedelta(days=3)
    recorder.check("silver.orders")
    recorder.save().answer("evidence", "--from", "2026-12-01", "--to", "2026-12-03", "--output", tmp_path / "audit")
    assert sheet(tmp_path / "audit", "health", "table", "status", "checks", "run_id")[:3] == [
        ("silver.orders", "failed", "min:amount", failed.run_id),
        ("bronze.orders", "stale", "", ""),
        ("Files/landing/orders", "unchecked", "", ""),
    ]


def test_a_real_publications_warning_ends_with_its_last_held_row(tmp_path):
    stored = Stored(tmp_path)
    records = open_environment(stored.metadata, None, None)
    checked_at = find_run(records, RUN_ID).started_at

    def health():
        return health_by_table(records, stored.metadata, until=checked_at)["silver.orders"].health

    assert health() == "warned", "one of its three rejected rows is still held"
    records.append(records.rows(DispositionRow, "disposition = 'discarded'"))
    assert health() == "passed"


def test_a_pull_requests_pass_in_format_1_hides_no_failure(recorder, tmp_path):
    recorder.check("silver.orders", failing=BAD)
    recorder.check("silver.orders", trigger="pull-request")
    recorder.save_table(ResultRow, without=["trigger"]).save()
    recorder.answer("evidence", *DECEMBER, "--output", tmp_path / "audit")
    assert sheet(tmp_path / "audit", "health", "table", "status")[0] == ("silver.orders", "failed")
    assert [row[2] for row in query_result(recorder, manual_queries()[0])] == ["failed"]


def test_the_steps_of_a_schema_change_are_no_verdicts(recorder, tmp_path):
    check = recorder.check("silver.orders", failing=BAD)
    for days, status in enumerate((Status.FAILED, Status.PASSED), 1):
        step = replace(check.tables[0], checks=(CheckResult(name="1:add", status=status, message=""),))
        at = check.started_at + timedelta(days=days)
        recorder.record(
            replace(check, run_id=str(status), kind="schema", started_at=at, finished_at=at, tables=(step,))
        )
    recorder.save().answer("evidence", *DECEMBER, "--output", folder := tmp_path / "folder")
    assert sheet(folder, "health", "table", "status")[0] == ("silver.orders", "failed")
    assert (sheet(folder, "days", "status"), sheet(folder, "failures", "check")) == ([("failed",)], [("min:amount",)])
    assert [("1:add",) in sheet(folder, *each) for each in (("thresholds", "check"), ("results", "check_name"))] == [
        False,
        True,
    ]
    assert [each.run_id for each in recent_outcomes(recorder.records(), ["silver.orders"], 9)["silver.orders"]] == [
        check.run_id
    ]
    assert [run["run_id"] for run in recorder.answer("history", "--kind", "schema")["runs"]] == ["passed", "failed"]
