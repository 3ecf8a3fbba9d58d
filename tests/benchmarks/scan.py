"""Prints how long 1,000 notebooks take to read, against merely parsing them: python tests/benchmarks/scan.py

The notebooks are generated, each with names of its own, in the mix of SQL and DataFrame code that public Fabric
repositories have: two fifths SQL, two fifths DataFrames, a fifth both. The baseline is handed each cell and each
`spark.sql` text ready cut, and calls `ast.parse` or `sqlglot.parse`. Times are CPU seconds, the best of three.
It also prints how long `lakegate impact` takes against `lakegate scan`, which it should about equal.
"""

import ast
import re
import time
from functools import partial

import sqlglot

from lakegate.scanner import ColumnTracer, KnownSchema, parse_notebook, read_notebook
from lakegate.scanner.impact.question import find_impact
from lakegate.scanner.listing import list_items
from lakegate.scanner.scan import Scanner

NOTEBOOKS = 1000
HEADER = """\
# Fabric notebook source

# METADATA ********************

# META {"kernel_info": {"name": "synapse_pyspark"}}
"""
CELL = '\n# CELL ********************\n\n{}\n\n# METADATA ********************\n\n# META {{"language": "{}"}}\n'
SETUP = """\
from pyspark.sql import Window, functions as F
from delta.tables import DeltaTable
LAKE = "lake{n}"
def upsert(df, name, keys):
    target = f"{{LAKE}}.{{name}}"
    if not spark.catalog.tableExists(target):
        df.write.format("delta").mode("overwrite").saveAsTable(target)
        return
    on = " AND ".join(f"o.{{key}} = n.{{key}}" for key in keys)
    merge = DeltaTable.forName(spark, target).alias("o").merge(df.alias("n"), on)
    merge.whenMatchedUpdateAll().whenNotMatchedInsertAll().execute()"""
FRAMES = """\
trips = spark.table(f"{{LAKE}}.trips_{n}").filter("fare > {n}")
ports = spark.read.format("delta").load("Tables/ports_{n}")
latest = Window.partitionBy("trip_id").orderBy(F.col("updated_at").desc())
clean = (
    trips.withColumn("rank", F.row_number().over(latest))
    .where(F.col("rank") == 1)
    .join(ports, "port_id", "left")
    .select("trip_id", F.col("eta").cast("date").alias("due"), F.upper("port").alias("port"), "fare")
)
print(f"{{clean.count()}} rows")
upsert(clean, "clean_{n}", ["trip_id"])"""
QUERY = """\
WITH recent AS (
  SELECT trip_id, port_id, CAST(eta AS DATE) AS due, fare FROM silver.trips_{n} WHERE fare > {n} AND eta IS NOT NULL
)
SELECT p.port, r.due, COUNT(*) AS trips, SUM(r.fare) AS fares,
       CASE WHEN MAX(r.fare) > 100 THEN 'high' ELSE 'low' END AS band
FROM recent r LEFT JOIN silver.ports_{n} p ON p.port_id = r.port_id
GROUP BY p.port, r.due"""


def notebook(n):
    """Its file, its Python and its SQL."""
    query = QUERY.format(n=n)
    if n % 5 < 2:
        python, sql = (
            [],
            [f"CREATE OR REPLACE TABLE gold.daily_{n} AS {query}", f"SELECT * FROM gold.daily_{n} LIMIT 9"],
        )
    else:
        python, sql = [SETUP.format(n=n), FRAMES.format(n=n)], []
    embedded = [query] if n % 5 == 4 else []
    python += [f'upsert(spark.sql("""{text}"""), "daily_{n}", ["port", "due"])' for text in embedded]
    cells = [CELL.format(text, "python") for text in python]
    cells += [
        CELL.format(f"%%sql\n{text}".replace("\n", "\n# MAGIC ").join(["# MAGIC ", ""]), "sparksql") for text in sql
    ]
    return HEADER + "".join(cells), python, sql + embedded


def parse(notebooks):
    for _, python, sql in notebooks:
        for text in python:
            ast.parse(text)
        for text in sql:
            sqlglot.parse(text, "spark")


def read(notebooks):
    codes = [read_notebook(parse_notebook("notebook-content.py", text)) for text, _, _ in notebooks]
    assert all(code.reads and code.writes and not code.unresolved for code in codes)
    return codes


def trace(codes):
    for code in codes:
        tracer = ColumnTracer(lambda _: KnownSchema())
        assert tracer.needs(code)
        assert tracer.written(code.writes[0]).closed


def seconds(work, given):
    start = time.process_time()
    result = work(given)
    return time.process_time() - start, result


def compare(label, notebooks):
    rounds = []
    for _ in range(3):
        reading, codes = seconds(read, notebooks)
        tracing, _ = seconds(trace, codes)
        del codes
        rounds.append((seconds(parse, notebooks)[0], reading, tracing))
    parsing, reading, tracing = map(min, zip(*rounds, strict=True))
    print(f"{label}: parsing {parsing:.2f} s, reading {reading:.2f} s, following columns afterwards {tracing:.2f} s")
    return reading / parsing


def compare_impact():
    """Every notebook reads one table, so that the trail of its column leads through all of them."""
    texts = (re.sub(r"(\{LAKE\}|silver)\.trips_\d+", "silver.trips", notebook(n)[0]) for n in range(NOTEBOOKS))
    files = {f"n{n}.Notebook/notebook-content.py": text for n, text in enumerate(texts)}
    for subject, reach in (("silver.trips.fare", "every notebook"), ("gold.daily_0.fares", "one notebook")):
        rounds = []
        for _ in range(3):
            scanning, _ = seconds(lambda files: list_items(Scanner().scan(files)), files)
            tracing, report = seconds(partial(find_impact, subject, upstream=reach == "one notebook"), files)
            assert len(report.columns) >= (NOTEBOOKS if reach == "every notebook" else 1)
            rounds.append((scanning, tracing))
        scanning, tracing = map(min, zip(*rounds, strict=True))
        print(f"impact through {reach}: {tracing:.2f} s, against {scanning:.2f} s to scan: {tracing / scanning:.2f}")


def main():
    ratio = compare("The mix", [notebook(n) for n in range(NOTEBOOKS)])
    worst = compare("DataFrames alone", [notebook(5 * n + 2) for n in range(NOTEBOOKS)])
    print(f"reading against parsing: {ratio:.2f} (target: at most 2); with no SQL to parse: {worst:.2f}")
    compare_impact()


if __name__ == "__main__":
    main()
