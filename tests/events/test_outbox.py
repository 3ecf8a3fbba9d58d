"""The outbox on a real Delta table, through deltalake and the command line."""

import json
from datetime import timedelta

import pytest
from deltalake import DeltaTable, write_deltalake
from msgspec.structs import replace

from lakegate.errors import LakegateError
from lakegate.events import delivery_log, outbox
from lakegate.events.alert import Alert
from lakegate.events.alert_rules import alerts
from lakegate.events.dispatcher import Dispatcher
from lakegate.events.message import DeliveryState, EventDelivery
from lakegate.evidence.access import open_records
from lakegate.evidence.tables import EventRow
from lakegate.quarantine import schema
from lakegate.quarantine.schema import quarantine_name
from tests.events.project import checked, settings_of, verdict, write_project
from tests.fabric.stand_in.server import Response
from tests.support import cli

EVENTS = """
    sinks: {it: {webhook: {url: env:HOOK}}, other: {webhook: {url: env:OTHER}}}
    routes: {default: [it, other]}
    audit: it
"""


class Project:
    def __init__(self, folder, serve):
        self.folder = folder
        self.hook, self.other = serve(variable="HOOK"), serve(variable="OTHER")
        self.metadata = write_project(folder, EVENTS)
        self.records = open_records(self.metadata, None, None)
        self.delivery_log = delivery_log.DeliveryLog(self.records, "prod")
        self.dispatcher = Dispatcher(settings_of(self.metadata), folder)
        self.warnings = []

    def run(self, *titles, after=None):
        box = outbox.Outbox(self.dispatcher, self.delivery_log, self.warnings.append)
        messages = [Alert(title=title).to_sink(sink) for title in titles for sink in ("it", "other")]
        return box.deliver(messages, box.read_state(), after)

    def rows(self):
        rows = open_records(self.metadata, None, None).rows(EventRow, "sink = 'it'", order="recorded_at, occurred_at")
        return [(row.summary, row.state) for row in rows]

    def cli(self, *arguments):
        return cli.lakegate(*arguments, "--contracts", self.folder / "contracts")

    def listed(self, *arguments):
        events = json.loads(self.cli("events", "list", "--format", "json", *arguments).stdout)["events"]
        return [(each["body"]["title"], each["state"]) for each in events]


@pytest.fixture
def project(tmp_path, serve):
    return Project(tmp_path, serve)


def titles(server):
    return [each["title"] for each in server.taken]


def test_a_long_outage_adds_a_row_for_each_event_and_is_sent_in_order(project, monkeypatch):
    monkeypatch.setattr(delivery_log, "MAX_PENDING_PER_SINK", 3)
    project.hook.go_down()
    for title in "abcde":
        project.run(title)
    assert project.rows() == [(title, "pending") for title in "abcde"]
    assert (titles(project.other), len(project.hook.requests)) == (list("abcde"), 5)
    project.hook.come_back()
    for expected in ("abc", "abcde", "abcde"):
        project.run()
        assert titles(project.hook) == list(expected)
    protocol = DeltaTable(project.records.resolver.evidence(EventRow.TABLE).path).protocol()
    assert (protocol.min_reader_version, protocol.min_writer_version) == (1, 2)


def test_a_new_event_does_not_overtake_undelivered_ones(project, monkeypatch):
    monkeypatch.setattr(delivery_log, "MAX_PENDING_PER_SINK", 1)
    project.hook.go_down()
    project.run("failed", "recovered")
    project.hook.come_back()
    project.run("failed again")
    project.run()
    project.run()
    assert titles(project.hook) == titles(project.other) == ["failed", "recovered", "failed again"]


def test_a_sink_that_hangs_is_left_behind_with_its_events_on_record(project, monkeypatch):
    monkeypatch.setattr(outbox, "_RECORD_AFTER_SECONDS", 0)
    project.dispatcher = Dispatcher(replace(project.dispatcher.settings, wait_seconds=1), project.folder)
    project.hook.answering.clear()
    project.run("a")
    assert project.rows() == [("a", "pending")] * 2, "Once before the wait, and once with how it ended."
    assert project.warnings[0].startswith("1 event did not reach it. The sink had not taken it after 1s.")


@pytest.mark.parametrize("refusals", [0, 1])
def test_a_start_is_sent_once_and_before_its_end(project, refusals):
    project.hook.fail("POST", Response(404), times=refusals)
    project.run("end", after=project.dispatcher.start([Alert(title="start").to_sink("it")]))
    assert titles(project.hook) == ["start", "end"]


