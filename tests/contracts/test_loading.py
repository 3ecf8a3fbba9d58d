import json
from datetime import date, time
from pathlib import Path

import jsonschema
import pytest
import yaml

from lakegate import LakegateError
from lakegate.contracts import Payload, load_metadata, read_metadata
from lakegate.contracts.datatypes import parse_type
from lakegate.contracts.json_schema import json_schema
from lakegate.contracts.rules import rules_of
from lakegate.contracts.value_rules import MEANINGS, ValueRules, ValueRuleSpec

EXAMPLE = Path(__file__).parents[2] / "contracts"
CLEAN = """\
tables:
  silver.orders:
    version: 1.10
    description: Größe
    delivery: {mode: append, due: "06:00"}
    primary_key: [id]
    on_fail: warn
    columns:
      fax: {type: "decimal(8,2)", not_null: true, deprecated: {remove_after: 2027-03-31}}
"""


def load(data):
    return load_metadata(Payload.from_bytes({"table_registry.yml": data}, "contracts"))


def test_values_are_read_as_typed():
    contract = load(CLEAN.encode()).contracts["silver.orders"]
    assert (contract.version, contract.delivery.due) == ("1.10", time(6))
    assert contract.columns["fax"].deprecated.remove_after == date(2027, 3, 31)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("\n", "\r\n"),
        ("tables:", "\ufeff---\ntables:"),
        ("tables:\n", ""),
        ("silver.orders", '"`Silver`.ORDERS"'),
        ("on_fail: warn", "On_Fail: WARN"),
        ("not_null: true", "not_null: Yes"),
        ('"06:00"', "6:00"),
        ('"06:00"', "6 am"),
        ("[id]", "id"),
        ("decimal(8,2)", "NUMERIC( 8, 2 )"),
        *(("2027-03-31", spelt) for spelt in ("2027/3/31", "31.03.2027", "3/31/2027", "'March 31, 2027'")),
        ("    columns:", "    checks:\n    schema:\n    columns:"),
        ("on_fail: warn", "<<: {on_fail: warn, version: 9}"),
    ],
)
def test_a_file_as_people_type_it_means_the_same(clean, typed):
    ours, theirs = (load(text.encode()).contracts for text in (CLEAN, CLEAN.replace(clean, typed)))
    assert theirs == ours
    assert theirs["silver.orders"].hash == ours["silver.orders"].hash


def test_utf_16_as_powershell_saves_it():
    assert load(CLEAN.encode("utf-16")).payload == load(CLEAN.encode()).payload


def test_the_seven_files_of_debit():
    files = {
        "subset_scope.yml": "subset: {enabled: true, tables: [silver.trips, Files/Out], notebooks: [nb/a.Notebook]}",
        "table_registry.yml": """
            tables:
              silver.trips:
                {min_rows: 5, min_rows_date_check: -1, freshness_column: day, freshness_hours: 0,
                 execution_freshness_hours: 24, schema: {required_columns: [id]}, not_null_columns: [id],
                 checks: [{name: fares, sql: "SELECT COUNT(1) FROM {table} WHERE fare < 0", expect_eq: 0}]}
              Files/Out: {min_rows: 0}
              silver.ungoverned:
            """,
        "table_lineage.yml": "lineage: {silver.trips: {downstream: [Files/Out]}, Files/Out: {downstream: []}}",
        "notebook_outputs.yml": "notebook_outputs: {a.Notebook: {logical_id: x, tables: [Silver.Trips]}}",
        "pipeline_outputs.yml": "pipeline_outputs:",
        "execution_freshness.yml": "freshness_gating: {enabled: true, mode: hard, exempt_tables: [Files/Out]}",
        "advanced_checks.yml": "advanced_checks: [{name: a, notebook_name: b, notebook_id: '', timeout_sec: 9}]",
    }
    metadata = load_metadata(Payload(files=files))
    assert metadata.governed == {"silver.trips", "Files/Out"}
    rules = {rule.name: rule for rule in rules_of(metadata.contracts["silver.trips"])}
    assert list(rules) == ["schema", "row_count", "not_null:id", "fares"]
    assert (rules["row_count"].mode, rules_of(metadata.contracts["Files/Out"])) == ("business_offset", [])
    assert metadata.notebook_outputs["a.Notebook"].tables == ("silver.trips",)
    assert (metadata.freshness_gating.mode, metadata.check_notebooks[0].timeout_sec) == ("hard", 9)


def test_each_guarantee_is_one_named_rule():
    contract = load(b"""
        t:
          primary_key: [a, b]
          not_null_columns: [a]
          columns: {b: {type: int, not_null: true, on_fail: warn}}
          checks:
            - {column: c, min: 0, max: 1}
            - {name: mine, column: c, min: 0, max: 1, unique: true}
            - {sql: SELECT 1, expect_eq: 1}
    """).contracts["t"]
    names = [
        "schema",
        "not_null:a",
        "unique:a,b",
        "type:b",
        "not_null:b",
        "min:c",
        "max:c",
        "mine",
        "mine:unique",
        "sql:1",
    ]
    assert [rule.name for rule in rules_of(contract)] == names


def test_every_value_rule_has_its_sql_and_wording():
    assert [type(MEANINGS[key]) for key in ValueRules.__struct_fields__] == [ValueRuleSpec] * len(MEANINGS)


@pytest.mark.parametrize(
    ("narrow", "wide", "widens"),
    [
        ("int", "bigint", True),
        ("bigint", "int", False),
        ("int", "double", True),
        ("int", "float", False),
        ("bigint", "double", False),
        ("int", "decimal(12,2)", True),
        ("int", "decimal(11,2)", False),
        ("decimal(10,2)", "decimal(10,3)", False),
        ("int", "string", False),
        ("map<string,struct<a:int>>", "map<varchar(5),struct<A long>>", True),
        ("struct<a:int,b:int>", "struct<b:int,a:int>", False),
    ],
)
def test_widening(narrow, wide, widens):
    assert parse_type(narrow).widens_to(parse_type(wide)) is widens


def test_a_payload_survives_json_and_a_newer_one_is_refused():
    payload = Payload.from_folder(EXAMPLE)
    assert Payload.from_json(payload.to_json()) == payload
    with pytest.raises(LakegateError, match="newer Lakegate"):
        Payload.from_json('{"format": 2}')


def test_the_examples_schema_file_is_current():
    stored = json.loads((EXAMPLE / "lakegate.schema.json").read_text(encoding="utf-8"))
    assert stored == json_schema(), "run: lakegate contract schema > contracts/lakegate.schema.json"


@pytest.mark.parametrize("path", sorted(EXAMPLE.rglob("*.yml")), ids=lambda path: path.name)
def test_each_example_file_points_at_the_schema_and_meets_it(path):
    text = path.read_text(encoding="utf-8")
    schema = json.loads((path.parent / text.splitlines()[0].partition("$schema=")[2]).read_text(encoding="utf-8"))
    jsonschema.validate(yaml.safe_load(text), schema)


def test_the_schema_refuses_a_misspelt_key():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"tables": {"t": {"columns": {"a": {"not_nul": True}}}}}, json_schema())


def test_an_unknown_file_is_reported_and_its_content_never_stored():
    payload = Payload.from_bytes({"table_registry.yml": b"t:", "table_linage.yml": b"password: secret"}, "contracts")
    [finding] = read_metadata(payload)[1]
    assert "Did you mean table_lineage.yml?" in finding.message
    assert b"secret" not in payload.to_json()
