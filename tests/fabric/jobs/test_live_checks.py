"""Execution freshness and the team's check notebooks, through `check --fabric`."""

import json
import os
from datetime import UTC, datetime, timedelta

import pytest

from lakegate.lakehouse.commits import commit_file
from tests.fabric.stand_in.jobs import START
from tests.fabric.stand_in.model import api_error

NOW = datetime(2027, 1, 10, 12, tzinfo=UTC)


@pytest.fixture
def graph(deployed, tenant):
    """A notebook writes the orders, and a pipeline makes the daily totals from them."""
    deployed.write("table_lineage", lineage={"silver.orders": {"downstream": ["silver.daily"]}, "silver.daily": {}})
    deployed.write(
        "notebook_outputs", notebook_outputs={"a.Notebook": {"display_name": "load", "tables": ["silver.orders"]}}
    )
    deployed.write("pipeline_outputs", pipeline_outputs={"nightly.DataPipeline": {"tables": ["silver.daily"]}})
    return deployed


def freshness(project, hours_ago, *arguments, **gating):
    tenant = project.tenant
    project.write("execution_freshness", freshness_gating={"enabled": True, **gating})
    for item_type, name, hours in zip(("Notebook", "DataPipeline"), ("load", "nightly"), hours_ago, strict=True):
        item = tenant.api.add_item(tenant.workspace, item_type, name)
        tenant.jobs.add_past(item, "Failed", NOW)
        for age in (hours + 500, hours, hours + 100) if hours is not None else ():
            tenant.jobs.add_past(item, "Completed", NOW - timedelta(hours=age))
    checks = project.checks("--now", NOW.isoformat(), *arguments)
    found = (checks.get((table, "execution_freshness")) for table in ("silver.orders", "silver.daily"))
    return [check and f"{check['status']} {check['found']}" for check in found]


@pytest.mark.parametrize(
    ("hours_ago", "gating", "expected"),
    [
        ((3, 2), {}, ["passed fresh", "passed fresh"]),
        ((2, 2.5), {}, ["passed fresh", "passed fresh"]),
        ((2, 2.6), {}, ["passed fresh", "warned stale"]),
        ((2, 2.6), {"tolerance_minutes": 60}, ["passed fresh", "passed fresh"]),
        ((48.1, 48), {"mode": "hard"}, ["failed stale", "passed fresh"]),
        ((None, 1), {"mode": "hard"}, ["failed no_record", "passed fresh"]),
        ((1, 5), {"exempt_tables": ["silver.orders"]}, ["skipped exempt", "passed fresh"]),
        ((None, None), {"mode": "skip"}, [None, None]),
        ((None, None), {"enabled": False}, [None, None]),
    ],
)
def test_execution_freshness(graph, hours_ago, gating, expected):
    assert freshness(graph, hours_ago, **gating) == expected


@pytest.mark.parametrize(
    ("job_type", "status"),
    [("PipelineRunNotebook", "passed"), ("RunNotebookInteractive", "warned"), ("SparkSecurityControl", "warned")],
)
def test_only_a_run_of_the_notebook_is_a_load(graph, tenant, job_type, status):
    graph.write("execution_freshness", freshness_gating={"enabled": True})
    load = tenant.api.add_item(tenant.workspace, "Notebook", "load")
    tenant.jobs.add_past(load, "Completed", NOW - timedelta(days=9))
    tenant.jobs.add_past(load, "Completed", NOW, job_type=job_type)
    assert graph.checks("--now", NOW.isoformat())["silver.orders", "execution_freshness"]["status"] == status


@pytest.mark.parametrize(
    ("job", "hours_since_write", "expected"),
    [
        (None, 1, "passed fresh"),
        (None, 60, "warned stale"),
        (None, None, "warned no_record"),
        (("Completed", 300), 1, "passed fresh"),
        (("Failed", 2), 1, "warned no_record"),
    ],
)
def test_a_notebook_that_another_runs_goes_by_its_tables_last_write(graph, tenant, job, hours_since_write, expected):
    graph.write("execution_freshness", freshness_gating={"enabled": True})
    load = tenant.api.add_item(tenant.workspace, "Notebook", "load")
    if job:
        tenant.jobs.add_past(load, job[0], NOW - timedelta(hours=job[1]))
    for version, hours in enumerate([hours_since_write, 0] if hours_since_write else []):
        url = f"{tenant.silver.url}/Tables/orders/{commit_file(version)}"
        tenant.onelake.put(url, json.dumps({"add": {"path": "a", "dataChange": not version}}).encode())
        os.utime(tenant.onelake.local(url), ((NOW - timedelta(hours=hours)).timestamp(),) * 2)
    check = graph.checks("--now", NOW.isoformat())["silver.orders", "execution_freshness"]
    assert f"{check['status']} {check['found']}" == expected


