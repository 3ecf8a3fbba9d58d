"""What the gate finds in the code. Most cases are in tests/cases/gate/."""

import json
import shutil

import pytest

from tests.gate.project import GUID, LINEAGE, NOTEBOOK, REGISTRY, SUBSET, exception, found
from tests.scanner.items.building import (
    activity,
    dataset,
    eventstream,
    expression,
    notebook,
    pipeline,
    platform,
    run_notebook,
)
from tests.scanner.items.test_items import MODEL, TMDL, WAREHOUSE

WRITE = 'spark.table("{}").select("order_id", "amount").write.mode("overwrite").saveAsTable("silver.orders")\n'


def test_a_model_and_a_copy_are_readers(empty):
    mapping = {"mappings": [{"source": {"name": "amount"}, "sink": {"name": "sum"}}]}
    copy = activity("Copy", source=dataset("lh", "orders", "silver"), sink=dataset("lh", "t"), translator=mapping)
    empty.write({REGISTRY: "x: {}"} | notebook("load", WRITE.format("raw"), "lh") | MODEL | pipeline("export", copy))
    empty.merge()
    empty.edit("load.Notebook/notebook-content.py", ', "amount"')
    readers = empty.gate().finding("column-removed")["readers"]
    assert {(each["item"], each["detail"]) for each in readers} == {
        ("export", None),
        ("m", None),
        ("m", "measure Total"),
        ("m", "column Sales[Double]"),
    }
    assert {tuple(each["path"]) for each in readers} == {("silver.orders",)}
    assert readers[1]["line"] == 5


@pytest.mark.parametrize(
    ("other_table", "other_store", "expected"),
    [
        ("orders", "", ["error column-removed silver.orders amount"]),
        ("made_elsewhere", "", ["warning unresolved silver.orders amount"]),
        ("orders", "copy", ["warning unresolved lh.silver.orders amount"]),
    ],
)
def test_a_model_that_knows_its_lakehouse_by_the_id_of_the_endpoint(empty, other_table, other_store, expected):
    model = {path: text.replace('"lh"', f'"{GUID}"') for path, text in MODEL.items()}
    model["m.SemanticModel/definition/tables/More.tmdl"] = TMDL.replace("orders", other_table)
    empty.write({REGISTRY: "x: {}"} | notebook("load", WRITE.format("raw"), "lh") | model)
    empty.write(notebook("twin", WRITE.format("raw"), other_store) if other_store else {})
    empty.merge()
    empty.edit("load.Notebook/notebook-content.py", ', "amount"')
    assert found(empty.gate())[0] == expected


def test_the_endpoint_is_that_of_the_lakehouse_with_over_half_of_the_models_tables(empty):
    model = {path: text.replace('"lh"', f'"{GUID}"') for path, text in MODEL.items()}
    for table in ("returns", "made_elsewhere"):
        model[f"m.SemanticModel/definition/tables/{table}.tmdl"] = TMDL.replace("orders", table)
    load = WRITE.format("raw")
    empty.write({REGISTRY: "x: {}"} | notebook("load", load, "lh") | model)
    empty.write(notebook("more", load.replace("orders", "returns"), "lh"))
    empty.merge()
    empty.edit("load.Notebook/notebook-content.py", ', "amount"')
    assert found(empty.gate())[0] == ["error column-removed silver.orders amount"]


def test_a_model_depends_on_the_kind_of_a_column(empty):
    load = WRITE.format("raw").replace('"amount"', 'col("amount").cast("double")')
    empty.write({REGISTRY: "x: {}"} | notebook("load", load, "lh") | MODEL)
    empty.merge()
    empty.edit("load.Notebook/notebook-content.py", "double", "string")
    assert [(each["item"], each["line"]) for each in empty.gate().finding("type-changed")["readers"]] == [("m", 5)]


def test_a_notebook_that_moves_does_not_affect_what_its_pipeline_copies(empty):
    copy = activity("Copy", sink=dataset("lh", "raw"))
    empty.write({REGISTRY: "raw: {}\nsilver.orders: {}"} | notebook("load", WRITE.format("raw")))
    empty.write(pipeline("nightly", copy, run_notebook("load")))
    empty.merge()
    shutil.move("load.Notebook", "moved.Notebook")
    assert empty.gate().json["affected"] == ["silver.orders"]


def test_a_copy_may_convert_the_columns_that_it_maps(empty):
    mapping = {"mappings": [{"source": {"name": "fare", "type": "String"}, "sink": {"name": "fare", "type": "Double"}}]}
    empty.write({REGISTRY: "raw: {columns: {fare: {type: string}}}\nfares: {columns: {fare: {type: double}}}"})
    empty.merge()
    copy = activity("Copy", source=dataset("lh", "raw"), sink=dataset("lh", "fares"), translator=mapping)
    empty.write(pipeline("load", copy))
    assert found(empty.gate())[0] == []


