# Each case is a repository, a change, and every finding that the gate must give about the code.
#   base          notebooks by name. `dev/load@lh#x` is in dev/, and its default lakehouse is lh, with an id made from x.
#                 A notebook's first line is line 2.
#   files         other files, and `registry` the contracts
#   init          `lakegate init` runs before the base is committed, and notes are ignored
#   drafted       the columns that `init` gives each table
#   change        by notebook or file: [old, new, ...], a notebook's whole text, or null to delete it
#   says, readers words of the first finding, and the items that it names as readers
#   after_update  the findings once `lakegate init --update` has run

a rename breaks a reader two items away:
  base: &chain
    silver: spark.table("bronze.o").select("id", "amount").write.mode("overwrite").saveAsTable("silver.o")
    middle: spark.table("silver.o").filter("id > 0").write.mode("overwrite").saveAsTable("silver.m")
    gold: |
      rows = spark.table("silver.m")
      rows.groupBy("id").sum("amount").write.mode("overwrite").saveAsTable("gold.s")
  change: {silver: [.write, '.withColumnRenamed("amount", "total").write']}
  findings: [error column-removed silver.o amount]
  says:
    - silver.Notebook/notebook-content.py:2 renames it to total
    - gold.Notebook/notebook-content.py:3 (silver.o -> silver.m -> gold)
the reader is renamed with it:
  base: *chain
  change: {silver: [.write, '.withColumnRenamed("amount", "total").write'], gold: [amount, total]}
  findings: []
a column is added, and one is spelled in capitals:
  base: *chain
  change: {silver: ['"amount"', '"AMOUNT", "fee"']}
  findings: []
a reader that tolerates its absence:
  base:
    <<: *chain
    gold: |
      rows = spark.table("silver.m")
      if "amount" in rows.columns:
          rows = rows.filter("amount > 0")
      rows.drop("amount").write.saveAsTable("gold.s")
  change: {silver: [', "amount"', ""]}
  findings: []
lineage through a CTE:
  base:
    writer: spark.sql("CREATE OR REPLACE TABLE s AS SELECT a, b FROM raw")
    reader: spark.sql("WITH c AS (SELECT a FROM s) SELECT * FROM c").write.saveAsTable("t")
  change: {writer: ["a, b", b]}
  findings: [error column-removed s a]
  says: [read by reader at reader.Notebook/notebook-content.py:2 (s -> reader)]
a name that is read becomes dynamic:
  base: &plain
    writer: spark.table("raw").select("a", "b").write.mode("overwrite").saveAsTable("s")
    reader: spark.table("s").select("a").write.saveAsTable("t")
  change: {reader: ['table("s")', table(pick())]}
  findings: [warning unresolved]
  says: [could not resolve]
a name that is written becomes dynamic:
  base: *plain
  change: {writer: ['Table("s")', Table(pick())]}
  findings: [warning unresolved s, warning unresolved]
  says: [could not resolve]
the lakehouse becomes dynamic:
  base: *plain
  change: {writer: ['Table("s")', 'Table(f"{pick()}.s")']}
  findings: [warning unresolved s]
the columns become dynamic:
  base: *plain
  change: {writer: ['"a", "b"', "*pick()"]}
  findings: [warning unresolved s]
  says: [still has a]
