"""Generates repositories with copies, loaders and inputs of unknown columns, and plants renames in them."""

import json
import random

import pytest

from tests.scanner.items.building import notebook

SOURCES = ('spark.table("landing.{n}")', 'spark.read.csv("Files/{n}")', 'spark.table("landing.{n}").select("id", "x")')
MAKERS = (
    '{rows}.withColumn("{column}", col("x") * 2)',
    '{rows}.withColumn("x_", col("x")).withColumnRenamed("x_", "{column}")',
    '{rows}.selectExpr("*", "x + 1 AS {column}")',
    '{rows}.select("id", "x", col("x").alias("{column}"))',
    '{rows}.withColumn("{column}", col("x")).withColumn("{column}", abs("{column}")).toDF(*names())',
    'spark.read.schema("id int, x int, {column} int").csv("Files/{n}")',
    'spark.createDataFrame([{{"id": 1, "x": 2, "{column}": row}} for row in fetch()])',
    '{rows}.join(spark.table("landing.lookup"), "id").withColumn("{column}", lit(1))',
)
WRITERS = (
    'rows.write.mode("overwrite").saveAsTable("{table}")',
    'rows.write.mode("append").saveAsTable("{table}")',
    'rows.write.mode("overwrite").option("overwriteSchema", "true").save("Tables/{table}")',
    'rows.createOrReplaceTempView("v")\nspark.sql("CREATE OR REPLACE TABLE {table} AS SELECT * FROM v")',
    'rows.createOrReplaceTempView("v")\n'
    'spark.sql("MERGE INTO {table} t USING v s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *")',
)
READERS = (
    'spark.table("{table}").select("{column}").show()',
    'spark.sql("SELECT SUM({column}) FROM {table} JOIN landing.other USING (id)").show()',
    'spark.table("{table}").write.mode("overwrite").saveAsTable("view_{n}")\n'
    'spark.table("view_{n}").where("{column} > 0").show()',
)
LOADER = "for row in spark.table('control').collect():\n    spark.table(row.source).write.saveAsTable(row.target)"
TABLES = 8
pytestmark = pytest.mark.slow


def bystanders(chance, n, table, code):
    """Other code that writes the same table."""
    choices = (
        notebook(f"load_{n} Copy", code, "lh"),
        {f"old/{n}.ipynb": json.dumps({"cells": [{"source": code}]})},
        notebook(
            f"tidy_{n}", f'spark.table("{table}").distinct().write.mode("overwrite").saveAsTable("{table}")', "lh"
        ),
        notebook(f"backfill_{n}", f'spark.read.json("Files/old").write.mode("append").saveAsTable("{table}")', "lh"),
    )
    return {path: text for files in chance.sample(choices, chance.randrange(3)) for path, text in files.items()}


def repository(chance):
    """Notebook `load_n` makes the column `made_n` of `table_n`, which `use_n` reads."""
    files = notebook("loader", LOADER, "lh")
    for n in range(TABLES):
        names = {"n": f"s{n}", "table": f"table_{n}", "column": f"made_{n}"}
        source = chance.choice((*SOURCES, *(f'spark.table("table_{parent}")' for parent in range(n)[-2:])))
        rows = chance.choice(MAKERS).format(rows=source.format(**names), **names)
        code = f"rows = {rows}\n{chance.choice(WRITERS).format(**names)}"
        files |= notebook(f"load_{n}", code, "lh") | bystanders(chance, n, names["table"], code)
        files |= notebook(f"use_{n}", chance.choice(READERS).format(**names), "lh")
    return files


@pytest.mark.parametrize("seed", range(3))
def test_each_rename_is_blocked_with_its_reader_named(seed, empty):
    files = repository(random.Random(seed))
    empty.write(files)
    empty.run("init")
    empty.merge()
    for n in range(TABLES):
        path = f"load_{n}.Notebook/notebook-content.py"
        for old, code in ((f"made_{n}", "column-removed"), (f"table_{n}", "table-removed")):
            empty.write({path: files[path].replace(old, "renamed")})
            errors = [each for each in empty.gate().json["findings"] if each["severity"] == "error"]
            assert [(each["code"], each["table"]) for each in errors] == [(code, f"table_{n}")], files[path]
            assert f"use_{n}" in [reader["item"] for reader in errors[0]["readers"]], files[path]
        empty.write({path: files[path]})


@pytest.mark.parametrize("seed", range(3))
def test_changes_that_break_nobody_pass(seed, empty):
    files = repository(random.Random(seed))
    empty.write(files)
    empty.run("init")
    empty.merge()
    empty.write({path: text.replace("\nrows.", "\n\nrows.").replace("rows", "df") for path, text in files.items()})
    assert empty.gate().json["status"] == "passed"
    empty.write({path: text.replace("made_", "new_").replace("table_", "t_") for path, text in files.items()})
    assert empty.gate().code == 0
    empty.run("init", "--update")
    assert empty.gate().json["status"] == "passed"
