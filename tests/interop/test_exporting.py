import json
import os
import subprocess
from functools import cache

import pytest
import yaml
from jsonschema import Draft201909Validator

from lakegate.contracts import load_metadata
from lakegate.contracts.writing import registry_yaml
from lakegate.interop import import_files, odcs_yaml
from tests.contracts.random_contracts import random_registry
from tests.interop.documents import ROOT, contracts_in, imported, odcs_folder
from tests.support.manual import examples

SOURCES = ["example", "manual", "empty", *range(30)]


@cache
def exported(source):
    if source == "example":
        contracts = load_metadata(ROOT / "contracts").contracts
    elif isinstance(source, str):
        contracts = contracts_in(examples("docs/contracts.md")[0] if source == "manual" else "")
    else:
        contracts = random_registry(source)
    return contracts, odcs_yaml(contracts)


def exported_samples():
    samples = sorted(odcs_folder("LAKEGATE_TEST_SAMPLES").glob("*.yaml"))
    assert samples
    return [(contracts := import_files([sample]).contracts, odcs_yaml(contracts)) for sample in samples]


def hashes(contracts):
    return {table: contract.hash for table, contract in contracts.items()}


def assert_comes_back(folder, contracts, document):
    result = imported(folder, document)
    assert result.contracts == contracts
    assert hashes(result.contracts) == hashes(contracts) == hashes(contracts_in(registry_yaml(contracts)))
    assert [finding.code for finding in result.findings] == ([] if contracts else ["no-tables"])


@pytest.mark.parametrize("source", SOURCES)
def test_contracts_survive_a_round_trip(source, tmp_path):
    assert_comes_back(tmp_path, *exported(source))


@pytest.mark.slow
def test_random_contracts_survive_a_round_trip(tmp_path):
    for seed in range(100, 200):
        assert_comes_back(tmp_path, *exported(seed))


def test_the_standards_examples_import_and_survive_a_round_trip(tmp_path):
    for contracts, document in exported_samples():
        assert all(contract.columns for contract in contracts.values())
        assert_comes_back(tmp_path, contracts, document)


def test_exports_are_valid_odcs():
    schema = json.loads((odcs_folder("LAKEGATE_TEST_SCHEMAS") / "odcs-json-schema-v3.1.0.json").read_bytes())
    validator = Draft201909Validator(schema, format_checker=Draft201909Validator.FORMAT_CHECKER)
    for _, document in (*map(exported, SOURCES), *exported_samples()):
        assert [(error.json_path, error.message) for error in validator.iter_errors(yaml.safe_load(document))] == []


@pytest.mark.services
def test_exports_pass_datacontract_lint(tmp_path):
    if not (program := os.environ.get("LAKEGATE_TEST_DATACONTRACT")):
        pytest.skip("LAKEGATE_TEST_DATACONTRACT is not set. tests/services/datacontract installs the program")

    def lint(document):
        (tmp_path / "odcs.yaml").write_text(document, encoding="utf-8")
        return subprocess.run([program, "lint", "odcs.yaml"], cwd=tmp_path, capture_output=True, text=True, check=False)

    # The program is slow to start, so the generated contracts share one document.
    generated = {
        f"s{seed}.t{index}": each for seed in range(30) for index, each in enumerate(exported(seed)[0].values())
    }
    for document in (exported("example")[1], exported("manual")[1], exported("empty")[1], odcs_yaml(generated)):
        result = lint(document)
        assert result.returncode == 0, result.stdout
    assert lint(exported("manual")[1].replace("logicalType: integer", "logicalType: long")).returncode == 1


def test_other_tools_find_the_rules_in_standard_fields():
    document = yaml.safe_load(exported("manual")[1])
    [table] = document["schema"]
    columns = {each["name"]: each for each in table["properties"]}
    assert (document["version"], table["name"], table["physicalName"]) == ("2.1.0", "orders", "silver.orders")
    assert document["team"] == {"members": [{"username": "sales-data@example.com", "role": "owner"}]}
    [latency, _] = document["slaProperties"]
    assert latency == {"property": "latency", "value": 24, "unit": "h", "element": "orders.order_date"}
    assert (columns["order_id"]["primaryKey"], columns["order_date"]["required"]) == (True, True)
    assert columns["customer_id"]["relationships"] == [{"type": "foreignKey", "to": "customers.customer_id"}]
    assert columns["amount"]["logicalTypeOptions"] == {"minimum": 0, "maximum": 1000000}
    assert columns["status"]["quality"][0]["arguments"] == {"validValues": ["open", "shipped"]}
    kinds = [entry.get("metric") or entry.get("engine") or entry["type"] for entry in table["quality"]]
    assert kinds == ["rowCount", "duplicateValues", "sql", "sql", *["lakegate"] * 4, "greatExpectations"]


def test_an_edit_to_the_standard_fields_wins_over_the_custom_property(tmp_path):
    contracts = contracts_in("t: {not_null_columns: [a], checks: [{column: b, min: 1, where: c > 0}]}")
    document = odcs_yaml(contracts)
    assert document.count("as_written") == 2
    edited = document.replace("required: true", "required: false").replace("b >= 1", "b >= 7")
    contract = imported(tmp_path, edited).contracts["t"]
    assert (contract.not_null_columns, contract.columns["a"].not_null) == ((), False)
    assert [(check.min, check.row, check.where) for check in contract.checks] == [(None, "b >= 7", "c > 0")]
