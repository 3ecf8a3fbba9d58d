"""Where a run goes: flags, then the pull request's description, then lakegate.yml, then DEBIT's variables."""

import json
from types import SimpleNamespace

import pytest

from lakegate.fabric.job_spec import JobSpec
from lakegate.fabric.jobs.stored_tables import resolver_of
from tests.fabric.project import PROD


@pytest.fixture
def branches(deployed, tenant, monkeypatch):
    """Two allowed workspaces that were branched from production."""

    def branch(name):
        workspace = tenant.api.add_workspace(name)
        items = [("Lakehouse", "lh_silver"), ("Lakehouse", "lh_quality"), ("Notebook", "lakegate_runner")]
        silver, quality, _ = (tenant.api.add_item(workspace, *item).id for item in items)
        return SimpleNamespace(id=workspace, silver=silver, quality=quality)

    one, two = branch("one"), branch("two")
    for variable in ("ALLOWED_NOTEBOOK_WORKSPACE_IDS", "ALLOWED_LAKEHOUSE_WORKSPACE_IDS"):
        monkeypatch.setenv(variable, f"{one.id.upper()}, {two.id}")
    return one, two


def described(project, **overrides):
    report = project.folder.parent / "gate.json"
    report.write_text(json.dumps({"affected": ["silver.orders"], "scope": ["silver.orders"], "overrides": overrides}))
    return "--from-gate", report


def where(project, *arguments):
    """The notebook's workspace, the lakehouses that tables are read from, and the one that gets the evidence."""
    result = project.check(*arguments)
    assert result.exit_code == 0, result.stderr
    environment = project.orders[-1].environment
    read_from = [location.lakehouse for location in environment.locations.values()]
    return project.tenant.jobs.all[-1].item.workspace_id, read_from, environment.evidence.lakehouse


def test_flags_override_the_description_which_overrides_the_settings(deployed, tenant, branches):
    one, two = branches
    description = described(deployed, notebook_workspace_id=one.id, lakehouse_workspace_id=one.id)
    assert where(deployed) == (tenant.workspace, [tenant.silver.id], tenant.quality.id)
    assert where(deployed, *description) == (one.id, [one.silver], one.quality)
    assert where(deployed, *description, "--lakehouse-workspace-id", two.id) == (one.id, [two.silver], two.quality)
    assert where(deployed, *description, "--lakehouse-id", one.silver) == (one.id, [one.silver], one.silver)


def test_the_description_can_be_switched_off(deployed, tenant, branches, monkeypatch):
    monkeypatch.setenv("ENABLE_PR_RUNTIME_OVERRIDES", "False")
    assert where(deployed, *described(deployed, notebook_workspace_id=branches[0].id))[0] == tenant.workspace


@pytest.mark.parametrize("key", ["notebook_workspace_id", "lakehouse_workspace_id"])
@pytest.mark.parametrize("as_flag", [True, False])
def test_a_workspace_outside_the_allow_list_is_refused(deployed, tenant, branches, monkeypatch, key, as_flag):
    one, two = branches
    monkeypatch.setenv(f"ALLOWED_{key.upper()}S", two.id)
    result = deployed.check(
        *((f"--{key.replace('_', '-')}", one.id) if as_flag else described(deployed, **{key: one.id}))
    )
    assert (result.exit_code, tenant.api.requests) == (2, [])
    assert f"not in ALLOWED_{key.upper()}S" in result.stderr


def test_a_lakehouse_id_does_not_lead_into_another_workspace(deployed, tenant, branches):
    result = deployed.check("--lakehouse-id", branches[0].silver)
    assert (result.exit_code, tenant.jobs.all) == (3, [])
    assert "Sales Prod has no Lakehouse" in result.stderr


def test_an_override_must_be_an_id(deployed):
    assert "--lakehouse-id must be an id" in deployed.check("--lakehouse-id", "../other").stderr


def test_debits_variables_serve_where_no_environment_is_in_fabric(deployed, tenant, branches, monkeypatch):
    one, _ = branches
    deployed.write("lakegate", environments={"local": {"locations": {"default": {"path": ".lake"}}}})
    assert "set FABRIC_WORKSPACE_ID and FABRIC_LAKEHOUSE_ID" in deployed.check().stderr
    assert "folders on this machine" in deployed.check("--env", "local").stderr

    monkeypatch.setenv("FABRIC_WORKSPACE_ID", tenant.workspace)
    monkeypatch.setenv("FABRIC_LAKEHOUSE_WORKSPACE_ID", one.id)
    monkeypatch.setenv("FABRIC_LAKEHOUSE_ID", one.silver)
    assert where(deployed) == (tenant.workspace, [], one.silver)

    deployed.write("lakegate", environments={"prod": PROD})
    assert where(deployed) == (tenant.workspace, [tenant.silver.id], tenant.quality.id)


def test_a_name_means_the_same_table_after_a_deployment_has_put_ids_in(project, tenant, connection):
    project.configure(locations={"default": PROD["locations"]["silver"]})
    tenant.onelake.put(f"{tenant.silver.url}/Tables/orders/_delta_log/0.json", b"")
    project.run("deploy")
    spec = JobSpec.read(project, f"{tenant.quality.url}/Files/lakegate/deployed/prod.json")
    resolver = resolver_of(connection.onelake, spec.metadata(project), spec.environment)
    for table in ("orders", "new"):
        assert resolver.address(f"lh_silver.{table}", to_write=True).path == f"{tenant.silver.url}/Tables/{table}"
