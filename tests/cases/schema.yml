# A table, its contract and the plan. None of these needs Spark; tests/schema/test_apply.py runs each kind of step.
#
#   table      its columns, or none if there is no table. `properties`, `partitions`, `comments` and `has_nulls` go with it
#   options    allow_drop, and can_widen (true unless given)
#   steps      each one's SQL without `ALTER TABLE t` and backticks, or its description if it has none
#   refused, notes   part of each message

a new table:
  contract: |
    description: It's new
    delivery: {mode: scd2, sequence_by: at, control_columns: [op, at], partition_by: [id]}
    primary_key: [id]
    columns: {id: {type: int, description: "a\nb"}, op: {}, at: {type: date}, s: {type: "struct<a:int>"}, s.a: {min: 0}}
  steps:
    - >-
      CREATE TABLE t (id int COMMENT 'a\nb', s struct<a:int>, valid_from date, valid_to date, is_current boolean)
      USING delta PARTITIONED BY (id) COMMENT 'It\'s new'
a new table that some readers cannot read:
  contract: "columns: {unit price: {type: timestamp_ntz}}"
  steps: [{sql: "CREATE TABLE t (unit price timestamp_ntz) USING delta TBLPROPERTIES ('delta.columnMapping.mode'", needs: --allow-upgrade}]
a new table with a key of no type:
  contract: "{primary_key: [id], columns: {a: {type: int}}}"
  refused: ["id is missing, and the contract gives it no type"]
no table and no types: {contract: "{min_rows: 1}", notes: [Its first publication creates it]}

nothing differs:
  table: {ID: int, s: "struct<A:int>", c: string}
  comments: {c: mine}
  contract: "columns: {id: {type: integer}, s: {type: 'struct<a:int>'}, c: {type: varchar(5)}, b: {type: int}}\ndelivery: {control_columns: [b]}"
columns, fields and comments are added:
  table: {a: int, s: "array<struct<y:int>>", r: "struct<x:int>"}
  comments: {a: old}
  contract: |
    columns:
      a: {description: new}
      b: {type: date, description: day}
      s: {type: "array<struct<x:int,y:int,z:int>>"}
      r.y: {type: int}
  steps:
    - ADD COLUMNS (b date COMMENT 'day')
    - ADD COLUMNS (s.element.x int FIRST)
    - ADD COLUMNS (s.element.z int AFTER y)
    - ADD COLUMNS (r.y int)
    - ALTER COLUMN a COMMENT 'new'
a column whose type is a feature:
  table: {a: int}
  contract: "columns: {a: {}, b: {type: timestamp_ntz}}"
  steps: [{sql: "SET TBLPROPERTIES ('delta.feature.timestampNtz'", needs: --allow-upgrade}, ADD COLUMNS (b timestamp_ntz)]

a widening:
  table: {a: int, m: "map<string,float>"}
  contract: "columns: {a: {type: bigint}, m: {type: 'map<string,double>'}}"
  steps:
    - {sql: "SET TBLPROPERTIES ('delta.enableTypeWidening'", needs: --allow-upgrade}
    - ALTER COLUMN a TYPE bigint
    - ALTER COLUMN m.value TYPE double
a widening that is turned on already:
  table: {a: int}
  properties: {delta.enableTypeWidening: "true"}
  contract: "columns: {a: {type: 'decimal(12,2)'}}"
  steps: ["ALTER COLUMN a TYPE decimal(12,2)"]
a widening under Delta 3.2:
  table: {a: int}
  options: {can_widen: false}
  contract: "columns: {a: {type: bigint}}"
  steps: &rewrite [{sql: Rewrite the table, needs: --allow-upgrade}]
a widening that Delta lacks: {table: {a: tinyint}, contract: "columns: {a: {type: 'decimal(5,0)'}}", steps: *rewrite}
a widening under a constraint:
  table: {a: int}
  properties: {delta.constraints.positive: A > 0}
  contract: "columns: {a: {type: bigint}}"
  steps: *rewrite
a narrowing takes the widenings along:
  table: {a: bigint, b: int}
  contract: "columns: {a: {type: int}, b: {type: bigint}}"
  steps: *rewrite
changes that may alter values:
  table: {a: string, b: double, s: "struct<x:int,y:int>", r: "struct<x:int,y:int>"}
  contract: "columns: {a: {type: int}, b: {type: float}, s: {type: 'struct<x:int>'}, r: {type: 'struct<y:int,x:int>'}}"
  refused: [a from string to int is no widening, b from double to float, s from struct, r from struct]

