# The keys are described in tests/scanner/items/test_cases.py.

mappings choose and rename columns:
  copy:
    sink: {tableActionOption: OverwriteSchema}
    translator:
      mappings:
        - {source: {name: fee}, sink: {name: toll}}
        - {source: {path: "$['port']['name']"}, sink: {name: port}}
        - {source: {ordinal: 3}, sink: {name: day}}
  writes: {replace lh.out: "toll, port, day"}
  needs: calls.fee

added columns join the source's own:
  copy:
    source:
      additionalColumns:
        - {name: file, value: $$FILEPATH}
        - {name: loaded, value: {value: "@utcnow()", type: Expression}}
        - {name: toll, value: "$$COLUMN:fee"}
  writes: {append lh.out: "file, loaded, toll, ..."}
  needs: calls.fee

an added column is not required of the source:
  copy:
    source: {additionalColumns: [{name: file, value: $$FILEPATH}]}
    translator: {mappings: [{source: {name: file}, sink: {name: origin}}, {source: {name: id}, sink: {name: id}}]}
  writes: {append lh.out: "origin, id"}
  needs: calls.id

mappings apply to the result of a query:
  copy:
    source: {sqlReaderQuery: "SELECT id, fee * 2 AS toll FROM calls"}
    translator: {mappings: [{source: {name: toll}, sink: {name: charge}}]}
  writes: {append lh.out: charge}
  needs: calls.fee calls.id

a query of another database gives its columns and no tables:
  copy:
    source: {datasetSettings: {type: AzureSqlTable}, sqlReaderQuery: "SELECT id, name AS port FROM erp.ports WHERE day > '@{variables('x')}'"}
  reads: ""
  writes: {append lh.out: "id, port"}

the older form of mappings:
  copy: {translator: {columnMappings: "fee: toll, id: id"}}
  writes: {append lh.out: "toll, id"}

mappings from a parameter:
  copy: {translator: {value: "@json(pipeline().parameters.map)", type: Expression}}
  properties: {parameters: {map: {defaultValue: '{"mappings": [{"source": {"name": "fee"}, "sink": {"name": "toll"}}]}'}}}
  writes: {append lh.out: toll}
  needs: calls.fee

mappings that are only known at run time:
  copy: {translator: {mappings: {value: "@activity('Find').output.value", type: Expression}}}
  writes: {append lh.out: ...}
  needs: ""

mappings of the wrong shape:
  copy: {translator: {mappings: [1, {source: [], sink: {name: 2}}]}}
  writes: {append lh.out: ...}

a copy job:
  files:
    c.CopyJob/copyjob-content.json:
      properties:
        jobMode: Batch
        source: &lake {type: LakehouseTable, connectionSettings: {type: Lakehouse, typeProperties: {artifactId: LH_ID}}}
        destination: *lake
      activities:
        - properties:
            source: {datasetSettings: {schema: dbo, table: calls}}
            destination: {writeBehavior: Overwrite, datasetSettings: {schema: silver, table: calls}}
            translator: {type: TabularTranslator, mappings: [{source: {name: fee}, destination: {name: toll}}, {source: {name: id}, sink: {name: id}}]}
  reads: lh.dbo.calls
  writes: {replace lh.silver.calls: "toll, id"}
  needs: calls.fee calls.id

a copy to SQL Server writes the warehouse of that name, and one from SQL Server reads nothing:
  with:
    wh.Warehouse/.platform: {metadata: {type: Warehouse, displayName: Port}}
  copy:
    source: &sql_server {datasetSettings: {type: SqlServerTable, typeProperties: {database: port, schema: stg, table: calls}}}
    sink: *sql_server
  reads: ""
  writes: {append Port.stg.calls: "..."}

an incremental copy job needs its watermark column:
  files:
    c.CopyJob/copyjob-content.json:
      properties:
        source: {connectionSettings: {type: Lakehouse, typeProperties: {artifactId: LH_ID}}}
      activities:
        - properties:
            source: {datasetSettings: {table: calls}, changeDataSettings: {columns: [{name: changed_at}]}}
  needs: calls.changed_at
