"""Importing and exporting text, and the standard's own schema and examples."""

import os
from pathlib import Path

import pytest
import yaml

from lakegate.contracts import Payload, load_metadata
from lakegate.interop import import_files

ROOT = Path(__file__).parents[2]


def contracts_in(registry):
    """Raises unless the registry passes lint."""
    return load_metadata(Payload(files={"table_registry.yml": registry})).contracts


def imported(folder, text, table=None):
    (folder / "given.yml").write_text(text, encoding="utf-8")
    result = import_files([folder / "given.yml"], table)
    assert contracts_in(result.registry) == result.contracts
    return result


def not_enforced(result):
    return [finding.message for finding in result.findings if finding.code == "not-enforced"]


def cases(name):
    """Every single value stays the text that was typed, for the importer to parse."""
    return yaml.load((ROOT / "tests/cases/interop" / name).read_text(encoding="utf-8"), _AsTyped)


def document_of(case):
    if "expectations" in case:
        return {"name": "t", "expectations": case["expectations"]}
    table = {"properties": [{"name": "a"} | case["property"]]} if "property" in case else case.get("object", {})
    return {"kind": "DataContract"} | case.get("document", {"schema": [{"name": "t"} | table]})


def as_typed(data):
    return yaml.dump(data, Dumper=_Typing, sort_keys=False)


class _Bare(str):
    """Text that had no quotes around it."""


class _AsTyped(yaml.BaseLoader):
    def construct_scalar(self, node):
        return node.value if node.style else _Bare(node.value)


class _Typing(yaml.SafeDumper):
    def represent_data(self, data):
        if isinstance(data, _Bare):
            return yaml.ScalarNode(self.resolve(yaml.ScalarNode, data, (True, False)), str(data))
        return super().represent_data(data)


def odcs_folder(variable):
    folder = Path(os.environ.get(variable, ""), "odcs")
    if not os.environ.get(variable) or not folder.is_dir():
        pytest.skip(f"{variable} names no folder with odcs/, from github.com/bitol-io/open-data-contract-standard")
    return folder
