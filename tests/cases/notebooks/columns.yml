# Following columns. The format is described in tests/scanner/test_cases.py.
a select closes an unknown input:
  python: |
    from pyspark.sql import functions as F
    df = spark.table("s").filter("port <> 'x'").select("port", F.col("eta").alias("due"), F.col("n").cast("int"))
    df.write.saveAsTable("t")
  columns: {t: "port, due, n int"}
  needs: [s.port, s.eta, s.n]
  removed: [eta@2]
a copy is known once its input is:
  python: |
    for name in ("known", "unknown"):
        df = spark.table(name).withColumn("late", lit(True)).drop("x").withColumnRenamed("a", "b").distinct()
        df.write.saveAsTable(f"{name}_copy")
  tables: {known: "a int, x int"}
  columns: {known_copy: "b int, late boolean", unknown_copy: "late boolean, ..."}
import * shadows max and sum:
  python: |
    from pyspark.sql.functions import *
    spark.table("s").groupBy("port").agg(max("n").alias("most"), sum("n").alias("total")).write.saveAsTable("t")
  tables: {s: "port string, n int"}
  columns: {t: "port string, most int, total bigint"}
a name that Spark makes up leaves the schema open:
  sql: |
    CREATE TABLE t AS SELECT a, count(DISTINCT b) FROM s GROUP BY a;
    CREATE TABLE u AS SELECT a, nvl(a, b) FROM s;
    CREATE TABLE v AS SELECT a AS b, max(b) FROM s GROUP BY a
  columns: {t: "a, ...", u: "a, ...", v: "b, ..."}
unless it is a plain call:
  python: |
    df = spark.table("s")
    spark.sql("SELECT a, COUNT(*), MAX(b) FROM s GROUP BY a").write.saveAsTable("sql")
    df.groupBy("a").mean("b", "c").withColumnRenamed("avg(b)", "mean").write.saveAsTable("renamed")
    df.groupBy(F.year("a")).agg({"b": "min"}).write.saveAsTable("one")
    df.groupBy("a").agg({"b": "min", "c": "max"}).write.saveAsTable("two")
    df.groupBy("a").sum().write.saveAsTable("all")
    df.select("a", F.to_date("b", "yyyy")).write.saveAsTable("formatted")
  columns:
    sql: a, count(1) bigint, max(b)
    renamed: a, mean, avg(c)
    one: year(a) int, min(b)
    two: a, ...
    all: a, ...
    formatted: a, ...
a pivot that lists its values:
  tables: {s: "a, b"}
  python: |
    by_a = spark.table("s").groupBy("a")
    by_a.pivot("b", ["x", 2]).sum("gone").write.saveAsTable("one")
    by_a.pivot("b", ["x"]).agg(F.min("a").alias("low"), F.max("a").alias("high")).write.saveAsTable("two")
    by_a.pivot("lost").count().write.saveAsTable("unlisted")
  columns: {one: "a, x, 2", two: "a, x_low, x_high", unlisted: "a, ..."}
  missing: [gone, lost]
computed from df.columns:
  python: |
    lower = lambda df: df.select([col(c).alias(c.lower()) for c in df.columns])
    lower(spark.table("s").select("A", "B")).write.saveAsTable("spelled")
    lower(spark.table("s")).write.saveAsTable("upstream")
  columns: {spelled: "a, b", upstream: "..."}
rows that are typed out:
  python: spark.createDataFrame([(1, "a", 1.5, None, pick()), (2, None, 2, None, 1)], ["i", "s", "mixed", "empty", "u"]).write.saveAsTable("t")
  columns: {t: "i bigint, s string, mixed, empty, u"}
each column is replaced, or some are left out:
  python: |
    df, other = spark.table("s"), spark.table("other")
    def each(names, df):
        for name in names:
            df = df.withColumn(name, lit(1))
        return df
    each(df.columns, df).write.saveAsTable("own")
    each([name for name, kind in df.dtypes if kind == "int"], df).write.saveAsTable("by_type")
    each(other.columns, df).write.saveAsTable("foreign")
    df.select([c for c in df.columns if c != "b"]).write.saveAsTable("but")
    df.select(sorted(df.columns)).write.saveAsTable("ordered")
    df.select([c for c in df.columns if c != "b" if pick(c)]).write.saveAsTable("picked")
    df.drop(*[c for c in ["b", "z"] if c in df.columns]).write.saveAsTable("present")
    df.drop(*[c for c in ["b", "z"] if c in other.columns]).write.saveAsTable("shared")
  tables: {s: "a int, b"}
  columns: {own: "a, b", by_type: "a, b", foreign: "a, b, ...", but: a int, ordered: "...", picked: "...", present: a int, shared: "..."}
