"""Operators, units and metrics mean what ODCS says, on the way in and on the way out."""

import operator
import re
from decimal import Decimal
from fractions import Fraction

import pytest
import yaml

from lakegate.interop import odcs_yaml
from tests.interop.documents import contracts_in, imported, not_enforced
from tests.support.sandbox import checks_of

STANDARD = {
    "mustBe": operator.eq,
    "mustNotBe": operator.ne,
    "mustBeLessThan": operator.lt,
    "mustBeLessOrEqualTo": operator.le,
    "mustBeGreaterThan": operator.gt,
    "mustBeGreaterOrEqualTo": operator.ge,
    "mustBeBetween": lambda measured, ends: ends[0] < measured < ends[1],
    "mustNotBeBetween": lambda measured, ends: not ends[0] < measured < ends[1],
}
COLUMNS = {
    # Each has its type, and its four rows.
    "price": ("decimal(9,2)", "-1", "0.5", "2", None),
    "ratio": ("float", "0.1", "NaN", "0.3", None),
    "big": ("bigint", "9007199254740993", "9007199254740992", "-1", None),
    "day": ("date", "1900-01-01", "2026-01-31", "2026-02-01", None),
    "seen": ("timestamp", "1900-01-01 00:00:00", "1900-01-01 06:00:00", "2026-02-01 00:00:00", None),
    "flag": ("boolean", "false", "true", "true", None),
    "code": ("string", "-1", "0.5", "N/A", "-1.0"),
}
LISTS = [
    # A column, whether the document gives its type, values, and how many rows equal one of them.
    ("price", True, [-1, "N/A"], 1),
    ("price", False, [-1, 0.5, "N/A"], 2),
    ("ratio", True, [0.1, float("nan")], 2),
    ("ratio", False, [0.1], 1),
    ("big", True, [9007199254740993, ""], 1),
    ("big", False, [9007199254740993, -1.0], 2),
    ("day", True, ["1 January 1900"], 1),
    ("seen", True, ["1900-01-01"], 1),
    ("seen", False, ["1900-01-01T06:00:00"], 1),
    ("flag", True, ["FALSE"], 1),
    ("flag", False, ["True"], 2),
    ("code", True, [-1, "N/A"], 2),
]
OPTIONS = [
    # A column, its option, and how many rows break that.
    ("ratio", {"exclusiveMinimum": 0.1}, 2),
    ("ratio", {"multipleOf": 0.1}, 0),
    ("code", {"exclusiveMinimum": 0}, 3),
    ("day", {"exclusiveMaximum": "2026-01-31T12:00:00"}, 1),
]


def contract_of(folder, *properties, lists=()):
    result = imported(folder, yaml.safe_dump({"schema": [{"name": "t", "properties": list(properties)}]}))
    assert [message.partition(": ")[2] for message in not_enforced(result)] == list(lists)
    return result.contracts["t"]


def property_of(column, is_typed, **fields):
    return {"name": column, **({"physicalType": COLUMNS[column][0]} if is_typed else {}), **fields}


def checks_in(folder, prop):
    document = yaml.safe_dump({"schema": [{"name": "t", "properties": [prop]}]})
    result = imported(folder, document)
    assert not_enforced(result) == []
    return yaml.safe_load(result.registry)["tables"]["t"]["checks"]


def without_private_copies(contracts):
    """An export as other tools read it."""

    def stripped(data):
        if isinstance(data, dict):
            return {key: stripped(each) for key, each in data.items() if key != "customProperties"}
        return [stripped(each) for each in data] if isinstance(data, list) else data

    return yaml.safe_dump(stripped(yaml.safe_load(odcs_yaml(contracts))))


def operator_cases():
    """Every operator at its edge. Of the four flags, one is null and two are the same."""
    for unit, measured in (("rows", 1), ("percent", 25)):
        ranges = [[measured, 99], [-1, measured], [0, measured + 1]]
        for name, holds in STANDARD.items():
            for bound in ranges if "Between" in name else [measured]:
                yield {"metric": "nullValues", "unit": unit, name: bound}, holds(measured, bound)
    yield {"metric": "nullValues", "unit": "percent", "mustBeLessThan": 25.001}, True
    yield {"metric": "duplicateValues", "unit": "percent", "mustBeLessThan": 50}, False
    yield {"metric": "duplicateValues", "unit": "percent", "mustBeBetween": [-1, 51]}, True
    yield {"metric": "duplicateValues", "unit": "percent", "mustBe": 50}, True
    yield {"metric": "duplicateValues", "mustBeBetween": [1, 3]}, True
    yield {"metric": "duplicateValues", "arguments": {"properties": ["flag", "day"]}, "mustBeGreaterThan": 0}, False


