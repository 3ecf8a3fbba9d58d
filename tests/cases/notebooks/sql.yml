# SQL scripts. The format is described in tests/scanner/test_cases.py.
CTEs are not tables:
  sql: |
    CREATE OR REPLACE TABLE gold.trips AS
    WITH t AS (SELECT * FROM t), u AS (SELECT * FROM T)
    SELECT (SELECT max(x) FROM b) FROM u
    WHERE EXISTS (SELECT 1 FROM c) AND note = 'FROM d; --' -- FROM e;
    UNION ALL (SELECT 1 FROM (f JOIN g ON 1 = 1));
    WITH RECURSIVE r AS (SELECT 1 UNION ALL SELECT * FROM r) SELECT * FROM r;
    SELECT * FROM u
  reads: [t@2, b@3, c@4, f@5, g@5, u@7]
  writes: [gold.trips@1]
  sources: {gold.trips: [b, c, f, g, t]}
every kind of write:
  sql: |
    CREATE TABLE IF NOT EXISTS a (trip_id INT) USING DELTA;
    CREATE OR REPLACE VIEW b AS SELECT 1;
    INSERT INTO c VALUES (1);
    INSERT OVERWRITE TABLE d SELECT 1;
    DELETE FROM e WHERE id IN (SELECT id FROM source);
    UPDATE f SET x = 1;
    TRUNCATE TABLE g;
    MERGE INTO h o USING source n ON o.id = n.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
    ALTER TABLE i ADD COLUMNS (fare DOUBLE);
    REPLACE TABLE j AS SELECT 1;
    CREATE TABLE k SHALLOW CLONE cloned VERSION AS OF 1;
    ALTER TABLE old RENAME TO l;
    WITH w AS (SELECT 1) INSERT INTO m SELECT * FROM w
  reads: [source, cloned, old]
  writes: [a, b, c, d, e, f, g, h, i, j, k, l, m]
  kinds: [create, replace, append, overwrite, change, change, change, merge, alter, replace, replace, replace, append]
a materialized lake view:
  sql: |
    CREATE MATERIALIZED LAKE VIEW IF NOT EXISTS gold.`daily trips`
    (CONSTRAINT positive CHECK (CAST(fare AS INT) > 0) ON MISMATCH DROP)
    COMMENT "as of today" PARTITIONED BY (day)
    AS SELECT day, count(*) AS trips
    FROM silver.trips GROUP BY day;
    REFRESH MATERIALIZED LAKE VIEW gold.other FULL
  reads: [silver.trips@5]
  writes: [gold.daily trips@1]
  columns: {gold.daily trips: "day, trips bigint"}
time travel, changes and functions:
  sql: |
    SELECT * FROM a VERSION AS OF 3;
    SELECT * FROM table_changes('gold.b', 1);
    SELECT * FROM range(3), explode(array(1)), VALUES (1);
    TABLE c;
    CACHE TABLE cached AS SELECT * FROM d;
    CREATE TEMPORARY VIEW raw USING csv OPTIONS (path 'Files/e');
    SELECT extract(year FROM day) FROM cached, raw
  reads: [a, gold.b, c, d, Files/e]
USE and variables:
  sql: |
    SET lake.layer = silver;
    SELECT * FROM ${lake.layer}.a;
    USE harbour;
    SELECT * FROM b, gold.c, ${other}
  reads: [silver.a, harbour.b, gold.c]
  unresolved: ["4: could not resolve the table read"]
a statement that does not parse gives its tables, and the rest is read:
  sql: |
    INSERT INTO a WITH w AS (SELECT 1) SELECT extract(day FROM x),, !! FROM w
    JOIN silver.b ON;
    from pyspark.sql import functions;
    df = spark.table("c");
    SELECT * FROM d
  reads: [silver.b@2, d@5]
  writes: [a@1]
  unresolved: ["1: the SQL does not parse", "3: the SQL does not parse", "4: this is not a SQL statement"]
changing a view changes its table:
  sql: CREATE TEMP VIEW v AS SELECT * FROM a; DELETE FROM v
  reads: [a]
  writes: [a]
a warehouse table and view:
  tsql: |
    CREATE TABLE [dbo].[Tide Log] ([Id] bigint NOT NULL, [Port] varchar(20) NULL, [Fare] decimal(8,2), [At] datetime2(6));
    GO
    ALTER TABLE [dbo].[Tide Log] ADD CONSTRAINT pk PRIMARY KEY NONCLUSTERED ([Id]) NOT ENFORCED;
    GO
    CREATE OR ALTER VIEW dbo.open AS WITH c AS (SELECT TOP 5 due = eta FROM harbour.dbo.berths WITH (NOLOCK)) SELECT * FROM c
  reads: [harbour.dbo.berths]
  writes: [dbo.tide log, dbo.open]
  kinds: [create, alter, replace]
