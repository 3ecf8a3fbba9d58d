# Breaks behind the habits of real notebooks, and harmless changes that look like them. The keys are those of code.yml.

a reader trims every column before it uses one:
  base:
    load: &load spark.read.csv("Files/in").withColumn("toll", col("fee").cast("double")).write.saveAsTable("calls")
    report: |
      df = spark.table("calls")
      for field in df.schema.fields:
          df = df.withColumn(field.name, F.trim(field.name))
      df.select("toll")
  change: &renamed {load: [toll, levy]}
  findings: &blocked [error column-removed calls toll]
a parameter chooses the tables to build:
  base:
    load: *load
    report: |
      builders = {"tolls": lambda: spark.table("calls").select("toll")}
      wanted = {name.strip() for name in notebookutils.runtime.context["tables"].split(",") if name} or set(builders)
      chosen = {name: build for name, build in builders.items() if name in wanted}
      for name, build in chosen.items():
          build().write.saveAsTable(name)
  change: *renamed
  findings: *blocked
the columns that are there choose what to build:
  base:
    load: *load
    report: |
      df = spark.table("calls")
      there = {name.lower() for name in df.columns}
      for name, label in {name: label for name, label in [("toll", "t")] if name in there}.items():
          df.select(name)
  change: *renamed
a pandas query:
  base: {load: *load, report: 'spark.table("calls").toPandas().query("toll > @least")'}
  change: *renamed
  findings: *blocked
a pandas query has the name only as text and as a variable:
  base: {load: *load, report: "spark.table('calls').toPandas().query('kind == \"toll\" and km > @toll')"}
  change: *renamed
a loop over pandas rows:
  base: {load: *load, report: "for _, row in spark.table('calls').toPandas().iterrows():\n    print(row['toll'])"}
  change: *renamed
  findings: *blocked
an update tests the column:
  base:
    load: spark.sql("CREATE OR REPLACE TABLE calls AS SELECT fee AS toll FROM raw")
    purge: spark.sql("DELETE FROM calls WHERE toll = 0")
  change: *renamed
  findings: *blocked
  readers: [purge]
an insert leaves a column to the update that sets it:
  base:
    load: spark.sql("INSERT INTO calls (id, toll) VALUES (1, NULL)")
    price: spark.sql("UPDATE calls SET toll = 2")
  change: {load: [", toll", "", ", NULL", ""]}

a rename tests for the column first:
  base: &passed_on
    load: "df = spark.read.csv('Files/in')\ndf.write.saveAsTable('calls')"
    report: spark.table("calls").join(spark.table("ports"), "port").select("toll")
  change: {load: [df.write, "if 'toll' in df.columns:\n    df = df.withColumnRenamed('toll', 'levy')\ndf.write"]}
  findings: *blocked
a drop that serves many tables does not show which of them had the column:
  base: {<<: *passed_on, load: "for name in ['calls', 'days']:\n    spark.read.csv(f'Files/{name}').write.saveAsTable(name)"}
  change: {load: [.write, .drop('toll').write]}
  findings: [warning unresolved calls toll]
every column gets a new name:
  base: {<<: *passed_on, report: spark.table("calls").select("toll")}
  change: {load: [df.write, "df.toDF(*['c_' + name for name in df.columns]).write"]}
  findings: [warning unresolved calls]

a number that is added up becomes text:
  init: true
  base: &summed {load: *load, report: 'spark.table("calls").groupBy("port").agg(F.sum("toll"))'}
  change: &as_text {load: [double, string]}
  findings: [error type-changed calls toll]
  readers: [report]
  after_update: [error type-changed calls toll]
it becomes another number:
  base: *summed
  change: {load: [double, "decimal(9,2)"]}
its reader casts it:
  base: {load: *load, report: 'spark.table("calls").agg(F.sum(col("toll").cast("double")))'}
  change: *as_text

a table is dropped after it is written:
  base: &read {load: *load, report: spark.table("calls")}
  change: {load: ['("calls")', "(\"calls\")\nspark.sql('DROP TABLE IF EXISTS calls')"]}
  findings: [error table-removed calls]
a table is renamed after it is written:
  base: *read
  change: {load: ['("calls")', "(\"calls\")\nspark.sql('ALTER TABLE calls RENAME TO visits')"]}
  findings: [error table-removed calls]
a table is dropped before it is written:
  base: *read
  change: {load: [spark.read, "spark.sql('DROP TABLE IF EXISTS calls')\nspark.read"]}
a reader misspells its table:
  base: *read
  change: {report: [calls, cals]}
  findings: [warning unresolved]
  says: ["Did you mean calls?"]
