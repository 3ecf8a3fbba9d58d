"""The events of a call, from its start to its end. The delivery log uses deltalake, so these need no Spark."""

import json
from types import SimpleNamespace

import pytest

from lakegate.events import emitter
from lakegate.events.delivery_log import DeliveryLog
from lakegate.evidence.access import open_records
from lakegate.results.receipt import Disposal, PublicationBlocked
from tests.events.project import checked, published, settings_of, verdict, write_project

EVENTS = "{sinks: {it: {file: all.jsonl}}, routes: {default: it}, audit: it, lineage: it}"


@pytest.fixture
def project(tmp_path, monkeypatch):
    metadata = write_project(tmp_path, EVENTS)
    records = open_records(metadata, None, None)
    monkeypatch.setattr(emitter, "EvidenceStore", lambda *_: SimpleNamespace(session=None))
    monkeypatch.setattr(emitter, "DeliveryLog", lambda _, env: DeliveryLog(records, env))
    files = SimpleNamespace(write=lambda *_: None, delete=lambda _: None, modification_times=lambda _: {})
    lakehouse = SimpleNamespace(resolver=records.resolver, files=files, own_folder=str)
    around = emitter.RunEventEmitter(metadata, settings_of(metadata), "prod", lakehouse).around
    return SimpleNamespace(metadata=metadata, around=around, log=tmp_path / "all.jsonl")


def audit_of(project, activity):
    with project.around(activity):
        pass
    events = map(json.loads, project.log.read_text().splitlines())
    start, *between, end = [each for each in events if "EventType" in each]
    assert (start["EventType"], end["EventType"], end["Status"]) == ("run_started", "run_ended", activity.status)
    return [(each["EventType"], each["TableName"], each["RowCount"]) for each in between]


def test_a_check(project):
    checks = {
        "silver.orders": [verdict("a", "failed", bad_rows=3), verdict("b", "warned"), verdict("c", "passed")],
        "silver.customers": [verdict("d", "waived", bad_rows=1), verdict("e", "error")],
    }
    assert audit_of(project, checked(project.metadata, checks)) == [
        ("check_failed", "silver.orders", 3),
        ("exception_used", "silver.customers", 1),
        ("check_failed", "silver.customers", None),
    ]


@pytest.mark.parametrize(
    ("status", "receipt", "expected"),
    [
        ("warned", {"accepted": 3, "rejected": 2, "delta_version": 1}, [("rows_held", 2)]),
        ("warned", {"accepted": 3, "rejected": 2, "already_published": True}, []),
        ("warned", {"accepted": 3, "rejected": 2, "delta_version": 1, "kind": "replay"}, [("rows_replayed", 3)]),
        ("warned", {"rejected": 2, "kind": "replay"}, []),
        ("failed", {"blocked": 5}, [("check_failed", None), ("publication_blocked", 5)]),
        ("failed", {"accepted": 3, "rejected": 2, "delta_version": 1}, [("check_failed", None), ("rows_held", 2)]),
    ],
)
def test_audit_events_count_the_rows(project, status, receipt, expected):
    found = audit_of(project, published(project.metadata, verdict("a", status), **receipt))
    assert found == [(event, "silver.orders", rows) for event, rows in expected]


@pytest.mark.parametrize(
    ("kind", "done", "expected"),
    [
        ("discard", {"rows": 4}, [("rows_discarded", 4)]),
        ("discard", {"rows": 0, "gave_up_batch": True}, [("batch_discarded", None)]),
        ("purge", {"rows": 4, "remembered_changes": 2}, [("rows_purged", 4), ("changes_purged", 2)]),
        ("purge", {"rows": 0, "remembered_changes": 2}, [("changes_purged", 2)]),
        ("purge", {"rows": 0}, []),
    ],
)
def test_a_disposal(project, kind, done, expected):
    activity = published(project.metadata, kind=kind)
    activity.result = Disposal(run_id=activity.run.run_id, table="silver.orders", **done)
    assert audit_of(project, activity) == [(event, "silver.orders", rows) for event, rows in expected]


@pytest.mark.parametrize("is_blocked", [True, False])
def test_an_error_reaches_the_caller_and_its_values_no_sink(project, caplog, is_blocked):
    words = dict.fromkeys(("message", "expected", "found"), "day = 'm4rker'")
    activity = published(project.metadata, verdict("replace_where", "failed", bad_rows=1, **words), blocked=1)
    error = PublicationBlocked(activity.result) if is_blocked else ValueError("m4rker")
    activity.result = None
    with pytest.raises(type(error), match="m4rker"), project.around(activity):
        raise error
    log = project.log.read_text()
    assert ('"eventType":"FAIL"' in log, '"title":' in log, "m4rker" in log, caplog.text) == (True, True, False, "")


def test_a_fault_among_the_events_does_not_reach_the_caller(project, monkeypatch, caplog):
    monkeypatch.setattr(emitter, "audit_end", lambda _: {}["m4rker"])
    with project.around(published(project.metadata)):
        pass
    assert caplog.messages == ["Lakegate: The events of this run could not be sent (KeyError)."]


def test_a_dry_run_sends_nothing(project):
    with project.around(published(project.metadata), dry_run=True):
        pass
    assert not project.log.exists()
