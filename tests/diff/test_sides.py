"""Environments and versions: what is compared, what makes that unfair, and what gives no verdict."""

import json
from datetime import UTC, datetime, timedelta

import pytest

import lakegate
from lakegate import DiffIncomplete, UsageError
from tests.support import cli
from tests.support.sandbox import Sandbox
from tests.support.usage import usage_of

REGISTRY = "orders: {primary_key: [id], columns: {email: {classification: personal}}}"
ENVIRONMENTS = {name: {"locations": {"default": {"path": name}}} for name in ("dev", "prod")}


def orders(spark, start, end, **columns):
    defaults = {"day": "date_add(DATE'2026-01-01', int(id / 10))", "amount": "id * 10", "email": "concat('secret', id)"}
    values = (f"{sql} AS {name}" for name, sql in (defaults | columns).items())
    return spark.range(start, end, numPartitions=1).selectExpr("id", *values)


@pytest.fixture
def project(sandbox):
    sandbox.connect(REGISTRY, lakegate=json.dumps({"environments": ENVIRONMENTS}))
    return sandbox


def write(project, env, table, rows):
    rows.write.format("delta").mode("append").save(str(project.folder / env / "Tables" / table))


def command(project, *arguments):
    return cli.lakegate("diff", *arguments, "--env", "dev", "--contracts", project.contracts)


def persisted(spark):
    """Apart from the state that Delta keeps of each table."""
    rdds = spark.sparkContext._jsc.getPersistentRDDs()
    return {number for number, rdd in rdds.items() if not (rdd.name() or "").startswith("Delta Table State")}


def counts(diff):
    [table] = diff.tables
    return table.added, table.removed, table.changed, table.unchanged


def test_dev_with_fewer_days_is_offered_the_overlap(project, spark):
    write(project, "prod", "orders", orders(spark, 0, 100))
    write(project, "dev", "orders", orders(spark, 70, 100, amount="id * 10 + int(id = 75)", email="'other'"))
    before = persisted(spark)

    whole = command(project, "--base-env", "PROD")
    overlap = "day BETWEEN '2026-01-08' AND '2026-01-10'"
    assert whole.exit_code == 0
    assert whole.stdout.splitlines()[1].strip().startswith("The two sides cover different dates")
    assert f'add --where "{overlap}"' in whole.stdout
    assert "The removed rows are all on 2026-01-01, 2026-01-02," in whole.stdout

    where = f"{overlap} AND day < current_date() + 9999"
    options = ("--where", where, "--show-values", "--mode", "hard", "--format", "json")
    narrowed = command(project, "orders", "--base-env", "prod", *options)
    [table] = json.loads(narrowed.stdout)["tables"]
    assert (narrowed.exit_code, table["warnings"], table["removed"], table["changed"]) == (1, [], 0, 30)
    sample = {"change": "changed", "row": {"id": "75"}, "column": "amount", "base": "750", "head": "751"}
    assert (table["samples"], "secret" in narrowed.stdout) == ([sample], False)
    assert sorted(path.name for path in project.folder.glob("*/*/*")) == ["orders", "orders"], "Nothing is written."
    assert persisted(spark) <= before


def test_a_filter_a_fan_out_and_sides_with_nothing_in_common(sandbox, spark):
    rows = orders(spark, 0, 100, shipped="nullif(id % 4, 0)", day="DATE'2026-01-01'")
    sandbox.write("orders", rows)
    lake = sandbox.connect(REGISTRY)

    diff = lake.diff("orders", df=rows.where("shipped > 0").unionAll(rows.where("id IN (1, 2)")))
    assert counts(diff) == (2, 25, 0, 75)
    assert diff.tables[0].patterns == (
        "Keys now repeat: 2 in the head, and none in the base. They account for 2 added rows, as a join that fans "
        "out would.",
        "Every removed row has a null in shipped.",
    )
    assert sorted(row.id for row in diff.rows("added").collect()) == [1, 2]

    diff = lake.diff("orders", df=orders(spark, 100, 103, day="DATE'2026-02-01'"))
    assert counts(diff) == (3, 100, 0, 0)
    assert "They have no day in common." in diff._repr_html_()


def test_a_birthday_is_no_rows_day_and_a_where_that_nothing_meets_gives_no_verdict(sandbox, spark):
    rows = orders(spark, 0, 100).selectExpr("id", "date_add(DATE'1951-09-22', int(id)) AS birth_date", "day")
    sandbox.write("orders", rows)
    lake = sandbox.connect("orders: {primary_key: [id]}")
    assert lake.diff("orders", df=rows.where("id >= 10")).tables[0].overlap.startswith("day BETWEEN")
    assert lake.diff("orders", df=rows.where("id <> 55")).tables[0].patterns == ()
    with pytest.raises(lakegate.DiffIncomplete, match="Neither side has any row that meets"):
        lake.diff("orders", df=rows, where="day > '2026-13-45'")


