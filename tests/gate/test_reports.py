import json
import re

import pytest
from markdown_it import MarkdownIt

from lakegate.errors import UsageError
from lakegate.results.gate_output import read_gate_output
from tests.gate.project import AMOUNT, GUID, LINEAGE, NOTEBOOK, REGISTRY, SUBSET

HOSTILE = (
    "x\n::error::a\r##vso[task.complete]b ##[group]c %0A::warning::d \x1b[2J @everyone @<1> #12 "
    "<img src=x> [e](https://example.com) **f** | ``` $(touch g)\n```\n# h"
)
HOSTILE_TABLE = "gold.$(touch g) <img> @everyone [e] -->"


def test_the_text_report(shop):
    shop.edit(REGISTRY, AMOUNT)
    lines = shop.run("gate", "--scope", "downstream").out.splitlines()
    assert (lines[0], lines[1].endswith("[column-removed]")) == ("Findings", True)
    assert lines[3:9] == [
        "2 tables in scope (downstream)",
        "  silver.orders  its contract changed",
        "  gold.sales     downstream of silver.orders",
        "",
        "Contract changes",
        "  breaking  silver.orders  the column amount was removed",
    ]
    assert "  Subject: Breaking change to silver.orders" in lines
    assert (
        lines[-1] == f"The gate blocks this change: 1 error. Compared with main at {shop.git('rev-parse', 'main')[:8]}."
    )


def test_repeated_findings_fold_into_one_line(shop):
    tables = [f"extra.t{n}" for n in range(30)]
    shop.edit(REGISTRY, "tables:\n", "tables:\n" + "".join(f"  {each}: {{columns: {{a: {{}}}}}}\n" for each in tables))
    shop.edit(SUBSET, "tables: [", f"tables: [{', '.join(tables)}, ")
    shop.edit(LINEAGE, "lineage:\n", "lineage:\n" + "".join(f"  {each}: {{}}\n" for each in tables))
    shop.edit(REGISTRY, AMOUNT)
    for output_format in ("text", "markdown"):
        shown = shop.run("gate", "--format", output_format).out
        assert (shown.count("no-min-rows"), shown.count("And 29 more like it: extra.t1,")) == (1, 1)
        assert shown.index("column-removed") < shown.index("no-min-rows") < shown.rindex("in scope")
    assert (
        shop.run("gate", "--all").out.count("[no-min-rows]") == shop.gate().findings.count("warning no-min-rows") == 30
    )


def test_the_last_line_counts_the_warnings_once(shop):
    assert shop.run("contract", "diff").out.startswith("No contract changed. Compared with main")
    shop.edit(REGISTRY, "min_rows: 100", "min_rows: 5")
    assert shop.run("gate").out.splitlines()[-1].startswith("The gate passes, with 1 warning. Compared with main")
    assert shop.run("contract", "diff").out.splitlines()[-1].startswith("1 contract change, with 1 warning. Compared")


def test_the_markdown_report(shop):
    shop.edit(REGISTRY, AMOUNT)
    markdown = shop.run("gate", "--format", "markdown", "--scope", "upstream").out
    assert markdown.startswith("## ❌ Lakegate blocks this change\n")
    assert "| bronze.orders | upstream of silver.orders |  |" in markdown
    assert "| breaking | silver.orders | the column amount was removed |" in markdown
    graph = next(token.content for token in MarkdownIt().parse(markdown) if token.info == "mermaid")
    names = dict(re.findall(r'(t\d+)\["(.*)"\]', graph))
    assert {(names[parent], names[child]) for parent, child in re.findall(r"(t\d+) --> (t\d+)", graph)} == {
        ("bronze.orders", "silver.orders"),
        ("silver.orders", "gold.sales"),
    }
    assert {style: names[node] for node, style in re.findall(r"class (t\d+) (\w+)", graph)} == {
        "broken": "silver.orders",
        "outside": "gold.sales",
    }


