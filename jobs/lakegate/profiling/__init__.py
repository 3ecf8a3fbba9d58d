"""Drafts a contract from data: `metrics.py` measures the table, and `draft.py` writes the rules that fit."""
