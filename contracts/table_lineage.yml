# yaml-language-server: $schema=lakegate.schema.json
lineage:
  Files/landing/orders: {downstream: [bronze.orders]}
  bronze.customers: {downstream: [silver.customers]}
  bronze.orders: {downstream: [silver.orders]}
  silver.customers: {downstream: [gold.daily_sales]}
  silver.orders: {downstream: [gold.daily_sales]}
  silver.prices: {downstream: []}
  gold.daily_sales: {downstream: []}