@pytest.fixture
def hostile(shop):
    """Hostile text in a contract, in a table's name and in a description. Gives the options to run with."""
    for name in (REGISTRY, SUBSET, LINEAGE, LINEAGE):
        shop.edit(name, "gold.sales", json.dumps(HOSTILE_TABLE))
    for harmless in ("finance@example.com", "support", "bi@example.com", "sales@example.com"):
        shop.edit(REGISTRY, harmless, json.dumps(HOSTILE))
    shop.edit(REGISTRY, "      amount:", f"      {json.dumps(HOSTILE)}:")
    shop.merge()
    shop.edit(REGISTRY, "min: 0", "min: -1")
    line = HOSTILE.replace("\n", " ").replace("\r", " ")
    return shop.described(f"## Affected Tables\n- `{HOSTILE_TABLE}`\n- {line}\n## Validation Scope Mode\n- [x] {line}")


@pytest.mark.parametrize("output_format", ["text", "json", "markdown"])
def test_nothing_becomes_a_logging_command(shop, hostile, output_format):
    outcome = shop.run("gate", "--format", output_format, *hostile)
    assert (outcome.code, "touch g" in outcome.out) == (1, True)
    assert not re.search(r"(?m)^\s*::|##(vso)?\[|[\x1b\r]", outcome.out + outcome.err)


def test_nothing_becomes_markup_or_a_mention(shop, hostile):
    markdown = shop.run("gate", "--format", "markdown", *hostile).out
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    assert {child.type for token in tokens for child in token.children or ()} == {"text"}
    assert [token.info for token in tokens if token.type == "fence"] == ["mermaid", "text", "yaml"]
    assert not [token for token in tokens if token.tag == "h1" or token.type == "html_block"]
    assert not re.search(r"@everyone|@<|@&lt;", markdown)
    graph = next(token.content for token in tokens if token.info == "mermaid")
    assert 't1["gold.#36;#40;touch g#41; #60;img#62; #64;everyone #91;e#93; --#62;"]' in graph


@pytest.mark.parametrize(
    ("variable", "command"), [("GITHUB_ACTIONS", r"::(error|warning) [^:]+::"), ("TF_BUILD", r"##vso\[task\.[^]]+\]")]
)
def test_each_annotation_is_one_command(shop, hostile, monkeypatch, tmp_path, variable, command):
    monkeypatch.setenv(variable, "true")
    monkeypatch.setenv("AGENT_TEMPDIRECTORY", str(tmp_path))
    lines = shop.gate(*hostile).err.splitlines()
    assert len(lines) >= 3
    for line in lines:
        assert not re.search(r"##(vso)?\[|%0A", line[re.match(command, line).end() :])
        assert "touch" not in line or "setvariable" not in line


def test_the_saved_report_hands_over_to_the_live_checks(shop, tmp_path):
    shop.write({NOTEBOOK: "changed"})
    shop.run("gate", "--scope", "downstream", "--save", tmp_path / "out", *shop.described(f"- lakehouse_id: {GUID}"))
    expected = read_gate_output(tmp_path / "out/gate.json")
    assert (expected.affected, expected.scope) == (("silver.orders",), ("gold.sales", "silver.orders"))
    assert (expected.overrides, len(expected.findings)) == ({"lakehouse_id": GUID}, 1)
    (tmp_path / "powershell.json").write_text((tmp_path / "out/gate.json").read_text(), encoding="utf-16")
    assert read_gate_output(tmp_path / "powershell.json") == expected


@pytest.mark.parametrize(
    "text",
    [
        None,
        "The gate passes.",
        '{"format": 1, "tables": []}',
        '{"format": 2, "affected": [], "scope": []}',
        '{"affected": [], "scope": [], "overrides": {"lakehouse_id": "../other"}}',
        f'{{"affected": [], "scope": [], "overrides": {{"tenant": "{GUID}"}}}}',
    ],
)
def test_an_invalid_saved_report_is_a_usage_error(tmp_path, text):
    if text:
        (tmp_path / "gate.json").write_text(text)
    with pytest.raises(UsageError, match="lakegate gate --format json"):
        read_gate_output(tmp_path / "gate.json")
