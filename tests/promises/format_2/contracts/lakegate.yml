environments:
  prod:
    locations: {default: {path: lake}}
    evidence: {path: lake}
    events:
      sinks:
        owners: {file: alerts/owners.jsonl}
      routes: {default: owners}
orchestration:
  suites:
    orders: {tables: [silver.orders]}
  bindings:
    - {provider: airflow, pipeline: load_orders, env: prod, suite: orders}
