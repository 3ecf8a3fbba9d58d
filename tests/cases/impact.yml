# The keys are described in tests/scanner/test_impact.py.
copied, renamed and computed, from item to item:
  notebooks:
    silver: |
      df = spark.table("raw").withColumnRenamed("fee", "toll").withColumn("taxed", col("toll") * 1.2)
      df.select("vessel", "toll", "taxed").write.saveAsTable("calls")
    gold: |
      %%sql
      CREATE TABLE sales AS WITH c AS (SELECT * FROM calls)
      SELECT vessel,
        sum(taxed) AS revenue FROM c GROUP BY 1
    backup: spark.table("calls").write.saveAsTable("copy")
  raw.fee: [calls.toll renamed @2, calls.taxed computed @2, sales.revenue computed @5, copy.toll copied @2, copy.taxed copied @2,
            "silver: reads raw.fee", "gold: reads calls.taxed", "backup: reads calls.toll", "backup: reads calls.taxed"]
  sales.revenue --upstream: [calls.taxed computed @5, raw.fee computed @2]
  LH.dbo.Sales.Vessel --upstream: [calls.vessel copied @3, raw.vessel copied @3]
  sales.revenue: []
a column that only chooses rows flows nowhere:
  notebooks:
    filters: spark.table("s").withColumnRenamed("k", "j").where("j > 1").select("v").write.saveAsTable("a")
    joins: spark.table("s").join(spark.table("o"), "k").select("v").write.saveAsTable("b")
    groups: spark.sql("SELECT count(*) AS n FROM s GROUP BY k").write.saveAsTable("c")
    other: spark.table("s").drop("k").write.saveAsTable("d")
  s.k: ["filters: filters by s.k", "joins: joins on s.k", "groups: groups by s.k"]
joins and unions:
  notebooks:
    n: |
      a, b = spark.table("a"), spark.table("b")
      a.join(b, a.id == b.id).select(b.v, a["v"].alias("w"), "x").write.saveAsTable("j")
      spark.sql("SELECT p AS v FROM a UNION ALL SELECT q FROM b EXCEPT SELECT r FROM c").write.saveAsTable("u")
      spark.sql("SELECT (SELECT max(m) FROM b) + l.n AS v FROM a l").write.saveAsTable("s")
  j.v --upstream: [b.v copied @3]
  j.w --upstream: [a.v renamed @3]
  j.x --upstream: ["? @3 x may come from a or b"]
  u.v --upstream: [a.p renamed @4, b.q renamed @4]
  s.v --upstream: [b.m computed @5, a.n computed @5]
a field of a struct:
  notebooks:
    n: spark.table("s").select(F.struct("a").alias("both")).select("both.*").select("a").write.saveAsTable("t")
  t.a --upstream: [s.a computed @2]
inserts, merges and updates:
  notebooks:
    n: |
      %%sql
      CREATE TABLE t (id INT, v INT, w INT);
      INSERT INTO t SELECT id, a, 0 FROM s;
      INSERT INTO t (v, id) SELECT b, id FROM s;
      MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = s.c + t.v;
      MERGE INTO t USING s x ON t.id = x.id WHEN NOT MATCHED THEN INSERT (id, v) VALUES (x.id, x.d);
      UPDATE t SET w = v * 2;
      MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET id = s.e
  t.w --upstream: [t.v computed @8, s.a renamed @4, s.b renamed @5, s.c computed @6, t.v computed @6, s.d renamed @7]
  s.c: [t.v computed @6, t.w computed @8, "n: reads s.c", "n: reads t.v"]
pandas and Polars:
  notebooks:
    one: |
      df = spark.table("s").toPandas()
      df["toll"] = df.apply(lambda row: 0 if row["free"] else row["fee"], axis=1)
      spark.createDataFrame(df.groupby("port", as_index=False).agg(total=("toll", "sum"))).write.saveAsTable("t")
    two: |
      import polars as pl
      pl.read_delta("Tables/t").select(pl.col("total").alias("sum")).write_delta("Tables/u")
  u.sum --upstream: [t.total renamed @3, s.free computed @4, s.fee computed @4]
the trail is lost:
  notebooks:
    hidden: |
      df = spark.table("s").select("a", "b")
      df = df.mapInPandas(tidy, schema())
      df.withColumn("c", lit(1)).write.saveAsTable("t")
    loader: spark.table(f"s{pick()}").write.saveAsTable("copy")
    other: spark.table(f"x{pick()}").show()
  s.a: ["hidden: reads s.a", "? @3 the columns are not followed past this line", "? @2 could not resolve the table read: s?"]
  s.z: ["? @2 could not resolve the table read: s?"]
  t.a --upstream: ["? @3 the columns are not known before this line"]
  t.c --upstream: []
