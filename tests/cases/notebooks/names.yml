# Where a name comes from. The format is described in tests/scanner/test_cases.py.
a variable from an earlier cell:
  python: |
    SRC: str = "silver.ferries"
    ---
    spark.table(SRC)
  reads: [silver.ferries]
building strings:
  python: |
    import os, re, string, textwrap
    LAKE, ENTITY, n = "harbour", "Tide Log", 7
    spark.table(f"{LAKE}.gold.{ENTITY.lower().replace(' ', '_')}")
    spark.table(LAKE + "." + "a")
    spark.table("{}.{name}".format(LAKE, name="b"))
    spark.table("%s.c_%02d" % (LAKE, n))
    spark.table("%(x)s" % {"x": "d"})
    spark.table(".".join([LAKE, "e"]))
    spark.table("Files/x/f.csv".split("/")[-1][:-4])
    spark.table(f"g{n + 1:03}")
    spark.read.load(os.path.join("Tables", "h"))
    spark.table(re.sub(r"[^a-z]+", "_", "i - j"))
    spark.sql(textwrap.dedent(string.Template("SELECT * FROM $t").substitute(t="k")))
  reads: [harbour.gold.tide_log, harbour.a, harbour.b, harbour.c_07, d, harbour.e, f, g008, h, i_j, k]
unknown values elsewhere in the SQL do no harm:
  python: |
    spark.sql(f"SELECT {cols()} FROM silver.ferries WHERE day > '{cutoff()}' AND id IN {ids()} LIMIT {n()}")
  reads: [silver.ferries]
loops over literals:
  python: |
    def load(job):
        spark.table(job["from"]).write.saveAsTable(job.get("to", job["from"] + "_copy"))
    for job in [{"from": "a", "to": "tides"}, {"from": "b"}]:
        load({**job, "mode": "full"})
    for source, (target, _) in {"c": ("d", 1)}.items():
        load(dict(to=target, **{"from": source}))
    frames = {name: spark.table(f"t{i}") for i, name in enumerate("xy", 1)}
    for a, b in zip(["e"], sorted({"f"})):
        spark.table(a + b)
  reads: [a, b, c, t1, t2, ef]
  writes: [tides, b_copy, d]
continue, break and filters:
  python: |
    for name in ["a", "skipped", "b", "stop", "never"]:
        if name.startswith("skip"):
            continue
        if name == "stop":
            break
        spark.table(name)
    [spark.table(name) for name in ("c", "d") if name not in ["d"]]
    year = 2020
    while year < 2022:
        spark.table(f"y{year}")
        year += 1
  reads: [a, b, c, y2020, y2021]
lists that grow:
  python: |
    names = ["a"]
    names += ["b"]
    if weekend():
        names.append("c")
    for name in names:
        spark.table(name)
  reads: [a, b, c]
functions:
  python: |
    def publish(df, name, *, layer="gold", **options):
        df.write.options(**options).saveAsTable(qualified(layer, name))
    def qualified(*parts):
        return ".".join(parts)
    def reader(layer):
        return lambda name: spark.table(f"{layer}.{name}")
    publish(reader("silver")("tides"), "tides")
    publish(name="buoys", df=spark.range(1).transform(lambda df: df), layer="ops")
  reads: [silver.tides@6]
  writes: [gold.tides@2, ops.buoys@2]
globals bind late:
  python: |
    def load():
        spark.table(SOURCE)
    def choose():
        global SOURCE
        SOURCE = "b"
    ---
    SOURCE = "a"
    load(); choose(); load()
  reads: [a, b]
a function that nothing calls does nothing:
  python: |
    def load(name):
        spark.table(name).write.saveAsTable("a")
a function's known argument picks its branch:
  python: |
    def load(kind):
        if kind == "sea":
            return spark.table("ferries")
        match kind:
            case "air" | "sky": spark.table("planes")
            case _: spark.table("trains")
    load("sea"); load("sky")
  reads: [ferries, planes]
an unknown condition gives both names:
  python: |
    if is_prod():
        lake = "prod"
    else:
        lake = "dev"
    spark.table(f"{lake}.{lake}_a")
    spark.table({"x": "b", "y": "c"}[pick()])
    spark.table("d" if pick() else "e")
  reads: [prod.prod_a, dev.dev_a, b, c, d, e]
a flag that is off:
  python: |
    REBUILD = False
    name = "a"
    if REBUILD:
        name = "b"
        spark.range(1).write.saveAsTable("c")
    spark.table(name)
  reads: [a]
  writes: [c]
  turned off: [c]
try and with:
  python: |
    try:
        name = "a"
        with timer() as t:
            spark.table(name)
    except Exception:
        spark.range(0).write.saveAsTable(name)
    finally:
        spark.table("b")
  reads: [a, b]
  writes: [a]
