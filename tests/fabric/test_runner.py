"""From `deploy` to the evidence tables, with the deployed notebook's cells running on real Spark and Delta."""

import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyspark
import pytest
from arro3.core import Array, DataType, Table
from deltalake import DeltaTable, QueryBuilder, write_deltalake

from lakegate import ChecksFailed, LakegateError, UsageError, connect
from lakegate.contracts import Payload
from lakegate.fabric.job_spec import JobSpec
from lakegate.lake import Lake
from lakegate.runner import run_job
from tests.fabric.stand_in.kernel import Kernel, onelake_mount

ORDERS = {"silver.orders": {"columns": {"order_id": {"not_null": True}}}}


@pytest.fixture
def orders(project, tenant):
    """One of three orders has no id."""
    project.write("table_registry", tables=ORDERS)
    path = tenant.onelake.local(f"{tenant.silver.url}/Tables/orders")
    write_deltalake(path, Table.from_pydict({"order_id": Array([1, None, 3], DataType.int64())}))
    return path


@pytest.fixture
def fabric(project, tenant, orders, spark):
    tenant.jobs.default_work = Kernel(spark, tenant)
    return project


def evidence(tenant, table, columns):
    delta = DeltaTable(tenant.onelake.local(f"{tenant.quality.url}/Tables/{table}"))
    rows = QueryBuilder().register("t", delta).execute(f"SELECT {columns} FROM t").read_all()
    return sorted(tuple(row.values()) for row in rows.to_struct_array().to_pylist())


def results(tenant):
    return [json.loads(file.read_text()) for file in tenant.onelake.root.glob("*/Files/lakegate/results/*.json")]


def run_notebook(tenant, name="lakegate_runner", **parameters):
    return tenant.jobs.run_now(tenant.api.named("Notebook", name), **parameters)


def test_deploy_then_check_gives_the_report_and_the_evidence(fabric, tenant):
    assert fabric.run("deploy").exit_code == 0
    # The run is of this checkout's contracts, not of the deployed ones.
    fabric.write("table_registry", tables={"silver.orders": ORDERS["silver.orders"] | {"min_rows": 3}})

    result = fabric.check("--mode", "hard", "--full")

    [job] = tenant.jobs.all
    run_id = job.parameters["run_id"]
    assert result.exit_code == 1, result.stdout + result.stderr
    assert "1 of 3 rows" in result.stdout
    assert (job.status, type(job.error)) == ("Failed", ChecksFailed)
    assert evidence(tenant, "lakegate_runs", "run_id, status, trigger, environment") == [
        (run_id, "failed", "jobs-api", "prod")
    ]
    assert [each["parameters"]["full"] for each in results(tenant)] == ["True"]
    verdicts = dict(evidence(tenant, "lakegate_results", "check_name, status"))
    assert (verdicts["not_null:order_id"], verdicts["row_count"]) == ("failed", "passed")

    fabric.write("table_registry", tables=ORDERS)
    tenant.forget_requests()
    assert "Nothing was changed" in fabric.run("deploy").stdout
    assert tenant.writes() == []


@pytest.mark.slow
def test_other_commands_run_in_the_runner_and_print_as_they_do_locally(fabric, tenant):
    fabric.run("deploy")
    (fabric.folder / "table_registry.yml").rename(registry := fabric.folder.parent / "registry")
    assert "order_id" in fabric.run("profile", "silver.orders", "--fabric").stdout
    registry.rename(fabric.folder / "table_registry.yml")

    assert fabric.run("housekeep", "--fabric").stdout == "There is no evidence yet.\n"
    replayed = fabric.run("quarantine", "replay", "silver.orders", "--fabric", "--dry-run", "--format", "json")
    assert (replayed.exit_code, json.loads(replayed.stdout)["rows_in"]) == (0, 0)
    refused = fabric.run("quarantine", "purge", "silver.orders", "--fabric", "--reason", " ")
    assert (refused.exit_code, refused.stderr.splitlines()[-1]) == (
        2,
        "Error: A purge needs a reason, which is recorded with it.",
    )

    assert [job.status for job in tenant.jobs.all] == ["Completed", "Completed", "Completed", "Failed"]
    assert not tenant.onelake.local(f"{tenant.quality.url}/Tables/lakegate_runs").exists()

    url = f"{tenant.quality.url}/Files/lakegate/deployed/prod.json"
    tenant.onelake.put(
        url, json.dumps(json.loads(fabric.read(url)) | {"call": {"function": "Lake.housekeep"}}).encode()
    )
    assert "never from the deployed job spec" in str(run_notebook(tenant).error)


@pytest.mark.slow
def test_a_warehouse_is_checked_and_never_written(fabric, tenant, orders, spark):
    root = tenant.onelake.local(tenant.api.add_item(tenant.workspace, "Warehouse", "dw").url)
    shutil.copytree(orders, root / "Tables" / "dbo" / "Orders")
    files = set(root.rglob("*"))
    fabric.configure(locations={"silver": {"workspace": "Sales Prod", "warehouse": "dw"}})
    fabric.run("deploy")

    checks = fabric.checks()

    assert checks["silver.orders", "not_null:order_id"]["bad_rows"] == 1
    assert "`quarantine:`" in checks["silver.orders", "quarantine"]["message"]
    metadata = JobSpec.read(fabric, tenant.jobs.all[0].parameters["order_path"]).metadata(fabric)
    with pytest.raises(LakegateError, match="can only read"):
        connect(spark, metadata).publish(spark.range(1).toDF("order_id"), "silver.orders", "append")
    assert set(root.rglob("*")) == files


