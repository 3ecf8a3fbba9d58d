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

# # Silver prices
# The source is a change feed, and the contract's mode is `scd2`. A change that arrives again makes no new version.

# CELL ********************

from pyspark.sql import functions

import lakegate

lake = lakegate.connect(spark)

changes = lake.read("Files/landing/prices").select(
    "product",
    functions.col("price").cast("decimal(12,2)"),
    functions.col("changed_on").cast("date"),
    "op",
)
print(lake.publish(changes, "silver.prices"))

# METADATA ********************

# META {
# META   "language": "python",
# META   "language_group": "synapse_pyspark"
# META }