the types of a warehouse table:
  tsql: CREATE TABLE t ([Id] bigint NOT NULL, Port varchar(20), Fare decimal(8,2), Open bit, Ratio float)
  columns: {t: "Id bigint, Port string, Fare decimal(8,2), Open boolean, Ratio"}
a procedure without semicolons:
  tsql: |
    CREATE PROCEDURE dbo.load @day date AS
    BEGIN
      SET NOCOUNT ON
      DECLARE @n int = (SELECT count(*) FROM dbo.a)
      IF EXISTS (SELECT 1 FROM sys.tables) DROP TABLE IF EXISTS dbo.gone
      SELECT CASE WHEN x = 1 THEN 1 ELSE 0 END AS x INTO #staged FROM dbo.b
      INSERT INTO dbo.c (x)
      SELECT x FROM #staged UNION ALL SELECT x FROM dbo.d
      UPDATE t SET x = s.x FROM dbo.e t JOIN dbo.f s ON s.id = t.id
      DELETE t FROM dbo.g AS t
      INSERT INTO dbo.h VALUES (1)
      SELECT * INTO dbo.i FROM dbo.j
      MERGE dbo.k AS t USING dbo.l AS s ON 1 = 1 WHEN MATCHED THEN UPDATE SET x = 1 WHEN NOT MATCHED THEN INSERT (x) VALUES (1);
      WITH w AS (SELECT * FROM dbo.m) INSERT INTO dbo.n SELECT * FROM w
      CREATE TABLE dbo.o AS CLONE OF dbo.p
      COPY INTO dbo.q FROM 'https://port.blob.core.windows.net/in' WITH (FILE_TYPE = 'CSV')
      EXEC dbo.log_run @n
      EXEC (@sql)
    END
  reads: [dbo.a@4, dbo.b@6, dbo.d@8, dbo.f@9, dbo.j@12, dbo.l@13, dbo.m@14, dbo.p@15]
  writes: [dbo.c, dbo.e, dbo.g, dbo.h, dbo.i, dbo.k, dbo.n, dbo.o, dbo.q]
  sources:
    {dbo.c: [dbo.b, dbo.d], dbo.e: [dbo.f], dbo.g: [], dbo.h: [], dbo.i: [dbo.j], dbo.k: [dbo.l], dbo.n: [dbo.m], dbo.o: [dbo.p], dbo.q: []}
  executions: [dbo.log_run]
  unresolved: ["18: could not resolve all that EXEC runs"]
what EXEC runs:
  tsql: |
    EXEC('
      CREATE VIEW a AS SELECT ''x'' AS x
      FROM b')
    EXEC sp_executesql N'INSERT INTO c SELECT @n', N'@n int', @n = 1
    DECLARE @sql nvarchar(max) = N'INSERT INTO d '
    SET @SQL += 'SELECT * FROM e WHERE id = ' + CAST(@id + 1 AS varchar(9))
    EXEC (@sql)
  reads: [b@3, e@7]
  writes: [a@2, c@4, d@7]
  unresolved: ["7: could not resolve all that EXEC runs"]
less usual T-SQL:
  tsql: |
    WITH k AS (SELECT 1 AS x) SELECT * FROM harbour..a CROSS APPLY k AS l CROSS APPLY ops.b AS m CROSS APPLY STRING_SPLIT(x, ',')
    DELETE TOP (10) FROM c
    DELETE FROM t FROM d t JOIN e ON 1 = 1
    CREATE TABLE f WITH (CLUSTER BY (x)) AS SELECT x FROM g
    CREATE VIEW h WITH SCHEMABINDING AS SELECT x FROM i
  reads: [harbour.dbo.a, ops.b, e, g, i]
  writes: [c, d, f, h]
  sources: {c: [], d: [e], f: [g], h: [i]}
lists of tables, CTEs and targets in what does not parse:
  sql: |
    WITH w (x, y) AS (SELECT 1, 2) SELECT p, q FROM w, a l, (SELECT 1, r FROM b) m, c GROUP BY x, y !!;
    FROM d INSERT INTO e SELECT x, y INSERT INTO f SELECT y;
    SELECT TOP 5 * FROM [dbo].[g];
    BEGIN INSERT INTO h SELECT 1; END
  reads: [a, b, c, d, dbo.g]
  writes: [e, f]
  unresolved: ["1: the SQL does not", "2: the SQL does not", "3: the SQL does not", "4: the first statement"]
a number in what does not parse is no table:
  sql: SELECT * FROM a 52 ℃, 96 µm
  reads: [a]
  unresolved: [the SQL does not parse]
a load that catches its error and throws it does not cope:
  tsql: |
    BEGIN TRY
      INSERT INTO t (a) SELECT a FROM s
    END TRY
    BEGIN CATCH
      THROW;
    END CATCH
  needs: [s.a]
