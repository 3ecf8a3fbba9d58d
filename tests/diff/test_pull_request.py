"""From a pull request to its comment: the workflow's own commands, with Fabric and GitHub stood in for."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from lakegate.gate.git import run_git
from tests.fabric.fixtures import certificate, tenant
from tests.fabric.stand_in.kernel import Kernel
from tests.fabric.test_runner import evidence
from tests.gate.stand_in import github_variables, serving
from tests.gate.test_templates import scripts
from tests.support import cli
from tests.support.example import enter_example

__all__ = ["certificate", "tenant"]

NOTEBOOK = Path("notebooks/silver_orders.Notebook/notebook-content.py")


def commit():
    run_git(Path.cwd(), "-c", "user.name=Tests", "-c", "user.email=tests@example.com", "commit", "--all", "--message=x")


@pytest.mark.slow
def test_the_comment_has_the_diff_beside_the_gates_finding(spark, tenant, tmp_path, monkeypatch):
    def lakehouse(name):
        return {"workspace": "Sales Prod", "lakehouse": name}

    enter_example(tmp_path / "repository", monkeypatch)
    environments = {
        env: {"locations": {"silver": lakehouse(name)}, "evidence": lakehouse(name)}
        for env, name in (("prod", "lh_silver"), ("dev", "lh_quality"))
    }
    Path("contracts/lakegate.yml").write_text(json.dumps({"environments": environments}))
    commit()
    run_git(Path.cwd(), "update-ref", "refs/remotes/origin/release/1", "main")
    for item, factor in ((tenant.silver, 1), (tenant.quality, 100)):
        rows = spark.range(10, numPartitions=1).selectExpr("id AS order_id", f"(id + 4321) * {factor} AS amount")
        rows.write.format("delta").save(str(tenant.onelake.local(f"{item.url}/Tables/orders")))
    NOTEBOOK.write_text(
        NOTEBOOK.read_text().replace(
            'functions.col("amount").cast("decimal(12,2)")',
            '(functions.col("amount") * 100).cast("decimal(12,2)").alias("amount")',
        )
    )
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2090-01-01T00:00:00Z")
    commit()
    tenant.jobs.default_work = Kernel(spark, tenant)
    assert cli.lakegate("deploy", "--env", "dev").exit_code == 0

    def step(name):
        command, _, file = re.search(r"lakegate (?:gate|diff) .*", scripts("github")[name])[0].partition(" > ")
        result = cli.lakegate(*shlex.split(os.path.expandvars(command))[1:])
        if file:
            Path(*shlex.split(os.path.expandvars(file))).write_text(result.stdout)
        return result.exit_code

    with serving() as github:
        variables = {"LAKEGATE_ENV": "dev", "LAKEGATE_BASE_ENV": "prod", "reports": str(tmp_path / "lakegate")}
        for name, value in (github_variables(github, tmp_path) | variables).items():
            monkeypatch.setenv(name, value)
        assert [step(name) for name in ("Gate", "Data diff", "Comment")] == [0, 1, 0]

    [(_, comment)] = github.comments
    assert "| logic-changed |" in comment
    assert (
        "| amount | 10 | 100 times the base in every changed row (logic-changed at notebooks/silver_orders" in comment
    )
    assert ("older than the change" in comment, "4321" in comment) == (True, False)
    assert evidence(tenant, "lakegate_runs", "kind, trigger, status") == [("diff", "pull-request", "warned")]
    assert not tenant.onelake.local(f"{tenant.silver.url}/Tables/lakegate_runs").exists()
