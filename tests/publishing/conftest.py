import json

import pytest

from tests.publishing.support import Table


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
