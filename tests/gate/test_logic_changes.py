"""`logic-changed`. Its cases are in tests/cases/gate/logic.yml.

A case has a notebook's `code`, and `edits` that replace every occurrence of a text. `changed` lists each finding, as
`TABLE.COLUMN` or as the table and what chooses its rows. All cases are in one pull request, each in its own lakehouse.
"""

import re
from pathlib import Path

import yaml

from tests.gate.project import REGISTRY
from tests.scanner.items.building import notebook
from tests.scanner.items.test_cases import files_of
from tests.scanner.test_impact import CASES as IMPACT_CASES

_FILE = Path(__file__).parents[1] / "cases/gate/logic.yml"
CASES = {name: case for name, case in yaml.safe_load(_FILE.read_bytes()).items() if not name.startswith("_")}


def logic_findings(project):
    outcome = project.gate()
    return outcome.code, [each for each in outcome.json["findings"] if each["code"] == "logic-changed"]


def test_cases(empty):
    empty.write({REGISTRY: "tables:\n  unrelated: {}\n"})
    for number, case in enumerate(CASES.values()):
        empty.write(notebook(f"n{number}", case["code"], f"lh{number}"))
    empty.merge()
    for number, case in enumerate(CASES.values()):
        code = case["code"]
        for old, new in case["edits"]:
            assert old in code, old
            code = code.replace(old, new)
        empty.write(notebook(f"n{number}", code, f"lh{number}"))
    found = {name: [] for name in CASES}
    for each in logic_findings(empty)[1]:
        number, table = each["table"].removeprefix("lh").split(".")
        what = f".{each['column']}" if each["column"] else re.search("its( .*) may change", each["message"])[1]
        found[list(CASES)[int(number)]].append(table + what)
    assert found == {name: case.get("changed", []) for name, case in CASES.items()}


def test_it_warns_and_says_what_the_column_feeds(empty):
    consumers = "{name: Finance, columns: [amount]}, {name: Fleet, columns: [vessel]}"
    empty.write(files_of(IMPACT_CASES["a dataflow, a warehouse view, a model and a report"]))
    empty.write({REGISTRY: f"tables:\n  wh.tolls: {{consumers: [{consumers}]}}\n"})
    empty.merge()
    empty.edit("d.Dataflow/mashup.pq", "* 2", "* 3")
    code, [finding] = logic_findings(empty)
    assert (code, finding["severity"], finding["table"], finding["column"]) == (0, "warning", "lh.calls", "toll")
    assert (finding["file"], finding["line"]) == ("d.Dataflow/mashup.pq", 6)
    assert finding["message"] == (
        "lh.calls: toll is now computed differently. It feeds wh.tolls.amount. Consumers: Finance. Models: m. "
        "Visuals: Sales (Overview: card of Revenue)."
    )
