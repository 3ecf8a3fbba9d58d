"""Reads Power BI's semantic models and reports, from a table's column through measures to visuals."""