a Scala notebook is edited:
  init: true
  base: {<<: *read, ports: "%%spark\nrows.select(\"port\").write.saveAsTable(\"ports\")"}
  change: {ports: ['"port"', '"code"']}
  findings: [warning unresolved]

a file's schema loses a field:
  base: &described
    load: spark.read.schema("port string, toll int").csv("Files/in").write.saveAsTable("calls")
    report: spark.table("calls").select("toll")
  change: {load: [", toll int", ""]}
  findings: *blocked
a file's schema gains a field:
  base: *described
  change: {load: ["toll int", "toll int, day date"]}
a list loses a column where case matters to Spark:
  base:
    <<: *described
    load: |
      spark.conf.set("spark.sql.caseSensitive", "true")
      spark.table("raw").select("port", "toll").write.saveAsTable("calls")
  change: {load: [', "toll"', ""]}
  findings: *blocked
a cast moves to another column that the item already named:
  base:
    <<: *described
    load: spark.read.csv("Files/in").filter("fee > 0").withColumn("toll", col("toll").cast("int")).write.saveAsTable("calls")
  change: {load: [toll, fee, toll, fee]}
  findings: [warning unresolved calls]
a column is renamed after the merge that writes it:
  base: &merged
    <<: *described
    load: |
      spark.sql("MERGE INTO calls t USING raw s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, toll) VALUES (s.id, s.fee)")
      # done
  change: {load: ["# done", 'spark.sql("ALTER TABLE calls RENAME COLUMN toll TO levy")']}
  findings: *blocked
a column is dropped before the merge that writes it:
  base: *merged
  change: {load: ['spark.sql("MERGE', "spark.sql('ALTER TABLE calls DROP COLUMN toll')\nspark.sql(\"MERGE"]}
  findings: [warning unresolved calls toll]

a column of unknown type becomes text under a Direct Lake model:
  files: &direct_lake
    m.SemanticModel/.platform: '{"metadata": {"type": "SemanticModel", "displayName": "m"}}'
    m.SemanticModel/definition/tables/calls.tmdl: |
      expression lake = Sql.Database("x.datawarehouse.fabric.microsoft.com", "lh")
      table calls
          column day
              dataType: dateTime
              sourceColumn: day
          partition calls = entity
              source
                  entityName: calls
                  expressionSource: lake
  base: &dated {load@lh: 'spark.table("raw").select(col("at").alias("day")).write.saveAsTable("calls")'}
  change: {load: ['col("at")', 'F.date_format("at", "yyyy")']}
  findings: [error type-changed calls day]
it gets a type of the kind that the model declares:
  files: *direct_lake
  base: *dated
  change: {load: ['col("at")', 'F.to_date("at")']}

a layer in between cleans every name:
  base: &cleaned
    load: *load
    clean: |
      df = spark.table("calls")
      df.toDF(*[name.lower() for name in df.columns]).write.saveAsTable("tidy")
    report: spark.table("tidy").select("toll")
  change: *renamed
  findings: *blocked
  readers: [report]
a layer in between trims every value:
  base:
    <<: *cleaned
    clean: |
      df = spark.table("calls")
      df.select([F.trim(col(name)).alias(name) for name in df.columns]).write.saveAsTable("tidy")
  change: *renamed
  findings: *blocked
that layer may never have kept the column, which a join can supply:
  base: {<<: *cleaned, report: 'spark.table("tidy").join(spark.table("ports"), "port").select("toll")'}
  change: *renamed
  findings: [warning unresolved calls toll]
that layer makes the column itself:
  base:
    <<: *cleaned
    clean: |
      df = spark.table("calls").withColumn("toll", lit(0))
      df.toDF(*[name.lower() for name in df.columns]).write.saveAsTable("tidy")
  change: *renamed
a list of the columns to keep, if they are there, loses one:
  base: &kept
    <<: *cleaned
    clean: |
      df = spark.table("calls")
      df.select([name for name in ["port", "toll"] if name in df.columns]).write.saveAsTable("tidy")
  change: {clean: [', "toll"', ""]}
  findings: [error column-removed tidy toll]
the input of that list loses one:
  base: *kept
  change: *renamed
  findings: *blocked
  readers: [report]
the rows that a loop collects lose a key:
  base:
    <<: *described
    load: |
      rows = [{"port": each["p"], "toll": each["fee"]} for each in fetch()]
      spark.createDataFrame(rows).write.saveAsTable("calls")
  change: {load: [', "toll": each["fee"]', ""]}
  findings: *blocked
