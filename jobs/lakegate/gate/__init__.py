"""The pull-request gate, which reports what a change affects and breaks. It needs git, but not Spark or Fabric."""

from lakegate.gate.pull_request_description import Description, parse_description
from lakegate.gate.run import diff_contracts, run_gate

__all__ = ["Description", "diff_contracts", "parse_description", "run_gate"]
