# The keys are described in tests/scanner/items/test_cases.py.

_model: &model
  m.SemanticModel/definition/expressions.tmdl: |
    expression DatabaseQuery =
    		let
    		    database = Sql.Database("x.datawarehouse.fabric.microsoft.com", "lh")
    		in
    		    database
    	lineageTag: 1
  m.SemanticModel/definition/tables/Calls.tmdl: |
    table Calls
    	/// The fees, with tax.
    	measure Revenue = ```
    			VAR rate = MAX ( 'Port''s'[Tax] ) // not Calls[Vessel]
    			RETURN [Fees] * rate & "[Vessel]"
    			```
    		formatString: 0
    	measure Fees = SUMX(Calls, [Doubled])
    	column Fee
    		sourceColumn: fee
    	column Doubled = [Fee] * 2
    	column Vessel
    		sourceColumn: vessel
    	column Month
    		sourceColumn: month
    		sortByColumn: 'Month number'
    	column 'Month number'
    		sourceColumn: month_number
    	hierarchy Time
    		level Period
    			column: Month
    	partition Calls = entity
    		mode: directLake
    		source
    			entityName: calls
    			expressionSource: DatabaseQuery
  m.SemanticModel/definition/tables/Ports.tmdl: |
    table 'Port''s'
    	column Tax
    		sourceColumn: Tax
    	column Name
    		sourceColumn: name
    	partition p = m
    		mode: import
    		source =
    				let
    				    Ports = DatabaseQuery{[Schema="dbo",Item="ports"]}[Data],
    				    Added = Table.AddColumn(Ports, "rate", each [vat] + [levy])
    				in
    				    Table.RenameColumns(Added, {{"rate", "Tax"}})
    	annotation PBI_ResultType = Table
_by_path: &by_path {datasetReference: {byPath: {path: ../m.SemanticModel}}}
_fields:
  - &revenue {Measure: {Expression: {SourceRef: {Entity: Calls}}, Property: Revenue}}
  - &vessel {Column: {Expression: {SourceRef: {Entity: Calls}}, Property: Vessel}}

a Direct Lake table, its measures and its calculated columns:
  files: *model
  item: m.SemanticModel/definition/tables/Calls.tmdl
  reads: lh.calls
  needs: calls.fee calls.month calls.month_number calls.vessel
  usages:
    column Calls[Doubled]: calls.fee
    measure Fees: calls.fee
    measure Revenue: calls.fee ports.levy ports.vat

an imported table needs what its steps and its columns name:
  files: *model
  reads: lh.dbo.ports
  needs: ports.levy ports.name ports.vat

an imported table that only navigates from Sql.Database:
  files:
    m.SemanticModel/t.tmdl: |
      table Calls
      	column Toll
      		sourceColumn: toll
      	partition Calls = m
      		source =
      				let
      				    Source = Sql.Database("x.datawarehouse.fabric.microsoft.com", "lh"),
      				    dbo_calls = Source{[Schema="dbo",Item="calls"]}[Data]
      				in
      				    dbo_calls
  reads: lh.dbo.calls
  needs: calls.toll

