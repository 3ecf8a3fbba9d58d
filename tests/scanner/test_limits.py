"""Code that would run for ever, or fill the memory, ends as unresolved, and the next cell is still read."""

import json
import re
from pathlib import Path

import pytest

from lakegate.scanner import ColumnTracer, KnownSchema, limits, parse_notebook, read_notebook, read_sql

MARKER = "\n# CELL ********************\n"
FAN_OUT = "".join(f"def f{n}(): f{n + 1}(); f{n + 1}(); f{n + 1}()\n" for n in range(25))
CASES = {
    "recursion": ("def f(n): return f(n + 1)\nspark.table(f(0))", "recurse too deeply"),
    "a long chain of calls": ("".join(f"def f{n}(): f{n + 1}()\n" for n in range(99)) + "f0()", "nested or recurse"),
    "calls that fan out": (FAN_OUT + "f0()", "too many steps"),
    "a huge range": (
        "for n in range(10**12): spark.table(f't{n}')\nfor n in range(999999): spark.table(f'u{n}')",
        "u?",
    ),
    "loops in loops": (
        "r = range(999)\n[[a + b + c for a in r for b in r] and spark.table(f't{c}') for c in r]",
        "steps",
    ),
    "an endless loop": ("n = 0\nwhile True:\n    n += 1\n    spark.table(f't{n}')", "t?"),
    "a string that is multiplied": ("spark.table('x' * 9999999999)", "a string grows past"),
    "a string that doubles": ("s = 'x'\nfor _ in range(99): s += s", "a string grows past"),
    "a string that replaces itself": ("s = 'xx'\nfor _ in range(99): s = s.replace('x', s)", "a string grows past"),
    "a wide format": ("spark.table(f'{1:9999999999}')", "could not resolve"),
    "a list that doubles": ("x = ['t']\nfor _ in range(99): x = x + x\nspark.table(x[-1] + x[0])", "could not resolve"),
    "a list in itself": ("import json\nx = []\nx += [x, x, x, x]\nspark.table(json.dumps(x))", "too many steps"),
    "a number that squares": ("n = 9\nfor _ in range(99): n *= n\nspark.table(f't{n}')", "t?"),
    "a pattern that backtracks": ("import re\nspark.table(re.sub('(a+)+b', '', 'a' * 90))", "could not resolve"),
    "YAML with aliases": ("import yaml\nspark.table(yaml.safe_load('[&a t, *a]')[0])", "could not resolve"),
    "deep brackets": ("[" * 5000 + "]" * 5000, "does not parse"),
    "a long sum": ("x = " + " + ".join(["a"] * 2000), "nested too deeply"),
    "deep SQL": ("%%sql\n" + "SELECT * FROM (" * 500 + "t" + ")" * 500, "does not parse"),
    "SQL variables that double": ("%%sql\nSET a = xx;" + "SET a = ${a}${a};" * 99, "a string grows past"),
    "a long cell": ("x = 1\n" * limits.MAX_CELL_LENGTH, "the code is longer than"),
    "a long statement": ("%%sql\nSELECT " + "1," * limits.MAX_CELL_LENGTH, "the statement is longer than"),
}


def read(*cells, **options):
    return read_notebook(parse_notebook("main", MARKER.join(cells)), **options)


def reasons(code):
    return " | ".join(item.reason for item in code.unresolved)


@pytest.fixture(params=[5, pytest.param(1, marks=pytest.mark.slow)], ids=["a fifth of the steps", "every step"])
def steps(request, monkeypatch):
    for name in ("MAX_STEPS", "MAX_STEPS_AT_ONCE"):
        monkeypatch.setattr(limits, name, getattr(limits, name) // request.param)


@pytest.mark.usefixtures("steps")
@pytest.mark.parametrize(("cell", "reason"), CASES.values(), ids=CASES)
def test_runaway_code_is_unresolved(cell, reason):
    code = read(cell, "spark.table('after')")
    assert reason in reasons(code)
    assert code.reads[-1].name.table == "after"


def test_an_item_stops_when_its_steps_are_spent(monkeypatch):
    monkeypatch.setattr(limits, "MAX_STEPS_AT_ONCE", 1000)
    monkeypatch.setattr(limits, "MAX_STEPS", 3000)
    code = read(FAN_OUT, "f0()\n" * 50, "spark.table('after')")
    assert not code.reads
    assert [item.at.line for item in code.unresolved] == [28, 29, 30, 80]


def test_run_stops_at_a_depth():
    code = read("%run 1", find_notebook=lambda name: parse_notebook(name, f"%run {int(name) + 1}"))
    assert len(code.includes) == limits.MAX_INCLUDE_DEPTH
    assert "include each other" in reasons(code)


@pytest.mark.usefixtures("steps")
def test_run_that_fans_out_ends():
    code = read("%run 1", find_notebook=lambda name: parse_notebook(name, f"%run {int(name) + 1}\n" * 9))
    assert "too many steps" in reasons(code)


def test_a_long_file_is_refused():
    text = " " * (limits.MAX_FILE_LENGTH + 1)
    assert "the file is longer" in reasons(read(text))
    assert "the file is longer" in reasons(read_sql("main", text, "spark"))


def test_deep_json_is_refused():
    assert "not valid JSON" in reasons(read_notebook(parse_notebook("main.ipynb", '{"cells": ' + "[" * 1_000_000)))


def test_a_cell_of_one_json_string_is_read():
    text = json.dumps({"cells": [{"cell_type": "code", "source": "\n" * 100_000 + "spark.table('a')"}]})
    assert [str(read.name) for read in read_notebook(parse_notebook("main.ipynb", text)).reads] == ["a"]


@pytest.mark.parametrize(
    ("step", "is_known"), [("df.join(df)", False), ("df.union(df)", True), ("df.withColumn('a', df.a)", True)]
)
def test_columns_are_followed_through_long_chains(step, is_known):
    code = read(f"df = spark.table('s').select('a')\nfor _ in range(999): df = {step}\ndf.write.saveAsTable('t')")
    tracer = ColumnTracer(lambda _: KnownSchema())
    schema = tracer.written(code.writes[0])
    assert (schema.closed, len(schema.columns)) == ((True, 1) if is_known else (False, 0))
    assert {required.column for required in tracer.needs(code)} == {"a"}


def test_every_limit_is_documented():
    pages = (Path(__file__).parents[2] / "docs" / name for name in ("scan.md", "items.md", "dataflows.md"))
    texts = (page.read_text(encoding="utf-8") for page in pages)
    sections = (text.partition("| Limit |")[2].replace("| 1 MB", f"| {2**20:,}") for text in texts)
    stated = re.findall(r"\d[\d,]*\d|\d", "".join(sections))
    assert [name for name, value in vars(limits).items() if name[:4] == "MAX_" and f"{value:,}" not in stated] == []
