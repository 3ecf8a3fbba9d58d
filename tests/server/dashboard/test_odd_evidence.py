"""Evidence that is missing, broken, old or slow."""

import shutil
from threading import Event

import pytest
from msgspec.structs import replace

from lakegate.errors import UsageError
from lakegate.evidence import reader
from lakegate.evidence.tables import PublicationRow, ResultRow, RunRow
from lakegate.quarantine.schema import quarantine_name
from lakegate.server.dashboard import routing
from lakegate.server.dashboard.paging import PAGE_SIZE
from lakegate.server.dashboard.queries.evidence import EvidenceQueries
from lakegate.server.dashboard.queries.health import STALE_VARIABLE
from tests.evidence.recorded import MARKER
from tests.server.dashboard.client import rows, text, texts


def spoil(shop, table, files):
    for file in shop.path(table).glob(files):
        file.write_text(MARKER)


def test_with_no_evidence_each_page_says_how_to_get_some(shop):
    client = shop.client()
    page = client.page("/")
    assert (text(page.h1), {row[1] for row in rows(page)}) == ("No table has been checked yet", {"Never checked"})
    assert "Run lakegate check" in text(client.page("/runs"))
    assert "Run lakegate check silver.orders." in text(client.page("/tables/silver.orders"))
    assert list(shop.root.iterdir()) == [], "looking writes nothing"


@pytest.mark.parametrize(
    ("place", "advice"), [({"env": None}, "Choose prod or test"), ({}, "There is no lakehouse folder at")]
)
def test_with_no_lakehouse_the_pages_say_so(shop, place, advice):
    shutil.rmtree(shop.root)
    client = shop.client(**place)
    assert advice in text(client.page("/", 503))
    assert text(client.page("/bindings").h1) == "Bindings"


@pytest.mark.parametrize("files", ["*.parquet", "_delta_log/*.json"])
def test_broken_evidence_is_never_shown_as_healthy(shop, files, caplog):
    run = shop.check()
    spoil(shop.save(governed=False), ResultRow.TABLE, files)
    for address in ("/", "/tables/silver.orders", "/runs", f"/runs/{run.run_id}"):
        page = shop.client().page(address, 503)
        assert (text(page.h1), page.body["data-refresh"]) == ("The evidence cannot be read", "30")
        assert ResultRow.TABLE.rpartition(".")[2] in text(page)
        assert MARKER not in text(page) + caplog.text


@pytest.mark.parametrize(
    ("row_type", "change"),
    [(ResultRow, {"status": MARKER}), (RunRow, {"parameters": MARKER}), (PublicationRow, {"attempt": MARKER})],
)
def test_a_record_that_cannot_be_understood_is_not_quoted(shop, row_type, change, caplog):
    run = shop.publish("silver.orders")
    shop.commits[row_type] = [[replace(row, **change) for row in commit] for commit in shop.commits[row_type]]
    page = shop.save(governed=False).client().page(f"/runs/{run.run_id}", 503)
    assert "does not understand" in text(page)
    assert MARKER not in text(page) + caplog.text


def test_a_quarantine_that_cannot_be_read_is_unknown_and_not_zero(shop):
    shop.publish("silver.orders", failing={"min:amount": 3})
    spoil(shop.save(governed=False), quarantine_name("silver.orders"), "*.parquet")
    client = shop.client()
    assert rows(client.page("/?q=silver.orders"))[0][4] == "unknown"
    assert "The quarantine cannot be read." in text(client.page("/tables/silver.orders"))


def test_evidence_that_hangs_holds_up_only_its_own_pages(shop, monkeypatch):
    client, released = shop.client(), Event()
    monkeypatch.setattr(EvidenceQueries, "snapshot", lambda _: released.wait())
    try:
        with monkeypatch.context() as impatient:
            impatient.setattr(routing, "TIMEOUT_SECONDS", 0.01)
            assert all("It did not answer within" in text(client.page("/", 503)) for _ in range(8))
        assert text(client.page("/bindings").h1) == "Bindings"
    finally:
        released.set()


