"""What a publication reads and starts, which does not depend on the machine."""

from tests.benchmarks import workload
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
