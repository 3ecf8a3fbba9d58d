import json
from copy import deepcopy
from random import Random

import pytest
import yaml

from lakegate.errors import UsageError
from lakegate.interop import import_files, importer, odcs_yaml
from lakegate.interop.great_expectations.catalogue import ARGUMENTS
from tests.interop.documents import as_typed, cases, contracts_in, document_of, imported, not_enforced
from tests.support.cli import lakegate
from tests.support.manual import examples

ORDERS = "kind: DataContract\nschema:\n- name: orders\n  quality:\n  - {type: text, description: Looks right.}\n"
NOT_ON_SPARK = ("like_pattern", "dateutil", "query", "other_table", "unexpected_rows")
WRONG = [None, "", "x", "-1", "1e999", "true", "a.b", "`", "'; --", "\n", [], [None], [[]], ["a", "a"], {}, {"a": {}}]


def suite(name, *columns):
    expectations = [{"type": "expect_column_values_to_be_unique", "kwargs": {"column": each}} for each in columns]
    return json.dumps({"name": name, "expectations": expectations}, indent="\t")


def write(folder, **files):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return [folder / name for name in files]


def slots(data):
    """Every place that holds a value."""
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        yield data, key
        yield from slots(data[key])


def test_the_command_prints_a_registry_and_lists_the_rest(tmp_path):
    [path] = write(tmp_path, orders=ORDERS)
    result = lakegate("contract", "import", path, "--table", "Silver.Orders")
    assert (result.exit_code, list(contracts_in(result.stdout))) == (0, ["silver.orders"])
    for stream in (result.stdout, result.stderr):
        assert f"{path}:5" in stream
        assert "'Looks right.' is not enforced" in stream
    fields = json.loads(lakegate("contract", "import", path, "--format", "json").stdout)
    assert fields["tables"] == list(contracts_in(fields["registry"])) == ["orders"]
    assert [(finding["code"], finding["line"]) for finding in fields["findings"]] == [("not-enforced", 5)]


@pytest.mark.parametrize("text", ["", "kind: DataContract", "apiVersion: v3.1.0\nschema: []"])
def test_a_file_with_no_table_gives_an_empty_registry_and_a_warning(text, tmp_path):
    result = lakegate("contract", "import", *write(tmp_path, given=text))
    assert (result.exit_code, contracts_in(result.stdout)) == (0, {})
    assert "describes no table" in result.stderr


def test_the_command_exports_the_tables_that_are_named(tmp_path):
    write(tmp_path, **{"table_registry.yml": "silver.orders: {min_rows: 1}\nsilver.items:"})
    result = lakegate("contract", "export", "Silver.Orders", "--contracts", tmp_path)
    assert imported(tmp_path, result.stdout).contracts == contracts_in("silver.orders: {min_rows: 1}")
    result = lakegate("contract", "export", "silver.order", "--contracts", tmp_path)
    assert (result.exit_code, result.stdout, "silver.orders" in result.stderr) == (2, "", True)


def test_suites_for_one_table_add_up(tmp_path):
    contracts = import_files(
        write(tmp_path, a=suite("orders.warning", "a"), b=suite("orders_suite.2.1.0", "😀"))
    ).contracts
    assert contracts == contracts_in("orders: {columns: {a: {unique: true}, 😀: {unique: true}}}")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(encoding, tmp_path):
    (tmp_path / "windows").write_bytes(suite("t", "größe").replace("\n", "\r\n").encode(encoding))
    assert import_files([tmp_path / "windows"]).contracts == contracts_in("t: {columns: {größe: {unique: true}}}")


