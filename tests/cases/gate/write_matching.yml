# Each write is judged against the same write at the base, whatever else might write the table. The keys are those of
# code.yml. In most cases `load` overwrites `calls`, `report` selects `toll` from it, and the change renames `toll`.

a column that withColumn made on an input of unknown columns:
  init: true
  base: &open
    load: &open_load spark.table("raw").withColumn("toll", col("fee") * 2).write.mode("overwrite").saveAsTable("calls")
    report: &report spark.table("calls").select("toll").show()
  change: &rename {load: [toll, levy]}
  findings: &blocked [error column-removed calls toll]
  says: [writes levy in its place]
  readers: [report]
  after_update: *blocked
a column that withColumnRenamed made on an input of unknown columns:
  init: true
  base: {<<: *open, load: 'spark.read.csv("Files/in").withColumnRenamed("fee", "toll").write.mode("overwrite").saveAsTable("calls")'}
  change: *rename
  findings: *blocked
  readers: [report]
the line that made it is deleted:
  base: *open
  change: {load: ['.withColumn("toll", col("fee") * 2)', ""]}
  findings: *blocked
a column that is cast in place still comes from the input:
  base: {<<: *open, load: 'spark.table("raw").withColumn("toll", col("toll").cast("int")).write.saveAsTable("calls")'}
  change: {load: ['Column("toll"', 'Column("levy"']}
a column that a library may make now:
  base: *open
  change: {load: "from ours import price\nprice(spark.table('raw')).write.mode('overwrite').saveAsTable('calls')"}
  findings: [warning unresolved calls, warning unresolved]
  readers: [report]
a column that a new input may have:
  base: *open
  change: {load: ['withColumn("toll", col("fee") * 2)', 'join(spark.table("tolls"), "vessel")']}
  findings: [warning unresolved calls]
a file is read without its schema:
  base: &described {<<: *open, load: 'spark.read.schema("toll int").csv("Files/in").write.saveAsTable("calls")'}
  change: {load: ['.schema("toll int")', ""]}
a file's schema names the column otherwise:
  base: *described
  change: *rename
  findings: *blocked
the key of a list of dicts is renamed:
  base: {<<: *open, load: 'spark.createDataFrame([{"toll": row.fee} for row in fetch()]).write.saveAsTable("calls")'}
  change: *rename
  findings: *blocked
the code expects another name of its input:
  base: {<<: *open, load: 'spark.table("raw").withColumn("toll", col("toll").cast("int")).write.saveAsTable("calls")'}
  change: {load: [toll, levy, toll, levy]}
  findings: [error column-removed calls toll]
another file is read, which needs no rename:
  base: &renamed {<<: *open, load: 'spark.read.csv("Files/in").withColumnRenamed("fee", "toll").write.saveAsTable("calls")'}
  change: {load: ['in").withColumnRenamed("fee", "toll")', 'clean")']}
  findings: [warning unresolved calls]
a loop over the columns comes after the line that makes it:
  base:
    <<: *open
    load: |
      rows = spark.read.csv("Files/in").withColumn("toll", col("fee"))
      for name in rows.columns:
          rows = rows.withColumnRenamed(name, name.lower())
      rows.write.saveAsTable("calls")
  change: *rename
  findings: *blocked
a column of a folder of files:
  base:
    load: spark.table("raw").withColumn("toll", col("fee")).write.mode("overwrite").parquet("Files/calls")
    report: spark.read.format("delta").load("Files/calls").select("toll").show()
  change: *rename
  findings: [error column-removed Files/calls toll]
the next table renames the column that is gone:
  base:
    <<: *open
    middle: spark.table("calls").withColumnRenamed("toll", "due").write.mode("overwrite").saveAsTable("dues")
    report: spark.table("dues").select("due").show()
  change: *rename
  findings: *blocked
  readers: [report]