tables that are made from other tables, in M and in DAX:
  with: *model
  files:
    m.SemanticModel/definition/tables/More.tmdl: |
      table Names
      	column Name
      		sourceColumn: name
      	measure Count = DISTINCTCOUNT(Names[Name]) + Tools.Half(1)
      	partition p = m
      		source = Table.SelectColumns(#"Port's", {"name"})
      table Vessels
      	column Vessel
      		sourceColumn: Calls[Vessel]
      	partition p = calculated
      		source = FILTER(Calls, Calls[Fee] > 0)
      table LocalDateTable_1
      	column Year = YEAR([Date])
      	partition p = calculated
      		source = CALENDAR(MIN(Calls[Month]), TODAY())
      function 'Tools.Half' = (x) => x * SUM(Calls[Month number]) / 2
  reads: ""
  usages:
    measure Count: calls.month_number ports.name
    table Vessels: calls.fee
    column Vessels[Vessel]: calls.fee calls.vessel

a visual uses columns through measures:
  with: *model
  files:
    r.Report/definition/report.json: {filterConfig: {filters: [{field: *vessel}]}}
    r.Report/definition/reportExtensions.json:
      entities: [{name: Calls, measures: [{name: Half, expression: "[Fees] / 2"}]}]
    m.SemanticModel/definition/tables/More.tmdl: "table More\n\tmeasure Margin = [Margin] + MAX('Port''s'[Name])"
    r.Report/definition/pages/p1/page.json:
      displayName: Overview
      filterConfig:
        filters:
          - filter:
              From: [{Name: p, Entity: Port's}]
              Where: [{Condition: {In: {Expressions: [{Column: {Expression: {SourceRef: {Source: p}}, Property: Name}}]}}}]
    r.Report/definition/pages/p1/visuals/a/visual.json:
      visual:
        visualType: lineChart
        query:
          queryState:
            Y: {projections: [{field: *revenue}]}
            Category:
              projections:
                - field: {HierarchyLevel: {Expression: {Hierarchy: {Expression: {SourceRef: {Entity: Calls}}, Hierarchy: Time}}, Level: Period}}
        objects: {dataPoint: [{selector: {data: [{scopeId: {Comparison: {Left: *vessel}}}]}}]}
        visualContainerObjects: {title: [{properties: {text: {expr: {Literal: {Value: "'Ship''s revenue by month'"}}}}}]}
    r.Report/definition/pages/p1/visuals/b/visual.json:
      visual:
        visualType: card
        query: {queryState: {Values: {projections: [{field: {Measure: {Expression: {SourceRef: {Entity: Calls}}, Property: Margin}}}]}}}
    r.Report/definition/pages/p1/visuals/c/visual.json:
      visual:
        visualType: gauge
        objects: {color: {expr: {Measure: {Expression: {SourceRef: {Schema: extension, Entity: Calls}}, Property: Half}}}}
    r.Report/definition/pages/p1/visuals/d/visual.json: {visual: {visualType: textbox}}
    r.Report/definition.pbir: *by_path
  reads: lh.calls lh.dbo.ports
  needs: ""
  usages:
    report filters: calls.vessel
    "Overview: page filters": ports.name
    "Overview: Ship's revenue by month": calls.fee calls.month calls.month_number ports.levy ports.vat
    "Overview: card of Margin": ports.name
    "Overview: gauge": calls.fee

the older formats of a model and of a report, which connects by name:
  files:
    Port calls.SemanticModel/model.bim:
      model:
        expressions: [{name: Lake, kind: m, expression: [let, '  s = AzureStorage.DataLake("https://onelake.dfs.fabric.microsoft.com/w/LH_ID")', in s]}]
        tables:
          - name: Calls
            columns: [{name: Fee, sourceColumn: fee}, {name: Day, sourceColumn: day}, {name: Net, type: calculated, expression: "[Fee] - 1"}]
            measures: [{name: Revenue, expression: ["", "SUM(Calls[Net])"]}]
            partitions: [{name: p, source: {type: entity, entityName: calls, schemaName: gold, expressionSource: Lake}}]
          - name: Ports
            columns: [{name: Name, sourceColumn: port}]
            partitions: [{name: p, source: {type: m, expression: 'Sql.Database("x.datawarehouse.fabric.microsoft.com", "lh", [Query="SELECT name AS port FROM ports"])'}}]
    r.Report/report.json:
      config: '{"modelExtensions": [{"entities": [{"name": "Calls", "measures": [{"name": "Half", "expression": "[Revenue] / 2"}]}]}]}'
      sections:
        - displayName: Overview
          filters: '[{"expression": {"Column": {"Expression": {"SourceRef": {"Entity": "Ports"}}, "Property": "Name"}}}]'
          visualContainers:
            - filters: "[]"
              config: >-
                {"singleVisual": {"visualType": "barChart", "vcObjects": {"title": [{"properties": {"text": {"expr": {"Literal": {"Value": "'By year'"}}}}}]},
                "prototypeQuery": {"From": [{"Name": "c", "Entity": "Calls"}], "Select": [
                {"Measure": {"Expression": {"SourceRef": {"Source": "c"}}, "Property": "Half"}},
                {"HierarchyLevel": {"Level": "Year", "Expression": {"Hierarchy": {"Hierarchy": "Date Hierarchy", "Expression":
                {"PropertyVariationSource": {"Expression": {"SourceRef": {"Source": "c"}}, "Name": "Variation", "Property": "Day"}}}}}}]}}}
    r.Report/definition.pbir:
      datasetReference: {byPath: null, byConnection: {connectionString: 'Data Source="powerbi://x;y";Initial Catalog="Port calls";semanticmodelid=1'}}
  reads: lh.dbo.ports lh.gold.calls
  usages: {"Overview: page filters": ports.name, "Overview: By year": calls.day calls.fee}

a report that connects by id, and only counts rows:
  with: *model
  files:
    m.SemanticModel/.platform: {config: {logicalId: 11111111-2222-3333-4444-555555555555}}
    m.SemanticModel/definition/tables/More.tmdl: "table More\n\tmeasure Ports = COUNTROWS('Port''s')"
    r.Report/definition/pages/p/visuals/a/visual.json: {visual: {query: {Measure: {Expression: {SourceRef: {Entity: More}}, Property: Ports}}}}
    r.Report/definition.pbir: {datasetReference: {byConnection: {pbiModelDatabaseName: 11111111-2222-3333-4444-555555555555}}}
  reads: lh.dbo.ports

a report whose model is elsewhere:
  files: {r.Report/definition.pbir: *by_path}
  unresolved: {2: not in the repository}

visuals that cannot be read, or name what the model lacks, do not hide the others:
  with: *model
  files:
    r.Report/definition/pages/p/visuals/a/visual.json: "{\n\n\"visual\": ]"
    r.Report/definition/pages/p/visuals/b/visual.json: {visual: {query: [*vessel, {Column: {Expression: {SourceRef: {Entity: Calls}}, Property: Gone}}]}}
    r.Report/report.json: {sections: [{visualContainers: [{config: '{"singleVisual'}, {config: 7}, 8]}]}
    r.Report/definition.pbir: *by_path
  usages: {"p: visual of Vessel": calls.vessel}
  unresolved: {6: the text of `config` is not valid JSON, 3: not valid JSON, 21: "could not find Calls[Gone]"}

DAX and M that cannot be read:
  files:
    m.SemanticModel/t.tmdl: |
      table T
      	measure A =
      			1 +
      			SUM(T[x]
      	measure B = "open
      	measure C = T[Gone]
      	measure D = (1}
      	partition p = m
      		source =
      				let a = 1
      				in a b
  unresolved: {4: a bracket is not closed, 5: is not closed, 6: "could not find T[Gone]", 7: closes nothing, 11: could not parse the M}

a line of an expression in model.bim:
  files:
    m.SemanticModel/model.bim: {model: {tables: [{name: T, measures: [{name: A, expression: ["1 +", "("]}, {name: B, expression: "\n\n("}]}]}}
  unresolved: {11: not closed, 16: not closed}

TMDL that is indented by two spaces, with incremental refresh and a calculation group:
  files:
    m.SemanticModel/t.tmdl: |
      table Calls
        measure Fees =
            SUM(Calls[Fee])
          formatString: 0
        column Fee
          sourceColumn: fee
        column Day
          sourceColumn: day
        refreshPolicy
          sourceExpression =
            Sql.Database("x.datawarehouse.fabric.microsoft.com", "lh"){[Schema = "dbo", Item = "calls"]}[Data]
        partition 2024 = policyRange
      table Time
        calculationGroup
          calculationItem YTD = TOTALYTD(SELECTEDMEASURE(), Calls[Day])
  needs: calls.day calls.fee
  usages: {measure Fees: calls.fee, table Time: calls.day}

an expression whose fence is not closed:
  files:
    m.SemanticModel/t.tmdl: "table T\n\tmeasure A = ```\n\t\t\t1\n\tcolumn B"
  unresolved: {2: is not closed}

a role uses what its row filters name:
  files:
    <<: *model
    m.SemanticModel/definition/roles/Owners.tmdl: |
      role Owners
      	modelPermission: read
      	tablePermission Calls = [Vessel] = USERNAME()
      	tablePermission 'Port''s'
  usages: {role Owners: calls.vessel}

a role in model.bim:
  files:
    m.SemanticModel/model.bim:
      model:
        tables:
          - name: Calls
            columns: [{name: Vessel, sourceColumn: vessel}]
            partitions: [{source: {type: entity, entityName: calls}}]
        roles: [{name: Owners, tablePermissions: [{name: Calls, filterExpression: "[Vessel] = USERNAME()"}]}]
  usages: {role Owners: calls.vessel}

a merge conflict in TMDL:
  files:
    m.SemanticModel/definition/tables/Calls.tmdl: "table Calls\n<<<<<<< HEAD\n\tmeasure A = 1\n=======\n>>>>>>> main\n"
  unresolved: {2: merge conflict}
