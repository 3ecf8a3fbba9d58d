import pytest

from lakegate.contracts import Payload, read_metadata
from lakegate.errors import TableNotFound
from lakegate.lakehouse.quoting import literal
from tests.support.cli import lakegate
from tests.support.sandbox import Sandbox, settings
from tests.support.usage import usage_of

ROWS = 60
AWKWARD = ["NO", "1.10", "007", "null", "~", " a ", "", "it's", "a\\b", "a: #b", "x\ny", "${x}", "\x00", "😀"]
EVERY_TYPE = {
    "order_id": "id + 424242",
    "tiny": "CAST(id - 128 AS TINYINT)",
    "short": "CAST(32767 - id AS SMALLINT)",
    "huge": "9223372036854775807 - id",
    "exact": "CAST(id * 0.00000000001 AS DECIMAL(38, 18))",
    "single": "CAST(id / 7 AS FLOAT)",
    "small": "id * 4.9E-324",
    "with_nan": "if(id = 3, double('NaN'), id)",
    "endless": "if(id = 3, double('inf'), id + 0.1)",
    "flag": "id > 3",
    "bytes": "CAST(string(id) AS BINARY)",
    "not_text": "CAST(X'FF' AS STRING)",
    "status": "if(id % 2 = 0, 'MARKER', 'other')",
    "email": "concat('MARKER', id % 30)",
    "awkward": f"element_at(array({', '.join(map(literal, AWKWARD))}), int(id % {len(AWKWARD)}) + 1)",
    "nothing": "CAST(NULL AS INT)",
    "some": "if(id = 0, NULL, 1)",
    "list": "array(id, NULL)",
    "lookup": "map('a', array(id))",
    "nested": "named_struct('a b', id, 'c', named_struct('d', double('NaN')))",
    "bracket": "named_struct('a<', id)",
    "nested.c": "1",
    " spaced ": "1",
    "a`b": "1",
    "null": "1",
    "größe, in cm": "1",
    "ancient": "DATE'0001-01-01'",
    "far": "make_date(12000, 1, 1)",
    "created": "TIMESTAMP_NTZ'2001-02-03 04:05:06.789'",
    "updated_at": "if(id = 0, TIMESTAMP'2999-01-01', current_timestamp() - INTERVAL 30 HOURS)",
}
CSV = "id,zip,price,day,seen,ok,empty,note\n1,01234,0.10000000000000001,2020-01-01,2020-01-01T05:00:00+09:00,true,,a\n"
CSV += "2,99999,3,2020-01-02,2020-01-02,FALSE,,a\n"
NAMES = ["every_type", "sales", "empty", "padded", "Files/csv", "Files/bare", "Files/parquet"]


@pytest.fixture(scope="module")
def lake(spark, tmp_path_factory):
    box = Sandbox(spark, tmp_path_factory.mktemp("profile"))
    columns = [f"{sql} AS `{name.replace('`', '``')}`" for name, sql in EVERY_TYPE.items()]
    columns += [] if spark.version.startswith("3.") else ["parse_json(string(id)) AS anything"]
    with settings(
        spark, {"spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED", "spark.sql.variable.substitute": "false"}
    ):
        box.write("every_type", spark.range(0, ROWS, 1, 1).selectExpr(*columns), **{"delta.columnMapping.mode": "name"})
    sales = spark.range(0, 1000, 1, 1).selectExpr(
        "date_add(DATE'2020-01-01', int(id / 4)) AS day", "string(id % 4) AS country", "id AS revenue"
    )
    box.write("sales", sales)
    sized = "a CHAR(3) COMMENT 'The code.', b VARCHAR(9), c DATE"
    for table in ("empty", "padded"):
        spark.sql(f"CREATE TABLE delta.`{box.path(table)}` ({sized}) USING delta")
    spark.sql(f"INSERT INTO delta.`{box.path('padded')}` SELECT 'a', 'b ', NULL FROM range(0, 4, 1, 1)")
    not_in_delta = ["INTERVAL 1 DAY AS span", "INTERVAL 1 YEAR AS term"]
    not_in_delta += [] if spark.version.startswith("3.") else ["if(id = 0, 'a', 'A') COLLATE UTF8_LCASE AS caseless"]
    files = spark.range(0, 4, 1, 1).selectExpr("id", "DATE'2999-01-01' AS day", *not_in_delta)
    files.write.parquet(str(box.root / "Files/parquet"))
    for folder, text in (("csv", CSV), ("bare", "7,MARKER\n8,b\n")):
        (box.root / "Files" / folder).mkdir()
        (box.root / "Files" / folder / "part.csv").write_text(text)
    return box