def test_a_warehouse_tables_file_decides_its_columns(empty):
    empty.write({REGISTRY: "x: {}"} | WAREHOUSE)
    empty.merge()
    empty.edit("wh.Warehouse/dbo/Tables/berths.sql", "[id] int NOT NULL, ")
    assert "Views/free.sql:2" in empty.gate().finding("column-removed")["message"]


def test_the_pipeline_that_starts_a_deleted_notebook_does_not_excuse_it(empty):
    empty.write({REGISTRY: "silver.orders: {}"} | notebook("load", WRITE.format("raw")))
    empty.write(pipeline("nightly", run_notebook("load")))
    empty.merge()
    shutil.rmtree("load.Notebook")
    assert found(empty.gate())[0] == ["error table-removed silver.orders", "warning unresolved"]


def loader(code):
    return notebook(
        "loader", f'for row in spark.table("control").collect():\n    df = spark.table("raw")\n    {code}', "lh"
    )


def for_each_row(step):
    return pipeline(
        "loader", activity("ForEach", items=expression("@activity('Rows').output.value"), activities=[step])
    )


def schema_shortcut(name, target):
    shortcuts = json.dumps([{"name": name, "path": "Tables", "target": target}])
    return {"lh.Lakehouse/shortcuts.metadata.json": shortcuts}


NAME = expression("@item().name")
GENERIC = notebook("generic", '--- parameters\ntable = ""\n---\nspark.range(1).write.saveAsTable(table)', "lh")
BLOCKS, WARNS = ["error table-removed silver.orders"], ["warning unresolved silver.orders"]
REPLACEMENTS = {
    "an eventstream": (eventstream("feed", "lh", "Orders", "silver"), []),
    "an eventstream into an unknown lakehouse": (eventstream("feed", "other", "orders", "silver"), WARNS),
    "an eventstream into another table": (eventstream("feed", "lh", "clicks", "silver"), BLOCKS),
    "any name": (loader("df.write.saveAsTable(row.name)"), WARNS),
    "any name in the schema": (loader('df.write.saveAsTable(f"silver.{row.name}")'), WARNS),
    "any path": (loader("df.write.save(row.path)"), WARNS),
    "any path under Tables": (loader('df.write.save(f"Tables/{row.name}")'), WARNS),
    "a merge": (loader('spark.sql(f"MERGE INTO {row.name} USING raw ON true WHEN NOT MATCHED THEN INSERT *")'), WARNS),
    "another schema": (loader('df.write.saveAsTable(f"bronze.{row.name}")'), BLOCKS),
    "another prefix": (loader('df.write.saveAsTable(f"silver.dim_{row.name}")'), BLOCKS),
    "an export": (loader("df.write.csv(row.path); df.toPandas().to_parquet(row.path)"), BLOCKS),
    "a folder": (loader('df.write.save(f"Files/{row.name}")'), BLOCKS),
    "a purge": (loader('spark.sql(f"DELETE FROM {row.name}")'), BLOCKS),
    "a copy in a loop": (for_each_row(activity("Copy", sink=dataset("lh", NAME, "silver"))), WARNS),
    "a copy into another schema": (for_each_row(activity("Copy", sink=dataset("lh", NAME, "bronze"))), BLOCKS),
    "a notebook in a loop": (GENERIC | for_each_row(run_notebook("generic", table=NAME)), WARNS),
    "a notebook that is started from outside": (GENERIC, WARNS),
    "a notebook whose callers name its tables": (GENERIC | for_each_row(run_notebook("generic", table="x")), BLOCKS),
    "a notebook that is run with a name": (GENERIC | notebook("use", '%run generic {"table": "x"}', "lh"), BLOCKS),
    "a shortcut to a schema in a storage account": (schema_shortcut("silver", {"adlsGen2": {}}), WARNS),
    "a shortcut to another workspace's schema": (
        schema_shortcut("silver", {"oneLake": {"itemId": GUID, "path": "Tables/silver"}}),
        WARNS,
    ),
    "a shortcut of another name": (schema_shortcut("bronze", {"adlsGen2": {}}), BLOCKS),
}


@pytest.mark.parametrize(("replacement", "expected"), REPLACEMENTS.values(), ids=REPLACEMENTS)
def test_a_table_that_an_unchanged_item_takes_over(empty, replacement, expected):
    lakehouse = platform("lh", "Lakehouse") | {"lh.Lakehouse/lakehouse.metadata.json": '{"defaultSchema": "dbo"}'}
    empty.write({REGISTRY: "silver.orders: {}"} | lakehouse | notebook("load", WRITE.format("raw"), "lh") | replacement)
    empty.write(notebook("reader", 'spark.table("silver.orders")', "lh"))
    empty.merge()
    shutil.rmtree("load.Notebook")
    assert found(empty.gate())[0] == expected


