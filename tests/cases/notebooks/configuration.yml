# Values from the repository's files and variable libraries. The format is described in tests/scanner/test_cases.py.
each way to read a file:
  configuration: {a.json: '{"t": "a"}', b.yml: "t: b", c.json: '{"t": "c"}', d.yaml: "t: d", e.json: '{"t": "e"}', f.json: "{\n\"t\": \"f\"}"}
  python: |
    import json, yaml, pathlib
    with open("/lakehouse/default/Files/a.json") as file:
        spark.table(json.load(file)["t"])
    spark.table(yaml.safe_load(open(f"{notebookutils.nbResPath}/builtin/b.yml", "r").read())["t"])
    spark.table(json.loads(notebookutils.fs.head("Files/c.json", 10_000))["t"])
    spark.table(yaml.load((pathlib.Path("conf") / "d.yaml").read_text(), Loader=yaml.SafeLoader)["t"])
    spark.table(json.loads(spark.read.text("Files/e.json", wholetext=True).first()[0])["t"])
    spark.table(spark.read.option("multiline", "true").json("Files/f.json").collect()[0].asDict()["t"])
  reads: [a, b, c, d, e, f, Files/e.json, Files/f.json]
a loop over the tables and columns of a file:
  configuration:
    tables.yml: |
      tables:
        - {source: raw_calls, target: calls, rename: {fee: toll}, keep: [vessel, toll]}
        - {source: raw_ports, target: ports, keep: [port]}
  python: |
    import yaml
    with open("/lakehouse/default/Files/tables.yml") as file:
        config = yaml.safe_load(file)
    for table in config["tables"]:
        df = spark.table(table["source"]).withColumnsRenamed(table.get("rename", {}))
        df.select(table["keep"]).write.saveAsTable(table["target"])
  columns: {calls: "vessel, toll", ports: port}
a file that is absent, broken or being written:
  configuration: {broken.json: '{"t": ', out.json: '{"t": "a"}', bomb.yml: "x: &x [a]\nt: *x"}
  python: |
    import json, yaml
    spark.table(json.load(open("absent.json"))["t"])
    spark.table(json.load(open("broken.json"))["t"])
    spark.table(json.load(open("out.json", "w+"))["t"])
    spark.table(yaml.safe_load(open("bomb.yml"))["t"][0])
  unresolved: ["2: could not resolve", "3: could not resolve", "4: could not resolve", "5: could not resolve"]
a variable library:
  variables: {lib: {Schema: silver, table: calls, store: {itemId: lh}, blank: ""}}
  python: |
    library = notebookutils.variableLibrary.getLibrary("lib")
    spark.table(f"{library.Schema}.a")
    spark.table(library["table"])
    spark.table(library.getVariable("schema") + ".b")
    spark.table(notebookutils.variableLibrary.get("$(/**/lib/Schema)") + ".c")
    spark.read.load(f"abfss://w@onelake.dfs.fabric.microsoft.com/{library.store.get('itemId')}/Tables/d")
    spark.table(f"{library.blank}.e")
    spark.table(library.absent)
    spark.table(notebookutils.variableLibrary.getLibrary("other").table)
  reads: [silver.a, calls, silver.b, silver.c, lh.d, "?.e"]
  unresolved: ["8: could not resolve", "9: could not resolve"]
a default lakehouse from a variable:
  variables: {lib: {name: harbour}}
  python: |
    %%configure -f
    {"defaultLakehouse": {"name": {"variableName": "$(/**/lib/name)"}}}
  lakehouse: harbour
