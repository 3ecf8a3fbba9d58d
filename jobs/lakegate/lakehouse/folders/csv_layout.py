"""Finds a CSV file's separator and header in its first lines. Nothing here needs Spark."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice

from lakegate.contracts.file_format import FileFormat
from lakegate.lakehouse.folders.listing import UnreadableFolder

_SEPARATORS = (",", ";", "\t", "|")
_ROWS_SEARCHED = 50
_EXCEL_LINE = re.compile(r'"?sep=(.)"?[ ,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)

_Row = list[str]


@dataclass(frozen=True, kw_only=True)
class CsvLayout:
    """Files that have the same layout are read together."""

    separator: str
    names: tuple[str, ...]
    width: int
    """The fields of a row: more than `names` if a separator ends each line."""
    rows_before_data: int
    """Titles and the header, without the blank rows."""
    starts_with_header: bool = False
    has_space_after_separator: bool = False
    is_unrecognised: bool = False
    """Whether the contract names columns and no line does. The first line may then be data, so `names` are made up."""
    title_lines: int = field(default=0, compare=False)


def find_layout(
    file: str, head: str, file_format: FileFormat, columns: Sequence[str], known: Collection[str], guess_titles: bool
) -> CsvLayout | None:
    """None for a file with no rows. `columns` are the contract's in order, and `known` all names that it uses."""
    lines = io.StringIO(head, newline="").readlines()
    excel_line = _EXCEL_LINE.match(head)
    start = max(file_format.skip_lines, 1 if excel_line else 0)
    stated = file_format.separator or (excel_line[1] if excel_line else None)
    usual_first = sorted(_SEPARATORS, key=lambda each: (each == "\t") != (".tsv" in file.lower()))
    readings = {each: _rows(lines[start:], each, file_format.escape) for each in ([stated] if stated else usual_first)}
    if not all(readings.values()):
        if len(lines) < start:
            raise UnreadableFolder(f"The start of {file} has fewer lines than the format's skip_lines.")
        return None

    wanted = set() if file_format.header is False else set(map(str.lower, known))
    scores = {
        (separator, index): len(wanted.intersection(cell.strip().lower() for cell in row))
        for separator, rows in readings.items()
        for index, (_, row) in enumerate(rows)
    }
    separator, index = max(scores, key=scores.__getitem__)
    if not (is_recognised := scores[separator, index] > 0):
        separator = max(readings, key=lambda each: _evenness(readings[each]))
        index = _title_count(readings[separator]) if guess_titles and file_format.header is not False else 0
    rows = readings[separator]
    line, header = rows[index]
    if any(_filled(row) >= _filled(header) for _, row in rows[:index]):
        raise UnreadableFolder(
            f"The header of {file} is line {start + line + 1}, and the lines above it could be data. "
            f"If they are not, put `skip_lines: {start + line}` in the contract's format."
        )

    titles = index + len(_rows(lines[:start], separator, file_format.escape, most=None))
    if file_format.header is False:
        names = tuple(columns) or tuple(f"_c{number}" for number in range(len(header)))
        ends_in_separator = all(len(row) == len(names) + 1 and not row[-1].strip() for _, row in rows)
        return CsvLayout(
            separator=separator, names=names, width=len(names) + ends_in_separator, rows_before_data=titles
        )
    is_unrecognised = bool(wanted) and not is_recognised
    names = _names(file, header, wanted)
    return CsvLayout(
        separator=separator,
        names=tuple(f"unnamed_{number + 1}" for number in range(len(names))) if is_unrecognised else names,
        width=len(header),
        rows_before_data=titles + 1,
        starts_with_header=start + line == 0 and not is_unrecognised,
        has_space_after_separator=len(names) > 1 and lines[start + line].count(f"{separator} ") >= len(names) - 1,
        is_unrecognised=is_unrecognised,
        title_lines=start + line if index else file_format.skip_lines,
    )


def _rows(
    lines: list[str], separator: str, escape: str | None, most: int | None = _ROWS_SEARCHED
) -> list[tuple[int, _Row]]:
    """The rows that are not blank, each with the index of its first line."""
    escape = None if escape == '"' else escape
    reader = csv.reader(lines, delimiter=separator, escapechar=escape, skipinitialspace=separator != " ")
    numbered = iter(lambda: (reader.line_num, next(reader)), None)
    return list(islice(((line, row) for line, row in numbered if _filled(row)), most))


def _filled(row: _Row) -> int:
    return sum(bool(cell.strip(" \t\r\n")) for cell in row)


def _evenness(rows: list[tuple[int, _Row]]) -> tuple[int, int]:
    """How many rows have the same number of fields, more than one, and that number."""
    widths = Counter(len(row) for _, row in rows if len(row) > 1)
    width, count = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
    return (count, width) if count * 2 >= len(rows) else (0, 0)


def _title_count(rows: list[tuple[int, _Row]]) -> int:
    _, width = _evenness(rows)
    return next((index for index, (_, row) in enumerate(rows) if _filled(row) > max(1, width // 2)), 0) if width else 0


def _names(file: str, header: _Row, wanted: set[str]) -> tuple[str, ...]:
    """Empty and repeated names are numbered, as Spark numbers them."""
    cells = [cell.strip() for cell in header]
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    times = Counter(map(str.lower, cells))
    if repeated := [name for name in wanted if times[name] > 1]:
        raise UnreadableFolder(f"The header of {file} has two columns called {repeated[0]}.")
    return tuple(
        f"{cell or '_c'}{number}" if not cell or times[cell.lower()] > 1 else cell for number, cell in enumerate(cells)
    )
