"""`housekeep`: compaction and retention of the evidence tables."""
