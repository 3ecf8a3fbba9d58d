"""A workspace in another style than the example: three lakehouses without schemas, a helper that others `%run`,
merges, paths, a loop in a pipeline, a shortcut, and names with spaces and capitals."""

import json

from tests.scanner.items.building import (
    activity,
    dataset,
    expression,
    logical_id,
    notebook,
    pipeline,
    platform,
    run_notebook,
)

HELPERS = """\
from delta.tables import DeltaTable
from pyspark.sql.functions import *

def lake(name):
    return f"abfss://Port@onelake.dfs.fabric.microsoft.com/{name}.Lakehouse/Tables"

def upsert(df, table, key):
    if not spark.catalog.tableExists(table):
        df.write.format("delta").saveAsTable(table)
        return
    target = DeltaTable.forName(spark, table).alias("t")
    target.merge(df.alias("s"), f"t.{key} = s.{key}").whenMatchedUpdateAll().whenNotMatchedInsertAll().execute()"""
CLEAN = """\
%run "Shared Helpers"
---
%pip install holidays
---
raw = spark.read.format("delta").load(lake("LH_Bronze") + "/Ferries")
ferries = (
    raw.where(col("Deleted") == 0)
    .withColumn("Seats", col("Capacity").cast("int"))
    .select(col("Id").alias("FerryKey"), trim("Name").alias("Ferry Name"), "Seats")
)
upsert(ferries, "Ferries", "FerryKey")
---
trips = spark.table("LH_Bronze.Trips").dropDuplicates(["TripId"]).withColumn("Loaded", current_timestamp())
upsert(trips, "Trips", "TripId")"""
MART = """\
# MAGIC %%sql
# MAGIC CREATE OR REPLACE TEMP VIEW busy AS
# MAGIC SELECT f.`Ferry Name` AS ferry, t.Passengers / f.Seats AS share
# MAGIC FROM LH_Silver.Trips t JOIN Ferries f ON f.FerryKey = t.FerryId
---
load = spark.table("busy").groupBy("ferry").agg({"share": "avg"}).toDF("ferry", "load")
load.write.mode("overwrite").option("overwriteSchema", "true").save("Tables/Ferry Load")
---
for row in spark.table("LH_Bronze.exports").collect():
    spark.table(row.name).write.mode("overwrite").csv(f"Files/out/{row.name}")"""
SHORTCUT = {"oneLake": {"path": "Tables/Ferries", "itemId": logical_id("LH_Silver")}}
INGEST = activity(
    "ForEach",
    items=expression("@pipeline().parameters.tables"),
    activities=[
        activity("Copy", sink=dataset("LH_Bronze", expression("@item()")) | {"tableActionOption": "Overwrite"})
    ],
)
_FILES = {
    **{
        path: text
        for name in ("Bronze", "Silver", "Gold")
        for path, text in platform(f"LH_{name}", "Lakehouse").items()
    },
    "LH_Gold.Lakehouse/shortcuts.metadata.json": json.dumps(
        [{"name": "Ferries", "path": "/Tables", "target": SHORTCUT}]
    ),
    **notebook("Shared Helpers", HELPERS),
    **notebook("02 Clean", CLEAN, "LH_Silver"),
    **notebook("03 Mart", MART, "LH_Gold"),
    **pipeline(
        "Daily: all",
        INGEST,
        run_notebook("02 Clean"),
        run_notebook("03 Mart"),
        parameters={"tables": {"type": "array", "defaultValue": ["Ferries", "Trips"]}},
    ),
}
HARBOUR = {f"src/Port data/{path}": text for path, text in _FILES.items()}
CLEAN_FILE = "src/Port data/02 Clean.Notebook/notebook-content.py"
