"""The gate's report for a terminal or a CI log. The summary is the last line."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace
from rich.text import Text

from lakegate.gate.reports.folding import MOST_ROWS, folded
from lakegate.reports.escaping import one_line
from lakegate.reports.findings_text import finding_line, severity_counts
from lakegate.results import Finding, Status
from lakegate.results.gate import CodeBreak, ContractChange, ContractDiff, GateReport
from lakegate.wording import counted

MOST_NOTICES = 5
_WIDEST_COLUMN = 40


def gate_lines(report: GateReport, in_full: bool = False) -> Iterator[Text]:
    """What blocks comes first. Unless `in_full`, long lists are cut, so that it fits a screen."""
    most = None if in_full else MOST_ROWS
    yield from _findings(report.findings if in_full else folded(report.findings))
    if report.tables:
        rows = [(each.table, "; ".join(each.reasons)) for each in report.tables]
        yield from _section(f"{counted(len(rows), 'table')} in scope ({report.scope_mode})", _aligned(rows, most))
    elif report.base:
        yield Text("This change affects no governed table.\n")
    yield from _changes(report, most)
    yield from _notices(report, MOST_NOTICES if in_full else 1)
    if not in_full and is_shortened(report):
        yield Text("`lakegate gate --all` shows every line.", "dim")
    if report.status is Status.WARNED:
        yield _summary_line(f"The gate passes, with {severity_counts(report.findings)}.", report)
    else:
        yield _summary_line(f"The gate {verdict(report)}: {severity_counts(report.findings)}.", report)


def diff_lines(diff: ContractDiff) -> Iterator[Text]:
    yield from (*_changes(diff, None), *_findings(diff.findings), *_notices(diff, MOST_NOTICES))
    changes = counted(len(diff.changes), "contract change") if diff.changes else "No contract changed"
    yield _summary_line(f"{changes}, with {severity_counts(diff.findings)}." if diff.findings else f"{changes}.", diff)


def verdict(report: ContractDiff) -> str:
    if report.status is Status.FAILED:
        return "blocks this change"
    return {Status.WARNED: "passes with warnings", Status.WAIVED: "passes under an approved exception"}.get(
        report.status, "passes"
    )


def compared_with(diff: ContractDiff) -> str:
    return f"Compared with {diff.base} at {diff.merge_base[:8]}." if diff.merge_base else ""


def more_notices(diff: ContractDiff, shown: int = MOST_NOTICES) -> str:
    hidden = len(diff.breaks) - shown
    return f"The JSON report has {counted(hidden, 'more notice')}." if hidden > 0 else ""


def is_shortened(report: GateReport) -> bool:
    longest = max(len(report.tables), len(report.changes))
    return longest > MOST_ROWS or len(folded(report.findings)) < len(report.findings)


def gravest_first(diff: ContractDiff) -> list[ContractChange]:
    return sorted(diff.changes, key=lambda change: (not change.needs_record, not change.warns))


def _changes(diff: ContractDiff, most: int | None) -> Iterator[Text]:
    if rows := [(each.label, each.table, each.message) for each in (gravest_first(diff) if most else diff.changes)]:
        yield from _section("Contract changes", _aligned(rows, most))


def _notices(diff: ContractDiff, most: int) -> Iterator[Text]:
    for each in diff.breaks[:most]:
        yield from _section(f"Notice to send about {each.table}", _verbatim(each.notice))
        if each.record:
            yield from _section(f"Then record it in the contract of {each.table}", _verbatim(each.record))
    if more := more_notices(diff, most):
        yield Text(f"{more}\n")


def _findings(findings: Sequence[Finding]) -> Iterator[Text]:
    if findings:
        yield from _section("Findings", (line for finding in findings for line in _finding_lines(finding)))


def _finding_lines(finding: Finding) -> Iterator[Text]:
    if isinstance(finding, CodeBreak) and not finding.waived:
        headline, *details = finding.outline
        yield finding_line(replace(finding, message=headline))
        yield from (Text(f"    {one_line(detail)}") for detail in details)
    else:
        yield finding_line(finding)


def _section(title: str, lines: Iterable[Text]) -> Iterator[Text]:
    yield Text(one_line(title), "bold")
    yield from (Text("  ") + line if line else line for line in lines)
    yield Text()


def _aligned(rows: Sequence[tuple[str, ...]], most: int | None) -> Iterator[Text]:
    rows, hidden = rows[:most], len(rows) - len(rows[:most])
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    for row in rows:
        yield Text(one_line("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))).rstrip())
    if hidden:
        yield Text(f"and {hidden:,} more", "dim")


def _verbatim(text: str) -> Iterator[Text]:
    return (Text(one_line(line)) for line in text.split("\n"))


def _summary_line(summary: str, diff: ContractDiff) -> Text:
    colour = {Status.FAILED: "red", Status.WARNED: "yellow"}.get(diff.status, "green")
    line = Text.assemble((f"{summary} ", f"bold {colour}"), (one_line(compared_with(diff)), "dim"))
    line.rstrip()
    return line
