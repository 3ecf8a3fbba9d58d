import json

import pytest

from tests.publishing.support import Table
from tests.support.sandbox import settings

_QUICK_PLANS = {
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.subexpressionElimination.enabled": "false",
    "spark.sql.ui.explainMode": "simple",
}


@pytest.fixture
def quick_plans(spark):
    """For tests of the order of commits, which run thousands of queries on a few rows, and gain nothing from tuning."""
    with settings(spark, _QUICK_PLANS):
        yield


@pytest.fixture
def table(request, sandbox, spark):
    if getattr(request, "param", "by path") == "by path":
        yield Table(sandbox)
        return
    spark.sql("CREATE SCHEMA governed")
    yield Table(sandbox, "governed")
    spark.sql("DROP SCHEMA governed CASCADE")
    for own in spark.sql("SHOW TABLES LIKE 'lakegate_*'").where("NOT isTemporary").collect():
        spark.sql(f"DROP TABLE {own.tableName}")


@pytest.fixture
def balance(sandbox):
    """Runs `lakegate reconcile`, insists that it passes, and gives a table's totals."""

    def totals(table):
        result = sandbox.cli("reconcile", table, "--format", "json")
        [report] = json.loads(result.stdout)["tables"]
        assert (result.exit_code, report["differences"]) == (0, [])
        return {name: count for name, count in report.items() if type(count) is int and count}

    return totals