def test_a_table_that_a_new_eventstream_takes_over_has_unknown_columns(empty):
    readers = notebook("use", 'spark.table("silver.orders").select("amount")', "lh")
    empty.write(
        {REGISTRY: "x: {}"} | platform("lh", "Lakehouse") | notebook("load", WRITE.format("raw"), "lh") | readers
    )
    empty.merge()
    shutil.rmtree("load.Notebook")
    empty.write(eventstream("feed", "lh", "orders", "silver"))
    labels, [finding] = found(empty.gate())
    assert labels == WARNS
    assert finding["file"] == "feed.Eventstream/eventstream.json"
    assert "still has amount" in finding["message"]


def test_a_lakehouse_that_is_renamed_is_no_removal(empty):
    files = notebook("load", 'spark.range(1).write.saveAsTable("t")', "old") | notebook(
        "use", 'spark.table("t")', "old"
    )
    with_id = f'"default_lakehouse": "{GUID}", "default_lakehouse_name"'
    empty.write(
        {REGISTRY: "x: {}"} | {path: text.replace('"default_lakehouse_name"', with_id) for path, text in files.items()}
    )
    empty.merge()
    empty.edit("load.Notebook/notebook-content.py", "old", "new")
    assert found(empty.gate())[0] == []


def test_an_exception_waives_a_break(shop):
    shop.write({NOTEBOOK: WRITE.format("bronze.orders")} | exception("column-removed"))
    shop.merge()
    shop.edit(NOTEBOOK, ', "amount"')
    assert shop.gate().json["status"] == "waived"


@pytest.mark.parametrize(("level", "severity"), [("default", "warning"), ("strict", "error")])
def test_an_edge_that_the_yaml_lacks(shop, level, severity):
    shop.write({"contracts/lakegate.yml": f"gate: {{completeness: {level}}}", NOTEBOOK: WRITE.format("bronze.orders")})
    shop.merge()
    other = "notebooks/other.Notebook/notebook-content.py"
    hop = 'spark.table("bronze.orders").write.saveAsTable("tmp")\nspark.table("tmp").write.saveAsTable("gold.sales")'
    shop.write({other: hop})
    outcome = shop.gate("--scope", "upstream")
    finding = outcome.finding("lineage-missing")
    assert (finding["severity"], finding["file"], finding["line"]) == (severity, other, 2)
    assert finding["lines"] == "bronze.orders: {downstream: [silver.orders, gold.sales]}"
    assert ["bronze.orders", "gold.sales"] in outcome.json["lineage"]
    shop.merge()
    assert "lineage-missing" not in shop.gate().out
    assert shop.gate("--tables", "gold.sales").finding("lineage-missing")["severity"] == "warning"


def test_an_output_that_the_yaml_lacks_is_affected_all_the_same(shop):
    shop.write(notebook("new", WRITE.format("bronze.orders")))
    outcome = shop.gate()
    assert outcome.finding("lineage-missing")["lines"] == "new.Notebook: {tables: [silver.orders]}"
    assert outcome.json["affected"] == ["silver.orders"]


def test_a_new_table_that_is_not_governed_is_pointed_out_once(shop):
    shop.write({"contracts/lakegate.yml": "gate: {completeness: strict}"})
    shop.write(notebook("new", "for name in 'xy':\n    spark.table('gold.sales').write.saveAsTable(name)"))
    labels, findings = found(shop.gate())
    assert labels == ["warning lineage-missing x", "warning lineage-missing y"]
    assert {each["lines"] for each in findings} == {"new.Notebook: {tables: [x, y]}"}
    shop.merge()
    shop.edit("new.Notebook/notebook-content.py", "'xy'", "'yx'")
    assert shop.gate().findings == []


def test_a_removed_edge_and_a_removed_notebook_are_called_out(shop):
    shop.write({NOTEBOOK: WRITE.format("bronze.orders")})
    shop.merge()
    shop.edit(LINEAGE, "[silver.orders]", "[]")
    shop.edit(SUBSET, "notebooks/orders.Notebook")
    outcome = shop.gate("--tables", "bronze.orders", "--scope", "downstream")
    assert outcome.findings == ["warning no-longer-governed", "warning lineage-removed", "warning lineage-missing"]
    assert outcome.json["scope"] == ["bronze.orders", "gold.sales", "silver.orders"]


def test_a_chain_longer_than_the_stack(empty):
    step = "spark.table(f't{n}').write.mode('overwrite').saveAsTable(f't{n + 1}')"
    steps = f"for n in [*range(750), *range(750, 1500)]:\n    {step}"
    first = notebook("first", 'spark.table("raw").select("a", "b").write.mode("overwrite").saveAsTable("t0")')
    empty.write({REGISTRY: "t1500: {columns: {a: {}}}"} | first | notebook("steps", steps))
    empty.merge()
    empty.edit("first.Notebook/notebook-content.py", '"a", ')
    assert "(t0 -> t1 -> t2 -> ... -> t1498 -> t1499 -> t1500)" in empty.gate().finding("column-removed")["message"]
