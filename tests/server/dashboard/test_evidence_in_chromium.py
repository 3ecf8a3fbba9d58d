"""What a person sees after things have happened to tables and their evidence."""

import os
import shutil
from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from msgspec.structs import replace
from playwright.sync_api import expect

from lakegate.evidence.tables import PublicationRow, ResultRow
from lakegate.quarantine.schema import quarantine_name
from lakegate.reports.run_html import run_page
from lakegate.results import Edge, Status
from tests.evidence.recorded import write_commit
from tests.server.dashboard.browser import CHROMIUM, serving
from tests.server.dashboard.client import facts
from tests.server.dashboard.test_in_chromium import assert_fits

pytestmark = [
    pytest.mark.services,
    pytest.mark.skipif(not os.environ.get(CHROMIUM), reason=f"{CHROMIUM} is not set: see tests/services/chromium"),
]

BAD = {"min:amount": 2}
REGISTRY = """
    tables:
      Files/landing/orders: {min_rows: 1}
      Files/landing/refunds: {min_rows: 1}
      silver.orders: {columns: {amount: {min: 0}}}
      gold.sales: {min_rows: 1}
"""
LINEAGE = """
    lineage:
      Files/landing/orders: {downstream: [silver.orders]}
      Files/landing/refunds: {downstream: []}
      bronze.rates: {downstream: [silver.orders]}
      silver.orders: {downstream: [gold.sales]}
      gold.sales: {downstream: []}
"""


def test_the_lineage_agrees_with_trace(page, shop):
    shop.use(table_registry=REGISTRY, table_lineage=LINEAGE, lakegate="")
    shop.write_outside("bronze.extra")
    files = [Edge(source=f"Files/landing/{folder}/monday.csv", how="observed") for folder in ("orders", "refunds")]
    declared = [Edge(source=name, how="declared") for name in ("Files/landing/orders", "bronze.rates")]
    shop.publish("silver.orders", [*files, "bronze.extra", *declared])
    shop.publish("silver.orders", declared, failing=BAD, blocked=True)
    with serving(shop.save().app(env=None, lakehouse=str(shop.root))) as address:
        page.goto(f"{address}/tables/silver.orders")
    arrows = "all => all.map((each) => [each.textContent, getComputedStyle(each).strokeDasharray])"
    dashes = dict(page.locator(".arrow").evaluate_all(arrows))
    assert sorted(dashes) == [
        "Files/landing/orders feeds silver.orders: read",
        "Files/landing/refunds feeds silver.orders: read, but not declared",
        "bronze.extra feeds silver.orders: read, but not declared",
        "bronze.rates feeds silver.orders: declared, but not read",
        "silver.orders feeds gold.sales: declared only",
    ]
    assert len(set(dashes.values())) == 4, "each kind of arrow can be told without its colour"
    for folder in ("orders", "refunds"):
        expect(page.locator(".lineage a", has_text=f"Files/landing/{folder}")).to_contain_text("Never checked")
    expect(page.locator(".lineage a:has(.gap) title")).to_have_text(["bronze.extra"])

    printed = [line.lstrip("│ ") for line in shop.cli("trace", "silver.orders").stdout.splitlines()]
    remarks = [line for line in printed if line.startswith(("GAP", "DIFFERS"))]
    assert [each.split(maxsplit=2)[2] for each in page.locator(".remarks li").all_inner_texts()] == remarks
    assert (len(remarks), remarks[0]) == (4, "DIFFERS: read Files/landing/refunds, which is not declared")
    assert_fits(page)


def test_a_tables_page_follows_a_replay_and_a_restore(page, shop):
    held = shop.publish("silver.orders", failing=BAD, batch_id="monday")
    with serving(shop.save().app()) as address:
        page.goto(f"{address}/tables/silver.orders")
        expect(page.locator(".title .state")).to_have_text("Warned")
        replay = shop.replay("silver.orders", held)
        shop.save()
        page.reload()
        expect(page.locator(".title .state")).to_have_text("Passed")
        assert (
            facts(BeautifulSoup(page.content(), "html.parser")).items()
            >= {"Delta version": "1", "Held": "0", "Replayed": "2"}.items()
        )
        expect(page.locator("#runs tbody a").first).to_have_attribute("href", f"/runs/{replay.run_id}")
        expect(page.locator("#batch header")).to_contain_text("None of its rows is held any more.")

        page.goto(f"{address}/?q=silver.orders")
        expect(page.locator("td[data-label=Held]")).to_have_text("")
        restore = {"operation": "RESTORE", "operationParameters": {"version": "0"}, "timestamp": 2**41}
        write_commit(shop.path("silver.orders"), 2, {"commitInfo": restore})
        page.reload()
        expect(page.locator("td[data-label=Held]")).to_have_text("2")


