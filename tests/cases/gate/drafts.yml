# What `init` drafts, and changes to which only a draft objects. The keys are those of code.yml.

a scratch notebook is deleted:
  init: true
  base:
    load@lh#lh: &load spark.table("raw").selectExpr("vessel", "CAST(km AS INT) AS km", "fee * 2 AS toll").write.mode("overwrite").saveAsTable("calls")
    report@lh#lh: &report spark.table("calls").select("toll").write.mode("overwrite").saveAsTable("tolls")
    scratch@lh#lh: "for name in 'xy':\n    spark.table('calls').write.saveAsTable(name)"
  change: {scratch: null}
  findings: [warning table-removed x]
  says: [the draft contract of x, 2 more places, lakegate init --update]
  after_update: []
a column is renamed with its only reader:
  init: true
  base: &drafted {load@lh#lh: *load, report@lh#lh: *report}
  change: {load: [toll, levy], report: ['"toll"', '"levy"']}
  findings: [warning column-removed calls toll]
  after_update: []
a table is renamed with its only reader:
  init: true
  base: *drafted
  change: {load: [calls, visits], report: [calls, visits]}
  findings: [warning table-removed calls]
  after_update: []
a lakehouse is renamed:
  init: true
  base: &two_lakehouses {<<: *drafted, other@gold#gold: 'spark.range(1).write.saveAsTable("days")'}
  change: {load@port#lh: *load, report@port#lh: *report}
  findings: [warning table-removed lh.calls]
  after_update: []
a lakehouse is swapped:
  init: true
  base: *two_lakehouses
  change: &swap {load@port#port: *load, report@port#port: *report}
  findings: [warning table-removed lh.calls]
  after_update: []
a lakehouse is swapped that no draft is named after:
  init: true
  base: *drafted
  change: *swap
a type changes that nobody reads:
  init: true
  base: *drafted
  change: {load: [INT, STRING]}
  findings: [warning type-changed calls km]
  after_update: []
a notebook is moved:
  init: true
  base: *drafted
  change: {load: null, silver/load@lh#lh: *load}
  findings: [warning missing-folder calls]
  after_update: []
a column is added:
  init: true
  base: *drafted
  change: {load: ['"vessel"', '"vessel", "port"']}
  after_update: []
the mark is deleted by the change itself:
  base: {load: *load}
  registry: "calls: {draft: true, columns: {toll: {}}}"
  change: {load: [toll, levy], registry: ["draft: true, ", ""]}
  findings: [warning column-removed calls toll]
the mark is added by the change itself:
  base: {load: *load}
  registry: "calls: {columns: {toll: {}}}"
  change: {load: [toll, levy], registry: ["columns", "draft: true, columns"]}
  findings: [error column-removed calls toll, warning made-draft calls]
a draft with a version and a consumer loses a column:
  base: {load: *load}
  registry: "calls: {draft: true, version: 1.0.0, consumers: [{name: finance}], columns: {toll: {}, km: {}}}"
  change: {load: [toll, levy], registry: ["toll: {}, ", ""]}
  findings: [warning column-removed calls toll]
a binding contract refers to a draft's column:
  base: {load: *load}
  registry: "calls: {draft: true}\n  fees: {columns: {k: {references: calls.toll}}}"
  change: {load: [toll, levy]}
  findings: [error column-removed calls toll]
a rule on the column outlives the update:
  base: {load: *load}
  registry: "calls: {draft: true, columns: {toll: {min: 0}}}"
  change: {load: [toll, levy]}
  findings: [warning column-removed calls toll]
  after_update: [warning column-removed calls toll]

a merge's source has a column that only chooses the action:
  init: true
  base:
    load: |
      spark.table("raw").select("id", "toll", "op").createOrReplaceTempView("changes")
      spark.sql("MERGE INTO calls t USING changes s ON t.id = s.id WHEN MATCHED AND s.op = 'D' THEN DELETE WHEN NOT MATCHED THEN INSERT *")
  drafted: {calls: {id: {}, toll: {}}, raw: {id: {}, toll: {}, op: {}}}
a table is declared with types:
  init: true
  base:
    load: |
      spark.sql("CREATE TABLE IF NOT EXISTS calls (vessel STRING, toll DECIMAL(9,2))")
      spark.read.csv("Files/in").select("vessel", "toll").write.mode("append").saveAsTable("calls")
  drafted: {calls: {vessel: {type: string}, toll: {type: "decimal(9,2)"}}}
Fabric's own staging tables:
  init: true
  base: {load: &empty 'spark.sql("CREATE OR REPLACE TABLE calls (toll INT)")'}
  files:
    DataflowsStagingWarehouse.Warehouse/dbo/Tables/a1.sql: CREATE TABLE [dbo].[a1] ([Column1] int)
    StagingWarehouseForDataflows_20260101.Warehouse/dbo/Tables/b2.sql: CREATE TABLE [dbo].[b2] ([Column1] int)
  drafted: {calls: {toll: {type: int}}}
a lakehouse that is known only by its id:
  init: true
  base:
    load@lh: *empty
    report@lh: spark.read.load("abfss://w@onelake.dfs.fabric.microsoft.com/aaaaaaaa-0000-0000-0000-000000000001/Tables/calls").select("toll").write.saveAsTable("tolls")
  drafted: {calls: {toll: {type: int}}, tolls: {toll: {type: int}}}