def test_with_no_parameters_the_runner_checks_the_deployed_contracts(fabric, tenant, orders):
    fabric.configure(schedule={"at": "06:00", "notebooks": "all"})
    fabric.add_check_notebooks(sums={"passed": True})
    fabric.write("execution_freshness", freshness_gating={"enabled": True})
    fabric.write("notebook_outputs", notebook_outputs={"load.Notebook": {"tables": ["silver.orders"]}})
    load = tenant.api.add_item(tenant.workspace, "Notebook", "load")
    tenant.jobs.add_past(load, "Completed", datetime.now(UTC) - timedelta(days=3))
    os.utime(orders / "_delta_log" / f"{0:020}.json", (0, (datetime.now(UTC) - timedelta(hours=60)).timestamp()))
    fabric.run("deploy")
    deployed_hash = Payload.from_folder(fabric.folder).hash
    old_result = f"{tenant.quality.url}/Files/lakegate/results/old.json"
    tenant.onelake.put(old_result, b"{}")
    os.utime(tenant.onelake.local(old_result), (0, 0))

    job = run_notebook(tenant)

    [result] = (each for each in results(tenant) if "passed" not in each)
    assert (job.status, job.exit_value) == ("Completed", "failed")
    assert "1 of 3 rows" in job.output
    assert evidence(tenant, "lakegate_runs", "run_id, payload_hash") == [(result["run_id"], deployed_hash)]
    verdicts = dict(evidence(tenant, "lakegate_results", "check_name, status"))
    assert (verdicts["execution_freshness"], verdicts["sums"]) == ("warned", "passed")


def test_the_notebook_for_use_by_hand_finds_the_deployed_contracts(fabric, tenant):
    fabric.run("deploy")
    assert "not_null:order_id" in str(run_notebook(tenant, "lakegate_by_hand").error)
    assert evidence(tenant, "lakegate_runs", "trigger, environment") == [("notebook", "prod")]


def test_with_debits_variables_names_are_sparks_and_5_mb_are_read_whole(fabric, tenant, orders, spark, monkeypatch):
    (fabric.folder / "lakegate.yml").unlink()
    registry = "tables: {stand_in_orders: {min_rows: 3}}"
    (fabric.folder / "table_registry.yml").write_text(f"# {'é' * 500}\n" * 5000 + registry, encoding="utf-8")
    monkeypatch.setenv("FABRIC_WORKSPACE_ID", tenant.workspace)
    monkeypatch.setenv("FABRIC_LAKEHOUSE_ID", tenant.quality.id)
    fabric.run("deploy")
    spark.sql(f"CREATE TABLE stand_in_orders USING delta LOCATION '{orders}'")
    try:
        assert fabric.checks()["stand_in_orders", "row_count"]["status"] == "passed"
    finally:
        spark.sql("DROP TABLE stand_in_orders")
    assert evidence(tenant, "lakegate_runs", "status") == [("passed",)]


def test_a_payload_newer_than_the_wheel_is_an_error_that_is_recorded(fabric, tenant):
    fabric.run("deploy")
    kernel = tenant.jobs.default_work

    def from_the_future(job):
        spec = json.loads(fabric.read(job.parameters["order_path"]))
        tenant.onelake.put(job.parameters["order_path"], json.dumps(spec | {"lakegate_version": "99.0"}).encode())
        kernel(job)

    tenant.jobs.default_work = from_the_future
    result = fabric.check()

    assert (result.exit_code, result.stdout, tenant.jobs.all[0].status) == (3, "", "Failed")
    assert "Run `lakegate deploy` to bring the wheel up to date" in result.stderr
    assert evidence(tenant, "lakegate_runs", "run_id, status") == [(tenant.jobs.all[0].parameters["run_id"], "error")]


def test_a_pull_requests_job_is_recorded_as_one_and_leaves_nothing_else(fabric, tenant, tmp_path):
    fabric.run("deploy")
    old_result = f"{tenant.quality.url}/Files/lakegate/results/old.json"
    tenant.onelake.put(old_result, b"{}")
    os.utime(tenant.onelake.local(old_result), (0, 0))
    sink = tmp_path / "sink.jsonl"
    fabric.configure(fabric={"keep_days": 1}, events={"sinks": {"own": {"file": str(sink)}}, "audit": "own"})
    (gate := tmp_path / "gate.json").write_text('{"affected": ["silver.orders"], "scope": ["silver.orders"]}')

    assert fabric.check("--from-gate", gate, "--mode", "hard").exit_code == 1

    assert set(evidence(tenant, "lakegate_results", "trigger")) == {("pull-request",)}
    assert str(sink).encode() not in fabric.read(tenant.jobs.all[0].parameters["order_path"])
    left = [file for name in ("lakegate_quarantine*", "*.json.gz") for file in tenant.onelake.root.rglob(name)]
    assert (left, sink.exists(), fabric.read(old_result)) == ([], False, b"{}")

    kernel = tenant.jobs.default_work

    def from_the_future(job):
        spec = json.loads(fabric.read(job.parameters["order_path"]))
        tenant.onelake.put(job.parameters["order_path"], json.dumps(spec | {"lakegate_version": "99.0"}).encode())
        kernel(job)

    tenant.jobs.default_work = from_the_future
    assert fabric.check("--from-gate", gate).exit_code == 3
    assert evidence(tenant, "lakegate_runs", "status, trigger") == [
        ("error", "pull-request"),
        ("failed", "pull-request"),
    ]


