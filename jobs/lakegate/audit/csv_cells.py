"""Values as cells of a CSV file that a spreadsheet will open."""

import re
from datetime import UTC, datetime

from lakegate.reports.escaping import one_line

# Where the list separator is a semicolon, Excel starts a new cell after each, even inside quotes.
_FORMULA_START = re.compile(r'(?:^|(?<=;))(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])')


def csv_cell(value: object) -> str:
    """Text that could be taken for a formula gets an apostrophe before it."""
    return str(value) if type(value) in (int, float) else _FORMULA_START.sub("'", plain_text(value))


def plain_text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case datetime():
            return f"{value.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        case list() | tuple():
            return ", ".join(map(plain_text, value))
    return one_line(str(value))