one column is put before all the others:
  python: |
    df = spark.table("s")
    keyed = df.withColumn("k", lit(1))
    keyed.select("k", *[c for c in df.columns if c not in ("k", "z")]).write.saveAsTable("keyed")
    df.select("b", *[c for c in df.columns if c != "b"]).write.saveAsTable("moved")
    keyed.select("b", *df.columns).write.saveAsTable("stale")
  tables: {s: "a int, b"}
  columns: {keyed: "k int, a int, b", moved: "b, a int", stale: "..."}
files and rows from elsewhere:
  python: |
    spark.read.csv("Files/tides").write.saveAsTable("inferred")
    spark.createDataFrame(rows()).write.saveAsTable("blocked")
    spark.createDataFrame(rows(), "id long, fare decimal(8,2)").write.saveAsTable("text")
    spark.createDataFrame(rows(), ["a", "b"]).write.saveAsTable("names")
    schema = StructType([StructField("id", IntegerType())]).add("tags", ArrayType(StringType()))
    spark.createDataFrame([], schema=schema).write.saveAsTable("struct")
  columns: {inferred: "...", blocked: "...", text: "id bigint, fare decimal(8,2)", names: "a, b", struct: "id int, tags array<string>"}
what may or may not happen leaves the schema open:
  python: |
    df = spark.table("s").select("a")
    (df.withColumn("b", lit(1)) if pick() else df).write.saveAsTable("branch")
    (df.limit(1) if pick() else df).write.saveAsTable("same")
    names = ["a"]
    if pick():
        names.append("b")
    spark.table("s").select(*names).write.saveAsTable("grown")
    df.withColumn(pick(), lit(1)).write.saveAsTable("unnamed")
    df.drop(pick()).write.saveAsTable("dropped")
    spark.sql(f"SELECT a, {pick()} AS b FROM s").write.saveAsTable("generated")
    for name in ["x", "y"]:
        if pick():
            continue
        df = df.withColumn(name, lit(1))
    df.write.saveAsTable("skipped")
  columns: {branch: "a, ...", same: a, grown: "...", unnamed: "a, ...", dropped: "...", generated: "a, b, ...", skipped: "a, ..."}
a column that is gone, through a CTE:
  sql: |
    WITH c AS (
      SELECT a FROM s
    ) SELECT * FROM c
  tables: {s: b}
  missing: [a@2]
a column that is gone, through stars, views and joins:
  python: |
    spark.sql("SELECT s.*, u.k FROM s JOIN u ON s.id = u.id").createOrReplaceTempView("v")
    df = spark.table("v").alias("x").join(spark.table("w"), "key")
    df.select(
        "x.amount",
        df.fare,
    )
  tables: {s: "id, key", u: "id, k", w: other}
  missing: [key@2, amount@4, fare@5]
after a join, an open side may have it:
  sql: SELECT a, s.b, u.c FROM s JOIN u
  tables: {s: x}
  missing: [b]
  needs: [s.b, u.a, u.c]
drop and rename do not need the column, but its new name does:
  python: |
    df = spark.table("s").drop("a").withColumnRenamed("b", "c").withColumnRenamed("unused", "d")
    df.select("c")
  tables: {s: x}
  missing: [b@2]
a filter or sort may look back:
  python: |
    spark.table("s").select("a").filter("b > 1").orderBy("gone")
    spark.sql("SELECT a AS n, n + 1 AS m FROM s GROUP BY n, b HAVING m > 1 ORDER BY b")
  tables: {s: "a, b"}
  missing: [gone@1]
subqueries, lambdas, structs and lateral views:
  sql: |
    SELECT address.city, transform(tags, t -> t), tag, _metadata.file_name, dateadd(day, 1, id)
    FROM s LATERAL VIEW explode(tags) AS tag
    WHERE EXISTS (SELECT 1 FROM u WHERE u.k = s.id AND id > 0 AND u.gone = s.lost)
  tables: {s: "id, address, tags", u: k}
  missing: [gone, lost]
