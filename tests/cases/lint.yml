# Metadata, and every error that lint finds in it: [file, line, code, part of the message].

every_problem_in_one_go:
  files:
    table_registry.yml: |
      tables:
        silver.orders:
          min_rowz: 5
          on_fail: quarantin
          owner: a
          owner: b
          columns:
            amount: {type: decimel, min: 5, max: 1}
            Amount: {}
          checks:
            - {name: idle, sql: "SELECT 1"}
            - {name: writes, sql: "DELETE FROM {table}", expect_eq: 0}
        Silver.Orders: {}
  errors:
    - [table_registry.yml, 3, unknown-key, "Did you mean min_rows?"]
    - [table_registry.yml, 4, invalid-value, "Did you mean quarantine?"]
    - [table_registry.yml, 6, duplicate-key, also on line 5]
    - [table_registry.yml, 8, invalid-value, "Did you mean decimal?"]
    - [table_registry.yml, 8, invalid-value, max is less than min]
    - [table_registry.yml, 9, duplicate-key, amount is given twice]
    - [table_registry.yml, 11, nothing-expected, could never fail]
    - [table_registry.yml, 12, invalid-sql, may only read]
    - [table_registry.yml, 13, duplicate-key, silver.orders is given twice]

sql_that_does_more_than_read:
  files:
    table_registry.yml: |
      t:
        checks:
          - {sql: "SELECT 1; DROP TABLE t", expect_eq: 1}
          - {sql: "WITH a AS (SELECT 1) INSERT INTO t SELECT * FROM a", expect_eq: 1}
          - {sql: "VACUUM t", expect_eq: 1}
          - {sql: "SELECT java_method('java.lang.System', 'exit', 1)", expect_eq: 1}
          - {sql: "SELECT TRANSFORM (a) USING 'cat' FROM t", expect_eq: 1}
          - {row: "a > 0) OR (true"}
          - {row: "a > 0", where: "b = 'open"}
          - {sql: "SELECT count(*) FROM IDENTIFIER('silver.a')", expect_eq: 1}
          - {sql: "SELECT count(*) FROM delta.`/some/path`", expect_eq: 1}
          - {sql: "SELECT count(*) FROM silver.a VERSION AS OF 3", expect_eq: 1}
          - {row: comment IS NOT NULL, where: load <= capacity}
          - {sql: "SELECT count(*) FROM {table} WHERE note = 'DROP TABLE; DELETE';", expect_eq: 0}
  errors:
    - [table_registry.yml, 3, invalid-sql, one statement]
    - [table_registry.yml, 4, invalid-sql, writes]
    - [table_registry.yml, 5, invalid-sql, may only read]
    - [table_registry.yml, 6, invalid-sql, runs other code]
    - [table_registry.yml, 7, invalid-sql, runs other code]
    - [table_registry.yml, 8, invalid-sql, one condition]
    - [table_registry.yml, 9, invalid-sql, left open]
    - [table_registry.yml, 10, invalid-sql, can be pinned]
    - [table_registry.yml, 11, invalid-sql, can be pinned]
    - [table_registry.yml, 12, invalid-sql, can be pinned]

checks_that_cannot_run:
  files:
    table_registry.yml: |
      t:
        delivery: {mode: merge}
        columns: {a: {values: []}, b: {type: date, min: 01/02/2027}}
        checks:
          - {name: empty}
          - {not_null: true}
          - {row: a > 0, sql: SELECT 1, expect_eq: 1}
          - {name: twice, row: a > 0, expect_eq: 0}
          - {name: Twice, volume: {within: 5%}, where: a > 0}
  errors:
    - [table_registry.yml, 2, invalid-contract, needs a primary_key]
    - [table_registry.yml, 3, invalid-value, allows no value]
    - [table_registry.yml, 3, invalid-value, day first or month first]
    - [table_registry.yml, 5, empty-check, has no rule]
    - [table_registry.yml, 6, invalid-check, needs a column]
    - [table_registry.yml, 7, invalid-check, both row and sql]
    - [table_registry.yml, 8, invalid-check, no sql]
    - [table_registry.yml, 9, invalid-check, only for row rules]
    - [table_registry.yml, 9, duplicate-check, Twice]

