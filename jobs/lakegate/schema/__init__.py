"""Takes tables to their contracts: `differences.py` compares, `steps.py` writes the DDL, and `run.py` applies it."""
