"""A contracts folder and a lakehouse in a temporary folder."""

from contextlib import contextmanager
from textwrap import dedent

from deltalake import DeltaTable, QueryBuilder

import lakegate
from lakegate.quarantine.schema import quarantine_name
from tests.support import cli

QUICK_TO_START = {
    "spark.master": "local[2]",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m",
    "spark.sql.shuffle.partitions": "2",
}


class Sandbox:
    def __init__(self, spark, folder):
        self.spark = spark
        self.folder = folder
        self.contracts = folder / "contracts"
        self.root = folder / "lake"
        self.contracts.mkdir(exist_ok=True)
        self.root.mkdir(exist_ok=True)

    def connect(self, registry=None, **other_files):
        for name, text in {"table_registry": registry, **other_files}.items():
            if text is not None:
                (self.contracts / f"{name}.yml").write_text(dedent(text), encoding="utf-8")
        return lakegate.connect(self.spark, self.contracts, lakehouse=self.root)

    def cli(self, *arguments):
        return cli.lakegate(*arguments, "--contracts", self.contracts, "--lakehouse", self.root)

    def path(self, table):
        return self.root.joinpath("Tables", *table.split("."))

    def frame(self, columns, rows):
        """`rows` is what follows VALUES, such as `(1, 'a'), (2, NULL)`."""
        return self.spark.sql(f"SELECT * FROM VALUES {rows} AS given({columns})").coalesce(1)

    def write(self, table, frame, mode="append", **options):
        frame.write.format("delta").mode(mode).options(**options).save(str(self.path(table)))

    def version(self, table):
        return DeltaTable(self.path(table)).version()

    def query(self, table, sql="SELECT * FROM t"):
        """Rows as dicts, read with deltalake: it is quick, and shares no code with the writer."""
        if not (self.path(table) / "_delta_log").is_dir():
            return []
        found = QueryBuilder().register("t", DeltaTable(self.path(table))).execute(sql).read_all()
        return found.to_struct_array().to_pylist() if found.num_rows else []

    def rows(self, table, columns="*", where="true"):
        rows = self.query(table, f"SELECT {columns} FROM t WHERE {where}")
        return sorted((tuple(row.values()) for row in rows), key=repr)

    def quarantined(self, table, columns, where="true"):
        return self.rows(quarantine_name(table), columns, where)


@contextmanager
def settings(spark, values):
    before = {key: spark.conf.get(key, None) for key in values}
    for key, value in values.items():
        spark.conf.set(key, value)
    try:
        yield
    finally:
        for key, value in before.items():
            spark.conf.unset(key) if value is None else spark.conf.set(key, value)


def checks_of(result):
    return {check.name: check for check in result.checks}
