"""Folders of CSV, JSON and Parquet files. Most cases are in tests/cases/folders.yml."""

import gzip
import json
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
import yaml

from lakegate import LakegateError
from lakegate.contracts.datatypes import parse_type
from lakegate.contracts.file_format import FileFormat
from lakegate.lakehouse.folders.text_values import parsed
from lakegate.lakehouse.jvm.session import IsolatedSession
from lakegate.lakehouse.quoting import literal
from tests.support.sandbox import Sandbox, settings

CASES = yaml.safe_load((Path(__file__).parents[1] / "cases" / "folders.yml").read_text(encoding="utf-8"))
TYPES = {"id": "int", "name": "string", "price": "decimal(9,2)", "ordered": "int", "shipped": "int", "day": "date"}
CONTRACT = {
    "columns": {name: {"type": each} for name, each in TYPES.items()},
    "checks": [
        {"name": "price", "row": "price >= 0"},
        {"name": "order", "row": "shipped >= ordered"},
        {"name": "names", "column": "name", "values": ["Zoë €", 'Ng, "Ann"']},
        {"name": "rows", "sql": "SELECT count(*) FROM (SELECT * FROM {table})", "expect_eq": 3},
    ],
}
ROWS = [
    (1, "Zoë €", Decimal("1250.50"), 9, 10, date(2026, 3, 14)),
    (2, 'Ng, "Ann"', Decimal("-0.40"), 10, 9, date(2026, 3, 15)),
    (3, None, Decimal(3), 10, 10, date(2026, 3, 16)),
]


def save(sandbox, folder, files, encoding="utf-8"):
    for name, text in files.items():
        path, data = sandbox.root / "Files" / folder / name, text.encode(encoding) if isinstance(text, str) else text
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)


@pytest.fixture(scope="module")
def sandbox(spark, tmp_path_factory):
    return Sandbox(spark, tmp_path_factory.mktemp("folders"))


@pytest.fixture(scope="module")
def lake(sandbox):
    for name, case in CASES.items():
        save(sandbox, name, case["files"], case.get("encoded", "utf-8"))
    contracts = {f"Files/{name}": CONTRACT | {"format": case.get("format", {})} for name, case in CASES.items()}
    return sandbox.connect(yaml.safe_dump(contracts, sort_keys=False))


@pytest.fixture(scope="module")
def run(lake):
    return lake.check(quarantine=False)


@pytest.mark.parametrize("name", CASES)
def test_verdicts(run, name):
    [table] = [table for table in run.tables if table.table == f"Files/{name}"]
    found = {check.name: check for check in table.checks if check.status != "passed"}
    assert "MARKER" not in repr(table)
    if error := CASES[name].get("error"):
        assert (list(found), error in found["readable"].message) == (["readable"], True), found
        return
    expected = {"price": 1, "order": 1} | CASES[name].get("differs", {})
    assert {key: check.status for key, check in found.items()} == dict.fromkeys(expected, "failed"), found
    for key, each in expected.items():
        assert found[key].bad_rows == each if isinstance(each, int) else each in found[key].message


def test_bad_rows_are_copied_once_as_they_were_written(lake, sandbox):
    for _ in range(2):
        lake.check("Files/misfits")
    assert sandbox.quarantined(
        "Files/misfits", "id, price, day, _original_file, _original_text, _lakegate_reasons"
    ) == [
        ("2", "-0.40", "2026-03-15", "a.csv", None, ["price", "order"]),
        ("4", "1,250.50", "14.03.2026", "b.csv", None, ["type:price", "type:day"]),
        ("5", "0.004", "2026-01-05 garbage", "b.csv", None, ["type:price", "type:ordered", "type:day"]),
        ("6", "5d", "2026-03-16", "b.csv", "6,,5d,1,1,2026-03-16,MARKER", ["type:price", "format"]),
        ("7", None, None, "b.csv", "7,", ["format"]),
    ]


def test_read_gives_the_contracts_types_under_any_settings_and_loses_nothing(lake, spark):
    with settings(spark, {"spark.sql.ansi.enabled": "true", "spark.sql.session.timeZone": "Asia/Tokyo"}):
        for name in ("every_key", "several_files", "json_lines", "utf_16"):
            assert sorted(map(tuple, lake.read(f"Files/{name}").select(*TYPES).collect())) == ROWS, name
    assert lake.read("Files/every_key", as_text=True).first()["price"] == "1.250,50"
    for name, cause in {"misfits": "more or fewer fields", "disagreeing": "c.csv has no header"}.items():
        with pytest.raises(LakegateError, match=cause):
            lake.read(f"Files/{name}")


