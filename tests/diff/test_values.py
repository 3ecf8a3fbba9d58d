"""Which values differ, and what the summary says. Each case is a column, so that one diff has them all."""

import json

import pytest

from tests.support.sandbox import Sandbox, settings

NAN, INFINITY = "double('NaN')", "double('Infinity')"
ROWS = 20
# The base's value, the head's, and the summary. None means that nothing differs.
CASES = {
    "cents": ("CAST(id + 1.25 AS DECIMAL(12,2))", "CAST(id * 100 + 125 AS DECIMAL(12,2))", "100 times the base"),
    "hours": ("id * 37 + 50D", "(id * 37 + 50D) / 60", "1/60 of the base"),
    "whole_hours": ("id * 370 + 500", "(id * 370 + 500) DIV 60", "1/60 of the base, rounded,"),
    "sign": ("id + 1", "-id - 1", "the base with the other sign"),
    "plus": ("id", "id + 5", "5 more than the base"),
    "minus": ("id + 1e9D", "id + 1e9D - 2500.5", "2,500.5 less than the base"),
    "from_zero": ("0L", "987654321L", "one and the same value"),
    "zero": ("id + 1", "0L", "became zero"),
    "fraction": ("id + 0.5D - id % 2 / 4", "CAST(id AS DOUBLE)", "lost its fraction"),
    "noise": (
        "id + 0.1D",
        "(id + 0.1D) * (1 + 1e-12D * (id + 1))",
        "within a millionth of the base, as rounding errors are,",
    ),
    "nulls": ("id", "CAST(NULL AS BIGINT)", "became null"),
    "filled": ("CAST(NULL AS STRING)", "''", "had been null"),
    "letters": ("concat('a', id)", "concat('A', id)", "only letter case changed"),
    "spaces": ("concat('a ', id)", "concat(' a', id, chr(160))", "only spaces changed"),
    "both": ("concat('a', id)", "concat('A ', id)", "only letter case and spaces changed"),
    "cut": ("concat(id, 'abc')", "concat(id, 'a')", "was cut short"),
    "zone": ("timestamp_seconds(id)", "timestamp_seconds(id + 7200)", "2 hours later than the base"),
    "midnight": ("timestamp_seconds(id + 1)", "timestamp_seconds(-3600)", "lost its time of day"),
    "salary": ("id * 1000", "id * 1000 + 777", "the same amount more than the base"),
    "bonus": ("id + 1", "(id + 1) * 777", "the same multiple of the base"),
    "placeholder": ("1L", "if(id = 0, 987654321L, 1L)", "higher than the base"),
    "first_time": ("DATE'1900-01-01'", "date_add(DATE'1900-01-01', if(id = 0, 777, 0))", "later than the base"),
    "next_days": ("20260101 + id", "20260102 + id + id % 2", "higher than the base"),
    "padded": ("concat('0', id + 1)", "id + 1", "only leading zeros, a plus sign or spaces changed"),
    # Floats, with and without a tolerance.
    "close": ("id + 0.4999D", "id + 0.5001D", None),
    "far": ("id + 1D", "(id + 1D) * 1.02D", "1.02 times the base"),
    "one_cent": ("(id * 37 + 110) / 100D", "(id * 37 + 111) / 100D", None),
    "close_decimal": ("CAST(id AS DECIMAL(9,2))", "CAST(id + 0.01 AS DECIMAL(9,2))", None),
    "share": ("1e12D * id", "1e12D * id + id", None),
    "nan_is_not_close": ("1D", NAN, "became NaN or infinite"),
    "nan": (NAN, NAN, None),
    "infinity": (INFINITY, INFINITY, None),
    "infinities": (INFINITY, f"-{INFINITY}", "became NaN or infinite"),
    "negative_zero": ("0D", "double('-0.0')", None),
    # Numbers that a double cannot tell apart.
    "large": ("9007199254740992 + id * 2", "9007199254740993 + id * 2", "1 more than the base"),
    "extremes": ("-9223372036854775807L", "9223372036854775807L", "the base with the other sign"),
    "large_as_double": ("9007199254740993", "9007199254740992D", "one and the same value"),
    # Nested types.
    "map_order": ("map('a', id, 'b', 1L)", "map('b', 1L, 'a', id)", None),
    "map_value": ("map('a', id)", "map('a', id + 1)", "another value"),
    "array_order": ("array(id, 99)", "array(99, id)", "only the order changed"),
    "tags": ("array(id, 99)", "array(99, id)", None),
    "null_moved": ("array(array(id, NULL), array())", "array(array(id), array(NULL))", "another value"),
    "fields_in_array": ("array(named_struct('a', 1, 'b', id))", "array(named_struct('B', id, 'a', 1L))", None),
    # Other types, with the same values.
    "widened": ("int(id)", "CAST(id AS DECIMAL(20,4))", None),
    "as_double": ("id", "double(id)", None),
    "as_number": ("concat(id, '.5')", "CAST(id + 0.5 AS DECIMAL(9,2))", None),
    "instant": ("'2026-01-01T10:00:00.000Z'", "TIMESTAMP'2026-01-01 10:00:00Z'", None),
    "zoneless": ("TIMESTAMP_NTZ'2026-01-01 11:00:00'", "TIMESTAMP'2026-01-01 10:00:00Z'", None),
}
OTHERS = {
    "address": ("named_struct('city', 'Oslo', 'zip', id)", "named_struct('zip', id, 'city', 'OSLO', 'floor', 1)"),
    "mixed": ("id + 1", "if(id < 5, NULL, (id + 1) * 100)"),
    "loaded_at": ("1", "2"),
    "note": ("1", "2"),
    "gone": ("1", None),
    "former": ("id", None),
    "renamed": (None, "id + int(id = 0)"),
}
CONTRACT = {
    "primary_key": ["id"],
    "timezone": "Europe/Oslo",
    "delivery": {"volatile_columns": ["loaded_at"]},
    "columns": {
        "salary": {"classification": "personal"},
        "bonus": {"classification": "personal"},
        "renamed": {"renamed_from": "former"},
    },
    "diff": {
        "ignore": ["note", "nte"],
        "absolute": dict.fromkeys(["close", "far", "one_cent", "close_decimal", "nan_is_not_close", "extremes"], 0.01),
        "relative": dict.fromkeys(["share", "infinities", "nan_is_not_close"], 1e-6),
        "unordered": ["tags"],
    },
}


