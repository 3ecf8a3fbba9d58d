"""Finds which governed tables a change affects, and why."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from lakegate.contracts import Metadata
from lakegate.contracts.names import table_name
from lakegate.gate.code import CodeComparison
from lakegate.gate.folders import folder_path, governed_folders
from lakegate.gate.revisions import Revisions
from lakegate.results import Finding, Severity
from lakegate.scanner.items.model import ItemKind, ItemScan
from lakegate.wording import counted, did_you_mean

# A suggestion compares a name with every table.
_MOST_UNKNOWN_NAMES = 20


@dataclass
class AffectedTables:
    reasons: dict[str, list[str]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def add(self, table: str, reason: str) -> None:
        if reason not in (reasons := self.reasons.setdefault(table, [])):
            reasons.append(reason)


def declared_tables(names: Iterable[str], metadata: Metadata) -> AffectedTables:
    """Returns the governed tables among the names that the author declared. The other names get a warning."""
    known = {_loose(table): table for table in (*metadata.contracts, *sorted(metadata.governed))}
    affected, dropped = AffectedTables(), {}
    for name in names:
        # Words may follow a name, but a folder's name may hold spaces too.
        spellings = (_loose(name), _loose(name.split()[0].rstrip(".;:")))
        table = name if name in metadata.governed else next((known[each] for each in spellings if each in known), None)
        if table in metadata.governed:
            affected.add(table, "declared in the description or with --tables")
        else:
            dropped[table or name[:200]] = table
    for name, table in list(dropped.items())[:_MOST_UNKNOWN_NAMES]:
        advice = "" if table else did_you_mean(name, sorted(metadata.governed))
        message = f"The declared table {name} is not governed, and is left out.{advice}"
        affected.findings.append(Finding(code="not-governed", severity=Severity.WARNING, table=table, message=message))
    if (more := len(dropped) - _MOST_UNKNOWN_NAMES) > 0:
        message = f"Also left out because they are not governed: {counted(more, 'more declared table')}."
        affected.findings.append(Finding(code="not-governed", severity=Severity.WARNING, message=message))
    return affected


def detected_tables(code: CodeComparison) -> AffectedTables:
    """Returns the tables that changed code writes, that changed folders declare, or whose contracts changed."""
    revisions = code.revisions
    base, head = revisions.base, revisions.head
    affected = AffectedTables()
    for table, reason in _written_by_changed_code(code):
        if table in head.governed:
            affected.add(table, reason)
    writing = {writer.item.folder.path for each in code.head.writers.values() for writer in each if writer.item.folder}
    outputs = _outputs_by_folder_name(base, head)
    listed_now = governed_folders(head)
    for folder in _touched_folders(revisions, outputs):
        exists = (revisions.repository.root / folder).exists()
        for table in outputs.get(folder.name.lower(), ()):
            if table in head.governed:
                affected.add(table, f"{folder} {'changed' if exists else 'was removed'}")
        if at := listed_now.get(str(folder).lower()):
            if not exists:
                message = f"{folder} is governed, and this change removes or renames it. Update subset_scope.yml."
                tables = outputs.get(folder.name.lower(), [])
                draft = tables[0] if tables and all(map(revisions.is_draft, tables)) else None
                affected.findings.append(head.finding("missing-folder", message, at, Severity.WARNING, draft))
            elif folder.name.lower() not in outputs and str(folder) not in writing:
                message = f"{folder} changed, but what it writes is not known. Add it to {at[1][:-1]}_outputs.yml."
                affected.findings.append(head.finding("unknown-outputs", message, at, Severity.WARNING))
    for table, contract in head.contracts.items():
        if table in head.governed and (earlier := base.contracts.get(table)) != contract:
            affected.add(table, "its contract changed" if earlier else "its contract is new")
    return affected


def _written_by_changed_code(code: CodeComparison) -> Iterator[tuple[str, str]]:
    changed = set(code.revisions.changed_paths)
    for graph, item_scans in ((code.head, code.new_scans), (code.base, code.old_scans)):
        for item_scan in item_scans:
            item = item_scan.item
            place = item.folder.path if item.folder and item.kind is not ItemKind.WAREHOUSE else item.path
            included = (each.file for script in item_scan.scripts for each in script.code.includes)
            if item.path in changed:
                reason = f"{place} {'changed' if item.path in code.head.scan.catalog.files else 'was removed'}"
            elif file := next((file for file in included if file in changed), None):
                reason = f"{item.name} runs {file}, which changed"
            elif _only_invocations_changed(code, item_scan):
                continue
            else:
                reason = f"the parameters or dependencies of {item.name} changed"
            yield from ((code.names[table], reason) for table in graph.written_by[item_scan])


def _only_invocations_changed(code: CodeComparison, item_scan: ItemScan) -> bool:
    """A pipeline is scanned again when a notebook that it starts is moved, although its own copies are unchanged."""
    before, after = (graph.scan.standalone.get(item_scan.item) for graph in (code.base, code.head))
    if item_scan.item.kind is not ItemKind.PIPELINE or not (before and after) or item_scan not in (before, after):
        return False
    return code.base.written_by[before] == code.head.written_by[after]


def _loose(name: str) -> str:
    with suppress(ValueError):
        name = table_name(name)
    return name.lower().replace("`", "").strip("\"'“”„‘’")  # noqa: RUF001


def _outputs_by_folder_name(*sides: Metadata) -> dict[str, list[str]]:
    """Uses both revisions, since a notebook that is deleted along with its entry still affects what it wrote."""
    outputs: dict[str, list[str]] = {}
    for side in sides:
        for name, entry in (*side.notebook_outputs.items(), *side.pipeline_outputs.items()):
            outputs.setdefault(folder_path(name).name.lower(), []).extend(entry.tables)
    return outputs


def _touched_folders(revisions: Revisions, outputs: dict[str, list[str]]) -> Iterator[PurePosixPath]:
    """Without a subset, every item that has an entry in the outputs is governed, wherever it lies."""
    governed = governed_folders(revisions.base) | governed_folders(revisions.head)
    paths = map(PurePosixPath, revisions.changed_paths)
    for folder in sorted({folder for path in paths for folder in (path, *path.parents)}):
        if str(folder).lower() in governed or (revisions.head.subset is None and folder.name.lower() in outputs):
            yield folder
