"""`lakegate impact`. Most cases are in tests/cases/impact.yml.

A case has `notebooks` in the lakehouse lh, whose code starts on line 2, and other `files`. `name@1` gives a notebook's
lakehouse an id, and `name@1 old` another name too. Every other key is a question, with all of its answer:
`TABLE.COLUMN HOW @LINE` for a column, `ITEM: DETAIL` for a reader, and `? @LINE REASON` where the trail is lost.
"""

import json
import re
from pathlib import Path

import pytest
import yaml

from lakegate.errors import UsageError
from lakegate.scanner.impact.question import find_impact
from lakegate.scanner.impact.rendering import mermaid_graph, tree_lines
from tests.scanner.items.building import CELL, logical_id
from tests.scanner.items.test_cases import files_of
from tests.support.manual import text_of
from tests.test_guides import Reader

CASES = yaml.safe_load((Path(__file__).parents[1] / "cases/impact.yml").read_text(encoding="utf-8"))


def repository(case):
    files = files_of(case) if "files" in case else {}
    for key, code in case.get("notebooks", {}).items():
        name, number, store = re.fullmatch(r"([^@]*)@?(\d*) ?(.*)", key).groups()
        lakehouse = {"default_lakehouse_name": store or "lh", "default_lakehouse": number and logical_id(number)}
        header = json.dumps({"metadata": {"dependencies": {"lakehouse": lakehouse}}})[:-1]
        source = json.dumps(code.splitlines(keepends=True), indent=0)
        files[f"{name}.ipynb"] = f'{header}, "cells": [{{"source": {source}}}]}}'
    return files


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_case(case):
    for question in case.keys() - {"notebooks", "files"}:
        subject, _, upstream = question.partition(" ")
        report = find_impact(subject, repository(case), upstream=bool(upstream)).to_dict()
        found = [f"{each['table']}.{each['column']} {each['how']} @{each['line']}" for each in report["columns"]]
        found += (f"{each['item']}: {each['detail']}" for each in report["readers"])
        found += (f"? @{each['line']} {each['reason']}" for each in report["unresolved"])
        assert sorted(found) == sorted(case[question]), question


def test_the_fields_of_the_json():
    report = find_impact("s.a", repository(CASES["a whole table"]))
    assert report.to_dict() == {
        "format": 1,
        "columns": [
            {"table": "t", "column": "a", "how": "copied", "file": "one.ipynb", "line": 2},
            {"table": "u", "column": "a", "how": "copied", "file": "two.ipynb", "line": 2},
        ],
        "readers": [
            {"item": "one", "kind": "notebook", "detail": "reads s.a", "file": "one.ipynb", "line": 2},
            {"item": "two", "kind": "notebook", "detail": "reads t.a", "file": "two.ipynb", "line": 2},
        ],
        "unresolved": [],
    }


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        ("cals.toll", "Nothing here reads or writes cals.toll. Did you mean calls?"),
        ("calls.tol", "calls has no column tol. Did you mean toll?"),
        ("", "Nothing here reads or writes"),
        ("orders", "orders could be bronze.orders or silver.orders."),
    ],
)
def test_a_name_that_does_not_fit(subject, message):
    code = 'spark.table("bronze.orders").select("toll").write.saveAsTable("calls"); spark.table("silver.orders")'
    with pytest.raises(UsageError, match=message):
        find_impact(subject, repository({"notebooks": {"n": code}}))


def test_a_column_with_a_dot_in_its_name():
    code = "spark.table('raw').select('`port.name`').write.saveAsTable('s')"
    report = find_impact("raw.port.name", repository({"notebooks": {"n": code}})).to_dict()
    assert [(each["table"], each["column"]) for each in report["columns"]] == [("s", "port.name")]


def test_a_column_that_may_be_misspelled():
    report = find_impact("raw.fees", repository(CASES["copied, renamed and computed, from item to item"]))
    assert "No code names the column fees of raw" in list(tree_lines(report))[-1].plain


def test_the_example_in_the_docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Reader(tmp_path).follow(page := text_of("docs/impact.md")) == page


def test_names_stay_text():
    code = r"""spark.table("s").withColumn('x"] --> <b>\x1b[31m\n', col("a")).drop("a").write.saveAsTable("t")"""
    report = find_impact("s.a", repository({"notebooks": {"n": code}}))
    assert mermaid_graph(report).split("\n  ")[2:] == [
        'n1["t.x#34;#93; --#62; #60;b#62;#27;#91;31m#10;"]',
        "n0 -->|renamed| n1",
    ]
    assert all(line.plain.isprintable() for line in tree_lines(report))


def test_long_chains_need_no_recursion():
    steps = "\n".join(f'df = df.withColumn("v", col("v") + {number})' for number in range(1100))
    copies = "\n".join(f'spark.table("t{n}").select("v").write.saveAsTable("t{n + 1}")' for n in range(1100))
    code = f'{CELL}\ndf = spark.table("s")\n{steps}\ndf.write.saveAsTable("t0")\n{copies}'
    report = find_impact("t1100.v", {"n.Notebook/notebook-content.py": code}, upstream=True)
    assert len(list(tree_lines(report))) == 1104
