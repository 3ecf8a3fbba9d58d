"""The JSON of the commands that need a repository, Fabric or an orchestrator, from real runs against the stand-ins."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from lakegate.demo.pull_request import AFTER, BEFORE, NOTEBOOK
from tests.fabric.fixtures import stand_in_for_fabric
from tests.fabric.project import PROD, Project
from tests.fabric.stand_in.entra import Certificate
from tests.fabric.stand_in.tenant import Tenant
from tests.orchestration.site import Site, binding, dag_run
from tests.orchestration.stand_ins import PASSWORD, Airflow
from tests.support import cli
from tests.support.example import enter_example

_JSON = ("--format", "json")


def printed_json(folder):
    folder.mkdir()
    with (
        pytest.MonkeyPatch.context() as monkeypatch,
        closing(Tenant(Certificate(folder), folder / "onelake")) as tenant,
    ):
        stand_in_for_fabric(tenant, monkeypatch)
        project = Project(tenant, folder / "deployed")
        results = {name: project.run(name, *_JSON) for name in ("deploy", "doctor")}
        results["poll"] = _poll(project, folder, monkeypatch)
        results |= _pull_request(folder / "example", monkeypatch)
    return {name: json.loads(result.stdout) for name, result in results.items()}


def _poll(project, folder, monkeypatch):
    """One load has succeeded, and its suite is checked in Fabric."""
    monkeypatch.delenv("LAKEGATE_DATABASE_URL", raising=False)
    monkeypatch.setenv("LAKEGATE_AIRFLOW_PASSWORD", PASSWORD)
    project.tenant.jobs.default_work = project.answer
    with closing(Site(folder)) as site, closing(Airflow()) as airflow:
        site.environment |= PROD
        site.configure(binding("airflow"), connections=airflow.connections)
        airflow.put(dag_run())
        return site.cli("poll", "--once", *_JSON)


def _pull_request(folder, monkeypatch):
    """It breaks the code and a contract, and leaves an edge out of the lineage, so every kind of finding shows."""
    enter_example(folder, monkeypatch)
    _edit(NOTEBOOK, BEFORE, AFTER)
    _edit("contracts/table_registry/silver.yml", "primary_key: [order_id]", "primary_key: [order_id, status]")
    _edit("contracts/table_lineage.yml", "[silver.orders]", "[]")
    return {name: cli.lakegate(*name.split(), *_JSON) for name in ("gate", "contract diff", "init")}


def _edit(file, old, new):
    text = Path(file).read_text("utf-8")
    assert old in text, file
    Path(file).write_text(text.replace(old, new), "utf-8")
