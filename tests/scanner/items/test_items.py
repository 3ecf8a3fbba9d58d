"""Each kind of item, through the JSON of `lakegate scan`."""

import json

import pytest

from lakegate.scanner.items import code_items
from lakegate.scanner.listing import list_items
from lakegate.scanner.scan import Scanner
from tests.scanner.items.building import (
    activity,
    dataset,
    expression,
    link,
    logical_id,
    notebook,
    pipeline,
    platform,
    run_notebook,
)
from tests.support import cli

LOAD = notebook("load", '--- parameters\nentity = "tides"\n---\nspark.table(f"raw.{entity}").write.saveAsTable(entity)')
MAIN = "main.DataPipeline/pipeline-content.json"
TABLE_FILE = "CREATE TABLE [dbo].[berths] ([id] int NOT NULL, [port] varchar(20) NULL);"
PROCEDURE = "CREATE PROC [etl].[fill] AS\nBEGIN\nINSERT INTO dbo.berths SELECT id, port FROM lh.dbo.ports;\nEND"
WAREHOUSE = platform("wh", "Warehouse") | {
    "wh.Warehouse/dbo/Tables/berths.sql": TABLE_FILE,
    "wh.Warehouse/etl/StoredProcedures/fill.sql": PROCEDURE,
    "wh.Warehouse/dbo/Views/free.sql": "-- Auto Generated\nCREATE VIEW dbo.free AS (SELECT id FROM berths)",
}
TMDL = """\
table Sales
\tmeasure Total = SUM(Sales[Amount])
\tcolumn Amount
\t\tdataType: decimal
\t\tsourceColumn: amount
\tcolumn Double = [Amount] * 2
\tpartition Sales = entity
\t\tmode: directLake
\t\tsource
\t\t\tentityName: orders
\t\t\tschemaName: silver
\t\t\texpressionSource: DatabaseQuery
"""
DATABASE = 'Sql.Database("x.datawarehouse.fabric.microsoft.com", "lh")'
MODEL = {
    "m.SemanticModel/definition/tables/Sales.tmdl": TMDL,
    "m.SemanticModel/definition/expressions.tmdl": f"expression DatabaseQuery =\n\t\tlet d = {DATABASE}\n\t\tin d\n",
}
IMPORTED = f"""\
table 'Port list'
\tpartition p = m
\t\tsource =
\t\t\t\tlet
\t\t\t\t    Source = {DATABASE},
\t\t\t\t    // Old = Source{{[Schema="dbo",Item="old"]}}[Data],
\t\t\t\t    Ports = Source{{[Schema="dbo",Item="Ports"]}}[Data]
\t\t\t\tin Ports
"""
MASHUP = f"""\
section Section1;
shared Tides = let
  Source = Lakehouse.Contents(null){{[workspaceId = "w"]}}[Data]{{[lakehouseId = "{logical_id("lh")}"]}}[Data],
  Rows = Source{{[Id = "raw_tides", ItemKind = "Table"]}}[Data]
in Rows;
shared Tides_DataDestination = let
  Source = Lakehouse.Contents(null){{[lakehouseId = "{logical_id("lh")}"]}}[Data],
  Target = Source{{[Id = "tides", ItemKind = "Table"]}}?[Data]?
in Target;
"""


def reordered(guid):
    a, b, c, d, e = guid.split("-")
    return f"{e[4:]}-{e[:4]}-{d}-{c}-{b}{a}"


def copy(source, sink):
    return activity("Copy", source=source, sink=sink)


def main(*activities, **properties):
    return LOAD | WAREHOUSE | platform("lh", "Lakehouse") | pipeline("main", *activities, **properties)


def shortcut(name, path, target):
    return {"name": name, "path": path, "target": {"oneLake": {"path": target, "itemId": logical_id("lh")}}}