a rename:
  table: {Name: int}
  properties: {delta.enableTypeWidening: "true"}
  contract: "columns: {full_name: {type: bigint, renamed_from: name, description: all}}"
  steps:
    - {sql: "SET TBLPROPERTIES ('delta.columnMapping.mode'", needs: --allow-upgrade}
    - RENAME COLUMN Name TO full_name
    - ALTER COLUMN full_name TYPE bigint
    - ALTER COLUMN full_name COMMENT 'all'
a rename under a constraint:
  table: {a: int, s: "struct<a:int>"}
  properties: {delta.columnMapping.mode: name, delta.constraints.uses: "`a` > 0", delta.constraints.other: "s.a != 'a'"}
  contract: "columns: {b: {renamed_from: a}, s: {}}"
  steps: ["Rename a to b, also in the constraint uses"]
a rename that is done: {table: {b: int}, contract: "columns: {b: {renamed_from: a}}"}
a table with both names:
  table: {a: int, b: int}
  options: {allow_drop: true}
  contract: "columns: {b: {renamed_from: a}}"
  refused: [the table has both a and b]

other columns are kept: {table: {a: int, b: int}, contract: "columns: {a: {}}", notes: ["allows other columns: b."]}
other columns are forbidden:
  table: {a: int, b: int}
  contract: "{schema: {extra_columns: forbid}, columns: {a: {}}}"
  steps: [{sql: "SET TBLPROPERTIES ('delta.columnMapping.mode'", needs: --allow-upgrade}, {sql: DROP COLUMN b, needs: --allow-drop}]
only a column that nothing names is dropped:
  table: {a: int, key: int, in_row: int, in_sql: int, read: int, s: "struct<x:int>", op: int, unused: int}
  properties: {delta.columnMapping.mode: name}
  options: {allow_drop: true}
  contract: |
    primary_key: [key]
    delivery: {control_columns: [op]}
    consumers: [{name: report, columns: [read]}]
    columns: {a: {}, s.x: {}, op: {}}
    checks: [{row: in_row > 0}, {sql: "SELECT sum(in_sql) FROM {table}", expect_gt: 0}]
  steps: [{sql: DROP COLUMN op, needs: --allow-drop}, {sql: DROP COLUMN unused, needs: --allow-drop}]
a contract with no columns drops none: {table: {a: int}, options: {allow_drop: true}, contract: "{min_rows: 1}"}
columns that cannot be dropped:
  table: {a: int, day: date, b: int}
  partitions: [day]
  properties: {delta.columnMapping.mode: name, delta.constraints.both: a < b}
  options: {allow_drop: true}
  contract: "{delivery: {partition_by: [a]}, columns: {a: {}}}"
  steps: [{sql: DROP COLUMN day, needs: --allow-drop}, {sql: DROP COLUMN b, needs: --allow-drop}]
  refused: [the table is partitioned by it, used by the constraint both]
  notes: [Its partitioning stays]

a table starts to keep history:
  table: {id: int, at: timestamp}
  contract: "{primary_key: [id], delivery: {mode: scd2, sequence_by: at}}"
  steps:
    - ADD COLUMNS (valid_from timestamp)
    - ADD COLUMNS (valid_to timestamp)
    - ADD COLUMNS (is_current boolean)
    - sql: >-
        UPDATE t SET is_current = coalesce(is_current, valid_to IS NULL), valid_from = coalesce(valid_from, at)
        WHERE is_current IS NULL OR valid_from IS NULL AND at IS NOT NULL
      needs: --allow-upgrade
history columns that are filled in:
  table: &versions {id: int, at: date, valid_from: date, valid_to: date, is_current: boolean}
  contract: &scd2 "{primary_key: [id], delivery: {mode: scd2, sequence_by: at}}"
history columns that an interrupted apply left null:
  table: *versions
  contract: *scd2
  has_nulls: true
  steps: [{sql: "UPDATE t SET is_current = coalesce(is_current, ", needs: --allow-upgrade}]
a history whose current versions end on a far-off day:
  table: {id: int, valid_from: date, valid_to: date}
  contract: "{primary_key: [id], delivery: {mode: scd2, sequence_by: at, control_columns: [at]}}"
  steps:
    - ADD COLUMNS (is_current boolean)
    - sql: >-
        UPDATE t SET is_current = coalesce(is_current, valid_to IS NULL OR valid_to >= DATE'2099-01-01'),
        valid_to = if(coalesce(is_current, valid_to IS NULL OR valid_to >= DATE'2099-01-01'), NULL, valid_to)
        WHERE is_current IS NULL
      needs: --allow-upgrade
