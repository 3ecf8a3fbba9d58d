# yaml-language-server: $schema=lakegate.schema.json
notebook_outputs:
  bronze_ingest.Notebook:
    display_name: bronze_ingest
    logical_id: 721d30bc-cff0-4fb0-b38f-aaf41abf5211
    tables: [bronze.customers, bronze.orders]
  silver_customers.Notebook:
    display_name: silver_customers
    logical_id: 3fb98dd5-3b71-4a50-8b08-382206dcadd9
    tables: [silver.customers]
  silver_orders.Notebook:
    display_name: silver_orders
    logical_id: 3aefa346-accb-4041-a0f0-914c37d4cc06
    tables: [silver.orders]
  silver_prices.Notebook:
    display_name: silver_prices
    logical_id: 23732c28-be7a-48df-9e50-272b9392fd87
    tables: [silver.prices]
  gold_sales.Notebook:
    display_name: gold_sales
    logical_id: 31cceffb-f382-4fe3-9ae0-dcc81e7e9083
    tables: [gold.daily_sales]
