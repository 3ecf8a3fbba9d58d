# The keys are described in tests/scanner/items/test_cases.py.

_library: &library
  far/Settings.VariableLibrary/variables.json: {variables: [{name: table, value: far}]}
  Settings.VariableLibrary/variables.json:
    variables:
      - {name: table, type: String, value: tolls}
      - {name: lake, type: ItemReference, value: {itemId: LH_ID, workspaceId: w}}
      - {name: agreed, type: String, value: ""}
      - {name: disputed, type: String, value: ""}
  Settings.VariableLibrary/valueSets/test.json:
    variableOverrides: [{name: table, value: test_tolls}, {name: agreed, value: ports}, {name: disputed, value: a}]
  Settings.VariableLibrary/valueSets/prod.json:
    variableOverrides: [{name: agreed, value: ports}, {name: disputed, value: b}]

in a pipeline:
  with: *library
  copy:
    sink:
      datasetSettings:
        connectionSettings: {properties: {type: Lakehouse, typeProperties: {artifactId: "@pipeline().libraryVariables.s_lake.itemId"}}}
        typeProperties: {table: {value: "@pipeline().libraryVariables.s_table", type: Expression}}
  properties:
    libraryVariables:
      s_table: {type: String, libraryName: Settings, variableName: table}
      s_lake: {type: Object, libraryName: settings, variableName: lake}
  writes: {append lh.tolls: ...}

in a dataflow:
  with: *library
  m: |
    section Section1;
    shared Lake = Lakehouse.Contents(){[lakehouseId = Variable.Value("$(/**/Settings/lake)")[itemId]]}[Data];
    shared Open = (name) => Lake{[Id = name, ItemKind = "Table"]}[Data];
    shared A = Open(Variable.ValueOrDefault("$(/**/Settings/table)", "unused"));
    shared B = Open(Variable.Value("$(/**/Settings/agreed)"));
    shared C = Open(Variable.ValueOrDefault("$(/**/Elsewhere/table)", "fallback"));
    shared D = Open(Variable.Value("$(/**/Settings/disputed)"));
  reads: lh.fallback lh.ports lh.tolls
  unresolved: {3: the table that this reads}

in a notebook:
  with: *library
  files:
    n.Notebook/notebook-content.py: |
      # CELL ********************
      spark.table(notebookutils.variableLibrary.getLibrary("Settings").table)
      spark.table(notebookutils.variableLibrary.get("$(/**/Settings/agreed)"))
  reads: ports tolls

a library that cannot be read gives no values:
  files:
    Settings.VariableLibrary/variables.json: '{"variables": ['
    n.Notebook/notebook-content.py: |
      # CELL ********************
      spark.table(notebookutils.variableLibrary.get("$(/**/Settings/table)"))
  unresolved: {2: could not resolve the table}

a configuration file is the one whose path ends most like that in the code:
  files:
    config/tables.json: {table: tolls}
    old/tables.json: {table: old}
    a/twin.json: {table: a}
    b/twin.json: {table: b}
    n.Notebook/notebook-content.py: |
      # CELL ********************
      import json
      spark.table(json.load(open("/lakehouse/default/Files/config/tables.json"))["table"])
      spark.table(json.load(open("/lakehouse/default/Files/twin.json"))["table"])
  reads: tolls
  unresolved: {4: could not resolve the table}

in a shortcut:
  with: *library
  files:
    gold.Lakehouse/shortcuts.metadata.json:
      - {name: calls, path: /Tables, target: {oneLake: {itemId: "$(/**/Settings/lake)", path: Tables/calls}}}
  reads: lh.calls
  writes: {replace gold.calls: ...}