# The files, the item, and its reads, writes and number of unresolved places.
CASES = {
    "a notebook by its logical id": (main(run_notebook("load")), MAIN, "raw.tides", "tides", 0),
    "a notebook by its reordered id": (
        main(activity("TridentNotebook", notebookId=reordered(logical_id("load")).upper())),
        *(MAIN, "raw.tides", "tides", 0),
    ),
    "parameters": (main(run_notebook("load", entity="buoys")), MAIN, "raw.buoys", "buoys", 0),
    "a parameter that is only known at run time": (
        main(run_notebook("load", entity=expression("@activity('Find').output.name"))),
        *(MAIN, "", "", 2),
    ),
    "inactive": (main(run_notebook("load") | {"state": "Inactive"}), MAIN, "", "", 0),
    "inside an inactive loop": (
        main(activity("ForEach", activities=[run_notebook("load")]) | {"state": "Inactive"}),
        *(MAIN, "", "", 0),
    ),
    "nested in every kind of control": (
        main(
            activity(
                "IfCondition",
                ifTrueActivities=[activity("Until", activities=[run_notebook("load", entity="a")])],
                ifFalseActivities=[run_notebook("load", entity="b")],
            ),
            activity(
                "Switch",
                cases=[{"value": "x", "activities": [run_notebook("load", entity="c")]}],
                defaultActivities=[run_notebook("load", entity="d")],
            ),
        ),
        *(MAIN, "raw.a raw.b raw.c raw.d", "a b c d", 0),
    ),
    "a loop over a parameter's default": (
        main(
            activity(
                "ForEach",
                items=expression("@pipeline().parameters.jobs"),
                activities=[copy({}, dataset("lh", expression("@concat('t_', item().to)")))],
            ),
            parameters={"jobs": {"type": "array", "defaultValue": [{"to": "a"}, {"to": "b"}]}},
        ),
        *(MAIN, "", "lh.t_a lh.t_b", 0),
    ),
    "both ways to start a pipeline, in a circle": (
        main(activity("InvokePipeline", pipelineId=logical_id("inner")))
        | pipeline(
            "inner", run_notebook("load"), activity("ExecutePipeline", pipeline={"referenceName": logical_id("main")})
        ),
        *(MAIN, "raw.tides", "tides", 0),
    ),
    "a notebook that is elsewhere": (main(run_notebook("other")), MAIN, "", "", 1),
    "a copy": (
        main(
            copy(dataset("lh", "Ports", "raw"), dataset("wh", "berths", "dbo", "DataWarehouse", "connectionSettings"))
        ),
        *(MAIN, "lh.raw.ports", "wh.dbo.berths", 0),
    ),
    "a copy from another database": (
        main(copy(dataset("erp", "ports", "dbo", "AzureSqlDatabase"), dataset("lh", "ports"))),
        *(MAIN, "", "lh.ports", 0),
    ),
    "a copy from a query": (
        main(
            copy(
                dataset("wh", None, kind="DataWarehouse") | {"sqlReaderQuery": "SELECT id\nFROM dbo.berths"},
                dataset("lh", expression("@item().name")),
            )
        ),
        *(MAIN, "dbo.berths", "", 1),
    ),
    "a stored procedure": (
        main(
            activity("SqlServerStoredProcedure", storedProcedureName="[etl].[fill]")
            | {"linkedService": link("wh", "DataWarehouse")}
        ),
        *(MAIN, "lh.dbo.ports", "dbo.berths", 0),
    ),
    "a script": (
        main(
            activity("Script", scripts=[{"text": "TRUNCATE TABLE dbo.log; EXEC etl.absent"}])
            | {"linkedService": link("wh", "DataWarehouse")}
        ),
        *(MAIN, "", "dbo.log", 1),
    ),
    "a pipeline that is not JSON": ({MAIN: '{"properties": {"activities": [}'}, MAIN, "", "", 1),
    "a pipeline of the wrong shape": ({MAIN: '{"properties": {"activities": [1, {"type": []}]}}'}, MAIN, "", "", 0),
    "a pipeline nested too deeply": ({MAIN: '{"activities": [' * 50_000}, MAIN, "", "", 1),
    "a warehouse table": (WAREHOUSE, "wh.Warehouse/dbo/Tables/berths.sql", "", "dbo.berths", 0),
    "a warehouse view": (WAREHOUSE, "wh.Warehouse/dbo/Views/free.sql", "berths", "dbo.free", 0),
    "a lake view": (
        {"lh.Lakehouse/views/daily.sql": "CREATE MATERIALIZED LAKE VIEW gold.daily AS SELECT a FROM silver.trips"},
        *("lh.Lakehouse/views/daily.sql", "silver.trips", "gold.daily", 0),
    ),
    "a Spark job, its arguments and its library": (
        {
            "j.SparkJobDefinition/SparkJobDefinitionV1.json": '{"commandLineArguments": "gold.t"}',
            "j.SparkJobDefinition/Main/go.py": "import sys\nfrom steps import save\nsave(sys.argv[1])",
            "j.SparkJobDefinition/Libs/steps.py": "from pyspark.sql import SparkSession\ndef save(name):\n"
            "    SparkSession.builder.getOrCreate().table('s').write.saveAsTable(name)",
        },
        *("j.SparkJobDefinition/Main/go.py", "s", "gold.t", 0),
    ),
    "shortcuts": (
        platform("lh", "Lakehouse")
        | {
            "gold.Lakehouse/shortcuts.metadata.json": json.dumps(
                [shortcut("Trips", "/Tables", "Tables/silver/trips"), {"name": "s3", "path": "/Files", "target": {}}]
            )
        },
        *("gold.Lakehouse/shortcuts.metadata.json", "lh.silver.trips", "gold.trips gold.Files/s3", 0),
    ),
    "a Direct Lake model": (MODEL, "m.SemanticModel/definition/tables/Sales.tmdl", "lh.silver.orders", "", 0),
    "an import model": ({"m.SemanticModel/t.tmdl": IMPORTED}, "m.SemanticModel/t.tmdl", "lh.dbo.ports", "", 0),
    "a dataflow": (
        platform("lh", "Lakehouse") | {"d.Dataflow/mashup.pq": MASHUP},
        *("d.Dataflow/mashup.pq", "lh.raw_tides", "lh.tides", 0),
    ),
    "a copy job": (
        {
            "c.CopyJob/copyjob-content.json": json.dumps(
                {
                    "properties": {"destination": {"type": "LakehouseTable", "connectionSettings": link("lh")}},
                    "activities": [{"properties": {"destination": {"datasetSettings": {"table": "Ports"}}}}],
                }
            )
        },
        *("c.CopyJob/copyjob-content.json", "", "lh.ports", 0),
    ),
    "a loose notebook": (
        {"try.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": ["spark.table('a')"]}]})},
        *("try.ipynb", "a", "", 0),
    ),
}


