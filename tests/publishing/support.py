"""What the tests of publishing share."""

import pytest

import lakegate
from lakegate import PublicationBlocked


class Table:
    """One governed table, at a path in a sandbox or under a name in Spark's catalog."""

    def __init__(self, sandbox, schema=None):
        self.sandbox = sandbox
        self.name = f"{schema}.t" if schema else "t"
        self.address = self.name if schema else f"delta.`{sandbox.path('t')}`"
        self._is_catalogued = schema is not None

    def govern(self, contract):
        self.lake = self.sandbox.connect(f"{self.name}: {contract}")
        if self._is_catalogued:
            self.lake = lakegate.connect(self.sandbox.spark, self.sandbox.contracts)
        return self.lake

    def create(self, columns, more=""):
        self.sql(f"CREATE TABLE {{t}} ({columns}) USING delta {more}")

    def sql(self, statement):
        return self.sandbox.spark.sql(statement.replace("{t}", self.address))

    def rows(self, columns="*"):
        return sorted(map(tuple, self.sql(f"SELECT {columns} FROM {{t}}").collect()), key=repr)

    def publish(self, columns, rows, mode=None, **options):
        return self.lake.publish(self.sandbox.frame(columns, rows), self.name, mode, **options)

    def blocked(self, *arguments, **options):
        """The message of each check that blocks a publication."""
        with pytest.raises(PublicationBlocked) as raised:
            self.publish(*arguments, **options)
        return {check.name: check.message for check in raised.value.receipt.checks if check.status.blocks}

    def quarantined(self, *columns, state="held"):
        return sorted(map(tuple, self.lake.quarantine(self.name, state).select(*columns).collect()), key=repr)

    def replay(self, **columns):
        """After setting columns to SQL expressions."""

        def fix(rows):
            kept = (f"`{name}`" for name in rows.columns if name not in columns)
            return rows.selectExpr(*kept, *(f"{sql} AS {name}" for name, sql in columns.items()))

        return self.lake.replay(self.name, fix)


both_routes = pytest.mark.parametrize("table", ["by path", "by catalog name"], indirect=True)


def once_before(monkeypatch, owner, method, action):
    original = getattr(owner, method)

    def interfered(*arguments):
        monkeypatch.setattr(owner, method, original)
        action()
        return original(*arguments)

    monkeypatch.setattr(owner, method, interfered)


def interrupt(*_):
    """As when a cell is cancelled: no handler for an `Exception` runs."""
    raise KeyboardInterrupt


def files_with(sandbox, pattern):
    """The tables with a match in any file of any version, their logs included."""
    spark, found = sandbox.spark, set()
    for table in (sandbox.root / "Tables").iterdir():
        parquet = [str(path) for path in table.rglob("*.parquet") if "_delta_log" not in path.parts]
        texts = spark.read.text([str(path) for path in table.glob("_delta_log/*.json")])
        if parquet:
            rows = spark.read.option("mergeSchema", "true").parquet(*parquet)
            texts = texts.union(rows.selectExpr("to_json(struct(*))"))
        if not texts.where(texts.value.rlike(pattern)).isEmpty():
            found.add(table.name)
    return found
