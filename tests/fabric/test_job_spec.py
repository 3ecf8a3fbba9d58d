"""A job spec stays readable across versions. A wheel that is older than its job spec says so, and checks nothing."""

import inspect
import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from lakegate import Lake, LakegateError, __version__
from lakegate.checks.request import CheckOptions
from lakegate.contracts import Payload
from lakegate.fabric.job_spec import JobSpec
from lakegate.results import ParentRun

PAYLOAD = Payload(files={"table_registry.yml": "tables: {a.b: {min_rows: 1}}"})


def load(spec=None, payload=None):
    documents = {
        "spec": json.loads(JobSpec(payload_path="payload").to_json()) | (spec or {}),
        "payload": json.loads(PAYLOAD.to_json()) | (payload or {}),
    }
    files = SimpleNamespace(read=lambda url: json.dumps(documents[url]).encode())
    return JobSpec.read(files, "spec").metadata(files)


@pytest.mark.parametrize("version", ["0.0.1", __version__, f"{__version__}99"])
def test_an_older_client_or_a_newer_patch_is_served(version):
    assert list(load({"lakegate_version": version}).contracts) == ["a.b"]


@pytest.mark.parametrize(
    "newer",
    [
        {"spec": {"lakegate_version": "99.0.0"}},
        {"spec": {"sample_rows": 10}},
        {"payload": {"format": 2}},
        {"payload": {"files": {"table_registry.yml": "tables: {a.b: {rule_of_the_future: 1}}"}}},
    ],
)
def test_anything_newer_asks_for_a_deployment(newer):
    with pytest.raises(LakegateError, match="Run `lakegate deploy`"):
        load(**newer)


def test_contracts_that_were_changed_in_place_are_refused():
    with pytest.raises(LakegateError, match="not the ones that were put there"):
        load({"payload_hash": PAYLOAD.hash}, {"files": {"table_registry.yml": "tables: {a.b: {}}"}})


STORED_BY_0_1_0 = b"""{"lakegate_version":"0.1.0","payload_path":"payload","payload_hash":"abc","env":"prod",
"environment":null,"trigger":"jobs-api","parent":{"provider":"adf","pipeline":"nightly","run_id":"p1"},
"tables":["a.b"],"scope":"downstream","mode":"hard","now":"2026-01-02T00:00:00Z","full":true,"quarantine":false,
"also":{},"execution_freshness":true,"notebooks":"all"}"""


def stored_spec():
    return JobSpec.read(SimpleNamespace(read=lambda url: STORED_BY_0_1_0), "spec")


def test_a_stored_spec_is_read_and_written_with_the_same_fields():
    assert json.loads(stored_spec().to_json()) == json.loads(STORED_BY_0_1_0)


def test_every_option_of_a_spec_reaches_the_check():
    assert stored_spec().run_on(SimpleNamespace(check=dict), {"payload_path": "payload"}, run_id="r") == {
        "tables": ("a.b",),
        "scope": "downstream",
        "now": datetime(2026, 1, 2, tzinfo=UTC),
        "full": True,
        "quarantine": False,
        "trigger": "jobs-api",
        "parent": ParentRun(provider="adf", pipeline="nightly", run_id="p1"),
        "parameters": {"payload_path": "payload", "mode": "hard"},
        "run_id": "r",
    }


def test_the_options_have_the_defaults_of_lake_check():
    passed = CheckOptions().run_on(SimpleNamespace(check=dict))
    del passed["parameters"]
    assert passed == {name: inspect.signature(Lake.check).parameters[name].default for name in passed}
