"""Every shortcut gives the answer of `full=True`, through all that can happen to a Delta table."""

import shutil
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from random import Random

import pyarrow
import pytest
from deltalake import write_deltalake
from msgspec.structs import replace

import lakegate
from lakegate.checks import metric_runner
from lakegate.lakehouse.parallel import parallel_map
from tests.support.sandbox import Sandbox, settings

pytestmark = pytest.mark.slow

NOW = datetime(2026, 3, 1, tzinfo=UTC)
COLUMNS = "id bigint, part int, amount decimal(12,2), ratio double, note string, at timestamp"
LONG = "x" * 40
CONTRACT = f"""
t:
  min_rows: 1
  row_count_mode: total
  freshness_hours: 24
  freshness_column: at
  primary_key: id
  columns:
    part: {{max: 1, references: parent.id}}
    amount: {{not_null: true, min: 0}}
    ratio: {{max: 1}}
    note: {{max: {LONG}m}}
    at: {{max: "2026-03-01 00:00:00.000400"}}
  checks:
    - {{name: cheap_in_part_0, column: amount, max: 90, where: part = 0}}
    - {{name: total, sql: "SELECT coalesce(sum(amount), 0) FROM {{table}}", expect_gt: 0}}
"""
ENVIRONMENTS = """
environments:
  thrifty: {locations: {default: {path: lake}}, evidence: {path: thrifty/lake}, quarantine: {path: thrifty/lake}}
  full: {locations: {default: {path: lake}}, evidence: {path: full/lake}, quarantine: {path: full/lake}}
"""
LAYOUTS = {
    "vectors-and-mapping": {"delta.enableDeletionVectors": "true", "delta.columnMapping.mode": "name"},
    "plain": {},
}


class Table:
    def __init__(self, sandbox, random, properties):
        self.sandbox, self.spark, self.random, self.properties = sandbox, sandbox.spark, random, properties
        self.name, self.next_id, self.last = f"delta.`{sandbox.path('t')}`", 0, []

    def rows(self):
        def mostly(good, *bad):
            return self.random.choice(bad) if self.random.random() < 0.12 else good

        start, self.next_id = self.next_id, self.next_id + 8
        self.last = [
            (
                mostly(number, None, self.random.randrange(self.next_id)),
                mostly(number % 2, 2),
                mostly(Decimal(self.random.randrange(100)), None, Decimal("-0.01")),
                mostly(0.5, float("nan"), 1.5),
                mostly(f"{LONG}a", f"{LONG}z"),
                NOW + mostly(timedelta(microseconds=self.random.randrange(450)), timedelta(hours=30), -timedelta(9)),
            )
            for number in range(start, self.next_id)
        ]
        return self.last

    def frame(self, rows):
        def shown(value):
            return "NULL" if value is None else f"'{value}'"

        values = ", ".join(f"({', '.join(map(shown, row))})" for row in rows)
        names = [column.split() for column in COLUMNS.split(", ")]
        given = self.sandbox.frame(", ".join(name for name, _ in names), values)
        return given.selectExpr(*(f"CAST({name} AS {kind}) AS {name}" for name, kind in names))

    def create(self):
        shutil.rmtree(self.sandbox.path("t"), ignore_errors=True)
        writer = self.frame(self.rows()).write.format("delta").options(**self.properties)
        writer.partitionBy(["part"] if self.properties else []).save(str(self.sandbox.path("t")))

    def append(self):
        self.sandbox.write("t", self.frame(self.rows()))

    def append_twins(self):
        self.sandbox.write("t", self.frame(self.last))

    def append_without_statistics(self):
        with settings(self.spark, {"spark.databricks.delta.stats.collect": "false"}):
            self.append()

    def append_with_deltalake(self):
        schema = pyarrow.schema(
            zip(
                [column.split()[0] for column in COLUMNS.split(", ")],
                ["int64", "int32", pyarrow.decimal128(12, 2), "double", "string", pyarrow.timestamp("us", "UTC")],
                strict=True,
            )
        )
        rows = pyarrow.table(list(map(list, zip(*self.rows(), strict=True))), schema)
        write_deltalake(self.sandbox.path("t"), rows, mode="append", schema_mode="merge")

    def delete(self):
        self.spark.sql(f"DELETE FROM {self.name} WHERE id IS NULL OR id % 5 = {self.random.randrange(5)}")

    def update(self):
        self.spark.sql(f"UPDATE {self.name} SET amount = NULL, id = id + 1 WHERE id % 7 = {self.random.randrange(7)}")

    def merge(self):
        self.spark.sql(
            f"MERGE INTO {self.name} AS old USING (SELECT * FROM range(2, {self.next_id + 3}, 6)) AS new "
            "ON old.id = new.id WHEN MATCHED THEN UPDATE SET amount = 1, ratio = 0 "
            "WHEN NOT MATCHED THEN INSERT (id, part) VALUES (new.id, 0)"
        )

    def optimize(self):
        self.spark.sql(f"OPTIMIZE {self.name}")

    def restore(self):
        self.spark.sql(f"RESTORE {self.name} TO VERSION AS OF {self.random.randint(0, self.sandbox.version('t'))}")

    def change_schema(self):
        if not self.properties:
            self.spark.sql(f"ALTER TABLE {self.name} ADD COLUMN extra int")
            return
        self.spark.sql(f"ALTER TABLE {self.name} DROP COLUMN amount")
        self.spark.sql(f"ALTER TABLE {self.name} ADD COLUMN amount decimal(12,2)")

    def change_parent(self):
        self.sandbox.write("parent", self.spark.range(1, 3), "overwrite")

    def leave_alone(self):
        pass


