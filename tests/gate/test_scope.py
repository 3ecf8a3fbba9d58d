import shutil
from itertools import pairwise

import pytest
import yaml

from tests.gate.project import AMOUNT, LINEAGE, NOTEBOOK, REGISTRY, SUBSET

EXAMPLE = ["ac", "bc", "ce", "de", "ef", "fg", "gh", "ei", "dj"]


def graph(edges, ungoverned=()):
    lineage = {table: {"downstream": []} for edge in edges for table in edge}
    for parent, child in edges:
        lineage[parent]["downstream"].append(child)
    governed = [table for table in lineage if table not in ungoverned]
    return {
        REGISTRY: "tables:\n"
        + "".join(f"  {table}: {{version: 1, min_rows: 1, columns: {{id: }}}}\n" for table in lineage),
        LINEAGE: yaml.dump({"lineage": lineage}, Dumper=yaml.CSafeDumper),
        SUBSET: f"subset: {{enabled: true, tables: [{', '.join(governed)}]}}",
    }


@pytest.mark.parametrize(
    ("mode", "scope"),
    [("affected_only", "f"), ("upstream", "abcdef"), ("downstream", "fgh"), ("full_lineage", "abcdefgh")],
)
def test_the_scope_example(empty, mode, scope):
    empty.write(graph(EXAMPLE))
    empty.merge()
    outcome = empty.gate(*empty.described(f"## Affected Tables\n- F\n## Validation Scope Mode\n- [x] {mode}"))
    assert (outcome.code, outcome.json["affected"], outcome.json["scope"]) == (0, ["f"], list(scope))


def test_the_walk_stops_at_an_ungoverned_table(empty):
    empty.write(graph(EXAMPLE, ungoverned="cg"))
    empty.merge()
    assert empty.gate("--tables", "f", "--scope", "full_lineage").json["scope"] == list("def")


@pytest.mark.slow
def test_a_chain_of_5000(empty):
    empty.write(graph(list(pairwise(f"t{number}" for number in range(5000)))))
    empty.merge()
    empty.edit(REGISTRY, "id: ")
    outcome = empty.gate("--scope", "downstream", "--save", empty.root.parent)
    assert (outcome.code, len(outcome.json["scope"])) == (1, 5000)
    markdown = (empty.root.parent / "gate.md").read_text(encoding="utf-8")
    assert "t0 --> t1" in markdown
    assert "4,975 more tables" in markdown
    assert len(markdown) < 10_000


@pytest.mark.parametrize(("options", "shown"), [((), 1), (("--all",), 5), (("--format", "markdown"), 5)])
def test_only_the_first_notices_are_shown(empty, options, shown):
    files = graph(EXAMPLE)
    empty.write(files)
    empty.merge()
    empty.write({REGISTRY: files[REGISTRY].replace("id: ", "")})
    out = empty.run("gate", *options).out
    assert (out.count("Notice to send"), f"The JSON report has {10 - shown} more notices." in out) == (shown, True)


def test_each_table_says_why_it_is_in_scope(shop):
    shop.write({NOTEBOOK: "changed"})
    tables = shop.gate("--tables", "silver.orders", "--scope", "full_lineage").json["tables"]
    assert {each["table"]: each["reasons"] for each in tables} == {
        "silver.orders": ["notebooks/orders.Notebook changed", "declared in the description or with --tables"],
        "gold.sales": ["downstream of silver.orders"],
        "bronze.orders": ["upstream of silver.orders"],
    }


@pytest.mark.parametrize("state", ["committed", "staged", "unstaged"])
@pytest.mark.parametrize("change", ["edit", "add", "delete", "move out", "move in"])
def test_any_change_in_a_governed_folder_counts(shop, change, state):
    shop.write({"notebooks/orders.Notebook/.platform": "{}", "notes.txt": "some notes"})
    shop.merge()
    {
        "edit": lambda: shop.write({NOTEBOOK: "changed"}),
        "add": lambda: shop.write({'notebooks/orders.Notebook/größe "1".py': ""}),
        "delete": (shop.root / NOTEBOOK).unlink,
        "move out": lambda: shutil.move(NOTEBOOK, "elsewhere.py"),
        "move in": lambda: shutil.move("notes.txt", "notebooks/orders.Notebook"),
    }[change]()
    if state == "staged":
        shop.git("add", "--all")
    if state == "committed":
        shop.commit()
    assert shop.gate().json["affected"] == ["silver.orders"]


def test_a_pipeline_counts(shop):
    shop.write({"pipelines/ingest.DataPipeline/pipeline-content.json": "[]"})
    assert shop.gate().json["affected"] == ["bronze.orders"]


def test_a_notebook_that_is_deleted_with_its_entries_counts(shop):
    shutil.rmtree("notebooks/orders.Notebook")
    shop.edit(SUBSET, "notebooks/orders.Notebook")
    shop.write({"contracts/notebook_outputs.yml": "notebook_outputs:"})
    assert shop.gate().json["tables"][0]["reasons"] == ["notebooks/orders.Notebook was removed"]


def test_a_renamed_notebook_does_not_slip_out_of_the_subset(shop):
    shop.git("mv", "notebooks/orders.Notebook", "notebooks/clean.Notebook")
    outcome = shop.gate()
    assert (outcome.json["affected"], outcome.findings) == (["silver.orders"], ["warning missing-folder"])


def test_a_governed_notebook_without_outputs_is_pointed_out(shop):
    shop.edit(SUBSET, "notebooks/orders.Notebook", r"'.\notebooks\New.Notebook\'")
    shop.write({"notebooks/new.Notebook/notebook-content.py": ""})
    assert shop.gate().findings == ["warning no-longer-governed", "warning unknown-outputs"]


def test_what_is_not_governed_is_left_alone(shop):
    shop.edit(REGISTRY, "tables:\n", "tables:\n  lab.trial: {version: 1, freshness_hours: 1, columns: {a: }}\n")
    shop.merge()
    shop.edit(REGISTRY, "{a: }", "{}")
    shop.write({"notebooks/other.Notebook/notebook-content.py": "x", "notebooks/orders.Notebook.bak/x.py": "x"})
    report = shop.gate().json
    assert (report["status"], report["affected"], report["changes"]) == ("passed", [], [])


def test_with_only_a_registry_everything_in_it_is_governed(shop):
    shop.git("rm", SUBSET, LINEAGE)
    shop.merge()
    shop.write({"notebooks/other.Notebook/notebook-content.py": "changed"})
    outcome = shop.gate()
    assert (outcome.json["affected"], outcome.findings) == (["gold.sales"], [])


def test_a_contract_affects_its_table_but_a_comment_does_not(shop):
    shop.edit(REGISTRY, AMOUNT, f"# net of tax\n{AMOUNT}")
    assert shop.gate().json["affected"] == []
    shop.edit(REGISTRY, "min_rows: 100", "min_rows: 200")
    assert shop.gate().json["affected"] == ["silver.orders"]
