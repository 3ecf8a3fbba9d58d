"""Computes a Delta table's metrics without reading the files that its statistics or the cache account for."""
