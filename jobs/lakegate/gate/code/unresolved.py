"""Reports what the scanner could not resolve in the code that a change touches."""

from collections.abc import Iterator

from lakegate.gate.code.breakage import finding_at
from lakegate.gate.code.comparison import CodeComparison
from lakegate.gate.folders import governed_folders
from lakegate.results import Finding, Severity
from lakegate.scanner import Unresolved
from lakegate.scanner.lineage_graph import LineageGraph
from lakegate.scanner.name_resolution import TableId
from lakegate.wording import did_you_mean


def unresolved_sites(comparison: CodeComparison) -> Iterator[Finding]:
    """Yields a warning for each site that is new or hides what an edit does, and a note for the base's others."""
    ours, hiding = _governed_items(comparison), _hiding_an_edit(comparison)
    for sites, severity in zip(comparison.sites, (Severity.WARNING, Severity.NOTE), strict=True):
        for site, item_scan in sites.items():
            if comparison.revisions.head.subset is None or item_scan.item.path in ours or site in hiding:
                message = f"The gate cannot see everything that {item_scan.item.name} reads or writes ({site.reason})."
                yield finding_at(site.at, "unresolved", Severity.WARNING if site in hiding else severity, message)


def misspelt_reads(comparison: CodeComparison) -> Iterator[Finding]:
    """Finds an item that now reads a table of which nothing is known, in place of one with a similar name."""
    base, head, names = comparison.base, comparison.head, comparison.names
    for table, readers in head.readers.items():
        is_known = table in head.writers or table in base.readers or table in comparison.head_columns.contracts
        for item_scan, _, read in () if is_known or table.is_folder or table.is_ambiguous else readers[:1]:
            before, after = (_read_by(graph, item_scan.item.path) for graph in (base, head))
            replaced = [each for each in before - after if each in head.writers and each.name != table.name]
            if advice := did_you_mean(table.name, (names[each] for each in replaced)):
                message = f"{item_scan.item.name} now reads {names[table]}, which no code writes.{advice}"
                yield finding_at(read.at, "unresolved", Severity.WARNING, message)


def _read_by(graph: LineageGraph, path: str) -> set[TableId]:
    scripts = (script for each in graph.scan.started if each.item.path == path for script in each.scripts)
    return {graph.table_of(read, script) for script in scripts for read in script.code.reads}


def _hiding_an_edit(comparison: CodeComparison) -> set[Unresolved]:
    """Returns a site of each edited item of which no write is known, as any governed table may be among them."""
    edited = {each.item.path for each in comparison.old_scans}.intersection(comparison.revisions.changed_paths)
    edited -= {each.item.path for each in comparison.new_scans if comparison.head.written_by[each]}
    sites = (pair for each in comparison.sites for pair in each.items())
    return {*{each.item: site for site, each in sites if site.may_write and each.item.path in edited}.values()}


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
