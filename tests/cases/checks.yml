# Each case is a Delta table and its contract. All are checked in one run, at 2026-03-09 03:00 UTC, a Monday.
#
#   columns, rows   the table: column names, and what follows VALUES. `empty: true` keeps only the schema
#   contract        YAML, as a person would write it
#   expect          by check: a count of bad rows (0 passes, more fails), a status, or a mapping of fields;
#                   `says` is part of the message
#   quarantine      `columns` to read from the table's quarantine, and the `rows` found there

null_in_a_value_rule:
  columns: s
  rows: ('a'), (NULL), ('z')
  contract: |
    columns: {s: {values: [a], not_null: true}}
  expect: {"values:s": 1, "not_null:s": 1}
  quarantine: {columns: "s, _lakegate_reasons", rows: [[z, ["values:s"]], [null, ["not_null:s"]]]}

null_in_the_allowed_list:
  columns: n, flag, day
  rows: (1, true, DATE'2026-01-01'), (7, false, DATE'2026-01-02')
  contract: |
    columns:
      n: {values: [1, null, 7.5, 99999999999]}
      flag: {values: [yes]}
      day: {values: [2026-01-01], min: 2 Jan 2026}
  expect: {"values:n": 1, "values:flag": 1, "values:day": 1, "min:day": 1}

parent:
  columns: id, big
  rows: (1, 9007199254740992), (1, 5), (NULL, 5)
  contract: "{}"
  expect: {contract: skipped}

null_and_repeated_parent_keys:
  columns: id, text
  rows: (1, '9007199254740993'), (9, '5'), (NULL, 'x')
  contract: |
    columns: {id: {references: cases.parent.id}}
    checks:
      - {name: as_text, column: text, references: cases.parent.big, on_fail: warn}
      - {name: no_table, column: id, references: cases.parnet.id}
      - {name: no_column, column: id, references: cases.parent.idd}
      - {name: subquery, row: "id IN (SELECT id FROM cases.parent WHERE id IS NOT NULL)", where: id > 0}
      - name: joined
        sql: SELECT count(*) FROM {table} t JOIN Cases.Parent ON t.id = cases.parent.id
        expect_eq: 2
  expect:
    "references:id": {status: failed, bad_rows: 1, rows_looked_at: 3}
    as_text: {status: warned, bad_rows: 2}
    no_table: {status: error, says: "Did you mean parent?"}
    no_column: {status: error, says: cases.parent has no column idd}
    subquery: {status: failed, bad_rows: 1, rows_looked_at: 2}
    joined: passed
  quarantine: {columns: "id, _lakegate_reasons", rows: [[9, ["references:id", subquery]]]}

nan:
  columns: x, f
  rows: (1.0D, 0.1F), (double('NaN'), 0.1F), (-1.0D, 0.2F)
  contract: |
    columns: {x: {min: 0, max: 5}, f: {max: 0.1}}
  expect: {"min:x": 2, "max:x": 1, "max:f": 1}

blank_text:
  columns: s, t, items
  rows: ('', '\t\n', array(1)), (' ', '\u00a0', NULL), (NULL, 'abc', array(1, 2)), ('a', 'é', array(1, 2, 3))
  contract: |
    columns:
      s: {not_null: true, not_blank: true, min_length: 1}
      t: {not_blank: true, max_length: 1}
      items: {min_length: 2, max_length: 2}
  expect:
    "not_null:s": 1
    "not_blank:s": 3
    "min_length:s": 1
    "not_blank:t": 2
    "max_length:t": 2
    "min_length:items": 1
    "max_length:items": 1

empty_table:
  columns: id
  rows: (1)
  empty: true
  contract: |
    min_rows: 1
    primary_key: id
    checks: [{column: id, min: 0, tolerance: 1%}]
  expect: {row_count: failed, "min:id": 0, "unique:id": 0, "not_null:id": 0}

filtered_rule:
  columns: country, zip
  rows: ('US', CAST(NULL AS STRING)), ('FR', NULL)
  contract: |
    checks:
      - {name: us_has_zip, column: zip, not_null: true, where: "country = 'US' -- only there"}
      - {name: one_allowed, column: zip, not_null: true, where: "country = 'FR'", tolerance: 1}
      - {name: half_allowed, column: zip, not_null: true, tolerance: 50%, on_fail: warn}
      - {name: null_passes, row: "zip > '0'"}
  expect:
    us_has_zip: {status: failed, bad_rows: 1, rows_looked_at: 1}
    one_allowed: {status: passed, bad_rows: 1}
    half_allowed: {status: warned, bad_rows: 2}
    null_passes: 0
  quarantine: {columns: country, rows: [[US]]}

