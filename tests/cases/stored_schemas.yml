# The columns that the table t has after all of a notebook's writes. It may have a `contract`.
declared types outlast an append:
  python: |
    spark.sql("CREATE TABLE IF NOT EXISTS t (id BIGINT, fee DECIMAL(9,2))")
    spark.table("s").select("id", col("fee").cast("double")).write.mode("append").saveAsTable("t")
  columns: id bigint, fee decimal(9,2)
two writes that disagree give no type:
  python: |
    for kind in ("int", "string"):
        spark.table("s").select(col("id").cast(kind)).write.saveAsTable("t")
  columns: id
a column that a merge only tests:
  python: spark.sql("MERGE INTO t USING (SELECT id, op FROM f) s ON t.id = s.id WHEN NOT MATCHED AND s.op <> 'D' THEN INSERT *")
  columns: id, ...
or that the table was created without:
  python: |
    spark.sql("CREATE TABLE t (id INT)")
    spark.sql("MERGE INTO t USING (SELECT id, op FROM f) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *")
  columns: id int, ...
a publication has its contract's types, and no control columns:
  python: lake.publish(spark.table("s").select("id", "op"), "t")
  contract: {columns: {id: {type: bigint}}, delivery: {mode: scd2, control_columns: [op]}}
  columns: id bigint, valid_from, valid_to, is_current, ...
a draft says nothing of what code writes:
  python: spark.table("s").select("id").write.mode("append").saveAsTable("t")
  contract: {draft: true, columns: {id: {type: bigint}}}
  columns: id, ...
