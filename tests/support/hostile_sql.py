"""SQL that does more than read pinned tables. Lint and Spark's parser must each refuse it without the other."""

REFLECT = 'reflect("java.lang.Math", "abs", -1)'


def hidden_insert(target):
    """To sqlglot the INSERT is in a string. Spark carries the first comment on, past the opening quote."""
    return f"WITH a AS (SELECT 7L) -- \\\nSELECT length('\nINSERT INTO {target} SELECT * FROM a -- ')"


QUERIES = [
    hidden_insert("t"),
    "WITH a AS (SELECT 1) /* /*+ */ INSERT INTO t SELECT * FROM a -- */ SELECT 1",
    "FROM {table} INSERT INTO t SELECT 1",
    "INSERT OVERWRITE DIRECTORY 'out' USING csv SELECT 1",
    "DROP TABLE t",
    "SET spark.sql.ansi.enabled = true",
    "EXPLAIN SELECT 1",
    "EXECUTE IMMEDIATE 'DROP TABLE t'",
    "BEGIN DROP TABLE t; END",
    "SELECT 1; DROP TABLE t",
    "SELECT TRANSFORM (id) USING 'cat' FROM {table}",
    f"WITH a AS (SELECT {REFLECT}) SELECT 1",
    f"SELECT * FROM VALUES ({REFLECT})",
    f"SELECT max(id) OVER w FROM {{table}} WINDOW w AS (ORDER BY {REFLECT})",
    f"SELECT /*+ REPARTITION({REFLECT}) */ 1",
    f"SELECT * FROM explode(array({REFLECT}))",
    f"SELECT * FROM {{table}} PIVOT (max({REFLECT}) FOR id IN (1))",
    "SELECT count(*) FROM parquet.`/some/path`",
    "SELECT count(*) FROM `Files/../../other`",
    "SELECT count(*) FROM table_changes('t', 0)",
    "SELECT count(*) FROM {table}, LATERAL table_changes_by_path('/some/path', 0)",
    "SELECT count(*) FROM IDENTIFIER('t')",
    "SELECT count(*) FROM {table} VERSION AS OF 0",
]
CONDITIONS = [
    f"{REFLECT} = 1",
    f"id = 1 -- \\\nOR 'a' = '\nOR {REFLECT} = 1 -- '",
    f"id = 1 /* /*+ */ OR {REFLECT} = 1 -- */",
    "`JAVA_METHOD`('java.lang.Math', 'abs', -1) = 1",
    f"try_{REFLECT} = 1",
    f"system.builtin.{REFLECT} = 1",
    "IDENTIFIER('reflect')('java.lang.Math', 'abs', -1) = 1",
    "IDENTIFIER('ref' || 'lect')('java.lang.Math', 'abs', -1) = 1",
    f"CASE WHEN id = 1 THEN exists(array(1), x -> x = {REFLECT}) END",
    "id IN (SELECT id FROM delta.`/some/path`)",
    "EXISTS (WITH a AS (SELECT TRANSFORM (1) USING 'cat') SELECT 1)",
    "id = 1) OR (true",
]
HARMLESS_QUERIES = [
    "SELECT count(*) FROM {table} WHERE s IN ('reflect(', '-- \\\\', '{batch}', '?', r'\\') -- it's {old}",
    "SELECT /*+ BROADCAST(a), COALESCE(1) */ max(a.id) FROM {table} a /* a /* nested */ one */ JOIN {table} USING (id)",
    "WITH a AS (SELECT id FROM {table}), B AS (SELECT * FROM a) SELECT count(DISTINCT id) FROM b HAVING max(id) > 0",
    "SELECT count(*) FROM (SELECT DISTINCT id FROM range(3) UNION SELECT 1 EXCEPT SELECT 2 INTERSECT SELECT 3) x(n)",
    "SELECT sum(n) FROM {table} LATERAL VIEW explode(array(1)) e AS n GROUP /* so */ BY ROLLUP(id) ORDER BY 1",
    "SELECT max(id) OVER w FROM {table} TABLESAMPLE (50 PERCENT) WINDOW w AS (ORDER BY id) LIMIT 1 OFFSET 1",
    "SELECT count(*) FROM VALUES (1) AS v(n), LATERAL (SELECT n), explode(array(1)) AS e(m)",
    "SELECT count(*) FROM {table} PIVOT (max(id) FOR s IN ('a'))",
    "SELECT count(*) FROM {table} UNPIVOT (v FOR k IN (id))",
    "SELECT count(*) FROM (SELECT id FROM {table} DISTRIBUTE BY id SORT BY id)",
]
HARMLESS_CONDITIONS = [
    'reflect > 0 AND identifier IS NOT NULL AND `it\'s -- {a}` = "b"',
    "s RLIKE '^\\\\d{3}$' -- C:\\temp\r\nAND size(transform(array(1), x -> x + 1)) = 1",
    "CAST(s AS struct<a:int>) IS NULL OR id IN (SELECT max(id) FROM {table}) OR DATE'2026-01-01' < current_date",
]