def test_a_run_is_found_by_table_batch_id_or_date(page, shop):
    shop.now -= timedelta(days=3)
    old = shop.publish("silver.orders", batch_id="load-0042")
    shop.now += timedelta(days=3)
    payments, check = shop.publish("silver.payments", batch_id="7"), shop.check("silver.orders", "gold.forecast")
    other = shop.publish("silver.payments", batch_id="17")
    day = f"{old.started_at:%Y-%m-%d}"
    with serving(shop.save(governed=False).app()) as address:

        def assert_found(runs, search="", first="", last=""):
            for label, value in {"Table, batch or run id": search, "From (UTC)": first, "To": last}.items():
                page.get_by_label(label, exact=True).fill(value)
            with page.expect_navigation():
                page.get_by_role("button", name="Find").click()
            assert page.locator("td.optional").all_inner_texts() == [run.run_id[:8] for run in runs]

        page.goto(f"{address}/runs")
        assert_found([check, old], " Silver.Orders ")
        expect(page.locator("td:nth-child(4) a")).to_have_text(["silver.orders"] * 2)
        assert_found([old], "0042")
        assert_found([payments], "7")
        assert_found([check], check.run_id[:8].upper())
        assert_found([old], first=day, last=day)
        assert_found([], "it's %", first=day)
        assert_found([other, payments], "payments")
        page.get_by_role("link", name="Publish").click()
        expect(page.locator("td[data-label=Batch]")).to_have_text(["17", "7"])
        page.goto(f"{address}/runs/{old.run_id[:8]}")
        expect(page.locator(".title code")).to_have_text(old.run_id)


def test_a_failure_is_not_hidden_by_another_tables_error(page, shop):
    errored = shop.check("silver.payments", failing=BAD, status=Status.ERROR)
    failed = shop.check("silver.orders", failing=BAD)
    both = shop.record(replace(shop.check(), run_id="both", tables=errored.tables + failed.tables))
    with serving(shop.save(governed=False).app()) as address:
        page.goto(f"{address}/runs")
        page.get_by_role("link", name="Failed").click()
        expect(page.locator("td.optional")).to_have_text([both.run_id, failed.run_id[:8]])
        page.get_by_role("link", name="No verdict").click()
        expect(page.locator("td.optional")).to_have_text([both.run_id, errored.run_id[:8]])


def test_a_missing_quarantine_is_an_error(page, shop):
    shop.publish("silver.orders", failing=BAD)
    with serving(shop.save().app()) as address:
        page.goto(address)
        expect(page.locator(".notice.error")).to_have_count(0)
        shutil.rmtree(shop.path(quarantine_name("silver.orders")))
        for path, heading in (("/", "1 of 12 tables needs attention"), ("/tables/silver.orders", "silver.orders")):
            page.goto(address + path)
            expect(page.locator("h1")).to_have_text(heading)
            expect(page.locator(".notice.error")).to_contain_text("silver.orders is missing, with 2 rejected rows")
            assert "icon-alert" in page.locator("#favicon").get_attribute("href")


def test_missing_evidence_is_an_error(page, shop):
    places = {"locations": {"default": {"path": str(shop.root.parent)}}, "evidence": {"path": str(shop.root)}}
    shop.use(lakegate=repr({"environments": {"prod": places}}))
    shop.publish("silver.orders")
    losses = {
        shop.path(PublicationRow.TABLE): "lakegate_publications is missing",
        shop.path(ResultRow.TABLE): "lakegate_results is missing",
        shop.root / "Tables": f"No run is on record in {shop.root}",
        shop.root: f"There is no evidence folder at {shop.root}",
    }
    with serving(shop.save(governed=False).app()) as address:
        for folder, message in losses.items():
            shutil.rmtree(folder)
            page.goto(address)
            expect(page.locator("main")).to_contain_text(message)
            assert "icon-alert" in page.locator("#favicon").get_attribute("href")


def test_the_report_of_a_check_fits_a_phone(page, shop):
    run = shop.check("silver.orders", failing=BAD)
    long, [table] = "no_spaces_" * 14, run.tables
    checks = tuple(replace(check, name=long, expected=long, message=long) for check in table.checks)
    page.set_content(run_page(replace(run, tables=(replace(table, table=long, checks=checks, quarantine=long),))))
    assert_fits(page)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("td:nth-child(3)").first.bounding_box()["width"] > 250, "a message gets the whole line"