a_monitor_and_a_diff:
  files:
    table_registry.yml: |
      t:
        primary_key: [id]
        columns: {id: {type: bigint}, name: {type: string}}
        monitor: {by: day, columns: [nmae]}
        diff:
          ignore: [id]
          absolute: {name: 1}
          relative: {other: -1}
  errors:
    - [table_registry.yml, 4, invalid-contract, "Did you mean name?"]
    - [table_registry.yml, 6, invalid-contract, cannot be ignored]
    - [table_registry.yml, 7, invalid-contract, a tolerance is for numbers]
    - [table_registry.yml, 8, invalid-contract, must be positive]

a_monitor_with_unknown_words:
  files:
    table_registry.yml: |
      t:
        monitor:
          metrics: [rows, means]
          skip_days: [12-25, 25-12, 2026-12-24]
  errors:
    - [table_registry.yml, 3, invalid-value, "Did you mean mean?"]
    - [table_registry.yml, 4, invalid-value, Write the month first]

values_that_are_ambiguous_or_wrong:
  files:
    table_registry.yml: |
      t:
        min_rows: 1,000
        max_rows: 1.000
        max_quarantine: 0.02
        timezone: Europe/Olso
        primary_key: {a: b}
        columns:
          a: {references: customers}
          b: bigint
      ../t: {}
      Files/../secret: {}
  errors:
    - [table_registry.yml, 2, invalid-value, without thousands separators]
    - [table_registry.yml, 3, invalid-value, could mean 1 or 1000]
    - [table_registry.yml, 4, invalid-value, write 2%]
    - [table_registry.yml, 5, invalid-value, "Did you mean Europe/Oslo?"]
    - [table_registry.yml, 6, invalid-value, should hold a list]
    - [table_registry.yml, 8, invalid-value, a table and its column]
    - [table_registry.yml, 9, invalid-value, should hold keys]
    - [table_registry.yml, 10, invalid-value, not a table name]
    - [table_registry.yml, 11, invalid-value, not a folder inside]

an_invalid_check_does_not_shift_the_lines_of_the_next:
  files:
    table_registry.yml: |
      t:
        checks:
          - just text
          - {name: empty}
  errors:
    - [table_registry.yml, 3, invalid-value, should hold keys]
    - [table_registry.yml, 4, empty-check, has no rule]

files_that_disagree:
  files:
    table_registry/a.yml: "tables: {silver.a: {}, silver.b: {}, silver.c: {}}"
    table_registry/more/b.yaml: "silver.a: {}"
    subset_scope.yml: |
      subset:
        enabled: true
        tables:
          - silver.a
          - silver.b
          - silver.c
          - silvr.a
    table_lineage.yml: |
      lineage:
        silver.a: {downstream: [silver.b]}
        silver.b: {downstream: [silver.a, gold.x]}
        silvr.a:
    lakegate.yml: "environments: {dev: {evidence: {workspace: w}}}"
    exceptions.yml: "exceptions: [{tables: [silver.a], checks: [row_count]}]"
  errors:
    - [exceptions.yml, 1, missing-key, approved_by]
    - [lakegate.yml, 1, invalid-location, a workspace and a lakehouse]
    - [subset_scope.yml, 7, missing-contract, "Did you mean silver.a?"]
    - [table_lineage.yml, 2, lineage-cycle, silver.a -> silver.b -> silver.a]
    - [table_lineage.yml, 3, missing-contract, gold.x is downstream]
    - [table_registry/a.yml, 1, missing-lineage, silver.c]
    - [table_registry/more/b.yaml, 1, duplicate-key, table_registry/a.yml]

broken_yaml_hides_only_its_own_file:
  files:
    table_registry.yml: "t:\n\tmin_rows: 1"
    table_lineage.yml: "lineage: {t: {downsteam: []}}"
    subset_scope.yml: "subset: {enabled: true, tables: [t]}"
  errors:
    - [table_lineage.yml, 1, unknown-key, "Did you mean downstream?"]
    - [table_registry.yml, 2, invalid-yaml, not tabs]

a_misspelt_section:
  files:
    table_registry.yml: "tabels: {silver.a: {}}"
  errors:
    - [table_registry.yml, 1, unknown-key, "Did you mean tables?"]

