"""`check --fabric` when things go well, and through each fault. No fault may read as a pass."""

import json
import os
import signal
import sys
import time
from functools import partial
from subprocess import run

import pytest

from lakegate.results import Status
from tests.fabric.project import REGISTRY
from tests.fabric.stand_in.entra import CLIENT_SECRET
from tests.fabric.stand_in.jobs import POLL, START, Job
from tests.fabric.stand_in.model import api_error, new_id
from tests.fabric.stand_in.onelake import storage_error
from tests.fabric.stand_in.server import HANG_UP, Response

ALWAYS = float("inf")


def runner_does(project, work):
    project.tenant.jobs.work["lakegate_runner"] = work


def assert_no_verdict(result, words):
    assert (result.exit_code, result.stdout) == (3, "")
    assert words in result.stderr


def test_the_job_gets_the_request_and_the_report_comes_back(deployed, tenant):
    result = deployed.check(
        "silver.orders", "--scope", "downstream", "--now", "2027-01-02", "--no-quarantine", "--full"
    )

    [job], [spec] = tenant.jobs.all, deployed.orders
    assert result.exit_code == 0
    assert "silver.orders" in result.stdout
    assert f"{tenant.api.url}/snapshots/{job.id}" in result.stderr
    assert "lakegate_runner: InProgress after 1m" in result.stderr
    assert (spec.tables, spec.scope, spec.quarantine, spec.full) == (("silver.orders",), "downstream", False, True)
    assert spec.now.isoformat() == "2027-01-02T00:00:00+00:00"
    assert spec.environment.locations["silver"].lakehouse == tenant.silver.id
    assert job.configuration["defaultLakehouse"]["itemId"] == tenant.quality.id


@pytest.mark.parametrize(
    ("status", "mode", "exit_code"),
    [("passed", "hard", 0), ("failed", "soft", 0), ("failed", "hard", 1), ("error", "soft", 0), ("error", "hard", 3)],
)
def test_the_report_is_printed_with_a_local_runs_exit_code(deployed, status, mode, exit_code):
    runner_does(deployed, partial(deployed.answer, status=Status(status)))
    result = deployed.check("--mode", mode, "--format", "json")
    assert (result.exit_code, json.loads(result.stdout)["status"]) == (exit_code, status)


def test_the_client_imports_no_spark():
    imports = "import sys, lakegate.fabric.jobs.launch, lakegate.fabric.deploy.doctor, lakegate.fabric.deploy"
    assert run([sys.executable, "-c", f"{imports}; sys.exit('pyspark' in sys.modules)"], check=False).returncode == 0


def test_fabrics_options_need_the_flag(project):
    result = project.run("check", "--lakehouse-id", new_id())
    assert result.exit_code == 2
    assert "--lakehouse-id goes with --fabric" in result.stderr


def test_it_says_to_deploy_first(project):
    assert_no_verdict(project.check(), "Sales Prod has no Notebook lakegate_runner. Run `lakegate deploy` first.")


def test_throttling_is_waited_out_for_as_long_as_fabric_asks(deployed, tenant):
    for call in ("GET /v1/workspaces$", START, POLL):
        tenant.api.fail(call, api_error(429, "RequestBlocked", Retry_After=57))
    assert deployed.check().exit_code == 0
    assert tenant.clock.pauses.count(57) == 3
    assert len(tenant.jobs.all) == 1


def test_throttling_without_end_is_an_error(deployed, tenant):
    tenant.api.fail(START, api_error(429, "RequestBlocked", Retry_After=57), ALWAYS)
    assert_no_verdict(deployed.check(), "429 RequestBlocked")


def test_a_full_capacity_on_the_post_is_waited_out(deployed, tenant):
    tenant.api.fail(START, api_error(430, "TooManyRequestsForCapacity"), times=2)
    result = deployed.check()
    assert (result.exit_code, len(tenant.jobs.all)) == (0, 1)
    assert result.stderr.count("the capacity is full") == 2


def test_a_full_capacity_inside_a_failure_is_waited_out(deployed, tenant):
    def work(job):
        if len(tenant.jobs.all) > 1:
            return deployed.answer(job)
        return job.end("Failed", message="Failed to create a Livy session. HTTP Response code 430: over the limit.")

    runner_does(deployed, work)
    assert deployed.check().exit_code == 0
    assert [job.status for job in tenant.jobs.all] == ["Failed", "Completed"]


def test_a_capacity_that_stays_full_is_an_error(deployed, tenant):
    tenant.api.fail(START, api_error(430, "TooManyRequestsForCapacity"), ALWAYS)
    assert_no_verdict(deployed.check("--timeout", 300), "still waiting for capacity (430) after 5m")


