"""Runs the gate on each case in tests/cases/gate/. The top of code.yml explains their keys."""

import re
import shutil
from pathlib import Path

import pytest
import yaml

from tests.gate.project import REGISTRY, found
from tests.scanner.items.building import logical_id, notebook

CASES = {
    name: case
    for file in ("code", "write_matching", "drafts", "habits", "references", "warehouses")
    for name, case in yaml.safe_load((Path(__file__).parents[1] / f"cases/gate/{file}.yml").read_text()).items()
}


def write(project, key, code):
    folder, name, lakehouse, identity = re.fullmatch(r"(.*/)?([^@]+)@?([^#]*)#?(.*)", key).groups("")
    with_id = f'"default_lakehouse": "{logical_id(identity)}", ' if identity else ""
    for path, text in notebook(name, code, lakehouse).items():
        project.write({folder + path: text.replace('"default_lakehouse_name"', f'{with_id}"default_lakehouse_name"')})


def apply(project, key, change):
    folder = f"{key.partition('@')[0]}.Notebook"
    if change is None:
        shutil.rmtree(folder)
    elif isinstance(change, str):
        write(project, key, change)
    else:
        path = REGISTRY if key == "registry" else key if Path(key).is_file() else f"{folder}/notebook-content.py"
        for old, new in zip(change[::2], change[1::2], strict=True):
            project.edit(path, old, new)


@pytest.mark.parametrize("name", CASES)
def test_case(name, empty):
    case = CASES[name]
    empty.write(case.get("files", {}))
    if "registry" in case or not case.get("init"):
        empty.write({REGISTRY: f"tables:\n  {case.get('registry', 'unrelated: {}')}\n"})
    for key, code in case["base"].items():
        write(empty, key, code)
    if case.get("init"):
        assert empty.run("init").code == 0
    if "drafted" in case:
        drafts = yaml.safe_load(Path(REGISTRY).read_text())["tables"]
        assert {table: draft.get("columns", {}) for table, draft in drafts.items()} == case["drafted"]
    empty.merge()
    for key, change in case.get("change", {}).items():
        apply(empty, key, change)
    outcome = empty.gate()
    labels, findings = found(outcome, notes=not case.get("init"))
    assert labels == case.get("findings", []), [each["message"] for each in findings]
    assert outcome.code == any(label.startswith("error") for label in labels)
    assert [words for words in case.get("says", ()) if words not in findings[0]["message"]] == []
    assert outcome.json["affected"] == case.get("affected", outcome.json["affected"])
    if "readers" in case:
        assert sorted({each["file"].partition(".")[0] for each in findings[0]["readers"]}) == case["readers"]
    if "after_update" in case:
        assert empty.run("init", "--update", "--format", "json").json["errors"] == []
        labels, findings = found(empty.gate(), notes=False)
        assert labels == case["after_update"], [each["message"] for each in findings]
        assert empty.run("init", "--update", "--format", "json").json["files"] == []
