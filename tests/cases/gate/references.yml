# Changes to the names that models, reports and dataflows use. The top of code.yml explains the keys.

a measure is renamed, and its visual is not:
  init: true
  base: &base {load@lh: 'spark.read.csv("Files/calls").select("toll", "vessel").write.saveAsTable("calls")'}
  files: &power_bi
    m.SemanticModel/definition/tables/Calls.tmdl: |
      table Calls
      	measure Tolls = SUM(Calls[Toll])
      	measure Colour = "red"
      	measure Half = [Whole] / 2
      	measure Whole = 1
      	column Toll
      		sourceColumn: toll
      	column Vessel
      		sourceColumn: ship
      	partition Calls = m
      		source =
      				let
      				    Calls = Sql.Database("x.datawarehouse.fabric.microsoft.com", "lh"){[Item="calls"]}[Data]
      				in
      				    Table.RenameColumns(Calls, {{"vessel", "ship"}})
    m.SemanticModel/definition/roles/Owners.tmdl: "role Owners\n\ttablePermission Calls = [Vessel] = USERNAME()\n"
    r.Report/definition.pbir: '{"datasetReference": {"byPath": {"path": "../m.SemanticModel"}}}'
    r.Report/definition/pages/p/visuals/v/visual.json: >-
      {"visual": {"visualType": "card",
      "query": [{"Measure": {"Expression": {"SourceRef": {"Entity": "Calls"}}, "Property": "Tolls"}},
      {"Measure": {"Expression": {"SourceRef": {"Entity": "Calls"}}, "Property": "Stale"}}],
      "objects": {"Measure": {"Expression": {"SourceRef": {"Entity": "Calls"}}, "Property": "Colour"}}}}
  change: &rename {m.SemanticModel/definition/tables/Calls.tmdl: [measure Tolls, measure Levies]}
  findings: &broken [error reference-broken calls]
  says: [the field Tolls, '"p: card of Tolls" in r']
  readers: [r]
a measure is renamed with its visual, beside a field that was already missing:
  init: true
  base: *base
  files: *power_bi
  change: {<<: *rename, r.Report/definition/pages/p/visuals/v/visual.json: ['"Tolls"', '"Levies"']}
a measure that only formatting uses is renamed:
  init: true
  base: *base
  files: *power_bi
  change: {m.SemanticModel/definition/tables/Calls.tmdl: [measure Colour, measure Tint]}
  findings: [warning unresolved]
a measure that another measure uses is renamed:
  init: true
  base: *base
  files: *power_bi
  change: {m.SemanticModel/definition/tables/Calls.tmdl: [measure Whole, measure All]}
  findings: *broken
  says: [measure Half]
a column that a role uses is renamed:
  init: true
  base: *base
  files: *power_bi
  change: {m.SemanticModel/definition/tables/Calls.tmdl: [column Vessel, column Ship]}
  findings: *broken
  says: [role Owners]
a model's query removes a column that the model loads:
  init: true
  base: *base
  files: *power_bi
  change: {m.SemanticModel/definition/tables/Calls.tmdl: ["(Calls, {{", '(Table.RemoveColumns(Calls, "toll"), {{']}
  findings: *broken
  says: [the column toll of the table Calls]
a model's query no longer makes a column that the model loads:
  init: true
  base: *base
  files: *power_bi
  change: {m.SemanticModel/definition/tables/Calls.tmdl: ['"ship"', '"boat"']}
  findings: [warning unresolved calls, warning column-unwritten calls ship, warning column-unwritten calls ship]
a model that cannot be read proves nothing:
  init: true
  base: *base
  files: *power_bi
  change: {m.SemanticModel/definition/tables/Calls.tmdl: ["= 1", "= ```"]}
  findings: [warning unresolved, warning unresolved, warning unresolved]
a query that another dataflow imports is renamed:
  init: true
  base: *base
  files: &dataflows
    up.Dataflow/.platform: '{"config": {"logicalId": "aaaaaaaa-0000-0000-0000-000000000001"}}'
    up.Dataflow/mashup.pq: |
      section Section1;
      shared DefaultDestination = Lakehouse.Contents(null){[lakehouseName = "lh"]}[Data];
      [BindToDefaultDestination = true]
      shared ports = #table({"name", "dues"}, {});
      shared berths = #table({"depth"}, {});
    down.Dataflow/mashup.pq: |
      section Section1;
      shared Up = PowerPlatform.Dataflows([]){[dataflowId = "aaaaaaaa-0000-0000-0000-000000000001"]}[Data];
      shared Deep = Table.Sort(Up{[entity = "berths"]}[Data], "depth");
      shared Dear = Table.Sort(Lakehouse.Contents(null){[lakehouseName = "lh"]}[Data]{[Id = "ports"]}[Data], "dues");
  change: {up.Dataflow/mashup.pq: [shared berths, shared quays]}
  findings: [error reference-broken ports]
  readers: [down]
an imported query renames a column:
  init: true
  base: *base
  files: *dataflows
  change: {up.Dataflow/mashup.pq: [depth, draught]}
  findings: [error reference-broken ports]
  readers: [down]
only the case of a column changes, and a dataflow reads it:
  init: true
  base: *base
  files: *dataflows
  change: {up.Dataflow/mashup.pq: [dues, Dues]}
  findings: [error column-removed ports dues]
  readers: [down]
a warehouse drops a column that a dataflow appends:
  init: true
  base: *base
  files:
    wh.Warehouse/dbo/Tables/ports.sql: CREATE TABLE dbo.ports (name VARCHAR(9), dues INT)
    up.Dataflow/mashup.pq: |
      [DefaultOutputDestinationSettings = [UpdateMethod = [Kind = "Append"]]] section Section1;
      shared DefaultDestination = Fabric.Warehouse(null){[warehouseName = "wh"]}[Data];
      [BindToDefaultDestination = true]
      shared ports = #table({"name", "dues"}, {});
  change: {wh.Warehouse/dbo/Tables/ports.sql: [", dues INT", ""]}
  findings: [error column-removed wh.ports dues]
  readers: [up]