def test_rules_give_the_standards_verdicts_and_so_do_their_exports(sandbox, tmp_path):
    rows = zip(*(values for _, *values in COLUMNS.values()), strict=True)
    text = ", ".join(f"({', '.join('NULL' if each is None else repr(each) for each in row)})" for row in rows)
    typed = (f"CAST({name} AS {data_type}) AS {name}" for name, (data_type, *_) in COLUMNS.items())
    sandbox.write("t", sandbox.frame(", ".join(COLUMNS), text).selectExpr(*typed))

    checks, expected = [], {}

    def add(label, prop, holds, bad_rows=None):
        [check] = checks_in(tmp_path, prop)
        checks.append(check | {"name": (name := f"{len(checks)} {label}")})
        expected[name] = ("passed" if holds else "failed", bad_rows)

    for rule, holds in operator_cases():
        add(str(rule), property_of("flag", True, quality=[{"name": "n", **rule}]), holds)
    for column, is_typed, values, count in LISTS:
        present = sum(value is not None for value in COLUMNS[column][1:])
        for metric, key, measured in (
            ("missingValues", "missingValues", count),
            ("invalidValues", "validValues", present - count),
        ):
            rule = {"metric": metric, "arguments": {key: values}, "mustBe": measured}
            add(f"{metric} {column} {is_typed}", property_of(column, is_typed, quality=[rule]), True)
    for column, option, count in OPTIONS:
        add(f"{column} {option}", property_of(column, True, logicalTypeOptions=option), not count, count)
    rule = {"metric": "missingValues", "arguments": {"missingValues": [None, -1]}, "mustBe": 0}
    add("missing rows", property_of("price", True, quality=[rule]), False, 2)
    for check, count in (
        ({"column": "day", "values": ["31 January 2026"], "where": "true"}, 2),
        ({"column": "ratio", "values": [0.1], "where": "true"}, 2),
        ({"column": "ratio", "max": 0.3}, 1),
        ({"column": "code", "min": 0.2}, 3),
    ):
        checks.append(check | {"name": str(check)})
        expected[str(check)] = ("failed", count)

    columns = {name: {"type": data_type} for name, (data_type, *_) in COLUMNS.items()}
    registry = yaml.safe_dump({"t": {"columns": columns, "checks": checks}})
    for each in (registry, imported(tmp_path, without_private_copies(contracts_in(registry))).registry):
        [table] = sandbox.connect(each).check(quarantine=False).tables
        found = checks_of(table)
        # A range is exported as two rules, and fails if either does.
        found |= {name[:-2]: half for name, half in found.items() if name.endswith("_2") and half.status != "passed"}
        verdicts = {
            name: (found[name].status, None if count is None else found[name].bad_rows)
            for name, (_, count) in expected.items()
        }
        assert verdicts == expected


def test_between_leaves_out_its_ends(tmp_path):
    rules = [
        {"metric": "rowCount", "mustBeBetween": [100, 120]},
        {"metric": "nullValues", "mustBeBetween": [0, 10]},
        {"query": "SELECT 1", "mustBeBetween": [0, 10], "mustBeGreaterThan": 2, "mustBeLessThan": 20},
    ]
    contract = contract_of(tmp_path, {"name": "a", "quality": rules})
    assert (contract.min_rows, contract.max_rows) == (101, 119)
    assert [(check.expect_gt, check.expect_lt) for check in contract.checks] == [(0, 10), (2, 10)]


def test_a_range_with_nothing_in_it_is_listed(tmp_path):
    cause = "the rule 'n' is not enforced: mustBeBetween needs two different numbers, since it leaves out its ends."
    prop = {"name": "a", "quality": [{"name": "n", "query": "SELECT 5", "mustBeBetween": [5, 5]}]}
    assert contract_of(tmp_path, prop, lists=[cause]).checks == ()


@pytest.mark.parametrize("limit", ["1", "0.07", "33.333", "100"])
def test_less_than_a_share_allows_every_smaller_share_and_no_other(limit, tmp_path):
    rule = {"metric": "nullValues", "unit": "percent", "mustBeLessThan": limit}
    tolerance = contract_of(tmp_path, {"name": "a", "quality": [rule]}).columns["a"].tolerance
    for rows in (1, 3, 100, 101, 10**5, 10**9 + 7, 10**12 - 1, 10**12):
        edge = Fraction(Decimal(limit)) * rows / 100
        for bad in (int(edge) - 1, int(edge), int(edge) + 1):
            assert (bad <= tolerance.of(rows)) == (bad < edge), (bad, rows)


def test_a_value_that_the_type_cannot_hold_is_left_out(tmp_path):
    def prop(column, *values):
        rule = {"metric": "missingValues", "arguments": {"missingValues": list(values)}, "mustBe": 0}
        return property_of(column, True, quality=[rule])

    lists = [
        "'01/02/2026' is left out of missingValues: it cannot be read as the type date.",
        "the rule 'missingValues' is not enforced: none of its values is of the type bigint.",
        "'1,5' is left out of missingValues: it cannot be read as the type decimal(9,2).",
    ]
    properties = (prop("day", None, "", "01/02/2026"), prop("big", "N/A"), prop("price", "-1.0", 0.001, "1,5"))
    contract = contract_of(tmp_path, *properties, lists=lists)
    assert contract.columns["day"].not_null
    assert [check.row for check in contract.checks] == ["price NOT IN (-1)"]


def test_the_field_of_a_struct_is_compared_in_its_type(tmp_path):
    rule = {"metric": "missingValues", "arguments": {"missingValues": [-1]}, "mustBe": 0}
    [check] = contract_of(tmp_path, {"name": "a", "properties": [property_of("price", True, quality=[rule])]}).checks
    assert check.row == "a.price NOT IN (-1)"


def test_a_share_in_an_older_export_is_still_a_row_rule(tmp_path):
    contracts = contracts_in("t: {checks: [{row: a > 0, tolerance: 1%}]}")
    older, changes = re.subn("1E2", "100.0", odcs_yaml(contracts))
    assert (changes, imported(tmp_path, older).contracts) == (1, contracts)
