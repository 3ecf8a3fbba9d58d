"""Lint passes for `lakegate.yml`, which find the problems that only show once it is decoded."""