@pytest.fixture(scope="module")
def diff(spark, tmp_path_factory):
    def side(index):
        columns = (f"{each[index]} AS {name}" for name, each in (CASES | OTHERS).items() if each[index])
        return spark.range(ROWS, numPartitions=1).selectExpr("id", *columns)

    sandbox = Sandbox(spark, tmp_path_factory.mktemp("values"))
    sandbox.write("t", side(0))
    with settings(spark, {"spark.sql.ansi.enabled": "true", "spark.sql.caseSensitive": "true"}):
        return sandbox.connect(json.dumps({"t": CONTRACT})).diff("t", df=side(1))


@pytest.fixture
def summaries(diff):
    return {column.name: column.summary for column in diff.tables[0].columns}


@pytest.mark.parametrize("name", CASES)
def test_a_column(summaries, name):
    expected = CASES[name][2]
    assert summaries.get(name) == (expected and f"{expected} in every changed row")


def test_a_field_has_its_path_and_nulls_are_told_apart(summaries):
    assert summaries["address.city"] == "only letter case changed in every changed row"
    assert summaries["mixed"] == "became null in 5 rows; 100 times the base in 15 rows"
    assert summaries.keys() - CASES.keys() == {"address.city", "mixed", "renamed"}


def test_schema_changes_are_reported_and_their_columns_still_compared(diff):
    [table] = diff.to_dict()["tables"]
    assert {"column": "address.floor", "change": "added"} in table["schema"]
    assert {"column": "gone", "change": "removed"} in table["schema"]
    assert {"column": "renamed", "change": "renamed", "base": "former", "head": "renamed"} in table["schema"]
    assert {"column": "widened", "change": "retyped", "base": "int", "head": "decimal(20,4)"} in table["schema"]
    assert [column["changed"] for column in table["columns"] if column["name"] == "renamed"] == [1]


def test_the_report_says_what_it_left_out_and_which_zone_it_used_and_quotes_no_value(diff):
    assert "Not compared: loaded_at and note." in str(diff)
    assert "Neither side has nte," in str(diff)
    assert "without a time zone was read as Europe/Oslo" in str(diff)
    assert not [value for value in ("987654321", "987,654,321", "777", "OSLO") if value in str(diff.to_dict())]
