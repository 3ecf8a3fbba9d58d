import threading
from datetime import timedelta
from threading import Event

import pytest

from lakegate.orchestration.poller import OVERLAP
from lakegate.orchestration.providers import airflow_api
from lakegate.orchestration.store.schema import pipeline_runs, polls
from tests.fabric.stand_in.server import HANG_UP, Response
from tests.orchestration.site import ago, binding, dag_run, send_event
from tests.orchestration.stand_ins import LIST, QUERY
from tests.services.processes import wait_for
from tests.support.cli import lakegate

ALWAYS = float("inf")
ALERT = {"schemaId": "azureMonitorCommonAlertSchema", "data": {"essentials": {"monitorCondition": "Fired"}}}


def watching(site, server):
    [provider] = server.connections
    watcher = site.configure(binding(provider), connections=server.connections).watcher()
    return watcher, watcher.pollers[provider, "prod"]


def test_a_run_that_was_just_seen_running_still_triggers_when_it_succeeds_and_only_once(site, adf):
    _, poller = watching(site, adf)
    triggered = []
    for status, minutes in (("InProgress", 2), ("Succeeded", 1), ("Succeeded", 0)):
        adf.put("a", status, minutes)
        triggered.append(poller.poll().triggered)
    assert triggered == [0, 1, 0]
    stored = (site.folder / ".lake" / "orchestration.db").read_bytes()
    assert [words for words in (b"load_orders", b"cell value", b"parameter's") if words in stored] == [b"load_orders"]


def test_an_outage_alerts_once_and_loses_no_run_however_long_it_lasts(site, adf):
    watcher, poller = watching(site, adf)
    poller.poll()
    site.let_time_pass(polls, "watermark")
    adf.put("while it was down", updated=23 * 60)
    adf.fail(QUERY, Response(403), times=5)
    assert [watcher.run_once().exit_code for _ in range(5)] == [3] * 5
    [alert], [status] = site.alerts("rest"), site.store.polls.all()
    assert (alert["type"], alert["title"]) == ("polling_failed", "Polling adf in prod has failed 3 times in a row")
    assert status.warning == "The last 5 polls failed. This identity may not read the runs (403)."
    assert watcher.health().status == "degraded"

    assert poller.poll().triggered == 1
    [status] = site.store.polls.all()
    assert (status.warning, status.watermark > ago(1), watcher.health().status) == (None, True, "ok")
    site.let_time_pass(polls, "attempted_at")
    assert site.store.polls.all()[0].warning == "Polling has stopped."


def test_the_watermark_stays_when_a_later_page_fails(site, adf):
    _, poller = watching(site, adf)
    for run_id in "abc":
        adf.put(run_id, updated=50)
    adf.fail(QUERY, Response(body={"value": [adf.runs["a"]], "continuationToken": "1"}))
    adf.fail(QUERY, Response(400))
    assert [(each.triggered, bool(each.error)) for each in (poller.poll(), poller.poll())] == [(1, True), (2, False)]


def test_polls_overlap_and_since_reaches_further_back(site, adf):
    _, poller = watching(site, adf)
    poller.poll()
    adf.put("slow to show", updated=OVERLAP / timedelta(minutes=1) - 2)
    adf.put("yesterday", updated=24 * 60)
    assert (poller.poll(since=ago(0)).triggered, poller.poll(since=ago(25 * 60)).triggered) == (1, 1)


@pytest.mark.parametrize(
    ("pattern", "response", "reason"),
    [
        (LIST, Response(500, {"detail": "postgres://u:hunter2@db"}), "The service answered with 500."),
        (LIST, Response(200, b"<html>hunter2</html>"), "not that of Airflow's API"),
        (LIST, Response(302, headers={"Location": "http://127.0.0.1:9/?hunter2"}), "answered with 302"),
        (LIST, HANG_UP, "Airflow did not answer"),
        ("/auth/token", Response(401, {"detail": "hunter2"}), "The credential was refused (401)."),
        ("", Response(404, b"Site stopped"), "It may be stopped, or the url may be wrong."),
    ],
)
def test_a_failure_is_stored_in_our_words_and_not_the_services(site, airflow, pattern, response, reason):
    airflow.fail(pattern, response, ALWAYS)
    watching(site, airflow)[1].poll()
    [status] = site.store.polls.all()
    assert reason in status.error
    assert "hunter2" not in status.error


