"""Column inference: queries and DataFrames as logical plans, and the schema that each operation produces."""
