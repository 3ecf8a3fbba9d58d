"""What lint, with no Spark, says of the SQL in a contract."""

import json

import pytest

from lakegate.contracts import Payload, read_metadata
from tests.support.hostile_sql import CONDITIONS, HARMLESS_CONDITIONS, HARMLESS_QUERIES, QUERIES, hidden_insert


def lint(*checks):
    registry = json.dumps({"t": {"checks": [{"name": f"c{n}", **check} for n, check in enumerate(checks)]}})
    return read_metadata(Payload(files={"table_registry.yml": registry}))[1]


def expecting(condition, **more):
    return {"expectation": "expect_column_to_be_fine", "kwargs": {"row_condition": condition, **more}}


def carriers(condition):
    """Every place in which a contract can have a condition."""
    passed_through = {"type": "pass_through", "pass_through_filter": condition}
    return [
        {"row": condition},
        {"row": "true", "where": condition},
        expecting(condition),
        expecting(condition, condition_parser="spark"),
        expecting(condition, condition_parser="pandas"),
        expecting(passed_through, condition_parser="great_expectations"),
        expecting({"type": "or", "conditions": [passed_through]}),
    ]


@pytest.mark.parametrize("sql", QUERIES)
def test_a_query_that_does_more_than_read_is_refused(sql):
    assert [each.code for each in lint({"sql": sql, "expect_eq": 0})] == ["invalid-sql"]


@pytest.mark.parametrize("sql", CONDITIONS)
def test_a_condition_that_does_more_than_read_is_refused_wherever_it_stands(sql):
    assert [each.code for each in lint(*carriers(sql))] == ["invalid-sql"] * len(carriers(sql))


def test_sql_that_only_looks_suspect_is_accepted():
    queries = [{"sql": sql, "expect_eq": 0} for sql in HARMLESS_QUERIES]
    conditions = [check for sql in HARMLESS_CONDITIONS for check in carriers(sql)]
    own_syntax = expecting('col("a").notnull()', condition_parser="great_expectations")
    assert lint(*queries, *conditions, own_syntax) == []


@pytest.mark.parametrize(
    "check",
    [{"sql": hidden_insert("t"), "expect_eq": 0}, {"row": "a > 0 -- C:\\\nAND b > 0"}, {"row": "a > 0 -- C:\\"}],
)
def test_a_comment_that_ends_in_a_backslash_is_named(check):
    [finding] = lint(check)
    assert "backslash" in finding.message


@pytest.mark.parametrize(
    "placeholder", ["{Batch}", "{ table }", "{Table}", "${table}", "{{ ref }}", "$day", ":day", "?"]
)
def test_an_unknown_placeholder_is_named(placeholder):
    findings = lint({"sql": f"SELECT count(*) FROM {placeholder}", "expect_eq": 0}, *carriers(f"a > {placeholder}"))
    assert [f"placeholder {placeholder}. Use {{table}}" in each.message for each in findings] == [True] * 8
