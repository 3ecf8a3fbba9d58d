"""Reports what the scanner could not resolve in the code that a change touches."""

from collections.abc import Iterator

from lakegate.gate.code.breakage import finding_at
from lakegate.gate.code.comparison import CodeComparison
from lakegate.gate.folders import governed_folders
from lakegate.results import Finding, Severity


def unresolved_sites(comparison: CodeComparison) -> Iterator[Finding]:
    """Yields a warning for each unresolved site that is new, and a note for each that the base had too."""
    ours = _governed_items(comparison)
    for sites, severity in zip(comparison.sites, (Severity.WARNING, Severity.NOTE), strict=True):
        for site, item_scan in sites.items():
            if comparison.revisions.head.subset is None or item_scan.item.path in ours:
                message = f"The gate cannot see everything that {item_scan.item.name} reads or writes ({site.reason})."
                yield finding_at(site.at, "unresolved", severity, message)


def _governed_items(comparison: CodeComparison) -> set[str]:
    """Returns the items that the subset lists, or that touch a governed table in either revision."""
    folders = governed_folders(comparison.revisions.head)
    paths = {
        item.path for item in comparison.head.scan.standalone if item.folder and item.folder.path.lower() in folders
    }
    for graph in (comparison.base, comparison.head):
        for table, name in comparison.names.items():
            if name in comparison.governed:
                paths.update(writer.item.path for writer in graph.writers.get(table, ()))
                paths.update(reader.item_scan.item.path for reader in graph.readers.get(table, ()))
    return paths