@pytest.mark.slow
def test_between_versions_only_the_files_that_differ_are_read(sandbox, spark):
    mapped = {"delta.columnMapping.mode": "name", "delta.enableDeletionVectors": "true"}
    sandbox.write("orders", orders(spark, 0, 5000), **mapped)
    sandbox.write("orders", orders(spark, 5000, 5020))
    table, lake = f"delta.`{sandbox.path('orders')}`", sandbox.connect(REGISTRY)
    spark.sql(f"UPDATE {table} SET amount = 0 WHERE id = 5001")
    spark.sql(f"ALTER TABLE {table} RENAME COLUMN amount TO total")

    diff, usage = usage_of(spark, lambda: lake.diff("orders", base_version=1))
    assert (counts(diff), usage.rows_read < 200) == ((0, 0, 1, 5019), True)
    assert [str(change) for change in diff.tables[0].schema] == ["amount was renamed to total"]

    spark.sql(f"ALTER TABLE {table} DROP COLUMN email")
    spark.sql(f"ALTER TABLE {table} ADD COLUMN email STRING")
    [row] = diff.rows("changed").collect()
    assert (row.total, row._lakegate_base.total, row.email) == (0, 50010, "secret5001"), "Both sides stay pinned."
    assert counts(lake.diff("orders", base_version=3, where="id >= 10")) == (0, 0, 5010, 0), "The files are the same."


@pytest.mark.slow
def test_other_inputs_and_a_stale_table_are_said_first(project, spark):
    lakes = {env: lakegate.connect(spark, project.contracts, env=env) for env in ENVIRONMENTS}
    for env, lake in lakes.items():
        write(project, env, "same", orders(spark, 0, 5))
        write(project, env, "raw", orders(spark, 0, 5, amount=str(len(env))))
        lake.publish(lake.read("raw").join(lake.read("same").select("id"), "id"), "orders", "append")

    diff = lakes["dev"].diff("orders", base_env="prod", changed_at=datetime.now(UTC) + timedelta(hours=1))
    stale, inputs = diff.tables[0].warnings
    assert stale.startswith("The table in dev is older than the change")
    assert inputs.endswith("different inputs: raw had other rows at version 0 in prod and version 0 in dev.")
    assert str(diff).splitlines()[1].strip() == stale


@pytest.fixture(scope="module")
def broken(spark, tmp_path_factory):
    """Version 0 of dev's orders has been vacuumed, and prod's have no id."""
    project = Sandbox(spark, tmp_path_factory.mktemp("broken"))
    project.connect(REGISTRY, lakegate=json.dumps({"environments": ENVIRONMENTS}))
    write(project, "prod", "orders", orders(spark, 0, 3).drop("id"))
    write(project, "dev", "orders", orders(spark, 0, 3))
    write(project, "dev", "new", orders(spark, 0, 3))
    [first] = (folder := project.folder / "dev/Tables/orders").glob("*.parquet")
    orders(spark, 0, 3).write.format("delta").mode("overwrite").save(str(folder))
    first.unlink()
    return project


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("new --base-env prod", "The base, prod, is missing. new was not found"),
        ("orders --base-env prod", "The base has no column id, which is in the key."),
        ("orders --base-env dev", "Both sides are the one table"),
        ("orders --base-version 0", "Version 0 of orders can no longer be read. VACUUM"),
        ("orders --base-version 9", "orders has no version 9. Its latest is 1."),
        ("orders --base-env prod --key day --where id>0", "Could not apply `where` to the base."),
        ("orders --base-env prod --key day --where rand()<amount", "not deterministic"),
    ],
)
def test_bad_input_is_never_no_difference(broken, arguments, cause):
    result = command(broken, *arguments.split(), "--format", "json")
    [table] = json.loads(result.stdout)["tables"]
    assert (result.exit_code, table["status"], table["changed"]) == (3, "error", None)
    assert cause in table["error"]


def test_in_python_it_raises(broken, spark):
    lake = lakegate.connect(spark, broken.contracts, env="dev")
    with pytest.raises(DiffIncomplete, match="new: The base, prod, is missing"):
        lake.diff("new", base_env="prod")
    for arguments in ({}, {"base_version": -1}, {"df": "orders"}, {"base_env": "prod", "where": "id IN (SELECT 1)"}):
        with pytest.raises(UsageError):
            lake.diff("orders", **arguments)