def test_a_failure_that_a_person_marks_as_a_success_triggers_and_a_replayed_callback_does_not_undo_it(site, airflow):
    watcher, poller = watching(site, airflow)
    send_event(watcher, "airflow", dag_run("failed", run_id="a"))
    airflow.put(dag_run("success", run_id="a"))
    assert poller.poll().triggered == 1
    send_event(watcher, "airflow", dag_run("failed", run_id="a"))
    assert (site.states(), poller.poll().triggered) == ({"a": "succeeded"}, 0)


def test_the_timer_gives_each_poll_to_one_process(site, adf):
    pollers = [watching(site, adf)[1] for _ in range(2)]
    for expected in (1, 2):
        for poller in pollers:
            poller.run_due(on_timer=True)
        assert len(adf.seen(QUERY)) == expected
        site.let_time_pass(polls, "attempted_at")


def test_alerts_ask_for_a_poll_even_with_no_timer_and_a_burst_for_one_only(site, adf):
    watcher, poller = watching(site, adf)
    adf.put("a")
    poller.run_due(on_timer=False)
    assert adf.requests == []
    for _ in range(5):
        send_event(watcher, "adf", ALERT)
        poller.run_due(on_timer=False)
    assert (len(adf.seen(QUERY)), len(site.triggers())) == (1, 1)
    site.let_time_pass(polls, "attempted_at")
    poller.run_due(on_timer=False)
    assert len(adf.seen(QUERY)) == 2  # The later alerts were put off, not dropped.


def test_a_web_activitys_run_is_looked_up_until_it_ends(site, adf):
    watcher, poller = watching(site, adf)
    send_event(watcher, "adf", {"factoryName": "ADF-PROD", "pipelineName": "load_orders", "runId": "A"})
    triggers = []
    for status in (None, "InProgress", "Succeeded", "Succeeded"):
        if status:
            adf.put("a", status)
        poller.run_due(on_timer=False)
        site.let_time_pass(pipeline_runs, "look_up_at")
        triggers.append(len(site.triggers()))
    assert (triggers, len(adf.requests)) == ([0, 0, 1, 1], 3)


@pytest.mark.parametrize("receiving_env", ["prod", "dev"])
def test_a_callback_with_no_start_and_a_poll_are_one_success(site, airflow, receiving_env):
    _, poller = watching(site, airflow)
    airflow.put(dag_run())
    send_event(site.watcher(env=receiving_env), "airflow", dag_run(start=None) | {"env": "prod"})
    poller.run_due(on_timer=False)
    assert len(site.triggers()) == 1
    assert poller.poll().triggered == 0


def test_a_poll_that_hangs_blocks_no_other_provider_and_shows_in_the_health(site, adf, airflow, monkeypatch):
    released, respond = Event(), adf.respond
    monkeypatch.setattr(adf, "respond", lambda request: released.wait(60) and respond(request))
    monkeypatch.setattr("lakegate.orchestration.watcher._MAX_STEP_SECONDS", 0.1)
    monkeypatch.setattr("lakegate.orchestration.background_tasks.PAUSE_SECONDS", 0.05)
    airflow.put(dag_run())
    watcher = site.configure(binding("airflow"), connections=adf.connections | airflow.connections).watcher()
    with watcher.in_background(on_timer=True):
        wait_for(lambda: site.checked, "the suite")
        wait_for(lambda: watcher.health().status == "down", "the health to show it")
        released.set()
        wait_for(lambda: all(each.succeeded_at for each in site.store.polls.all()), "the poll to end")


