"""Turns contract changes into findings that say what blocks the merge, who is affected, and how to proceed."""

from collections.abc import Iterator
from datetime import date
from itertools import groupby
from typing import Any

from lakegate.contracts import Contract, Metadata
from lakegate.contracts.compatibility import is_enforced
from lakegate.contracts.compatibility.change_record import missing_from_record, record_template, recorded_change
from lakegate.contracts.compatibility.columns import guaranteed_columns
from lakegate.gate.dependents import Dependents, DependentsIndex
from lakegate.gate.notice import write_notice, write_summary
from lakegate.results import Finding, Severity
from lakegate.results.gate import Break, ChangeKind, ContractChange
from lakegate.wording import listed

_FOLLOW_THE_CODE = ("table-removed", "column-removed", "column-renamed", "type-changed")
"""What `init --update` does to a draft. The code's own readers are checked elsewhere."""


def review_changes(changes: list[ContractChange], base: Metadata, head: Metadata, today: date) -> Iterator[Finding]:
    index = DependentsIndex(base, head)
    for table, grouped in groupby(changes, key=lambda change: change.table):
        notable = [change for change in grouped if change.warns or change.kind is ChangeKind.BREAKING]
        if not notable:
            continue
        old, new = base.contracts[table], head.contracts.get(table)
        if old.draft and not old.consumers:
            notable = [change for change in notable if change.code not in _FOLLOW_THE_CODE]
        dependents = index.of(table)
        yield from _early_removals(notable, old, today)
        if breaks := [change for change in notable if change.needs_record]:
            yield from _break_findings(breaks, old, new, dependents)
            yield from _incomplete_record(table, old, head)
        for change in notable:
            if change.warns:
                reach = dependents.describe(change.column) if change.kind is ChangeKind.BREAKING else ""
                yield Finding(**_about(change, reach), severity=Severity.WARNING)


def _about(change: ContractChange, *more: str) -> dict[str, Any]:
    message = " ".join(filter(None, (f"{change.table}: {change.message}.", *more)))
    return {"message": message} | {key: getattr(change, key) for key in ("code", "table", "column", "file", "line")}


def _break_findings(
    breaks: list[ContractChange], old: Contract, new: Contract | None, dependents: Dependents
) -> Iterator[Break]:
    severity, record = Severity.ERROR, None
    if new is None:
        verdict = "To delete a contract, add an exception for table-removed to exceptions.yml."
    elif missing := missing_from_record(old, new):
        verdict, record = f"The contract needs {listed(missing)}.", record_template(old, new, write_summary(breaks))
    else:
        severity, verdict = Severity.NOTE, f"This is recorded and approved as version {new.version}."
    notice = write_notice(breaks, old, new, dependents)
    for change in breaks:
        yield Break(
            **_about(change, dependents.describe(change.column), verdict),
            severity=severity,
            consumers=tuple(consumer.name for consumer in dependents.consumers),
            downstream_owners=tuple(dependents.owners),
            notice=notice,
            record=record,
        )


def _incomplete_record(table: str, old: Contract, head: Metadata) -> Iterator[Finding]:
    new = head.contracts.get(table)
    entry = recorded_change(old, new) if new else None
    if entry and (absent := [key for key in ("summary", "effective") if not getattr(entry, key)]):
        message = f"{table}: the entry for {entry.version} under changes has no {listed(absent, 'or')}."
        yield head.finding("incomplete-record", message, ("tables", table, "changes"), Severity.WARNING, table)


def _early_removals(changes: list[ContractChange], old: Contract, today: date) -> Iterator[Finding]:
    """Finds columns removed or renamed before their `remove_after` date, which no new version or approval allows."""
    columns = guaranteed_columns(old)
    for change in changes:
        if change.code not in ("column-removed", "column-renamed") or change.column is None:
            continue
        deprecation = columns[change.column.lower()].column.deprecated
        if deprecation and today <= deprecation.remove_after:
            message = (
                f"{change.table}: the column {change.column} must stay until {deprecation.remove_after} has passed."
            )
            fields: dict[str, Any] = _about(change) | {"code": "removed-too-early", "message": message}
            yield Finding(**fields, severity=Severity.ERROR if is_enforced(old) and not old.draft else Severity.WARNING)
