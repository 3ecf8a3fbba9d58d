# The form is that of columns.yml.
another key: [{primary_key: [a]}, {primary_key: [a, b]}, [breaking key-changed]]
no key any more: [{primary_key: [a]}, {}, [breaking key-changed]]
a first key: [{}, {primary_key: [a]}, [additive key-added]]
a key in another order: [{primary_key: [a, b]}, {primary_key: [B, a]}, [cosmetic reworded]]
extra columns are allowed again: [{schema: {extra_columns: forbid}}, {}, [breaking rule-dropped]]
fewer rows will do: [{min_rows: 100}, {min_rows: 10}, [warns threshold-loosened]]
more rows are wanted: [{min_rows: 10}, {min_rows: 100}, [additive threshold-tightened]]
the row count is turned off: [{min_rows: 10}, {min_rows: 0}, [breaking rule-dropped]]
rows are counted another way:
  - {min_rows: 10, freshness_column: d}
  - {min_rows: 10, freshness_column: d, row_count_mode: total}
  - [warns threshold-loosened]
as many rows, but now on the newest day:
  - {min_rows: 10}
  - {min_rows: 10, freshness_column: d}
  - [additive threshold-tightened]
older data will do:
  - {freshness_hours: 24, freshness_column: d}
  - {freshness_hours: 48, freshness_column: d}
  - [warns threshold-loosened]
freshness loses its column: [{freshness_hours: 24, freshness_column: d}, {freshness_hours: 24}, [breaking rule-dropped]]
a later due time: [{delivery: {due: "06:00"}}, {delivery: {due: "07:00"}}, [warns threshold-loosened]]
a first monitor: [{}, {monitor: {by: day}}, [additive rule-added]]
a monitor removed: [{monitor: {by: day}}, {}, [warns monitor-changed]]
a column left out of diffs: [{}, {diff: {ignore: [a]}}, [warns diff-changed]]
a wider volume: [{checks: [{volume: {within: 10%}}]}, {checks: [{volume: {within: 30%}}]}, [warns threshold-loosened]]
an older run will do: [{execution_freshness_hours: 2}, {execution_freshness_hours: 4}, [warns threshold-loosened]]
a tolerance: [{columns: {a: {min: 0}}}, {columns: {a: {min: 0, tolerance: 1%}}}, [warns threshold-loosened]]
a smaller tolerance:
  - {columns: {a: {min: 0, tolerance: 5}}}
  - {columns: {a: {min: 0, tolerance: 2}}}
  - [additive threshold-tightened]
a tolerance in another unit:
  - {columns: {a: {min: 0, tolerance: 5}}}
  - {columns: {a: {min: 0, tolerance: 1%}}}
  - [warns threshold-loosened]
a rule only warns: [{columns: {a: {min: 0}}}, {columns: {a: {min: 0, on_fail: warn}}}, [warns threshold-loosened]]
the default on_fail is reported once:
  - {columns: {a: {min: 0, max: 9}}}
  - {on_fail: warn, columns: {a: {min: 0, max: 9}}}
  - [warns threshold-loosened]
max_quarantine goes: [{max_quarantine: 2%}, {}, [warns threshold-loosened]]
max_quarantine comes: [{}, {max_quarantine: 2%}, [additive threshold-tightened]]
another write mode: [{delivery: {mode: append}}, {delivery: {mode: overwrite}}, [warns delivery-changed]]
other partitions: [{}, {delivery: {partition_by: [d]}}, [cosmetic delivery-changed]]
another time zone: [{}, {timezone: Europe/Oslo}, [warns timezone-changed]]
paperwork:
  - {owner: a, description: x}
  - {owner: b, description: y, version: 1.0.1, consumers: [{name: bi}]}
  - [cosmetic owner-changed, cosmetic consumer-added, cosmetic description-changed, cosmetic version-changed]
under none, nothing blocks:
  - {compatibility: none, columns: {a: {}}}
  - {compatibility: none}
  - [warns column-removed]
a change cannot excuse itself with none:
  - {columns: {a: {}}}
  - {compatibility: none}
  - [breaking column-removed, breaking compatibility-changed]
with neither version nor consumers, nothing blocks:
  - {version: null, columns: {a: {}}}
  - {version: null}
  - [warns column-removed]
a consumer alone makes it binding:
  - {version: null, consumers: [{name: bi}], columns: {a: {}}}
  - {version: null}
  - [breaking column-removed, cosmetic consumer-removed]
a change cannot excuse itself by dropping the version:
  - {columns: {a: {}}}
  - {version: null}
  - [breaking column-removed, cosmetic version-changed]
a table starts to keep history:
  - {primary_key: [a], delivery: {mode: merge, sequence_by: s}}
  - {primary_key: [a], delivery: {mode: scd2, sequence_by: s, history: {valid_to: until}}}
  - [breaking delivery-changed]
a history column is renamed:
  - {primary_key: [a], delivery: {mode: scd2, sequence_by: s}}
  - {primary_key: [a], delivery: {mode: scd2, sequence_by: s, history: {valid_to: until}}}
  - [breaking delivery-changed]
rows start to be deleted:
  - {columns: {op: {}}}
  - {columns: {op: {}}, delivery: {delete_when: "op = 'D'"}}
  - [warns delivery-changed]
a stored column becomes a control column:
  - {columns: {op: {}}}
  - {columns: {op: {}}, delivery: {control_columns: [op]}}
  - [breaking column-removed, warns delivery-changed]
a draft becomes binding: [{draft: true}, {}, [cosmetic reworded]]
