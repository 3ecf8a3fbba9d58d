"""A success starts each suite once and a failure alerts once, through races and through processes that die."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier, Event

import pytest

from lakegate import LakegateError
from lakegate.orchestration.errors import NoVerdict
from lakegate.orchestration.store.schema import alerts, triggers
from lakegate.orchestration.trigger_worker import MAX_TRIES
from lakegate.results import ParentRun, Status
from tests.fabric.stand_in.server import Response, Server
from tests.orchestration.site import ProcessKilled, binding, dag_run, send_event


def raising(error):
    def run_suite(*_):
        raise error

    return run_suite


@pytest.fixture
def pending(site):
    """One suite waits."""
    send_event(site.configure(binding("airflow")).watcher(), "airflow", dag_run(run_id="a"))


def test_webhooks_and_polls_that_race_start_each_suite_once(site, airflow):
    site.configure(binding("airflow"), binding("airflow", suite="daily"), connections=airflow.connections)
    runs = [dag_run(run_id=run_id) for run_id in "abcde"]
    for run in runs:
        airflow.put(run)
    watchers, together = [site.watcher() for _ in range(4)], Barrier(4)

    def work(number):
        together.wait()
        for run in runs if number % 2 else ():
            send_event(watchers[number], "airflow", run)
        return watchers[number].run_once().exit_code

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(work, range(4))) == [0] * 4
    assert sorted((each.parent.run_id, each.suite) for each in site.checked) == [
        (run_id, suite) for run_id in "abcde" for suite in ("daily", "orders")
    ]


def test_a_run_is_never_stored_without_its_triggers(site, monkeypatch):
    watcher = site.configure(binding("airflow")).watcher()
    with monkeypatch.context() as patch:
        patch.setattr("lakegate.orchestration.store.runs.add_trigger", raising(ProcessKilled()))
        with pytest.raises(ProcessKilled):
            send_event(watcher, "airflow", dag_run())
    assert (site.runs(), send_event(watcher, "airflow", dag_run())) == ({}, ["orders"])


def test_the_trigger_of_a_process_that_died_is_taken_over_with_its_run_id_and_its_note(site, pending):
    def dying(trigger, suite, save_progress):
        save_progress("about to start")
        raise ProcessKilled

    with pytest.raises(ProcessKilled):
        site.watcher(dying).run_once()
    [held] = site.triggers()
    assert site.watcher().run_once().triggers == []  # For all that anyone knows, it still lives.
    site.let_time_pass(triggers)
    site.watcher().run_once()
    [taken] = site.checked
    assert (taken.check_run_id, taken.note) == (held.check_run_id, "about to start")
    assert taken.parent == ParentRun(provider="airflow", pipeline="load_orders", run_id="a")


@pytest.mark.parametrize("starts_something", [True, False])
def test_a_process_that_stalled_and_was_taken_over_starts_nothing_and_changes_nothing(site, pending, starts_something):
    def stalling(trigger, suite, save_progress):
        site.let_time_pass(triggers)
        site.watcher().run_once()
        if starts_something:
            save_progress("about to start")
            pytest.fail("It would have started a second job.")
        return Status.FAILED

    site.watcher(stalling).run_once()
    assert [(each.state, each.status) for each in site.triggers()] == [("finished", "passed")]
    assert "Another process has taken over" in site.log[-1]


def test_a_long_check_keeps_its_lease(site, pending, monkeypatch):
    monkeypatch.setattr("lakegate.orchestration.trigger_worker.LEASE", timedelta(seconds=0.1))
    renewed = Event()

    def slow(*_):
        site.let_time_pass(triggers)
        renew = watcher.store.triggers.renew
        monkeypatch.setattr(watcher.store.triggers, "renew", lambda trigger: (renew(trigger), renewed.set()))
        assert renewed.wait(30)
        assert site.store.triggers.take("prod") is None
        return Status.PASSED

    watcher = site.watcher(slow)
    assert watcher.trigger_worker.run_next().status == "passed"


@pytest.mark.parametrize(
    ("error", "tries", "reason"),
    [
        (LakegateError("No sign-in."), MAX_TRIES, "No sign-in."),
        (ValueError("a cell value"), MAX_TRIES, "Lakegate failed with ValueError."),
        (NoVerdict("The job was cancelled."), 1, "The job was cancelled."),
    ],
)
def test_a_suite_that_cannot_be_run_is_given_up_with_an_alert(site, pending, error, tries, reason):
    watcher, exit_codes = site.watcher(raising(error)), []
    for _ in range(MAX_TRIES + 1):
        exit_codes.append(watcher.run_once().exit_code)
        site.let_time_pass(triggers)
    [trigger], [alert] = site.triggers(), site.alerts()
    assert (trigger.state, trigger.tries, trigger.error, exit_codes.count(3)) == ("failed", tries, reason, tries)
    assert (alert["title"], alert["lines"]) == ("orders was not checked after load_orders in prod", [reason])
    assert alert["type"] == "suite_not_checked"


def test_a_process_checks_its_own_environment_alone(site, pending):
    assert [len(site.watcher(env=env).run_once().triggers) for env in ("dev", "PROD")] == [0, 1]


@pytest.mark.parametrize("alert_unbound", [False, True])
def test_a_failure_alerts_the_owner_once_and_starts_nothing(site, alert_unbound):
    watcher = site.configure(binding("airflow"), alert_unbound=alert_unbound).watcher()
    for dag_id in ("load_orders", "unbound") * 2:
        send_event(watcher, "airflow", dag_run("failed", dag_id=dag_id, run_id="a"))
        watcher.run_once()
    [alert] = site.alerts("sales")
    assert (alert["type"], alert["title"]) == ("pipeline_failed", "load_orders failed in prod")
    assert alert["lines"] == ["The airflow run a failed. No check was started for orders."]
    assert [each["title"] for each in site.alerts("rest")] == ["unbound failed in prod"] * alert_unbound
    assert site.triggers() == []


def test_a_failure_reaches_a_chat_channel_whose_url_stays_out_of_the_log(site, monkeypatch):
    channel = Server()
    channel.routes = (("POST /hook-key", lambda _: Response(body=b"ok")),)
    channel.fail("", Response(404))
    monkeypatch.setenv("SLACK_URL", f"{channel.url}/hook-key")
    site.environment["events"] = {"sinks": {"chat": {"slack": "env:SLACK_URL"}}, "routes": {"default": "chat"}}
    watcher = site.configure(binding("airflow")).watcher()
    send_event(watcher, "airflow", dag_run("failed"))
    for _ in range(3):
        watcher.run_once()
        site.let_time_pass(alerts)
    channel.close()
    assert ["load_orders failed in prod" in str(each.json) for each in channel.requests] == [True, True]
    assert [words for words in ("did not reach chat", "hook-key") if words in str(site.log)] == ["did not reach chat"]


def test_an_alert_is_sent_again_to_the_sink_that_missed_it_and_to_no_other(site):
    watcher = site.configure(binding("airflow"), binding("airflow", suite="daily")).watcher()
    (site.folder / "sales.jsonl").mkdir()
    send_event(watcher, "airflow", dag_run("failed"))
    watcher.run_once()
    (site.folder / "sales.jsonl").rmdir()
    for _ in range(2):
        site.let_time_pass(alerts)
        watcher.run_once()
    assert (len(site.alerts("sales")), len(site.alerts("rest"))) == (1, 1)
