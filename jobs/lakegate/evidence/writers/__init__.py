"""The ways to commit rows to an evidence table. A Spark session tries `direct` first, and falls back on `spark`."""
