"""The pages of tables and runs, over a month of evidence."""

import re
from datetime import date, timedelta

import pytest
from msgspec.structs import replace

from lakegate.evidence.tables import MetricRow
from lakegate.monitors.outcome import Measurement, metric_rows
from lakegate.results import Status, housekeeping
from lakegate.server.dashboard.paging import PAGE_SIZE
from tests.server.dashboard.client import facts, rows, text, texts


@pytest.fixture(scope="module")
def orders(dashboard):
    return dashboard.page("/tables/Silver.Orders")


def newest_run(dashboard, query):
    return dashboard.page(dashboard.page(f"/runs?{query}").select_one("tbody a")["href"])


def test_tables_come_worst_first_each_with_its_reason(dashboard):
    page = dashboard.page("/")
    assert page.title.string == "3 of 12 tables need attention · Lakegate"
    assert "icon-alert" in page.select_one("#favicon")["href"]
    assert [row[:3] for row in rows(page)[:5]] == [
        ["silver.customers", "Failed", "us_has_zip: 58 of 1,251,735 rows have no zip where country = 'US'"],
        ["silver.payments", "Failed", "Last batch, min:amount: 412 of 12,391 rows have amount below 0"],
        ["silver.returns", "Stale", "No verdict for over 26 h. The last was passed."],
        ["gold.forecast", "Never checked", ""],
        ["bronze.customers", "Passed", ""],
    ]
    assert {row[0]: row[2] for row in rows(page)[5:] if row[2]} == {
        "gold.customer_value": "Fed by silver.customers, which did not pass.",
        "gold.daily_sales": "Fed by silver.payments, which did not pass.",
    }
    assert {row[0]: row[4] for row in rows(page) if row[4]} == {"silver.orders": "78"}
    assert page.select_one(".strip")["aria-label"] == "2 failed, 18 passed"


@pytest.mark.parametrize(
    ("query", "tables"),
    [
        ("health=failed", ["silver.customers", "silver.payments"]),
        ("q=SALES-data", ["silver.returns", "silver.orders"]),
        ("q=+pay++bronze&health=unheard-of&page=-1", ["bronze.payments"]),
        ("q=silver&health=stale&page=99", ["silver.returns"]),
        ("q=%25", []),
    ],
)
def test_tables_are_narrowed_by_health_name_and_owner(dashboard, query, tables):
    assert [row[0] for row in rows(dashboard.page(f"/?{query}"))] == tables


def test_a_table_shows_its_last_check_and_batch(orders):
    assert text(orders.select_one(".title")) == "silver.ordersPassed"
    assert facts(orders).items() >= {"Owner": "sales-data@example.com", "Rows": "1,251,735"}.items()
    assert [row[:2] for row in rows(orders, "#checks > table")] == [["ships_after_order", "Passed"]]
    assert orders.select_one("#checks .strip")["aria-label"] == "2 failed, 28 passed"
    assert rows(orders, "#batch > table")[1][:3] == ["min:amount", "Rejected", "6 of 12,391 rows have amount below 0"]


def test_a_table_charts_its_history(dashboard, orders):
    figures = {text(figure.span): figure for figure in orders.select("figure")}
    assert [len(figure.select("svg a")) for figure in figures.values()] == [30] * 6
    heights = [float(dot["cy"].rstrip("%")) for dot in figures["Rows in the table"].select(".dot")]
    assert heights == sorted(set(heights), reverse=True), "the table grew every day"
    failed = [bar.parent for bar in figures["Rule violations in the table"].select(".bar.failed")]
    assert [mark.title.string[:10] for mark in failed] == ["17, failed"] * 2
    assert "17 of" in text(dashboard.page(failed[0]["href"]))


def test_a_table_shows_its_quarantine_totals(orders):
    assert facts(orders, "#quarantine") == {"Held": "78", "Replayed": "97", "Discarded": "60"}
    assert rows(orders, "#quarantine") == [["values:status", "", "66"], ["min:amount", "", "12"]]


def test_a_table_shows_declared_and_observed_lineage(orders):
    arrows = {arrow.title.string.partition(":")[0]: "undeclared" in arrow["class"] for arrow in orders.select(".arrow")}
    assert len(arrows) == 8
    assert {arrow for arrow, is_undeclared in arrows.items() if is_undeclared} == {
        "Files/landing/orders feeds bronze.orders",
        "silver.products feeds silver.orders",
    }
    boxes = {box.title.string: (text(box.select_one(".word")), box.get("href")) for box in orders.select(".lineage a")}
    assert boxes["silver.returns"] == ("Stale", "/tables/silver.returns")
    assert boxes["Files/landing/orders"] == ("Not governed", None)


def test_a_table_shows_its_contract(orders):
    assert text(orders.select_one("#contract header code")) == "table_registry.yml:10"
    assert facts(orders, "#contract").items() >= {"primary_key": "order_id", "max_quarantine": "2%"}.items()
    assert ["amount", "decimal(12,2)", "min 0 max 5000", ""] in rows(orders, "#contract")
    assert "row ship_date >= order_date" in texts(orders, "#contract .term")


