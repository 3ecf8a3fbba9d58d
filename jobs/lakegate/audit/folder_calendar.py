"""The calendar in an evidence folder's index: a row of days for each table, each with the day's worst status."""

from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from math import ceil
from typing import Any, NamedTuple

from lakegate.results import Status, worst

_MAX_CELLS = 93
_MAX_TABLES = 60
_MAX_LABELS = 8


class StatusCalendar(NamedTuple):
    starts: list[date]
    """The first day of each cell."""
    days_per_cell: int
    cells_per_label: int
    rows: dict[str, list[Status | None]]
    """The cells of the tables with the worst statuses. A cell is None if there was no run."""
    table_count: int


def status_calendar(days: Iterable[Mapping[str, Any]], first: date, last: date) -> StatusCalendar | None:
    """`days` are the rows of days.csv. In a long period, a cell covers several days and shows the worst of them."""
    length = (last - first).days + 1
    span = max(ceil(length / _MAX_CELLS), 1)
    starts = [first + timedelta(days=offset) for offset in range(0, length, span)]
    tables: dict[str, dict[int, Status]] = {}
    for row in days:
        cells, index = tables.setdefault(row["table"], {}), (row["day"] - first).days // span
        cells[index] = worst([row["status"], cells.get(index, row["status"])])
    if not tables:
        return None
    shown = sorted(tables, key=lambda table: (-worst(tables[table].values()).rank, table))[:_MAX_TABLES]
    rows = {table: [tables[table].get(index) for index in range(len(starts))] for table in shown}
    return StatusCalendar(starts, span, ceil(len(starts) / _MAX_LABELS), rows, len(tables))
