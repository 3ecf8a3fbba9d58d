"""What is read, which does not depend on the machine's mood."""

import gzip
import shutil

import pytest

from lakegate.checks import metric_runner
from lakegate.checks.determinism import is_deterministic
from lakegate.contracts.rules import ConditionRule, ExpectationRule
from lakegate.lakehouse.jvm import delta_state
from lakegate.quarantine.schema import quarantine_name
from tests.benchmarks import peers, workload
from tests.support.sandbox import checks_of
from tests.support.usage import usage_of

ROWS, CUSTOMERS = 40_000, 500


def log_jobs(spark):
    """Delta 3.2 has no checksum file that lists a table's files, so it replays the logs of the table and its parent."""
    return 6 if spark.version.startswith("3.") else 0


def check(spark, lake, table="orders", **options):
    run, usage = usage_of(spark, lambda: lake.check(table, now=workload.NOW, **options))
    return run.tables[0], usage


@pytest.mark.slow
def test_the_cost_follows_what_changed(sandbox, spark, monkeypatch):
    monkeypatch.setattr(metric_runner, "FEW_ROWS", ROWS // 40)
    sandbox.write("orders", workload.orders(spark, 0, ROWS, CUSTOMERS))
    sandbox.write("customers", workload.customers(spark, CUSTOMERS))
    lake = workload.connect(spark, sandbox.folder, {"orders": workload.contract()})

    first, usage = check(spark, lake)
    # One scan for the rules and the copy, one of the key, one of the reference, and a file or two for the newest time.
    assert 3 * ROWS < usage.rows_read <= 3.3 * ROWS
    assert usage.jobs <= 28 + log_jobs(spark)
    assert not any(each.reused for each in first.checks)

    unchanged, usage = check(spark, lake)
    assert (usage.jobs, usage.rows_read) == (0, 0)
    assert [each.reused for each in unchanged.checks] == [False] + [True] * 23

    sandbox.write("orders", workload.orders(spark, ROWS, ROWS + ROWS // 100, CUSTOMERS, files=1))
    _, usage = check(spark, lake, quarantine=False)
    assert usage.rows_read - CUSTOMERS == 0.03 * ROWS
    assert usage.jobs <= 9 + log_jobs(spark)

    sandbox.write("customers", workload.customers(spark, 5, CUSTOMERS))
    workload.merge(spark, sandbox.path("orders"), ROWS + ROWS // 200, ROWS + ROWS // 50, CUSTOMERS)
    after_merge, usage = check(spark, lake, quarantine=False)
    assert usage.rows_read - (CUSTOMERS + 5) <= 0.08 * ROWS
    assert usage.jobs <= 9 + log_jobs(spark)
    assert [each.reused for each in after_merge.checks] == [False] + [True] * 23

    # The parent's file is rewritten with the same keys, and then without one that no order can have.
    sandbox.write("customers", workload.customers(spark, CUSTOMERS + 5), "overwrite")
    assert check(spark, lake, quarantine=False)[1].rows_read == 2 * (CUSTOMERS + 5)
    sandbox.write("customers", workload.customers(spark, CUSTOMERS + 4), "overwrite")
    assert check(spark, lake, quarantine=False)[1].rows_read == 2 * CUSTOMERS + 9


@pytest.mark.slow
def test_bad_rows_in_a_rewritten_file_are_not_looked_for_in_the_others(sandbox, spark):
    sandbox.write("t", spark.range(0, 1000, numPartitions=1).selectExpr("id", "id % 5 AS amount"))
    sandbox.write("t", spark.range(1000, 1010, numPartitions=1).selectExpr("id", "id % 5 AS amount"))
    lake = sandbox.connect("t: {columns: {amount: {min: 1}}}")
    check(spark, lake, "t")
    spark.sql(f"UPDATE delta.`{sandbox.path('t')}` SET amount = 0 WHERE id = 1001")

    _, usage = check(spark, lake, "t")
    assert usage.rows_read < 1000
    assert sandbox.quarantined("t", "id") == sandbox.rows("t", "id", "amount = 0")


@pytest.mark.parametrize("repeats", [[-128, -65, -1, 0, 63, 64, 127], [5, 5, 6], [5, 5, 5]])
def test_packed_keys_give_every_repeated_row(sandbox, spark, monkeypatch, repeats):
    monkeypatch.setattr(metric_runner, "FEW_ROWS", 0)
    keys = [*range(-128, 128), *repeats]
    sandbox.write("t", spark.sql(f"SELECT tinyint(key) AS id FROM explode(array{tuple(keys)}) AS keys(key)"))
    table, _ = check(spark, sandbox.connect("t: {checks: [{name: own, unique: [id]}]}"), "t")
    expected = sorted((key,) for key in keys if key in repeats)
    assert (table.checks[0].bad_rows, sorted(sandbox.quarantined("t", "id"))) == (len(expected), expected)


@pytest.mark.slow
def test_new_text_keys_are_looked_for_without_shuffling_the_old(sandbox, spark):
    sandbox.write("events", workload.events(spark, 0, ROWS))
    lake = workload.connect(spark, sandbox.folder, {"events": workload.row_checks([workload.TEXT_KEY])})
    check(spark, lake, "events", quarantine=False)
    sandbox.write("events", workload.events(spark, ROWS, ROWS + ROWS // 100, files=1))
    sandbox.write("events", workload.events(spark, 5, 7, files=1))

    table, usage = check(spark, lake, "events", quarantine=False)
    assert table.checks[0].bad_rows == peers.repeats(spark.read.load(str(sandbox.path("events")), "delta"), "event_id")
    assert usage.rows_read <= 1.03 * ROWS
    assert usage.jobs <= 5 + log_jobs(spark)
    assert usage.bytes_shuffled < 0.03 * ROWS * 36


@pytest.mark.slow
def test_a_table_whose_files_are_listed_in_parts_is_cached_too(sandbox, spark, monkeypatch):
    monkeypatch.setattr(delta_state, "_FILES_AT_ONCE", 20)
    sandbox.write("t", spark.range(0, 600, numPartitions=60))
    lake = sandbox.connect("t: {primary_key: id, checks: [{name: not_5, row: id % 100 <> 5}]}")
    assert checks_of(check(spark, lake, "t", quarantine=False)[0])["not_5"].bad_rows == 6
    sandbox.write("t", spark.range(599, 609, numPartitions=1))

    table, usage = check(spark, lake, "t", quarantine=False)
    assert (table.rows, checks_of(table)["not_5"].bad_rows, checks_of(table)["unique:id"].bad_rows) == (610, 7, 2)
    assert usage.rows_read == 40
    assert usage.jobs <= 16


def test_statistics_prove_a_clean_table_but_for_its_newest_time(sandbox, spark, monkeypatch):
    monkeypatch.setattr(metric_runner, "FEW_ROWS", 0)
    sandbox.write("orders", workload.orders(spark, 0, ROWS, is_clean=True))
    contract = workload.contract(workload.PROVABLE)
    table, usage = check(spark, workload.connect(spark, sandbox.folder, {"orders": contract}))
    assert (len(table.checks), table.status) == (14, "passed")
    assert usage.rows_read == ROWS / 8

    shutil.rmtree(sandbox.root / "Files")
    _, usage = check(spark, workload.connect(spark, sandbox.folder, {"orders": contract | {"freshness_hours": 0}}))
    assert usage.rows_read == 0


@pytest.mark.slow
def test_what_may_change_by_itself_is_measured_again_and_no_value_is_remembered(sandbox, spark):
    sandbox.write("t", sandbox.frame("id, note", "(1, 'MARKER'), (-1, 'MARKER')"))
    sandbox.write("other", spark.range(2))
    lake = sandbox.connect("""
    t:
      checks:
        - {name: steady, row: abs(id) = id}
        - {name: clock, row: id < year(current_date)}
        - {name: other, row: id IN (SELECT id FROM other)}
        - {name: totals, reconciles: {with: other, measure: count(id), within: 1}}
        - {name: totals_by_clock, reconciles: {with: other, within: 1, with_where: id < year(current_date)}}
        - {name: text, sql: "SELECT max(note) FROM {table}", expect_eq: 0}
        - {name: number, sql: "SELECT CAST(sum(id) AS DECIMAL(9, 2)), max(note) FROM {table}", expect_eq: 0}
    """)

    def reused():
        checks = checks_of(lake.check().tables[0])
        assert checks["totals"].expected.startswith(f"within 1 of {len(sandbox.rows('other'))},")
        assert checks["number"].found == "0.00"
        assert sandbox.quarantined("t", "id, _lakegate_reasons") == [(-1, ["steady", "other"])]
        return {name for name, each in checks.items() if each.reused}

    assert reused() == set()
    shutil.rmtree(sandbox.path(quarantine_name("t")))
    assert reused() == {"steady", "other", "totals", "number"}
    sandbox.write("other", spark.range(1))
    assert reused() == {"steady", "number"}
    [memory] = (sandbox.root / "Files/lakegate/measurements").glob("*.gz")
    assert b"MARKER" not in gzip.decompress(memory.read_bytes())
    memory.write_bytes(memory.read_bytes()[:50])
    assert reused() == set()


@pytest.mark.parametrize(
    ("condition", "repeats"),
    [
        ("a > 0 AND (b IN (1, 2) OR NOT (c))", True),
        ("CAST(a AS DECIMAL(9, 2)) < (1 + 2) * (3)", True),
        ("note RLIKE 'rand(om)?'", True),
        ("rand() < 0.5", False),
        ("`rand`() < 0.5", False),
        ("my_function(a)", False),
        ("day <= current_date", False),
        ("at < NOW ()", False),
        ("at < TIMESTAMP 'now'", False),
        ("day < CAST(' Tomorrow ' AS DATE)", False),
        ("unix_timestamp() > a", False),
        ("owner = current_user", False),
        ("a IN (SELECT a FROM other LIMIT 1)", False),
        ("a IN (SELECT a FROM other TABLESAMPLE (5 PERCENT))", False),
    ],
)
def test_which_conditions_repeat(condition, repeats):
    assert is_deterministic(ConditionRule(name="rule", condition=condition)) is repeats
    assert is_deterministic(ConditionRule(name="rule", condition="true", where=condition)) is repeats


def test_an_expectation_with_a_condition_does_not_repeat():
    assert not is_deterministic(ExpectationRule(name="rule", expectation="expect", kwargs={"row_condition": "a > 0"}))
