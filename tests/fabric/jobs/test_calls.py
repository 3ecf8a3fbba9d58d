"""The commands other than `check` with --fabric: what is sent, what comes back, and what is left behind."""

import json
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from lakegate import LakegateError
from lakegate.commands import run_call
from lakegate.evidence.reader import UnreadableTable
from lakegate.fabric.job_spec import Call, JobSpec
from lakegate.fabric.jobs.result_file import encode_failure, encode_return
from lakegate.results.reconciliation import Reconciliation
from tests.fabric.stand_in.jobs import START
from tests.support import cli

DISCARD = ("quarantine", "discard", "silver.orders", "--reason", "tests", "--where", "name = 'Ada'", "--fabric")
DISPOSAL = {"run_id": "r", "table": "silver.orders", "rows": 2}


def runner_writes(project, result):
    """`result` makes the result file from the run id. The calls that the runner gets are added to the list."""
    calls = []

    def work(job):
        spec = JobSpec.read(project, job.parameters["order_path"])
        spec.metadata(project)
        calls.append(spec.call)
        project.tenant.onelake.put(job.parameters["result_path"], result(job.parameters["run_id"]))

    project.tenant.jobs.work["lakegate_runner"] = work
    return calls


def files_left(tenant):
    return [file.name for file in tenant.onelake.root.rglob("*") if file.is_file()]


def test_a_call_is_sent_and_its_result_printed_and_no_file_keeps_its_values(deployed, tenant):
    calls = runner_writes(deployed, lambda run_id: encode_return(run_id, DISPOSAL))
    result = deployed.run(*DISCARD)
    assert (result.exit_code, result.stdout) == (0, "silver.orders: 2 rows discarded.\n")
    assert [(call.function, call.arguments["where"]) for call in calls] == [("Lake.discard", "name = 'Ada'")]
    assert "Ada" not in json.dumps(tenant.jobs.all[0].parameters)
    assert files_left(tenant) == []


def test_a_purge_counts_the_remembered_changes_too(deployed):
    runner_writes(deployed, lambda run_id: encode_return(run_id, DISPOSAL | {"rows": 0, "remembered_changes": 1}))
    printed = deployed.run("quarantine", "purge", "silver.orders", "--reason", "asked", "--fabric")
    assert printed.stdout == "silver.orders: 0 rows and 1 remembered change purged.\n"


@pytest.mark.parametrize(
    ("result", "exit_code", "words"),
    [
        (lambda run_id: encode_failure(run_id, "where cannot be used.", 2), 2, "Error: where cannot be used.\n"),
        (lambda run_id: encode_return("another", DISPOSAL), 3, "that of another run.\nIf the job started"),
        (lambda run_id: encode_return(run_id, DISPOSAL)[:-9], 3, "cut short or damaged"),
        (lambda run_id: encode_return(run_id, None), 3, "cut short or damaged"),
        (lambda run_id: b"", 3, "empty"),
    ],
)
def test_only_a_whole_result_of_this_job_is_a_success(deployed, tenant, result, exit_code, words):
    runner_writes(deployed, result)
    printed = deployed.run(*DISCARD)
    assert (printed.exit_code, printed.stdout, files_left(tenant)) == (exit_code, "", [])
    assert words in printed.stderr


def test_a_time_out_cancels_the_job_and_says_that_the_outcome_is_open(deployed, tenant):
    printed = deployed.run(*DISCARD, "--timeout", 70)
    assert (printed.exit_code, tenant.jobs.all[0].status, files_left(tenant)) == (3, "Cancelled", [])
    assert "may have done its work" in printed.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("quarantine", "purge", "silver.ordres", "--reason", "x", "--fabric"), "Did you mean silver.orders?"),
        (("quarantine", "replay", "silver.orders", "--set", "a +", "--fabric"), "--set cannot be used"),
        (("quarantine", "purge", "silver.orders", "--reason", "x", "--before", "May", "--fabric"), "2026-12-24"),
        (("housekeep", "--fabric", "--lakehouse", "."), "--lakehouse is a folder on this machine"),
        (("housekeep", "--timeout", "5"), "--timeout goes with --fabric"),
        (("profile", "silver.orders"), "Add --fabric"),
    ],
)
def test_a_mistake_starts_no_job(deployed, tenant, arguments, words):
    printed = deployed.run(*arguments)
    assert (printed.exit_code, tenant.api.seen(START)) == (2, [])
    assert words in printed.stderr


def test_a_repair_starts_one_job_for_all_tables_and_none_if_all_is_well(deployed, tenant, monkeypatch):
    calls = runner_writes(deployed, lambda run_id: encode_return(run_id, {"silver.orders": {"r1": "committed"}}))
    assert (deployed.run("reconcile", "--repair", "--fabric").exit_code, calls) == (0, [])

    readings = [UnreadableTable("A file is lost."), Reconciliation(tables=())]
    monkeypatch.setattr("lakegate.audit.reconciliation.reconcile_tables", Mock(side_effect=readings))
    printed = deployed.run("reconcile", "--repair", "--fabric", "--assume", "committed")
    tables = ["silver.daily", "silver.orders"]
    assert calls == [Call(function="repair", arguments={"tables": tables, "assume": "committed"})]
    assert (printed.exit_code, "silver.orders: attempt r1 is settled as committed" in printed.stderr) == (0, True)


def test_profile_needs_no_registry(deployed):
    (deployed.folder / "table_registry.yml").unlink()
    runner_writes(deployed, lambda run_id: encode_return(run_id, "tables: {}\n"))
    assert cli.lakegate("profile", "silver.x", "--fabric", "--contracts", deployed.folder).stdout == "tables: {}\n"


@pytest.mark.parametrize(
    "call",
    [Call(function="Lake._dispose"), Call(function="connect"), Call(function="Lake.housekeep", arguments={"new": 1})],
)
def test_a_call_that_the_wheel_does_not_have_asks_for_a_deployment(call):
    with pytest.raises(LakegateError, match="Run `lakegate deploy`"):
        run_call(SimpleNamespace(), call)
