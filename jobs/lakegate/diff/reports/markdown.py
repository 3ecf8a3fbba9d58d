"""A diff as Markdown, for a pull request's comment."""

from collections.abc import Iterable, Iterator, Sequence

from lakegate.diff.reports import summary
from lakegate.reports.escaping import markdown_text
from lakegate.results.diff import Diff, TableDiff

# The comment has room for 60,000, and also has the gate and the live checks.
_MAX_CHARACTERS = 20_000
_MOST_COLUMNS = 20


def diff_markdown(diff: Diff) -> str:
    blocks = [f"## Lakegate data diff: {summary.outcome(diff) if diff.tables else 'nothing in scope'}", diff.summary]
    blocks += [f"**Error:** {markdown_text(error)}" for error in diff.errors]
    room = _MAX_CHARACTERS
    for block in (block for table in sorted(diff.tables, key=lambda t: -t.status.rank) for block in _blocks(table)):
        if (room := room - len(block)) < 0:
            blocks.append("The rest is too long to show. `lakegate diff` prints all of it.")
            break
        blocks.append(block)
    return "\n\n".join([*blocks, *([f"<sub>Run {markdown_text(diff.run_id)}</sub>"] if diff.run_id else [])])


def _blocks(table: TableDiff) -> Iterator[str]:
    yield f"### {markdown_text(table.table)}: {summary.outcome(table)}"
    yield from (f"> ⚠️ {markdown_text(line)}" for line in summary.warnings(table))
    # At the start of a line, a table's name could be read as a list or a heading.
    yield f"**Rows:** {markdown_text(table.summary)}" if table.base else f"**Error:** {markdown_text(table.summary)}"
    if findings := summary.findings(table):
        yield "\n".join(f"- {markdown_text(line)}" for line in findings)
    if table.columns:
        rows = ((each.name, f"{each.changed:,}", summary.how(each)) for each in table.columns[:_MOST_COLUMNS])
        yield _table(("Column", "Changed", "How"), rows)
    if (more := len(table.columns) - _MOST_COLUMNS) > 0:
        yield f"{more:,} more columns changed."
    if table.samples:
        yield _table([each.capitalize() for each in summary.SAMPLE_HEADINGS], map(summary.sample_cells, table.samples))
    if table.base:
        yield f"<sub>{markdown_text(' '.join([f'{summary.sides(table)}.', *table.notes]))}</sub>"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (headings, ["---"] * len(headings), *(list(map(markdown_text, row)) for row in rows))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
