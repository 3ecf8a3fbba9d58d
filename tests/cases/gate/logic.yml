# The keys are described in tests/gate/test_logic_changes.py.
_frames: &frames |
  calls = spark.table("calls").filter(col("fee") > 0).filter("port <> 'x'")
  ports = spark.table("ports")
  both = calls.join(ports, "port", "left").withColumn("toll", F.round(col("fee") * 2, 1))
  both.groupBy("vessel").agg(F.sum("toll").alias("total"), F.max("day").alias("last")).write.saveAsTable("out")
_sql: &sql |
  %%sql
  CREATE OR REPLACE TABLE out AS
  SELECT c.vessel, CASE WHEN c.fee > 9 THEN 'high' ELSE 'low' END AS band, sum(c.fee) AS total,
    rank() OVER (ORDER BY c.fee) AS place
  FROM calls c JOIN ports p ON c.port = p.port WHERE c.fee > 0 AND p.open GROUP BY c.vessel, c.fee
_pandas: &pandas |
  df = spark.table("calls").toPandas()
  df["toll"] = df["fee"] * 2
  df["year"] = df["day"].dt.year
  df["label"] = df["port"].str.upper() + "-" + df["vessel"]
  spark.createDataFrame(df[df["fee"] > 0]).write.saveAsTable("out")

a literal: {code: *frames, edits: [["* 2", "* 3"]], changed: [out.total]}
an operator: {code: *frames, edits: [["* 2", "/ 2"]], changed: [out.total]}
a function's argument: {code: *frames, edits: [["2, 1)", "2, 0)"]], changed: [out.total]}
an aggregate: {code: *frames, edits: [[F.max, F.min]], changed: [out.last]}
an input: {code: *frames, edits: [['("day")', '("eta")']], changed: [out.last]}
a filter: {code: *frames, edits: [["> 0", ">= 0"]], changed: [out filters]}
a filter in SQL text: {code: *frames, edits: [["'x'", "'X'"]], changed: [out filters]}
a filter less: {code: *frames, edits: [['.filter(col("fee") > 0)', ""]], changed: [out filters]}
a join's type: {code: *frames, edits: [[left, inner]], changed: [out joins]}
a grouping: {code: *frames, edits: [['("vessel")', '("vessel", "port")']], changed: [out grouping]}
distinct rows: {code: *frames, edits: [['("ports")', '("ports").distinct()']], changed: [out deduplication]}
nulls are filled: {code: *frames, edits: [[both.groupBy, 'both.fillna({"toll": 0}).groupBy']], changed: [out.total]}
a new column: {code: *frames, edits: [[".agg(", '.agg(F.count("*").alias("n"), ']]}
code that is no longer understood: {code: *frames, edits: [[both.groupBy, "fetch().write.saveAsTable('out')\n# "]]}
a renamed column: {code: *frames, edits: [[total, sum]]}
renamed variables and a renamed step: {code: *frames, edits: [[both, joined], [toll, doubled]]}
other spellings:
  code: *frames
  edits: [['col("fee") * 2', '(2 * calls.fee)'], ['"port", "left"', 'on=["port"], how="left_outer"'], [', 1)', ', scale=1)'],
          ['.filter(col("fee") > 0).filter("port <> ''x''")', '.where("PORT != ''x'' and (fee > 0)").cache().orderBy("day")']]
moved cells, a function and a constant:
  code: *frames
  edits: [['ports = spark.table("ports")', ""], ["calls = ", "RATE = 2\nports = spark.table('ports')\n---\ndef toll(x):\n    return x * RATE\n---\ncalls = "], ['col("fee") * 2', 'toll(col("fee"))']]

