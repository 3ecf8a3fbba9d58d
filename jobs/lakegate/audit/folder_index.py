"""The index.html of an evidence folder. Its markup is in `templates/`."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, time, timedelta
from itertools import groupby
from typing import Any, NamedTuple

from rich.text import Text

from lakegate.audit.csv_cells import plain_text
from lakegate.audit.folder_calendar import StatusCalendar, status_calendar
from lakegate.audit.trace_text import trace_lines
from lakegate.reports.templating import report_environment
from lakegate.results import Status
from lakegate.results.evidence_folder import Manifest, Sheet
from lakegate.results.trace import Trace

ROWS_SHOWN = 15
_TRACES_SHOWN = 15


class IndexSection(NamedTuple):
    question: str
    sheet: Sheet
    first_rows: Sequence[Mapping[str, Any]]
    rows: int


def index_page(manifest: Manifest, sections: Sequence[IndexSection], traces: Sequence[Trace]) -> str:
    environment = report_environment(__package__)
    environment.filters["text"] = _text
    environment.tests["datetime"] = lambda value: isinstance(value, datetime)
    environment.globals["statuses"] = tuple(Status)
    sheets = {section.sheet.name: section.sheet for section in sections}
    problems_first = sorted(traces, key=lambda trace: not (trace.gaps or trace.differences))
    return environment.get_template("index.html").render(
        manifest=manifest,
        period=_period(manifest),
        to_review=[sheet for sheet in sheets.values() if sheet.needs_attention],
        questions={question: list(group) for question, group in groupby(sections, lambda section: section.question)},
        calendar=_calendar(manifest, sheets["days"]),
        traces=[map(_styled_pieces, trace_lines(trace)) for trace in problems_first[:_TRACES_SHOWN]],
    )


def _period(manifest: Manifest) -> str:
    if manifest.start.time() == manifest.end.time() == time():
        return f"{manifest.start.date()} to {(manifest.end - timedelta(days=1)).date()}"
    return f"{_text(manifest.start)} to {_text(manifest.end)}"


def _calendar(manifest: Manifest, days: Sheet) -> StatusCalendar | None:
    """Days that are still in the future are left out."""
    today = max([manifest.generated_at.date(), *(row["day"] for row in days.rows)])
    return status_calendar(days.rows, manifest.start.date(), min(today, (manifest.end - timedelta.resolution).date()))


def _styled_pieces(line: Text) -> Iterator[tuple[str, str]]:
    """Split a line of terminal output into pairs of a style and a text."""
    for piece in line.divide(sorted({offset for span in line.spans for offset in (span.start, span.end)})):
        yield str(piece.spans[0].style if piece.spans else piece.style), piece.plain


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    return f"{value:,}" if type(value) is int else plain_text(value)
