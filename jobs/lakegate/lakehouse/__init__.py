"""Access to tables through Spark: resolving names, pinning snapshots, reading folders, and locking."""
