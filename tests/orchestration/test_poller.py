from datetime import timedelta
from threading import Event

import pytest

from lakegate.orchestration.poller import OVERLAP
from lakegate.orchestration.store.schema import pipeline_runs, polls
from tests.fabric.stand_in.server import HANG_UP, Response
from tests.orchestration.site import ago, binding, dag_run, send_event
from tests.orchestration.stand_ins import LIST, QUERY
from tests.services.processes import wait_for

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
