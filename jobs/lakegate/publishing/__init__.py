"""Publishing a batch to a Delta table, and replaying, discarding and reconciling its rejected rows.

Start at `publish.py`. It validates with `validator.py`, and commits with `commit_protocol.py` in one of the `modes/`.
"""
