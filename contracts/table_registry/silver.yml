# yaml-language-server: $schema=../lakegate.schema.json
tables:
  silver.customers:
    version: 1.0.0
    owner: crm@example.com
    description: One row per customer.
    primary_key: [customer_id]
    min_rows: 100
    columns:
      customer_id: {type: bigint}
      email: {type: string, pattern: '^[^@]+@[^@]+$', classification: personal}
      country: {type: string, values: [DE, NO, SE, US]}
      zip: {type: string, classification: personal}
    checks:
      - {name: us_has_zip, column: zip, not_null: true, where: "country = 'US'", tolerance: 5%}

  silver.orders:
    version: 2.1.0
    owner: sales-data@example.com
    description: One row per order placed in the web shop.
    delivery: {mode: merge, sequence_by: updated_at, due: "06:00"}
    consumers:
      - {name: finance-report, contact: finance@example.com, columns: [amount, order_date]}
    primary_key: [order_id]
    min_rows: 100
    row_count_mode: total
    freshness_hours: 48
    freshness_column: order_date
    on_fail: quarantine
    max_quarantine: 2%
    columns:
      order_id: {type: bigint, description: Assigned by the shop.}
      customer_id: {type: bigint, not_null: true, references: silver.customers.customer_id}
      status: {type: string, not_null: true, values: [open, shipped]}
      amount: {type: "decimal(12,2)", min: 0, max: 5000}
      order_date: {type: date, not_null: true}
      ship_date: {type: date}
      updated_at: {type: timestamp, not_null: true}
    checks:
      - {name: ships_after_order, row: ship_date >= order_date}
      - {name: usual_volume, volume: {within: 30%}, on_fail: warn}

  silver.prices:
    version: 1.0.0
    owner: sales-data@example.com
    description: Every price that each product has had.
    delivery: {mode: scd2, sequence_by: changed_on, delete_when: "op = 'D'", control_columns: [op, changed_on]}
    primary_key: [product]
    min_rows: 1
    columns:
      product: {type: string}
      price: {type: "decimal(12,2)", not_null: true, min: 0}
      op: {type: string, values: [I, U, D]}