def test_a_draft_has_the_format_that_was_used_and_no_first_line_that_may_be_data(spark, tmp_path):
    sandbox = Sandbox(spark, tmp_path)
    save(sandbox, "titled", {"a.csv": "Orders of Zoë\n\nid;name\n1;a\n2;b\n"}, "windows-1252")
    save(sandbox, "people", {"a.csv": "MARKER,Smith\nAnn,Ng\n"})
    save(sandbox, "json", {"a.json": '[{"id": 1}, {"id": 2}]'})
    text = sandbox.connect("").profile(["Files/titled", "Files/people", "Files/json"], encoding="windows-1252")
    drafts = yaml.safe_load(text)["tables"]
    used = {"type": "csv", "encoding": "windows-1252", "separator": ";", "skip_lines": 2}
    assert (drafts["Files/titled"]["format"], list(drafts["Files/titled"]["columns"])) == (used, ["id", "name"])
    assert (drafts["Files/json"]["primary_key"], "MARKER" in text) == (["id"], False)
    assert sandbox.connect(text).check().status == "passed"


def test_parquet_files_that_disagree_late_bad_bytes_nested_json_and_no_header(spark, tmp_path):
    sandbox = Sandbox(spark, tmp_path)
    sandbox.frame("id, qty", "(1, 1)").write.parquet(str(sandbox.root / "Files/parquet/january"))
    sandbox.frame("id, qty, note", "(2, '-1', 'a')").write.parquet(str(sandbox.root / "Files/parquet/later"))
    save(sandbox, "late", {"a.csv": b"id\n" + b"1\n" * 100_000 + b"\xeb\n", "b.csv": "id\n\ufffd\n"})
    nested = [{"at": {"zip": 1, "x": 2}, "tags": [1]}, {"at": {"zip": 1.5, "x": 10}, "tags": [1, "a"]}]
    save(sandbox, "nested", {"a.json": json.dumps(nested)})
    save(sandbox, "nothing", {"a.json": "[]"})
    save(sandbox, "bare", {"a.csv": "1,MARKER\n2,b\n"})
    lake = sandbox.connect("""
        Files/parquet: {columns: {id: {type: int}, qty: {type: int, min: 0}}}
        Files/late: {min_rows: 1}
        Files/nested: {columns: {at.zip: {type: int}, tags: {type: array<int>}}, checks: [{name: x, row: at.x < 9}]}
        Files/nothing: {min_rows: 1}
        Files/bare: {primary_key: id}
    """)
    run = lake.check(quarantine=False)
    found = {
        table.table[6:]: {check.name: check.message for check in table.checks if check.status != "passed"}
        for table in run.tables
    }
    parquet = found["parquet"]
    assert list(parquet) == ["schema", "type:qty", "min:qty"]
    assert parquet["schema"].count("later/part-") == 2
    assert ("has note, which january/" in parquet["schema"], "has qty as string" in parquet["schema"]) == (True, True)
    assert parquet["type:qty"].startswith("qty is string in later/part-")
    assert found["late"]["readable"].startswith("a.csv cannot be read as utf-8")
    assert {name: message[:3] for name, message in found["nested"].items()} == {
        "type:at.zip": "1 v",
        "type:tags": "1 v",
        "x": "1 o",
    }
    assert found["nothing"] == {"row_count": "0 rows; at least 1 expected"}
    assert ("`header: false`" in found["bare"]["schema"], "MARKER" in repr(run)) == (True, False)
    with pytest.raises(LakegateError, match="has qty as string"):
        lake.read("Files/parquet")


def test_every_file_is_read_whatever_its_place_among_partition_folders(spark, tmp_path):
    sandbox = Sandbox(spark, tmp_path)
    save(sandbox, "late", {"day=2026-03-14/a.csv": "id\n1\n", "late.csv": "id\n-2\n", "old/b.csv": "id\n-3\n"})
    save(sandbox, "own", {"n=1/day=2026-03-14/a.csv": "id,day\n1,2026-03-15\n2,\n"})
    sandbox.frame("id", "(1)").write.parquet(str(sandbox.root / "Files/shops/shop=007/year=2026/at=a%3Ab+c"))
    lake = sandbox.connect("""
        Files/late: {columns: {id: {type: int, min: 0}}}
        Files/own: {columns: {id: {type: int}, day: {type: date}}}
        Files/shops: {columns: {shop: {type: string}, year: {type: bigint}}}
    """)
    run = lake.check(quarantine=False)
    failed = [check for table in run.tables for check in table.checks if check.status != "passed"]
    assert [(check.name, check.bad_rows) for check in failed] == [("schema", None), ("min:id", 2)]
    assert failed[0].message.startswith("late.csv and old/b.csv is in no folder day=")
    own = lake.read("Files/own").select("id", "n", "day").collect()
    assert own == [(1, 1, date(2026, 3, 15)), (2, 1, date(2026, 3, 14))]
    assert lake.read("Files/shops").collect() == [(1, "007", 2026, "a:b+c")]


