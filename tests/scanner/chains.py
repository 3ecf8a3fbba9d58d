"""Seeded random chains of DataFrame calls and SQL. Some name a column that is not there."""

import random

TABLES = {
    "ferries": "id bigint, port string, seats int, fare decimal(8,2), day date",
    "tides": "id int, Port string, height double, at timestamp",
    "crews": "crew smallint, port string, info struct<size:int>, tags array<string>, rate float",
}
_TYPES = ("int", "bigint", "string", "decimal(12,3)", "double", "float", "date", "timestamp", "boolean")
_FUNCTIONS = ("upper", "trim", "length", "year", "month", "to_date", "md5", "abs", "isnull", "last_day", "hour")
_AGGREGATES = ("sum", "avg", "min", "max", "count", "first")
_JOINS = ("inner", "left", "right", "full", "left_semi", "left_anti")


class Chains:
    """`columns_of(variable)` tells the names that a frame really has, so that most steps are valid."""

    def __init__(self, seed, columns_of):
        self.random = random.Random(seed)
        self.columns_of = columns_of

    def mapping(self, *options):
        return self.random.choice(options)

    def name(self, frame="df"):
        name = self.mapping(*self.columns_of(frame)) if self.random.random() < 0.93 else self.fresh()
        return self.mapping(name, name, name, name.upper()) if name.isidentifier() else "id"

    def fresh(self):
        return self.mapping("a", "b", "c", "Total", "port", "id", "seats")

    def names(self, most=3):
        return list({self.name().lower(): None for _ in range(self.random.randint(1, most))})

    def value(self):
        name = self.name()
        return self.mapping(
            f"F.col('{name}')",
            f"df['{name}']",
            f"F.col('{name}').cast('{self.mapping(*_TYPES)}')",
            f"F.col('{name}').alias('{self.fresh()}').cast('string')",
            f"F.{self.mapping(*_FUNCTIONS)}('{name}')",
            f"F.coalesce('{name}', '{self.name()}')",
            f"(F.col('{name}') == F.col('{self.name()}'))",
            f"F.when(F.col('{name}').isNull(), 1).otherwise(2.5)",
            f"F.lit({self.mapping(1, 2**40, 1.5, True, None, repr('x'))})",
            f"F.{self.mapping(*_AGGREGATES)}('{name}').over(Window.partitionBy('{self.name()}'))",
            f"F.row_number().over(Window.orderBy('{name}'))",
            f"F.expr('{self.sql_value()}')",
            "F.col('info.size')",
        )

    def sql_value(self):
        name = self.name()
        return self.mapping(
            name,
            name,
            f"CAST({name} AS {self.mapping(*_TYPES)})",
            f"{self.mapping('int', 'string', 'double', 'date')}({name})",
            f"{self.mapping(*_FUNCTIONS)}({name})",
            f"{self.mapping('coalesce', 'nvl', 'greatest')}({name}, {self.name()})",
            f"{name} IS NOT NULL",
            f"{self.mapping(*_AGGREGATES)}({name}) OVER (PARTITION BY {self.name()})",
            self.mapping("1", "3000000000", "1.5", "1L", '"x"', "NULL", "TRUE", "current_date()", "current_timestamp"),
        )

    def sql_items(self):
        items = [self.mapping(f"{self.sql_value()} AS {self.fresh()}", self.sql_value()) for _ in range(2)]
        return self.mapping(items, ["*", items[0]], self.names())

    def dataframe_step(self):
        name, how, table = self.name(), self.mapping(*_JOINS), self.mapping(*TABLES)
        key, other = self.mapping("port", "id"), f"spark.table('{table}')"
        aliased = f"{self.value()}.alias('{self.fresh()}')"
        return self.mapping(
            f"df.select({self.names()})",
            f"df.select('{name}', {aliased})",
            f"df.select('*', {self.value()})",
            f"df.select({self.value()}, {aliased})",
            f"df.selectExpr({self.sql_items()})",
            f"df.withColumn('{self.fresh()}', {self.value()})",
            f"df.withColumns({{'a': {self.value()}, 'port': {self.value()}}})",
            f"df.withColumnRenamed('{name}', '{self.fresh()}')",
            f"df.withColumnsRenamed({{'{name}': 'c', '{self.name()}': 'b'}})",
            f"df.drop('{name}')",
            f"df.drop(F.col('{name}'))",
            f"df.drop(df['{name}'])",
            f"df.filter('{self.mapping(name, self.fresh())} IS NULL').orderBy('{self.mapping(name, self.fresh())}')",
            f"df.dropDuplicates({self.names()}).fillna(0, subset=['{name}']).dropna(subset=['{self.name()}'])",
            f"df.groupBy({self.names(2)}).agg(F.{self.mapping(*_AGGREGATES)}('{name}').alias('{self.fresh()}'))",
            f"df.groupBy('{name}').count()",
            f"df.join({other}, '{key}', '{how}')",
            f"df.join(other, ['port'], '{how}').drop(other.port)",
            f"df.join(other, df['{name}'].isNull() & other.port.isNull(), '{how}').drop(other.port)",
            f"df.alias('l').join({other}.alias('r'), '{key}', '{how}').select('{self.mapping('l', 'r')}.*')",
            f"df.alias('l').join({other}.alias('r'), '{key}', '{how}').drop(F.col('{self.mapping('l', 'r')}.{key}'))",
            f"df.alias('l').join({other}.alias('r'), F.expr('l.port = r.port'), '{how}').select('l.{name}', 'r.port')",
            f"df.unionByName({other}, allowMissingColumns=True)",
            f"df.unionByName(df.withColumn('{name}', {self.value()}))",
            f"df.select('{name}').union({other}.select('port'))",
            "df.toDF(*[name + '_' for name in df.columns])",
            "df.select([F.col(name).alias(name.lower()) for name in df.columns])",
            "df.withColumn('a', F.explode('tags'))",
            f"df.select('{name}', F.posexplode(F.array('{name}')).alias('a', 'b'))",
            f"df.rollup('{name}').agg({{'{self.name()}': 'max'}})",
            f"df.groupBy('{name}').pivot('{self.name()}', [1]).count()",
            f"df.crossJoin(other.select('one')).na.fill({{'{name}': 0}})",
            f"df.select(F.struct('{name}').alias('s')).select('s.*')",
            f"df.select(df['{name}'].cast('string'), F.col('{self.name()}').cast('string').cast('int'))",
            f"df.join(df.select('{name}').distinct(), '{name}', '{how}').exceptAll(df)",
        )

    def sql_step(self):
        name, items, table = self.name(), ", ".join(self.sql_items()), self.mapping(*TABLES)
        join = f"v l {self.mapping(*_JOINS).replace('_', ' ')} JOIN {table} r"
        star = self.mapping("*", "l.*", "r.*", f"l.{name}, r.port AS b", "r.port, l.*")
        query = self.mapping(
            f"SELECT {items} FROM v",
            f"SELECT {items} FROM v WHERE {name} IS NULL ORDER BY {self.mapping(name, self.fresh())}",
            f"WITH c AS (SELECT {items} FROM v) SELECT * FROM c",
            f"WITH c (a, b) AS (SELECT {name}, 1 FROM v) SELECT c.* FROM c",
            f"SELECT x.{name} FROM (SELECT * FROM v) x",
            f"SELECT {name} AS c, {self.mapping(*_AGGREGATES)}({self.name()}) AS b FROM v GROUP BY c HAVING b IS NULL",
            f"SELECT {star} FROM {join} USING (port)",
            f"SELECT {star} FROM {join} ON l.{name} IS NULL AND r.port IS NULL",
            f"SELECT {name} FROM v UNION SELECT port FROM {table}",
            f"SELECT * FROM v WHERE EXISTS (SELECT 1 FROM {table} r WHERE r.port = string({name}))",
            f"SELECT {name} AS a, a AS b FROM v",
            f"SELECT * EXCEPT ({name}) FROM v",
            f"SELECT * FROM v NATURAL JOIN {table}",
            f"SELECT DISTINCT ({name}), v.{self.name()} b FROM v",
            f"SELECT * FROM (SELECT {name} FROM v INTERSECT SELECT 1) AS t (c)",
            "SELECT * FROM v LATERAL VIEW explode(tags) t AS a",
        )
        return f"df.createOrReplaceTempView('v') or spark.sql({query!r})"

    def step(self):
        return f"df = {self.mapping(self.dataframe_step, self.dataframe_step, self.sql_step)()}"

    def start(self):
        return (
            "from pyspark.sql import Window, functions as F\n"
            f"df = spark.table('{self.mapping(*TABLES)}')\n"
            f"other = spark.table('{self.mapping(*TABLES)}').select('port', F.lit(1).alias('one'))"
        )
