"""Spark's parser as the guard, on SQL that lint has not seen."""

import json

import pytest

from lakegate import PublicationBlocked, UsageError
from lakegate.contracts import sql as contract_sql
from lakegate.lakehouse.jvm.read_only import RefusedSql, require_read_only
from tests.support.hostile_sql import CONDITIONS, HARMLESS_CONDITIONS, HARMLESS_QUERIES, QUERIES, hidden_insert
from tests.support.sandbox import checks_of, settings

UNPINNED = [
    "SELECT count(*) FROM t",
    "SELECT count(*) FROM other.pinned",
    "WITH t AS (SELECT * FROM t) SELECT count(*) FROM t",
    "WITH a AS (SELECT * FROM t), t AS (SELECT 1) SELECT count(*) FROM a",
    "SELECT (WITH t AS (SELECT 1) SELECT 1) FROM t",
]


def refusal(sql, is_query):
    try:
        require_read_only(sql.replace("{table}", contract_sql.OWN_TABLE) + "\n", ["pinned"], is_query=is_query)
    except RefusedSql as error:
        return str(error)
    return None


def test_what_does_more_than_read_pinned_tables_is_refused(spark):
    assert [sql for sql in (*QUERIES, *UNPINNED) if not refusal(sql, True)] == []
    assert [sql for sql in (*CONDITIONS, "true /* open", "true -- \\", "true AS a") if not refusal(sql, False)] == []
    assert "Spark reads it as InsertIntoStatement" in refusal(hidden_insert("t"), True)
    assert "runs other code" in refusal(CONDITIONS[1], False)


def test_what_only_reads_is_accepted_whatever_the_caller_has_set(spark):
    strict = {"spark.sql.ansi.enabled": "true", "spark.sql.ansi.enforceReservedKeywords": "true"}
    sessions = spark._jvm.org.apache.spark.sql.SparkSession
    before = sessions.getActiveSession()
    with settings(spark, strict):
        refusals = [refusal(sql, True) for sql in (*HARMLESS_QUERIES, "SELECT count(*) FROM Pinned")]
        refusals += [refusal(sql, False) for sql in (*HARMLESS_CONDITIONS, "check > 0")]
    assert set(refusals) == {None}
    assert sessions.getActiveSession().equals(before)


@pytest.fixture
def fooled_lint(monkeypatch):
    """As if someone had found one more way to make sqlglot misread SQL."""
    monkeypatch.setattr(contract_sql, "is_read_alike", lambda *_: True)
    yield
    contract_sql.parse_query.cache_clear()
    contract_sql.parse_condition.cache_clear()


def test_what_gets_past_lint_is_not_run(sandbox, spark, fooled_lint):
    sandbox.write("t", spark.range(3))
    sandbox.write("other", spark.range(1))
    call = 'java_method("java.lang.System", "setProperty", "lakegate.test", "ran")'
    hidden = f"id = 1 -- \\\nOR 'a' = '\nOR {call} IS NULL -- '"
    count = {"expectation": "expect_table_row_count_to_equal"}
    summed = {"column_list": ["id", f"id, 0) + COALESCE({call}"], "sum_total": 1}
    compared = {"type": "comparison", "column": {"name": "id"}, "operator": ">", "parameter": 0}
    refused = {
        "sql": {"sql": hidden_insert(f"delta.`{sandbox.path('t')}`"), "expect_eq": 0},
        "counted": {"sql": f"SELECT count(*) FROM {{table}} WHERE ({hidden}\n)", "expect_eq": 0},
        "row": {"row": hidden},
        "where": {"unique": ["id"], "where": hidden},
        "row_condition": count | {"kwargs": {"value": 1, "row_condition": hidden}},
        "variable": count | {"kwargs": {"value": 1, "row_condition": "'${env:HOME}' LIKE '/%'"}},
    }
    sound = {
        "pinned": count | {"kwargs": {"value": 1, "row_condition": "id IN (SELECT id FROM other)"}},
        "structured": count | {"kwargs": {"value": 2, "row_condition": compared}},
        "own_syntax": count
        | {"kwargs": {"value": 2, "row_condition": 'col("id") > 0', "condition_parser": "great_expectations"}},
    }
    column_list = {"column_list": {"expectation": "expect_multicolumn_sum_to_equal", "kwargs": summed}}
    checks = [{"name": name, **check} for name, check in (refused | sound | column_list).items()]
    lake = sandbox.connect(json.dumps({"t": {"checks": checks}, "batch": {"checks": [{"row": hidden}]}}))

    [table] = lake.check("t").tables
    found = checks_of(table)
    assert [name for name in refused if "The SQL is refused" not in found[name].message] == []
    assert [found[name].status for name in (*refused, *column_list)] == ["error"] * 7
    assert [found[name].status for name in sound] == ["passed"] * 3, found
    assert ("other", 0) in [(edge.source, edge.version) for edge in table.inputs]

    with pytest.raises(PublicationBlocked, match="runs other code"):
        lake.publish(spark.range(1), "batch", "append")
    for attempt in (
        lambda: lake.publish(spark.range(1), "t", replace_where=hidden),
        lambda: lake.replay("t", where=hidden),
        lambda: lake.discard("t", where=hidden, reason="a test"),
    ):
        with pytest.raises(UsageError, match="runs other code"):
            attempt()
    assert (sandbox.version("t"), spark._jvm.java.lang.System.getProperty("lakegate.test")) == (0, None)