code after a check that raises or exits:
  python: |
    def load():
        if not ready():
            raise ValueError
        if empty():
            return
        spark.table("a")
    load()
    raise SystemExit
    spark.table("b")
  reads: [a, b]
classes:
  python: |
    from dataclasses import dataclass
    from enum import Enum
    class Layer(Enum):
        SILVER = "silver"
    @dataclass
    class Job:
        name: str
        layer: Layer = Layer.SILVER
        @property
        def table(self):
            return f"{self.layer.value}.{self.name}"
    class Loader:
        PREFIX = "gold"
        def __init__(self, session, job):
            self.session, self.job = session, job
        def run(self):
            self.session.table(self.job.table).write.saveAsTable(self.target(self.job.name))
        @classmethod
        def target(cls, name):
            return f"{cls.PREFIX}.{name}"
    class Copier(Loader):
        PREFIX = "copy"
        def __init__(self, name):
            super().__init__(SparkSession.builder.appName("x").getOrCreate(), Job(name))
    Loader(spark, Job("tides")).run()
    Copier("buoys").run()
  reads: [silver.tides, silver.buoys]
  writes: [gold.tides, copy.buoys]
decorators, generators and threads:
  python: |
    import functools, json
    from concurrent.futures import ThreadPoolExecutor
    def retried(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            for attempt in range(3):
                try:
                    return function(*args, **kwargs)
                except Exception:
                    pass
        return wrapper
    @retried
    def load(name):
        return spark.table(name)
    def names():
        yield "a"
        yield from json.loads('["b"]')
    with ThreadPoolExecutor() as pool:
        list(pool.map(load, names()))
        pool.submit(functools.partial(load, name="c"))
    scheduler.every_day(lambda: load("d"))
  reads: [a, b, c, d]
a parameter's default:
  python: &parameters |
    --- parameters
    entity = "tides"
    target = ""
    ---
    spark.table(entity).write.saveAsTable(f"gold.dim_{target}")
  reads: [tides]
  unresolved: ["5: could not resolve the table written: gold.dim_?"]
a caller's arguments:
  python: *parameters
  arguments: {entity: "?", target: buoys}
  writes: [gold.dim_buoys]
  unresolved: ["5: could not resolve the table read"]
a default leaves other branches open, and an argument does not:
  python: |
    --- parameters
    mode = "full"
    layer = "silver"
    ---
    spark.table("a") if layer == "silver" else spark.table("b")
    if mode == "delta":
        spark.table("c")
    if layer == "silver":
        spark.table("d")
  arguments: {layer: gold}
  reads: [b, c]
names from a control table:
  python: |
    for row in spark.table("ops.jobs").collect():
        spark.table(row.source).write.save(f"Tables/{row['target']}")
    spark.sql(spark.table("ops.jobs").first().query)
  reads: [ops.jobs]
  unresolved: ["2: could not resolve the table read", "2: could not resolve the path written: Tables/?", "3: could not resolve the SQL"]
a counter in a loop of unknown length:
  python: |
    page = 0
    while more():
        spark.table(f"page_{page}")
        page += 1
  unresolved: ["3: could not resolve the table read: page_?"]
what %run brings in:
  python: |
    %run Shared Setup
    ---
    %run "Load" { "entity": "buoys",
       "n": 1 }
    ---
    publish(spark.table(f"{LAKE}.tides"), "gold.tides")
  notebooks:
    Shared Setup: |
      LAKE = "harbour"
      def publish(df, name):
          df.write.saveAsTable(name)
    Load: |
      --- parameters
      entity = "none"
      ---
      spark.table(entity)
  reads: [harbour.tides@6, "buoys@Load:4"]
  writes: ["gold.tides@Shared Setup:3"]
  includes: [Shared Setup, Load]
a %run that is missing or goes in a circle:
  python: |
    %run Gone
    %run Back
    spark.table("a")
  notebooks: {Back: "%run main"}
  reads: [a]
  unresolved: ["1: could not find the notebook that %run names: Gone", "1: %run goes in a circle"]
a job with modules and a command line:
  job: |
    import argparse, sys
    import lib.io
    from settings import LAKE
    def main():
        parser = argparse.ArgumentParser()
        parser.add_argument("--source-table")
        parser.add_argument("--layer", default="gold")
        args = parser.parse_args()
        lib.io.copy(f"{LAKE}.{args.source_table}", f"{args.layer}.{sys.argv[2]}")
    if __name__ == "__main__":
        main()
  argv: [--source-table, tides]
  modules:
    settings: LAKE = "harbour"
    lib.session: |
      from pyspark.sql import SparkSession
      session = SparkSession.builder.getOrCreate()
    lib.io: |
      from .session import session
      def copy(source, target):
          session.read.table(source).write.saveAsTable(target)
      if __name__ == "__main__":
          copy("x", "y")
  reads: [harbour.tides]
  writes: ["gold.tides@lib.io.py:3"]
sets, paths, YAML and named tuples:
  python: |
    import collections, pathlib, yaml
    from joblib import Parallel, delayed
    for name in ({"a", "skipped"} | {"b"}) - {"skipped"}:
        spark.table(name)
    spark.table(pathlib.Path("Files/in/c.csv").stem)
    for job in yaml.safe_load("jobs: [{from: d}]")["jobs"]:
        spark.table(job["from"])
    spark.table(collections.namedtuple("Job", "source target")("e", "x")[0])
    Parallel()(delayed(lambda name: spark.table(name))(name) for name in ["f"])
  reads: [a, b, c, d, e, f]
a session from code that was not scanned:
  python: |
    import port
    from port import spark
    spark.read.table("a")
    spark_session = port.connect()
    spark_session.sql("SELECT * FROM b")
    port.spark.table("c")
  reads: [a, b, c]
a default for a parameter that was not passed:
  python: |
    try:
        source
    except NameError:
        source = "unused"
    try:
        target
    except NameError:
        target = "b"
    spark.table(source).write.saveAsTable(target)
  arguments: {source: a}
  reads: [a]
  writes: [b]
a control table that is typed out:
  python: |
    jobs = spark.createDataFrame([("a", "x"), ("b", "y")], ["source", "target"])
    for job in jobs.collect():
        spark.table(job.source).write.saveAsTable(job["target"])
    for source, _ in jobs.collect():
        spark.table(source + "_2")
  reads: [a, b, a_2, b_2]
  writes: [x, y]
methods passed around, and futures:
  python: |
    import asyncio
    from concurrent.futures import ThreadPoolExecutor, as_completed
    sql = spark.sql
    sql("SELECT * FROM a")
    with ThreadPoolExecutor() as pool:
        futures = {pool.submit(spark.table, name): name for name in ["b", "c"]}
        for future in as_completed(futures):
            future.result().write.saveAsTable(futures[future] + "_copy")
    await asyncio.to_thread(spark.table, "d")
  reads: [a, b, c, d]
  writes: [b_copy, c_copy]
  sources: {b_copy: [b], c_copy: [c]}
what objects know of themselves:
  python: |
    from dataclasses import asdict, dataclass, replace
    @dataclass
    class Job:
        source: str
        target: str = "x"
        def __enter__(self):
            return self
        def __exit__(self, *error):
            spark.table(type(self).__name__)
    def copy(source, target):
        spark.table(source).write.saveAsTable(target)
    copy(**asdict(Job("a")))
    with replace(Job("b"), target="y") as job:
        copy(**job.__dict__)
    spark.table(copy.__name__)
  reads: [a, b, job, copy]
  writes: [x, y]
grouping, patterns and paths:
  python: |
    import collections, pathlib, re, pandas
    by_layer = collections.defaultdict(list)
    for name, layer in [("a", 1), ("b", 2), ("c", 1)]:
        by_layer[layer].append(name)
    for name in by_layer[1]:
        spark.table(name)
    spark.table(re.compile(r"\W+").sub("_", "d e"))
    spark.table(re.sub(r"\.csv$", "", "f.CSV", flags=re.I))
    pandas.read_csv(pathlib.Path("/lakehouse/default").joinpath("Files", "g").as_posix())
  reads: [a, c, d_e, f, Files/g]
a list that other code may fill:
  python: |
    import port
    errors = []
    port.check(errors)
    if errors:
        spark.table("a")
  reads: [a]
sorting by a key, and sorting a dict's items:
  python: |
    for number, (name, df) in enumerate(sorted({"tides": load(), "buoys": load()}.items()), 1):
        spark.table(f"{name}_{number}")
    spark.table(sorted(["crews", "dim_port"], key=lambda name: ("dim" in name, name), reverse=True)[0])
    spark.table(sorted([("a", load()), ("a", "b")])[0][1] + "_x")
  reads: [buoys_1, tides_2, dim_port, b_x]
  unresolved: [could not resolve]
names cut out by patterns:
  python: |
    import re
    spark.table(re.match(r"(\w+)\.csv", "tides.csv").group(1))
    spark.table(re.split(r"\W+", "buoys and more")[0])
    for name in ["dim_port", "scratch"]:
        if re.compile("^DIM", re.I).search(name):
            spark.table(name)
  reads: [tides, buoys, dim_port]
small helpers of the standard library:
  python: |
    import inspect, itertools, typing
    class Config: table = "b"
    spark.table("{0[name]}".format({"name": "a"})), spark.table("{config.table}".format(config=Config))
    for name in map(str.strip, dict.fromkeys(itertools.chain.from_iterable([[" c"], ["d ", " c"]]))):
        spark.table(typing.cast(str, name))
    spark.sql(inspect.cleandoc(f"SELECT * FROM e_{max(1, 2)} JOIN f_{min([3, 4])} JOIN spark_catalog.harbour.g"))
  reads: [a, b, c, d, e_2, f_3, harbour.g]
