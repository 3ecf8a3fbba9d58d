"""Warns when a change weakens the gate, since the gate uses the change's own settings, except for `subset.enabled`."""

import re
from collections.abc import Iterator

from lakegate.config.settings import Completeness
from lakegate.gate.folders import folder_path, governed_folders
from lakegate.gate.revisions import Revisions, is_switched_on
from lakegate.guids import GUID
from lakegate.results import Finding, Severity
from lakegate.wording import listed

_SETTING = re.compile(r"ALLOWED_(?:NOTEBOOK|LAKEHOUSE)_WORKSPACE_IDS|ENABLE_PR_RUNTIME_OVERRIDES", re.IGNORECASE)
_VALUE = re.compile(rf"""value\s*:|[-"'\s,]*{GUID}""")
_CI_FILE = re.compile(r"\.(ya?ml|env|sh|ps1)$", re.IGNORECASE)
_LARGEST_CI_FILE = 1024 * 1024


def find_self_exemptions(revisions: Revisions) -> Iterator[Finding]:
    base, head = revisions.base, revisions.head
    if is_switched_on(base) and not is_switched_on(head):
        message = "This change switches the gate off, so later changes will not be checked."
        yield head.finding("gate-disabled", message, ("subset", "enabled"), Severity.WARNING)
    for table in sorted((base.governed - head.governed) & head.contracts.keys()):
        message = f"This change takes {table} out of the governed set, so later changes to it will not be checked."
        yield head.finding("no-longer-governed", message, ("subset", "tables"), Severity.WARNING, table)
    for table, contract in head.contracts.items():
        if contract.draft and not revisions.is_draft(table):
            message = f"This change makes the contract of {table} a draft, so it will block no later change."
            yield head.finding("made-draft", message, ("tables", table, "draft"), Severity.WARNING, table)
    yield from _dropped_folders(revisions)
    yield from _dropped_edges(revisions)
    levels = (base.settings.gate.completeness, head.settings.gate.completeness)
    if levels == (Completeness.STRICT, Completeness.DEFAULT):
        message = "This change lowers the gate's completeness from strict to default."
        yield head.finding("completeness-lowered", message, ("gate", "completeness"), Severity.WARNING)
    yield from _edited_allow_lists(revisions)


def _dropped_folders(revisions: Revisions) -> Iterator[Finding]:
    """Finds folders taken out of the subset. One that is also deleted is covered by the checks on what it wrote."""
    head = revisions.head
    kept = governed_folders(head)
    for key, (_, section, written) in governed_folders(revisions.base).items() if head.subset else ():
        if key not in kept and (revisions.repository.root / folder_path(written)).exists():
            message = f"This change takes {written} out of the governed set."
            yield head.finding("no-longer-governed", message, ("subset", section), Severity.WARNING)


def _dropped_edges(revisions: Revisions) -> Iterator[Finding]:
    head = revisions.head
    for table, children in revisions.base.lineage.downstream.items():
        kept = set(head.lineage.downstream.get(table, ()))
        dropped = [child for child in children if child not in kept and child in head.contracts]
        if dropped and table in head.contracts:
            message = f"This change says that {table} no longer feeds {listed(dropped)}, which narrows later scopes."
            yield head.finding("lineage-removed", message, ("lineage", table), Severity.WARNING, table)


def _edited_allow_lists(revisions: Revisions) -> Iterator[Finding]:
    """The allow-lists are environment variables, and so are set in the CI files that a change can edit."""
    files = {path: revisions.repository.root / path for path in revisions.changed_paths if _CI_FILE.search(path)}
    paths = [path for path, file in files.items() if file.is_file() and file.stat().st_size <= _LARGEST_CI_FILE]
    earlier = revisions.repository.read(revisions.merge_base, paths)
    for path in paths:
        before, after = _settings_in(earlier.get(path, b"")), _settings_in(files[path].read_bytes())
        if edits := before.keys() ^ after.keys():
            names = listed(sorted({name for name, _ in edits}))
            message = f"This change edits {names}, which controls where its own live checks may run."
            line = min((after[edit] for edit in edits if edit in after), default=None)
            yield Finding(code="allow-list-changed", severity=Severity.WARNING, file=path, line=line, message=message)


def _settings_in(content: bytes) -> dict[tuple[str, str], int]:
    """Maps each setting and line of text that names it, or continues its value, to the line's number."""
    lines, name = {}, None
    for number, line in enumerate(map(str.strip, content.decode(errors="replace").split("\n")), start=1):
        if not line or line.startswith("#"):
            continue
        if found := _SETTING.search(line):
            name = found[0].upper()
        elif name and not _VALUE.match(line):
            name = None
        if name:
            lines[name, line] = number
    return lines
