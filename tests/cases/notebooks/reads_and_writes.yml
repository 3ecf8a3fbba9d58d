# The ways in which Python reads and writes. The format is described in tests/scanner/test_cases.py.
reads by name:
  python: |
    spark.table("silver.ferries")
    spark.read.format("delta").table("harbour.tides")
    spark.read.synapsesql("port_wh.dbo.berths")
    DeltaTable.forName(spark, "buoys").toDF()
    spark.readStream.table("pings")
    spark.sql("SELECT * FROM crews")
  reads: [silver.ferries@1, harbour.tides@2, port_wh.dbo.berths@3, buoys@4, pings@5, crews@6]
reads by path:
  python: |
    root = "abfss://Port@onelake.dfs.fabric.microsoft.com/harbour.Lakehouse"
    spark.read.format("delta").load(root + "/Tables/silver/Ferries")
    spark.read.load("abfss://0a1b@onelake.dfs.fabric.microsoft.com/9f8e/Tables/tides/day=1/")
    spark.read.format("delta").option("path", "Tables/buoys").load()
    spark.read.option("header", True).csv("Files/Tide Log/*.csv")
    spark.read.parquet("/lakehouse/default/Files/a", "Files/b")
    spark.read.json(["Files/c"])
  reads: [harbour.silver.ferries, 9f8e.tides, buoys, Files/Tide Log/*.csv, Files/a, Files/b, Files/c]
spellings of a name:
  python: |
    spark.table("Port.Harbour.Silver.Ferries")
    spark.table("harbour.`Tide Log`")
    spark.sql("SELECT * FROM raw.`tides.json` JOIN Port.harbour.silver.crews JOIN delta.`Tables/buoys`")
  reads: [Port.Harbour.Silver.ferries, harbour.tide log, raw.`tides.json`, Port.harbour.silver.crews, buoys]
a lakehouse that only a run would tell:
  python: |
    spark.table(f"{pick()}.silver.ferries")
    spark.read.load(f"abfss://{a()}@onelake.dfs.fabric.microsoft.com/{b()}/Tables/tides")
    spark.read.load(f"{root()}/Tables/dbo/buoys")
    spark.read.load(notebookutils.lakehouse.get("harbour")["properties"]["abfsPath"] + "/Tables/crews")
  reads: ["?.silver.ferries", "?.tides", "?.dbo.buoys", harbour.crews]
other stores are not tables:
  python: |
    import pyodbc
    pyodbc.connect(secret).cursor().execute("SELECT * FROM dbo.crews")
    df = spark.read.format("jdbc").option("dbtable", "dbo.crews").load()
    spark.read.jdbc(url, "dbo.crews").write.jdbc(url, "dbo.copy")
    spark.read.csv("abfss://raw@port.dfs.core.windows.net/Tables/x").write.parquet("/tmp/x")
    df.write.format("kafka").save()
tests, drops and upkeep are neither:
  python: |
    spark.catalog.tableExists("a")
    DeltaTable.isDeltaTable(spark, "Tables/b")
    DeltaTable.forName(spark, "c").optimize().executeCompaction()
    spark.sql("DROP TABLE IF EXISTS d")
    spark.sql("OPTIMIZE e")
    spark.sql("DESCRIBE HISTORY f")
    spark.sql("CREATE SCHEMA IF NOT EXISTS gold")
    # spark.table("commented")
    """spark.table("quoted")"""
writers:
  python: |
    df = spark.range(1)
    df.write.mode("overwrite").saveAsTable("gold.a")
    df.write.format("delta").mode("overwrite").option("overwriteSchema", "true").save("Tables/b")
    df.write.saveAsTable(name="c", mode="append")
    df.write.mode("overwrite").synapsesql("port_wh.dbo.d")
    df.write.insertInto("e", overwrite=True)
    df.writeTo("f").using("delta").createOrReplace()
    df.write.parquet("Files/g", "overwrite")
  writes: [gold.a@2, b@3, c@4, port_wh.dbo.d@5, e@6, f@7, Files/g@8]
  kinds: [overwrite, replace, append, overwrite, overwrite, replace, replace]
a writer built in steps:
  python: |
    writer = spark.range(1).write.format("delta")
    if partitioned():
        writer = writer.partitionBy("id")
    writer.mode("append")
    (writer
        .saveAsTable("a"))
  writes: [a@6]
  kinds: [append]
streams:
  python: |
    pings = spark.readStream.table("pings")
    pings.writeStream.option("checkpointLocation", "Files/marks").toTable("a")
    pings.writeStream.format("delta").start("Tables/b")
    pings.writeStream.foreachBatch(lambda batch, _: batch.write.mode("append").saveAsTable("c")).start()
  reads: [pings]
  writes: [a, b, c]
  sources: {a: [pings], b: [pings], c: [pings]}
the target of a merge, update or delete is only a write:
  python: |
    from delta.tables import *
    (DeltaTable.forName(spark, "gold.trips").alias("o")
        .merge(spark.table("fresh").alias("n"), "o.id = n.id")
        .whenMatchedUpdateAll().whenNotMatchedInsertAll().execute())
    DeltaTable.forPath(spark, "Tables/a").update("x = 1", {"y": "2"})
    DeltaTable.forName(spark, "b").delete()
  reads: [fresh]
  writes: [gold.trips@3, a@5, b@6]
  kinds: [merge, change, change]
  sources: {gold.trips: [fresh], a: [], b: []}
Delta's builder:
  python: |
    DeltaTable.createIfNotExists(spark).tableName("trips").addColumn("id", "INT").addColumn("at", DateType()).execute()
  kinds: [create]
  columns: {trips: "id int, at date"}
without Spark:
  python: |
    import pandas as pd, polars as pl, duckdb
    from deltalake import DeltaTable, write_deltalake
    tides = pd.read_csv("/lakehouse/default/Files/tides.csv").dropna()
    write_deltalake("/lakehouse/default/Tables/a", tides, mode="overwrite")
    pl.read_delta("/lakehouse/default/Tables/b").write_delta("/lakehouse/default/Tables/c")
    DeltaTable("/lakehouse/default/Tables/d").to_pandas().to_parquet("/lakehouse/default/Files/e")
    duckdb.sql("SELECT * FROM delta_scan('/lakehouse/default/Tables/f') JOIN tides")
    pd.read_csv("https://example.com/x.csv").to_csv()
  reads: [Files/tides.csv, b, d, f]
  writes: [a, c, Files/e]
  sources: {a: [Files/tides.csv], c: [b], Files/e: [d]}
lineage survives pandas:
  python: |
    local = spark.table("a").toPandas()
    local["x"] = spark.table("b").toPandas()["x"]
    spark.table("unrelated").show()
    spark.createDataFrame(local.fillna(0)).write.saveAsTable("c")
  reads: [a, b, unrelated]
  writes: [c]
  sources: {c: [a, b]}
Lakegate's own calls:
  python: |
    import lakegate
    client = lakegate.connect(spark)
    client.publish(client.read("bronze.orders"), "silver.orders", mode="merge")
    client.publish(df=client.read("Files/in"), table="silver.lines", mode="overwrite", overwrite_schema=True)
  reads: [bronze.orders, Files/in]
  writes: [silver.orders, silver.lines]
  kinds: [merge, replace]
a materialized lake view in Python:
  python: |
    import fmlv
    @fmlv.materialized_lake_view(name="gold.daily")
    def daily():
        return spark.table("trips")
  reads: [trips]
  writes: [gold.daily]
temp views outlive the cell and cross languages:
  python: |
    spark.table("a").createOrReplaceTempView("Fresh")
    spark.table("b").createGlobalTempView("shared")
    ---
    # MAGIC %%sql
    # MAGIC CREATE TEMP VIEW both AS SELECT * FROM fresh, global_temp.shared
    ---
    spark.table("both").write.saveAsTable("c")
  reads: [a, b]
  writes: [c]
  sources: {c: [a, b]}
a view hides a table only while it exists:
  python: |
    spark.table("a").createOrReplaceTempView("a")
    spark.table("a")
    spark.catalog.dropTempView("a")
    spark.table("a")
  reads: [a@1, a@4]
frames and names as arguments of spark.sql:
  python: |
    spark.sql("SELECT * FROM {rows} JOIN IDENTIFIER(:t)", args={"t": "b"}, rows=spark.table("a"))
  reads: [a, b]
SQL in Python keeps its lines:
  python: |
    layer = "silver"
    query = f"""
        SELECT *
        FROM {layer}.ferries
        JOIN tides
    """
    spark.sql(query.strip() + " JOIN buoys")
  reads: [silver.ferries@4, tides@5, buoys@5]
a subquery in a filter:
  python: spark.table("a").where("id IN (SELECT id FROM b)").write.saveAsTable("c")
  reads: [a, b]
  writes: [c]
  sources: {c: [a, b]}
a frame of unknown origin still writes:
  python: |
    import port
    port.fetch().write.saveAsTable("a")
    port.fetch().createOrReplaceTempView("v")
    spark.table("v")
  writes: [a]
code that was not scanned may write:
  python: |
    import port
    port.save(spark.table("a"), "b")
    port.load("gold.trips")
    display(spark.table("a"))
    exec(code)
  reads: [a]
  unresolved: ["2: a DataFrame is passed to port.save", "3: a table's name is passed to port.load", "5: the code that exec"]
notebooks that are started:
  python: |
    from notebookutils import mssparkutils
    for entity in ("tides", "buoys"):
        mssparkutils.notebook.run("Load", 90, {"entity": entity, "day": today()})
    notebookutils.notebook.runMultiple(["A"])
    notebookutils.notebook.runMultiple({"activities": [{"name": "b", "path": "B", "args": {"n": [1]}}]})
    notebookutils.notebook.run(pick())
  starts: [{Load: {entity: tides, day: "?"}}, {Load: {entity: buoys, day: "?"}}, {A: {}}, {B: {n: [1]}}]
  unresolved: ["6: could not resolve the notebook"]
Semantic Link:
  python: |
    import sempy.fabric as fabric, sempy_labs as labs
    fabric.read_table("Model", "Trips").to_lakehouse_table("a", mode="overwrite")
    labs.save_as_delta_table(dataframe=fabric.list_items(), delta_table_name="b", write_mode="append", lakehouse="harbour")
  writes: [a, harbour.b]
a local folder that is merely called files:
  python: spark.read.csv("/tmp/files/a.csv").write.save("out/tables/b")
a connection names its warehouse:
  python: |
    spark.range(1).createOrReplaceTempView("a")
    notebookutils.data.connect_to_artifact("port_wh").query("SELECT * FROM a JOIN ops.b ON 1 = 1 JOIN harbour.dbo.c ON 1 = 1")
    notebookutils.data.connect_to_artifact("app", artifact_type="SQLDatabase").query("SELECT * FROM d")
  reads: [port_wh.dbo.a, port_wh.ops.b, harbour.dbo.c]
a temp view with a made-up suffix:
  python: |
    import uuid
    view = f"fresh_{uuid.uuid4().hex}"
    spark.table("a").select("id").createOrReplaceTempView(view)
    spark.sql(f"MERGE INTO b USING {view} n ON b.id = n.id WHEN NOT MATCHED THEN INSERT *")
  sources: {b: [a]}
  columns: {b: ...}
import * gives DeltaTable back its meaning:
  python: |
    from delta.tables import *
    DeltaTable = DeltaTable.forName(spark, "a")
    DeltaTable.alias("t").merge(spark.table("s"), "t.id = id").whenMatchedUpdateAll().execute()
    ---
    from delta.tables import *
    DeltaTable = DeltaTable.forName(spark, "b")
    DeltaTable.alias("t").merge(spark.table("s"), "t.id = id").whenMatchedUpdateAll().execute()
  reads: [s]
  writes: [a, b]
and a function that a loop took the name of:
  python: |
    for col in ["x"]:
        pass
    from pyspark.sql.functions import *
    spark.table("s").select(col("a").alias("b")).write.saveAsTable("t")
  columns: {t: b}
validate and a dry run write nothing:
  python: |
    rows = spark.table("s").select("id", "fee")
    lake.publish(rows, "a", dry_run=True)
    result = lake.validate(rows, "b")
    result.raise_for_status()
    result.valid.write.saveAsTable("good")
    result.invalid.write.saveAsTable("bad")
    lake.publish(result.valid, "c", mode="scd2")
  writes: [good, bad, c]
  kinds: [replace, replace, merge]
  columns: {good: "id, fee", bad: "id, fee, _lakegate_reasons", c: "id, fee"}
the arguments of a write:
  python: |
    from deltalake import write_deltalake
    rows = spark.range(1)
    lake.publish(rows, "a", "overwrite", replace_where="day = 1", batch_id=None)
    rows.write.option("replaceWhere", "day = 2").mode("overwrite").saveAsTable("b")
    write_deltalake("Tables/c", rows, mode="overwrite", predicate="day = 3")
    rows.write.saveAsTable("d")
  writes: [a, b, c, d]
  arguments given: [{mode: overwrite, replace_where: day = 1}, {replace_where: day = 2}, {replace_where: day = 3}, {}]
columns that only choose what a merge does:
  python: |
    merge = DeltaTable.forName(spark, "a").alias("t").merge(spark.table("s").alias("s"), "t.id = s.id")
    merge.whenMatchedDelete("s.op = 'D' AND s.id > 0").whenMatchedUpdateAll("s.seen > t.seen").execute()
    spark.sql("MERGE INTO b t USING s ON t.id = s.id WHEN MATCHED AND op = 'D' THEN DELETE WHEN NOT MATCHED THEN INSERT *")
  reads: [s]
  writes: [a, b]
  control columns: [[op], [op]]
