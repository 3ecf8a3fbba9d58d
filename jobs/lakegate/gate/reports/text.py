"""The gate's report for a terminal or a CI log. The summary is the last line."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace
from rich.text import Text

from lakegate.reports.escaping import one_line
from lakegate.reports.findings_text import finding_line, severity_counts
from lakegate.results import Finding, Status
from lakegate.results.gate import CodeBreak, ContractDiff, GateReport
from lakegate.wording import counted

MOST_NOTICES = 5
_WIDEST_COLUMN = 40
# New contracts can cause hundreds of these warnings, which would bury the other findings.
_ADVICE, _MOST_ADVICE = ("no-min-rows", "no-required-columns"), 3


def gate_lines(report: GateReport) -> Iterator[Text]:
    if report.tables:
        rows = [(each.table, "; ".join(each.reasons)) for each in report.tables]
        yield from _section(f"{counted(len(rows), 'table')} in scope ({report.scope_mode})", _aligned(rows))
    elif report.base:
        yield Text("This change affects no governed table.\n")
    yield from _changes_and_findings(report)
    if report.status is Status.WARNED:
        yield _summary_line(f"The gate passes, with {severity_counts(report.findings)}.", report)
    else:
        yield _summary_line(f"The gate {verdict(report)}: {severity_counts(report.findings)}.", report)


def diff_lines(diff: ContractDiff) -> Iterator[Text]:
    yield from _changes_and_findings(diff)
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


def more_notices(diff: ContractDiff) -> str:
    hidden = len(diff.breaks) - MOST_NOTICES
    return f"The JSON report has {counted(hidden, 'more notice')}." if hidden > 0 else ""


def _changes_and_findings(diff: ContractDiff) -> Iterator[Text]:
    if diff.changes:
        yield from _section(
            "Contract changes", _aligned([(each.label, each.table, each.message) for each in diff.changes])
        )
    if diff.findings:
        yield from _section("Findings", _finding_lines(diff.findings))
    for each in diff.breaks[:MOST_NOTICES]:
        yield from _section(f"Notice to send about {each.table}", _verbatim(each.notice))
        if each.record:
            yield from _section(f"Then record it in the contract of {each.table}", _verbatim(each.record))
    if more := more_notices(diff):
        yield Text(f"{more}\n")


def _finding_lines(findings: Iterable[Finding]) -> Iterator[Text]:
    advised: Counter[str] = Counter()
    for finding in findings:
        advised[finding.code] += finding.code in _ADVICE
        if isinstance(finding, CodeBreak) and not finding.waived:
            headline, *details = finding.outline
            yield finding_line(replace(finding, message=headline))
            yield from (Text(f"    {one_line(detail)}") for detail in details)
        elif advised[finding.code] <= _MOST_ADVICE:
            yield finding_line(finding)
    for code, count in advised.items():
        if count > _MOST_ADVICE:
            yield Text(
                f"The JSON report has {counted(count - _MOST_ADVICE, 'more warning')} with the code {code}.", "dim"
            )


def _section(title: str, lines: Iterable[Text]) -> Iterator[Text]:
    yield Text(one_line(title), "bold")
    yield from (Text("  ") + line if line else line for line in lines)
    yield Text()


def _aligned(rows: Sequence[tuple[str, ...]]) -> Iterator[Text]:
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    for row in rows:
        yield Text(one_line("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))).rstrip())


def _verbatim(text: str) -> Iterator[Text]:
    return (Text(one_line(line)) for line in text.split("\n"))


def _summary_line(summary: str, diff: ContractDiff) -> Text:
    colour = {Status.FAILED: "red", Status.WARNED: "yellow"}.get(diff.status, "green")
    line = Text.assemble((f"{summary} ", f"bold {colour}"), (one_line(compared_with(diff)), "dim"))
    line.rstrip()
    return line
