"""Shortens a list of findings to what a reviewer reads: one line stands for many with the same code."""

from collections.abc import Sequence

from msgspec.structs import replace

from lakegate.results import Finding, Severity
from lakegate.wording import listed

MOST_ROWS = 5
"""For each list of tables or of contract changes."""
_MOST_ALIKE = {Severity.ERROR: 5, Severity.WARNING: 3, Severity.NOTE: 1}


def folded(findings: Sequence[Finding]) -> list[Finding]:
    """Errors fold only after the first few. Other findings fold into their first."""
    groups: dict[tuple[Severity, str, bool], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.severity, finding.code, finding.waived), []).append(finding)
    shown = []
    for (severity, *_), alike in groups.items():
        most = _MOST_ALIKE[severity]
        whole = len(alike) if len(alike) <= most else most - 1 if severity is Severity.ERROR else 0
        shown += alike[:whole]
        if rest := alike[whole:]:
            shown.append(_as_one(rest[0], rest[1:]))
    return shown


def _as_one(first: Finding, others: list[Finding]) -> Finding:
    subjects = dict.fromkeys(".".join(filter(None, (each.table, each.column))) or each.place for each in others)
    about = f": {listed(filter(None, subjects), most=4)}" if any(subjects) else ""
    remark = f"And {len(others):,} more like it{about}."
    outline = {"outline": (*first.outline, remark)} if hasattr(first, "outline") else {}
    return replace(first, message=f"{first.message} {remark}", **outline)
