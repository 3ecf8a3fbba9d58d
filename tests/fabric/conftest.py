import pytest

from tests.fabric.fixtures import certificate, connection, tenant
from tests.fabric.project import Project

__all__ = ["certificate", "connection", "tenant"]


@pytest.fixture
def project(tenant, tmp_path):
    return Project(tenant, tmp_path / "contracts")


@pytest.fixture
def deployed(project):
    """As far as the client can tell: the runner is there, and its job reports that every table passed."""
    project.tenant.api.add_item(project.tenant.workspace, "Notebook", "lakegate_runner")
    project.tenant.jobs.work["lakegate_runner"] = project.answer
    return project