def test_when_the_checks_raise_the_failure_is_recorded_without_its_text(fabric, tenant, monkeypatch):
    fabric.run("deploy")
    monkeypatch.setattr(Lake, "check", lambda *_, **__: int("a cell's value"))

    job = run_notebook(tenant, run_id="nightly-1")

    [result], [(run_id, errors)] = results(tenant), evidence(tenant, "lakegate_runs", "run_id, errors")
    assert (job.status, result["run_id"], result["status"], run_id) == ("Failed", "nightly-1", "error", "nightly-1")
    assert "ValueError" in result["failure"]
    assert "cell's value" not in f"{result} {errors} {job.error} {job.output}"
    assert job.error.__suppress_context__


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({}, "no deployed contracts"),
        ({"payload_path": "/no/such/payload.json"}, "There is no contract payload at"),
        ({"payload_path": "x", "mode": "strict"}, "mode must be soft or hard"),
        ({"payload_path": "x", "scope": "sideways"}, "scope must be one of"),
    ],
)
def test_bad_parameters_are_explained_in_the_result_file(spark, tmp_path, parameters, words):
    with pytest.raises(LakegateError, match=words):
        run_job(spark, result_path=str(tmp_path / "result.json"), **parameters)
    assert words in json.loads((tmp_path / "result.json").read_text())["failure"]


def test_a_payload_needs_no_deployment(project, orders, spark, tmp_path):
    project.configure(locations={"silver": {"path": str(orders.parents[1])}}, evidence={"path": str(tmp_path)})
    (tmp_path / "payload.json").write_bytes(Payload.from_folder(project.folder).to_json())
    with pytest.raises(ChecksFailed, match="not_null:order_id"):
        run_job(spark, payload_path=str(tmp_path / "payload.json"), result_path=str(tmp_path / "out.json"), mode="HARD")
    assert json.loads((tmp_path / "out.json").read_text())["status"] == "failed"


def test_a_run_id_cannot_lead_out_of_the_results_folder(spark):
    with pytest.raises(UsageError, match="run_id names a file"):
        run_job(spark, run_id="../contracts/x")


@pytest.mark.spark
@pytest.mark.slow
def test_the_uploaded_wheel_runs_a_payload_under_spark_submit(project, tenant, orders, spark, tmp_path):
    project.run("deploy")
    environment = tenant.api.named("Environment", "lakegate").published
    [(name, wheel)] = environment.files.items()
    (tmp_path / name).write_bytes(wheel)
    (tmp_path / "main.py").write_text("import lakegate.runner\nprint(lakegate.__file__)\nlakegate.runner.main()")
    project.write("table_registry", tables={"silver.orders": {"min_rows": 3}, "silver.absent": {}})
    payload_path = f"{tenant.quality.url}/Files/other.json"
    tenant.onelake.put(payload_path, Payload.from_folder(project.folder).to_json())
    inherited = ("spark.sql.", "spark.databricks.", "spark.jars.", "spark.ui.")
    settings = {key: value for key, value in spark.sparkContext.getConf().getAll() if key.startswith(inherited)}
    settings |= {f"spark.hadoop.{key}": value for key, value in onelake_mount(tenant).items()}
    settings |= {"spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1", **environment.properties}
    command = [Path(pyspark.__file__).with_name("bin") / "spark-submit", "--py-files", name]
    command += [part for key, value in settings.items() for part in ("--conf", f"{key}={value}")]
    command += ["main.py", "--payload-path", payload_path, "--tables", "silver.orders", "--mode", "hard"]
    variables = os.environ | {"PYSPARK_PYTHON": sys.executable, "SPARK_HOME": str(Path(pyspark.__file__).parent)}

    submitted = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, check=False)

    assert submitted.returncode == 0, submitted.stdout + submitted.stderr[-2000:]
    assert f"{name}/lakegate/__init__.py" in submitted.stdout
    assert evidence(tenant, "lakegate_results", "table_name, check_name, status") == [
        ("silver.orders", "row_count", "passed")
    ]


def test_full_reaches_a_local_run_as_it_does_a_job(sandbox):
    sandbox.connect("{absent: {}}")
    reports = [sandbox.cli("check", "--format", "json", *options).stdout for options in ((), ("--full",))]
    assert [json.loads(report)["parameters"]["full"] for report in reports] == ["False", "True"]
