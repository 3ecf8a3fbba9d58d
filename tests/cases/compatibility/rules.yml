# The form is that of columns.yml.
a rule is dropped: [{columns: {a: {not_null: true}}}, {columns: {a: {}}}, [breaking rule-dropped]]
a rule is added: [{columns: {a: {}}}, {columns: {a: {min: 0}}}, [additive rule-added]]
min falls: [{columns: {a: {min: 10}}}, {columns: {a: {min: 9}}}, [breaking rule-loosened]]
min rises: [{columns: {a: {min: 9}}}, {columns: {a: {min: 10}}}, [additive rule-tightened]]
max rises by one past a double's digits:
  - {columns: {a: {max: 9007199254740992}}}
  - {columns: {a: {max: 9007199254740993}}}
  - [breaking rule-loosened]
a bound spelt differently: [{columns: {a: {max: 1000}}}, {columns: {a: {max: 1000.0}}}, [cosmetic reworded]]
an earlier date: [{columns: {a: {min: 2024-02-01}}}, {columns: {a: {min: 9 Jan 2024}}}, [breaking rule-loosened]]
a number becomes a date: [{columns: {a: {min: 1}}}, {columns: {a: {min: 2024-01-09}}}, [warns rule-rewritten]]
a shorter max_length: [{columns: {a: {max_length: 9}}}, {columns: {a: {max_length: 5}}}, [additive rule-tightened]]
a new value: [{columns: {a: {values: [x]}}}, {columns: {a: {values: [x, y]}}}, [breaking rule-loosened]]
fewer values: [{columns: {a: {values: [x, y]}}}, {columns: {a: {values: [x]}}}, [additive rule-tightened]]
values in another order: [{columns: {a: {values: [x, y]}}}, {columns: {a: {values: [y, x]}}}, [cosmetic reworded]]
01 is 1 in a number:
  - {columns: {a: {type: int, values: ["01"]}}}
  - {columns: {a: {type: int, values: [1]}}}
  - [cosmetic reworded]
01 is not 1 in text:
  - {columns: {a: {type: string, values: ["01"]}}}
  - {columns: {a: {type: string, values: [1]}}}
  - [breaking rule-loosened]
not_null becomes not_blank: [{columns: {a: {not_null: true}}}, {columns: {a: {not_blank: true}}}, [additive rule-tightened]]
not_blank becomes not_null: [{columns: {a: {not_blank: true}}}, {columns: {a: {not_null: true}}}, [breaking rule-loosened]]
not_null goes, and not_blank still says it:
  - {columns: {a: {not_null: true, not_blank: true}}}
  - {columns: {a: {not_blank: true}}}
  - [cosmetic reworded]
another pattern: [{columns: {a: {pattern: x}}}, {columns: {a: {pattern: y}}}, [warns rule-rewritten]]
another parent: [{columns: {a: {references: s.p.a}}}, {columns: {a: {references: s.q.a}}}, [breaking rule-loosened]]
unique over more columns: [{checks: [{unique: [a]}]}, {checks: [{unique: [a, b]}]}, [breaking rule-loosened]]
unique over fewer columns: [{checks: [{unique: [a, b]}]}, {checks: [{unique: [b]}]}, [additive rule-tightened]]
a rule moves into a named check:
  - {columns: {a: {min: 0}}}
  - {columns: {a: {}}, checks: [{name: positive, column: a, min: 0}]}
  - [cosmetic rule-renamed]
a named check loses one of its demands:
  - {checks: [{name: c, column: a, min: 0, max: 9}]}
  - {checks: [{name: c, column: a, min: 0}]}
  - [breaking rule-dropped]
a rule gains a where:
  - {checks: [{name: c, column: a, not_null: true}]}
  - {checks: [{name: c, column: a, not_null: true, where: b = 1}]}
  - [breaking rule-loosened]
a rule loses its where:
  - {checks: [{name: c, column: a, not_null: true, where: b = 1}]}
  - {checks: [{name: c, column: a, not_null: true}]}
  - [additive rule-tightened]
a where is rewritten:
  - {checks: [{name: c, column: a, not_null: true, where: b = 1}]}
  - {checks: [{name: c, column: a, not_null: true, where: b = 2}]}
  - [warns rule-rewritten]
