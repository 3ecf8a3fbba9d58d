import pytest

from lakegate import UsageError
from lakegate.contracts import load_metadata
from lakegate.evidence.access import open_records
from lakegate.server.dashboard.queries.evidence import EvidenceQueries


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
