"""Signing in, the bindings form and the warnings about suites, as a person meets them."""

import os
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from lakegate.config.orchestration import Provider
from lakegate.orchestration.model import PendingAlert
from lakegate.orchestration.store import Store
from lakegate.orchestration.store.schema import triggers
from lakegate.results import Status
from lakegate.server.dashboard.access import TOKEN_VARIABLE
from lakegate.server.dashboard.rendering import REFRESH_SECONDS
from tests.server.dashboard.browser import CHROMIUM, serving
from tests.server.dashboard.client import TOKEN

pytestmark = [
    pytest.mark.services,
    pytest.mark.skipif(not os.environ.get(CHROMIUM), reason=f"{CHROMIUM} is not set: see tests/services/chromium"),
]
expect.set_options(timeout=30_000)

ONLY_AIRFLOW = """
environments: {prod: {locations: {default: {path: lake}}}}
orchestration:
  connections: {airflow: {prod: {url: "http://127.0.0.1:9", username: reader}}}
  suites: {nightly: {}, orders: {tables: [silver.orders]}}
"""


@pytest.fixture
def address(shop):
    shop.use(lakegate=ONLY_AIRFLOW)
    shop.store = Store(f"sqlite:///{shop.root}/other.db", shop.metadata.settings)
    with serving(shop.app()) as address:
        yield address


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_the_printed_link_signs_in_and_leaves_no_token_in_the_address(page, shop, monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE)
    with serving(app := shop.app()) as address:
        page.goto(f"{address}/bindings")
        expect(page.locator("h1")).to_have_text("Sign in")
        page.goto(f"{address}/sign-in?token={app.state.access.generated_token}")
        assert page.url == f"{address}/"
        press(page, "Sign out")
        expect(page.locator("h1")).to_have_text("Sign in")


def test_the_form_names_the_field_and_its_fault_and_keeps_the_text(page, shop, address):
    page.goto(f"{address}/bindings")
    provider, pipeline = page.get_by_label("Provider"), page.get_by_label("Pipeline or DAG id")
    expect(provider).to_have_value("airflow")
    pipeline.fill("load\u200b_orders")
    for choice, field, fault in (("adf", provider, "adf would never match"), ("airflow", pipeline, "at position 5")):
        provider.select_option(choice)
        press(page, "Add")
        expect(page.locator("#refusal")).to_contain_text(fault)
        expect(field).to_be_focused()
        expect(field).to_have_attribute("aria-invalid", "true")
        expect(pipeline).to_have_value("load\u200b_orders")
    assert shop.store.bindings.all() == []


def test_what_was_typed_outlives_the_session_and_a_removal_can_be_undone(page, shop, address):
    shop.pipeline_run(Provider.AIRFLOW, "a&b #1", "earlier")
    page.goto(f"{address}/bindings")
    page.get_by_label("Pipeline or DAG id").fill("a&b #1")
    page.get_by_label("Suite").select_option("orders")
    page.context.clear_cookies()
    with page.expect_response(f"{address}/bindings"):
        page.clock.run_for(REFRESH_SECONDS * 1000)
    page.wait_for_timeout(300)  # For a reload, which must not come.
    expect(page.get_by_label("Pipeline or DAG id")).to_have_value("a&b #1", timeout=1000)
    press(page, "Add")
    page.get_by_label("Token").fill(TOKEN)
    press(page, "Sign in")
    press(page, "Add")
    expect(page.locator("tr:target")).to_contain_text("no success since it was added")

    press(page, "Remove")
    expect(page.get_by_role("status")).to_contain_text("The binding of a&b #1 to orders in prod was removed.")
    assert shop.store.bindings.all() == []
    press(page, "Undo")
    expect(page.locator("tr:target")).to_be_visible()
    assert [(each.pipeline, each.suite) for each in shop.store.bindings.all()] == [("a&b #1", "orders")]


def test_a_suite_that_nobody_takes_or_that_was_given_up_is_a_warning_until_one_is_checked(page, shop):
    def first_warning():
        page.goto(address)
        return page.locator("main .notice").inner_text()

    shop.check("silver.orders")
    shop.save(governed=False)
    for run_id in "12":
        shop.pipeline_run(Provider.AIRFLOW, "load_shop", run_id)
    with serving(shop.app()) as address:
        usual = first_warning()
        with shop.store.database.transaction() as connection:
            connection.execute(update(triggers).values(due_at=datetime.now(UTC) - timedelta(minutes=1)))
        assert "2 suites waiting in prod" in first_warning()
        assert "No process watches that environment." in first_warning()

        first = shop.store.triggers.take("prod")
        assert first_warning() == usual  # The second waits for its turn.
        shop.store.triggers.fail(first, "No Java.", PendingAlert(key="1", type="", env="prod", title="", detail=""))
        second = shop.store.triggers.take("prod")
        assert "nightly was not checked after load_shop in prod. No Java." in first_warning()
        shop.store.triggers.finish(second, Status.PASSED)
        assert first_warning() == usual


def test_an_unknown_address_leads_back_to_the_dashboard(page, address):
    assert page.goto(f"{address}/binding").status == 404
    expect(page.locator("h1")).to_have_text("There is no such page")
    page.get_by_role("link", name="Bindings").click()
    expect(page.locator("h1")).to_have_text("Bindings")