@pytest.mark.parametrize(
    ("files", "table", "message"),
    [
        ({"a": "tables: {t: {}}"}, None, "neither an ODCS 3 contract"),
        ({"a": "- 1"}, None, "should hold keys and values"),
        ({"a": "kind: x\nschema: ["}, None, r"a:\d: This is not valid YAML"),
        ({"a": "// Orders\n" + suite("orders")}, None, "Remove the comments that start with //"),
        ({"a": "kind: x\nkind: y"}, None, "a:2: kind is given twice"),
        ({"a": "schema: " + "[" * 5000}, None, "nested at most"),
        ({"a": "#" * 20_001}, None, "too large"),
        ({"a": "schema: [{name: a}, {name: b}]"}, "t", "the file has 2 tables"),
        ({"a": ORDERS, "b": suite("orders")}, None, "both describe orders"),
    ],
)
def test_what_cannot_be_imported_is_refused_with_its_cause(files, table, message, tmp_path, monkeypatch):
    monkeypatch.setattr(importer, "MAX_BYTES", 20_000)
    with pytest.raises(UsageError, match=message):
        import_files(write(tmp_path, **files), table)


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_a_damaged_file_still_gives_a_registry_that_passes_lint(seed, tmp_path):
    dice = Random(seed)
    ours = yaml.safe_load(odcs_yaml(contracts_in(examples("docs/contracts.md")[0])))
    documents = [*map(document_of, cases("odcs.yml") + cases("suites.yml")), *[ours] * 10]
    for document in documents * (15 if seed else 2):
        document = deepcopy(document)
        holder, key = dice.choice([slot for value in document.values() for slot in slots(value)])
        holder[key] = dice.choice(WRONG)
        result = imported(tmp_path, as_typed(document))
        assert result.contracts or result.findings


def test_an_unknown_key_is_listed_wherever_a_rule_could_stand(tmp_path):
    contracts = contracts_in("t: {columns: {a: {type: int, min: 1, values: [1], references: p.k}}}")
    document = yaml.safe_load(odcs_yaml(contracts))
    [table] = document["schema"]
    [column] = table["properties"]
    [rule] = column["quality"]
    places = [document, table, column, column["logicalTypeOptions"], *column["relationships"], rule, rule["arguments"]]
    for number, context in enumerate(places):
        context[f"novel{number}"] = 1
    listed = " ".join(not_enforced(imported(tmp_path, as_typed(document))))
    assert [number for number in range(len(places)) if f"novel{number} is not enforced" not in listed] == []


def test_the_manuals_example(tmp_path, monkeypatch):
    given, printed = examples("docs/standards.md")
    monkeypatch.chdir(tmp_path)
    write(tmp_path, **{"orders.odcs.yaml": given})
    assert lakegate("contract", "import", "orders.odcs.yaml").stdout == printed


@pytest.mark.slow
def test_the_catalogue_agrees_with_great_expectations():
    from great_expectations.expectations import registry

    for name, arguments in ARGUMENTS.items():
        fields = registry.get_expectation_impl(name).__fields__
        assert arguments.keys() <= fields.keys(), name
        assert {key for key, field in fields.items() if field.required} <= arguments.keys(), name
    others = set(registry.list_registered_expectation_implementations()) - ARGUMENTS.keys()
    assert [name for name in others if not any(word in name for word in NOT_ON_SPARK)] == []


@pytest.mark.slow
def test_a_suite_as_great_expectations_saves_it(tmp_path):
    import great_expectations as gx
    from great_expectations.expectations.row_conditions import Column

    condition = (Column("country") == "US") & Column("kind").is_in(["a", "b"])
    expectations = [
        gx.expectations.ExpectColumnValuesToNotBeNull(column="zip", row_condition=condition, severity="warning"),
        gx.expectations.ExpectColumnValueLengthsToBeBetween(column="zip", min_value=5),
        gx.expectations.ExpectTableRowCountToBeBetween(min_value=1),
    ]
    result = imported(
        tmp_path,
        json.dumps({"name": "t", "expectations": [each.configuration.to_json_dict() for each in expectations]}),
    )
    assert not_enforced(result) == []
    assert result.contracts == contracts_in("""
        t:
          min_rows: 1
          columns: {zip: {min_length: 5}}
          checks: [{column: zip, not_null: true, on_fail: warn, where: "(country = 'US') AND (kind IN ('a', 'b'))"}]
    """)