@pytest.mark.parametrize("where", ["dashboard", "file"])
def test_runs_from_before_a_binding_start_no_check_and_no_alert(site, airflow, where):
    watcher = site.configure(connections=airflow.connections).watcher()
    earlier = [dag_run(state, 11, end, run_id=str(end)) for end, state in enumerate(["success"] * 3 + ["failed"], 2)]
    for run in earlier:
        airflow.put(run)
    watcher.run_once()
    if where == "file":
        watcher = site.configure(binding("airflow"), connections=airflow.connections).watcher()
    else:
        airflow.put(dag_run(run_id="not polled yet"))
        site.store.bindings.add("airflow", "load_orders", "prod", "orders")
    assert send_event(watcher, "airflow", earlier[0]) == []
    assert (watcher.run_once().triggers, site.alerts()) == ([], [])
    assert [(each.last_matched_at, each.warning) for each in site.store.bindings.all()] == [(None, None)]

    # A file's binding may have been there for a while before any process read it.
    end = 1 if where == "file" else -5
    airflow.put(dag_run(end=end, run_id="later"))
    assert [each.parent.run_id for each in watcher.run_once().triggers] == ["later"]
    assert site.store.bindings.all()[0].last_matched_at == ago(end)


@pytest.mark.parametrize(("state", "checks", "alerts"), [("failed", 0, 1), ("success", 1, 0)])
def test_a_callback_with_no_start_counts_while_polling_is_down_and_only_once(site, airflow, state, checks, alerts):
    watcher, poller = watching(site, airflow)
    airflow.put(dag_run(state, 50, 40))
    airflow.fail("/auth/token", Response(403), times=2)
    send_event(watcher, "airflow", dag_run(state, None, 8))
    poller.run_due(on_timer=False)
    for exit_code in (3, 0, 0):
        assert watcher.run_once().exit_code == exit_code
        assert (len(site.checked), len(site.alerts())) == (checks, alerts)
        assert list(site.states().values()) == [state.replace("success", "succeeded")]
    assert [run.started_at for run in site.runs().values()] == [ago(50)]


def test_a_quick_second_attempt_with_no_start_is_found_by_its_look_up(site, airflow):
    watcher, poller = watching(site, airflow)
    for start, end in ((9, 8), (5, 4)):
        airflow.put(dag_run("success", start, end))
        send_event(watcher, "airflow", dag_run("success", None, end))
        poller.run_due(on_timer=False)
    assert (poller.poll().triggered, len(site.triggers())) == (0, 2)


def test_an_airflow_that_hangs_times_out_within_a_minute(site, airflow, monkeypatch):
    released, waiting, seconds = Event(), [], airflow_api.TIMEOUT_SECONDS
    monkeypatch.setattr(airflow, "respond", lambda request: waiting.append(request) or (released.wait(60) and HANG_UP))
    monkeypatch.setattr(airflow_api, "TIMEOUT_SECONDS", 0.2)
    watcher, poller = watching(site, airflow)
    error = poller.poll().error
    released.set()
    assert ("timed out" in error, watcher.health().status) == (True, "degraded")
    assert 0 < len(waiting) * seconds < 60


def in_fabric(site, tenant, *names, **keys):
    connections = {"fabric": {"prod": {"workspace": "Sales Prod", **keys}}}
    site.configure(*(binding("fabric", name) for name in names), connections=connections)
    return [tenant.api.add_item(tenant.workspace, "DataPipeline", name) for name in names]


def test_a_renamed_or_forbidden_fabric_pipeline_is_named_and_stops_no_other(site, tenant):
    names = ["renamed", "forbidden", "orders"]
    renamed, forbidden, _ = items = in_fabric(site, tenant, *names, pipelines=names)
    for item in items:
        tenant.jobs.add_past(item, "Completed", ago(30))
    renamed.name = "renamed_v2"
    tenant.api.fail(f"GET .*/{forbidden.id}/jobs", Response(403))
    done = site.watcher().run_once()
    assert ([each.parent.pipeline for each in done.triggers], done.exit_code) == (["orders"], 3)
    assert "no pipeline called renamed." in done.polls[0].error
    assert "the runs of forbidden (403)" in done.polls[0].error

    renamed.name = "renamed"
    assert [each.parent.pipeline for each in site.watcher().run_once().triggers] == ["renamed", "forbidden"]


