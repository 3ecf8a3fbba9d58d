"""Fuzzes webhooks, from a body's bytes to the rows in a SQLite store. It needs `pip install atheris`.

python tests/fuzzing/webhook_bodies.py -max_total_time=120 -len_control=0 -max_len=64 -rss_limit_mb=1024 -timeout=10
"""

import hmac
import json
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris
import sqlalchemy

with atheris.instrument_imports(include=["lakegate.orchestration"]):
    from lakegate.orchestration.errors import InvalidEvent, NotJson, Unauthenticated
    from lakegate.orchestration.providers import Credentials, provider_type
    from lakegate.orchestration.receiver import Receiver
    from lakegate.orchestration.store import Store

from lakegate.config.orchestration import Provider
from lakegate.contracts import Payload, load_metadata
from lakegate.fabric.client.secrets import Secrets

SECRET = "secret-of-the-fuzzer"
SETTINGS = """
orchestration:
  connections: {adf: {default: {subscription: s, resource_group: g, factory: f}}}
  suites: {orders: {}}
  bindings: [{provider: adf, pipeline: p, suite: orders}, {provider: airflow, pipeline: p, suite: orders}]
"""
TIME = "2026-03-01T10:00:00.1234567+01:00"
# Each body is one of these, changed. Random bytes would seldom get past the JSON parser.
EVENTS = [
    (Provider.ADF, {"pipelineName": "p", "runId": "a", "factoryName": "f", "env": "default"}),
    (Provider.ADF, {"pipelineName": "p", "runId": "a", "status": "Succeeded", "lastUpdated": TIME, "runStart": TIME}),
    (Provider.ADF, {"schemaId": "a", "data": {"essentials": {"monitorCondition": "Resolved"}}}),
    (Provider.AIRFLOW, {"dag_id": "p", "dag_run_id": "a", "state": "success", "start_date": TIME, "env": None}),
    (Provider.AIRFLOW, {"dag_id": "p", "dag_run_id": "a", "state": "failed", "queued_at": TIME, "end_date": TIME}),
]
VALUES = [
    *(None, True, -1, 1e308, float("nan"), 10**30, [], {}, "", " ", "\0", "\ud800", "\u0130" * 260, "x" * 261),
    *("0001-01-01T00:00:00+23:59", "0002-01-01T00:00:00Z", "1969-12-31T23:59:59", "9998-12-31T23:59:59-23:59"),
    *("9999-12-31T23:59:59.9999999Z", "2016-12-31T23:59:60Z", "Succeeded", "failed", "running"),
]


def changed(data):
    source = atheris.FuzzedDataProvider(data)
    provider, event = source.PickValueInList(EVENTS)
    for _ in range(source.ConsumeIntInRange(0, 3)):
        key = source.PickValueInList(list(event))
        old, at = str(event[key]), source.ConsumeIntInRange(0, 35)
        typed = old[:at] + source.ConsumeUnicode(source.ConsumeIntInRange(0, 4)) + old[at + 1 :]
        event = event | {key: source.PickValueInList(VALUES) if source.ConsumeBool() else typed}
    body = json.dumps(event).encode(source.PickValueInList(["utf-8", "utf-8-sig", "utf-16"]))
    start, length = source.ConsumeIntInRange(0, len(body)), source.ConsumeIntInRange(0, 8)
    return provider, body[:start] + source.ConsumeBytes(len(data)) + body[start + length :]


def check(receiver, store, data):
    provider, body = changed(data)
    stamp, noise = str(int(time.time())), data.decode("latin-1")
    signature = hmac.new(SECRET.encode(), f"{stamp}.".encode() + body, "sha256").hexdigest()
    proof = {"x-lakegate-token": SECRET, "x-lakegate-timestamp": stamp, "x-lakegate-signature": f"sha256={signature}"}
    try:
        receiver.receive(provider, body, proof | {"x-lakegate-token": noise, "x-lakegate-signature": noise}, {})
    except Unauthenticated:
        pass
    else:
        assert noise == SECRET
    try:
        outcome = receiver.receive(provider, body, proof, {})
    except (NotJson, InvalidEvent) as error:
        str(error).encode()  # As the answer and the log do, which fails on half a surrogate pair.
        return
    assert receiver.receive(provider, body, proof, {}).triggered == ()
    assert outcome.action != "recorded" or store.runs.recent(1)


def main(folder):
    # Waiting for the disk would take most of the time.
    sqlalchemy.event.listen(sqlalchemy.Engine, "connect", lambda sqlite, _: sqlite.execute("PRAGMA synchronous = OFF"))
    os.environ.update(LAKEGATE_ADF_SECRET=SECRET, LAKEGATE_AIRFLOW_SECRET=SECRET)
    settings = load_metadata(Payload(files={"table_registry.yml": "orders: {}", "lakegate.yml": SETTINGS})).settings
    store = Store(f"sqlite:///{folder / 'store.db'}", settings)
    credentials = Credentials(Secrets(), sign_in=sys.exit)  # Taking an event asks nothing of Azure.
    connections = settings.orchestration.connections.by_key()
    with atheris.instrument_imports(include=["lakegate.orchestration"]):
        provider_type(Provider.AIRFLOW)
        connected = {key: provider_type(key[0])(each, credentials) for key, each in connections.items()}
    receiver = Receiver(store, settings, credentials.secrets, connected, None)
    atheris.Setup(sys.argv, lambda data: check(receiver, store, data))
    atheris.Fuzz()


if __name__ == "__main__":
    with TemporaryDirectory(prefix="lakegate-fuzzing-") as folder:
        main(Path(folder))