def test_a_parent_outside_the_scope_is_not_compared(graph):
    assert freshness(graph, (1, 5), "silver.daily") == [None, "passed fresh"]


def test_a_contracts_own_limit_overrides_the_default(graph):
    graph.write("table_registry", tables={"silver.orders": {"execution_freshness_hours": 2}, "silver.daily": {}})
    assert freshness(graph, (3, 3)) == ["warned stale", "passed fresh"]


def test_history_that_cannot_be_read_is_no_verdict_even_in_soft_mode(graph, tenant):
    tenant.api.fail("GET .*/jobs/instances$", api_error(403, "InsufficientPrivileges"))
    assert freshness(graph, (2, 1)) == ["passed fresh", "error None"]


def verdicts(project, *arguments):
    return {key: check["status"] for key, check in project.checks(*arguments).items() if check["kind"] == "notebook"}


def test_check_notebooks_run_in_parallel_and_each_gets_its_verdict(deployed, tenant):
    deployed.add_check_notebooks(
        good={"passed": True, "checks": [{"name": "sums", "status": "passed", "message": "Equal."}]},
        bad={"passed": False, "checks": [{"name": "sums", "status": "failed"}, {"name": "tax", "status": "skipped"}]},
        bare={"passed": True},
        denies={"passed": False, "checks": [{"name": "sums", "status": "passed"}]},
        foreign={"passed": True, "run_id": "another"},
        garbled={"passed": "yes"},
        silent=lambda job: None,
        crashes_late=lambda job: (tenant.jobs.work["bare"](job), job.end("Failed")),
        cancelled=lambda job: job.end("Cancelled"),
    )

    assert {name: status for (_, name), status in verdicts(deployed, "--mode", "hard").items()} == {
        "good:sums": "passed",
        "bad:sums": "failed",
        "bad:tax": "skipped",
        "bare": "passed",
        "denies:sums": "passed",
        "denies": "failed",
        "foreign": "failed",
        "garbled": "failed",
        "silent": "failed",
        "crashes_late": "error",
        "cancelled": "error",
    }
    *notebooks, _ = tenant.jobs.all
    assert {job.due for job in notebooks} == {tenant.jobs.seconds}, "all were started before any was waited for"
    assert {job.parameters["mode"] for job in notebooks} == {"hard"}


def test_a_slow_or_missing_notebook_leaves_the_others_their_verdicts(deployed, tenant):
    slow, by_id, missing = deployed.add_check_notebooks(slow={"passed": True}, by_id={"passed": True}, missing={})
    slow["timeout_sec"] = 30
    by_id |= {"notebook_name": "renamed", "notebook_id": tenant.api.named("Notebook", "by_id").id, "tables": []}
    missing["notebook_name"] = "deleted"
    deployed.write("advanced_checks", advanced_checks=[slow, by_id, missing])

    assert verdicts(deployed, "--notebooks", "all") == {
        ("silver.orders", "slow"): "error",
        ("notebook:by_id", "by_id"): "passed",
        ("silver.orders", "missing"): "error",
    }
    assert tenant.jobs.all[0].status == "Cancelled"


@pytest.mark.parametrize(
    ("arguments", "runs"),
    [
        ((), True),
        (("silver.orders",), True),
        (("silver.daily", "--scope", "upstream"), False),
        (("silver.daily", "--notebooks", "all"), True),
        (("--notebooks", "none"), False),
    ],
)
def test_which_notebooks_run(graph, tenant, arguments, runs):
    on, off = graph.add_check_notebooks(on={"passed": True}, off={"passed": True})
    graph.write("advanced_checks", advanced_checks=[on, off | {"enabled": False}])
    assert verdicts(graph, *arguments) == ({("silver.orders", "on"): "passed"} if runs else {})
    assert len(tenant.api.seen(START)) == 1 + runs
