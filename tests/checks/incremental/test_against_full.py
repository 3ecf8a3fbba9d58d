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


@pytest.mark.parametrize("layout", ["vectors-and-mapping", pytest.param("plain", marks=pytest.mark.long)])
def test_a_walk_through_every_kind_of_change(sandbox, spark, monkeypatch, layout):
    random = Random(layout)
    table = Table(sandbox, random, LAYOUTS[layout])
    sandbox.write("parent", spark.range(2))
    sandbox.connect(CONTRACT)
    (sandbox.contracts / "lakegate.yml").write_text(ENVIRONMENTS)
    changes = [table.delete, table.update, table.merge, table.optimize, table.restore, table.change_schema]
    changes += [table.append_twins, table.append_without_statistics, table.change_parent]
    changes += [table.append] if table.properties else [table.append_with_deltalake]
    random.shuffle(changes)

    def check(env):
        (sandbox.folder / env).mkdir(exist_ok=True)
        evidence = Sandbox(spark, sandbox.folder / env)
        [result] = lakegate.connect(spark, sandbox.contracts, env=env).check(now=now, full=env == "full").tables
        return result, evidence.quarantined("t", "_lakegate_row_id, _lakegate_reasons")

    reused = []
    for change in [table.create, table.append, table.leave_alone, *changes, table.create]:
        change()
        now = NOW + timedelta(hours=random.choice([0, 12, 40]))
        # Large tables take other paths.
        monkeypatch.setattr(metric_runner, "FEW_ROWS", random.choice([0, 1000]) if reused else 0)
        (thrifty, copied), (full, copied_in_full) = parallel_map(spark, check, ["thrifty", "full"])
        assert "error" not in {each.status for each in full.checks}, full.checks
        assert [replace(each, reused=False) for each in thrifty.checks] == list(full.checks), change.__name__
        assert (thrifty.rows, copied) == (full.rows, copied_in_full), change.__name__
        assert thrifty.rows == spark.table(table.name).count()
        reused.append(sum(each.reused for each in thrifty.checks))
    assert reused[0] == reused[-1] == 0
    assert reused[1] > 5 < reused[2]
