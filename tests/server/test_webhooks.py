import json
from urllib.parse import quote

import pytest
from fastapi.testclient import TestClient

from lakegate.server.app import create_app
from lakegate.server.webhooks import EVENTS, MAX_BODY_BYTES
from tests.fabric.fixtures import certificate, tenant
from tests.fabric.stand_in.server import Response, Server
from tests.orchestration.fixtures import site
from tests.orchestration.site import ADF_SECRET, AIRFLOW_SECRET, ago, binding, dag_run, proof, signed
from tests.orchestration.stand_ins import FACTORY

__all__ = ["certificate", "site", "tenant"]
ADF_RUN = {"pipelineName": "load_orders", "runId": "a", "status": "Succeeded"}


def serve(site, **keys):
    watcher = site.configure(binding("adf"), binding("airflow"), **keys).watcher()
    app = create_app(site.metadata, watcher.store, env="prod", watcher=watcher, log=site.log.append)
    return TestClient(app, base_url="http://127.0.0.1")


def encoded(event):
    return event if isinstance(event, bytes) else json.dumps(event).encode()


def post(client, provider, event, headers=None, query=""):
    body = encoded(event)
    headers = proof(provider, body) if headers is None else headers
    return client.post(f"{EVENTS}/{provider}{query}", content=body, headers=headers)


def test_a_success_is_answered_with_what_it_triggered(site):
    client = serve(site)
    first, again = (post(client, "airflow", dag_run()).json() for _ in range(2))
    assert first == {"format": 1, "action": "recorded", "env": "prod", "triggered": ["orders"]}
    assert again == first | {"triggered": []}
    assert post(client, "adf", b"\xef\xbb\xbf" + encoded(ADF_RUN)).json() == first
    for token in (quote(ADF_SECRET, safe=""), ADF_SECRET):
        assert post(client, "adf", ADF_RUN, {}, f"?token={token}").json() == again


def test_an_alert_names_no_run_and_asks_for_a_poll(site):
    client = serve(site, connections={"adf": {"prod": FACTORY}})
    common, older = {"schemaId": "azureMonitorCommonAlertSchema"}, {"schemaId": "AzureMonitorMetricAlert"}
    for alert, action in (
        (common | {"data": {"essentials": {"monitorCondition": "Resolved"}}}, "ignored"),
        (older | {"data": {"status": "Deactivated"}}, "ignored"),
        (common | {"data": {"essentials": {"monitorCondition": "Fired"}, "alertContext": None}}, "polling"),
        (older | {"data": {"status": "Activated"}}, "polling"),
    ):
        assert post(client, "adf", alert).json()["action"] == action
        assert (action == "polling") == (site.store.polls.all()[0].watermark is not None)
    assert site.runs() == {}


def test_a_sender_that_is_not_authenticated_gets_401_and_nothing_is_stored(site, monkeypatch):
    client, body = serve(site), encoded(dag_run())
    attempts = [
        ("adf", ADF_RUN, {}),
        ("adf", b"not even JSON", {}),
        ("adf", ADF_RUN, {"x-lakegate-token": ADF_SECRET[:-1]}),
        ("adf", ADF_RUN, {"x-lakegate-token": AIRFLOW_SECRET}),
        ("adf", ADF_RUN, {"x-lakegate-token": b"\xe9\xff"}),
        ("adf", ADF_RUN, {}, "?token="),
        ("adf", ADF_RUN, {}, "?token=%FF%00"),
        ("airflow", body, {}),
        ("airflow", body, {"x-lakegate-token": AIRFLOW_SECRET}, f"?token={AIRFLOW_SECRET}"),
        ("airflow", body, signed(body, "another secret")),
        ("airflow", body, signed(body + b" ")),
        ("airflow", body, signed(body, age=400)),
        ("airflow", body, signed(body, age=-400)),
        ("airflow", body, signed(body, age=400) | {"x-lakegate-timestamp": signed(body)["x-lakegate-timestamp"]}),
        ("airflow", body, signed(body) | {"x-lakegate-timestamp": "nan"}),
        ("airflow", body, signed(body) | {"x-lakegate-signature": b"\xff"}),
        ("fabric", ADF_RUN, {"x-lakegate-token": ADF_SECRET}),
    ]
    assert [post(client, *attempt).status_code for attempt in attempts] == [401] * len(attempts)
    monkeypatch.setenv("LAKEGATE_ADF_SECRET", " ")
    monkeypatch.delenv("LAKEGATE_AIRFLOW_SECRET")
    with_no_secret = [("adf", ADF_RUN, {}), ("adf", ADF_RUN, {}, "?token=+"), ("airflow", body, signed(body, ""))]
    assert [post(client, *attempt).status_code for attempt in with_no_secret] == [401] * 3
    assert site.runs() == {}


