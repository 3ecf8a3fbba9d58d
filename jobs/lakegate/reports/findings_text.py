"""Findings of `lint` and the gate, as text."""

from collections import Counter
from collections.abc import Iterable

from rich.text import Text

from lakegate.reports.escaping import one_line
from lakegate.results import Finding, Severity
from lakegate.wording import counted

_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "yellow", Severity.NOTE: "dim"}


def finding_line(finding: Finding) -> Text:
    """`file:line: severity: message [code]`, which editors and terminals make a link of."""
    return Text.assemble(
        (f"{one_line(finding.place)}: " if finding.place else "", "bold"),
        (f"{finding.severity}: ", _STYLES[finding.severity]),
        one_line(finding.message),
        (f" [{finding.code}]", "dim"),
    )


def severity_counts(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(counted(counts[severity], severity) for severity in Severity if counts[severity]) or "no problems"
