from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.text import Text

from lakegate.reports.escaping import one_line


def text_table_lines(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> list[Text]:
    """Columns that are as wide as they need to be, so that nothing is cut. Whole numbers go to the right."""
    rows = list(rows)
    is_number = [any(type(row[index]) is int for row in rows) for index in range(len(headings))]
    cells = [list(map(_shown, row)) for row in (headings, *rows)]
    widths = [max(cell_len(row[index]) for row in cells) for index in range(len(headings))]

    def line(row: list[str]) -> str:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = (gap + cell if right else cell + gap for cell, gap, right in zip(row, gaps, is_number, strict=True))
        return "  ".join(padded).rstrip()

    return [Text(line(cells[0]), "bold"), *(Text(line(row)) for row in cells[1:])]


def _shown(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    return f"{value:,}" if type(value) is int else one_line(str(value))