def test_a_delivery_log_that_is_down_stops_no_event(project, monkeypatch):
    def fail(*_):
        raise LakegateError("No access.")

    for method in ("read_state", "record"):
        monkeypatch.setattr(project.delivery_log, method, fail)
    project.hook.go_down()
    project.run("a")
    assert titles(project.other) == ["a"]
    assert project.warnings[-1].endswith("With no record, there will be no other try.")


def test_the_state_is_per_environment_and_a_late_failure_undoes_no_success(project):
    first = Alert(title="first").to_sink("it", subject="s", fingerprint="one")
    later = Alert(title="later", occurred_at=first.event.occurred_at + timedelta(1)).to_sink("it", subject="s")
    project.delivery_log.record([EventDelivery(later, DeliveryState.SENT), EventDelivery(first, DeliveryState.SENT)])
    project.delivery_log.record([EventDelivery(first, DeliveryState.PENDING)])
    delivery_log.DeliveryLog(project.records, "o'ther").record(
        [EventDelivery(Alert(title="x").to_sink("it"), DeliveryState.PENDING)]
    )
    assert project.delivery_log.read_state() == outbox.OutboxState([], {("s", "it"): None}, set())


def test_a_refused_event_waits_for_a_person(project):
    project.hook.fail("POST", Response(400), times=2)
    project.run("a", "b", "c")
    project.run()
    assert (titles(project.hook), project.listed()) == (["c"], [("b", "refused"), ("a", "refused")])
    assert "0 of 0 events sent" in project.cli("events", "send").stdout
    project.hook.fail("POST", Response(400))
    again = project.cli("events", "send", "--refused", "--sink", "IT")
    assert (again.exit_code, again.stdout.splitlines()[-1]) == (3, "1 of 2 events sent.")
    assert "Dropped by operator: too large" in project.cli("events", "drop", "it", "--reason", "too large").stdout
    assert project.listed("--all", "--sink", "it") == [("c", "sent"), ("b", "sent"), ("a", "dropped")]
    assert project.listed() == []


def test_the_events_of_a_removed_sink_can_be_dropped(project):
    project.hook.go_down()
    project.run("a")
    write_project(project.folder, "{sinks: {other: {file: x}}, audit: other}")
    assert "no longer has a sink called it" in project.cli("events", "send").stderr
    mistyped = project.cli("events", "drop", "othre", "--reason", "gone")
    assert (mistyped.exit_code, "Did you mean other?" in mistyped.stderr) == (2, True)
    assert "1 event dropped." in project.cli("events", "drop", "it", "--reason", "gone").stdout


def test_events_test_reaches_each_sink_and_records_nothing(project):
    project.other.go_down(Response(404, b"no_service"))
    result = project.cli("events", "test")
    assert (result.exit_code, "404 no_service" in result.stdout, "2 of 3 events" in result.stdout) == (3, True, True)
    assert [each.get("type") or each["EventType"] for each in project.hook.taken] == ["test", "test"]
    assert project.rows() == []


def test_values_are_not_shown_without_an_audit_event(project):
    import pyarrow

    marks = (schema.ROW_ID, schema.REASONS, schema.BATCH_ID, schema.DISPOSED_BY, schema.DISPOSED_FOR)
    row = {"email": "m4rker", schema.STATE: "held", schema.QUARANTINED_AT: 1, **dict.fromkeys(marks, "x")}
    tables = project.folder / "lake" / "Tables"
    write_deltalake(tables / quarantine_name("silver.orders"), pyarrow.Table.from_pylist([row]))
    show = ("quarantine", "show", "silver.orders", "--show-values")
    project.hook.go_down()

    (tables / EventRow.TABLE).write_text("in the way")
    refused = project.cli(*show)
    assert (refused.exit_code, refused.stdout) == (3, "")
    (tables / EventRow.TABLE).unlink()
    assert "m4rker" in project.cli(*show).stdout
    project.hook.come_back()
    assert project.cli("events", "send").exit_code == 0
    assert [(each["EventType"], each["Actor"], each["RowCount"]) for each in project.hook.taken] == [
        ("rows_shown", "operator", 1)
    ]


def test_an_alert_that_was_refused_counts_as_told_for_only_a_day(project, monkeypatch):
    def failing_check():
        box = outbox.Outbox(project.dispatcher, project.delivery_log, project.warnings.append)
        activity, state = checked(project.metadata, {"silver.orders": [verdict("a", "failed")]}), box.read_state()
        box.deliver(list(alerts(activity, settings_of(project.metadata), state.fingerprints)), state)
        return len(project.hook.taken), len(project.other.taken)

    project.hook.fail("POST", Response(400))
    assert [failing_check(), failing_check()] == [(0, 1), (0, 1)]
    monkeypatch.setattr(delivery_log, "_REFUSED_ALERT_STANDS", timedelta())
    assert [failing_check(), failing_check()] == [(1, 1), (1, 1)]
