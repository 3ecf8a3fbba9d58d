"""The models of a contracts folder, and how it is loaded and linted. Nothing here needs Spark."""

from lakegate.contracts.contract import Contract
from lakegate.contracts.lineage import ScopeMode
from lakegate.contracts.loading import load_metadata, read_metadata
from lakegate.contracts.metadata import Metadata
from lakegate.contracts.payload import Payload

__all__ = ["Contract", "Metadata", "Payload", "ScopeMode", "load_metadata", "read_metadata"]
