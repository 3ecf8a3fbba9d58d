"""Real runs, with every kind of sink at once."""

import json
import os
import re
import time
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import pytest

import lakegate
from lakegate.events.emitter import RunEventEmitter
from lakegate.events.open_runs import OpenRuns
from lakegate.evidence.store import EvidenceStore
from lakegate.evidence.tables import EventRow
from lakegate.results import ParentRun
from tests.events.openlineage import assert_valid
from tests.events.project import write_project
from tests.events.stand_ins import KEY, AzureMonitor, MailServer, Marquez, Slack, Teams
from tests.fabric.stand_in.entra import CLIENT_SECRET
from tests.support import cli

pytestmark = pytest.mark.slow

MARKER = "m4rker"
NUMBER = "73519"
REGISTRY = """
    silver.orders:
      version: 2.0.0
      owner: sales@example.com
      consumers: [{name: finance, contact: finance@example.com}]
      changes: [{version: 2.0.0, summary: The fax is gone.}]
      columns:
        id: {description: From the shop.}
        status: {values: [open], on_fail: quarantine}
        note: {max_length: 3}
      max_quarantine: 50%
    bronze.orders:
      owner: sales@example.com
      columns: {status: {values: [open]}, id: {max: 10}}
      checks: [{name: explodes, row: "raise_error(status) IS NULL"}]
"""
EXCEPTIONS = """
    exceptions:
      - {tables: silver.orders, checks: "max_length:note", owner: o, approved_by: the board, residual_risk: none,
         compensating_reconciliation: none, expires: 2999-01-01, reassess: 2999-01-01}
"""


def connect(sandbox, events, registry=REGISTRY, **more):
    return lakegate.connect(sandbox.spark, write_project(sandbox.folder, events, registry, **more))


def command(sandbox, *arguments):
    return cli.lakegate(*arguments, "--contracts", sandbox.contracts)


@pytest.fixture
def sinks(serve, tenant):
    sinks = SimpleNamespace(
        teams=serve(Teams(), "TEAMS"),
        slack=serve(Slack(), "SLACK"),
        hook=serve(variable="HOOK"),
        mail=serve(MailServer()),
        marquez=serve(Marquez()),
        monitor=serve(AzureMonitor(tenant.entra)),
    )
    sinks.settings = f"""
        sinks:
          teams: {{teams: env:TEAMS}}
          slack: {{slack: env:SLACK}}
          hook: {{webhook: {{url: env:HOOK}}}}
          mail: {{email: {{host: 127.0.0.1, port: {sinks.mail.port}, security: none, from: lakegate@example.com}}}}
          marquez: {{openlineage: {{url: "{sinks.marquez.url}"}}}}
          monitor: {{azure_monitor: {{endpoint: "{sinks.monitor.url}", rule: dcr-0123}}}}
          log: {{file: audit.jsonl}}
        routes: {{default: [teams, slack, hook, mail]}}
        audit: [monitor, log]
        lineage: marquez
        repository: https://someone:{KEY}@example.com/lakehouse.git
    """
    return sinks


