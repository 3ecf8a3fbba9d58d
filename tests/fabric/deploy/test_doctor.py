import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.fabric.project import PROD, REGISTRY
from tests.fabric.stand_in.model import api_error
from tests.fabric.stand_in.onelake import storage_error


def problems(project):
    result = project.run("doctor", "--format", "json")
    steps = json.loads(result.stdout)["steps"]
    assert result.exit_code == any(step["status"] == "failed" for step in steps)
    return {step["name"]: step["message"] for step in steps if step["status"] in ("failed", "warned")}


def test_before_a_deployment_it_says_to_deploy_and_after_it_all_is_well(project, tenant):
    project.configure(schedule={"at": "06:00"})
    found = problems(project)
    assert list(found) == ["environment", "notebook", "contracts", "schedule"]
    assert all("lakegate deploy" in message for message in found.values())

    project.run("deploy")
    result = project.run("doctor")
    assert result.exit_code == 0
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["passed"] * 10 + ["skipped"]
    assert not list(tenant.onelake.root.glob("*/Files/lakegate/payloads/*"))


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("AZURE_CLIENT_ID", "", "needs the variable AZURE_CLIENT_ID"),
        ("AZURE_CLIENT_SECRET", "wrong", "Invalid client secret"),
        ("FABRIC_API_BASE_URL", "http://127.0.0.1:9", "must end in /v1"),
        ("AZURE_AUTHORITY_HOST", "http://127.0.0.1:9", "must be an https URL"),
    ],
)
def test_a_setting_that_stops_sign_in_is_named(project, monkeypatch, variable, value, words):
    monkeypatch.setenv(variable, value)
    [(step, message)] = problems(project).items()
    assert step == "sign-in"
    assert words in message


def test_the_tenant_setting_for_service_principals_is_named(project, tenant):
    tenant.api.fail("GET", api_error(401, "Unauthorized"), times=99)
    assert "tenant setting" in problems(project)["workspace"]


def test_a_workspace_that_is_hidden_or_has_no_capacity(project, tenant):
    del tenant.api.workspaces[tenant.workspace]["capacityId"]
    assert "no Fabric capacity" in problems(project)["workspace"]
    del tenant.api.workspaces[tenant.workspace]
    assert "Contributor role" in problems(project)["workspace"]


@pytest.mark.parametrize(
    ("sink", "words"),
    [
        ({"teams": "env:TEAMS"}, "team needs env:TEAMS"),
        ({"webhook": {"url": "keyvault:vault/url", "token": "env:TOKEN"}}, "team needs env:TOKEN"),
        ({"file": "alerts.jsonl"}, "team is a local file"),
        ({"teams": "keyvault:vault/url"}, None),
    ],
)
def test_a_sink_that_a_job_in_fabric_cannot_reach(project, sink, words):
    project.configure(events={"sinks": {"unused": {"slack": "env:SLACK"}, "team": sink}, "routes": {"default": "team"}})
    found = problems(project).get("sinks")
    assert found.startswith(words) if words else found is None


def test_a_misspelt_lakehouse(project):
    project.configure(evidence={"workspace": "sales prod", "lakehouse": "lh_qualty"})
    assert problems(project) == {
        "lakehouse": "Workspace Sales Prod has no Lakehouse lh_qualty. Did you mean lh_quality?"
    }


def test_a_governed_table_that_no_location_takes(project):
    project.write("table_registry", tables=REGISTRY | {"gold.sales": {}})
    assert "no location called gold, for gold.sales" in problems(project)["tables"]


def test_a_viewer_can_neither_read_nor_write_onelake(project, tenant):
    tenant.onelake.fail("GET", storage_error(403, "Forbidden"))
    assert "Contributor role" in problems(project)["lakehouse"]
    tenant.onelake.fail("PUT", storage_error(403, "Forbidden"))
    assert "Contributor role" in problems(project)["onelake"]


def test_drift_since_the_deployment(project, tenant):
    project.configure(schedule={"at": "06:00"})
    project.run("deploy")
    environment, runner = tenant.api.named("Environment", "lakegate"), tenant.api.named("Notebook", "lakegate_runner")
    environment.published.files = {"lakegate-0.0.1-py3-none-any.whl": b"old"}
    runner.source = runner.source.replace(environment.id, tenant.workspace)
    next(iter(runner.schedules.values()))["enabled"] = False
    project.write("table_registry", tables=REGISTRY | {"silver.more": {}})

    found = problems(project)

    assert "has lakegate-0.0.1" in found["environment"]
    assert "not attached" in found["notebook"]
    assert "differ from those in" in found["contracts"]
    assert "off or different" in found["schedule"]


def test_a_table_in_a_schema_of_a_lakehouse_without_schemas(project, tenant):
    project.configure(locations={"default": PROD["locations"]["silver"]})
    assert "Tables/silver/daily in a lakehouse without schemas" in problems(project)["tables"]
    tenant.turn_on_schemas(tenant.silver)
    assert "tables" not in problems(project)
    project.configure(evidence=PROD["evidence"] | {"schema": "quality"})
    assert problems(project)["tables"] == "lh_quality has no schemas. Remove its `schema`."


@pytest.mark.parametrize(("key", "item_type"), [("warehouse", "Warehouse"), ("mirrored_database", "MirroredDatabase")])
def test_the_bad_rows_of_what_can_only_be_read_need_a_lakehouse(project, tenant, key, item_type):
    tenant.api.add_item(tenant.workspace, item_type, "dw")
    project.configure(locations={"silver": {"workspace": "Sales Prod", key: "dw"}})
    assert "Name one with `quarantine:`" in problems(project)["tables"]


def test_a_location_outside_onelake_is_left_to_spark(project):
    project.configure(locations={"silver": {"path": "abfss://data@storage.example/lake"}})
    assert "tables" not in problems(project)


def test_a_schedule_that_is_on_but_has_expired(project, tenant):
    project.configure(schedule={"at": "06:00"})
    project.run("deploy")
    runner, now = tenant.api.named("Notebook", "lakegate_runner"), datetime.now(UTC)
    tenant.jobs.add_past(runner, "Completed", now - timedelta(days=2), invoke_type="Scheduled")
    tenant.jobs.add_past(runner, "Completed", now)
    assert "90 days" in problems(project)["schedule"]
