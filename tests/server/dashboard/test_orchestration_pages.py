"""The orchestration panel and the bindings."""

from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from lakegate.config.orchestration import Provider
from lakegate.orchestration.model import PendingAlert
from lakegate.orchestration.store import Store
from lakegate.orchestration.store.schema import polls
from tests.server.dashboard.client import read, rows, text, texts

BINDING = {"provider": "adf", "pipeline": "copy_orders", "env": "prod", "suite": "orders"}


@pytest.fixture
def shop(shop):
    """With a run on record, so that every notice on `/` is about pipelines."""
    shop.check("silver.orders")
    return shop.save(governed=False)


def test_each_pipeline_run_shows_the_check_that_it_started(dashboard):
    page = dashboard.page("/orchestration")
    assert [row[:3] for row in rows(page, "#pipeline-runs")[:3]] == [
        ["export_crm airflow prod", "Succeeded", "None. Add a binding"],
        ["copy_payments adf prod", "Failed", ""],
        ["load_shop airflow prod", "Succeeded", "Failed nightly"],
    ]
    assert text(dashboard.page(page.select_one(".trigger a")["href"]).h1) == "Check of 10 tables"


def test_a_run_with_no_binding_leads_to_a_form_that_is_filled_in(dashboard):
    form = dashboard.page(dashboard.page("/orchestration").find("a", string="Add a binding")["href"])
    assert form.select_one("[name=pipeline]")["value"] == "export_crm"
    assert texts(form, "option[selected]") == ["airflow", "prod"]


def test_a_check_shows_from_waiting_to_giving_up(shop):
    def shown():
        return rows(shop.client().page("/orchestration"), "#pipeline-runs")[0][2]

    shop.pipeline_run(Provider.AIRFLOW, "load_shop", "1")
    assert shown() == "Waiting nightly"
    trigger = shop.store.triggers.take(None)
    assert shown() == "Checking nightly"
    shop.store.triggers.fail(trigger, "No Java.", PendingAlert(key="1", type="", env="prod", title="", detail=""))
    assert shown() == "Did not run nightly No Java."


def test_polling_that_fails_or_stops_is_a_warning_until_it_works(shop):
    client, store = shop.client(), shop.store
    shop.pipeline_run(Provider.AIRFLOW, "load_shop", "1")

    def shown():
        page = client.page("/orchestration")
        return [row[1] for row in rows(page, "#polling")], texts(page, "main .notice p")

    assert shown()[0] == ["Never polled", "Never polled"]
    for provider in (Provider.ADF, Provider.AIRFLOW):
        store.polls.begin(provider, "prod")
    store.polls.fail(Provider.ADF, "prod", "Azure answered 403.")
    warning = "Polling adf in prod. The last poll failed. Azure answered 403."
    assert shown() == (["Failing", "Starting"], [warning])
    assert texts(client.page("/"), "main .notice") == [f"{warning} Details"]

    for provider in (Provider.ADF, Provider.AIRFLOW):
        store.polls.succeed(provider, "prod", datetime.now(UTC))
    assert shown() == (["Working", "Working"], [])
    with store.database.transaction() as connection:
        an_hour_ago = datetime.now(UTC) - timedelta(hours=1)
        connection.execute(update(polls).filter_by(provider="adf").values(attempted_at=an_hour_ago))
    assert shown() == (["Stopped", "Working"], ["Polling adf in prod. Polling has stopped."])


def test_a_binding_is_a_warning_until_it_has_matched(shop):
    def warned_on():
        pages = {address: text(shop.client().page(address)) for address in ("/orchestration", "/bindings")}
        return [address for address, page in pages.items() if "Never matched: no run of load_shop" in page]

    assert warned_on() == ["/orchestration", "/bindings"]
    shop.pipeline_run(Provider.AIRFLOW, "Load_Shop", "1")
    assert warned_on() == []


def test_a_binding_is_added_and_removed(shop):
    client = shop.client()
    page = read(client.send_form("/bindings", **BINDING | {"pipeline": " copy_orders "}))
    assert rows(page)[0][:2] == ["copy_orders adf prod", "orders"]
    [remove] = [form["action"] for form in page.select("tbody form")]
    for _ in range(2):
        assert read(client.send_form(remove)).select("tbody form") == []
    assert [binding.pipeline for binding in shop.store.bindings.all()] == ["load_shop"]


def test_a_binding_from_the_file_is_read_only(shop):
    [binding] = shop.store.bindings.all()
    page = read(shop.client().send_form(f"/bindings/{binding.id}/remove"), 400)
    assert texts(page, "main [role=alert]") == ["This binding comes from lakegate.yml. Remove it there."]
    assert rows(page)[0][-1] == "Read-only, from lakegate.yml"
    assert shop.store.bindings.all() == [binding]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"suite": "order"}, "no suite called order. Did you mean"),
        ({"provider": "dagster"}, "The provider is one of"),
        ({"env": "staging"}, "The environment is one of prod or test"),
        ({"pipeline": " "}, "The pipeline is empty."),
        ({"pipeline": "x" * 261}, "The pipeline has 261 characters, and may have 260."),
        (
            {"pipeline": "copy\u200b"},
            "The pipeline has an invisible character (U+200B zero width space) at position 5.",
        ),
        ({"env": "pr\xadod"}, "The environment has an invisible character"),
        ({"provider": "fabric"}, "The provider fabric would never match. It has no connection"),
        ({"provider": "airflow", "pipeline": "LOAD_SHOP", "suite": "nightly"}, "already starts nightly"),
    ],
)
def test_a_bad_binding_is_refused_and_what_was_typed_is_kept(month, dashboard, change, complaint):
    form, before = BINDING | change, month.store.bindings.all()
    page = read(dashboard.send_form("/bindings", **form), 400)
    assert complaint in text(page.select_one("main [role=alert]"))
    assert (page.select_one("[name=pipeline]")["value"], month.store.bindings.all()) == (form["pipeline"], before)


def test_with_no_orchestration_the_pages_say_how_to_begin(shop):
    shop.use(lakegate="")
    shop.store = Store(f"sqlite:///{shop.root}/other.db", shop.metadata.settings)
    client = shop.client(env=None, lakehouse=str(shop.root))
    assert "Name an orchestrator under orchestration.connections" in text(client.page("/orchestration"))
    assert "Name one under orchestration.suites" in text(client.page("/bindings"))
    assert texts(client.page("/"), "main .notice") == []


def test_a_store_that_is_down_takes_only_its_own_pages_with_it(shop):
    shop.store = Store(f"sqlite:///{shop.root}/no-such-folder/store.db", shop.metadata.settings)
    client = shop.client()
    answers = [client.get("/orchestration"), client.get("/bindings"), client.send_form("/bindings", **BINDING)]
    assert {text(read(answer, 503).h1) for answer in answers} == {"The store cannot be read"}
    page = client.page("/")
    assert len(rows(page)) == 12
    assert text(page.select_one("main .notice")).startswith("Orchestration. The store cannot be used")
