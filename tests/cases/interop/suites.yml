# Each case is the `expectations` of a suite for the table t. It `gives` t's contract, and `lists` what is not enforced.

- name: the rules of a column
  expectations:
    - {type: expect_column_values_to_not_be_null, kwargs: {column: a, result_format: COMPLETE}, id: 1, meta: {}}
    - {type: expect_column_values_to_be_unique, kwargs: {column: a}, severity: critical}
    - {type: expect_column_values_to_be_between, kwargs: {column: a, min_value: 0, max_value: null}}
    - {type: expect_column_values_to_be_of_type, kwargs: {column: a, type_: LongType}}
    - {type: expect_column_values_to_be_in_set, kwargs: {column: b, value_set: [x, '01']}}
    - {type: expect_column_values_to_match_regex, kwargs: {column: b, regex: '^\w'}}
    - {type: expect_column_value_lengths_to_be_between, kwargs: {column: b, min_value: 1.0, max_value: 5.0, strict_max: true}}
  gives:
    columns:
      a: {type: bigint, not_null: true, unique: true, min: 0}
      b: {values: [x, '01'], pattern: '^[\p{L}\p{N}_]', min_length: 1, max_length: 4}
- name: the terms of a table, in 0.18
  expectations:
    - {expectation_type: expect_table_row_count_to_be_between, kwargs: {min_value: 1, max_value: 9, strict_min: true}}
    - {expectation_type: expect_table_columns_to_match_set, kwargs: {column_set: [a, b]}}
    - {expectation_type: expect_column_to_exist, kwargs: {column: a}}
  gives: {min_rows: 2, max_rows: 9, schema: {extra_columns: forbid}, columns: {a: , b: }}
- name: a set of columns that need not be exact
  expectations: [{type: expect_table_columns_to_match_set, kwargs: {column_set: [a], exact_match: false}}]
  gives: {columns: {a: }}
- name: mostly is a share of the values that are there
  expectations:
    - {type: expect_column_values_to_not_be_null, kwargs: {column: a, mostly: 0.9}}
    - {type: expect_column_values_to_be_between, kwargs: {column: b, min_value: 1, mostly: 0.995}}
  gives:
    columns: {a: {not_null: true, tolerance: 10%}}
    checks: [{column: b, min: 1, where: b IS NOT NULL, tolerance: 0.5%}]
- name: a strict bound
  expectations: [{type: expect_column_values_to_be_between, kwargs: {column: unit price, min_value: 0, max_value: 9, strict_min: true}}]
  gives: {checks: [{column: unit price, row: '`unit price` > 0 AND `unit price` <= 9'}]}
- name: quotes around numbers, spaces around names, and dates in other spellings
  expectations:
    - {type: expect_column_values_to_not_be_null, kwargs: {column: ' a ', mostly: '0.9'}}
    - {type: expect_column_values_to_be_between, kwargs: {column: 'b ', min_value: '0.5', strict_min: 'True'}}
    - {type: expect_column_values_to_be_between, kwargs: {column: c, min_value: 31/01/2026, strict_min: true}}
    - {type: expect_column_values_to_be_between, kwargs: {column: d, min_value: 31 Jan 2026, strict_min: 'false'}}
    - {type: expect_column_values_to_be_between, kwargs: {column: e, min_value: 01/02/2026}}
    - {type: expect_column_values_to_be_unique, kwargs: {column: f, mostly: 95}}
  gives:
    columns: {a: {not_null: true, tolerance: 10%}, d: {min: 2026-01-31}}
    checks: [{column: b, row: b > 0.5}, {column: c, row: c > '2026-01-31'}]
  lists: [a date that has one meaning, from 0 to 1]
- name: row conditions
  expectations:
    - {type: expect_column_values_to_not_be_null, kwargs: {column: a, row_condition: 'col("c") == "US"', condition_parser: great_expectations__experimental__}}
    - {type: expect_column_values_to_be_unique, kwargs: {column: a, row_condition: c > 1, condition_parser: spark}}
    - type: expect_column_mean_to_be_between
      kwargs: {column: a, min_value: 1, row_condition: {type: nullity, column: {name: c}, is_null: true}}
  gives:
    checks:
      - {column: a, not_null: true, where: c = 'US'}
      - {column: a, unique: true, where: c > 1}
      - {expectation: expect_column_mean_to_be_between, kwargs: {column: a, min_value: 1, row_condition: c IS NULL, condition_parser: spark}}
- name: a warning
  expectations: [{type: expect_table_row_count_to_equal, kwargs: {value: 5}, severity: warning}]
  gives: {checks: [{expectation: expect_table_row_count_to_equal, kwargs: {value: 5}, on_fail: warn}]}
- name: a compound key is ours only where no null can be in it
  expectations:
    - {type: expect_compound_columns_to_be_unique, kwargs: {column_list: [a, b]}}
    - {type: expect_compound_columns_to_be_unique, kwargs: {column_list: [a, c]}}
    - {type: expect_column_values_to_not_be_null, kwargs: {column: a}}
    - {type: expect_column_values_to_not_be_null, kwargs: {column: b}}
  gives:
    columns: {a: {not_null: true}, b: {not_null: true}}
    checks: [{unique: [a, b]}, {expectation: expect_compound_columns_to_be_unique, kwargs: {column_list: [a, c]}}]
- name: a second bound does not replace the first
  expectations:
    - {type: expect_column_values_to_be_between, kwargs: {column: a, min_value: 5}}
    - {type: expect_column_values_to_be_between, kwargs: {column: a, min_value: 1}}
  gives: {columns: {a: {min: 5}}, checks: [{name: 'min:a_2', column: a, min: 1}]}
- name: a query
  expectations: [{type: unexpected_rows_expectation, kwargs: {unexpected_rows_query: 'SELECT * FROM {batch} WHERE a < 0;'}}]
  gives: {checks: [{sql: "SELECT COUNT(*) FROM (\nSELECT * FROM {table} WHERE a < 0\n)", expect_eq: 0}]}
- name: what cannot be enforced
  expectations:
    - {type: expect_column_values_to_be_uniqe, kwargs: {column: a}}
    - {type: expect_column_max_to_be_between, kwargs: {column: a, max_value: {$PARAMETER: most}}}
    - {type: expect_column_values_to_be_of_type, kwargs: {column: a, type_: int64}}
    - {type: expect_column_values_to_be_null, kwargs: {column: a, row_condition: c == 1, condition_parser: pandas}}
    - {type: expect_column_values_to_be_in_set, kwargs: {column: a}}
    - {type: expect_column_values_to_be_between, kwargs: {column: a, min_value: 1, allow_cross_type_comparisons: true}}
    - {type: unexpected_rows_expectation, kwargs: {unexpected_rows_query: 'DROP TABLE {batch}'}}
  gives:
  lists: [Did you mean, $PARAMETER, no Spark type, for pandas, has no value_set, no argument allow_cross, unexpected_rows_expectation is not enforced]