def test_the_life_of_a_batch_reaches_every_sink_and_no_value_does(sandbox, sinks, caplog):
    lake = connect(sandbox, sinks.settings, exceptions=EXCEPTIONS)
    rows = f"(1, 'open', '{MARKER}'), (2, 'open', NULL), (3, '{MARKER}', NULL), ({NUMBER}, '{MARKER}', NULL)"
    sandbox.write("bronze.orders", sandbox.frame("id, status, note", rows))
    parent = ParentRun(provider="adf", pipeline="nightly", run_id=str(uuid4()))

    run = lake.check("bronze.orders", parent=parent, quarantine=False)
    batch = lake.read("bronze.orders")
    outside = [f"https://api.example.com/orders?key={MARKER}"]
    asked = {"batch_id": "b1", "inputs": outside, "parameters": {"who": MARKER}, "code_version": "abc123"}
    receipt = lake.publish(batch, "silver.orders", "append", **asked)
    assert lake.publish(batch, "silver.orders", "append", **asked).already_published
    with pytest.raises(lakegate.PublicationBlocked):
        lake.publish(batch.where("id = 2"), "silver.orders", "overwrite", replace_where=f"note = '{MARKER}'")
    with pytest.raises(lakegate.LakegateError, match=MARKER):
        lake.discard("silver.orders", where=f"{MARKER} = 1", reason="a slip")
    assert MARKER in command(sandbox, "quarantine", "show", "silver.orders", "--show-values").stdout
    command(sandbox, "quarantine", "show", "silver.orders")
    lake.quarantine("silver.orders")
    lake.discard("silver.orders", reason="not yet", dry_run=True)
    lake.replay("silver.orders", lambda held: held.replace(MARKER, "open"), where="id = 3", reason="mapped", by="ops")
    lake.discard("silver.orders", where=f"id = {NUMBER} AND status = '{MARKER}'", reason="a test order")
    lake.purge("silver.orders", reason="retention", batch_id="b1")

    servers = (sinks.teams, sinks.slack, sinks.hook, sinks.marquez, sinks.monitor)
    everything = [request.body.decode() for server in servers for request in server.requests]
    everything += [mail["Subject"] + mail.get_content() for _, mail in sinks.mail.mails]
    everything += [(log := (sandbox.folder / "audit.jsonl").read_text()), str(sandbox.query(EventRow.TABLE))]
    planted = rf"{MARKER}|(?<![\w.]){NUMBER}\b|{KEY}|{CLIENT_SECRET}"
    assert [text for text in everything if re.search(planted, text)] == []
    assert "Lakegate:" not in caplog.text

    titles = [
        "bronze.orders: 1 check had no verdict",
        "silver.orders: 2 of 4 rows rejected",
        "silver.orders: version 2.0.0 of its contract takes effect",
        "silver.orders: a batch of 1 row was blocked",
    ]
    assert [each["title"] for each in sinks.hook.taken] == sinks.slack.titles == titles
    assert [texts[0] for texts in sinks.teams.alerts] == titles
    assert [to for [to], _ in sinks.mail.mails] == [
        f"{who}@example.com" for who in ("sales", "sales", "finance", "sales")
    ]

    audit = sinks.monitor.records
    assert audit == [json.loads(line) for line in log.splitlines()]
    assert [(each["EventType"], each["RowCount"]) for each in audit if not each["EventType"].startswith("run_")] == [
        *[("check_failed", 2), ("check_failed", 1), ("check_failed", None)],
        *[("exception_used", 1), ("rows_held", 2)],
        *[("check_failed", 1), ("publication_blocked", 1)],
        *[("rows_shown", 2), ("rows_shown", None), ("rows_replayed", 1), ("rows_discarded", 1), ("rows_purged", 2)],
    ]
    by_type = {each["EventType"]: each for each in audit}
    assert "approved by the board" in by_type["exception_used"]["Detail"]
    assert (by_type["rows_held"]["RunId"], by_type["rows_held"]["BatchId"]) == (receipt.run_id, "b1")
    assert (by_type["rows_replayed"]["Actor"], by_type["rows_replayed"]["Detail"]) == ("ops", "mapped")
    starts, ends = ([each for each in audit if each["EventType"] == kind] for kind in ("run_started", "run_ended"))
    assert [each["CorrelationId"] for each in starts] == [each["CorrelationId"] for each in ends]
    assert [(each["Operation"], each["Status"]) for each in ends] == [
        *[("check", "error"), ("publish", "warned"), ("publish", "warned"), ("publish", "failed")],
        *[("discard", "error"), ("replay", "passed"), ("discard", "passed"), ("purge", "passed")],
    ]

    starts, ends = sinks.marquez.taken[::2], sinks.marquez.taken[1::2]
    assert [(each["eventType"], each["run"]["runId"]) for each in starts] == [
        ("START", e["run"]["runId"]) for e in ends
    ]
    assert [(each["job"]["name"], each["eventType"]) for each in ends] == [
        ("check", "FAIL"),
        *[("publish.silver.orders", end) for end in ("COMPLETE", "COMPLETE", "FAIL")],
        ("replay.silver.orders", "COMPLETE"),
    ]
    check, publication, retry, blocked, replay = ends
    [bronze] = check["inputs"]
    assert (check["run"]["runId"], check["run"]["facets"]["parent"]["run"]["runId"]) == (run.run_id, parent.run_id)
    assert (bronze["namespace"], Path(bronze["name"])) == ("file", sandbox.path("bronze.orders").resolve())
    assert bronze["inputFacets"]["inputStatistics"]["rowCount"] == 4
    assertions = bronze["inputFacets"]["dataQualityAssertions"]["assertions"]
    assert {each["name"] for each in assertions if not each["success"]} == {"values:status", "max:id", "explodes"}

    source, api = publication["inputs"]
    target, quarantine = publication["outputs"]
    assert (source["name"], source["facets"]["version"]["datasetVersion"]) == (bronze["name"], "0")
    assert (api["namespace"], api["name"]) == ("lakegate-prod", "https://api.example.com/orders")
    assert target["facets"]["version"]["datasetVersion"] == str(receipt.delta_version)
    assert [(each["name"], each["type"], each.get("description")) for each in target["facets"]["schema"]["fields"]] == [
        *[("id", "int", "From the shop."), ("status", "string", None), ("note", "string", None)]
    ]
    assert target["facets"]["ownership"]["owners"][0]["name"] == "sales@example.com"
    assert [each["outputFacets"]["outputStatistics"]["rowCount"] for each in (target, quarantine)] == [2, 2]
    code = publication["job"]["facets"]["sourceCodeLocation"]
    assert (code["url"], code["version"]) == ("https://example.com/lakehouse.git", "abc123")
    ours = publication["run"]["facets"]["lakegate_run"]
    assert ours["totals"] == {"rowsIn": 4, "accepted": 2, "rejected": 2, "blocked": 0, "superseded": 0}
    assert (ours["runId"], ours["contracts"][0]["version"]) == (receipt.run_id, "2.0.0")
    assert "outputFacets" not in retry["outputs"][0]
    assert "version" not in blocked["outputs"][0]["facets"]
    assert [each["name"] for each in replay["inputs"]] == [quarantine["name"]]
    assert_valid(sinks.marquez.taken)