one of two filtered rules goes:
  - {checks: [{name: c, column: a, not_null: true, where: b = 1}, {name: d, column: a, not_null: true, where: b = 2}]}
  - {checks: [{name: c, column: a, not_null: true, where: b = 1}]}
  - [breaking rule-dropped]
a comparison in SQL is flipped:
  - {checks: [{name: c, sql: "SELECT COUNT(1) FROM {table} WHERE a < 0", expect_eq: 0}]}
  - {checks: [{name: c, sql: "SELECT COUNT(1) FROM {table} WHERE a > 0", expect_eq: 0}]}
  - [warns rule-rewritten]
SQL is laid out anew:
  - {checks: [{name: c, sql: "SELECT COUNT(1) FROM {table} WHERE a < 0", expect_eq: 0}]}
  - {checks: [{name: c, sql: "select count(1) -- bad rows\nfrom {table} where `A`<0;", expect_eq: 0}]}
  - [cosmetic reworded]
a literal in SQL changes its letter case: [{checks: [{row: a = 'x'}]}, {checks: [{row: a = 'X'}]}, [warns rule-rewritten]]
an expectation is flipped:
  - {checks: [{name: c, sql: SELECT 1, expect_lt: 5}]}
  - {checks: [{name: c, sql: SELECT 1, expect_gt: 5}]}
  - [breaking rule-loosened]
an expectation takes in its bound:
  - {checks: [{name: c, sql: SELECT 1, expect_lt: 5}]}
  - {checks: [{name: c, sql: SELECT 1, expect_le: 5}]}
  - [breaking rule-loosened]
an expectation narrows:
  - {checks: [{name: c, sql: SELECT 1, expect_lt: 5}]}
  - {checks: [{name: c, sql: SELECT 1, expect_eq: 0}]}
  - [additive rule-tightened]
unnamed queries swap places:
  - {checks: [{sql: SELECT 1, expect_eq: 1}, {sql: SELECT 2, expect_eq: 2}]}
  - {checks: [{sql: SELECT 2, expect_eq: 2}, {sql: SELECT 1, expect_eq: 1}]}
  - [cosmetic reworded]
the first of two unnamed queries goes:
  - {checks: [{sql: SELECT 1, expect_eq: 1}, {sql: SELECT 2, expect_eq: 2}]}
  - {checks: [{sql: SELECT 2, expect_eq: 2}]}
  - [breaking rule-dropped]
one named condition gives way to another:
  - {checks: [{name: c, row: a > 0}]}
  - {checks: [{name: d, row: b > 0}]}
  - [breaking rule-dropped, additive rule-added]
other arguments for Great Expectations:
  - {checks: [{expectation: expect_column_median_to_be_between, kwargs: {column: a, max_value: 9}}]}
  - {checks: [{expectation: expect_column_median_to_be_between, kwargs: {column: a, max_value: 99}}]}
  - [warns rule-rewritten]
a reference in either form:
  - {columns: {a: {references: p.id}}}
  - {columns: {a: {}}, checks: [{references: {columns: [a], to: p, to_columns: [id]}}]}
  - [cosmetic reworded]
a foreign key in another order:
  - {checks: [{references: {columns: [a, b], to: p}}]}
  - {checks: [{references: {columns: [b, a], to: p}}]}
  - [cosmetic reworded]
a foreign key is crossed:
  - {checks: [{references: {columns: [a, b], to: p}}]}
  - {checks: [{references: {columns: [a, b], to: p, to_columns: [b, a]}}]}
  - [breaking rule-loosened]
a reconciliation is dropped: [{checks: [{reconciles: {with: p}}]}, {}, [breaking rule-dropped]]
a reconciliation gets a wider margin:
  - {checks: [{reconciles: {with: p, within: 1%}}]}
  - {checks: [{reconciles: {with: p, within: 2%, measure: "COUNT( * )"}}]}
  - [warns threshold-loosened]
a reconciliation measures something else:
  - {checks: [{reconciles: {with: p}}]}
  - {checks: [{reconciles: {with: p, with_where: a > 0}}]}
  - [warns rule-rewritten]
a query moves from the table to the batch:
  - {checks: [{name: q, sql: "SELECT SUM(a) FROM {table}", expect_gt: 0}]}
  - {checks: [{name: q, sql: "SELECT SUM(a) FROM {batch}", expect_gt: 0}]}
  - [warns rule-rewritten]