def test_a_malformed_body_gets_400_or_422_and_nothing_is_stored(site):
    client = serve(site, connections={"adf": {"prod": FACTORY}})
    not_json = (b"", b"{", b"\xff\xfe\x00", b"run=1", b"[" * 500_000, b"9" * 5000)
    not_events = (b"null", b"[]", b"{}", b'"\\ud800"', b'{"\\ud800": 1}')
    names = ("", " ", "a\0b", "a\nb", "\ud800", "x" * 261, 7, None)
    times = ("yesterday", 1, "\ud800", "2026-02-30T00:00:00Z", ago(-2 * 24 * 60).isoformat())
    cases = [
        *((provider, body, 400) for provider in ("adf", "airflow") for body in not_json),
        *((provider, body, 422) for provider in ("adf", "airflow") for body in not_events),
        *(("adf", ADF_RUN | {key: name}, 422) for key in ("pipelineName", "runId") for name in names),
        *(("airflow", dag_run() | {key: name}, 422) for key in ("dag_id", "dag_run_id") for name in names),
        *(("adf", ADF_RUN | {"lastUpdated": time}, 422) for time in times),
        *(("airflow", dag_run() | {"start_date": time}, 422) for time in times),
        ("adf", ADF_RUN | {"factoryName": "adf-dev"}, 422),
        *(("adf", ADF_RUN | {"env": env}, 422) for env in ("a\0b", "prd")),
        ("airflow", dag_run(start=None, end=None), 422),
        ("airflow", dag_run(start=None) | {"end_date": "0001-01-01T00:00:00+14:00"}, 422),
        ("dagster", ADF_RUN, 404),
    ]
    assert [case for case in cases if post(client, *case[:2]).status_code != case[2]] == []
    assert site.runs() == {}


def test_an_oversized_body_gets_413_whether_or_not_it_gives_its_length(site):
    client = serve(site)
    largest = encoded(ADF_RUN).ljust(MAX_BODY_BYTES)
    chunked = client.post(f"{EVENTS}/adf", content=iter([largest, b" "]), headers=proof("adf", b""))
    assert (chunked.status_code, post(client, "adf", largest + b" ").status_code, site.runs()) == (413, 413, {})
    assert post(client, "adf", largest).status_code == 200


def test_a_store_that_is_down_gets_503_until_it_is_back(site, monkeypatch):
    monkeypatch.setenv("LAKEGATE_DATABASE_URL", f"sqlite:///{site.folder}/mounted/store.db")
    client = serve(site)
    assert (post(client, "adf", ADF_RUN).status_code, client.get("/health").status_code) == (503, 503)
    assert "The store cannot be used" in site.log[0]
    (site.folder / "mounted").mkdir()
    assert (post(client, "adf", ADF_RUN).status_code, client.get("/health").json()["status"]) == (200, "ok")


def test_two_secrets_are_valid_while_one_replaces_the_other(site, monkeypatch):
    client, body = serve(site), encoded(dag_run())
    monkeypatch.setenv("LAKEGATE_AIRFLOW_SECRET", "the new one\n")
    monkeypatch.setenv("LAKEGATE_AIRFLOW_SECRET_PREVIOUS", "the old one")

    def answers():
        return [post(client, "airflow", body, signed(body, f"the {age} one")).status_code for age in ("new", "old")]

    assert answers() == [200, 200]
    monkeypatch.delenv("LAKEGATE_AIRFLOW_SECRET_PREVIOUS")
    assert answers() == [200, 401]


@pytest.fixture
def vault(monkeypatch):
    vault = Server()
    vault.routes = (("GET /secrets/(new|old)", lambda _, name: Response(body={"value": f"{name}-secret"})),)
    monkeypatch.setenv("KEY_VAULT_BASE_URL", vault.url)
    yield vault
    vault.close()


def test_secrets_come_from_key_vault_and_a_vault_that_is_down_is_a_server_error(site, vault):
    client = serve(site, webhook_secrets={"adf": ["keyvault:data/new", "keyvault:data/old"]})

    def answer(token):
        return post(client, "adf", ADF_RUN, {"x-lakegate-token": token}).status_code

    vault.fail("", Response(403), times=2)
    assert [answer(token) for token in ("new-secret", "new-secret", "old-secret", ADF_SECRET)] == [503, 200, 200, 401]
