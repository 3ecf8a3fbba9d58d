# Each case is part of an ODCS document: one `property` called a, one `object` called t, or the `document`.
# It `gives` the contract of t, or for a document the registry's tables, and `lists` what is not enforced.

# Types
- {name: a Spark type, property: {physicalType: 'DECIMAL(8, 2)', logicalType: number}, gives: {columns: {a: {type: 'decimal(8,2)'}}}}
- {name: another database's type, property: {physicalType: 'datetime2(6)'}, gives: {columns: {a: {type: timestamp}}}}
- {name: a length in the type, property: {physicalType: 'NVARCHAR(18)'}, gives: {columns: {a: {type: string, max_length: 18}}}}
- name: the tighter of two lengths
  property: {physicalType: 'varchar(5)', logicalTypeOptions: {maxLength: 9}}
  gives: {columns: {a: {type: string, max_length: 5}}}
- {name: a logical type with a format, property: {logicalType: integer, logicalTypeOptions: {format: i64}}, gives: {columns: {a: {type: bigint}}}}
- {name: a logical type of several Spark types, property: {logicalType: integer}, gives: {columns: {a: }}, lists: [integer is not exactly one Spark type]}
- {name: a decimal of no size, property: {physicalType: numeric}, gives: {columns: {a: }}, lists: [numeric is not exactly one Spark type]}
- name: types that disagree
  property: {logicalType: integer, physicalType: string}
  gives: {columns: {a: {type: string}}}
  lists: [logicalType integer is not enforced]
- name: a timestamp in 3.0
  property: {logicalType: date, logicalTypeOptions: {format: 'yyyy-MM-dd HH:mm:ss'}}
  gives: {columns: {a: {type: timestamp}}}
- name: a map in 3.2
  property: {logicalType: map, map: {key: {logicalType: string}, value: {physicalType: int}}, logicalTypeOptions: {maxProperties: 3}}
  gives: {columns: {a: {type: 'map<string,int>', max_length: 3}}}
- name: a vector in 3.2
  property: {logicalType: vector, physicalType: array<float>, logicalTypeOptions: {dimensions: 3}}
  gives: {columns: {a: {type: array<float>, min_length: 3, max_length: 3}}}
- name: rules inside a struct
  property: {logicalType: object, properties: [{name: b, physicalType: int, required: true, logicalTypeOptions: {minimum: 1}}]}
  gives:
    columns: {a: {type: 'struct<b:int>'}, a.b: {min: 1}}
    checks: [{column: a.b, not_null: true, where: a IS NOT NULL}]
- name: rules inside an array
  property: {logicalType: array, items: {logicalType: string, required: true}}
  gives: {columns: {a: {type: array<string>}}}
  lists: [required is not enforced]

# Options
- name: exclusive bounds in 3.0
  property: {logicalTypeOptions: {minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false}}
  gives: {columns: {a: {max: 9}}, checks: [{name: 'exclusiveMinimum:a', row: a > 0}]}
- name: exclusive bounds in 3.1
  property: {logicalTypeOptions: {minimum: 0, exclusiveMaximum: 1}}
  gives: {columns: {a: {min: 0}}, checks: [{name: 'exclusiveMaximum:a', row: a < 1}]}
- name: bounds that no value meets
  property: {logicalTypeOptions: {minimum: 5, maximum: 1}}
  gives: {columns: {a: {min: 5}}}
  lists: [maximum is not enforced]
- name: a multiple
  property: {physicalType: int, logicalTypeOptions: {multipleOf: 5}}
  gives: {columns: {a: {type: int}}, checks: [{name: 'multipleOf:a', column: a, row: a % 5 = 0}]}
- name: a format of text
  property: {logicalType: string, logicalTypeOptions: {format: email}}
  gives: {columns: {a: {type: string}}}
  lists: [format email is not enforced]
- {name: an enum in 3.2, property: {enum: [{value: NO, label: Norway}, {value: 01}, SE]}, gives: {columns: {a: {values: ['NO', '01', SE]}}}}
- {name: keys in any case, property: {REQUIRED: True, Unique: yes, isNew: False}, gives: {columns: {a: {not_null: true, unique: true}}}}
- {name: a flag that is none, property: {required: maybe}, gives: {columns: {a: }}, lists: [neither true nor false]}
- {name: a key of no version, property: {maxAge: 3}, gives: {columns: {a: }}, lists: [maxAge is not enforced]}
- {name: deprecated in 3.2, property: {deprecated: true}, gives: {columns: {a: }}, lists: [it needs a date]}

# Quality
- {name: no nulls, property: {quality: [{metric: nullValues, mustBe: 0}]}, gives: {columns: {a: {not_null: true}}}}
- {name: fewer than, property: {quality: [{metric: nullValues, mustBeLessThan: 10}]}, gives: {columns: {a: {not_null: true, tolerance: 9}}}}
- name: a share
  property: {quality: [{metric: duplicateValues, mustBeGreaterOrEqualTo: 0, mustBeLessOrEqualTo: 1.5, unit: percent}]}
  gives: {columns: {a: {unique: true, tolerance: 1.5%}}}
- name: less than a share
  property: {quality: [{metric: nullValues, mustBeLessThan: 1, unit: percent}]}
  gives: {columns: {a: {not_null: true, tolerance: 0.999999999999%}}}
- name: a tolerance does not spread to the other rules of its column
  property: {required: true, quality: [{metric: duplicateValues, mustBeLessOrEqualTo: 2}]}
  gives: {columns: {a: {not_null: true}}, checks: [{column: a, unique: true, tolerance: 2}]}
- name: a tolerance does not loosen the key
  property: {primaryKey: true, quality: [{metric: nullValues, mustBeLessOrEqualTo: 2}]}
  gives: {primary_key: [a], columns: {a: }, checks: [{name: 'not_null:a_2', column: a, not_null: true, tolerance: 2}]}
- name: a warning
  property: {quality: [{metric: invalidValues, arguments: {pattern: '^\d+$'}, mustBe: 0, severity: Warning, name: digits}]}
  gives: {columns: {a: }, checks: [{name: digits, column: a, pattern: '^\d+\z', on_fail: warn}]}
- {name: a rule in 3.0, property: {quality: [{rule: validValues, validValues: [x, 1.10]}]}, gives: {columns: {a: {values: [x, '1.10']}}}}
- name: missing values
  property: {quality: [{metric: missingValues, arguments: {missingValues: [null, '', n/a]}, mustBe: 0}]}
  gives:
    columns: {a: }
    checks: [{name: 'missingValues:a', row: "a IS NOT NULL AND CAST(a AS STRING) NOT IN ('', 'n/a')"}]
- name: a lower bound on the bad rows
  property: {quality: [{metric: nullValues, mustBeGreaterThan: 3}]}
  gives: {columns: {a: }, checks: [{sql: 'SELECT COUNT(*) FROM {table} WHERE NOT (a IS NOT NULL)', expect_gt: 3}]}
- name: placeholders
  property: {quality: [{type: sql, query: 'SELECT MAX({property}) FROM ${object};', mustBeBetween: [1, 5]}]}
  gives: {columns: {a: }, checks: [{sql: 'SELECT MAX(a) FROM {table}', expect_gt: 1, expect_lt: 5}]}
- name: an expectation
  property: {quality: [{type: custom, engine: greatExpectations, implementation: "type: expect_column_values_to_be_between\nkwargs: {minValue: 1}"}]}
  gives: {columns: {a: {min: 1}}}
- {name: row counts, object: {quality: [{metric: rowCount, mustBeGreaterThan: 9}, {rule: rowCount, mustBeBetween: [5, 20]}]}, gives: {min_rows: 10, max_rows: 19}}
- name: a row count that only warns
  object: {quality: [{metric: rowCount, mustBe: 5, severity: info}]}
  gives: {checks: [{sql: 'SELECT COUNT(*) FROM {table}', expect_eq: 5, on_fail: warn}]}
- name: a repeated combination
  object: {quality: [{metric: duplicateValues, arguments: {properties: [a, b]}, mustBe: 0}]}
  gives: {checks: [{unique: [a, b]}]}
- name: one name twice
  object: {quality: [{name: n, query: SELECT 1, mustBe: 1}, {name: N, query: SELECT 2, mustNotBe: 1}]}
  gives: {checks: [{name: n, sql: SELECT 1, expect_eq: 1}, {name: N_2, sql: SELECT 2, expect_ne: 1}]}
- name: rules that cannot be enforced
  object:
    quality:
      - {type: text, description: Looks right.}
      - {type: custom, engine: soda, implementation: x}
      - {type: sql, query: 'DELETE FROM {object}', mustBe: 0}
      - {type: sql, query: SELECT 1}
      - {metric: skew, mustBe: 0}
      - {metric: nullValues, mustBe: 0}
  gives:
  lists: [it is prose, written for soda, query cannot be run, no operator, not one of the standard's metrics, names no property]

# Keys and relationships
- name: one key of several columns
  object: {properties: [{name: a, primaryKey: true, primaryKeyPosition: 2}, {name: b, physicalName: c, primaryKey: true, primaryKeyPosition: 1}]}
  gives: {primary_key: [c, a], columns: {a: , c: }}
- name: a key that counts from zero
  object: {properties: [{name: a, primaryKey: true, primaryKeyPosition: 1}, {name: b, primaryKey: true, primaryKeyPosition: 0}]}
  gives: {primary_key: [b, a], columns: {a: , b: }}
- name: references by name and by id
  document:
    schema:
      - {name: t, properties: [{name: a, relationships: [{to: p.key}]}, {name: b, relationships: [{to: schema/o1/properties/p1}]}]}
      - {id: o1, name: p, physicalName: silver.parents, properties: [{id: p1, name: key, physicalName: k}]}
  gives: {t: {columns: {a: {references: silver.parents.k}, b: {references: silver.parents.k}}}, silver.parents: {columns: {k: }}}
- name: a reference to another file
  property: {relationships: [{to: 'https://example.com/p.yaml#/schema/p/properties/k'}]}
  gives: {columns: {a: }}
  lists: [never fetched]
- {name: one column twice, object: {properties: [{name: a}, {name: A, required: true}]}, gives: {columns: {a: }}, lists: [same name]}

# The document
- {name: a team in 3.0, document: {team: [{username: gone, role: Owner, dateOut: 2020-01-01}, {username: sales, role: Data Owner}], schema: [{name: t}]}, gives: {t: {owner: sales}}}
- {name: a team with no owner, document: {team: {name: sales}, version: 1.10, description: {purpose: Why.}, schema: [{name: t}]}, gives: {t: {owner: sales, version: '1.10', description: Why.}}}
- {name: a version that is none, document: {version: draft, schema: [{name: t}]}, gives: {t: }, lists: [version is not enforced]}
- name: freshness
  document:
    schema: [{name: t, properties: [{name: a}], quality: [{metric: rowCount, mustBeGreaterOrEqualTo: 5}]}]
    slaProperties: [{property: Latency, value: 2, unit: d, element: t.a}]
  gives: {t: {freshness_column: a, freshness_hours: 48, min_rows: 5, row_count_mode: total, columns: {a: }}}
- name: freshness in 3.0, and a due time
  document:
    schema: [{name: t, properties: [{name: a}]}]
    slaDefaultElement: t.a
    slaProperties: [{property: ly, value: PT90M}, {property: timeOfAvailability, value: 9:30}]
  gives: {t: {freshness_column: a, freshness_hours: 1.5, delivery: {due: '09:30'}, columns: {a: }}}
- name: service levels that cannot be enforced
  document:
    schema: [{name: t, properties: [{name: a}]}]
    slaProperties:
      - {property: latency, value: 4, element: t.a}
      - {property: latency, value: 4, unit: h}
      - {property: retention, value: 3, unit: y}
  gives: {t: {columns: {a: }}}
  lists: [with a unit, no element, no check for it]
- name: variables in 3.2 are not expanded
  document: {schema: [{name: t, physicalName: '${SCHEMA}.t', properties: [{name: a, enum: ['${HOME}']}]}]}
  gives: {'${schema}.t': {columns: {a: {values: ['${HOME}']}}}}
  lists: ['Replace ${HOME} and ${schema} by hand']
- {name: a name that no table can have, document: {schema: [{name: 'Sales: EU'}]}, gives: {sales_eu: }, lists: [name is not kept]}
- {name: empty sections, document: {schema: [{name: t, properties: , quality: []}], team: , slaProperties: }, gives: {t: }}