class Keys:
    """A table with a rising key, a key of text and two references, and the parent of both."""

    CONTRACT = """
    t:
      checks:
        - {name: rising, unique: [id]}
        - {name: text, unique: [code]}
        - {name: by_number, column: parent_id, references: parent.id}
        - {name: by_text, column: parent_code, references: parent.code}
        - {name: has_id, column: id, not_null: true}
    """

    def __init__(self, sandbox, random):
        self.sandbox, self.sql, self.random = sandbox, sandbox.spark.sql, random
        self.name, self.parent = (f"delta.`{sandbox.path(name)}`" for name in ("t", "parent"))
        self.next_id, self.next_parent = 0, 0

    def create(self):
        self.parent_grows()
        self.append()

    def append(self):
        def row(number):
            if self.random.random() < 0.1:
                return "(NULL, NULL, -1, NULL)"  # Identical bad rows, in several files.
            key, code = (self.random.choice([number] * 6 + [self.random.randrange(number + 1)]) for _ in range(2))
            one, other = (self.random.randrange(self.next_parent - 4, self.next_parent + 2) for _ in range(2))
            return f"({key}L, 'c{code * 7919 % 1000}', {one}, 'p{other}')"

        start, self.next_id = self.next_id, self.next_id + 10
        values = ", ".join(map(row, range(start, self.next_id)))
        self.sandbox.write("t", self.sandbox.frame("id, code, parent_id, parent_code", values).coalesce(1))

    def update_newest(self):
        self.sql(f"UPDATE {self.name} SET parent_id = parent_id - 1 WHERE id >= {self.next_id - 3}")

    def delete(self):
        self.sql(f"DELETE FROM {self.name} WHERE id % 10 = {self.random.randrange(10)} AND id < 20")

    def optimize(self):
        self.sql(f"OPTIMIZE {self.name}")

    def parent_grows(self):
        start, self.next_parent = self.next_parent, self.next_parent + 4
        rows = self.sandbox.spark.range(start, self.next_parent, numPartitions=1)
        self.sandbox.write("parent", rows.selectExpr("id", "concat('p', id) AS code"))

    def parent_shrinks(self):
        self.sql(f"DELETE FROM {self.parent} WHERE id = {self.random.randrange(self.next_parent)}")

    def parent_changes_a_key(self):
        self.sql(f"UPDATE {self.parent} SET id = {self.next_parent}, code = 'p{self.next_parent}' WHERE id = 1")

    def parent_is_compacted(self):
        self.sql(f"OPTIMIZE {self.parent}")

    def parent_is_restored(self):
        self.sql(f"RESTORE {self.parent} TO VERSION AS OF {self.random.randrange(self.sandbox.version('parent') + 1)}")

    def parent_shrinks_and_its_old_files_go(self):
        before = set(self.sandbox.path("parent").glob("*.parquet"))
        self.sandbox.write("parent", self.sandbox.spark.table(self.parent).where("id % 3 > 0"), "overwrite")
        for file in before:
            file.unlink()

    def a_day(self):
        self.parent_grows()
        self.append()
        self.update_newest()


