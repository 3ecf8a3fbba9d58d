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

# # Silver customers
# This notebook does not use Lakegate. `lakegate check` finds any bad rows after it has written them.

# CELL ********************

from pyspark.sql import functions

customers = spark.table("bronze.customers").select(
    functions.col("customer_id").cast("bigint"),
    functions.lower("email").alias("email"),
    functions.upper("country").alias("country"),
    "zip",
)
customers.write.format("delta").mode("overwrite").saveAsTable("silver.customers")

# METADATA ********************

# META {
# META   "language": "python",
# META   "language_group": "synapse_pyspark"
# META }
