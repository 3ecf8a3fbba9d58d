"""No page shows a cell, runs a user's text or asks for anything from outside."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote, urldefrag
from zipfile import ZipFile

import pytest
import requests
from deltalake import DeltaTable
from msgspec.structs import replace

from lakegate.config.orchestration import Provider
from lakegate.contracts import load_metadata
from lakegate.orchestration.store import Store
from lakegate.results import Edge, ParentRun
from lakegate.server.app import create_app
from tests.evidence.recorded import MARKER
from tests.promises.stored import Stored
from tests.server.dashboard.client import TOKEN, Client, facts, read, rows, text
from tests.services.processes import lakegate_server
from tests.support.sandbox import Sandbox

CHECKOUT = Path(__file__).parents[3]
MARKUP = """"'><x-tag x-attribute>{{7*7}}&amp;"""
REGISTRY = """
tables:
  silver.orders:
    on_fail: quarantine
    columns: {id: {type: int}, status: {type: string, values: [open]}}
"""
CHECK_WHOSE_ERROR_QUOTES_A_CELL = """
    checks: [{name: raises, sql: "SELECT int(raise_error(max(note))) FROM {table}", expect_eq: 0}]
"""


def every_page(client, *starts):
    """All that links lead to, apart from the filtered lists."""
    pages, waiting = {}, ["/", *starts]
    while waiting:
        if (address := urldefrag(waiting.pop()).url) and address not in pages:
            pages[address] = page = client.page(address)
            links = [each[name] for name in ("href", "src", "action") for each in page.select(f"[{name}]")]
            assert [link for link in links if link[0] not in "/#" or link.startswith("//")] == []
            waiting += [link["href"] for link in page.select("a[href]") if "?" not in link["href"]]
    return pages


def client_of(project, **options):
    metadata = load_metadata(project.contracts)
    store = Store(f"sqlite:///{project.folder}/store.db", metadata.settings)
    return Client(create_app(metadata, store, **options), base_url="http://localhost")


def test_users_text_stays_text(shop):
    check = {"name": "odd", "row": f"id <> {json.dumps(MARKUP)}"}
    contract = {"owner": MARKUP, "description": MARKUP, "columns": {MARKUP: {"description": MARKUP}}, "checks": [check]}
    registry = json.dumps({"tables": {"silver.orders": contract}})
    shop.use(table_registry=registry, table_lineage="", lakegate="orchestration: {suites: {nightly: {}}}")
    shop.store = Store(f"sqlite:///{shop.root}/other.db", shop.metadata.settings)
    shop.store.bindings.add("adf", MARKUP, MARKUP, "nightly")
    shop.pipeline_run(Provider.ADF, MARKUP, MARKUP)
    shop.publish("silver.orders", [Edge(source=MARKUP, how="observed")], failing={MARKUP: 2}, batch_id=MARKUP)
    parent = ParentRun(provider=MARKUP, pipeline=MARKUP, run_id=MARKUP)
    run = shop.check(failing={"odd": 1}, parent=parent, parameters={MARKUP: MARKUP}, code_version=MARKUP)
    checks = tuple(replace(each, name=MARKUP + each.name, message=MARKUP) for each in run.tables[0].checks)
    table = replace(run.tables[0], checks=checks)
    shop.record(replace(shop.check(), run_id=f"{MARKUP}?#", tables=(table,), errors=(MARKUP,), trigger=MARKUP))
    client = shop.save(governed=False).client(env=None, lakehouse=str(shop.root))

    pages = every_page(client, f"/?q={quote(MARKUP)}", f"/bindings?pipeline={quote(MARKUP)}&env={quote(MARKUP)}")
    pages["missing"] = client.page(f"/tables/{quote(MARKUP)}", 404)
    assert len(pages) == 12
    assert [address for address, page in pages.items() if page.select("x-tag, [x-attribute]")] == []
    assert [address for address, page in pages.items() if MARKUP not in text(page)] == []


def test_no_page_shows_a_held_cell_or_words_that_may_quote_one(shop):
    shop.use(table_registry=REGISTRY, table_lineage="", lakegate="")
    held = [shop.publish("silver.orders", failing={"values:status": 2}, parameters={"id": MARKER}) for _ in range(3)]
    shop.replay("silver.orders", held[0], reason=MARKER)
    shop.discard("silver.orders", held[1], reason=MARKER)
    pages = every_page(shop.save().client(env=None, lakehouse=str(shop.root)))
    assert facts(pages["/tables/silver.orders"], "#quarantine") == {"Held": "2", "Replayed": "2", "Discarded": "2"}
    assert (len(pages), [address for address, page in pages.items() if MARKER in str(page)]) == (10, [])


