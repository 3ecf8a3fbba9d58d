"""Monitors: a table's metrics, measured day by day and compared with their own history."""
