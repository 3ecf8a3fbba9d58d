tables:
  silver.orders:
    owner: sales@example.com
    primary_key: [order_id]
    on_fail: quarantine
    max_quarantine: 50%
    delivery: {mode: merge, sequence_by: seq, delete_when: "op = 'D'", control_columns: [op]}
    columns:
      status: {type: string, not_null: true}
  silver.prices:
    primary_key: [product]
    delivery: {mode: scd2, sequence_by: day, control_columns: [day]}
    monitor: {}
    columns:
      day: {type: date}
      price: {type: int, min: 1}