def test_json_keeps_every_digit_and_a_bad_row_is_copied_once_as_inferred_types_change(spark, tmp_path):
    sandbox = Sandbox(spark, tmp_path)
    row = '{"v": 1.000000000000000001, "s": 1.10, "at": {"v": 0.123456789012345678, "x": 1.5}, "x": 1}'
    save(sandbox, "j", {"a.json": f"[{row}]", "b.json": row})
    exact = {"type": "decimal(38,18)"}
    columns = {"v": exact | {"max": 1}, "s": {"type": "string"}, "at.v": exact}
    lake = sandbox.connect(yaml.safe_dump({"Files/j": {"columns": columns}}))
    expected = (Decimal("1.000000000000000001"), "1.10", (Decimal("0.123456789012345678"), 1.5), 1)
    assert lake.read("Files/j").select("v", "s", "at", "x").collect() == [expected] * 2
    lake.check()
    save(sandbox, "j", {"c.json": '{"v": 1, "x": 1.5}'})
    lake.check()
    assert sandbox.quarantined("Files/j", "v, x") == [("1.000000000000000001", "1")] * 2


def test_a_file_that_changes_after_it_was_read_is_not_published(spark, tmp_path):
    sandbox = Sandbox(spark, tmp_path)
    save(sandbox, "in", {"a.csv": "id,v\n1,10\n"})
    lake = sandbox.connect("{Files/in: {columns: {id: {type: int}, v: {type: int}}}, t: {}}")
    rows = lake.read("Files/in")
    save(sandbox, "in", {"a.csv": "v,id\n10,1\n"})
    with pytest.raises(LakegateError, match=r"a\.csv has changed"):
        lake.publish(rows, "t", "append")
    lake.publish(lake.read("Files/in"), "t", "append")
    assert sandbox.rows("t", "id, v") == [(1, 10)]


GERMAN = {"decimal": ",", "thousands": ".", "date_format": "dd.MM.yyyy"}
NOON = "2026-03-14 12:30:00"
VALUES = [
    ("int", {}, {" +7 ": "7", "7.": "7", "7.00": "7", "1e2": "100", "7.4": None, "1e-1": None, "2147483648": None}),
    ("bigint", {}, {"9007199254740993": "9007199254740993", "-": None, ".": None, "\uff17": None, "7\n7": None}),
    ("decimal(4,2)", {}, {"1.500": "1.50", "1.005": None, "100": None, "1,5": None, "(1)": None, "15E-1": "1.50"}),
    ("double", {}, {"5d": None, "0x1p3": None, "NaN": "NaN", "-inf": "-Infinity", ".5e1": "5.0"}),
    ("double", GERMAN, {"1.250,5": "1250.5", "1250,5": "1250.5", "1.5": None, "0.250": None, "12.50,0": None}),
    ("int", {"thousands": " "}, {"1\u00a0250": "1250", "1 250": "1250", "12 50": None}),
    ("date", {}, {"2026": None, "2026-02-30": None, "2026-03-14 12:30": None, "2026-3-4": "2026-03-04"}),
    ("date", GERMAN, {"14.03.2026": "2026-03-14", "31.02.2026": None, "14.03.2026 x": None}),
    ("timestamp", {}, {"2026-03-14T13:30:00+01:00": NOON, "12:30": None, "2026-03-14 12:30 x": None}),
    ("timestamp_ntz", GERMAN, {"14.03.2026 12:30": NOON, "14.03.2026 12:30:00.0": NOON, "14.03.2026 25:00": None}),
    ("int", {}, {"12.000": None, "0.000": "0"}),
    ("float", {}, {"1e40": None, "1e38": "1.0E38"}),
    ("array<decimal(20,19)>", {}, {"[1.0000000000000000001, null]": "[1.0000000000000000001, null]", "[10]": None}),
    ("array<int>", {}, {"[]": "[]", "[1.5]": None, "1": None, "[1], [2]": None, "[1] x": None, "{}": None}),
    (
        "struct<n:int,s:string>",
        {},
        {'{"N": -3, "s": "1.50 \\" 2.0"}': '{-3, 1.50 " 2.0}', '{"s": 1.50}': "{null, 1.50}"},
    ),
    ("struct<n:int>", {}, {'{"n": 1, "x": 2}': None, '{"n": 1, "N": 2}': None, '{"n": "x"}': None, "[1]": None}),
    (
        "map<int,array<date>>",
        {},
        {'{"1": ["2026-03-14"]}': "{1 -> [2026-03-14]}", '{"a": []}': None, '{"1": [5]}': None},
    ),
    ("boolean", {}, {"TRUE": "true", "no": "false", "2": None}),
]


def test_text_is_read_as_a_type_exactly_or_not_at_all(spark):
    session = IsolatedSession(spark)
    for kind, keys, expected in VALUES:
        texts = ", ".join(f"({literal(text)})" for text in expected)
        value = parsed("text", parse_type(kind), FileFormat(**keys))
        assert dict(session.sql(f"SELECT text, string({value}) FROM VALUES {texts} AS t(text)").collect()) == expected
