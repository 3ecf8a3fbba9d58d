"""Reports from the evidence, with no Spark: run history, traces, reconciliation and the folder for an auditor."""