time_zone:
  columns: at, local
  rows: (TIMESTAMP'2026-03-09 00:00:00Z', TIMESTAMP_NTZ'2026-03-09 00:00:00')
  contract: |
    freshness_hours: 2
    freshness_column: at
    min_rows: 1
    columns:
      at: {min: 2026-03-09, max: 2026-03-09 00:00}
      local: {min: 2026-03-09T01:00+01:00, max: 2026-03-09}
    checks: [{name: own_sql, row: "to_date(at) = DATE'2026-03-09' AND hour(at) = 0"}]
  expect:
    freshness: {status: failed, value: 3}
    row_count: {status: passed, says: on 2026-03-09}
    "min:at": 0
    "max:at": 0
    "min:local": 0
    "max:local": 0
    own_sql: 0

time_zone_of_the_contract:
  columns: at
  rows: ('2026-03-09 10:00:00'), ('soon')
  contract: |
    timezone: asia/tokyo
    freshness_hours: 2
    freshness_column: at
    row_count_mode: business_offset
    min_rows: 1
    checks: [{column: at, min: 2026-03-09, on_fail: warn}]
  expect: {freshness: {status: passed, value: 2}, row_count: passed, "min:at": {bad_rows: 1}}

one_row_from_the_future:
  columns: day
  rows: (DATE'2026-03-06'), (DATE'2026-03-06'), (DATE'2026-03-05'), (DATE'2099-01-01')
  contract: |
    freshness_hours: 24
    freshness_column: day
    min_rows: 2
    max_rows: 2
    min_rows_date_check: -1
  expect: {freshness: {status: failed, value: 72}, row_count: {status: passed, says: 2 rows on 2026-03-06}}

days_as_numbers:
  columns: day
  rows: (20260308), (20260301), (99999999)
  contract: |
    {freshness_hours: 24, freshness_column: day, min_rows: 1}
  expect: {freshness: {status: passed, value: 24}, row_count: {status: passed, says: on 2026-03-08}}

days_as_text:
  columns: day, key
  rows: ('20260307', '7.4'), ('2026-03-01', '7.0'), (NULL, '7d')
  contract: |
    freshness_hours: 24
    freshness_column: day
    checks:
      - {name: decimal_key, column: key, references: cases.decimal_keys.exact}
      - {name: double_key, column: key, references: cases.decimal_keys.rough}
  expect: {freshness: {status: failed, value: 48}, decimal_key: 2, double_key: 2}

decimal_keys:
  columns: exact, rough
  rows: (CAST(7 AS DECIMAL(9, 0)), 7D)
  contract: |
    min_rows: 1
  expect: {row_count: passed}

no_dates:
  columns: day
  rows: (CAST(NULL AS DATE))
  contract: |
    {freshness_hours: 24, freshness_column: day, min_rows: 1}
  expect: {freshness: failed, row_count: failed}

big_integers:
  columns: n, tiny, d
  rows: (9007199254740993, 127Y, CAST('99999999999999999999.999999999999999999' AS DECIMAL(38, 18)))
  contract: |
    on_fail: warn
    columns:
      n: {max: 9007199254740992, min: -1e30}
      tiny: {max: 126.5, min: 126.5}
      d: {max: 99999999999999999999.9999999999999999989, min: 1e-50}
    checks: [{name: unreachable, column: tiny, min: 128}]
  expect:
    "max:n": {bad_rows: 1}
    "min:n": 0
    "max:tiny": {bad_rows: 1}
    "min:tiny": 0
    "max:d": {bad_rows: 1}
    "min:d": 0
    unreachable: {bad_rows: 1}

