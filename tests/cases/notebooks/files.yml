# Notebook files and their quirks. The format is described in tests/scanner/test_cases.py.
Fabric's Python format:
  path: notebook-content.py
  file: |
    # Fabric notebook source

    # METADATA ********************

    # META {
    # META   "kernel_info": {"name": "synapse_pyspark"},
    # META   "dependencies": {"lakehouse": {"default_lakehouse_name": "harbour"}}
    # META }

    # MARKDOWN ********************

    # spark.table("prose")

    # CELL ********************

    spark.table("größe")

    # CELL ********************

    # MAGIC %%sql
    # MAGIC SELECT port
    # MAGIC
    # MAGIC FROM silver.ferries

    # METADATA ********************

    # META {"language": "sparksql", "language_group": "synapse_pyspark"}

    # CELL ********************

    spark.table("frozen")

    # METADATA ********************

    # META {"language": "python", "frozen": true}
  reads: [größe@16, silver.ferries@23]
  lakehouse: harbour
Fabric's SQL format:
  path: notebook-content.sql
  file: |
    -- Fabric notebook source
    -- METADATA ********************
    -- META {"kernel_info": {"name": "synapse_pyspark"}}
    -- CELL ********************
    SELECT * FROM `a`
    -- METADATA ********************
    -- META {"language": "sparksql"}
    -- CELL ********************
    -- MAGIC %%pyspark
    -- MAGIC if True:
    -- MAGIC     spark.table("b")
    -- CELL ********************
    %run Setup
  notebooks: {Setup: spark.table("c")}
  reads: [a@5, b@11, "c@Setup:1"]
a warehouse notebook:
  path: notebook-content.sql
  file: |
    -- METADATA ********************
    -- META {"kernel_info": {"name": "sqldatawarehouse"}}
    -- CELL ********************
    SELECT TOP 1 * FROM [dbo].[a]
    -- METADATA ********************
    -- META {"language": "sql"}
  reads: [dbo.a@4]
Jupyter's format:
  path: notebook-content.ipynb
  file: |
    {"cells": [
      {"cell_type": "markdown", "source": ["spark.table('prose')"]},
      {"cell_type": "code", "metadata": {"tags": ["parameters"]}, "source": "name = 'a'\nspark.table('b')"},
      {"cell_type": "code", "outputs": [{"text": "\"source\": 1"}], "source": [
        "x = 1\n",
        "spark.table(name)"
      ]},
      {"cell_type": "code", "source": [
        "%%sql\n",
        "SELECT * FROM c"
      ]},
      {"cell_type": "code", "metadata": {"run_control": {"frozen": true}}, "source": ["spark.table('frozen')"]}
    ], "metadata": {"dependencies": {"lakehouse": {"default_lakehouse_name": "harbour"}}}}
  arguments: {name: given}
  reads: [b@3, given@6, c@10]
  lakehouse: harbour
a file that is not JSON:
  path: notebook-content.ipynb
  file: "{\n<<<<<<< HEAD"
  unresolved: ["2: the notebook is not valid JSON"]
JSON that is not a notebook:
  path: notebook-content.ipynb
  file: "[]"
  unresolved: [no list of cells]
no markers, a BOM and Windows line ends:
  path: notebook-content.py
  file: "\uFEFFname = 'a'\r\nspark.table(name)\r\n"
  reads: [a@2]
magics and shell lines:
  python: |
    %pip install tides
    pip install buoys
    !ls
    if True:
        files = !ls
    %time spark.table("a")
    ---
    %%sh
    spark.table("b")
    ---
    # MAGIC %%configure -f
    # MAGIC {"defaultLakehouse": {"name": {"parameterName": "lake", "defaultValue": "harbour"}}}
    ---
    %%sql SELECT * FROM c
    ---
    %%tsql -artifact port_wh -type Warehouse
    SELECT * FROM [d]
    ---
      spark.table("e")
  reads: [a@6, c@14, port_wh.dbo.d@17, e@19]
  lakehouse: harbour
a cell that does not parse, or is in another language:
  python: |
    spark.table("a")
    ---
    x = 1
    SELECT * FROM b
    ---
    # MAGIC %%spark
    # MAGIC val df = spark.table("c")
    ---
    spark.table("d")
  reads: [a, d]
  unresolved: ["4: the Python does not parse", "6: Scala cells are not read"]
SQL magics on one line, and T-SQL with Python's variables:
  python: |
    warehouse, table = "port_wh", "b"
    %sql SELECT * FROM a
    ---
    # MAGIC %%tsql -artifact {warehouse} -type Warehouse -bind rows -session
    # MAGIC SELECT TOP ({count}) * FROM ops.{table}
    ---
    more = %tsql SELECT * FROM c
    spark.createDataFrame(rows).write.saveAsTable("d")
  reads: [a@2, port_wh.ops.b@5, port_wh.dbo.c@7]
  writes: [d]
  sources: {d: [port_wh.ops.b]}
prose in a code cell, and a parameter cell known by its tag:
  path: notebook-content.py
  file: |
    # CELL ********************
    # MAGIC Some prose on `spark.table("a")`
    # METADATA ********************
    # META {"language": "markdown"}
    # CELL ********************
    name = "b"
    # METADATA ********************
    # META {"language": "python", "tags": ["parameters"]}
    # CELL ********************
    spark.table(name)
  arguments: {name: given}
  reads: [given]
a cell whose type was typed by hand:
  path: notebook-content.ipynb
  file: |
    {"cells": [{"cell_type": " Code", "source": "spark.table('a')"}, {"cell_type": "Markdown", "source": "Not code."}]}
  reads: [a]
Spark writes to the lakehouse, whatever kernel the header names:
  path: notebook-content.sql
  file: |
    -- METADATA ********************
    -- META {"kernel_info": {"name": "sqldatawarehouse"}, "dependencies": {
    -- META   "lakehouse": {"default_lakehouse_name": "lh"}, "warehouse": {"default_warehouse": "wh"}}}
    -- CELL ********************
    spark.table("a").write.saveAsTable("b")
    -- METADATA ********************
    -- META {"language": "python"}
    -- CELL ********************
    SELECT * FROM c
  reads: [a, wh.dbo.c]
  writes: [b]
  lakehouse: lh
