# Each case: the contract before, the contract after, and every difference as `kind code`.
# `warns` is a breaking change that only warns. Both contracts get `version: 1.0.0` unless they set their own.
a type spelt differently:
  - {columns: {a: {type: "decimal(10,2)"}}}
  - {columns: {a: {type: "DECIMAL(10, 2)"}}}
  - []
a wider decimal:
  - {columns: {a: {type: "decimal(10,2)"}}}
  - {columns: {a: {type: "decimal(12,2)"}}}
  - [additive type-widened]
a narrower decimal:
  - {columns: {a: {type: "decimal(10,2)"}}}
  - {columns: {a: {type: "decimal(8,2)"}}}
  - [breaking type-changed]
bigint to double loses digits: [{columns: {a: {type: bigint}}}, {columns: {a: {type: double}}}, [breaking type-changed]]
a type is given: [{columns: {a: {}}}, {columns: {a: {type: int}}}, [additive type-added]]
a type is withdrawn: [{columns: {a: {type: int}}}, {columns: {a: {}}}, [breaking type-changed]]
a column goes, and its rules go unmentioned:
  - {columns: {a: {}, b: {type: int, min: 0, unique: true}}}
  - {columns: {a: {}}}
  - [breaking column-removed]
a column comes, and its rules go unmentioned:
  - {columns: {a: {}}}
  - {columns: {a: {}, b: {not_null: true}}}
  - [additive column-added]
a column is renamed: [{columns: {a: {}}}, {columns: {b: {}}}, [breaking column-removed, additive column-added]]
a name in another letter case: [{columns: {a: {min: 0}}}, {columns: {A: {min: 0}}}, [cosmetic reworded]]
columns in another order: [{columns: {a: {}, b: {}}}, {columns: {b: {}, a: {}}}, []]
a required column goes:
  - {schema: {required_columns: [a, b]}}
  - {schema: {required_columns: [a]}}
  - [breaking column-removed]
DEBIT's keys are rewritten as ours:
  - {schema: {required_columns: [a]}, not_null_columns: [a]}
  - {columns: {a: {not_null: true}}}
  - [cosmetic reworded]
a column is described and classified:
  - {columns: {a: {}}}
  - {columns: {a: {description: Net., classification: personal}}}
  - [cosmetic description-changed, cosmetic classification-changed]
a column is deprecated:
  - {columns: {a: {}}}
  - {columns: {a: {deprecated: {remove_after: 2030-01-01}}}}
  - [cosmetic deprecation-changed]
a removal is brought forward:
  - {columns: {a: {deprecated: {remove_after: 2030-01-01}}}}
  - {columns: {a: {deprecated: {remove_after: 2029-01-01}}}}
  - [breaking removal-brought-forward]
frozen, a column comes:
  - {compatibility: frozen, columns: {a: {}}}
  - {compatibility: frozen, columns: {a: {}, b: {}}}
  - [breaking column-added]
frozen, a type widens:
  - {compatibility: frozen, columns: {a: {type: int}}}
  - {compatibility: frozen, columns: {a: {type: bigint}}}
  - [breaking type-widened]
frozen, but only words and row counts change:
  - {compatibility: frozen, columns: {a: {}}}
  - {compatibility: frozen, min_rows: 5, columns: {a: {description: Net.}}}
  - [additive rule-added, cosmetic description-changed]
a rename is one change, whatever names the column:
  - primary_key: [a]
    freshness_column: a
    freshness_hours: 1
    delivery: {mode: merge, sequence_by: a}
    columns: {a: {type: int, min: 0}, c: {}}
    checks: [{row: a > c}, {unique: [a, c]}, {column: a, max: 5, where: A > 1}, {references: {columns: [a, c], to: p}}]
  - primary_key: [b]
    freshness_column: b
    freshness_hours: 1
    delivery: {mode: merge, sequence_by: b}
    columns: {b: {type: int, min: 0, renamed_from: A}, c: {}}
    checks:
      - {row: b > c}
      - {unique: [b, c]}
      - {column: b, max: 5, where: b > 1}
      - {references: {columns: [b, c], to: p, to_columns: [a, c]}}
  - [breaking column-renamed]
a rename hides no other change:
  - {columns: {a: {type: bigint, min: 0}}}
  - {columns: {b: {type: int, renamed_from: a}}}
  - [breaking column-renamed, breaking type-changed, breaking rule-dropped]
renamed_from is tidied away: [{columns: {b: {renamed_from: a}}}, {columns: {b: {}}}, [cosmetic reworded]]
a rename of a column that was never promised: [{}, {columns: {b: {renamed_from: a}}}, [additive column-added]]