def test_an_outage_changes_no_verdict_and_its_events_are_sent_later(sandbox, serve, caplog):
    hook = serve(variable="HOOK")
    events = "{sinks: {it: {webhook: {url: env:HOOK}}}, routes: {default: it}, audit: it, lineage: it}"
    registry = "t: {min_rows: 2}"
    sandbox.write("t", sandbox.frame("id", "(1)"))
    hook.go_down()
    runs = [connect(sandbox, events, registry).check() for _ in range(2)]
    assert [(run.status, run.errors) for run in runs] == [("failed", ())] * 2
    assert "did not reach it. The sink answered 503. The next run tries again." in caplog.text
    undelivered = json.loads(command(sandbox, "events", "list", "--format", "json").stdout)["events"][::-1]
    assert len(undelivered) == len(sandbox.query(EventRow.TABLE)) == 5 + 5 + 1, "Two runs, and the alert once."

    hook.come_back()
    sandbox.write("t", sandbox.frame("id", "(2)"))
    assert connect(sandbox, events, registry).check().status == "passed"
    assert [each for each in hook.taken if each in [event["body"] for event in undelivered]] == [
        e["body"] for e in undelivered
    ]
    assert [each["type"] for each in hook.taken if "title" in each] == ["failed", "recovered"]
    assert len(hook.taken) == len(undelivered) + 5
    assert "No events are undelivered." in command(sandbox, "events", "list").stdout


def test_spark_and_the_command_line_share_the_table(sandbox, serve):
    hook = serve(variable="HOOK")
    registry = "t: {version: 2.0.0, consumers: [{name: finance}], changes: [{version: 2.0.0}]}"
    lake = connect(sandbox, "{sinks: {it: {webhook: {url: env:HOOK}}}, routes: {default: it}}", registry)
    hook.go_down()
    assert command(sandbox, "events", "send").exit_code == 3
    hook.come_back()
    lake.check(trigger="pull-request")
    assert hook.taken == [], "Not even an undelivered event goes to a pull request's sinks."
    lake.record_failure("There are no contracts.")
    assert [each["type"] for each in hook.taken] == ["contract_changed", "error"]
    assert hook.taken[1]["lines"] == ["run (error): There are no contracts."]
    assert "0 of 0 events sent" in command(sandbox, "events", "send").stdout