def test_a_binding_whose_fabric_pipeline_was_renamed_fails_the_poll_until_it_is_renamed_too(site, tenant):
    renamed, _ = items = in_fabric(site, tenant, "renamed", "Orders")
    for item in items:
        tenant.jobs.add_past(item, "Completed", ago(30))
    renamed.name = "renamed_v2"
    done = site.watcher().run_once()
    assert ([each.parent.pipeline for each in done.triggers], done.exit_code) == (["Orders"], 3)
    assert "no pipeline called renamed." in site.store.polls.all()[0].warning

    bindings = binding("fabric", "renamed_v2"), binding("fabric", "orders"), binding("fabric", "other", env="dev")
    site.configure(*bindings, connections={"fabric": {"prod": {"workspace": "Sales Prod"}}})
    assert site.watcher().run_once().exit_code == 0


def test_runs_that_fabric_has_forgotten_are_alerted_once(site, tenant, monkeypatch):
    monkeypatch.setattr(tenant.api, "audit", lambda *_: None)  # It is slow, and other tests audit the same requests.
    monkeypatch.setattr("tests.fabric.stand_in.model.PAGE_SIZE", 100)
    [orders] = in_fabric(site, tenant, "orders")
    watcher = site.watcher()

    def poll_after(runs, minutes):
        for _ in range(runs):
            tenant.jobs.add_past(orders, "Cancelled", ago(minutes))
        del tenant.jobs.all[:-100]
        return watcher.run_once()

    assert [poll_after(*each).exit_code for each in ((60, 9), (60, 8))] == [0, 0]
    done = poll_after(101, 7)
    assert (done.exit_code, "are no longer listed" in str(done.polls[0])) == (3, True)
    assert poll_after(1, 6).exit_code == 0
    assert [(alert["type"], alert["title"]) for alert in site.alerts()] == [
        ("runs_missed", "Runs of orders in prod may have been missed")
    ]


@pytest.mark.parametrize("variable", ["GITHUB_ACTIONS", "TF_BUILD"])
def test_in_ci_a_poll_needs_a_store_that_is_kept(site, airflow, monkeypatch, variable):
    site.configure(connections=airflow.connections)
    monkeypatch.setenv(variable, "true")
    for _ in range(2):
        refused = site.cli("poll", "--once")
        assert (refused.exit_code, "Set LAKEGATE_DATABASE_URL" in refused.stderr, airflow.requests) == (2, True, [])
    monkeypatch.setenv("LAKEGATE_DATABASE_URL", f"sqlite:///{site.folder}/kept.db")
    polled = [site.cli("poll", "--once") for _ in range(2)]
    assert [(each.exit_code, "first poll" in each.stderr) for each in polled] == [(0, True), (0, False)]


def test_a_lakehouse_that_is_no_environments_leaves_their_polls_checks_and_alerts_alone(site, airflow):
    site.configure(binding("airflow"), connections=airflow.connections)
    for state in ("success", "failed"):
        send_event(site.watcher(), "airflow", dag_run(state, run_id=state))
    on_a_folder, before = site.watcher(env=None), set(threading.enumerate())
    with on_a_folder.in_background(on_timer=True):
        assert set(threading.enumerate()) <= before
        on_a_folder.run_once()
    assert ([each.state for each in site.triggers()], site.alerts(), airflow.requests) == (["pending"], [], [])
    refused = lakegate("poll", "--once", "--contracts", site.contracts, "--lakehouse", site.folder / "lake")
    assert (refused.exit_code, "Use --env" in refused.stderr) == (2, True)
    assert (len(site.watcher().run_once().triggers), len(site.alerts())) == (1, 1)