def checked_both_ways(sandbox, name, step, now=NOW):
    """The result with the cache, once it has been found to be that of a full check, with the same copied rows."""

    def check(env):
        (sandbox.folder / env).mkdir(exist_ok=True)
        evidence = Sandbox(spark, sandbox.folder / env)
        [result] = lakegate.connect(spark, sandbox.contracts, env=env).check(now=now, full=env == "full").tables
        return result, evidence.quarantined("t", "_lakegate_row_id, _lakegate_reasons")

    spark = sandbox.spark
    (sandbox.contracts / "lakegate.yml").write_text(ENVIRONMENTS)
    (thrifty, copied), (full, copied_in_full) = parallel_map(spark, check, ["thrifty", "full"])
    assert "error" not in {each.status for each in full.checks}, full.checks
    assert [replace(each, reused=False) for each in thrifty.checks] == list(full.checks), step.__name__
    assert (thrifty.rows, copied) == (full.rows, copied_in_full), step.__name__
    assert thrifty.rows == spark.table(name).count()
    return thrifty


@pytest.mark.parametrize("layout", ["vectors-and-mapping", pytest.param("plain", marks=pytest.mark.long)])
def test_a_walk_through_every_kind_of_change(sandbox, spark, monkeypatch, layout):
    random = Random(layout)
    table = Table(sandbox, random, LAYOUTS[layout])
    sandbox.write("parent", spark.range(2))
    sandbox.connect(CONTRACT)
    changes = [table.delete, table.update, table.merge, table.optimize, table.restore, table.change_schema]
    changes += [table.append_twins, table.append_without_statistics, table.change_parent]
    changes += [table.append] if table.properties else [table.append_with_deltalake]
    random.shuffle(changes)

    reused = []
    for change in [table.create, table.append, table.leave_alone, *changes, table.create]:
        change()
        now = NOW + timedelta(hours=random.choice([0, 12, 40]))
        # Large tables take other paths.
        monkeypatch.setattr(metric_runner, "FEW_ROWS", random.choice([0, 1000]) if reused else 0)
        reused.append(sum(each.reused for each in checked_both_ways(sandbox, table.name, change, now).checks))
    assert reused[0] == reused[-1] == 0
    assert reused[1] > 5 < reused[2]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in (1, 2, 3))])
def test_a_walk_with_a_parent_that_grows_shrinks_and_is_restored(sandbox, monkeypatch, seed):
    random = Random(seed)
    keys = Keys(sandbox, random)
    sandbox.connect(Keys.CONTRACT)
    changes = [keys.parent_grows, keys.parent_shrinks, keys.parent_changes_a_key, keys.parent_is_restored]
    changes += [keys.update_newest, keys.delete]
    changes += [keys.a_day, keys.optimize, keys.parent_is_compacted, keys.append] if seed else []
    random.shuffle(changes)

    reused = set()
    for change in [keys.create, keys.a_day, *changes, keys.parent_shrinks_and_its_old_files_go]:
        change()
        monkeypatch.setattr(metric_runner, "FEW_ROWS", random.choice([0, 0, 0, 1000]))
        result = checked_both_ways(sandbox, keys.name, change)
        reused |= {(change.__name__, each.name) for each in result.checks if each.reused}
    assert ("parent_shrinks", "rising") in reused
    assert any(step.startswith("parent") and rule == "by_number" for step, rule in reused)