def test_no_sinks_cost_nothing_and_sinks_that_are_up_cost_no_commit(sandbox, monkeypatch):
    touched = []
    for method in ("read", "append"):
        original = getattr(EvidenceStore, method)

        def spy(self, what, original=original):
            touched.append((what if isinstance(what, type) else what[0]).TABLE)
            return original(self, what)

        monkeypatch.setattr(EvidenceStore, method, spy)
    with monkeypatch.context() as patch:
        for name in ("EvidenceStore", "DatasetLocations", "Dispatcher.start"):
            patch.setattr(f"lakegate.events.emitter.{name}", lambda *_: pytest.fail("It was used."))
        lake = connect(sandbox, "{}", "t: {min_rows: 1}")
        lake.publish(sandbox.frame("id", "(1)"), "t", "append")
        lake.check()
    assert touched
    assert EventRow.TABLE not in touched

    events = "{sinks: {it: {file: all.jsonl}}, routes: {default: it}, audit: it, lineage: it}"
    connect(sandbox, events, "t: {min_rows: 1}").check()
    assert len((sandbox.folder / "all.jsonl").read_text().splitlines()) == 4
    assert not sandbox.path(EventRow.TABLE).exists()


def test_a_table_in_the_catalog_is_named_by_its_path(sandbox):
    name = f"events_{uuid4().hex}"
    sandbox.frame("id", "(1)").write.format("delta").option("path", str(sandbox.path("t"))).saveAsTable(name)
    write_project(sandbox.folder, "{}", f"{name}: {{}}")
    (sandbox.contracts / "lakegate.yml").write_text(
        "environments: {prod: {evidence: {path: lake}, events: {sinks: {it: {file: ol.jsonl}}, lineage: it}}}"
    )
    try:
        lakegate.connect(sandbox.spark, sandbox.contracts).check()
    finally:
        sandbox.spark.sql(f"DROP TABLE {name}")
    events = [json.loads(line) for line in (sandbox.folder / "ol.jsonl").read_text().splitlines()]
    assert [(each["namespace"], each["name"]) for each in events[1]["inputs"]] == [("file", str(sandbox.path("t")))]
    assert_valid(events)


def test_a_later_run_sends_the_audit_events_of_runs_that_were_killed(sandbox, monkeypatch, caplog):
    registry = "t: {columns: {id: {min: 0, on_fail: quarantine}}}\nother: {min_rows: 1}"
    lake, log = (
        connect(sandbox, "{sinks: {it: {file: audit.jsonl}}, audit: it}", registry),
        sandbox.folder / "audit.jsonl",
    )
    open_runs = sandbox.root / "Files" / "lakegate" / "open_runs"
    sandbox.write("other", sandbox.frame("id", "(1)").limit(0))

    def taken():
        events = [json.loads(line) for line in log.read_text().splitlines()]
        log.unlink()
        left_out = ("TimeGenerated", "EventTime")
        return {each["EventId"]: {key: each[key] for key in each if key not in left_out} for each in events}

    def die(*_, **__):
        raise KeyboardInterrupt

    # Their files stay, as if each were killed just before it sent its events. Those are then known, to compare with.
    with monkeypatch.context() as patch:
        patch.setattr(OpenRuns, "close", lambda *_: None)
        lake.check("other", quarantine=False)
        lake.publish(sandbox.frame("id", "(1), (-1)"), "t", "append", batch_id="b1")
        lake.discard("t", reason="a test order", by="ops")
        expected = taken()
        patch.setattr(RunEventEmitter, "_end", lambda *_: None)
        patch.setattr("lakegate.lake.check_tables", die)
        with pytest.raises(KeyboardInterrupt):
            lake.check("other")
    lake.record_failure("While they may still be running.")
    assert not taken().keys() & expected.keys()

    for file in open_runs.glob("*/*"):
        os.utime(file, (time.time() - 600,) * 2)
    lake.record_failure("Ten minutes later.")
    found = taken()
    assert {"check_failed", "rows_held", "rows_discarded"} < {each["EventType"] for each in expected.values()}
    for event_id, event in expected.items():
        summary = {"Detail": None} if event["EventType"] == "run_ended" else {}
        assert found.pop(event_id) | summary == event | summary
    assert [(each["Status"], each["Detail"]) for each in found.values() if each["EventType"] == "run_ended"] == [
        ("error", "Its process ended before it recorded an outcome."),
        ("error", "Ten minutes later."),
    ]
    assert (list(open_runs.glob("*/*")), "Lakegate:" in caplog.text) == ([], False)
