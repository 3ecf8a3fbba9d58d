"""The gate's report for a step summary or a pull-request comment. Long lists are cut; the JSON is whole."""

import re
from collections.abc import Iterator, Sequence

from lakegate.gate.reports.folding import MOST_ROWS, folded
from lakegate.gate.reports.graph import lineage_graph
from lakegate.gate.reports.text import MOST_NOTICES, compared_with, gravest_first, more_notices, verdict
from lakegate.reports.escaping import markdown_text, one_line
from lakegate.reports.findings_text import severity_counts
from lakegate.results import Finding, Status
from lakegate.results.gate import ContractDiff, GateReport
from lakegate.wording import counted

_LONGEST_TABLE = 40
_LONGEST_TEXT = 1_000
_MARKS = {Status.FAILED: "❌", Status.WARNED: "⚠️"}


def gate_markdown(report: GateReport) -> str:
    scope = f"{counted(len(report.scope), 'table')} in scope ({report.scope_mode})"
    rows = [(each.table, "; ".join(each.reasons), each.owner or "") for each in report.tables]
    only_adds_contracts = report.changes and all(each.code == "table-added" for each in report.changes)
    graph = "" if only_adds_contracts and len(report.tables) > MOST_ROWS else lineage_graph(report)
    return _page(
        f"## {_MARKS.get(report.status, '✅')} Lakegate {verdict(report)}",
        _overview(report, scope),
        *_findings(folded(report.findings)),
        *_table("Tables in scope", ("Table", "Why", "Owner"), rows, MOST_ROWS),
        *_changes(report, MOST_ROWS),
        *(("### Lineage", f"```mermaid\n{graph}\n```") if graph else ()),
        *_notices(report),
    )


def diff_markdown(diff: ContractDiff) -> str:
    return _page(_overview(diff), *_changes(diff), *_findings(diff.findings), *_notices(diff))


def _page(*blocks: str) -> str:
    return "\n\n".join(blocks) + "\n"


def _overview(diff: ContractDiff, *more: str) -> str:
    facts = " · ".join(
        (severity_counts(diff.findings).capitalize(), *more, counted(len(diff.changes), "contract change"))
    )
    return markdown_text(f"{facts}. {compared_with(diff)}".strip())


def _findings(findings: Sequence[Finding]) -> Iterator[str]:
    rows = [("waived" if each.waived else each.severity, each.message, each.place, each.code) for each in findings]
    return _table("Findings", ("Severity", "Finding", "Where", "Code"), rows)


def _changes(diff: ContractDiff, most: int = _LONGEST_TABLE) -> Iterator[str]:
    rows = [(each.label, each.table, each.message) for each in gravest_first(diff)]
    return _table("Contract changes", ("Kind", "Table", "Change"), rows, most)


def _notices(diff: ContractDiff) -> Iterator[str]:
    for each in diff.breaks[:MOST_NOTICES]:
        yield f"### Notice to send about {markdown_text(each.table or '')}"
        yield _fenced("text", each.notice)
        if each.record:
            yield "Then record it in the contract:"
            yield _fenced("yaml", each.record)
    if more := more_notices(diff):
        yield more


def _table(
    title: str, header: tuple[str, ...], rows: Sequence[tuple[str, ...]], most: int = _LONGEST_TABLE
) -> Iterator[str]:
    if not rows:
        return
    cells = [header, ("---",) * len(header), *([markdown_text(_cut(cell)) for cell in row] for row in rows[:most])]
    yield f"### {title}"
    yield "\n".join(f"| {' | '.join(row)} |" for row in cells)
    if len(rows) > most:
        yield f"The JSON report has {len(rows) - most:,} more."


def _fenced(language: str, text: str) -> str:
    """Code is for copying, so addresses stay whole. Only an `@` that could start a mention is broken."""
    body = re.sub(r"(?<!\w)@", "@\u200b", "\n".join(one_line(_cut(line)) for line in text.split("\n")))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{language}\n{body}\n{fence}"


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
