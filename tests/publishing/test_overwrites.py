"""No overwrite loses partitions, most of a table, or its clustering unasked."""

import pytest

from lakegate import UsageError
from tests.publishing.support import both_routes
from tests.support.sandbox import checks_of, settings

pytestmark = pytest.mark.slow

BY_DAY = "{primary_key: k, on_fail: quarantine, columns: {v: {min: 0}}, delivery: {partition_by: day}%s}"
COLUMNS = "k, day, v"


@both_routes
def test_in_a_dynamic_session_the_call_must_say_what_it_overwrites(table, spark):
    table.govern(BY_DAY % ", max_quarantine: 50%")
    with settings(spark, {"spark.sql.sources.partitionOverwriteMode": "dynamic"}):
        table.publish(COLUMNS, "(1, 1, 0), (2, 2, 0), (3, 3, 0), (4, NULL, 0), (8, 1, -1), (9, 3, -1)", "overwrite")
        with pytest.raises(UsageError, match=r'mode="overwrite_partitions".*replace_where="true"'):
            table.publish(COLUMNS, "(1, 3, 1)", "overwrite")

        receipt = table.publish(COLUMNS, "(1, 3, 1), (3, 3, 1), (5, NULL, 1)", "overwrite_partitions")
        assert table.rows() == [(1, 1, 0), (2, 2, 0), (3, 3, 1), (5, None, 1)]
        assert (receipt.rejected, receipt.superseded) == (1, 1)

        table.publish(COLUMNS, "(1, 3, 2)", replace_where="true")
        assert table.rows() == [(1, 3, 2)]


def test_an_overwrite_that_removes_rows_holds_back_a_tenth_at_most(table, spark):
    lake = table.govern("{on_fail: quarantine, columns: {id: {min: 0}}}")
    assert lake.publish(spark.range(-500, 1000), "t", "overwrite").accepted == 1000
    problems = table.blocked("id", "-1L, -2L, 1L", "overwrite")
    assert problems["max_quarantine"].startswith("2 of 3 rows would be rejected; the limit is 10% for an overwrite")
    assert list(table.blocked("id", "-1L, 1L", replace_where="id < 5")) == ["max_quarantine"]
    assert len(table.rows()) == 1000
    assert lake.publish(spark.range(-1, 9), "t", "overwrite").accepted == 9
    with pytest.raises(UsageError, match="needs partition columns"):
        lake.publish(spark.range(1), "t", "overwrite_partitions")


def test_the_limit_holds_for_each_existing_partition(table, spark):
    lake = table.govern(BY_DAY % "")
    table.publish(COLUMNS, "(1, 1, 0), (2, 2, 0)", "overwrite_partitions")
    many = ", ".join(f"({k}, 1, 0)" for k in range(10, 40))
    for spoilt in ("(2, 2, -1), (3, 2, 0)", "(2, 2, -1)"):
        assert (
            "one existing partition"
            in table.blocked(COLUMNS, f"{many}, {spoilt}", "overwrite_partitions")["max_quarantine"]
        )
    assert table.publish(COLUMNS, "(3, 3, 0), (4, 3, -1), (5, 4, -1)", "overwrite_partitions").rejected == 2
    lake.publish(table.sandbox.frame(COLUMNS, "(1, 1, 1)").limit(0), "t", "overwrite_partitions")
    assert table.rows() == [(1, 1, 0), (2, 2, 0), (3, 3, 0)]


@both_routes
def test_an_overwrite_keeps_the_clustering_and_the_constraints(table):
    table.govern("{}")
    table.create("k int NOT NULL", "CLUSTER BY (k)")
    table.publish("k", "1", "overwrite")
    assert table.sql("DESCRIBE DETAIL {t}").first().clusteringColumns == ["k"]
    assert list(table.blocked("k", "2, NULL", "overwrite")) == ["table_not_null:k"]
    table.publish("k, v", "(3, 3)", "overwrite", overwrite_schema=True)
    assert (table.sql("DESCRIBE DETAIL {t}").first().clusteringColumns, table.rows()) == (["k"], [(3, 3)])


def test_a_partition_whose_new_rows_are_all_held_is_not_doubled_by_a_replay(table):
    table.govern("{on_fail: quarantine, max_quarantine: 5, columns: {v: {min: 0}}, delivery: {partition_by: day}}")
    table.publish("day, v", "(1, 10), (2, 20)", "overwrite_partitions")
    receipt = table.publish("day, v", "(1, 11), (1, -12), (2, -21), (3, -31)", "overwrite_partitions")
    assert checks_of(receipt)["partition_kept"].bad_rows == 1
    assert checks_of(table.replay(v="-v"))["partition_kept"].bad_rows == 1
    assert (table.rows(), table.quarantined("v")) == ([(1, 11), (1, 12), (2, 20), (3, 31)], [(-21,)])
