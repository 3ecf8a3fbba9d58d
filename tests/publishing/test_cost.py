"""What a publication reads and starts, which does not depend on the machine."""

import pytest

from lakegate.checks import metric_runner
from lakegate.evidence import tail
from lakegate.lakehouse.jvm import delta_state
from lakegate.results.receipt import PublicationBlocked
from tests.benchmarks import workload
from tests.support.sandbox import checks_of
from tests.support.usage import usage_of

ROWS, CUSTOMERS = 1000, 50
MOST_JOBS = {"3": 27, "4": 23}
"""By Spark's version. Adaptive execution may start a job or two more in one run than in another."""


def test_the_source_is_read_once_in_a_few_jobs(sandbox, spark):
    sandbox.write("customers", workload.customers(spark, CUSTOMERS))
    sandbox.write("source", workload.orders(spark, 1, ROWS + 1, CUSTOMERS, files=1, is_clean=True))
    lake = workload.connect(spark, sandbox.folder, {"orders": workload.contract()})
    lake.publish(workload.orders(spark, 0, 1, CUSTOMERS, files=1, is_clean=True), "orders", "append")
    batch = spark.read.format("delta").load(str(sandbox.path("source")))

    receipt, usage = usage_of(spark, lambda: lake.publish(batch, "orders", "append"))
    assert receipt.accepted == ROWS
    # The source and the parent's keys once. Spark counts the held batch again wherever it is joined to the table's row.
    assert usage.rows_read <= 3 * ROWS + CUSTOMERS + 10
    assert usage.jobs <= MOST_JOBS[spark.version[0]]


@pytest.mark.slow
def test_a_small_append_reads_little_of_a_large_table(sandbox, spark, monkeypatch):
    monkeypatch.setattr(delta_state, "SMALL_TABLE_BYTES", 0)
    monkeypatch.setattr(metric_runner, "FEW_ROWS", ROWS)
    stored = 40 * ROWS
    sandbox.write("customers", workload.customers(spark, CUSTOMERS))
    sandbox.write("orders", workload.orders(spark, 0, stored, CUSTOMERS, is_clean=True))
    lake = workload.connect(spark, sandbox.folder, {"orders": workload.contract()})

    def publish(start):
        return lake.publish(workload.orders(spark, start, start + 10, CUSTOMERS, 1, is_clean=True), "orders", "append")

    publish(stored)
    receipt, usage = usage_of(spark, lambda: publish(stored + 10))
    assert usage.rows_read - CUSTOMERS <= 0.003 * stored
    assert usage.jobs <= MOST_JOBS[spark.version[0]] + 6

    [in_full] = lake.check(full=True).tables
    for kind in ("row_count", "freshness"):
        [one], [other] = ([each.found for each in result.checks if each.kind == kind] for result in (receipt, in_full))
        assert one.partition(", ")[0] == other.partition(", ")[0]
    with pytest.raises(PublicationBlocked) as blocked:
        publish(stored + 17)
    assert checks_of(blocked.value.receipt)[f"rule_{workload.RULES.index(workload.UNIQUE)}"].bad_rows == 3


def test_a_routine_publication_reads_only_the_ledgers_newest_files(sandbox, spark, monkeypatch):
    lake, opened, read = sandbox.connect("t: {}"), [], tail._rows
    monkeypatch.setattr(tail, "_rows", lambda file: opened.append(file) or read(file))
    for number in range(2):
        lake.publish(spark.range(number, number + 1), "t", "append")
    opened.clear()
    _, usage = usage_of(spark, lambda: lake.publish(spark.range(9, 10), "t", "append"))
    assert (len(opened), usage.rows_read) == (2, 0)