type_spelling:
  columns: a, b, c, surplus
  rows: (CAST(1 AS DECIMAL(8, 5)), CAST(1 AS DECIMAL(8, 5)), named_struct('Tags', map('k', array(1L))), 1)
  contract: |
    schema: {extra_columns: forbid, required_columns: [gone]}
    columns:
      a: {type: "DECIMAL(8, 5)"}
      b: {type: "decimal(8,2)"}
      c: {type: "STRUCT<tags: MAP<STRING, ARRAY<LONG>>>"}
  expect:
    "type:a": passed
    "type:b": {status: failed, expected: "decimal(8,2)", found: "decimal(8,5)"}
    "type:c": passed
    schema: {status: failed, says: has no gone; has surplus}

text_that_should_be_a_number:
  columns: s
  rows: ('5'), ('x-MARKER'), ('9007199254740993'), ('1d'), (NULL)
  contract: |
    columns: {s: {min: 0, max: 9007199254740992}}
    checks:
      - {name: own_cast, row: "CAST(s AS INT) > 5"}
      - {name: raises, row: "assert_true(s = '5', s) IS NULL"}
  expect: {"min:s": 2, "max:s": 3, own_cast: 1, raises: error}

dotted_name:
  columns: "`a.b`, a"
  rows: (CAST(NULL AS INT), named_struct('b', 1, 'c', CAST(NULL AS INT)))
  contract: |
    not_null_columns: [a.b, A.C]
  expect: {"not_null:a.b": 1, "not_null:A.C": 1}
  quarantine: {columns: '"a.b", a', rows: [[null, {b: 1, c: null}]]}

spaces_accents_and_case:
  columns: Unit, `Unit Price`, `Größe`
  rows: (1, CAST(NULL AS INT), 1)
  contract: |
    not_null_columns: [UNIT, Unit Price, größe]
  expect: {"not_null:UNIT": 0, "not_null:Unit Price": 1, "not_null:größe": 0}
  quarantine: {columns: '"Unit", "Unit Price", "Größe"', rows: [[1, null, 1]]}

