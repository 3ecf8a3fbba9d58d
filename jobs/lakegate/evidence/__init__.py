"""The evidence: append-only Delta tables that record what ran.

`tables.py` defines them, and `base.py` is the interface for reading and appending. It has two backends, because
neither library is available everywhere: `store.py` for a notebook's Spark, and `records.py` for the command line.
"""