a whole table:
  notebooks:
    one: spark.table("s").select("a").write.saveAsTable("t")
    two: spark.table("t").write.saveAsTable("u")
    three: spark.table("u").groupBy().count().write.saveAsTable("v")
  t: [u.a copied @2, v.* computed @2, "two: reads t", "three: reads u"]
  u --upstream: [t.a copied @2, s.a copied @2]
a dataflow, a warehouse view, a model and a report:
  files:
    d.Dataflow/mashup.pq: |
      section Section1;
      shared DefaultDestination = LAKE;
      [BindToDefaultDestination = true]
      shared calls = let
        raw = LAKE{[Id = "raw", ItemKind = "Table"]}[Data],
        added = Table.AddColumn(raw, "toll", each [fee] * 2)
      in added;
    wh.Warehouse/dbo/Views/tolls.sql: CREATE VIEW dbo.tolls AS SELECT toll AS amount FROM lh.dbo.calls
    m.SemanticModel/definition/tables/Tolls.tmdl: |
      table Tolls
      	measure Revenue = SUM(Tolls[Amount])
      	column Amount
      		sourceColumn: amount
      	partition p = m
      		source = Sql.Database("x.datawarehouse.fabric.microsoft.com", "wh"){[Schema="dbo",Item="tolls"]}[Data]
    Sales.Report/definition.pbir: '{"datasetReference": {"byPath": {"path": "../m.SemanticModel"}}}'
    Sales.Report/definition/pages/p/page.json: '{"displayName": "Overview"}'
    Sales.Report/definition/pages/p/visuals/v/visual.json: |
      {"visual": {"visualType": "card", "query": {"queryState": {"Values": {"projections": [
        {"field": {"Measure": {"Expression": {"SourceRef": {"Entity": "Tolls"}}, "Property": "Revenue"}}}]}}}}}
  raw.fee: [lh.calls.fee copied @4, lh.calls.toll computed @6, wh.tolls.amount renamed @1, "d: reads lh.raw.fee", "wh: reads lh.calls.toll", "m: measure Revenue", "Sales: Overview: card of Revenue"]
workspaces are kept apart:
  notebooks:
    dev/load@1: spark.table("raw").selectExpr("fee AS toll").write.saveAsTable("calls")
    prod/load@2: spark.table("raw").selectExpr("tax AS toll").write.saveAsTable("calls")
    dev/report@1: spark.table("calls").selectExpr("toll AS dev").write.saveAsTable("out")
    prod/report@2: spark.table("calls").selectExpr("toll AS prod").write.saveAsTable("out")
  raw.fee: [calls.toll renamed @2, out.dev renamed @2, "load: reads raw.fee", "report: reads calls.toll"]
but a stale id makes no workspace:
  notebooks:
    old/load@2: spark.table("raw").selectExpr("tax AS toll").write.saveAsTable("calls")
    silver/load@1: spark.table("raw").selectExpr("fee AS toll").write.saveAsTable("calls")
    gold/report@2: spark.table("calls").selectExpr("toll AS v").write.saveAsTable("out")
  out.v --upstream: [calls.toll renamed @2, raw.fee renamed @2, raw.tax renamed @2]
a lakehouse that one item knows only by its id:
  notebooks:
    load: spark.table("raw").select("fee").write.save("abfss://w@onelake.dfs.fabric.microsoft.com/0a1b2c3d-0000-4000-8000-000000000009/Tables/calls")
    report: spark.table("calls").select("fee").write.saveAsTable("out")
  out.fee --upstream: [calls.fee copied @2, raw.fee copied @2]
a cycle:
  notebooks:
    n: |
      spark.table("a").select("v").write.saveAsTable("b")
      spark.table("b").select("v").write.saveAsTable("a")
  a.v: [b.v copied @2, a.v copied @3, "n: reads a.v", "n: reads b.v"]
a lakehouse that was renamed:
  notebooks:
    load@1: spark.table("raw").select("fee").write.saveAsTable("calls")
    other@1: pass
    report@1 old: spark.table("calls").select("fee").write.saveAsTable("out")
  out.fee --upstream: [calls.fee copied @2, raw.fee copied @2]