the write still selects the column that it no longer makes:
  base: {<<: *open, load: 'spark.read.csv("Files/in").withColumn("toll", col("fee")).select("toll").write.saveAsTable("calls")'}
  change: *rename
  findings: *blocked
  says: [makes levy in its place]
the column is made before a step that is not followed:
  base: {<<: *open, load: "from ours import tidy\ntidy(spark.table('raw').withColumn('toll', col('fee'))).write.saveAsTable('calls')"}
  change: *rename
  findings: [error column-removed calls toll, note unresolved]
the column is named only where the scan does not look:
  base: {<<: *open, load: "from ours import fetch\nfetch(rename={'fee': 'toll'}).write.saveAsTable('calls')"}
  change: *rename
  findings: [warning unresolved calls]
  readers: [report]
a write by position takes no name from its query:
  base: {<<: *open, load: 'spark.sql("INSERT INTO calls SELECT vessel, fee * 2 AS toll FROM raw")'}
  change: *rename
the table that is written by position declares another name:
  base: {<<: *open, load: "spark.sql('CREATE TABLE calls (toll INT)')\nspark.sql('INSERT INTO calls SELECT fee FROM raw')"}
  change: *rename
  findings: *blocked
a merge of every column:
  base:
    <<: *open
    load: |
      from delta.tables import DeltaTable
      rows = spark.table("raw").withColumn("toll", col("fee") * 2).alias("s")
      DeltaTable.forName(spark, "calls").alias("t").merge(rows, "s.id = t.id").whenNotMatchedInsertAll().execute()
  change: *rename
  findings: *blocked
a merge stops updating a column that it still inserts:
  base:
    <<: *open
    load: spark.sql("MERGE INTO calls t USING raw s ON t.id = s.id WHEN MATCHED THEN UPDATE SET a = s.a, toll = 0 WHEN NOT MATCHED THEN INSERT *")
  change: {load: [", toll = 0", ""]}
  findings: [warning unresolved calls]
the reader joins a table of unknown columns:
  base:
    load: &load spark.table("raw").selectExpr("vessel", "fee * 2 AS toll").write.mode("overwrite").saveAsTable("calls")
    report: spark.sql("SELECT toll FROM calls JOIN vessels USING (vessel)").show()
  change: *rename
  findings: *blocked
the reader joins a file:
  base: {<<: *renamed, report: 'spark.table("calls").join(spark.read.csv("Files/v"), "vessel").select("toll").show()'}
  change: *rename
  findings: *blocked
the reader takes the old name back:
  base: {load: *load, report: 'spark.table("calls").join(spark.table("vessels"), "vessel").select("toll").show()'}
  change: {<<: *rename, report: [.join, '.withColumnRenamed("levy", "toll").join']}

a stale copy also writes it:
  init: true
  base: &copied {load: *load, load Copy: *load, report: *report}
  change: *rename
  findings: *blocked
  readers: [report]
a loose notebook also writes it:
  init: true
  base: &plain {load: *load, report: *report}
  files:
    old/load.ipynb: '{"cells": [{"source": "spark.table(\"raw\").write.mode(\"overwrite\").saveAsTable(\"calls\")"}]}'
  change: *rename
  findings: *blocked
an earlier cell also writes it:
  init: true
  base:
    <<: *plain
    load: |
      spark.table("raw").selectExpr("vessel", "fee AS toll").write.mode("overwrite").saveAsTable("calls")
      ---
      spark.table("raw").selectExpr("vessel", "fee * 2 AS toll").write.mode("overwrite").saveAsTable("calls")
  change: {load: [2 AS toll, 2 AS levy]}
  findings: *blocked
a later cell overwrites it with the column:
  base:
    <<: *plain
    load: |
      spark.table("raw").selectExpr("vessel", "fee AS toll").write.mode("overwrite").saveAsTable("calls")
      spark.table("raw").selectExpr("vessel", "fee * 2 AS toll").write.mode("overwrite").saveAsTable("calls")
  change: *rename
  findings: [warning unresolved calls toll]