code that tolerates a missing column proves nothing:
  python: |
    df = spark.table("s")
    if "a" in df.columns:
        df.select("a")
    df.select(col("b") if "b" in df.columns else lit(None))
    df.select([name for name in ["c"] if name in df.columns])
    def tidy(df):
        if "d" not in [name.lower() for name in df.columns]:
            return df
        return df.withColumn("x", col("d"))
    tidy(df)
    try:
        df.select("e")
    except Exception:
        pass
    for name in ["f"]:
        if not hasattr(df, name):
            continue
        df.select(name)
    absent = set(["g"]) - set(df.columns)
    if not absent:
        df.select("g")
    filled = df if "h" in df.columns else df.withColumn("h", lit(None))
    filled.select("h")
  tables: {s: x}
  missing: []
other conditions do not excuse it:
  python: |
    df = spark.table("s")
    if df.count() > 0:
        df.select("a")
    try:
        df.select("b")
    except Exception:
        log()
        raise
    for day in days():
        df.where(col("c") == day)
  tables: {s: x}
  missing: [a, b, c]
strings that are not columns:
  python: |
    import pyspark.sql.functions as F
    df = spark.table("s")
    df.select(F.concat_ws("-", "a", F.lit("b")), F.date_format("a", "yyyy"), F.when(df.a == "c", "d").otherwise("e"))
  needs: [s.a]
a union by name needs each column on both sides:
  python: |
    spark.table("s").unionByName(spark.table("u"))
    spark.table("s").unionByName(spark.table("w"), allowMissingColumns=True).write.saveAsTable("t")
  tables: {s: "a, b", u: a, w: c}
  missing: [b@1]
  columns: {t: "a, b, c"}
what merges and inserts write:
  python: |
    spark.sql("MERGE INTO everything o USING s ON o.k = s.k WHEN NOT MATCHED THEN INSERT *")
    spark.sql("MERGE INTO listed o USING s ON o.k = s.k WHEN NOT MATCHED THEN INSERT (id) VALUES (s.gone)")
    spark.sql("INSERT INTO named (x, y) SELECT * FROM s")
    spark.sql("INSERT INTO positional SELECT * FROM s")
    target = DeltaTable.forName(spark, "updated").alias("o")
    target.merge(spark.table("s").alias("n"), "o.k = n.k").whenMatchedUpdate(set={"o.v": "n.lost"}).execute()
  tables: {s: "k, v"}
  columns: {everything: "k, v", listed: id, named: "x, y", positional: "...", updated: "v, ..."}
  missing: [gone@2, lost@6]
what ALTER changes:
  sql: |
    ALTER TABLE a RENAME COLUMN old TO new;
    ALTER TABLE b DROP COLUMNS (x, y);
    ALTER TABLE c ADD COLUMN fare DOUBLE
  columns: {a: "new, ...", b: "...", c: "fare double, ..."}
  removed: [old@1, x@2, y@2]
an older version may have other columns:
  python: |
    spark.read.option("versionAsOf", 0).table("s").select("a")
    spark.sql("SELECT b FROM s TIMESTAMP AS OF '2020-01-01'")
  tables: {s: x}
  missing: []
a name may be that of a view whose name is not known:
  python: |
    spark.range(1).createOrReplaceTempView(f"new_{pick()}")
    spark.sql("SELECT a FROM new_trips; SELECT b FROM trips")
  tables: {new_trips: x, trips: x}
  missing: [b]
where case matters to Spark, nothing is closed:
  python: |
    spark.conf.set("spark.sql.caseSensitive", True)
    spark.table("s").drop("A").write.saveAsTable("t")
  tables: {s: "a, b"}
  columns: {t: "b, ..."}
dropping one side's column is certain, unless the sides share a source:
  python: |
    s, u = spark.table("s"), spark.table("u")
    s.join(u, s.k == u.k).drop(u.k).write.saveAsTable("apart")
    part = s.select("k")
    s.join(part, s.k == part.k).drop(part.k).write.saveAsTable("itself")
  tables: {s: "k, a", u: "k, b"}
  columns: {apart: "k, a, b", itself: "a, ..."}
