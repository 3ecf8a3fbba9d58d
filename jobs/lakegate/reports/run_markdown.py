"""A run as Markdown, for a pull request's comment."""

from collections.abc import Iterator

from lakegate.reports import run_summary
from lakegate.reports.escaping import markdown_text
from lakegate.results import Run, TableResult

# A pull request's comment may have 65,536 characters on GitHub.
_MAX_CHARACTERS = 55_000


def run_markdown(run: Run) -> str:
    lines = [f"## Lakegate checks: {run.status}", "", run_summary.headline(run), ""]
    lines += [f"**Error:** {markdown_text(error)}\n" for error in run.errors]
    room = _MAX_CHARACTERS
    for line in _body(run):
        if (room := room - len(line) - 1) < 0:
            lines += ["", "The rest is too long to show. It is in the evidence tables."]
            break
        lines.append(line)
    return "\n".join([*lines, "", f"<sub>{markdown_text(run_summary.run_facts(run))}</sub>"])


def _body(run: Run) -> Iterator[str]:
    tables = run_summary.worst_first(run)
    for table in tables:
        if run_summary.not_passed(table.checks):
            yield from _problems(table)
    if tables:
        yield from ("### Tables", "", "| Table | Status | Checks | Checked |", "|---|---|---|---|")
    for table in tables:
        yield _row(table.table, table.status, run_summary.outcome_counts(table.checks), run_summary.table_facts(table))


def _problems(table: TableResult) -> Iterator[str]:
    yield from (f"### {markdown_text(table.table)}: {table.status}", "")
    yield from ("| Check | Status | Found | Expected |", "|---|---|---|---|")
    for check in run_summary.not_passed(table.checks):
        yield _row(
            check.name, check.status, run_summary.found(check), run_summary.comparison(check).get("expected", "")
        )
    yield ""
    for name, value in run_summary.follow_up(table).items():
        yield f"- {name.capitalize()}: {markdown_text(value)}"
    yield ""


def _row(*cells: str) -> str:
    return f"| {' | '.join(map(markdown_text, cells))} |"
