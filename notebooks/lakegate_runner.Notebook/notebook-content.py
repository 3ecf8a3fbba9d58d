# Fabric notebook source

# METADATA ********************

# META {
# META   "kernel_info": {
# META     "name": "synapse_pyspark"
# META   },
# META   "dependencies": {}
# META }

# MARKDOWN ********************

# # Lakegate runner
# With no parameters, this checks the deployed contracts. `lakegate deploy` replaces any change made here.

# PARAMETERS CELL ********************

payload_path = ""  # contracts to check in place of the deployed ones
tables = ""  # names, separated by commas
scope = ""  # affected_only, upstream, downstream or full_lineage
mode = ""  # soft or hard
run_id = ""
order_path = ""  # the job spec; `lakegate check --fabric` sets this and result_path
result_path = ""

# CELL ********************

from lakegate.runner import run_job

run = run_job(
    spark,
    payload_path=payload_path,
    tables=tables,
    scope=scope,
    mode=mode,
    run_id=run_id,
    order_path=order_path,
    result_path=result_path,
)

# CELL ********************

notebookutils.notebook.exit(run.status.value)
