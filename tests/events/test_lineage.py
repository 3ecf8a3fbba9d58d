import json

import pytest
from jsonschema import ValidationError
from msgspec.structs import replace

from lakegate.contracts.datatypes import parse_type
from lakegate.events.lineage.datasets import DatasetLocation, Datasets
from lakegate.events.lineage.runs import lineage_end, lineage_start
from lakegate.results import Edge, ParentRun
from tests.events.openlineage import assert_valid
from tests.events.project import checked, published, settings_of, verdict, write_project

ONELAKE = "abfss://ws@onelake.dfs.fabric.microsoft.com"


@pytest.fixture
def metadata(tmp_path):
    return write_project(tmp_path, "{namespace: retail, repository: 'https://dev.azure.com/org/Data Team/_git/lake'}")


def events_of(metadata, activity, place=DatasetLocation()):  # noqa: B008
    settings, datasets = settings_of(metadata), Datasets("retail", metadata.contracts, lambda *_: place)
    return [
        json.loads(each.body)
        for each in (*lineage_start(activity, settings), *lineage_end(activity, settings, datasets))
    ]


@pytest.mark.parametrize(
    ("status", "end", "assertions"),
    [
        ("passed", "COMPLETE", [(True, "error")]),
        ("skipped", "COMPLETE", []),
        ("warned", "COMPLETE", [(False, "warn")]),
        ("waived", "COMPLETE", [(False, "warn")]),
        ("failed", "FAIL", [(False, "error")]),
        ("error", "FAIL", [(False, "error")]),
    ],
)
def test_each_verdict(metadata, status, end, assertions):
    check = verdict("row_count", status)
    for activity, side in (
        (checked(metadata, {"silver.orders": [check]}), "inputs"),
        (published(metadata, check), "outputs"),
    ):
        start, last = events_of(metadata, activity)
        found = last[side][0]["facets"].get("dataQualityAssertions", {}).get("assertions", [])
        assert (last["eventType"], [(each["success"], each["severity"]) for each in found]) == (end, assertions)
        assert_valid([start, last])


@pytest.mark.parametrize(("raised", "end"), [(OSError, "FAIL"), (KeyboardInterrupt, "ABORT")])
def test_a_run_that_raises_still_ends(metadata, raised, end):
    start, last = events_of(metadata, published(metadata, raised=raised))
    assert (last["eventType"], last["run"]["runId"]) == (end, start["run"]["runId"])
    assert raised.__name__ in last["run"]["facets"]["errorMessage"]["message"]
    assert_valid([start, last])


@pytest.mark.parametrize(
    ("path", "namespace", "name"),
    [
        (f"{ONELAKE}/lh.Lakehouse/Tables/silver/orders/", ONELAKE, "lh.Lakehouse/Tables/silver/orders"),
        ("abfs://c@a.dfs.core.windows.net/t", "abfss://c@a.dfs.core.windows.net", "t"),
        ("/lake/Tables/t", "file", "/lake/Tables/t"),
        ("file:/lake/Tables/t", "file", "/lake/Tables/t"),
        ("file:///lake/Tables/t", "file", "/lake/Tables/t"),
        (None, "retail", "silver.orders"),
    ],
)
def test_dataset_names(metadata, path, namespace, name):
    events = events_of(
        metadata, published(metadata), DatasetLocation(path, {"a": parse_type("array<struct<b:decimal(9,2)>>")})
    )
    [output] = events[1]["outputs"]
    assert (output["namespace"], output["name"]) == (namespace, name)
    if path:
        assert output["facets"]["schema"]["fields"][0]["fields"][0]["fields"][0]["type"] == "decimal(9,2)"
    assert_valid(events)


def test_a_declared_input_loses_its_password(metadata):
    activity = published(metadata)
    sources = ("postgres://me:secret@db/shop", "jdbc:sqlserver://db;password=secret", "https://api/x?sig=secret")
    activity.inputs = [Edge(source=source, how="declared") for source in sources]
    names = [each["name"] for each in events_of(metadata, activity)[1]["inputs"]]
    assert names == ["postgres://db/shop", "jdbc:sqlserver://db", "https://api/x"]


def test_ids_that_are_no_uuids_become_the_same_one_each_time(metadata):
    activity = published(metadata)
    parent = ParentRun(provider="airflow", pipeline="nightly", run_id="scheduled__2026-12-24")
    activity.run = replace(activity.run, run_id="my-run", parent=parent)
    start, end = events = events_of(metadata, activity)
    assert start["run"]["runId"] == end["run"]["runId"]
    assert start["run"]["facets"]["parent"] == end["run"]["facets"]["parent"]
    assert_valid(events)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda event: event["run"].update(runId="1"),
        lambda event: event.update(eventTime="2026-12-24"),
        lambda event: event["outputs"][0]["outputFacets"]["outputStatistics"].update(rowCount="1"),
        lambda event: event["outputs"][0]["outputFacets"]["outputStatistics"].update(rows=1),
        lambda event: event["run"]["facets"]["lakegate_run"]["totals"].pop("blocked"),
    ],
)
def test_the_schemas_can_fail(metadata, spoil):
    spoil(event := events_of(metadata, published(metadata))[1])
    with pytest.raises((ValidationError, AssertionError)):
        assert_valid([event])
