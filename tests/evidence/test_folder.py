import csv
import hashlib
import json
import re
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from lakegate.audit.csv_cells import csv_cell
from lakegate.evidence.tables import PayloadRow, PublicationRow
from lakegate.quarantine.schema import quarantine_name
from lakegate.results import Status
from tests.evidence.recorded import MARKER, Recorder

DECEMBER = ("--from", "2026-12-01", "--to", "2026-12-31")
UNSAFE = '=HYPERLINK("x")<script>é'
REGISTRY = """
    tables:
      shop.items:
        version: {version}
        owner: shop@example.com
        consumers: [{{name: report}}]
        columns: {{id: {{not_null: true}}, price: {{min: {least}}}}}
        changes: {changes}
"""
CHANGE = "[{version: 2.0.0, summary: Has refunds, effective: 2026-12-02, notified: [report], approved_by: cfo}]"
EXCEPTIONS = """
    exceptions:
      - {tables: [shop.items], checks: ["min:price"], compensating_reconciliation: counted weekly, residual_risk: low,
         owner: shop, approved_by: cfo, expires: 2026-12-20, reassess: 2026-12-10}
      - {tables: [shop.items], checks: [schema], compensating_reconciliation: none, residual_risk: lapsed,
         owner: shop, approved_by: cfo, expires: 2026-11-20, reassess: 2026-11-10}
"""


