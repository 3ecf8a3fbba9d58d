"""`profile --write`. Most tests give it the drafts as text, and so need no Spark."""

from textwrap import dedent

import pytest

from lakegate.contracts import load_metadata
from lakegate.errors import UsageError
from lakegate.profiling.merge import write_drafts
from lakegate.results import InvalidMetadata

DRAFT = """\
tables:
  # 100 rows at version 3.
  silver.orders:
    primary_key: [id]
    min_rows: 50
    row_count_mode: total
    freshness_hours: 24
    freshness_column: day
    columns:
      id: {type: bigint}
      day: {type: date, not_null: true}
      amount: {type: 'decimal(9,2)', not_null: true, min: 0.50, max: 7}
"""


def written(folder, **files):
    for name, text in files.items():
        (path := folder / f"{name.replace('__', '/')}.yml").parent.mkdir(exist_ok=True)
        path.write_text(dedent(text))
    report = write_drafts(folder, DRAFT)
    contents = {path: path.read_bytes() for path in folder.rglob("*.yml")}
    assert write_drafts(folder, DRAFT).lines[0] == "silver.orders: nothing to add."
    assert {path: path.read_bytes() for path in folder.rglob("*.yml")} == contents
    return report


def test_a_reviewed_contract_gains_only_new_columns_and_missing_types(tmp_path):
    before = """\
    # Sales.
    Silver.Orders:
      owner: sales  # Ask first.
      columns:
        # Wider than the table, for now.
        ID: {type: string}
        day:
          description: When it was placed  # Nulls are fine.
    # The next table.
    other: {}
    """
    report = written(tmp_path, table_registry=before)
    added = "      type: date\n    amount: {type: 'decimal(9,2)', not_null: true, min: '0.50', max: 7}\n"
    assert (tmp_path / "table_registry.yml").read_text() == dedent(before).replace("# The next", f"{added}# The next")
    assert report.lines == [
        f"silver.orders: added the column amount and day.type in {tmp_path}/table_registry.yml.",
        "  100 rows at version 3.",
        "  ID is bigint in the data, and string in the contract. That stays as it is.",
    ]


@pytest.mark.parametrize(
    ("contract", "expected"),
    [
        ("{draft: true, columns: {day: {}}}", (("id",), 50, "day", True)),
        ("{owner: sales}", (("id",), 50, "day", True)),
        ("{min_rows: 9, primary_key: [day]}", (("day",), 9, None, True)),
        ("{columns: {day: {}}}", ((), 0, None, False)),
    ],
)
def test_only_a_contract_that_nobody_has_reviewed_gains_rules(tmp_path, contract, expected):
    written(tmp_path, table_registry=f"tables:\n  silver.orders: {contract}\n")
    merged = load_metadata(tmp_path).contracts["silver.orders"]
    assert (merged.primary_key, merged.min_rows, merged.freshness_column, merged.columns["day"].not_null) == expected


def test_a_column_that_is_being_renamed_does_not_come_back(tmp_path):
    written(tmp_path, table_registry="silver.orders: {columns: {total: {renamed_from: amount}}}")
    assert list(load_metadata(tmp_path).contracts["silver.orders"].columns) == ["total", "id", "day"]


@pytest.mark.parametrize(
    ("files", "file"),
    [
        ({}, "table_registry.yml"),
        ({"table_registry": ""}, "table_registry.yml"),
        ({"table_registry": "tables:\n"}, "table_registry.yml"),
        ({"table_registry__a": "a: {}"}, "table_registry/new.yml"),
        ({"table_registry": "a: {}", "table_registry__b": "silver.orders:"}, "table_registry/b.yml"),
    ],
)
def test_a_table_goes_to_its_own_file(tmp_path, files, file):
    assert written(tmp_path, **files).errors == []
    metadata = load_metadata(tmp_path)
    assert metadata.locate("tables", "silver.orders")[0] == f"{tmp_path}/{file}"
    assert metadata.contracts["silver.orders"].columns["amount"].min == "0.50"


def test_a_file_keeps_its_encoding_and_line_ends(tmp_path):
    (path := tmp_path / "table_registry.yml").write_bytes("# Größe\r\ntables:\r\n  a: {}\r\n".encode("utf-16"))
    written(tmp_path)
    text = path.read_bytes().decode("utf-16")
    assert text.startswith("# Größe\r\ntables:\r\n  a: {}\r\n")
    assert "  silver.orders:\r\n" in text


def test_what_lint_then_finds_is_reported(tmp_path):
    [error] = written(tmp_path, table_registry="a: {}", table_lineage="lineage: {a: {downstream: []}}").errors
    assert "silver.orders is governed but has no entry" in error


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("a: &a\n  columns: {x: {min: 1}}\nsilver.orders:\n  <<: *a\n", UsageError),
        ("a:\n  columns: &c {x: {}}\nsilver.orders:\n  columns: *c\n", UsageError),
        ("silver.orders: {colums: {}}\n", InvalidMetadata),
    ],
)
def test_a_registry_that_would_change_its_meaning_is_left_alone(tmp_path, text, error):
    with pytest.raises(error):
        written(tmp_path, table_registry=text)
    assert (tmp_path / "table_registry.yml").read_text() == text


def test_the_command_writes_a_registry_that_describes_the_table(sandbox):
    sandbox.write("t", sandbox.frame("id, amount", "(1, 0.50), (2, NULL)"))
    result = sandbox.cli("profile", "t", "--write", "--show-values")
    assert (result.exit_code, result.stdout.splitlines()[1]) == (0, "  2 rows at version 0.")
    lake = sandbox.connect()
    assert (lake.metadata.contracts["t"].primary_key, lake.plan_schema().steps) == (("id",), [])
