"""The cases of tests/cases/items/: the tables and columns that dataflows, copies, models and reports use.

A case has `files`, or one of these short forms, and is about the last of its files unless it names an `item`:

    m           the queries of a dataflow, in which LAKE navigates to the lakehouse lh
    query       the steps of one query that is written to lh.out, and starts from `calls`, which is lh.calls
    copy        the settings of a pipeline's copy activity, from lh.calls to lh.out unless they say otherwise

It expects these, each of which is empty if it is left out, except that `reads` and `needs` are then not compared:

    reads       the tables that `lakegate scan` lists
    writes      for each table, the kind of write and its columns, with `...` if it may have others
    needs       the columns that it requires of tables. Those of a measure or a visual go under `usages`
    unresolved  a part of the reason, by line
"""

import json
from collections import defaultdict
from pathlib import Path

import pytest
import yaml

from lakegate.scanner import limits
from lakegate.scanner.lineage_graph import LineageGraph
from lakegate.scanner.listing import list_items
from lakegate.scanner.name_resolution import NameResolver
from lakegate.scanner.scan import Scanner
from lakegate.scanner.table_columns import TableColumns
from tests.scanner.items.building import activity, dataset, logical_id, pipeline, platform

CASES = {
    f"{path.stem}: {name}": case
    for path in sorted((Path(__file__).parents[2] / "cases/items").glob("*.yml"))
    for name, case in yaml.safe_load(path.read_text(encoding="utf-8")).items()
    if not name.startswith("_")
}
LAKE = 'Lakehouse.Contents(null){[workspaceId = "w"]}[Data]{[lakehouseId = "LH_ID"]}[Data]'
QUERY = """\
section Section1; shared DefaultDestination = LAKE; [BindToDefaultDestination = true] shared out = let \
calls = LAKE{[Id = "calls", ItemKind = "Table"]}[Data], STEPS
in result;"""


def files_of(case):
    files = platform("lh", "Lakehouse") | case.get("with", {}) | case.get("files", {})
    if "m" in case or "query" in case:
        files["d.Dataflow/mashup.pq"] = case.get("m") or QUERY.replace("STEPS", case["query"])
    if "copy" in case:
        sides = {"source": dataset("lh", "calls"), "sink": dataset("lh", "out")}
        settings = case["copy"] | {side: sides[side] | case["copy"].get(side, {}) for side in sides}
        files |= pipeline("p", activity("Copy", **settings), **case.get("properties", {}))
    texts = {path: text if isinstance(text, str) else json.dumps(text, indent=1) for path, text in files.items()}
    return {path: text.replace("LAKE", LAKE).replace("LH_ID", logical_id("lh")) for path, text in texts.items()}


def observed(files, path):
    scan = Scanner().scan(files)
    columns = TableColumns(LineageGraph(scan, NameResolver([scan])), {})
    [item_scan] = [each for item, each in scan.standalone.items() if item.path == path]
    [listed] = [each for each in list_items(scan).items if each.path == path]
    writes, needs = {}, defaultdict(set)
    for script in item_scan.scripts:
        for write in script.code.writes:
            schema = columns.tracer(script).written(write)
            names = [f"{each.name}:{each.type}" if each.type else each.name for each in schema.columns]
            writes[f"{write.kind} {write.name}"] = ", ".join(names + ["..."] * (not schema.closed))
        for required, tables in columns.expected_by(script):
            needs[required.detail].update(f"{table.name}.{required.column}" for table in tables)
    needs = {detail: " ".join(sorted(names)) for detail, names in needs.items()}
    return {
        "reads": " ".join(sorted({f"{each.qualifier}.{each.table}".lstrip(".") for each in listed.reads})),
        "writes": writes,
        "needs": needs.pop("", ""),
        "usages": needs,
        "unresolved": [(site.at.line, site.reason) for site in item_scan.unresolved],
    }


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    case = CASES[name]
    files = files_of(case)
    found = observed(files, case.get("item", list(files)[-1]))
    sites, expected_sites = found.pop("unresolved"), case.get("unresolved", {})
    assert [line for line, _ in sites] == list(expected_sites), sites
    assert all(expected_sites[line] in reason for line, reason in sites), sites
    assert found == {key: case.get(key, found[key] if key in ("reads", "needs") else {}) for key in found}