a stale copy passes nothing on to the tables downstream:
  base:
    <<: *copied
    middle: spark.table("calls").withColumnRenamed("toll", "due").write.mode("overwrite").saveAsTable("dues")
    report: spark.table("dues").select("due").show()
  change: *rename
  findings: *blocked
  says: [calls -> dues -> report]
another notebook writes the table back:
  base: &written_back
    <<: *plain
    tidy: spark.table("calls").dropDuplicates().write.mode("overwrite").saveAsTable("calls")
  change: *rename
  findings: *blocked
the notebook that writes it back leaves the column out:
  base: *written_back
  change: {tidy: [dropDuplicates(), 'select("vessel")']}
  findings: *blocked
the column moves to a new step:
  base: *plain
  change:
    load: [', "fee * 2 AS toll"', ', "fee"']
    price: spark.table("calls").withColumn("toll", col("fee") * 2).write.mode("overwrite").saveAsTable("calls")
  findings: [warning unresolved calls toll]
only an old copy of the reader is left behind:
  base: {<<: *plain, report Copy: *report}
  change: {<<: *rename, report: [toll, levy]}
  findings: [warning unresolved calls toll]
the step that adds the column now writes a table of its own:
  base:
    <<: *plain
    load: spark.table("raw").select("fee").write.mode("overwrite").saveAsTable("calls")
    price: spark.table("calls").withColumn("toll", col("fee")).write.mode("overwrite").saveAsTable("calls")
  change: {price: ['Table("calls")', 'Table("priced")']}
  findings: *blocked
a filter on a column that passes through is deleted:
  base: {<<: *plain, load: 'spark.read.csv("Files/in").where("toll > 0").write.saveAsTable("calls")'}
  change: {load: ['.where("toll > 0")', ""]}
a notebook is moved as its column is renamed:
  base: *open
  change: {load: null, silver/load: 'spark.table("raw").withColumn("levy", col("fee") * 2).write.mode("overwrite").saveAsTable("calls")'}
  findings: *blocked