@pytest.mark.parametrize("code", ["NotFound", "RequestExecutionFailed", None])
def test_a_false_failure_on_the_first_poll_is_not_believed(deployed, tenant, code):
    false_failure = {"id": new_id(), "status": "Failed", "failureReason": {"errorCode": code, "message": "No."}}
    tenant.api.fail(POLL, Response(body=false_failure) if code else api_error(404, "JobInstanceNotFound"))
    assert deployed.check().exit_code == 0


def test_such_a_failure_is_believed_if_it_lasts_and_its_text_is_not_shown(deployed):
    runner_does(deployed, lambda job: job.end("Failed", "RequestExecutionFailed", "Cannot cast 'a cell value 430'"))
    result = deployed.check()
    assert_no_verdict(result, "ended as Failed (RequestExecutionFailed). It left no result file.")
    assert "cell value" not in result.stderr


@pytest.mark.parametrize("status", ["Deduped", "Cancelled", "Failed"])
def test_a_job_that_did_not_complete_is_no_pass_even_with_a_passing_file(deployed, status):
    runner_does(deployed, lambda job: (deployed.answer(job), job.end(status)))
    assert_no_verdict(deployed.check(), f"ended as {status}")


def test_an_unknown_status_is_waited_on_and_then_cancelled(deployed, tenant):
    tenant.api.new_enum_values.append("Hibernating")
    runner_does(deployed, lambda job: (deployed.answer(job), setattr(job, "status", "Hibernating")))
    assert_no_verdict(deployed.check("--timeout", 600), "still Hibernating after 10m")
    assert tenant.jobs.all[0].status == "Cancelled"


def test_a_time_out_cancels_the_job(deployed, tenant):
    assert_no_verdict(deployed.check("--timeout", 70), "still InProgress after 1m 10s")
    assert (tenant.jobs.all[0].status, tenant.clock.now) == ("Cancelled", 70)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_and_a_cancelled_pipeline_cancel_the_job(deployed, tenant, stop):
    def interrupt():
        if tenant.jobs.all:
            signal.raise_signal(stop)

    # A shell has its background jobs ignore Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    tenant.clock.on_tick = interrupt
    assert_no_verdict(deployed.check(), "Interrupted.")
    assert tenant.jobs.all[0].status == "Cancelled"


@pytest.mark.parametrize("reply", [HANG_UP, Response(502, b"Bad Gateway"), Response(202)], ids=["none", "502", "bare"])
def test_after_a_lost_reply_the_job_is_found_and_no_second_one_is_started(deployed, tenant, reply):
    for _ in range(3):
        tenant.jobs.add_past(tenant.api.named("Notebook", "lakegate_runner"), "Cancelled", None)
    tenant.api.fail(START, reply, after_handling=True)
    assert deployed.check().exit_code == 0
    assert len(tenant.api.seen(START)) == 1


@pytest.mark.parametrize("job_type", ["RunNotebookInteractive", "SparkSecurityControl", "PipelineRunNotebook"])
def test_a_session_or_a_pipelines_run_is_not_taken_for_the_lost_job(deployed, tenant, job_type):
    runner, tick = tenant.api.named("Notebook", "lakegate_runner"), tenant.clock.on_tick

    def open_a_session():
        if len(tenant.jobs.all) == 1:
            tenant.jobs.add_past(runner, "Completed", None, job_type=job_type)
        tick()

    tenant.clock.on_tick = open_a_session
    tenant.api.fail(START, HANG_UP, after_handling=True)
    assert deployed.check().exit_code == 0


def test_a_lost_request_is_not_sent_again(deployed, tenant):
    tenant.api.fail(START, HANG_UP)
    assert_no_verdict(deployed.check(), "No other was started")
    assert len(tenant.api.seen(START)) == 1


@pytest.mark.parametrize(("seconds", "words"), [(30, "It left no result file"), (ALWAYS, "may be someone else's")])
def test_someone_elses_job_is_neither_believed_nor_cancelled(deployed, tenant, seconds, words):
    theirs, tick = Job(tenant.api.named("Notebook", "lakegate_runner"), due=seconds), tenant.clock.on_tick

    def start_theirs():
        if tenant.api.seen(START) and not tenant.jobs.all:
            tenant.jobs.all.append(theirs)
        tick()

    tenant.clock.on_tick = start_theirs
    runner_does(deployed, lambda job: None)
    tenant.api.fail(START, HANG_UP)
    assert_no_verdict(deployed.check("--timeout", 300), words)
    assert theirs.status != "Cancelled"


def test_polls_outlast_an_outage(deployed, tenant):
    tenant.api.fail(POLL, HANG_UP, times=10)
    tenant.api.fail(POLL, Response(503, b"Unavailable"), times=20)
    assert deployed.check().exit_code == 0


