"""Data contracts for Microsoft Fabric lakehouses. Start with `lakegate.connect(spark)`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lakegate.errors import AmbiguousTable, LakegateError, MissingExtra, TableNotFound, UsageError
from lakegate.results import ChecksFailed, InvalidMetadata, Run, Status
from lakegate.results.diff import Diff, DiffIncomplete
from lakegate.results.receipt import (
    BatchConflict,
    PublicationBlocked,
    PublicationUnknown,
    PublicationUnsettled,
    Receipt,
)
from lakegate.results.schema import SchemaNotApplied, SchemaPlan
from lakegate.version import __version__

if TYPE_CHECKING:
    from lakegate.lake import Lake, connect
    from lakegate.lakehouse.local_spark import local_spark

__all__ = [
    "AmbiguousTable",
    "BatchConflict",
    "ChecksFailed",
    "Diff",
    "DiffIncomplete",
    "InvalidMetadata",
    "Lake",
    "LakegateError",
    "MissingExtra",
    "PublicationBlocked",
    "PublicationUnknown",
    "PublicationUnsettled",
    "Receipt",
    "Run",
    "SchemaNotApplied",
    "SchemaPlan",
    "Status",
    "TableNotFound",
    "UsageError",
    "__version__",
    "connect",
    "local_spark",
]

_LAZY = {"Lake": "lakegate.lake", "connect": "lakegate.lake", "local_spark": "lakegate.lakehouse.local_spark"}


def __getattr__(name: str) -> Any:
    """The engine is imported on first use, which keeps `--help` and the gate quick."""
    if name not in _LAZY:
        raise AttributeError(f"module 'lakegate' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