def test_runs_are_paged_with_none_lost(dashboard):
    first = dashboard.page("/runs")
    second = dashboard.page(first.select_one("[rel=next]")["href"])
    starts = [row[0] for page in (first, second) for row in rows(page)]
    assert (len(rows(first)), second.select("[rel=next]")) == (PAGE_SIZE, [])
    assert (len(starts), starts) == (30 * 4 + 3, sorted(set(starts), reverse=True))


def test_runs_are_narrowed_by_kind_and_result(dashboard):
    found = rows(dashboard.page("/runs?kind=check&status=failed"))
    assert [row[3] for row in found] == ["silver.customers and 9 more"] * 2 + ["silver.orders and 10 more"] * 2


def test_a_check_names_its_pipeline_run_and_opens_what_failed(dashboard):
    page = newest_run(dashboard, "kind=check")
    assert facts(page)["Started by"] == "load_shop airflow"
    assert facts(page)["Pipeline run"].startswith("scheduled__")
    assert texts(page, "details[open] summary b") == ["silver.customers"]
    assert [row[:2] for row in rows(page, "details[open]")] == [["Failed", "us_has_zip"]]


@pytest.mark.parametrize(
    ("query", "title", "counts"),
    [
        ("kind=publish&status=failed", "Publication of silver.payments: failed", ["12,391", "0", "0", "12,391"]),
        ("kind=publish&status=warned", "Publication of silver.orders: warned", ["12,391", "12,354", "37", "0"]),
        ("kind=replay", "Replay of silver.orders: passed", ["48", "48", "0", "0", "48"]),
        ("kind=discard", "Discard of silver.orders: done", ["60"]),
    ],
)
def test_other_runs_account_for_their_rows(dashboard, query, title, counts):
    page = newest_run(dashboard, query)
    assert (page.title.string, list(facts(page, "#rows").values())) == (f"{title} · Lakegate", counts)


def test_a_publication_gives_the_command_that_diffs_it_unless_it_was_blocked(dashboard):
    [command] = texts(newest_run(dashboard, "kind=publish&status=warned"), "#rows code")
    assert re.match(r"lakegate diff silver.orders --base-version \d+ --head-version \d+", command)
    assert texts(newest_run(dashboard, "kind=publish&status=failed"), "#rows code") == []


def test_a_table_draws_each_monitored_metric_with_its_band(shop):
    run = shop.check("silver.orders")
    for attempt, value in enumerate((5, 900)):
        days = [
            Measurement(
                day=date(2026, 1, day), metric="rows", value=value, usual_low=8, usual_high=999, is_anomaly=day == 2
            )
            for day in (1, 2)
        ]
        shop.commits[MetricRow].append(
            metric_rows(replace(run, started_at=shop.now + timedelta(attempt)), run.tables[0], days)
        )
    page = shop.save(governed=False).client().page("/tables/silver.orders")
    assert texts(page, "#monitor figcaption") == ["monitor:rows 900"]
    assert [tip.string for tip in page.select("#monitor circle title")] == ["2026-01-02: 900"]
    assert len(page.select("#monitor polygon")) == 1


def test_housekeeping_is_not_shown_as_a_check_that_was_skipped(shop):
    run = replace(shop.check(), run_id="tidy", tables=(), parameters={"removed_before": "2026-01-01"})
    shop.record(replace(run, kind=housekeeping.KIND))
    dashboard = shop.save(governed=False).client()
    assert [row[2] for row in rows(dashboard.page("/runs?kind=housekeep"))] == ["housekeep"]
    page = dashboard.page("/runs/tidy")
    assert (page.title.string, facts(page)["Removed before"]) == ("Housekeeping: done · Lakegate", "2026-01-01")


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("/tables/silver.order", "Did you mean silver.orders?"),
        ("/tables/", "No such table"),
        ("/tables/o'brien%00%5C", "No such table"),
        ("/runs/o'brien%00%5C", "No such run"),
    ],
)
def test_what_does_not_exist_is_not_found(dashboard, address, words):
    assert words in text(dashboard.page(address, 404))


def test_health_follows_the_evidence_while_the_server_runs(shop):
    client, table, bad = shop.client(), "silver.payments", {"min:amount": 3}
    shop.now -= timedelta(days=3)

    def health_after(run):
        shop.save(governed=False)
        return rows(client.page(f"/?q={table}"))[0][1]

    assert health_after(shop.check(table, failing=bad)) == "Failed", "a failure never goes stale"
    assert health_after(shop.check(table)) == "Stale"
    shop.now += timedelta(days=3)
    assert health_after(shop.check(table, failing=bad, status=Status.ERROR)) == "No verdict"
    assert health_after(shop.publish(table)) == "No verdict", "a good batch does not fix the table"
    assert health_after(shop.check(table, failing=bad, status=Status.WAIVED)) == "Waived"
    assert health_after(shop.publish(table, failing=bad, blocked=True)) == "Failed"
    assert health_after(shop.check(table)) == "Failed", "a good check does not deliver the batch"
    assert health_after(shop.publish(table, failing=bad)) == "Warned"
    assert health_after(shop.check(table)) == "Passed"