def sheet(folder, name, *columns):
    with (folder / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three days with a change of contract, an exception, failures, alerts and all that can happen to a row."""
    root = tmp_path_factory.mktemp("audit")
    recorder = Recorder(root / "lake", now=datetime(2026, 11, 30, 23, 57, tzinfo=UTC))
    recorder.use(**{"table_registry/shop": REGISTRY.format(version="1.0.0", least=0, changes="[]")})
    recorder.publish("shop.items", failing={"min:price": 1}, batch_id="november")
    recorder.now += timedelta(minutes=1)
    recorder.check("shop.items", failing={"min:price": 5})
    recorder.event("1", "pending", "refused", "sent", table_name="shop.items")
    recorder.check("shop.items", failing={"min:price": 5}, status=Status.SKIPPED)
    recorder.check("shop.items", failing={"min:price": 6})

    recorder.now += timedelta(days=1)
    registry = REGISTRY.format(version="2.0.0", least=-9, changes=CHANGE)
    recorder.use(**{"table_registry/shop": registry}, exceptions=EXCEPTIONS)
    recorder.event("2", "sent", kind="notice", recipients="report")
    recorder.check("shop.items", failing={"min:price": 5}, status=Status.WAIVED)
    recorder.write_outside("bronze.orders")
    held = recorder.publish("shop.items", ["bronze.orders"], failing={"min:price": 2})
    recorder.replay("shop.items", held, reason=UNSAFE)
    recorder.publish("shop.items", failing={"not_null:id": 7}, blocked=True, batch_id=UNSAFE)

    recorder.now += timedelta(days=2)
    recorder.check("shop.items", failing={"not_null:id": 1}, status=Status.ERROR)
    recorder.event("3", "pending", "refused", error="HTTP 500")
    recorder.now = datetime(2026, 12, 31, 23, 59, tzinfo=UTC)
    recorder.check("shop.items")
    recorder.save().answer("evidence", *DECEMBER, "--output", root / "folder")
    return root / "folder"


def test_contracts_changes_and_exceptions_are_those_that_the_runs_had(folder):
    contracts = sheet(folder, "contracts", "table", "version", "approved_by", "runs", "contract_file")[-6:]
    old, new = (row for row in contracts if row[0] == "shop.items")
    assert (old[1:4], new[1:4]) == (("1.0.0", "", "3"), ("2.0.0", "cfo", "5"))
    assert ("min: 0" in (folder / old[4]).read_text(), "min: -9" in (folder / new[4]).read_text()) == (True, True)
    assert sheet(folder, "changes", "version", "notified", "approved_by") == [("2.0.0", "report", "cfo")]
    assert sheet(folder, "notices", "recipients", "state") == [("report", "sent")]
    assert sheet(folder, "exceptions", "checks", "expires", "times_used") == [("min:price", "2026-12-20", "1")]


def test_the_period_has_its_first_moment_and_its_whole_last_day_and_no_more(folder):
    starts = sheet(folder, "runs", "started_at")
    assert (len(starts), starts[0], starts[-1]) == (8, ("2026-12-01T00:00:00Z",), ("2026-12-04T00:12:00Z",))
    assert sheet(folder, "days", "day", "status", "runs") == [
        ("2026-12-01", "failed", "3"),
        ("2026-12-02", "failed", "4"),
        ("2026-12-04", "error", "1"),
    ]


def test_failures_say_how_they_ended_and_alerts_whether_they_arrived(folder):
    assert sheet(folder, "failures", "check", "kind", "status", "runs", "ended_as") == [
        ("not_null:id", "publish", "failed", "1", "open"),
        ("not_null:id", "check", "error", "1", "open"),
        ("min:price", "check", "failed", "2", "waived"),
    ]
    assert ("1.0.0", "min:price", "2", "1") in sheet(
        folder, "thresholds", "contract_version", "check", "failed", "skipped"
    )
    assert sheet(folder, "alerts", "event_id", "state", "error") == [("1", "sent", ""), ("3", "refused", "HTTP 500")]


def test_a_failure_that_ends_because_its_check_was_removed_says_so(recorder, tmp_path):
    recorder.use(**{"table_registry/shop": "tables: {shop.items: {columns: {id: {not_null: true, min: 0}}}}"})
    recorder.check("shop.items", failing={"min:id": 1})
    recorder.use(**{"table_registry/shop": "tables: {shop.items: {columns: {id: {not_null: true}}}}"})
    recorder.check("shop.items")
    recorder.save().answer("evidence", *DECEMBER, "--output", tmp_path / "folder")
    assert sheet(tmp_path / "folder", "failures", "check", "ended_as") == [("min:id", "no longer reported")]


def test_a_blocked_batch_stays_open_when_the_next_one_loads(recorder, tmp_path):
    recorder.publish("silver.orders", failing={"min:amount": 9}, blocked=True, batch_id="day 2")
    recorder.publish("silver.orders", batch_id="day 3")
    recorder.now = datetime(2027, 1, 2, tzinfo=UTC)
    recorder.publish("silver.orders", batch_id="day 2")
    recorder.save().answer("evidence", *DECEMBER, "--output", tmp_path / "december")
    assert sheet(tmp_path / "december", "failures", "check", "ended_as", "message") == [
        ("min:amount", "open", "Batch day 2 was not loaded. 9 of 1,000 rows break min:amount")
    ]
    recorder.answer("evidence", "--from", "2026-12-01", "--to", "2027-01-31", "--output", tmp_path / "both")
    assert sheet(tmp_path / "both", "failures", "check", "ended_as") == [("min:amount", "passed")]


def test_a_failure_from_before_the_period_is_carried_in(recorder, tmp_path):
    recorder.use(**{"table_registry/shop": "tables: {shop.retired: {columns: {amount: {min: 0}}}}"})
    recorder.now = datetime(2026, 11, 1, tzinfo=UTC)
    recorder.check("silver.orders", "shop.retired", failing={"min:amount": 1, "values:status": 1})
    recorder.check("silver.orders", failing={"min:amount": 1})
    recorder.check("silver.customers", failing={"us_has_zip": 1})
    recorder.publish("gold.daily_sales", failing={"min:orders": 4}, blocked=True, batch_id="october")
    recorder.use(**{"table_registry/shop": "tables: {}"})
    recorder.now = datetime(2026, 12, 5, tzinfo=UTC)
    recorder.check("silver.orders", failing={"min:amount": 1})
    recorder.check("silver.orders")
    printed = recorder.save().cli("evidence", *DECEMBER, "--output", tmp_path / "folder").stdout
    assert sheet(tmp_path / "folder", "failures", "check", "first_failed", "runs", "ended_as", "carried_in") == [
        ("us_has_zip", "2026-11-01T00:03:00Z", "1", "open", "true"),
        ("min:orders", "2026-11-01T00:04:00Z", "1", "open", "true"),
        ("min:amount", "2026-11-01T00:01:00Z", "3", "passed", "true"),
    ]
    assert "3 failures, 3 carried in from before the period; 2 open at the end" in printed


def test_every_versions_direct_inputs_are_those_that_trace_gives(week, tmp_path):
    week.answer("evidence", "--from", "2026-12-17", "--to", "2026-12-20", "--samples", 1, "--output", tmp_path)
    listed = sheet(tmp_path, "inputs", "table", "version", "origin", "source", "source_version", "how")
    written = {
        "bronze.customers": 1,
        "bronze.orders": 3,
        "gold.daily_sales": 3,
        "silver.customers": 3,
        "silver.orders": 4,
    }
    traced = [
        (table, version, step["origin"], *(read[name] for name in ("table", "version", "how")))
        for table, versions in written.items()
        for version in range(versions)
        for step in week.answer("trace", table, "--version", version)["steps"][:1]
        for read in step["inputs"] or [dict.fromkeys(("table", "version", "how"))]
    ]
    assert listed == [tuple(map(csv_cell, row)) for row in traced]
    assert ("silver.orders", "2", "replay", "silver.orders", "1", "held") in listed


@pytest.mark.parametrize("table", [quarantine_name("silver.orders"), PublicationRow.TABLE])
def test_a_missing_quarantine_or_ledger_makes_the_folder_incomplete(recorder, tmp_path, table):
    recorder.publish("silver.orders", failing={"min:amount": 1})
    shutil.rmtree(recorder.save().path(table))
    result = recorder.cli("evidence", *DECEMBER, "--output", tmp_path / "folder")
    assert (result.exit_code, bool(re.search("Incomplete: .* is missing", result.stdout))) == (3, True), result.stdout


def test_a_period_without_an_end_where_nothing_was_ever_published(recorder, tmp_path):
    recorder.check("silver.orders")
    recorder.save().answer("evidence", "--from", "2020-01-01", "--to", "9999-12-31", "--output", tmp_path / "folder")
    assert sheet(tmp_path / "folder", "days", "table", "status") == [("silver.orders", "passed")]


@pytest.mark.parametrize("command", ["list", "show"])
def test_a_missing_quarantine_is_not_shown_as_an_empty_one(recorder, command):
    recorder.publish("silver.orders", failing={"min:amount": 1})
    shutil.rmtree(recorder.save().path(quarantine_name("silver.orders")))
    result = recorder.cli("quarantine", command, "silver.orders")
    assert (result.exit_code, "is missing, with 1 rejected row" in result.stderr) == (3, True)


def test_every_row_is_accounted_for(folder):
    assert sheet(folder, "publications", "kind", "state", "accepted", "rejected", "blocked") == [
        ("publish", "blocked", "0", "0", "1000"),
        ("publish", "committed", "998", "2", "0"),
        ("replay", "committed", "2", "0", "0"),
    ]
    assert sheet(folder, "quarantine", "state", "rows") == [("held", "1"), ("replayed", "2"), ("copied", "7")]
    assert sheet(folder, "dispositions", "disposition", "rows") == [("replayed", "2")]
    assert sheet(folder, "reconciliation", "status", "rejected", "held", "replayed") == [("warned", "3", "1", "2")]
    assert sheet(folder, "lineage", "table", "source", "remarks") == [
        ("shop.items", "bronze.orders", "DIFFERS: read bronze.orders, which is not declared"),
        ("bronze.orders", "", "GAP: written outside Lakegate"),
    ]


def test_the_manifest_has_the_hash_of_every_file(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "manifest.sha256")
    hashes = {path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}
    assert dict(line.split("  ")[::-1] for line in (folder / "manifest.sha256").read_text().splitlines()) == hashes
    manifest = json.loads((folder / "manifest.json").read_text())
    del hashes["manifest.json"]
    assert {file["path"]: file["sha256"] for file in manifest["files"]} == hashes


def test_no_value_gets_out_and_text_stays_text(folder):
    assert [path.name for path in folder.rglob("*.*") if MARKER in path.read_text("utf-8")] == []
    assert sheet(folder, "dispositions", "reason") == [(f"'{UNSAFE}",)]
    index = (folder / "index.html").read_text("utf-8")
    assert ("<script" in index, "&lt;script&gt;é" in index) == (False, True)


def test_the_index_points_to_what_needs_review_and_its_links_lead_somewhere(folder):
    index = (folder / "index.html").read_text("utf-8")
    [review] = re.findall(r'<p class="review">.*', index)
    to_review = ["health", "failures", "alerts", "contracts", "quarantine", "reconciliation", "inputs", "lineage"]
    assert re.findall(r'href="#(\w+)"', review) == to_review
    assert re.findall(r'title="2026-12-0[1-4]: ([\w ]+)"', index) == ["failed", "failed", "no run", "error"]
    for target in re.findall(r'href="([^"]+)"', index):
        assert f'id="{target[1:]}"' in index if target.startswith("#") else (folder / target).is_file()


def test_the_docs_list_every_file(folder):
    page = (Path(__file__).parents[2] / "docs/audit.md").read_text("utf-8")
    assert set(re.findall(r"^\| `(\w+\.csv)`", page, re.M)) == {path.name for path in folder.glob("*.csv")}


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        *((text, f"'{text}") for text in ("=1+1", "+1", "-1", "@SUM(A1)", " =1", "\uff1d1")),
        ("\t=1", "' =1"),
        ("a;=1", "a;'=1"),
        ("a\r\n=1", "a =1"),
        (["=1", "b"], "'=1, b"),
        ("a-b = c", "a-b = c"),
        (-1.5, "-1.5"),
        (None, ""),
    ],
)
def test_no_cell_is_a_formula(value, cell):
    assert csv_cell(value) == cell


def test_samples_are_spread_over_the_period_and_a_long_one_fits_the_page(week, tmp_path):
    week.answer("evidence", "--from", "2020-01-01", "--to", "9999-12-31", "--output", tmp_path)
    samples = set(sheet(tmp_path, "lineage", "sampled_table", "sampled_version"))
    assert samples == {("gold.daily_sales", version) for version in "036"}
    assert (tmp_path / "index.html").read_text("utf-8").count('<td class="day') <= len(week.metadata.contracts) * 93


def test_a_period_without_runs_is_said_to_have_none(week, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert week.cli("evidence", "--from", "2020-01-01", "--to", "2020-01-31").exit_code == 0
    assert "<mark>0 runs</mark>" in Path("evidence-2020-01-01-to-2020-01-31/index.html").read_text("utf-8")


def test_what_cannot_be_read_is_named_and_the_rest_is_written(recorder, tmp_path):
    recorder.publish("silver.orders", failing={"min:amount": 1})
    del recorder.commits[PayloadRow]
    recorder.use(**{"table_registry/shop": "tables: {shop.items: {min_rows: 1}}"})
    [rows] = recorder.save().path(quarantine_name("silver.orders")).glob("*.parquet")
    rows.write_text(MARKER)
    result = recorder.cli("evidence", *DECEMBER, "--output", tmp_path / "folder")
    assert (result.exit_code, MARKER in result.stdout) == (3, False)
    for text in (result.stdout, (tmp_path / "folder/index.html").read_text("utf-8")):
        assert all(each in text for each in ("quarantine.csv is left out", "are not on record"))
    assert sheet(tmp_path / "folder", "publications", "rejected") == [("1",)]


def test_nothing_is_overwritten_and_an_empty_lakehouse_is_no_evidence(week, recorder, tmp_path):
    taken = week.cli("evidence", *DECEMBER, "--output", tmp_path)
    empty = recorder.cli("evidence", *DECEMBER, "--output", tmp_path / "folder")
    assert (taken.exit_code, "is already there" in taken.stderr) == (2, True)
    assert (empty.exit_code, "No run is on record" in empty.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["lake"]
