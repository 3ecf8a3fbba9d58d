# Columns through pandas and Polars. The format is described in tests/scanner/test_cases.py.
to pandas and back, without the types:
  tables: {s: "id int, fee int, x int"}
  python: |
    local = spark.table("s").toPandas()
    local["toll"] = local["fee"] * 2
    print(local.id, local.shape)
    local.rename(columns={"id": "call"}, inplace=True)
    del local["x"]
    spark.createDataFrame(local[local.toll > 0]).write.saveAsTable("t")
  columns: {t: "call, fee, toll"}
  needs: [s.fee, s.id, s.x]
a file's columns are unknown until they are listed:
  python: |
    import pandas as pd
    from deltalake import write_deltalake
    calls = pd.read_csv("/lakehouse/default/Files/calls.csv")
    calls["day"] = pd.to_datetime(calls["Day"]).dt.date
    write_deltalake("Tables/open", calls.drop(columns="Day"))
    write_deltalake("Tables/closed", calls[["vessel", "day"]].assign(late=lambda df: df.day > 1))
  columns: {open: "day, ...", closed: "vessel, day, late"}
a function changes the caller's frame, and a copy is apart:
  python: |
    import pandas as pd
    def add(frame):
        frame.loc[frame["a"] > 1, "b"] = 1
    first = pd.DataFrame({"a": [1]})
    second = first.copy()
    add(first)
    if pick():
        second["c"] = 1
    spark.createDataFrame(first).write.saveAsTable("first")
    spark.createDataFrame(second).write.saveAsTable("second")
  columns: {first: "a, b", second: "a, ..."}
the index is not a column to Spark:
  python: |
    totals = spark.table("s").toPandas().groupby("port").agg(fees=("fee", "sum"))
    spark.createDataFrame(totals).write.saveAsTable("without")
    spark.createDataFrame(totals.reset_index()).write.saveAsTable("with")
    import deltalake, pyarrow
    deltalake.write_deltalake("Tables/arrow", pyarrow.Table.from_pandas(totals))
  columns: {without: fees, with: "port, fees", arrow: "port, fees"}
  needs: [s.port, s.fee]
a merge gives suffixes:
  tables: {a: "name, id", b: "id, name, size"}
  python: |
    both = spark.table("a").toPandas().merge(spark.table("b").toPandas(), on="id")
    print(both["name_x"], both["sise"])
    spark.createDataFrame(both).write.saveAsTable("t")
  columns: {t: "name_x, id, name_y, size"}
  missing: [sise]
names that are tidied:
  python: |
    import pandas as pd
    known, unknown = pd.DataFrame({"Port Name": []}), pd.read_csv("x.csv").assign(a=1)
    for name, df in {"known": known, "unknown": unknown}.items():
        df.columns = df.columns.str.lower().str.replace(" ", "_")
        spark.createDataFrame(df).write.saveAsTable(name)
  columns: {known: port_name, unknown: "..."}
rows from an API:
  python: |
    import pandas as pd
    rows = []
    for call in fetch():
        rows.append({"id": call["id"], "fee": call["fee"]})
    spark.createDataFrame(pd.DataFrame(rows)).write.saveAsTable("a")
    spark.createDataFrame(rows).write.saveAsTable("b")
    spark.createDataFrame(pd.DataFrame(rows), "x int, y string").write.saveAsTable("c")
  columns: {a: "id, fee, ...", b: "id, fee, ...", c: "x int, y string"}
a test of a Series or of the columns takes both branches:
  tables: {s: a}
  python: |
    local = spark.table("s").toPandas()
    if local["a"].max() is None or not (local["a"] > 1).any():
        spark.table("one")
    else:
        spark.table("two")
    if "b" in local:
        print(local["b"])
  reads: [s, one, two]
  missing: []
Polars:
  tables: {s: "id, port, fee, x", p: "code, fee"}
  python: |
    import polars as pl
    calls = pl.scan_delta("Tables/s").filter(pl.col("fee") > 0).drop("x").rename({"id": "call"})
    calls = calls.with_columns(pl.col("port").str.to_uppercase(), toll=pl.col("fee") * 2).collect()
    calls.write_delta("Tables/a", mode="overwrite", delta_write_options={"schema_mode": "overwrite"})
    calls.group_by("port").agg(pl.sum("toll"), pl.len()).write_delta("Tables/b", mode="append")
    calls.select("call", pl.col("fee").name.suffix("_old")).write_delta("Tables/c", mode="overwrite")
    both = calls.join(pl.read_delta("Tables/p"), left_on="port", right_on="code")
    options = {"predicate": "s.call = t.call", "source_alias": "s", "target_alias": "t"}
    both.write_delta("Tables/d", mode="merge", delta_merge_options=options).when_not_matched_insert_all().execute()
  kinds: [replace, append, overwrite, merge]
  columns: {a: "call, port, fee, toll", b: "port, toll, len", c: "call, ...", d: "call, port, fee, toll, fee_right"}
text that is joined to one value of a Series is still text:
  python: |
    local = spark.table("s").toPandas()
    spark.sql("SELECT * FROM a WHERE day > '" + str(local["day"].max()) + "'")
    spark.table("gold.dim_" + local["name"].iloc[0].lower())
  reads: [s, a]
  unresolved: ["3: could not resolve the table read: gold.dim_?"]
