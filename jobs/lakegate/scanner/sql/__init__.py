"""Spark SQL and T-SQL. sqlglot parses each statement, and its tree is walked once, never copied or optimised."""
