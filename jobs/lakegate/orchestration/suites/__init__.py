"""Checking a suite of tables once, on local Spark or in Fabric."""
