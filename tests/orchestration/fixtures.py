import os

import pytest

from tests.orchestration.site import SECRETS, Site
from tests.orchestration.stand_ins import PASSWORD, Airflow, DataFactory


@pytest.fixture
def site(tenant, tmp_path, monkeypatch):
    """With `tenant`, so that whatever signs in does so on loopback."""
    for name in [name for name in os.environ if name.startswith("LAKEGATE_") and "_TEST_" not in name]:
        monkeypatch.delenv(name)
    for name in ("GITHUB_ACTIONS", "TF_BUILD", "GITLAB_CI"):
        monkeypatch.delenv(name, raising=False)
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)
    site = Site(tmp_path)
    yield site
    site.close()


@pytest.fixture
def adf(site, tenant, monkeypatch):
    server = DataFactory(tenant.entra)
    monkeypatch.setenv("AZURE_MANAGEMENT_BASE_URL", server.url)
    yield server
    server.close()
    assert server.violations == []


@pytest.fixture
def airflow(site, monkeypatch):
    server = Airflow()
    monkeypatch.setenv("LAKEGATE_AIRFLOW_PASSWORD", PASSWORD)
    yield server
    server.close()
    assert server.violations == []