def test_a_job_that_stays_unknown_to_fabric_is_an_error(deployed, tenant):
    tenant.api.fail(POLL, api_error(404, "JobInstanceNotFound"), ALWAYS)
    assert_no_verdict(deployed.check(), "404 JobInstanceNotFound")
    assert tenant.clock.now < 300


def test_a_change_that_touches_no_table_starts_no_job(deployed, tenant, tmp_path):
    (tmp_path / "gate.json").write_text('{"affected": [], "scope": []}')
    result = deployed.check("--from-gate", tmp_path / "gate.json", "--mode", "hard", "--format", "json")
    assert (result.exit_code, json.loads(result.stdout)["status"], tenant.writes()) == (0, "skipped", [])


def test_tokens_are_renewed_before_they_expire_and_reach_no_log(deployed, tenant, caplog):
    caplog.set_level("DEBUG")
    tenant.jobs.seconds = 4000
    result = deployed.check("--timeout", 5000)

    assert result.exit_code == 0
    assert len(tenant.entra.issued) == 4
    assert len(tenant.api.seen(POLL)) == 67, "no poll was refused and sent again"
    for secret in (*tenant.entra.issued, CLIENT_SECRET):
        assert secret not in result.stdout + result.stderr + caplog.text


def test_a_token_that_expires_early_is_replaced(deployed, tenant):
    runner_does(deployed, lambda job: (deployed.answer(job), tenant.entra.revoke_all()))
    assert deployed.check().exit_code == 0
    assert len(tenant.entra.issued) == 4


def test_two_notebooks_with_one_name_are_not_guessed_between(deployed, tenant):
    twin = tenant.api.add_item(tenant.workspace, "Notebook", "lakegate_runner")
    assert_no_verdict(deployed.check(), "2 Notebook items are called lakegate_runner")
    assert not tenant.jobs.all
    deployed.configure(fabric={"notebook": twin.id})
    assert deployed.check().exit_code == 0
    assert tenant.jobs.all[0].item is twin


def with_fields(**changed):
    return lambda fields: json.dumps(fields | changed).encode()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda fields: b"", "is empty"),
        (lambda fields: json.dumps(fields).encode()[:-20], "cut short or damaged"),
        (lambda fields: b"[]", "cut short or damaged"),
        (lambda fields: b'{"run_id": "\xff"}', "cut short or damaged"),
        (with_fields(tables=7), "cut short or damaged"),
        (with_fields(run_id=new_id()), "that of another run"),
        (with_fields(payload_hash="0" * 64), "other contracts"),
        (with_fields(tables=[]), "says nothing of silver.daily and silver.orders"),
        (with_fields(format=2), "newer Lakegate"),
        (with_fields(failure="No such thing."), "The checks did not run. No such thing."),
    ],
)
def test_a_result_file_that_is_not_this_runs_whole_result_is_an_error(deployed, change, words):
    runner_does(deployed, partial(deployed.answer, change=change))
    assert_no_verdict(deployed.check(), words)


def test_a_missing_result_file_is_an_error(deployed):
    runner_does(deployed, lambda job: None)
    assert_no_verdict(deployed.check(), "ended as Completed. It left no result file.")


def test_a_payload_of_5_mb_travels_as_a_file(deployed, tenant):
    (deployed.folder / "table_lineage.yml").write_text(f"# {'é' * 500}\n" * 5000)
    assert deployed.check().exit_code == 0
    assert len(deployed.read(deployed.orders[0].payload_path)) > 5_000_000
    assert len(tenant.api.seen(START)[0].body) < 2000


def test_only_old_payloads_and_results_are_deleted(deployed, tenant):
    ages = {"payloads/a": 93, "payloads/b": 200, "payloads/c": 91, "results/a": 93, "results/c": 1, "contracts/a": 400}
    files = {name: f"{tenant.quality.url}/Files/lakegate/{name}.json" for name in ages}
    for name, url in files.items():
        tenant.onelake.put(url, b"{}")
        os.utime(tenant.onelake.local(url), (time.time() - ages[name] * 86400,) * 2)

    def kept():
        assert deployed.check().exit_code == 0
        return [name for name, url in files.items() if deployed.read(url)]

    tenant.onelake.fail("DELETE", storage_error(403, "Forbidden"))
    assert kept() == list(ages)
    deployed.configure(fabric={"keep_days": 0})
    assert kept() == list(ages)
    deployed.configure()
    assert kept() == ["payloads/c", "results/c", "contracts/a"]


def test_invalid_contracts_never_leave_this_machine(deployed, tenant):
    deployed.write("table_registry", tables=REGISTRY | {"silver.x": {"min_row": 1}})
    assert deployed.check().exit_code == 2
    assert not tenant.entra.requests
