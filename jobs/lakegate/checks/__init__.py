"""Checks a table against its contract: plans each rule, computes the plans' metrics, and judges the results.

Only `metric_runner`, `incremental` and `great_expectations` start Spark jobs.
"""