quotes_and_backslashes:
  columns: name, code, odd
  rows: ("O'Neil", '12', concat('$', '{x}')), ("O'Neil", 'dd', 'a\\')
  contract: |
    columns:
      name: {values: ["O'Neil"]}
      code: {pattern: '^\d+$'}
      odd: {values: ['${x}', 'a\']}
    checks: [{name: "it's `odd`", column: code, pattern: '1'}]
  expect: {"values:name": 0, "pattern:code": 1, "values:odd": 0, "it's `odd`": 1}
  quarantine: {columns: "code, _lakegate_reasons", rows: [[dd, ["pattern:code", "it's `odd`"]]]}

guesses_of_yaml:
  columns: country, month
  rows: ('NO', '01'), ('SE', '02')
  contract: |
    columns: {country: {values: [NO, SE]}, month: {values: [01, 02]}}
  expect: {"values:country": 0, "values:month": 0}

one_broken_rule:
  columns: id
  rows: (1), (2)
  contract: |
    checks:
      - {name: good, row: id > 0}
      - {name: broken, row: nope > 0}
      - {name: also_good, column: id, max: 1, on_fail: warn}
      - {name: misspelt, column: idd, max: 1}
      - {name: bad_pattern, column: id, pattern: "("}
      - {name: bad_bound, column: id, min: soon}
  expect:
    good: 0
    also_good: {status: warned, bad_rows: 1}
    broken: {status: error, says: "`nope`"}
    misspelt: {status: error, says: "Did you mean id?"}
    bad_pattern: error
    bad_bound: {status: error, says: "'soon' is not a number"}

duplicates:
  columns: id, a, b, wide
  rows: >-
    (1, 'a', 'bc', -1L), (1, 'ab', 'c', 63L), (2, 'x', NULL, -9223372036854775808L),
    (NULL, 'x', NULL, -65L), (NULL, 'y', 'y', -1L)
  contract: |
    columns: {id: {unique: true}, wide: {unique: true}}
    checks:
      - {unique: [a, b]}
      - {name: filtered, unique: [id], where: "a <> 'ab'"}
      - {unique: a, on_fail: warn}
  expect: {"unique:id": 2, "unique:a,b": 0, "unique:wide": 2, filtered: 0, "unique:a": {bad_rows: 2}}
  quarantine:
    columns: a, _lakegate_reasons
    rows: [[a, ["unique:id", "unique:wide"]], [ab, ["unique:id"]], [y, ["unique:wide"]]]

sql:
  columns: id, s
  rows: (1, 'MARKER'), (-2, NULL), (-2, NULL)
  contract: |
    checks:
      - {name: no_row, sql: "SELECT 1 FROM {table} WHERE false", expect_ne: 5}
      - {name: a_null, sql: "SELECT max(id) FROM {table} WHERE false", expect_ne: 5}
      - {name: text, sql: "SELECT max(s) FROM {table}", expect_ne: 5}
      - {name: several_rows, sql: "SELECT id FROM {table} ORDER BY id DESC", expect_gt: 0}
      - {name: equal_rows, sql: "SELECT id FROM {table} WHERE id < 0", expect_lt: 0}
      - {name: limited, sql: "SELECT id FROM {table} ORDER BY id DESC LIMIT 1", expect_gt: 0}
      - {name: all_count, sql: "SELECT sum(id), 0 FROM {table};", expect_lt: 0, expect_gt: -3}
      - {name: inclusive, sql: "SELECT avg(id) / 10 FROM {table}", expect_le: -0.1, expect_ge: -0.1}
      - {name: folded, sql: "select COUNT(1) from {table} t where t.id < 0", expect_eq: 0}
      - {name: of_column, sql: "SELECT COUNT(s) FROM {table} WHERE id < 0", expect_eq: 0}
      - name: orphans
        sql: SELECT COUNT(*) FROM {table} o WHERE NOT EXISTS (SELECT 1 FROM cases.parent p WHERE p.id = o.id)
        expect_eq: 0
  expect:
    no_row: {status: error, says: no row}
    a_null: {status: error, says: "null"}
    text: {status: error, says: text}
    several_rows: {status: error, says: several rows}
    equal_rows: {status: error, says: several rows}
    limited: passed
    all_count: {status: failed, value: -3}
    inclusive: passed
    folded: 2
    of_column: 0
    orphans: 2
  quarantine: {columns: "id, _lakegate_reasons", rows: [[-2, [folded, orphans]], [-2, [folded, orphans]]]}

expectations:
  columns: Amount, s
  rows: (10, 'MARKER'), (20, 'a'), (90, 'a')
  contract: |
    checks:
      - {name: median, expectation: expect_column_median_to_be_between, kwargs: {column: amount, min_value: 21}}
      - {name: mostly, expectation: expect_column_values_to_be_in_set, kwargs: {column: s, value_set: [a], mostly: 0.6}}
      - {name: distinct, expectation: expect_column_distinct_values_to_be_in_set, kwargs: {column: s, value_set: [a]}}
      - {name: misspelt, expectation: expect_column_mean_to_be_betwen, kwargs: {column: amount}}
      - {name: bad_kwargs, expectation: expect_column_mean_to_be_between, kwargs: {column: amount, least: 1}}
      - {name: not_numbers, expectation: expect_column_mean_to_be_between, kwargs: {column: s, min_value: 1}}
  expect:
    median: {status: failed, value: 20}
    mostly: {status: passed, bad_rows: 1}
    distinct: failed
    misspelt: {status: error, says: "Did you mean expect_column_mean_to_be_between?"}
    bad_kwargs: {status: error, says: least}
    not_numbers: error

cities:
  columns: country, id, fee, share
  rows: ('NO', 1, 10.00, 0.1D), ('SE', 2, 20.50, 0.2D), ('SE', 2, 0.25, 0.3D), (NULL, 3, NULL, NULL)
  contract: |
    checks: [{name: on_batch, sql: "SELECT COUNT(*) FROM {batch}", expect_gt: 100}]
  expect: {on_batch: {status: skipped, says: applies to a batch}}

references_over_several_columns:
  columns: country, id, text_id
  rows: ('NO', 1, '1'), ('SE', 2, '2'), ('NO', 2, '2'), ('NO', 2, '1'), (NULL, 9, '9'), ('DK', NULL, 'x')
  contract: |
    checks:
      - references: {columns: [country, id], to: cases.cities}
      - {name: renamed, references: {columns: [text_id, country], to: cases.cities, to_columns: [id, country]}}
      - {name: some, where: "country = 'SE'", references: {columns: [country, id], to: cases.cities}}
      - {name: misspelt, references: {columns: [country, text_id], to: cases.cities}}
  expect:
    "references:country,id": {bad_rows: 2, says: "have (country, id) that is not in cases.cities (country, id)"}
    renamed: 2
    some: 0
    misspelt: {status: error, says: cases.cities has no column text_id}
  quarantine:
    columns: country, text_id, _lakegate_reasons
    rows: [["NO", "2", ["references:country,id", renamed]], ["NO", "1", ["references:country,id"]], [DK, x, [renamed]]]

reconciled_with_another_table:
  columns: land, amount, share, label
  rows: ('NO', 10.00, 0.3D, 'MARKER'), ('SE', 20.70, 0.2D, 'MARKER'), ('SE', 0.00, 0.1D, 'MARKER')
  contract: |
    checks:
      - reconciles: {with: cases.cities}
      - {name: at_the_margin, reconciles: {with: cases.cities, within: 25%}}
      - {name: past_the_margin, reconciles: {with: cases.cities, within: 24.9%}}
      - {name: filtered, reconciles: {with: cases.cities, with_where: country IS NOT NULL}}
      - {name: cents, reconciles: {with: cases.cities, measure: sum(amount), with_measure: sum(fee), within: 0.05}}
      - {name: fewer_cents, reconciles: {with: cases.cities, measure: sum(amount), with_measure: sum(fee), within: 0.04}}
      - {name: doubles, reconciles: {with: cases.cities, measure: sum(share)}}
      - name: both_empty
        where: land = 'DK'
        reconciles: {with: cases.cities, measure: sum(share), with_where: "country = 'DK'"}
      - {name: one_empty, where: "land = 'DK'", reconciles: {with: cases.cities, measure: sum(share)}}
      - {name: only_nulls, reconciles: {with: cases.cities, measure: sum(share), with_where: id = 3}}
      - {name: text, reconciles: {with: cases.cities, measure: max(label), with_measure: count(*)}}
      - {name: no_table, reconciles: {with: cases.citeis}}
  expect:
    "reconciles:cases.cities": {status: failed, value: 3, says: "count(*) is 3, not equal to 4"}
    at_the_margin: passed
    past_the_margin: failed
    filtered: passed
    cents: {status: passed, says: "sum(amount) is 30.70, within 0.05 of 30.75, the sum(fee) of cases.cities"}
    fewer_cents: failed
    doubles: passed
    both_empty: passed
    one_empty: failed
    only_nulls: {status: error, says: gave null}
    text: {status: error, says: gave text}
    no_table: {status: error, says: was not found}

versions:
  columns: id, sk, since, valid_to, is_current
  rows: >
    (1, 10, 1, 5, false), (1, 11, 5, 7, false), (1, 12, 9, NULL, true), (2, 20, 1, 2, false), (3, 30, NULL, NULL, NULL),
    (4, 40, 1, 9, false), (4, 41, 2, 3, false), (4, 42, 4, 5, false), (4, 43, 9, NULL, true),
    (5, 50, 1, NULL, true), (5, 51, 2, NULL, true), (6, 60, 5, 4, false), (7, 70, 1, 2, true), (8, 80, 1, NULL, false)
  contract: |
    primary_key: [id]
    schema: {extra_columns: forbid}
    delivery: {mode: scd2, sequence_by: at, control_columns: [op, at], history: {valid_from: since}}
    columns: {id: {}, sk: {}, op: {type: string, values: [U, D]}, at: {type: int}}
    checks:
      - {row: op != 'D' OR sk IS NULL}
      - {name: no_parent, column: sk, references: cases.parent.id, where: id < 3}
  expect: {schema: passed, "not_null:id": 0, "unique:id": 2, history: 8, no_parent: {bad_rows: 1, rows_looked_at: 1}}
  quarantine:
    columns: sk, _lakegate_reasons
    rows:
      - [12, [no_parent]]
      - [40, [history]]
      - [41, [history]]
      - [42, [history]]
      - [50, ["unique:id", history]]
      - [51, ["unique:id", history]]
      - [60, [history]]
      - [70, [history]]
      - [80, [history]]

references_to_a_table_with_history:
  columns: id, sk
  rows: (1, 10), (2, 20), (3, 99)
  contract: |
    columns: {id: {references: cases.versions.id}, sk: {references: cases.versions.sk}}
  expect: {"references:id": {bad_rows: 1, says: the current rows of}, "references:sk": 1}
