"""Each rule's count against plain Python on generated tables, and against Great Expectations."""

import math
import re
from collections import Counter
from decimal import Decimal
from random import Random

import pytest
import yaml

from lakegate.lakehouse.quoting import literal
from tests.support.sandbox import checks_of

pytestmark = pytest.mark.slow

PARENTS = [0, 1, 2, 63, 64, -1]
COLUMNS = {
    "n": ("BIGINT", [*range(-3, 6), 63, 64, 65, -64, 2**53, 2**53 + 1, 2**63 - 1, -(2**63)]),
    "d": ("DECIMAL(6,2)", [Decimal(text) for text in ("-9999.99", "-0.01", "0", "1.5", "1.51", "9999.99")]),
    "x": ("DOUBLE", [-math.inf, -1.0, -0.0, 0.0, 0.1, 1.5, 1e300, math.inf, math.nan]),
    "s": ("STRING", ["", " ", "\t", "a", "A", "ab", "12", "é", "😀😀", "a'b", "a\\b", "1e1", "-0.5", "NO"]),
}
BOUNDS = ["-1e30", "-1", "-0.005", "0", "0.1", "1.5", "1.505", "64", "9007199254740992", "1e30"]


def generate_rows(chance, count):
    def value(choices):
        return None if chance.random() < 0.15 else chance.choice(choices)

    rows = [{name: value(choices) for name, (_, choices) in COLUMNS.items()} for _ in range(count)]
    return [row | {"id": chance.randrange(-2 * count, 2 * count)} for row in rows]


def write(sandbox, table, rows):
    def cell(value, sql_type):
        return f"CAST({'NULL' if value is None else literal(str(value))} AS {sql_type})"

    types = {name: sql_type for name, (sql_type, _) in COLUMNS.items()} | {"id": "INT"}
    values = ", ".join(f"({', '.join(cell(row[name], types[name]) for name in types)})" for row in rows)
    sandbox.write(table, sandbox.frame(", ".join(types), values).repartition(2))


def beyond(value, key, bound):
    if isinstance(value, str):
        if not re.fullmatch(r"-?[\d.]+(e\d)?", value):
            return True
        value = Decimal(value)
    limit = float(bound) if isinstance(value, float) else Decimal(bound)
    return not (value >= limit if key == "min" else value <= limit)


def generate_rule(chance):
    """A check as it is written, and a function from the rows that it looks at to its count."""

    def each(column, is_bad, nulls_are_bad=False):
        return lambda rows: sum(nulls_are_bad if row[column] is None else is_bad(row[column]) for row in rows)

    def repeats(rows):
        keys = Counter(tuple(row[column] for column in key) for row in rows)
        return sum(count for values, count in keys.items() if count > 1 and None not in values)

    column, side, bound = chance.choice(list(COLUMNS)), chance.choice(["min", "max"]), chance.choice(BOUNDS)
    length, pattern = chance.randint(0, 3), chance.choice([r"^\d+$", "a", r"\\", "^.$", "'"])
    listed = chance.choice(["n", "d", "s"])
    allowed = chance.sample(COLUMNS[listed][1], 3)
    key = chance.choice([["id"], ["n"], ["s"], ["n", "s"], ["d", "s", "n"]])
    bounded = {"column": column, side: bound}, each(column, lambda value: beyond(value, side, bound))
    return chance.choice(
        [
            *[bounded] * 4,
            ({"column": column, "not_null": True}, each(column, lambda _: False, True)),
            ({"column": "s", "not_blank": True}, each("s", lambda text: not text.strip(), True)),
            ({"column": "s", "min_length": length}, each("s", lambda text: len(text) < length)),
            ({"column": "s", "max_length": length}, each("s", lambda text: len(text) > length)),
            ({"column": "s", "pattern": pattern}, each("s", lambda text: not re.search(pattern, text))),
            ({"column": listed, "values": list(map(str, allowed))}, each(listed, lambda value: value not in allowed)),
            ({"column": "n", "references": "parents.id"}, each("n", lambda value: value not in PARENTS)),
            ({"unique": key}, repeats),
            ({"row": "n < id"}, lambda rows: sum(row["n"] is not None and row["n"] >= row["id"] for row in rows)),
        ]
    )


@pytest.mark.parametrize("seed", [1, 2])
def test_counts_equal_plain_pythons(sandbox, seed):
    chance = Random(seed)
    rows = generate_rows(chance, 150)
    write(sandbox, "t", rows)
    sandbox.write("parents", sandbox.frame("id", ", ".join(map(str, PARENTS))))
    checks, expected = [], {}
    for number in range(120):
        check, count = generate_rule(chance)
        is_filtered = chance.random() < 0.3
        looked_at = [row for row in rows if not is_filtered or (row["d"] is not None and row["d"] > 0)]
        checks.append({"name": f"rule_{number}", **check, **({"where": "d > 0"} if is_filtered else {})})
        expected[f"rule_{number}"] = (count(looked_at), len(looked_at))

    [table] = sandbox.connect(yaml.safe_dump({"t": {"checks": checks}})).check().tables
    assert {check.name: (check.bad_rows, check.rows_looked_at) for check in table.checks} == expected
    reasons = Counter(reason for (names,) in sandbox.quarantined("t", "_lakegate_reasons") for reason in names)
    assert reasons == {name: bad for name, (bad, _) in expected.items() if bad}


def test_counts_equal_those_of_great_expectations(sandbox):
    write(sandbox, "t", generate_rows(Random(3), 150))
    twins = [
        ({"not_null": True}, "values_to_not_be_null", {"column": "s"}),
        ({"unique": True}, "values_to_be_unique", {"column": "id"}),
        ({"min": -1, "max": 64}, "values_to_be_between", {"column": "n", "min_value": -1, "max_value": 64}),
        ({"min_length": 1, "max_length": 1}, "value_lengths_to_equal", {"column": "s", "value": 1}),
        ({"values": ["a", "NO"]}, "values_to_be_in_set", {"column": "s", "value_set": ["a", "NO"]}),
        ({"pattern": r"\d"}, "values_to_match_regex", {"column": "s", "regex": r"\d"}),
    ]
    checks = []
    for rule, name, kwargs in twins:
        checks.append({"name": f"our {name}", "column": kwargs["column"], **rule})
        checks.append({"name": f"their {name}", "expectation": f"expect_column_{name}", "kwargs": kwargs})

    [table] = sandbox.connect(yaml.safe_dump({"t": {"checks": checks}})).check(quarantine=False).tables
    ours, theirs = (
        {name: checks_of(table)[f"{whose} {name}"].bad_rows for _, name, _ in twins} for whose in ("our", "their")
    )
    assert ours == theirs
    assert all(ours.values())
