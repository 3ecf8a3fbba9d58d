# A warehouse's table exists by its own file. The keys are those of code.yml.

a table's file names another table than its procedure:
  files: &warehouse
    wh.Warehouse/dbo/Tables/runs.sql: CREATE TABLE [dbo].[runs] ([id] int, [ended] date)
    wh.Warehouse/dbo/StoredProcedures/log.sql: |
      CREATE PROCEDURE dbo.log AS BEGIN
      INSERT INTO dbo.runs (id) VALUES (1);
      UPDATE dbo.runs SET ended = GETDATE() WHERE id = 1;
      END
  base: {}
  change: {wh.Warehouse/dbo/Tables/runs.sql: ["[dbo]", "[audit]"]}
  findings: [error table-removed runs]
  says: [StoredProcedures/log.sql]
a table's file loses a column that a procedure sets:
  files: *warehouse
  base: {}
  change: {wh.Warehouse/dbo/Tables/runs.sql: [", [ended] date", ""]}
  findings: [error column-removed runs ended]
  says: [StoredProcedures/log.sql:3]
a table is no longer defined:
  files: *warehouse
  base: {}
  change: {wh.Warehouse/dbo/Tables/runs.sql: [CREATE, "-- CREATE"]}
  findings: [error table-removed runs]
a table is no longer loaded:
  files: {<<: *warehouse, wh.Warehouse/dbo/Views/ids.sql: CREATE VIEW dbo.ids AS SELECT id FROM dbo.runs}
  base: {}
  change: {wh.Warehouse/dbo/StoredProcedures/log.sql: [INSERT, "-- INSERT", UPDATE, "-- UPDATE"]}
  findings: [warning unresolved runs]
