import os
import subprocess
import sys

import pytest
from deltalake import DeltaTable

from lakegate import UsageError
from lakegate.contracts import load_metadata
from lakegate.evidence.access import open_records
from lakegate.server.dashboard.queries.evidence import EvidenceQueries
from tests.evidence.test_store import lineage


def records_of(project):
    return open_records(load_metadata(project.folder), None, None)


def test_folders_are_listed_through_every_page_and_deltalake_gets_a_storage_token(project, tenant):
    for name in ("a/1", "b b/1", "c/1", "d/1", "e.txt"):
        tenant.onelake.put(f"{tenant.quality.url}/Tables/{name}", b"")
    records = records_of(project)
    folders, options = records.resolver.folders, records.reader.storage_options

    assert folders(f"{tenant.quality.url}/Tables/") == ["a", "b b", "c", "d"]
    assert folders(f"{tenant.quality.url}/Tables/missing") == []
    assert tenant.entra.accepts(options["bearer_token"], "https://storage.azure.com")
    assert options["endpoint"] == tenant.onelake.url
    with pytest.raises(UsageError, match="not in OneLake"):
        folders("abfss://data@storage.example/Tables")


def test_a_workspace_with_a_space_in_its_name_is_read_by_its_id(project, tenant):
    directory = records_of(project).resolver
    assert directory.evidence_root == tenant.quality.url
    assert directory.address("silver.orders").path == f"{tenant.silver.url}/Tables/orders"


def test_names_that_a_url_can_hold_are_not_looked_up(project, tenant):
    place = {"workspace": "Sales", "lakehouse": "lh_silver"}
    project.configure(locations={"silver": place}, evidence=place)
    assert records_of(project).resolver.evidence_root.endswith("/lh_silver.Lakehouse")
    assert tenant.api.requests == []


def test_the_dashboard_looks_names_up_once(project, tenant):
    queries = EvidenceQueries(load_metadata(project.folder), None, None)
    queries.snapshot()
    tenant.forget_requests()
    queries.snapshot()
    assert tenant.api.requests == []


@pytest.mark.parametrize("command", ["check", "housekeep"])
def test_what_needs_spark_says_how_to_reach_fabric(project, command):
    result = project.run(command)
    assert (result.exit_code, "Add --fabric" in result.stderr) == (2, True)


def test_deltalake_gets_the_blob_host_of_a_regional_endpoint(project, monkeypatch):
    monkeypatch.setenv("ONELAKE_DFS_BASE_URL", "https://westus-onelake.dfs.fabric.microsoft.com")
    assert records_of(project).reader.storage_options["endpoint"] == "https://westus-onelake.blob.fabric.microsoft.com"


APPEND = """
import sys
from lakegate.contracts import load_metadata
from lakegate.evidence.access import open_records
from tests.evidence.test_store import lineage

open_records(load_metadata(sys.argv[1]), None, None).append([lineage(3)])
"""


def test_an_append_works_once_the_log_has_commits_that_have_expired(project, tenant):
    root = tenant.onelake.local(tenant.quality.url)
    root.mkdir()
    for number in range(3):
        open_records(load_metadata(project.folder), None, root).append([lineage(number)])
    DeltaTable(table := root / "Tables" / "lakegate_lineage").create_checkpoint()
    for file in (table / "_delta_log").iterdir():
        os.utime(file, (0, 0))

    # deltalake can hold the interpreter's lock while it waits for a reply, so the server needs a process to itself.
    # The proxy keeps all the connections of the other process on loopback.
    proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), tenant.onelake.url)
    command = [sys.executable, "-c", APPEND, project.folder]
    appended = subprocess.run(command, env=os.environ | proxies, capture_output=True, text=True, timeout=60)

    assert (appended.returncode, DeltaTable(table).version()) == (0, 3), appended.stderr