the writer no longer parses:
  base: *plain
  change: {writer: [.write, ..write(]}
  findings: [warning unresolved s, warning unresolved]
the writer is deleted:
  base: *plain
  change: {writer: null}
  findings: [error table-removed s]
  says: [writer.Notebook/notebook-content.py:2, reader.Notebook/notebook-content.py:2]
the write moves to another notebook:
  base: *plain
  change: {writer: null, other: 'spark.sql("CREATE OR REPLACE TABLE S AS SELECT a FROM raw")'}
  findings: []
a table that nobody uses goes:
  base: *plain
  change: {reader: null}
  findings: []
a table that only a contract requires is removed:
  base: *plain
  registry: "t: {consumers: [{name: finance}]}"
  change: {reader: null}
  findings: [error table-removed t]
  says: [the consumer finance]
a break that the base had:
  base: {<<: *plain, reader: 'spark.table("s").select("z").show()'}
  change: {writer: [', "b"', ""]}
  findings: []
a new reader of a column that was never written:
  base: *plain
  change: {reader: ['"a"', '"z"']}
  findings: [warning column-unwritten s z]
another writer may still supply it:
  base: {<<: *plain, other: 'spark.table("more").write.mode("append").saveAsTable("s")'}
  change: {writer: ['"a", ', ""]}
  findings: [error column-removed s a]
one of two writes becomes dynamic:
  base: {<<: *plain, writer: 'spark.table("raw").select("b").write.mode("append").saveAsTable("s")', other: 'spark.table("more").select("a").write.mode("append").saveAsTable("s")'}
  change: {other: ['Table("s")', Table(pick())]}
  findings: [warning unresolved s a, warning unresolved]
a rename of a column whose source is unknown:
  base: {<<: *chain, silver: 'spark.table("bronze.o").write.mode("overwrite").saveAsTable("silver.o")'}
  change: {silver: [.write, '.withColumnRenamed("amount", "total").write']}
  findings: [error column-removed silver.o amount]
a dropped column comes back by a join:
  base: {<<: *chain, silver: 'spark.table("bronze.o").write.mode("overwrite").saveAsTable("silver.o")'}
  change: {silver: [.write, '.drop("amount").join(spark.table("prices"), "id").write']}
  findings: []
the other side of a join supplies it now:
  base:
    writer: spark.sql("CREATE OR REPLACE TABLE s AS SELECT id, a FROM raw")
    other: spark.sql("CREATE OR REPLACE TABLE u AS SELECT id FROM raw")
    reader: spark.sql("SELECT a FROM s JOIN u USING (id)").show()
  change: {writer: [", a", ""], other: [id, "id, a"]}
  findings: []
a declared column is no longer merged:
  base:
    writer: |
      spark.sql("CREATE TABLE IF NOT EXISTS s (id INT, a INT)")
      spark.table("raw").select("id", "a").write.mode("append").saveAsTable("s")
    reader: spark.table("s").select("a").show()
  change: {writer: [', "a"', ""]}
  findings: [error column-removed s a]
a notebook that only declares the table is deleted:
  base: {<<: *plain, writer: 'spark.sql("CREATE TABLE IF NOT EXISTS s (a INT)")'}
  change: {writer: null}
  findings: []
a first append to a table that is filled elsewhere:
  base: {reader: 'spark.table("s").select("a").show()'}
  change: {writer: 'spark.table("raw").select("b").write.mode("append").saveAsTable("s")'}
  findings: []
a column is altered away:
  base: {reader: 'spark.table("s").select("a").show()'}
  change: {migration: 'spark.sql("ALTER TABLE s RENAME COLUMN a TO z")'}
  findings: [error column-removed s a]
a namesake in another lakehouse:
  base: &lakehouses
    first@lh_bronze: spark.table("raw").select("a", "b").write.mode("overwrite").saveAsTable("o")
    second@lh_silver: spark.table("lh_bronze.o").select("b", lit(1).alias("a")).write.mode("overwrite").saveAsTable("o")
    third@lh_gold: spark.read.load("abfss://w@onelake.dfs.fabric.microsoft.com/lh_silver.Lakehouse/Tables/o").select("a").show()
  change: {first@lh_bronze: ['"a", ', ""]}
  findings: []
one table by a bare name and by a path:
  base: *lakehouses
  registry: "silver.o: {}"
  change: {second@lh_silver: [', lit(1).alias("a")', ""]}
  findings: [error column-removed silver.o a]
  affected: [silver.o]
a change to what others run:
  base:
    shared: KEPT = ["a", "b"]
    writer: "%run shared\n---\nspark.table('raw').select(*KEPT).write.mode('overwrite').saveAsTable('s')"
  registry: "s: {consumers: [{name: finance, columns: [a]}, {name: support, columns: [b]}], columns: {a: {}, b: {}}}"
  change: {shared: ['"a", ', ""]}
  findings: [error column-removed s a]
  says: [expected by the contract of s and the consumer finance.]
  affected: [s]
a contract further down requires it:
  base: {<<: *chain, gold: pass}
  registry: "silver.m: {columns: {amount: {}}}"
  change: {silver: [', "amount"', ""]}
  findings: [error column-removed silver.o amount]
  says: [the contract of silver.m (silver.o -> silver.m)]
a required column that the base did not write:
  base: *plain
  registry: "s: {columns: {z: {}}}"
  change: {writer: [', "b"', ""]}
  findings: [warning column-unwritten s z]
a contract stops supplying a column:
  base: *plain
  registry: "raw: {version: 1.0.0, columns: {a: {}, b: {}}}"
  change: {registry: ["a: {}, ", ""]}
  findings: [error column-removed raw a, error column-removed raw a]
a type changes:
  base: &typed
    writer: spark.sql("SELECT CAST(a AS DECIMAL(10,2)) AS a FROM raw").write.mode("overwrite").saveAsTable("s")
  registry: &decimal 's: {columns: {a: {type: "decimal(10,2)"}}}'
  change: {writer: ["DECIMAL(10,2)", DOUBLE]}
  findings: [error type-changed s a]
  says: ["is decimal(10,2)", now writes double]
a type is spelled another way:
  base: *typed
  registry: *decimal
  change: {writer: ["DECIMAL(10,2)", "numeric(10, 2)"]}
  findings: []
a type that still fits the table:
  base: *typed
  registry: *decimal
  change: {writer: ["10,2", "8,2"]}
  findings: []
a type that the base did not give either:
  base: *typed
  registry: "s: {columns: {a: {type: int}}}"
  change: {writer: [raw, other]}
  findings: [warning type-differs s a]
tables that feed each other:
  base: {<<: *plain, back: 'spark.table("t").withColumn("b", lit(1)).write.mode("overwrite").saveAsTable("raw")'}
  change: {writer: ['"a", ', ""]}
  findings: [error column-removed s a]
a subset leaves the rest alone:
  base: *plain
  registry: "x: {}"
  files:
    contracts/subset_scope.yml: "subset: {enabled: true, tables: [x]}"
    contracts/table_lineage.yml: "lineage: {x: {downstream: []}}"
  change: {writer: ['"a", ', ""]}
  findings: [note column-removed s a]
a contract tells more of what the code always wrote:
  base: &copied
    writer: spark.table("raw").write.mode("overwrite").saveAsTable("s")
    reader: spark.table("s").select("z").show()
  registry: "raw: {columns: {a: {}}}\n  s: {columns: {a: {type: int}}}"
  change: {registry: ["columns: {a: {}}", "columns: {a: {type: string}}, schema: {extra_columns: forbid}"]}
  findings: [warning type-differs s a]
a source's type changes under code that passes it on:
  base: *copied
  registry: "raw: {columns: {a: {type: int}}}\n  s: {columns: {a: {type: int}}}"
  change: {registry: ["type: int", "type: bigint"]}
  findings: [error type-changed s a]
one of two writers is deleted:
  base: {<<: *plain, writer: 'spark.table("raw").select("b").write.mode("append").saveAsTable("s")', other: 'spark.table("more").select("a").write.mode("append").saveAsTable("s")'}
  change: {other: null}
  findings: [error column-removed s a]
a new table and its reader disagree:
  base: {reader: pass}
  change: {<<: *plain, reader: 'spark.table("s").select("bb").show()'}
  findings: [warning column-unwritten s bb]
  says: ["Did you mean b?"]
a second lakehouse gets a table of the same schema and name:
  base: {first@lh_a: 'spark.table("raw").select("a").write.saveAsTable("silver.o")', reader@lh_b: 'spark.table("lh_b.silver.o").show()'}
  registry: "silver.o: {columns: {a: {}}}"
  files: {contracts/notebook_outputs.yml: "notebook_outputs: {first.Notebook: {tables: [silver.o]}}"}
  change: {second@lh_b: 'spark.table("raw").select("b").write.saveAsTable("silver.o")'}
  findings: []
an alias is changed:
  base: {<<: *plain, writer: 'spark.sql("SELECT b, x AS a FROM raw").write.mode("overwrite").saveAsTable("s")'}
  change: {writer: [AS a, AS c]}
  findings: [error column-removed s a]
  says: [writes c in its place]
a migration reads the column that it replaces:
  base: {<<: *plain, reader: pass}
  change:
    writer: ['"a"', '"z"']
    migration: spark.table("s").selectExpr("a AS z", "b").write.mode("overwrite").saveAsTable("s")
  findings: [warning unresolved s a]
  says: [may be a migration]
a column becomes generated:
  base: *plain
  change:
    writer: |
      spark.sql("CREATE TABLE IF NOT EXISTS s (a INT DEFAULT 1, b INT)")
      spark.table("raw").select("b").write.mode("append").saveAsTable("s")
  findings: [warning unresolved s a]
the write moves to a notebook in another workspace:
  base: *plain
  change: {writer: 'notebookutils.notebook.run("Load", 60, {}, "Other workspace")'}
  findings: [warning unresolved s, warning unresolved]
the write moves to a library:
  base: *plain
  change: {writer: "from ours import save\nsave(spark.table('raw'), 's')"}
  findings: [warning unresolved s, warning unresolved]
the table is swapped in by a rename:
  base: *plain
  change:
    writer: |
      spark.table("raw").select("a").write.mode("overwrite").saveAsTable("s_new")
      spark.sql("DROP TABLE s")
      spark.sql("ALTER TABLE s_new RENAME TO s")
  findings: []
a lakehouse without schemas is read from one with them:
  base:
    writer@landing: spark.table("raw").select("a", "b").write.mode("overwrite").saveAsTable("s")
    reader@core: spark.table("landing.s").select("a").show()
  files: {core.Lakehouse/lakehouse.metadata.json: '{"defaultSchema": "dbo"}'}
  change: {writer@landing: ['"a", ', ""]}
  findings: [error column-removed s a]
a check and another contract count on columns:
  base: {<<: *plain, reader: pass}
  registry: "s: {checks: [{column: a, not_null: true}]}\n  u: {columns: {k: {references: s.b}}}"
  change: {writer: ['"a", "b"', '"c"']}
  findings: [error column-removed s b, error column-removed s a]
the whole notebook moves to a library:
  base: *plain
  change: {writer: "from ours import jobs\njobs.build()"}
  findings: [warning unresolved s]
  says: [build is called]
a library that was always called excuses nothing:
  base: {<<: *plain, writer: "from ours import log\nlog.start()\nspark.table('raw').write.saveAsTable('s')"}
  change: {writer: "from ours import log\n\nlog.start()"}
  findings: [error table-removed s]
readers that can do without the table:
  base:
    <<: *plain
    reader: "if spark.catalog.tableExists('s'):\n    spark.table('s').show()"
    careful: "try:\n    spark.table('s').show()\nexcept Exception:\n    pass"
    retired: "OLD = False\nif OLD:\n    spark.table('s').show()"
  change: {writer: null}
  findings: []
the table is dropped, and made again if it does not exist:
  base: *plain
  change:
    writer: |
      spark.sql("DROP TABLE IF EXISTS s")
      spark.sql("CREATE TABLE IF NOT EXISTS s AS SELECT a, b FROM raw")
  findings: [warning unresolved s]
the table is now declared over a folder:
  base: *plain
  change:
    writer: |
      spark.table("raw").write.mode("overwrite").save("Files/s")
      spark.sql("CREATE TABLE IF NOT EXISTS s USING DELTA LOCATION 'Files/s'")
  findings: [warning unresolved s]
a declaration that was always there excuses nothing:
  base:
    <<: *plain
    setup: spark.sql("CREATE TABLE IF NOT EXISTS s (a int, b int)")
  change: {writer: null}
  findings: [error table-removed s]
