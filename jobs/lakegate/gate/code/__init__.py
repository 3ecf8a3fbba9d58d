"""Finds what a change to the code breaks. Only what can be proved is an error. Each pass has its own file."""

from collections.abc import Collection

from lakegate.gate.code.broken_references import broken_references
from lakegate.gate.code.changed_delivery import changed_delivery
from lakegate.gate.code.comparison import CodeComparison
from lakegate.gate.code.contract_types import changed_types
from lakegate.gate.code.logic_changes import logic_changes
from lakegate.gate.code.removed_columns import removed_columns
from lakegate.gate.code.removed_tables import removed_tables
from lakegate.gate.code.respelled_columns import respelled_columns
from lakegate.gate.code.undeclared import combined_lineage, undeclared
from lakegate.gate.code.unresolved import misspelt_reads, unresolved_sites
from lakegate.results import Finding

__all__ = ["CodeComparison", "combined_lineage", "review_code"]

_PASSES = (
    removed_tables,
    removed_columns,
    respelled_columns,
    changed_types,
    changed_delivery,
    logic_changes,
    misspelt_reads,
    unresolved_sites,
)


def review_code(comparison: CodeComparison, scope: Collection[str]) -> list[Finding]:
    findings = [finding for review in _PASSES for finding in review(comparison)]
    broken = list(broken_references(comparison))
    explained = {(reader.file, reader.line) for each in broken for reader in each.readers}
    findings = [each for each in findings if each.code != "unresolved" or (each.file, each.line) not in explained]
    return list(dict.fromkeys((*broken, *findings, *undeclared(comparison, scope))))
