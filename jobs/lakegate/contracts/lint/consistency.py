"""Checks that the metadata files agree with one another."""

from collections.abc import Iterator

from lakegate.contracts.metadata import Metadata
from lakegate.results import Finding, Severity
from lakegate.wording import did_you_mean

# A suggestion compares a name with every table, so only the first findings get one.
_MOST_SUGGESTIONS = 20


def lint_consistency(metadata: Metadata) -> Iterator[Finding]:
    if not metadata.contracts:
        message = "The registry has no contracts, so nothing is checked."
        yield Finding(code="no-contracts", severity=Severity.WARNING, file=metadata.payload.folder, message=message)
    yield from _missing_contracts(metadata)
    if metadata.requires_lineage:
        for table in sorted(metadata.governed - metadata.lineage.downstream.keys()):
            message = f"{table} is governed but has no entry in table_lineage.yml. Add one, even with `downstream: []`."
            at = ("tables", table) if table in metadata.contracts else ("subset", "tables", table)
            yield metadata.finding("missing-lineage", message, at, table=table)
    if cycle := metadata.lineage.cycle():
        message = f"The lineage has a cycle: {' -> '.join(cycle)}."
        yield metadata.finding("lineage-cycle", message, ("lineage", cycle[0]), table=cycle[0])


def _missing_contracts(metadata: Metadata) -> Iterator[Finding]:
    own = [(table, "is governed", ("subset", "tables", table), Severity.ERROR) for table in sorted(metadata.governed)]
    mentions = [
        (child, f"is downstream of {table}", ("lineage", table, "downstream", child), Severity.ERROR)
        for table, children in metadata.lineage.downstream.items()
        for child in children
    ]
    exempt = [
        (table, "is exempt", ("freshness_gating", "exempt_tables", table), Severity.WARNING)
        for table in metadata.freshness_gating.exempt_tables
    ]
    missing = [entry for entry in (*own, *mentions, *exempt) if entry[0] not in metadata.contracts]
    for number, (table, role, at, severity) in enumerate(missing):
        advice = did_you_mean(table, metadata.contracts) if number < _MOST_SUGGESTIONS else ""
        yield metadata.finding("missing-contract", f"{table} {role} but has no contract.{advice}", at, severity, table)
