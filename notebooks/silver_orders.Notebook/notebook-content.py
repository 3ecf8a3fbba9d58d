# Fabric notebook source

# METADATA ********************

# META {
# META   "kernel_info": {
# META     "name": "synapse_pyspark"
# META   },
# META   "dependencies": {
# META     "lakehouse": {
# META       "default_lakehouse_name": "lh_retail"
# META     }
# META   }
# META }

# MARKDOWN ********************

# # Silver orders
# `lake.publish` replaces `df.write`. Bad rows go to the quarantine, and a blocked batch fails the notebook.

# PARAMETERS CELL ********************

day = ""  # The date of the export to publish. By default, the latest one.

# METADATA ********************

# META {
# META   "language": "python",
# META   "language_group": "synapse_pyspark"
# META }

# CELL ********************

from pyspark.sql import functions

import lakegate

lake = lakegate.connect(spark)

exports = lake.read("bronze.orders")
day = day or exports.agg(functions.max("export_date")).first()[0]

orders = exports.where(functions.col("export_date") == day).select(
    functions.col("order_id").cast("bigint"),
    functions.col("customer_id").cast("bigint"),
    functions.lower("status").alias("status"),
    functions.col("amount").cast("decimal(12,2)"),
    functions.col("order_date").cast("date"),
    functions.col("ship_date").cast("date"),
    functions.col("updated_at").cast("timestamp"),
)

# METADATA ********************

# META {
# META   "language": "python",
# META   "language_group": "synapse_pyspark"
# META }

# CELL ********************

receipt = lake.publish(orders, "silver.orders", batch_id=day)
print(receipt)

# METADATA ********************

# META {
# META   "language": "python",
# META   "language_group": "synapse_pyspark"
# META }