def doubling(first, step):
    steps = "".join(f"s{n + 1} = {step.replace('@', f's{n}')}, " for n in range(60))
    return f"s0 = {first}, {steps}"


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ("result = " + "(" * 100_000, "nested more than 64 deep"),
        ("result = type " + "{" * 100_000, "nested more than 64 deep"),
        ("result = calls" + "[a]" * 5_000, "nested too deeply"),
        ("result = s0, " + ", ".join(f"s{n} = s{n + 1}" for n in range(5_000)), "nested too deeply"),
        (doubling('"ab"', "@ & @") + "result = calls", "a string grows past"),
        (f'a = "{"a" * 500_000}", result = List.Transform({{{"a, " * 5_000}a}}, Text.Upper)', "too many steps"),
        (doubling("{1}", "{@, @}") + 'result = Table.AddColumn(calls, "a", each s60)', "too many steps"),
        (doubling("each _", "each @(@(_))") + "result = s60(calls)", "too many steps"),
    ],
    ids=lambda each: each[-30:],
)
def test_m_past_a_limit_is_unresolved_and_its_table_is_still_written(steps, reason, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STEPS_AT_ONCE", 20_000)
    found = observed(files_of({"query": steps}), "d.Dataflow/mashup.pq")
    assert found["writes"] == {"replace lh.out": "..."}
    assert [reason in site for _, site in found["unresolved"]] == [True]


def test_long_queries_and_long_chains_of_measures_are_followed():
    steps = "".join(f'\ns{n + 1} = Table.RenameColumns(s{n}, {{"c{n}", "c{n + 1}"}}),' for n in range(1_000))
    branches = "".join(f"if [c1000] = {n} or [k] = {n} then {n} else " for n in range(500))
    case = {"query": f's0 = calls,{steps} result = Table.AddColumn(s1000, "n", each {branches} 0)'}
    assert observed(files_of(case), "d.Dataflow/mashup.pq")["needs"] == "calls.c0 calls.k"
    files = files_of(CASES["power_bi: a visual uses columns through measures"])
    chain = "".join(f"\tmeasure m{n} = [m{n + 1}]\n" for n in range(1_500)) + "\tmeasure m1500 = SUM(Calls[Fee])\n"
    files["m.SemanticModel/definition/tables/More.tmdl"] = "table More\n\tmeasure Margin = [m0]\n" + chain
    assert observed(files, "r.Report/definition.pbir")["usages"]["Overview: card of Margin"] == "calls.fee"


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("d.Dataflow/mashup.pq", " " * 2_000_001, "longer than 2,000,000"),
        ("m.SemanticModel/t.tmdl", "table T\n\tmeasure M = " + "1" * 2_000_001, "longer than 2,000,000"),
        ("m.SemanticModel/t.tmdl", "table T\n\tmeasure M = " + "(" * 65, "nested more than 64 deep"),
        ("r.Report/definition.pbir", '{"a":' * 201 + "1" + "}" * 201, "nested more than 200 deep"),
    ],
    ids=lambda each: each[:30].strip(),
)
def test_a_file_past_a_limit_is_unresolved(path, text, reason):
    assert [reason in site for _, site in observed({path: text}, path)["unresolved"]] == [True]


def test_a_report_is_read_again_only_if_it_or_its_model_changes():
    files, scanner = files_of(CASES["power_bi: a visual uses columns through measures"]), Scanner()
    table = "m.SemanticModel/definition/tables/Calls.tmdl"
    revisions = (files, files | {"other.json": "{}"}, files | {table: files[table].replace("fee", "charge")})
    first, same, changed = (list(scanner.scan(each).standalone.values())[-1] for each in revisions)
    assert first.item.kind == "report"
    assert first is same
    assert first is not changed


def test_a_table_that_m_can_do_without_is_an_optional_read():
    steps = """
        maybe = LAKE{[Id = "maybe", ItemKind = "Table"]}?[Data]?,
        tried = try LAKE{[Id = "tried", ItemKind = "Table"]}[Data] otherwise calls,
        result = Table.Combine({maybe, tried})"""
    [item_scan] = Scanner().scan(files_of({"query": steps})).standalone.values()
    assert {read.name.table for read in item_scan.scripts[0].code.optional_reads} == {"maybe", "tried"}
