"""What only a browser can tell: the script, the styles, and the headers that it sends with a form."""

import os
from contextlib import ExitStack

import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect

from lakegate.server.dashboard.rendering import REFRESH_SECONDS
from tests.server.dashboard.browser import CHROMIUM, serving

pytestmark = [
    pytest.mark.services,
    pytest.mark.skipif(not os.environ.get(CHROMIUM), reason=f"{CHROMIUM} is not set: see tests/services/chromium"),
]
expect.set_options(timeout=30_000)

PERIOD = REFRESH_SECONDS * 1000
LEAST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (...layers) => {
    for (pen.fillStyle of layers) pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (each) => (each ? [...behind(each.parentElement), getComputedStyle(each).backgroundColor] : []);
  const hasText = (each) => [...each.childNodes].some((node) => node.nodeValue?.trim());
  const shown = [...document.querySelectorAll("body *")].filter((each) => hasText(each) && each.checkVisibility());
  return Math.min(...shown.map((each) => {
    const style = getComputedStyle(each);
    const pair = [luminance(each instanceof SVGElement ? style.fill : style.color), luminance(...behind(each))];
    return Math.max(...pair) / Math.min(...pair);
  }));
}"""
CUT_OFF = """() => [...document.querySelectorAll("body *:not(.lineage *, .unseen, .unseen *)")]
  .filter((each) => each.checkVisibility() && each.getBoundingClientRect().right > innerWidth)
  .map((each) => each.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def address(month):
    with serving(month.app()) as address:
        yield address


def assert_fits(page):
    for width in (1280, 1110, 780, 340):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(CUT_OFF) == [], (page.url, width)


def test_from_the_list_to_a_table_and_from_its_chart_to_a_run(page, address):
    page.goto(address)
    page.keyboard.press("/")
    page.keyboard.type("sales-data\n")
    expect(page.locator("tbody .name")).to_have_text(["silver.returns", "silver.orders"])
    page.get_by_role("link", name="silver.returns").click()
    page.locator("#lineage a", has_text="silver.orders").click()
    page.locator(".chart .bar.failed").last.click()
    expect(page.locator("details[open]")).to_contain_text("ships_after_order")


@pytest.mark.parametrize("path", ["/", "/tables/silver.orders", "/runs", "newest run", "/orchestration", "/bindings"])
def test_each_page_can_be_read_in_light_and_dark_and_on_a_phone(page, address, dashboard, path):
    page.goto(address + (path if "/" in path else dashboard.page("/").select_one(".heading a")["href"]))
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate(LEAST_CONTRAST) >= 4.5, scheme
    assert len(backgrounds) == 2
    assert_fits(page)


def test_long_names_and_reasons_fit_and_usual_names_are_not_broken(page, shop):
    usual, long, check = "silver.customer_addresses_history", "gold." + "very_long_" * 10, "no_" + "spaces_" * 12
    contract = {"owner": "someone." * 9 + "@example.com", "checks": [{"name": check, "row": "id > 0"}]}
    shop.use(table_registry=repr({"tables": {usual: contract, long: contract}}), table_lineage="", lakegate="")
    run = shop.check(failing={check: 1})
    with serving(shop.save(governed=False).app(env=None, lakehouse=str(shop.root))) as address:
        page.goto(address)
        assert page.get_by_role("link", name=usual).bounding_box()["height"] < 25
        for path in ("/", f"/tables/{long}", "/runs", f"/runs/{run.run_id}"):
            page.goto(address + path)
            assert_fits(page)


def test_an_open_page_keeps_itself_current_and_says_when_it_cannot(page, shop):
    shop.check("silver.orders")
    with serving(shop.save(governed=False).app()) as address:
        page.goto(f"{address}/tables/silver.orders")
        page.locator("summary").click()
        shop.check("silver.orders", failing={"min:amount": 7})
        shop.save(governed=False)
        page.clock.run_for(PERIOD)
        expect(page.locator(".title .state")).to_have_text("Failed")
        assert "icon-alert" in page.locator("#favicon").get_attribute("href")
        expect(page.locator("details[open] summary")).to_be_focused()
        expect(page.locator("#connection")).to_be_hidden()
    page.clock.run_for(PERIOD)
    expect(page.locator("#connection")).to_be_visible()


def test_a_hidden_tab_still_learns_of_a_failure(page, shop):
    with serving(shop.app()) as address:
        page.goto(address)
        page.evaluate("Object.defineProperty(document, 'hidden', { value: true })")
        shop.check("silver.orders", failing={"min:amount": 7})
        shop.save(governed=False)
        page.clock.run_for(11 * PERIOD)
        expect(page).to_have_title("1 of 12 tables needs attention · Lakegate")


def test_signing_in_adding_and_removing_a_binding_and_the_session_ending(page, shop, token):
    with serving(shop.app()) as address:
        page.goto(f"{address}/bindings")
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_label("Pipeline or DAG id").fill("copy <b>orders</b>")
        page.get_by_label("Suite").select_option("orders")
        # The icon is replaced by every refresh, and the form by none while it holds something typed.
        icon = page.locator("#favicon").element_handle()
        page.locator("h1").click()
        page.clock.run_for(PERIOD)
        page.wait_for_function("icon => !icon.isConnected", arg=icon)
        page.get_by_role("button", name="Add").click()
        expect(page.locator("tr:target")).to_contain_text("copy <b>orders</b>")
        page.get_by_role("button", name="Remove").click()
        expect(page.get_by_role("button", name="Remove")).to_have_count(0)
        assert len(shop.store.bindings.all()) == 1

        page.wait_for_load_state()
        page.context.clear_cookies()
        page.clock.run_for(PERIOD)
        expect(page.locator("h1")).to_have_text("Sign in")


def test_a_form_on_another_site_is_refused(page, shop):
    with ExitStack() as servers:
        address, other = servers.enter_context(serving(shop.app())), FastAPI()
        fields = {"provider": "adf", "pipeline": "copy_orders", "env": "prod", "suite": "orders"}
        inputs = "".join(f"<input name={name} value={value}>" for name, value in fields.items())
        other.get("/")(lambda: HTMLResponse(f"<form method=post action={address}/bindings>{inputs}<button>Go"))
        page.goto(servers.enter_context(serving(other)))
        page.get_by_role("button").click()
        expect(page.locator("h1")).to_have_text("The form came from another site")
    assert len(shop.store.bindings.all()) == 1
