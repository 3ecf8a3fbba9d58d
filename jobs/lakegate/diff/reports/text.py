"""A diff as lines for a terminal."""

from collections.abc import Iterator

from rich.text import Text

from lakegate.diff.reports import summary
from lakegate.reports.escaping import one_line
from lakegate.reports.run_text import label
from lakegate.reports.text_table import text_table_lines
from lakegate.results.diff import Diff, TableDiff

_INDENT = "  "


def diff_lines(diff: Diff) -> Iterator[Text]:
    for table in diff.tables:
        verdict = (summary.outcome(table), label(table.status)[1])
        sides = f" ({one_line(summary.sides(table))})" if table.base else ""
        yield Text.assemble((f"{one_line(table.table)}: ", "bold"), verdict, (sides, "dim"))
        yield from (Text.assemble(_INDENT, line) for line in _details(table))
        yield Text()
    yield from (Text(one_line(error), "bold magenta") for error in diff.errors)
    yield Text(diff.summary, "bold")


def _details(table: TableDiff) -> Iterator[Text]:
    yield from (Text(one_line(line), "yellow") for line in summary.warnings(table))
    yield from (Text(one_line(line)) for line in (table.summary, *summary.findings(table)))
    if table.columns:
        rows = ((column.name, column.changed, summary.how(column)) for column in table.columns)
        yield from text_table_lines(("column", "changed", "how"), rows)
    if table.samples:
        yield from text_table_lines(summary.SAMPLE_HEADINGS, map(summary.sample_cells, table.samples))
    yield from (Text(one_line(note), "dim") for note in table.notes)