def scanned(files):
    return {item["path"]: item for item in list_items(Scanner().scan(files)).to_dict()["items"]}


def names(uses):
    return " ".join(".".join(filter(None, (use["qualifier"], use["table"]))) for use in uses)


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    files, path, *expected = CASES[name]
    item = scanned(files)[path]
    assert [names(item["reads"]), names(item["writes"]), len(item["unresolved"])] == expected, item["unresolved"]


def test_a_started_notebook_is_listed_with_via_and_an_included_one_without():
    code = '%run load\n---\nnotebookutils.notebook.run("load", 60, {"entity": "buoys"})'
    writes = scanned(LOAD | notebook("outer", code))["outer.Notebook/notebook-content.py"]["writes"]
    inner = "load.Notebook/notebook-content.py"
    assert [(each["table"], each["line"], each.get("via"), each["source"]) for each in writes] == [
        ("tides", 2, None, f"{inner}:5"),
        ("buoys", 4, inner, f"{inner}:5"),
    ]


def test_a_copy_is_reported_at_the_line_of_its_table():
    files = main(copy({}, dataset("lh", "ports")))
    [write] = scanned(files)[MAIN]["writes"]
    assert files[MAIN].split("\n")[write["line"] - 1].strip() == '"table": "ports"'


def test_only_what_differs_is_read_again(monkeypatch):
    read, real = [], code_items.parse_notebook
    monkeypatch.setattr(code_items, "parse_notebook", lambda path, text: read.append(path) or real(path, text))
    files = LOAD | notebook("outer", "%run shared") | notebook("shared", "x = 1")
    scanner = Scanner()
    before = scanner.scan(files)
    after = scanner.scan(files | notebook("shared", "x = 2"))
    assert sorted(path.split(".")[0] for path in read) == ["load", "outer", "shared", "shared"]
    assert [item.name for item in after.standalone if after.standalone[item] is before.standalone[item]] == ["load"]


def test_the_command_reads_files_as_windows_saves_them(tmp_path):
    files = main(run_notebook("load")) | MODEL
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text, "utf-8-sig", newline="\r\n")
    result = cli.lakegate("scan", tmp_path, "--format", "json")
    assert json.loads(result.stdout) == json.loads(json.dumps({"format": 1, "items": list(scanned(files).values())}))
    text = cli.lakegate("scan", tmp_path).stdout
    assert "writes      tides" in text
    assert [path in text for path in ("Sales.tmdl", "expressions.tmdl")] == [True, False]
    assert cli.lakegate("scan", tmp_path / "absent").exit_code == 2