a case in SQL: {code: *sql, edits: [["> 9", "> 8"]], changed: [out.band]}
the order of a window: {code: *sql, edits: [["BY c.fee)", "BY c.fee DESC)"]], changed: [out.place]}
a distinct aggregate: {code: *sql, edits: [["sum(", "sum(DISTINCT "]], changed: [out.total]}
the other table's column: {code: *sql, edits: [["sum(c.fee)", "sum(p.fee)"]], changed: [out.total]}
a join's condition and a filter: {code: *sql, edits: [["p.port", "p.code"], ["AND p.open", "OR p.open"]], changed: [out filters and joins]}
reformatted SQL:
  code: *sql
  edits: [["c.", "v."], ["calls c", "(SELECT * FROM calls) AS v -- all\n"], [CASE WHEN, "case\n when"], ["v.port = p.port", "(p.PORT = v.`port`)"],
          ["v.fee > 0 AND p.open", "p.open AND fee > 0"], ["BY v.vessel, v.fee", "BY v.fee, 1"], ["BY v.fee)", "BY v.fee ASC)"], ["sum(v.fee)", "(SUM(v.fee))"]]

a Series: {code: *pandas, edits: [["* 2", "* 3"], [dt.year, dt.month]], changed: [out.toll, out.year]}
a mask: {code: *pandas, edits: [["> 0", "> 1"]], changed: [out filters]}
joined text: {code: *pandas, edits: [[upper, lower]], changed: [out.label]}
a renamed frame: {code: *pandas, edits: [[df, calls], ['calls["fee"] * 2', "calls.fee * 2"]]}
a column that used to pass through:
  code: spark.table("calls").write.saveAsTable("out")
  edits: [[.write, '.withColumn("fee", col("fee") * 2).withColumn("new", col("x") + 1).write']]
  changed: [out.fee]
before a step that is not followed:
  code: tidy(spark.table("calls").withColumn("toll", col("fee") * 2)).write.saveAsTable("out")
  edits: [["* 2", "* 3"]]
  changed: [out.toll]
the body of a UDF:
  code: |
    double, triple = F.udf(lambda x: x * 2), F.udf(lambda y: y * 3)
    spark.table("calls").select(double("fee").alias("a"), triple("fee").alias("b")).write.saveAsTable("out")
  edits: [["* 2", "* 4"], ["y: y", "z: z"]]
  changed: [out.a]
a merge:
  code: spark.sql("MERGE INTO out t USING calls s ON t.id = s.id WHEN MATCHED THEN UPDATE SET toll = s.fee * 2")
  edits: [["* 2", "* 3"], ["= s.id", "= s.id AND t.open"]]
  changed: [out.toll, out merge conditions]
a reader that follows a rename:
  code: |
    spark.table("calls").selectExpr("fee * 2 AS toll").write.saveAsTable("mid")
    spark.table("mid").where("toll > 1").selectExpr("sum(toll) AS total").write.saveAsTable("out")
  edits: [[toll, charge]]
only the table whose code changed:
  code: |
    spark.table("calls").selectExpr("fee * 2 AS toll").write.saveAsTable("mid")
    spark.table("mid").selectExpr("sum(toll) AS total").write.saveAsTable("out")
  edits: [["* 2", "* 3"]]
  changed: [mid.toll]
a merge that now updates:
  code: spark.sql("MERGE INTO out t USING calls s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *")
  edits: [[WHEN, "WHEN MATCHED THEN UPDATE SET * WHEN"]]
  changed: [out merge conditions]
a Delta merge that now updates:
  code: DeltaTable.forName(spark, "out").merge(spark.table("calls"), "a = b").whenNotMatchedInsertAll().execute()
  edits: [[.when, .whenMatchedUpdateAll().when]]
  changed: [out merge conditions]
a reader that follows a rename in a table that is emptied first:
  code: |
    spark.sql("DELETE FROM mid")
    spark.sql("INSERT INTO mid (toll) SELECT fee * 2 FROM calls")
    spark.table("mid").selectExpr("sum(toll) AS total").write.saveAsTable("out")
  edits: [[toll, charge]]
an empty table is no longer made first:
  code: |
    spark.sql("CREATE TABLE IF NOT EXISTS out AS SELECT * FROM calls WHERE 1 = 0")
    spark.sql("INSERT OVERWRITE out SELECT * FROM calls")
  edits: [['spark.sql("CREATE', '# '], [INSERT OVERWRITE out, CREATE OR REPLACE TABLE out AS]]