a join key that the sides spell differently:
  sql: |
    CREATE TABLE own AS SELECT u.* FROM s JOIN u USING (port);
    CREATE TABLE first AS SELECT * FROM s FULL JOIN u USING (port);
    CREATE TABLE second AS SELECT * FROM s RIGHT JOIN u USING (port)
  tables: {s: port, u: "Port, b"}
  columns: {own: "Port, b", first: "port, b", second: "Port, b"}
a method without its brackets is no column:
  tables: {a: x}
  python: |
    df = spark.table("a")
    df.printSchema, df.cache, df.describe, df.gone
  missing: [gone]
variables and patterns are no columns:
  tables: {a: "x, y"}
  sql: |
    DECLARE OR REPLACE VARIABLE Cutoff INT DEFAULT 1;
    SET spark.sql.parser.quotedRegexColumnNames = true;
    CREATE TABLE b AS SELECT `(x)?+.+` FROM a WHERE y > cutoff AND gone
  columns: {b: ...}
  missing: [gone]
words of SQL that only look like columns:
  tables: {a: "x, y"}
  sql: |
    SELECT dateadd(MONTH, 1, x), date_diff(DAY, x, y), x + INTERVAL 2 HOURS, "text", current_user FROM a;
    SELECT zip_with(x, y, (l, r) -> l + r), transform(x, e -> transform(e, f -> f + e)) FROM a;
    SELECT window.start FROM a GROUP BY window(x, '1 hour');
    SELECT x, count(*) FROM a GROUP BY ALL ORDER BY ALL;
    SELECT row_number() OVER w AS n FROM a WINDOW w AS (ORDER BY y);
    DELETE FROM t WHERE EXISTS (SELECT 1 FROM a WHERE x = key_of_t);
    SELECT gone FROM a
  missing: [gone]
words of Spark SQL that are no columns:
  tables: {s: "a, tags"}
  sql: |
    SELECT current_time AS now, filter(tags, Tag -> tag.size > a + gone) AS big FROM s;
    INSERT INTO t SELECT a, DEFAULT FROM s
  missing: [gone]
words of T-SQL that are no columns:
  tables: {s: a}
  tsql: SELECT DATE_BUCKET(wk, 1, gone) AS week, NEXT VALUE FOR dbo.ids AS id FROM s
  missing: [gone]
duplicates are dropped by whole names:
  tables: {s: a}
  python: spark.table("s").withColumn("x.y", lit(1)).dropDuplicates(["x.y", "gone"])
  missing: [gone]
an iterator moves on, and a set holds a name once:
  tables: {s: a}
  python: |
    names, kept = iter(["skipped", "gone"]), {"a", "removed"}
    next(names)
    kept.add("removed")
    kept.remove("removed")
    spark.table("s").select(next(names), *kept)
  missing: [gone]
a test for a column in text, in a row or in a description:
  tables: {s: a}
  python: |
    df = spark.table("s")
    if "b" in ",".join(df.columns):
        df.select("b")
    if "c" in df.first().asDict():
        df.select("c")
    if spark.sql("DESCRIBE s").filter("col_name = 'd'").count():
        df.select("d")
    if df.count() and "prod" in stage():
        df.select("gone")
  missing: [gone]
a column that is renamed and then used:
  python: |
    spark.table("s").withColumnRenamed("toll", "t").withColumnRenamed("unused", "u").select("t").show()
  needs: [s.toll]
the fields of collected rows:
  python: |
    df = spark.table("s")
    for row in df.collect():
        print(row["a"], row.b, row.asDict(), row["c"]["inner"])
    print(df.first()["d"], df.head(2)[0].e, df.collect()[0][0]["key"])
  needs: [s.a, s.b, s.c, s.d, s.e]
a load whose error is only logged does not cope:
  python: |
    try:
        spark.table("load").select("a").write.saveAsTable("t")
    except Exception as error:
        print(error)
    try:
        spark.table("peek").select("a").show()
    except Exception as error:
        print(error)
    try:
        spark.table("first").select("a").write.saveAsTable("t")
    except Exception:
        spark.range(1).write.saveAsTable("t")
  needs: [load.a]
  optional: [first, peek]
