# yaml-language-server: $schema=lakegate.schema.json
subset:
  enabled: true
  tables:
    - Files/landing/orders
    - bronze.customers
    - bronze.orders
    - silver.customers
    - silver.orders
    - silver.prices
    - gold.daily_sales
  notebooks:
    - notebooks/bronze_ingest.Notebook
    - notebooks/silver_customers.Notebook
    - notebooks/silver_orders.Notebook
    - notebooks/silver_prices.Notebook
    - notebooks/gold_sales.Notebook
  pipelines:
    - notebooks/nightly.DataPipeline
