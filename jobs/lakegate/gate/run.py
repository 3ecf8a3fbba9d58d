"""The steps of the gate, in order."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from lakegate.contracts import Metadata, ScopeMode, read_metadata
from lakegate.contracts.compatibility import compare_metadata
from lakegate.contracts.lineage import Lineage, ScopeReason
from lakegate.contracts.loading import load_metadata
from lakegate.contracts.names import table_name
from lakegate.contracts.waivers import waive_finding
from lakegate.gate.affected import declared_tables, detected_tables
from lakegate.gate.breaking_changes import review_changes
from lakegate.gate.code import CodeComparison, combined_lineage, review_code
from lakegate.gate.completeness import check_completeness
from lakegate.gate.drafts import fold_outdated_drafts, without_force
from lakegate.gate.pull_request_description import Description
from lakegate.gate.revisions import Revisions, find_unreadable_tables, read_head
from lakegate.gate.self_exemptions import find_self_exemptions
from lakegate.gate.waivers import review_exceptions
from lakegate.gate.workspace_overrides import review_overrides
from lakegate.results import Finding, InvalidMetadata, Severity
from lakegate.results.gate import ContractDiff, GateReport, TableInScope


def run_gate(
    contracts: Path, bases: Sequence[str], description: Description, environment: Mapping[str, str], today: date
) -> GateReport:
    """Compares the working tree with the first of `bases` that exists. Raises `GitError` if git cannot do so."""
    try:
        repository, payload = read_head(contracts)
    except InvalidMetadata as unreadable:
        return GateReport(findings=unreadable.findings)
    head, linted = read_metadata(payload, today)
    revisions = Revisions.since(bases, repository, head)
    if not revisions.is_on_in_base():
        return GateReport(findings=(_switched_off(revisions),))

    unreadable_tables = find_unreadable_tables(head, linted)
    diff = _diff(revisions, () if unreadable_tables is None else sorted(revisions.governed - unreadable_tables), today)

    code = CodeComparison(revisions)
    declared, detected = declared_tables(description.tables, head), detected_tables(code)
    affected = sorted({*declared.reasons, *detected.reasons})
    lineage = combined_lineage(code)
    scope = lineage.scope(affected, description.scope_mode, head.governed)
    waivable = (
        *review_code(code, scope),
        *declared.findings,
        *detected.findings,
        *check_completeness(revisions, scope),
    )
    findings = (
        *(finding for finding in linted if _concerns(finding, scope)),
        *diff.findings,
        *_uncompared(unreadable_tables),
        *review_exceptions(revisions.base, head, today),
        *find_self_exemptions(revisions),
        *description.findings,
        *review_overrides(description.overrides, environment),
        *fold_outdated_drafts((waive_finding(head.waivers, finding, today) for finding in waivable), revisions),
    )
    return GateReport(
        findings=_worst_first(findings),
        affected=tuple(affected),
        scope=tuple(sorted(scope)),
        base=diff.base,
        merge_base=diff.merge_base,
        changes=diff.changes,
        scope_mode=description.scope_mode.value,
        declared=tuple(sorted(declared.reasons)),
        detected=tuple(sorted(detected.reasons)),
        tables=tuple(_explained(head, *entry, detected.reasons, declared.reasons) for entry in scope.items()),
        lineage=_edges(lineage, head.governed, affected, scope),
        overrides=description.overrides,
        changed_at=revisions.changed_at,
    )


def diff_contracts(contracts: Path, bases: Sequence[str], names: Sequence[str], today: date) -> ContractDiff:
    """Compares the named contracts, or all. Raises `InvalidMetadata` if those in the working tree are invalid."""
    repository, payload = read_head(contracts)
    revisions = Revisions.since(bases, repository, load_metadata(payload))
    tables = {_on_either_side(name, revisions) for name in names}
    return _diff(revisions, sorted(tables or revisions.base.contracts | revisions.head.contracts), today)


def _diff(revisions: Revisions, tables: Iterable[str], today: date) -> ContractDiff:
    base, head, governed = revisions.base, revisions.head, revisions.governed
    changes = [
        without_force(each) if revisions.is_draft(each.table) else each for each in compare_metadata(base, head, tables)
    ]
    unwaived = review_changes([change for change in changes if change.table in governed], base, head, today)
    findings = [waive_finding(head.waivers, finding, today) for finding in unwaived]
    if not revisions.base_is_complete:
        message = f"Some of the metadata at {revisions.base_name} cannot be read, so a breaking change may be missed."
        findings.append(Finding(code="base-unreadable", severity=Severity.WARNING, message=message))
    return ContractDiff(
        findings=_worst_first(findings),
        affected=tuple(dict.fromkeys(change.table for change in changes)),
        base=revisions.base_name,
        merge_base=revisions.merge_base,
        changes=tuple(changes),
    )


def _on_either_side(name: str, revisions: Revisions) -> str:
    with suppress(ValueError):
        if (table := table_name(name)) in revisions.base.contracts:
            return table
    return revisions.head.contracted(name)


def _switched_off(revisions: Revisions) -> Finding:
    message = f"The gate is switched off in {revisions.base_name}, so nothing was checked."
    return revisions.head.finding("gate-disabled", message, ("subset", "enabled"), Severity.NOTE)


def _concerns(finding: Finding, scope: Mapping[str, ScopeReason]) -> bool:
    """Errors in the metadata always count. Advice about other tables is left to `lint`."""
    return finding.severity is not Severity.WARNING or finding.table is None or finding.table in scope


def _uncompared(unreadable_tables: set[str] | None) -> list[Finding]:
    message = "Contracts that cannot be read were not compared with the base. Fix the errors and run the gate again."
    return [Finding(code="not-compared", severity=Severity.NOTE, message=message)] if unreadable_tables != set() else []


def _worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    ranks = {severity: rank for rank, severity in enumerate(Severity)}
    return tuple(sorted(findings, key=lambda finding: ranks[finding.severity]))


def _explained(head: Metadata, table: str, reached: ScopeReason, *causes: Mapping[str, list[str]]) -> TableInScope:
    reasons = [reason for cause in causes for reason in cause.get(table, ())]
    reasons = reasons or [f"{reached.direction} of {reached.via}"]
    return TableInScope(table=table, owner=getattr(head.contracts.get(table), "owner", None), reasons=tuple(reasons))


def _edges(
    lineage: Lineage, governed: frozenset[str], affected: list[str], scope: Mapping[str, ScopeReason]
) -> tuple[tuple[str, str], ...]:
    shown = lineage.scope(affected, ScopeMode.DOWNSTREAM, governed) | dict(scope)
    return tuple((table, child) for table in shown for child in lineage.downstream.get(table, ()) if child in shown)
