# Branches, jumps and long loops. The format is described in tests/scanner/test_cases.py.
an iteration that is skipped leaves nothing to the next:
  python: |
    for name in ["a", "b"]:
        try:
            df, target = spark.table(name), f"{name}_tried"
        except Exception:
            continue
        df.write.saveAsTable(target)
    for name in ["c", "d"]:
        if exists(name):
            df = spark.table(name)
        else:
            continue
        df.write.saveAsTable(f"{name}_tested")
    for name in ["e", "f"]:
        try:
            df = spark.table(name)
        except Exception:
            df = None
        if df is not None:
            df.write.saveAsTable(f"{name}_checked")
  reads: [a, b, c, d, e, f]
  writes: [a_tried, b_tried, c_tested, d_tested, e_checked, f_checked]
  sources: {a_tried: [a], b_tried: [b], c_tested: [c], d_tested: [d], e_checked: [e], f_checked: [f]}
what a jump skipped is in doubt once it lands:
  python: |
    df = spark.table("s").select("a")
    for name in ["x"]:
        try:
            df = df.withColumn(name, lit(1))
        except Exception:
            continue
    df.write.saveAsTable("continued")
    df = spark.table("s").select("a")
    for name in ["x"]:
        if pick():
            df = df.withColumn(name, lit(1))
            break
    df.write.saveAsTable("broken")
    df = spark.table("s").select("a", "b")
    def narrow():
        global df
        if pick():
            return
        df = df.drop("b")
    narrow()
    df.write.saveAsTable("returned")
  columns: {continued: "a, ...", broken: "a, ...", returned: "a, ..."}
a frame that may be None:
  python: |
    def existing(name):
        try:
            return spark.table(name)
        except Exception:
            return None
    old = existing("a")
    if old is None:
        spark.table("seed")
    if not old:
        spark.table("other_seed")
  reads: [a, seed, other_seed]
a flag that ends a function early, or is passed to it:
  python: |
    DRY_RUN = True
    WORKSPACE = ""
    def direct():
        if DRY_RUN:
            return
        spark.range(1).write.saveAsTable("a")
    def passed(name, dry):
        if not dry:
            spark.range(1).write.saveAsTable(name)
    def checked():
        if not WORKSPACE:
            raise ValueError("Fill in the workspace")
        spark.range(1).write.saveAsTable("c")
    direct(), passed("b", DRY_RUN), passed("never", True), checked()
  writes: [a, b, c]
  turned off: [a, b, c]
branches that are off see each other's names:
  python: |
    REBUILD = False
    if REBUILD:
        target = "b"
        spark.table("a").createOrReplaceTempView("v")
    if REBUILD:
        spark.table("v").write.saveAsTable(target)
  reads: [a]
  writes: [b]
code after the notebook exits proves no break:
  python: |
    df = spark.table("s")
    if df.isEmpty():
        notebookutils.notebook.exit("nothing")
    df.select("a")
    notebookutils.notebook.exit("done")
    df.select("b")
  tables: {s: x}
  missing: [a]
loops that make up rows do not hide what follows:
  python: |
    def main():
        rows = [(n, random()) for n in range(5_000_000)]
        for port in range(200):
            for day in range(365):
                for hour in range(24):
                    rows.append((port, day, hour))
        grid = [(x, y) for x in range(900) for y in range(900)]
        spark.createDataFrame(rows + grid, "a int").write.saveAsTable("made_up")
    main()
  writes: [made_up]
a query with many optional clauses:
  python: |
    query = "SELECT * FROM trips WHERE 1 = 1"
    for name in "abcdefgh":
        if wanted(name):
            query += f" AND {name} > 0"
    spark.sql(query)
  reads: [trips]
  unresolved: [could not resolve all of the SQL]
a union of the tables that exist:
  python: |
    parts = [f"SELECT * FROM {name}" for name in ("a", "b") if spark.catalog.tableExists(name)]
    spark.sql(" UNION ALL ".join(parts))
  reads: [a, b]
  unresolved: [could not resolve all of the SQL]
reads that the code may do without:
  python: |
    OLD = False
    if OLD:
        spark.table("a")
    try:
        spark.table("b")
    except Exception:
        print("none yet")
    if spark.catalog.tableExists("silver.c"):
        spark.table("silver.c").join(spark.table("needed"))
    if DeltaTable.isDeltaTable(spark, "Tables/d") and notebookutils.fs.exists("Files/e"):
        spark.read.load("Tables/d").union(spark.read.csv("Files/e"))
    if "f" in [table.name for table in spark.catalog.listTables()]:
        spark.table("f")
    def load(): spark.table("twice")
    load()
    if OLD:
        load()
  reads: [a, b, silver.c, needed, d, Files/e, f, twice]
  optional: [Files/e, a, b, d, f, silver.c]
calls of a library that was not scanned are kept, but not reported:
  python: |
    import time
    from harbour import jobs
    time.sleep(1)
    jobs.build()
  foreign: [harbour.jobs.build]
a program that is run by raising its exit code:
  job: |
    def main():
        spark.table("a")
    if __name__ == "__main__":
        raise SystemExit(main())
  reads: [a]
branches that a setting or the environment turns off:
  python: |
    import os
    df = spark.range(1)
    MODE = "full"
    STAGE = os.environ.get("STAGE", "dev").lower()
    if MODE == "delta": df.write.saveAsTable("a")
    if STAGE in ("prod",): df.write.saveAsTable("b")
    if spark.conf.get("port.gold", "no") == "yes": df.write.saveAsTable("c")
    name = "crews"
    for name in ["tides"]:
        if name == "buoys": df.write.saveAsTable(f"never_{name}")
  writes: [a, b, c]
  turned off: [a, b, c]