dev and prod hold copies:
  init: true
  base: &workspaces {dev/load@lh#dev: *load, dev/report@lh#dev: *report, prod/load@lh#prod: *load, prod/report@lh#prod: *report}
  change: {dev/load: [toll, levy]}
  findings: *blocked
  readers: [dev/report]
dev is changed with its own reader:
  init: true
  base: *workspaces
  change: {dev/load: [toll, levy], dev/report: [toll, levy]}
  findings: [warning column-removed calls toll]
  after_update: []
a warehouse table whose file is in git:
  init: true
  base: {load: 'spark.table("raw").selectExpr("vessel", "fee * 2 AS toll").write.mode("overwrite").synapsesql("wh.dbo.calls")'}
  files:
    wh.Warehouse/dbo/Tables/calls.sql: CREATE TABLE [dbo].[calls] ([vessel] varchar(50), [toll] int)
    wh.Warehouse/dbo/Views/tolls.sql: CREATE VIEW [dbo].[tolls] AS SELECT toll FROM dbo.calls
  change: *rename
  findings: *blocked
  readers: [wh]
a warehouse's file renames a column that a procedure inserts:
  base: {}
  files: &warehouse
    wh.Warehouse/dbo/Tables/calls.sql: CREATE TABLE [dbo].[calls] ([id] int, [toll] int, [km] int)
    wh.Warehouse/dbo/Views/tolls.sql: CREATE VIEW [dbo].[tolls] AS SELECT toll FROM dbo.calls
    wh.Warehouse/dbo/StoredProcedures/load.sql: |
      CREATE PROCEDURE dbo.load AS BEGIN
      INSERT INTO dbo.calls (id, toll) VALUES (-1, 0);
      INSERT INTO dbo.calls (id, toll, km) SELECT id, fee, km FROM lh.dbo.raw;
      END
  change: {wh.Warehouse/dbo/Tables/calls.sql: [km, miles]}
  findings: [error column-removed wh.calls km]
  says: [load.sql:3]
the reader is a procedure that catches an error and throws it again:
  base: {load@lh: *load}
  files:
    wh.Warehouse/dbo/StoredProcedures/fill.sql: |
      CREATE PROCEDURE dbo.fill AS
      BEGIN TRY INSERT INTO dbo.tolls (due) SELECT toll FROM lh.dbo.calls; END TRY
      BEGIN CATCH THROW; END CATCH
  change: *rename
  findings: [error column-removed lh.calls toll]
  readers: [wh]
the row for unknown keys leaves a column out:
  base: {}
  files: *warehouse
  change: {wh.Warehouse/dbo/StoredProcedures/load.sql: ["(id, toll) VALUES (-1, 0)", "(id) VALUES (-1)"]}

the table is renamed beside a loader:
  init: true
  base:
    <<: *plain
    loader: "for row in spark.table('control').collect():\n    spark.table(row.source).write.saveAsTable(row.target)"
  change: &rename_table {load: [calls, visits]}
  findings: &table_blocked [error table-removed calls, warning lineage-missing visits]
  says: [load now writes visits]
  readers: [report]
the table is renamed, and another notebook writes it back:
  init: true
  base: *written_back
  change: *rename_table
  findings: *table_blocked
  readers: [report, tidy]
the table is renamed beside a stale copy:
  base: *copied
  change: *rename_table
  findings: [error table-removed calls]
the copy is given a table of its own:
  base: *copied
  change: {load Copy: [calls, visits]}
  findings: [warning unresolved calls]
the writer is deleted, and only a notebook that writes the table back is left:
  base: *written_back
  change: {load: null}
  findings: [error table-removed calls]
a stale copy is deleted:
  base: *copied
  change: {load Copy: null}
the write goes through a staging table:
  base: *plain
  change: {load: ['"calls")', "\"staged\")\nspark.table('staged').write.mode('overwrite').saveAsTable('calls')"]}
the default lakehouse is swapped under a reader:
  base: {load@a#a: *load, report@a#a: *report}
  change: {load@b#b: *load}
  findings: [error table-removed a.calls]
the default lakehouse is swapped under a reader, with drafts:
  init: true
  base: {load@a#a: *load, report@a#a: *report}
  change: {load@b#b: *load}
  findings: [error table-removed calls]
the lakehouse is only known at run time:
  init: true
  base: &anywhere
    load: spark.table("raw").withColumn("toll", col("fee")).write.saveAsTable(f"{pick()}.calls")
    report: spark.table(f"{pick()}.calls").select("toll").show()
    other: spark.range(1).write.saveAsTable("days")
  change: *rename
  findings: ["error column-removed ?.calls toll"]
the lakehouse is only known at run time, and two items write such a table:
  base: {<<: *anywhere, bronze: 'spark.read.csv("Files/in").write.saveAsTable(f"{pick()}.calls")'}
  change: *rename
  findings: ["warning unresolved ?.calls toll"]
one layer leaves out a column that it reads from its namesake:
  base: {load: 'spark.table(f"{a()}.calls").where("toll > 0").select("id", "toll").write.saveAsTable(f"{b()}.calls")'}
  change: {load: [', "toll"', ""]}

a publication becomes a plain write:
  base: &published
    load: |
      import lakegate
      lake = lakegate.connect(spark)
      rows = spark.table("raw").selectExpr("id", "at", "op", "fee * 2 AS toll")
      lake.publish(rows, "calls", mode="overwrite", replace_where="at = 1")
  registry: "calls: {}"
  change: {load: ['lake.publish(rows, "calls", mode="overwrite", replace_where="at = 1")', 'rows.write.mode("append").saveAsTable("calls")']}
  findings: [warning publish-bypassed calls]
a publication loses its replace_where:
  base: *published
  registry: "calls: {}"
  change: {load: [', replace_where="at = 1"', ""]}
  findings: [warning replace-where-removed calls]
a publication appends instead:
  base: *published
  registry: "calls: {}"
  change: {load: ['"overwrite", replace_where="at = 1"', '"append"']}
history columns are written by no notebook:
  base: &history
    load: |
      import lakegate
      rows = spark.table("raw").selectExpr("id", "at", "op", "fee * 2 AS toll")
      lakegate.connect(spark).publish(rows, "calls")
    report: spark.table("calls").where("is_current").select("toll").show()
  registry: &scd2 "calls: {primary_key: [id], columns: {id: {}, at: {}, toll: {}, valid_to: {}}, delivery: {mode: scd2, sequence_by: at, control_columns: [op], delete_when: op = 'D'}}"
  change: {load: ['"id"', '"id", "port"'], report: ['"toll"', '"toll", "valid_from"']}
a history column is renamed in the contract:
  base: *history
  registry: *scd2
  change: {registry: ["mode: scd2", "mode: scd2, history: {is_current: latest}"]}
  findings: [error column-removed calls is_current, warning delivery-changed calls]
a batch loses its control column:
  base: *history
  registry: *scd2
  change: {load: ['"op"', '"op AS action"']}
  findings: [error column-removed calls op]
a control column is never stored:
  base: *history
  registry: *scd2
  change: {report: ['"toll"', '"toll", "op"']}
  findings: [warning column-unwritten calls op]
a column that is read becomes a control column:
  base: *history
  registry: *scd2
  change: {registry: ["toll: {}, ", "", "[op]", "[op, toll]"]}
  findings: [error column-removed calls toll, warning column-removed calls toll, warning delivery-changed calls]
a contract renames a column that is still read:
  base: {report: *report}
  registry: "calls: {columns: {toll: {}}}"
  change: {registry: ["toll: {}", "levy: {renamed_from: toll}"]}
  findings: [error column-removed calls toll, warning column-renamed calls toll]
  says: [renames it to levy]
a type is widened upstream of a contract:
  base:
    silver: |
      import lakegate
      lakegate.connect(spark).publish(spark.table("raw").selectExpr("CAST(km AS INT) AS distance"), "silver.trips")
    gold: |
      import lakegate
      lakegate.connect(spark).publish(spark.table("silver.trips").select("distance"), "gold.trips")
  registry: "silver.trips: {columns: {distance: {type: int}}}\n  gold.trips: {columns: {distance: {type: int}}}"
  change: {silver: [INT, BIGINT], registry: ["type: int", "type: bigint"]}
  findings: [error type-changed gold.trips distance]
DeltaTable is rebound, and imported again:
  base:
    report: *report
    load: |
      from delta.tables import *
      DeltaTable = DeltaTable.forName(spark, "vessels")
      ---
      from delta.tables import *
      rows = spark.table("raw").selectExpr("vessel", "fee * 2 AS toll").alias("s")
      DeltaTable.forName(spark, "calls").alias("t").merge(rows, "s.vessel = t.vessel").whenNotMatchedInsertAll().execute()
  change: *rename
  findings: *blocked
a notebook goes from the T-SQL kernel to PySpark:
  init: true
  base: {report@lh: *report}
  files:
    load.Notebook/notebook-content.py: |
      # METADATA ********************
      # META {"kernel_info": {"name": "sqldatawarehouse"}, "dependencies": {"lakehouse": {"default_lakehouse_name": "lh"}}}
      # CELL ********************
      spark.table("raw").selectExpr("vessel", "fee * 2 AS toll").write.mode("overwrite").saveAsTable("calls")
      # METADATA ********************
      # META {"language": "python"}
  change: {load: [sqldatawarehouse, synapse_pyspark]}

the columns come from pandas:
  init: true
  base:
    report: *report
    load: |
      import pandas as pd
      rows = pd.read_csv("/lakehouse/default/Files/in.csv")
      rows["toll"] = rows["fee"] * 2
      spark.createDataFrame(rows).write.mode("overwrite").saveAsTable("calls")
  change: *rename
  findings: *blocked
the columns come from Polars:
  init: true
  base:
    report: *report
    load: |
      import polars as pl
      rows = pl.read_csv("/lakehouse/default/Files/in.csv").with_columns((pl.col("fee") * 2).alias("toll"))
      rows.write_delta("/lakehouse/default/Tables/calls", mode="overwrite")
  change: *rename
  findings: *blocked
the columns come from pandas code that is not followed:
  base:
    report: *report
    load: |
      import pandas as pd
      rows = pd.read_csv("/lakehouse/default/Files/in.csv").apply(lambda row: pd.Series({"toll": row.fee}), axis=1)
      spark.createDataFrame(rows).write.mode("overwrite").saveAsTable("calls")
  change: *rename
  findings: [warning unresolved calls]

the reader is an import model that navigates from Sql.Database:
  init: true
  base: {load@lh: *load}
  files: &imported
    m.SemanticModel/definition/tables/Calls.tmdl: |
      table Calls
      	measure Tolls = SUM(Calls[Toll])
      	column Toll
      		sourceColumn: toll
      	partition Calls = m
      		source =
      				let
      				    Source = Sql.Database("x.datawarehouse.fabric.microsoft.com", "lh"),
      				    dbo_calls = Source{[Schema="dbo",Item="calls"]}[Data]
      				in
      				    dbo_calls
  change: *rename
  findings: *blocked
  readers: [m]
a table that a report's visual shows is renamed:
  base: {load@lh: *load}
  files:
    <<: *imported
    r.Report/definition.pbir: '{"datasetReference": {"byPath": {"path": "../m.SemanticModel"}}}'
    r.Report/definition/pages/p/page.json: '{"displayName": "Port"}'
    r.Report/definition/pages/p/visuals/v/visual.json: >-
      {"visual": {"visualType": "card", "query": {"queryState": {"Values": {"projections":
      [{"field": {"Measure": {"Expression": {"SourceRef": {"Entity": "Calls"}}, "Property": "Tolls"}}}]}}}}}
  change: *rename_table
  findings: [error table-removed calls]
  says: ['still read by "Port: ']
  readers: [m, r]
a dataflow renames a column:
  init: true
  base: {report@lh#lh: *report}
  files: &dataflow
    lh.Lakehouse/.platform: '{"metadata": {"type": "Lakehouse", "displayName": "lh"}, "config": {"logicalId": "aaaaaaaa-0000-0000-0000-000000000001"}}'
    load.Dataflow/mashup.pq: |
      [DefaultOutputDestinationSettings = [DestinationDefinition = [Kind = "Reference", QueryName = "DefaultDestination"], UpdateMethod = [Kind = "Replace"]]]
      section Section1;
      [BindToDefaultDestination = true]
      shared calls = let
        Source = Table.PromoteHeaders(Csv.Document(Web.Contents("https://example.com/calls.csv"))),
        Renamed = Table.RenameColumns(Source, {{"fee", "toll"}})
      in
        Renamed;
      shared DefaultDestination = Lakehouse.Contents(null){[workspaceId = "w"]}[Data]{[lakehouseId = "aaaaaaaa-0000-0000-0000-000000000001"]}[Data];
  change: {load.Dataflow/mashup.pq: [toll, levy]}
  findings: *blocked
  readers: [report]
a dataflow renames a query that is bound to the default destination:
  init: true
  base: {report@lh#lh: *report}
  files: *dataflow
  change: {load.Dataflow/mashup.pq: [shared calls, shared visits]}
  findings: [error table-removed calls]
  readers: [report]
