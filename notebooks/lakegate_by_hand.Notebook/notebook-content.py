# Fabric notebook source

# METADATA ********************

# META {
# META   "kernel_info": {
# META     "name": "synapse_pyspark"
# META   },
# META   "dependencies": {}
# META }

# MARKDOWN ********************

# # Lakegate by hand
# This notebook is yours to change: `lakegate deploy` creates it once, and then leaves it alone.
# Any notebook that has Lakegate's Environment attached can do the same.

# CELL ********************

import lakegate

lake = lakegate.connect(spark)  # the deployed contracts

# MARKDOWN ********************

# Check every governed table. To check one table and the tables downstream of it, call
# `lake.check(["silver.orders"], scope="downstream")`.

# CELL ********************

run = lake.check()
run  # noqa: B018

# MARKDOWN ********************

# Fail the notebook if a check failed or could not run.

# CELL ********************

run.raise_for_status()