def contracts_in(text):
    metadata, findings = read_metadata(Payload(files={"table_registry.yml": text}))
    assert findings == []
    return metadata.contracts


@pytest.fixture(scope="module")
def with_values(lake):
    with settings(lake.spark, {"spark.sql.ansi.enabled": "true", "spark.sql.session.timeZone": "Asia/Tokyo"}):
        return lake.connect("").profile(NAMES, show_values=True)


def test_a_draft_passes_on_its_own_table(spark, lake, with_values):
    run = lake.connect(with_values).check(quarantine=False)
    assert [
        (each.table, check.message) for each in run.tables for check in each.checks if check.status != "passed"
    ] == []
    assert len(run.tables) == len(NAMES)


def test_what_is_drafted_for_each_type(spark, with_values):
    contract = contracts_in(with_values)["every_type"]
    assert (contract.primary_key, contract.min_rows, contract.row_count_mode) == (("order_id",), 30, "total")
    assert (contract.freshness_column, contract.freshness_hours) == ("updated_at", 48)
    columns = contract.columns
    assert len(columns) == len(EVERY_TYPE) + (not spark.version.startswith("3."))
    assert [name for name, each in columns.items() if not each.not_null] == ["order_id", "nothing", "some"]
    assert [name for name, each in columns.items() if not each.type] == ["bracket"]
    assert {name: each.values for name, each in columns.items() if each.values} == {
        "status": ("MARKER", "other"),
        "awkward": tuple(sorted(AWKWARD)),
    }
    ranges = {
        "tiny": ("-128", "-69"),
        "endless": ("0.1", None),
        "created": ("2001-02-03", None),
        "` spaced `": ("1", "1"),
    }
    ranges |= dict.fromkeys(("order_id", "with_nan", "far", "nothing"), (None, None))
    assert {name: (columns[name].min, columns[name].max) for name in ranges} == ranges


def test_keys_of_several_columns_old_data_empty_tables_and_folders(spark, with_values):
    sales, empty, text, parquet = map(contracts_in(with_values).get, ("sales", "empty", "Files/csv", "Files/parquet"))
    assert (sales.primary_key, sales.min_rows) == (("day", "country"), 500)
    assert (sales.freshness_column, sales.freshness_hours) == ("day", 0)
    assert "# day holds nothing from the last five weeks" in with_values
    assert (empty.min_rows, empty.primary_key, empty.freshness_column) == (0, (), None)
    assert [str(each.type) for each in empty.columns.values()] == ["string", "string", "date"]
    assert not any(each.not_null for each in empty.columns.values())
    assert empty.columns["a"].description == "The code."
    types = ["bigint", "string", "double", "date", "timestamp", "boolean", "string", "string"]
    assert [str(each.type) for each in text.columns.values()] == types
    assert (parquet.primary_key, parquet.freshness_column, parquet.columns["span"].type) == (("id",), None, None)


def test_the_command_needs_no_contracts_and_shows_no_values(spark, lake, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = lakegate("profile", "Every_Type", "Files/bare", "--lakehouse", lake.root)
    assert result.exit_code == 0
    contracts = contracts_in(result.stdout)
    assert not any(each.min or each.max or each.values for each in contracts["every_type"].columns.values())
    assert "MARKER" not in result.stdout + result.stderr
    assert (contracts["Files/bare"].columns, contracts["Files/bare"].min_rows) == ({}, 1)
    assert list(tmp_path.iterdir()) == []


def test_4_and_100_columns_cost_the_same_few_jobs(spark, lake):
    def jobs(width):
        columns = [
            f"{sql} AS c{n}_{i}" for n in range(width // 2 - 1) for i, sql in enumerate(("id", "string(id % 2)"))
        ]
        spark.range(0, 9, 1, 1).selectExpr("id", "id AS b", *columns).write.parquet(
            str(lake.root / f"Files/wide{width}")
        )
        return usage_of(spark, lambda: lake.connect("").profile(f"Files/wide{width}", show_values=True))[1].jobs

    assert jobs(4) == jobs(100) <= 8


def test_a_missing_table_is_named(spark, lake):
    with pytest.raises(TableNotFound, match="Did you mean sales"):
        lake.connect("").profile(["sales", "sale"])


def test_only_the_settings_have_to_be_valid(tmp_path):
    (tmp_path / "table_registry.yml").write_text("tables: [")
    assert "Say where the tables are" in lakegate("profile", "t", "--contracts", tmp_path).stderr
    (tmp_path / "lakegate.yml").write_text("environmnts: {}")
    result = lakegate("profile", "t", "--contracts", tmp_path)
    assert (result.exit_code, "Did you mean environments" in result.stderr) == (2, True)
