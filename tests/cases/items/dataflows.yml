# The keys are described in tests/scanner/items/test_cases.py.

automatic settings make the table again with the query's columns:
  m: |
    [StagingDefinition = [Kind = "FastCopy"]]
    section Section1;
    [DataDestinations = {[Definition = [Kind = "Reference", QueryName = "Port calls_DataDestination", IsNewTarget = true], Settings = [Kind = "Automatic", TypeSettings = [Kind = "Table"]]]}]
    shared #"Port calls" = let
      Quelle = Lakehouse.Contents([HierarchicalNavigation = null]),
      Navegação = Quelle{[workspaceId = "w"]}[Data],
      #"Navigation 1" = Navegação{[lakehouseId = "LH_ID"]}[Data],
      #"Navigation 2" = #"Navigation 1"{[Id = "Bronze.Calls", ItemKind = "Table"]}[Data],
      // Old = #"Navigation 1"{[Id = "old", ItemKind = "Table"]}[Data],
      Unused = Table.SelectColumns(#"Navigation 1"{[Id = "unused", ItemKind = "Table"]}[Data], {"x"}),
      Chosen = Table.SelectColumns(#"Navigation 2", {"vessel", "fee"}),
      Renamed = Table.RenameColumns(Chosen, {{"fee", "toll"}})
    in
      Renamed;
    shared #"Port calls_DataDestination" = let
      Pattern = LAKE,
      Schema = Pattern{[Id = "silver", ItemKind = "Schema"]}[Data],
      TableNavigation = Schema{[Id = "Tolls", ItemKind = "Table"]}?[Data]?
    in
      TableNavigation;
  reads: lh.Bronze.calls
  writes: {replace lh.silver.tolls: "vessel, toll"}
  needs: calls.fee calls.vessel

manual settings map columns, and say how rows are written:
  m: |
    section Section1;
    [DataDestinations = {
      [Definition = [QueryName = "fixed"], Settings = [Kind = "Manual", DynamicSchema = false, UpdateMethod = [Kind = "Replace"],
        ColumnSettings = [Mappings = {[SourceColumnName = "fee", DestinationColumnName = "toll"]}]]],
      [Definition = [QueryName = "dynamic"], Settings = [Kind = "Manual", DynamicSchema = true, UpdateMethod = [Kind = "Replace"]]],
      [Definition = [QueryName = "log"], Settings = [Kind = "Manual", UpdateMethod = [Kind = "Append"]]],
      [Definition = [QueryName = "file"], Settings = [Kind = "Automatic", TypeSettings = [Kind = "File"]]],
      [Definition = [QueryName = "elsewhere"], Settings = [Kind = "Automatic"]]}]
    shared calls = LAKE{[Id = "calls", ItemKind = "Table"]}[Data];
    shared fixed = Fabric.Warehouse(){[workspaceId = "w"]}[Data]{[warehouseName = "wh"]}[Data]{[Item = "tolls", Schema = "etl"]}?[Data]?;
    shared dynamic = LAKE{[Id = "copy", ItemKind = "Table"]}?[Data]?;
    shared log = LAKE{[Id = "log", ItemKind = "Table"]}[Data];
    shared file = LAKE{[Id = "Files", ItemKind = "Folder"]}[Data]{[Name = "calls.csv"]}?[Content]?;
    shared elsewhere = Sql.Database("erp.database.windows.net", "erp"){[Schema = "dbo", Item = "calls"]}?[Data]?;
  reads: lh.calls
  writes: {overwrite wh.etl.tolls: toll, replace lh.copy: ..., append lh.log: ..., replace Files/calls.csv: ...}
  needs: calls.fee

a mapping cannot write a column that the query has renamed:
  m: |
    section Section1;
    [DataDestinations = {[Definition = [QueryName = "to"], Settings = [ColumnSettings = [Mappings = {[SourceColumnName = "id", DestinationColumnName = "id"], [SourceColumnName = "fee", DestinationColumnName = "fee"]}]]]}]
    shared calls = Table.RenameColumns(LAKE{[Id = "calls", ItemKind = "Table"]}[Data], {"fee", "toll"});
    shared to = LAKE{[Id = "out", ItemKind = "Table"]}?[Data]?;
  writes: {append lh.out: id}
  unresolved: {2: could not find the column fee}

the default destination takes the bound queries that are tables:
  m: |
    [DefaultOutputDestinationSettings = [DestinationDefinition = [Kind = "Reference", QueryName = "DefaultDestination"], UpdateMethod = [Kind = "Append"]]]
    section Section1;
    [BindToDefaultDestination = true] shared Ports = Sql.Database("erp", "erp"){[Schema = "dbo", Item = "p"]}[Data];
    shared Staged = LAKE{[Id = "calls", ItemKind = "Table"]}[Data];
    [BindToDefaultDestination = true] shared Tolls = Staged[[toll]];
    [BindToDefaultDestination = false] shared Unbound = Staged;
    [BindToDefaultDestination = true] shared Page = (n as number, optional size as nullable number) as table => Staged;
    [BindToDefaultDestination = true] shared Since = "2024" meta [IsParameterQuery = true, Type = type text];
    [BindToDefaultDestination = true] shared Now = DateTime.LocalNow();
    [BindToDefaultDestination = true] shared Vessels = List.Distinct(Staged[vessel]);
    shared DefaultDestination = LAKE{[Id = "gold", ItemKind = "Schema"]}[Data];
  reads: lh.calls
  writes: {append lh.gold.ports: ..., append lh.gold.tolls: toll}
  needs: calls.toll calls.vessel

a default destination in a SQL database is no table of a lakehouse:
  m: |
    section Section1;
    [BindToDefaultDestination = true] shared Ports = #table({"a"}, {});
    shared DefaultDestination = FabricSql.Contents(){[workspaceId = "w"]}[Data]{[sqlId = "s"]}[Data];

a destination whose name or query is not known:
  m: |
    section Section1;
    [DataDestinations = {[Definition = [QueryName = "gone"]]}] shared a = #table({"a"}, {});
    [DataDestinations = {[Definition = [QueryName = "daily"]]}] shared b = a;
    shared daily = LAKE{[Id = "calls_" & Date.ToText(DateTime.LocalNow()), ItemKind = "Table"]}?[Data]?;
  unresolved: {2: destination, 4: the table that this query writes}

names come from parameters and functions:
  m: |
    section Section1;
    shared Layer = "Raw" meta [IsParameterQuery = true];
    shared Load = (name as text) => LAKE{[Id = Text.Lower(Layer) & "_" & name, ItemKind = "Table"]}[Data];
    shared Both = Table.Combine(List.Transform({"a", "b"}, Load));
    shared Any = Load(Web.Contents("https://example.test")[name]);
  reads: lh.raw_a lh.raw_b
  unresolved: {3: the table that this reads}

tables that are chosen by filtering the list of tables:
  m: |
    section Section1;
    shared Sorted = Table.Sort(LAKE, {"Id"}){[Id = "calls", ItemKind = "Table"]}[Data];
    shared All = Table.Combine(Table.SelectRows(LAKE, each Text.StartsWith([Id], "raw"))[Data]);
  reads: lh.calls
  unresolved: {3: which tables}

SQL endpoints, OneLake and native queries:
  m: |
    section Section1;
    shared Server = "x.datawarehouse.fabric.microsoft.com";
    shared A = Sql.Databases(Server){[Name = "wh"]}[Data]{[Schema = "etl", Item = "a"]}[Data];
    shared B = Sql.Database(Server, "wh", [HierarchicalNavigation = true]){[Schema = "etl"]}[Data]{[Name = "b"]}[Data];
    shared C = Sql.Database(Server, "wh", [Query = "SELECT id#(lf)FROM etl.c WHERE day > '" & Text.From(DateTime.LocalNow()) & "'"]);
    shared D = Value.NativeQuery(Sql.Database(Server, "wh"), "SELECT ""fee"" FROM d", null, [EnableFolding = true]);
    shared E = DeltaLake.Table(AzureStorage.DataLake("https://onelake.dfs.fabric.microsoft.com/w/lh.Lakehouse/Tables/e"));
    shared F = Sql.Database("x.database.fabric.microsoft.com", "db"){[Schema = "dbo", Item = "f"]}[Data];
    shared G = Sql.Database(Server, "wh"){[Schema = "dbo", Item = "g"]}[Data](1);
  reads: lh.e wh.dbo.d wh.etl.a wh.etl.b wh.etl.c
  needs: c.day c.id d.fee

a query of another database gives its columns and no tables:
  query: result = Sql.Database("erp", "erp", [Query = "SELECT p.id, name AS port FROM dbo.ports p"])
  reads: ""
  writes: {replace lh.out: "id, port"}

a file whose columns are all named:
  query: |
    file = LAKE{[Id = "Files", ItemKind = "Folder"]}[Data]{[Name = "in"]}[Content]{[Name = "calls.csv"]}[Content],
    headed = Table.PromoteHeaders(Csv.Document(file, [Delimiter = ",", Columns = 3]), [PromoteAllScalars = true]),
    result = Table.TransformColumnTypes(headed, {{"id", Int64.Type}, {"port", type nullable text}, {"fee", Currency.Type}}, "en-GB")
  reads: lh.Files/in/calls.csv
  writes: {replace lh.out: "id:bigint, port:string, fee"}
  needs: ""

a file with more columns than are named:
  query: result = Table.TransformColumnTypes(Table.PromoteHeaders(Csv.Document(Web.Contents("u"), [Columns = 2])), {"day", type date})
  writes: {replace lh.out: "day:date, ..."}

a rename is certain, even where the other columns are unknown:
  query: result = Table.RemoveColumns(Table.RenameColumns(calls, {{"fee", "toll"}, {"Day", "day"}}), "note")
  writes: {replace lh.out: "toll, day, ..."}
  needs: calls.Day calls.fee calls.note

missing columns may be tolerated:
  query: |
    a = Table.RemoveColumns(calls, {"x"}, MissingField.Ignore),
    b = Table.RenameColumns(a, {{"y", "z"}}, MissingField.Ignore),
    c = Table.AddColumn(b, "n", each [p]? ?? (try [q] otherwise [r]?)),
    d = if Table.HasColumns(c, "old") then Table.RemoveColumns(c, "old") else c,
    e = try Table.SelectRows(d, each [t] > 0) otherwise d,
    result = Table.SelectColumns(Table.Sort(e, {{"id", Order.Descending}}), {"n", "u"}, MissingField.UseNull)
  writes: {replace lh.out: "n, u"}
  needs: calls.id

added columns need the columns that their functions name:
  query: |
    a = Table.AddColumn(calls, "toll", each let f = [fee in euros] in if _[2024 rate] > 0 then f * 2 else null, type number),
    b = Table.AddColumn(a, "tags", (row) => List.Transform(Text.Split(row[#"tag/list"], ","), each [not a column])),
    c = Table.DuplicateColumn(Table.AddIndexColumn(b, "n", 1, 1, Int64.Type), "vessel", "ship"),
    result = Table.TransformColumns(c, {{"port", Text.Trim, type text}, {"ship", each _ & "!"}})
  writes: {replace lh.out: "toll:double, tags, n:bigint, ship, port:string, ..."}
  needs: calls.2024 rate calls.fee in euros calls.port calls.tag/list calls.vessel

a lookup in another table keeps the two rows apart:
  query: |
    ports = LAKE{[Id = "ports", ItemKind = "Table"]}[Data],
    result = Table.AddColumn(calls, "name", each let key = [port_id] in Table.SelectRows(ports, each [id] = key){0}[name])
  reads: lh.calls lh.ports
  writes: {replace lh.out: "name, ..."}
  needs: calls.port_id ports.id

a merge and its expansion:
  query: |
    ports = LAKE{[Id = "ports", ItemKind = "Table"]}[Data],
    merged = Table.NestedJoin(calls[[id], [port_id]], {"port_id"}, ports, {"id"}, "ports", JoinKind.LeftOuter),
    filtered = Table.SelectRows(merged, each [id] <> null),
    result = Table.ExpandTableColumn(filtered, "ports", {"name", "depth"}, {"ports.name", "depth"})
  writes: {replace lh.out: "id, port_id, ports.name, depth"}
  needs: calls.id calls.port_id ports.depth ports.id ports.name

a join, and an aggregated merge:
  query: |
    ports = LAKE{[Id = "ports", ItemKind = "Table"]}[Data],
    joined = Table.Join(calls[[port_id]], "port_id", Table.PrefixColumns(ports[[id]], "p"), "p.id"),
    result = Table.AggregateTableColumn(Table.NestedJoin(joined, "port_id", ports, "id", "all"), "all", {{"depth", List.Max, "deepest"}})
  writes: {replace lh.out: "port_id, p.id, deepest"}
  needs: calls.port_id ports.depth ports.id

grouping:
  query: result = Table.Group(calls, {"port"}, {{"calls", each Table.RowCount(_), Int64.Type}, {"fees", each List.Sum([fee]), type nullable number}})
  writes: {replace lh.out: "port, calls:bigint, fees:double"}
  needs: calls.fee calls.port

appending:
  query: |
    result = Table.Combine({calls[[a], [b]], Table.FromRecords({[b = 1, c = 2]})}) & #table(type table [d = text], {})
  writes: {replace lh.out: "a, b, c, d:string"}

splitting, combining, expanding and replacing:
  query: |
    a = Table.SplitColumn(calls[[route], [x], [y], [cargo], [fee]], "route", Splitter.SplitTextByDelimiter("-"), {"from", "to"}),
    b = Table.CombineColumns(a, {"x", "y"}, Combiner.CombineTextByDelimiter(" "), "place"),
    c = Table.ExpandRecordColumn(Table.ExpandListColumn(b, "cargo"), "cargo", {"kind"}),
    d = Table.ReplaceErrorValues(Table.FillDown(Table.ReplaceValue(c, null, 0, Replacer.ReplaceValue, {"fee"}), {"to"}), {{"fee", 0}}),
    result = Table.Buffer(Table.Distinct(Table.FirstN(Table.ReorderColumns(d, {"fee", "to"}), 5), {"to"}))
  writes: {replace lh.out: "fee, from, to, place, kind"}

unpivoting:
  query: result = Table.UnpivotOtherColumns(calls, {"port"}, "month", "fee")
  writes: {replace lh.out: "port, month, fee"}

pivoting:
  query: result = Table.Pivot(calls[[port], [month], [fee]], List.Distinct(calls[month]), "month", "fee", List.Sum)
  writes: {replace lh.out: "port, ..."}

a table that was typed in:
  query: |
    _t = ((type nullable text) meta [Serialized.Text = true]),
    rows = Table.FromRows(Json.Document(Binary.FromText("AA==")), type table [#"Port Name" = _t, Max Depth = _t]),
    result = Table.TransformColumnNames(rows, each Text.Lower(Text.Replace(_, " ", "_")))
  writes: {replace lh.out: "port_name:string, max_depth:string"}

columns that differ only in case:
  query: result = Table.RemoveColumns(Table.AddColumn(calls[[id], [port]], "Port", each Text.Upper([port])), {"port"})
  writes: {replace lh.out: "id, Port"}

a change to columns that are only known at run time leaves no type certain:
  query: |
    typed = Table.AddColumn(calls, "n", each 1, Int64.Type),
    result = Table.TransformColumnTypes(typed, List.Transform(Table.ColumnNames(typed), each {_, type text}))
  writes: {replace lh.out: "n, ..."}

a step that is not followed still reads its table:
  query: result = Table.Transpose(Table.SelectColumns(calls, {"a"}))
  reads: lh.calls
  writes: {replace lh.out: ...}
  needs: calls.a

both branches on a parameter count:
  query: |
    key = "PLACEHOLDER", result = if key = "PLACEHOLDER" then #table({"id"}, {}) else calls[[id]]
  reads: lh.calls
  writes: {replace lh.out: id}

a step names a column that an earlier one renamed:
  query: |
    renamed = Table.RenameColumns(calls, {{"fee", "toll"}}),
    result = Table.TransformColumnTypes(renamed, {{"fee", type number}})
  writes: {replace lh.out: "toll, ..."}
  unresolved: {2: could not find the column fee}

queries that are missing, or refer to each other in a circle:
  m: |
    section Section1;
    shared A = Table.Combine({B, LAKE{[Id = "calls", ItemKind = "Table"]}[Data]});
    shared B = Table.Buffer(A);
    shared Down = (n) => if n = 0 then A else @Down(n - 1);
    shared C = Table.Combine({Down(5), Gone});
  reads: lh.calls
  unresolved: {5: a query or a step named Gone}

a query that cannot be parsed does not hide the others:
  m: |
    section Section1;
    shared DefaultDestination = LAKE;
    [BindToDefaultDestination = true] shared Broken = let
      a = 1
      b = 2
    in b;
    shared = 3;
    [BindToDefaultDestination = true] shared Fine = #table({"a;b"}, {{0x1F}, {1.5e3}});
    shared Cut = "never closed;
  writes: {replace lh.broken: ..., replace lh.fine: a;b}
  unresolved: {5: expected a comma or `in`, 7: expected a name, 9: not closed}

a merged table whose name differs from a column's only in case:
  query: |
    merged = Table.NestedJoin(calls[[port]], "port", #table({"id", "depth"}, {}), "id", "Port"),
    result = Table.ExpandTableColumn(merged, "Port", {"depth"})
  writes: {replace lh.out: "port, depth"}

choosing a column that an earlier step renamed does not bring it back:
  query: result = Table.SelectColumns(Table.RenameColumns(calls, {"fee", "toll"}), {"id", "fee"})
  writes: {replace lh.out: id}
  unresolved: {1: could not find the column fee}

a pipeline gives a parameter another value:
  files:
    d.Dataflow/.platform: {config: {logicalId: &id 11111111-2222-3333-4444-555555555555}}
    d.Dataflow/mashup.pq: |
      section Section1;
      shared Entity = "calls" meta [IsParameterQuery = true];
      shared Rows = LAKE{[Id = Entity, ItemKind = "Table"]}[Data];
    p.DataPipeline/pipeline-content.json:
      activities: [{type: RefreshDataflow, typeProperties: {dataflowId: *id, parameters: {Entity: {value: ports, type: String}}}}]
  reads: lh.ports

the rarer parts of the grammar:
  query: |
    नाम = "a#(tab)b#(#)(#(0041)", row = type [id = text, optional tags = {text}, ...],
    describe = type function (x as (type text meta [A = 1]), optional y as number) as table,
    safe = (x) => try x catch (e) => e[Message], letters = {"A".."Z", 0..9}, later = () => ...,
    empty = #table(type table row, {}),
    result = Table.AddColumn(calls[[type], [1st]], नाम, each not ([type] is null) and -[1st] < .5)
  writes: {replace lh.out: "type, 1st, a\tb#(A"}

a query of another dataflow is followed:
  with:
    up.Dataflow/.platform: {config: {logicalId: *id}}
    up.Dataflow/mashup.pq: |
      section Section1;
      shared Calls = LAKE{[Id = "calls", ItemKind = "Table"]}[Data];
      shared Tolls = Table.RenameColumns(Table.SelectColumns(Calls, {"vessel", "fee"}), {{"fee", "toll"}});
  query: |
    up = PowerPlatform.Dataflows([]){[Id = "Workspaces"]}[Data]{[dataflowId = "11111111-2222-3333-4444-555555555555"]}[Data],
    result = up{[entity = "Tolls", version = ""]}[Data]
  reads: lh.calls
  writes: {replace lh.out: "vessel, toll"}
  needs: calls.fee calls.vessel

a query of another dataflow is the table that holds it:
  with:
    up.Dataflow/.platform: {config: {logicalId: *id}}
    up.Dataflow/mashup.pq: |
      section Section1; shared DefaultDestination = LAKE;
      [BindToDefaultDestination = true] shared Tolls = #table({"toll"}, {});
  query: |
    up = PowerPlatform.Dataflows([]){[dataflowId = "11111111-2222-3333-4444-555555555555"]}[Data],
    result = Table.Sort(up{[entity = "Tolls"]}[Data], "toll")
  reads: lh.tolls
  writes: {replace lh.out: toll}
  needs: tolls.toll

a dataflow that imports itself, and one that is outside the repository:
  with:
    d.Dataflow/.platform: {config: {logicalId: *id}}
  m: |
    section Section1;
    shared Of = (id) => PowerPlatform.Dataflows([]){[dataflowId = id]}[Data]{[entity = "Both"]}[Data];
    shared Both = Table.Combine({Of("11111111-2222-3333-4444-555555555555"), Of("elsewhere")});
  reads: ""

the known columns of an open table are renamed by a function:
  query: |
    added = Table.AddColumn(calls, "Net toll", each [fee]),
    result = Table.TransformColumnNames(added, each Text.Replace(_, " ", "_"))
  reads: lh.calls
  writes: {replace lh.out: "Net_toll, ..."}
  needs: calls.fee

a column is gone if it is removed after a change of its case:
  query: |
    lower = Table.RenameColumns(calls, {{"Fee", "fee"}}),
    result = Table.Sort(Table.RemoveColumns(lower, {"fee"}), "fee")
  writes: {replace lh.out: "..."}
  unresolved: {2: could not find the column fee}

a library that is not valid JSON:
  with:
    v.VariableLibrary/variables.json: "{\n\"variables\": [\n<<<<<<<"
  query: |
    result = Table.AddColumn(calls, "stage", each Variable.ValueOrDefault("$(/**/v/stage)", "dev"))
  writes: {replace lh.out: "stage, ..."}
  unresolved: {3: not valid JSON}