renames_that_match_two_columns:
  files:
    table_registry.yml: |
      t:
        columns:
          full_name: {renamed_from: name}
          nick_name: {renamed_from: Name}
          city: {}
          town: {renamed_from: city}
          same: {renamed_from: SAME}
  errors:
    - [table_registry.yml, 4, invalid-rename, both full_name and nick_name are renamed from Name]
    - [table_registry.yml, 6, invalid-rename, which the contract still has]
    - [table_registry.yml, 7, invalid-rename, which the contract still has]

rules_about_other_tables_and_batches:
  files:
    table_registry.yml: |
      t:
        columns: {a: {references: {columns: [a], to: p}}}
        checks:
          - {name: a, references: {columns: [a, b], to: p, to_columns: [a]}}
          - {name: b, references: {columns: [a, A], to: p}}
          - {name: c, references: {columns: [], to: p}}
          - {name: d, row: a > 0, references: {columns: [a, b]}}
          - {name: e, reconciles: {with: p, measure: amount}}
          - {name: f, reconciles: {with: p, with_where: "reflect('a', 'b') = 1"}}
          - {name: g, reconciles: {with: p, within: -1}}
          - {name: h, reconciles: {with: p}, tolerance: 1}
          - {name: i, row: "a IN (SELECT a FROM {batch})"}
          - {name: j, reconciles: {with: p, measure: ""}}
          - {name: fine, where: a > 0, reconciles: {with: p, measure: "sum(a) / 100", within: 0.5}}
          - {name: also_fine, sql: "SELECT COUNT(*) FROM {batch} b JOIN {table} t USING (a)", expect_eq: 0}
  errors:
    - [table_registry.yml, 2, invalid-value, should hold a single value]
    - [table_registry.yml, 4, invalid-check, one of to_columns for each of a and b]
    - [table_registry.yml, 5, invalid-check, names a column twice]
    - [table_registry.yml, 6, invalid-check, with no columns]
    - [table_registry.yml, 7, missing-key, references needs to]
    - [table_registry.yml, 8, invalid-sql, must be an aggregate]
    - [table_registry.yml, 9, invalid-sql, cannot run its with_where]
    - [table_registry.yml, 10, invalid-value, is negative]
    - [table_registry.yml, 11, invalid-check, tolerance is only for row rules]
    - [table_registry.yml, 12, invalid-sql, "can name {batch}"]
    - [table_registry.yml, 13, invalid-sql, cannot run its measure]

delivery_that_cannot_work:
  files:
    table_registry.yml: |
      a: {delivery: {mode: scd2, sequence_by: at}}
      b: {primary_key: k, delivery: {mode: scd2}}
      c: {primary_key: k, delivery: {mode: merge, control_columns: op, delete_when: opp = 'D'}}
      d: {primary_key: k, delivery: {mode: merge, delete_when: k IN (SELECT k FROM a)}}
      e: {primary_key: k, delivery: {mode: append, delete_when: k < 0}}
      f: {primary_key: k, delivery: {mode: merge, sequence_by: at, control_columns: AT}}
      g: {primary_key: [k, valid_from], delivery: {mode: scd2, sequence_by: at}}
      h: {primary_key: k, delivery: {mode: merge, history: {valid_to: until}}}
      i: {primary_key: k, delivery: {mode: scd2, sequence_by: at, history: {valid_to: at}}}
      j: {primary_key: k, delivery: {mode: scd2, sequence_by: at, control_columns: m, delete_when: m.op = 'D'}}
  errors:
    - [table_registry.yml, 1, invalid-contract, scd2 needs a primary_key]
    - [table_registry.yml, 2, invalid-contract, scd2 needs one column in sequence_by]
    - [table_registry.yml, 3, invalid-contract, "names opp, which is not in the contract. Did you mean op?"]
    - [table_registry.yml, 4, invalid-contract, only the batch's own columns]
    - [table_registry.yml, 5, invalid-contract, only merge and scd2 delete rows]
    - [table_registry.yml, 6, invalid-contract, sequence_by must be stored]
    - [table_registry.yml, 7, invalid-contract, leave valid_from out of it]
    - [table_registry.yml, 8, invalid-contract, only scd2 has history columns]
    - [table_registry.yml, 9, invalid-contract, scd2 writes at itself]
