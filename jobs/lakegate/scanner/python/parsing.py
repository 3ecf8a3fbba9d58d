"""Parses a cell, which may hold IPython's magics as well as Python."""

import ast
import re
import warnings
from collections.abc import Iterator

from msgspec import Struct

from lakegate.scanner.limits import MAX_CELL_LENGTH
from lakegate.scanner.located_text import LocatedText
from lakegate.scanner.model import Unresolved

RUN_MAGIC = "__lakegate_run__"
"""`%run x` is parsed as a call of this name with the rest of the line."""
_RUN = re.compile(r"^([ \t]*+)%run[ \t]++([^\n{]*+(?:\n\s*+(?=\{))?(?:\{[^{}]*+\})?)[^\n]*+", re.MULTILINE)
SQL_MAGIC = "__lakegate_sql__"
"""And `%sql x` or `%tsql x` as a call of this one, with the magic's name first."""
_SQL = re.compile(r"^([ \t]*+(?:\w++ *+= *+)?)%(t?sql)[ \t]++([^\n]*+)", re.MULTILINE)
_TIMED = re.compile(r"^([ \t]*+)%time(?:it)? ++", re.MULTILINE)
_MAGIC = re.compile(r"^([ \t]*+)(\w++ *+= *+)?(?:%%?[a-z]|![^=]|(?:pip3?|conda) \w)(?:\\\n|[^\n])*+", re.MULTILINE)


class ParsedCell(Struct, frozen=True):
    body: list[ast.stmt]
    problem: Unresolved | None = None


def parse_python(source: LocatedText) -> ParsedCell:
    if len(source) > MAX_CELL_LENGTH:
        return ParsedCell([], Unresolved(source.locate(1), f"the code is longer than {MAX_CELL_LENGTH:,} characters"))
    line = 1
    with warnings.catch_warnings(action="ignore"):
        for text in _variants(source):
            try:
                return ParsedCell(ast.parse(text).body)
            except (SyntaxError, ValueError) as error:
                line = getattr(error, "lineno", None) or 2
            except (RecursionError, MemoryError):
                return ParsedCell([], Unresolved(source.locate(1), "the code is nested too deeply to parse"))
    return ParsedCell([], Unresolved(source.locate(line - 1), "the Python does not parse"))


def _variants(source: str) -> Iterator[str]:
    """Yields versions of the source to try to parse. Each keeps every line where it was."""
    yield source
    text = _RUN.sub(lambda run: f"{run[1]}{RUN_MAGIC}({run[2]!r})" + "\n" * run[0].count("\n"), source)
    text = _SQL.sub(lambda line: f"{line[1]}{SQL_MAGIC}({line[2]!r}, {line[3]!r})", text)
    text = _MAGIC.sub(lambda line: f"{line[1]}{line[2] or ''}..." + "\n" * line[0].count("\n"), _TIMED.sub(r"\1", text))
    yield text
    # IPython takes the first line's indent off every line that has it.
    indent = re.search(r"^[ \t]*+(?=[^#\s])", text, re.MULTILINE)
    yield text.replace(f"\n{indent[0] if indent else ''}", "\n").lstrip(" \t")
