"""Drafts only mirror the code, so what a change leaves out of date in them is one warning, with one remedy."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from lakegate.contracts import Metadata
from lakegate.contracts.names import name_parts
from lakegate.gate.revisions import Revisions
from lakegate.results import Finding, Severity
from lakegate.results.gate import ChangeKind, CodeBreak, ContractChange, Undeclared
from lakegate.scanner.model import DEFAULT_SCHEMA
from lakegate.scanner.name_resolution import TableId
from lakegate.wording import counted

REMEDY = "Run `lakegate init --update`."
_ABOUT_A_CONTRACT = ("column-unwritten", "type-differs", "missing-folder")


def is_misnamed_draft(name: str, table: TableId, metadata: Metadata) -> bool:
    """Whether a draft is named after a lakehouse that its table is no longer in."""
    contract = metadata.contracts.get(name)
    if not (contract and contract.draft and table.store) or table.is_folder:
        return False
    located = (key.lower() for each in metadata.settings.environments.values() for key in each.locations)
    places = {table.store, table.schema, DEFAULT_SCHEMA, *table.store.split("_"), *located}
    return not places.issuperset(name_parts(name)[:-1])


def without_force(change: ContractChange) -> ContractChange:
    """A change to a draft needs no new version, even if someone has given the draft one."""
    return replace(change, warns=True) if change.kind is ChangeKind.BREAKING else change


def fold_outdated_drafts(findings: Iterable[Finding], revisions: Revisions) -> Iterator[Finding]:
    """Keeps the first such warning, and makes notes of the others."""
    findings = list(findings)
    has_drafts = any(contract.draft for contract in revisions.base.contracts.values())
    outdated = [each for each in findings if has_drafts and _is_cleared_by_update(each, revisions)]
    outdated.sort(key=lambda each: not isinstance(each, CodeBreak))
    folded = set(outdated)
    yield from (each for each in findings if each not in folded)
    for first in outdated[:1]:
        others = f"The drafts are out of date in {counted(len(outdated) - 1, 'more place')}. " if outdated[1:] else ""
        if isinstance(first, CodeBreak):
            yield replace(first, message=f"{first.message} {others}{REMEDY}", outline=(*first.outline, others + REMEDY))
        elif isinstance(first, Undeclared) and not others:
            yield first
        else:
            yield replace(first, message=f"{first.message} {others}{REMEDY}")
    yield from (replace(each, severity=Severity.NOTE) for each in outdated[1:])


def _is_cleared_by_update(finding: Finding, revisions: Revisions) -> bool:
    if finding.severity is not Severity.WARNING or finding.table is None:
        return False
    if isinstance(finding, CodeBreak):
        return not (finding.readers or finding.consumers) and all(map(revisions.is_draft, finding.promised_by))
    if isinstance(finding, Undeclared):
        return revisions.is_draft(finding.table) or finding.table not in revisions.head.contracts
    is_in_code = finding.code == "column-unwritten" and not (finding.file or "").endswith((".yml", ".yaml"))
    return finding.code in _ABOUT_A_CONTRACT and not is_in_code and revisions.is_draft(finding.table)