def test_a_table_keeps_its_page_after_its_contract_is_gone(shop):
    shop.check("silver.orders")
    shop.save(governed=False).use(table_registry="tables: {}", table_lineage="", lakegate="")
    client = shop.client(env=None, lakehouse=str(shop.root))
    assert text(client.page("/").h1) == "No table is governed yet"
    assert "This table has no contract" in text(client.page("/tables/silver.orders"))


def test_a_blocked_batch_stays_in_sight_when_the_next_one_loads(shop):
    shop.publish("silver.orders", failing={"min:amount": 9}, blocked=True, batch_id="<day 2>")
    shop.publish("silver.orders", batch_id="day 3")
    client = shop.save().client()
    assert rows(client.page("/"))[0][:3] == ["silver.orders", "Failed", "Never loaded: batch <day 2>."]
    assert "Never loaded: batch <day 2>." in text(client.page("/tables/silver.orders"))
    shop.publish("silver.orders", batch_id="<day 2>")
    shop.save()
    assert "Never loaded" not in text(client.page("/"))


def test_a_tables_history_is_read_once_however_often_its_page_is_traced(shop, monkeypatch):
    read, commit_info = [], reader.commit_info
    monkeypatch.setattr(reader, "commit_info", lambda text, version: read.append(version) or commit_info(text, version))
    shop.write_outside("silver.orders")
    shop.publish("silver.orders")
    client = shop.save().client()
    assert all("GAP: may still contain rows of v0" in text(client.page("/tables/silver.orders")) for _ in range(2))
    assert read == [1, 0]


def test_any_number_can_be_charted(shop):
    run = shop.check("silver.orders")
    for number, value in enumerate([None, float("nan"), float("inf"), -1e308, 5e-324, -2.5, 0.0]):
        table = run.tables[0]
        checks = tuple(replace(check, value=value) for check in table.checks)
        shop.now = (run := shop.check("silver.orders")).started_at
        shop.record(replace(run, run_id=str(number), tables=(replace(table, rows=None, checks=checks),)))
    charts = shop.save(governed=False).client().page("/tables/silver.orders").select(".chart")
    places = [float(dot["cy"].rstrip("%")) for chart in charts for dot in chart.select(".dot")]
    assert (min(places) >= 0, max(places) <= 100) == (True, True)
    assert sum(tip.string.startswith("Not measured") for tip in charts[-1].select("title")) == 4


def test_many_tables_are_paged_and_a_wide_lineage_is_cut(shop):
    tables = [f"gold.t{number:03}" for number in range(PAGE_SIZE + 20)]
    edges = {"silver.hub": {"downstream": tables}} | {table: {"downstream": []} for table in tables}
    contracts = {table: {"min_rows": 1} for table in edges}
    shop.use(table_registry=repr({"tables": contracts}), table_lineage=repr({"lineage": edges}), lakegate="")
    run = shop.check()
    client = shop.save(governed=False).client(env=None, lakehouse=str(shop.root))
    second = client.page(client.page("/?q=gold").select_one("[rel=next]")["href"])
    assert [row[0] for row in rows(second)] == tables[PAGE_SIZE:]
    assert len(client.page(f"/runs/{run.run_id}?page=2").select("details")) == 21
    assert "110 more tables upstream or downstream" in texts(client.page("/tables/silver.hub"), "#lineage footer span")


def test_how_long_a_verdict_counts_can_be_set(month, monkeypatch):
    monkeypatch.setenv(STALE_VARIABLE, "240")
    assert rows(month.client().page("/?q=returns"))[0][1] == "Passed"
    monkeypatch.setenv(STALE_VARIABLE, "a day")
    with pytest.raises(UsageError, match="whole number of hours"):
        month.app()


def test_a_weekday_schedule_does_not_go_stale_over_the_weekend(shop):
    schedule = "{at: ['06:00'], days: [monday, friday]}"
    shop.use(
        lakegate=f"environments: {{prod: {{locations: {{default: {{path: {shop.root}}}}}, schedule: {schedule}}}}}"
    )
    assert EvidenceQueries(shop.metadata, "prod", None).stale_after.total_seconds() == (4 * 24 + 2) * 3600
