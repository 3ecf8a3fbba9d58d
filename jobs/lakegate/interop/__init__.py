"""Imports and exports ODCS contracts, and imports Great Expectations suites."""

from lakegate.interop.importer import ImportResult, import_files
from lakegate.interop.odcs.export import odcs_yaml

__all__ = ["ImportResult", "import_files", "odcs_yaml"]
