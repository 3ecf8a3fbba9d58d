"""What is translated still finds the same rows."""

import json

import pytest
import yaml

from lakegate.interop import odcs_yaml
from tests.interop.documents import contracts_in, imported, not_enforced
from tests.support.sandbox import Sandbox, checks_of

pytestmark = pytest.mark.slow

ROWS = r"""
(1, 'a', 0.3D, array(1, 1), DATE'2026-01-31'), (2, 'n/a', 0.25D, array(1), DATE'2026-02-01'),
(2, ' ', NULL, NULL, NULL), (NULL, NULL, -1D, array(), DATE'2026-02-02'), (10, 'O\'Neil', 5D, array(2, 3), NULL)
"""

ODCS = """
kind: DataContract
schema:
  - name: t
    relationships: [{from: [t.n, t.s], to: [p.n, p.s]}]
    properties:
      - name: x
        logicalTypeOptions: {multipleOf: 0.1, exclusiveMaximum: 5}
      - {name: list, logicalTypeOptions: {uniqueItems: true}}
      - {name: day, logicalTypeOptions: {exclusiveMinimum: 31.01.2026}}
      - name: s
        quality:
          - {name: missing, metric: missingValues, arguments: {missingValues: [null, n/a, "O'Neil"]}, mustBe: 0}
          - {name: share, metric: nullValues, unit: percent, mustBeGreaterThan: 25}
    quality:
      - {name: outside, metric: rowCount, mustNotBeBetween: [4, 9]}
      - {name: inside, query: 'SELECT COUNT(*) FROM t', mustBeBetween: [4, 6]}
      - {name: boolean, query: 'SELECT MAX(n) > 5 FROM ${object}', mustBe: true}
"""

OURS = """
t:
  columns: {list: {type: array<int>}}
  checks:
    - {name: blank, column: s, not_blank: true}
    - {name: range, column: n, min: 2, max: 9}
    - {name: length, column: s, max_length: 1, where: n > 1}
    - {name: items, column: list, min_length: 2}
    - {name: listed, column: s, values: [a, "O'Neil"], where: n > 0}
    - {name: letters, column: s, pattern: '^\\w+$', where: n > 0}
    - {name: early, column: day, min: 1 February 2026}
    - {name: condition, row: x > 0}
"""

EXPECTATIONS = [
    ("values_to_not_be_null", {"column": "n", "mostly": 0.8}),
    ("values_to_not_be_null", {"column": "n", "mostly": 0.81}),
    ("values_to_be_null", {"column": "day", "mostly": 0.4}),
    ("values_to_be_between", {"column": "n", "min_value": 2, "mostly": 0.75}),
    ("values_to_be_between", {"column": "n", "min_value": 2, "mostly": 0.8}),
    ("values_to_be_between", {"column": "n", "min_value": 1, "max_value": 10, "strict_max": True}),
    ("values_to_be_unique", {"column": "n", "mostly": 0.5}),
    ("values_to_not_be_in_set", {"column": "s", "value_set": ["O'Neil"]}),
    ("values_to_not_match_regex", {"column": "s", "regex": r"\s"}),
    ("value_lengths_to_be_between", {"column": "s", "max_value": 3, "strict_max": True}),
    ("values_to_not_be_null", {"column": "x", "row_condition": "n = 2", "condition_parser": "spark"}),
]


@pytest.fixture(scope="module")
def lake(spark, tmp_path_factory):
    box = Sandbox(spark, tmp_path_factory.mktemp("interop"))
    box.write("t", box.frame("n, s, x, list, day", ROWS))
    box.write("p", box.frame("n, s", "(1, 'a'), (2, 'a')"))
    return box


def checked(lake, registry):
    [table] = lake.connect(registry).check(quarantine=False).tables
    return checks_of(table)


def test_imported_rules_run(spark, lake, tmp_path):
    result = imported(tmp_path, ODCS)
    assert not_enforced(result) == []
    checks = checked(lake, result.registry)
    one_bad_row = ("multipleOf:x", "exclusiveMaximum:x", "uniqueItems:list", "exclusiveMinimum:day")
    assert [checks[name].bad_rows for name in (*one_bad_row, "missing")] == [1, 1, 1, 1, 3]
    statuses = {"references:n,s": "failed", "share": "failed", "outside": "failed", "inside": "passed"}
    assert {name: checks[name].status for name in statuses} == statuses
    assert checks["boolean"].status == "passed"


def test_exported_queries_count_what_the_checks_count(spark, lake):
    checks = checked(lake, OURS)
    [table] = yaml.safe_load(odcs_yaml(contracts_in(OURS)))["schema"]
    entries = [entry for context in (table, *table["properties"]) for entry in context.get("quality", ())]
    counts = ", ".join(f"({entry['query']}) AS `{entry['name']}`" for entry in entries)
    found = spark.sql(f"SELECT {counts}".replace("{object}", f"delta.`{lake.path('t')}`")).first().asDict()
    assert found == {name: check.bad_rows for name, check in checks.items() if name not in ("schema", "type:list")}
    assert all(found.values())


def test_a_suite_gives_the_verdicts_of_great_expectations(spark, lake, tmp_path):
    checks = []
    for number, (name, kwargs) in enumerate(EXPECTATIONS):
        suite = {"name": "t", "expectations": [{"type": f"expect_column_{name}", "kwargs": kwargs}]}
        contract = yaml.safe_load(imported(tmp_path, json.dumps(suite)).registry)["tables"]["t"]
        [rule] = contract.get("checks") or [{"column": kwargs["column"]} | contract["columns"][kwargs["column"]]]
        assert "expectation" not in rule
        checks.append(rule | {"name": f"ours {number}"})
        checks.append({"name": f"theirs {number}", "expectation": f"expect_column_{name}", "kwargs": kwargs})
    found = checked(lake, yaml.safe_dump({"t": {"checks": checks}}))
    ours, theirs = (
        [(check.status, check.bad_rows) for name, check in sorted(found.items()) if name.startswith(whose)]
        for whose in ("ours", "theirs")
    )
    assert ours == theirs
    assert {status for status, _ in ours} == {"passed", "failed"}