def test_real_runs_are_shown_and_none_of_their_cells(sandbox):
    lake = sandbox.connect(REGISTRY)
    batch = sandbox.frame("id, status, note", f"(1, 'open', '{MARKER}'), (2, '{MARKER}', ''), (3, '{MARKER}', '')")
    receipt = lake.publish(
        batch, "silver.orders", "overwrite", replace_where=f"note <> '{MARKER}!'", parameters={"customer": MARKER}
    )
    lake.discard("silver.orders", where=f"id = 3 AND status = '{MARKER}'", reason=f"as {MARKER} asked")
    sandbox.connect(REGISTRY + CHECK_WHOSE_ERROR_QUOTES_A_CELL).check()

    pages = every_page(client_of(sandbox, lakehouse=str(sandbox.root)))
    assert [address for address, page in pages.items() if MARKER in str(page)] == []
    assert [row[1:3] for row in rows(pages["/runs"])] == [
        ["No verdict", "check"],
        ["Done", "discard"],
        ["Warned", "publish"],
    ]
    assert facts(pages["/tables/silver.orders"], "#quarantine") == {"Held": "1", "Discarded": "1"}
    assert list(facts(pages[f"/runs/{receipt.run_id}"], "#rows").values()) == ["3", "1", "2", "0"]


@pytest.mark.slow
def test_a_real_load_adds_the_batch_id_to_format_1_and_its_file_is_shown_as_its_folder(spark, tmp_path):
    stored = Stored(tmp_path)
    sandbox, landing = Sandbox(spark, tmp_path), "Files/landing/orders"
    (sandbox.root / landing).mkdir(parents=True)
    (sandbox.root / landing / "day.csv").write_text("id\n1\n-2\n-3\n")
    registry = {landing: {"min_rows": 1}, "shop.items": {"on_fail": "quarantine", "columns": {"id": {"min": 0}}}}
    lineage = {landing: {"downstream": ["shop.items"]}, "shop.items": {"downstream": []}}
    lake = sandbox.connect(repr({"tables": registry}), table_lineage=repr({"lineage": lineage}), lakegate="")
    batch = spark.read.csv(str(sandbox.root / landing / "day.csv"), "id INT", header=True)
    lake.publish(batch, "shop.items", "append", batch_id="friday", parameters={"batch_id": "not this"})
    assert sandbox.rows("lakegate_results", "DISTINCT table_name, batch_id", "kind = 'publish'") == [
        ("shop.items", "friday"),
        ("silver.orders", None),
    ]
    runs = json.loads(sandbox.cli("history", "--kind", "publish", "--format", "json").stdout)["runs"]
    assert [run["batch_id"] for run in runs] == ["friday", "monday"]

    page = client_of(stored, lakehouse=str(sandbox.root)).page("/tables/shop.items")
    assert [arrow.title.string for arrow in page.select(".arrow")] == [f"{landing} feeds shop.items: read"]
    assert (page.select(".remarks"), "0 differences" in sandbox.cli("trace", "shop.items").stdout) == ([], True)


def test_a_tables_version_rows_and_held_rows_follow_a_restore(tmp_path):
    client, table = client_of(Stored(tmp_path)), DeltaTable(tmp_path / "lake/Tables/silver/orders")

    def shown():
        found = facts(client.page("/tables/silver.orders"))
        return [found[name] for name in ("Delta version", "Rows", "Held")]

    assert shown() == ["2", "4", "1"]
    table.restore(0)
    assert shown() == ["3", "2", "2"], "the replayed row is held again"


@pytest.mark.slow
def test_the_command_in_the_manual_serves_the_pages(shop, tmp_path):
    assert "```sh\nlakegate serve --env prod\n```" in (CHECKOUT / "docs" / "dashboard.md").read_text("utf-8")
    shop.use(lakegate="environments: {prod: {locations: {default: {path: lake}}}}")
    shop.check()
    with lakegate_server(shop.save(governed=False), tmp_path / "server.log") as server:
        page = read(requests.get(server.url, headers={"Authorization": f"Bearer {TOKEN}"}))
        assert text(page.h1) == "12 of 12 tables passed"
        assert requests.get(f"{server.url}/health").json()["status"] == "ok"


@pytest.mark.slow
def test_the_wheel_has_every_template_and_asset(tmp_path):
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(command, cwd=CHECKOUT, check=True, capture_output=True)
    source = CHECKOUT / "jobs"
    wanted = {file.relative_to(source).as_posix() for file in source.glob("lakegate/server/dashboard/[st]*/*")}
    assert {Path(name).suffix for name in wanted} == {".html", ".css", ".js", ".svg"}
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert wanted <= set(wheel.namelist())
