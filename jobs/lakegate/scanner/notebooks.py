"""Splits a notebook file into cells, in each of the formats that Fabric keeps in git."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lakegate.scanner.limits import MAX_FILE_LENGTH
from lakegate.scanner.located_text import LocatedText, typed_at
from lakegate.scanner.model import DefaultLakehouse, SourceLine, Unresolved
from lakegate.scanner.python.parsing import ParsedCell, parse_python

_MARKER = re.compile(r"\n(?:#|--) (CELL|PARAMETERS CELL|MARKDOWN|METADATA) \*{3,}+[ \t]*+(?=\n|\Z)")
_META = re.compile(r"\n(?:#|--) META\b")
_MAGIC_PREFIX = re.compile(r"^(?:#|--) MAGIC ?", re.MULTILINE)
_CELL_MAGIC = re.compile(r"(?:\s*+(?:#|--)[^\n]*+)*+\s*+(%%(\w+)[^\n]*|%(sql|pyspark)\b)")
_JSON_SOURCE = re.compile(r'(?<!\\)"source"\s*:\s*(\[\s*)?')
_LANGUAGES = {
    **dict.fromkeys(("python", "pyspark", "python3", "time", "timeit", "capture"), "python"),
    **dict.fromkeys(("sql", "sparksql"), "spark"),
    **dict.fromkeys(("spark", "scala"), "Scala"),
    **dict.fromkeys(("sparkr", "r"), "R"),
    "tsql": "tsql",
    "configure": "configure",
    "csharp": "C#",
}


@dataclass(frozen=True)
class Cell:
    language: str
    """`python`, a dialect of SQL, `configure`, or the name of a language that is not read."""
    source: LocatedText
    is_parameters: bool = False
    options: str = ""
    """What follows its magic's name, such as `-artifact port_wh`."""

    @cached_property
    def python(self) -> ParsedCell:
        return parse_python(self.source)


@dataclass(frozen=True, eq=False)
class Notebook:
    file: str
    cells: Sequence[Cell] = field(default=(), repr=False)
    lakehouse: DefaultLakehouse | None = None
    problem: Unresolved | None = None
    """Why the file as a whole could not be read."""
    is_tsql: bool = False
    warehouse: str | None = None
    """Where its T-SQL cells run, if it has the T-SQL kernel and also Python cells."""


def parse_notebook(file: str, text: str) -> Notebook:
    """Split `notebook-content.py`, `.sql` or any `.ipynb`. A cell is parsed when first read, and only once."""
    if len(text) > MAX_FILE_LENGTH:
        return _unreadable(file, 1, f"the file is longer than {MAX_FILE_LENGTH:,} characters")
    text = plain_lines(text)
    if "\0" in text:
        return _unreadable(file, 1, "the file is not UTF-8 text")
    if not file.lower().endswith(".ipynb"):
        return _from_source(file, text)
    try:
        return _from_json(file, text, json.loads(text))
    except (ValueError, RecursionError) as error:
        return _unreadable(file, getattr(error, "lineno", 1), "the notebook is not valid JSON")


def plain_lines(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _unreadable(file: str, line: int, reason: str) -> Notebook:
    return Notebook(file, problem=Unresolved(SourceLine(file, line), reason))


def _from_source(file: str, text: str) -> Notebook:
    # Each body starts with the end of its marker's line, so the text before the first marker gets a line 0.
    pieces = ["CELL", *_MARKER.split(f"\n{text}")]
    kinds, bodies = pieces[::2], pieces[1::2]
    header = _metadata(bodies[1]) if kinds[1:2] == ["METADATA"] else {}
    default = _default_language(header, "sql" if file.lower().endswith(".sql") else "python")
    cells, line = list[Cell](), 0
    for index, (kind, body) in enumerate(zip(kinds, bodies, strict=True)):
        lines = range(line, line := line + body.count("\n") + 1)
        if kind.endswith("CELL"):
            about = bodies[index + 1] if index and kinds[index + 1 : index + 2] == ["METADATA"] else ""
            # Most say only that the cell is in the notebook's own language, and are not worth decoding.
            is_telling = "frozen" in about or "tags" in about or default != "python" or '"python"' not in about
            source = typed_at(_MAGIC_PREFIX.sub("", body) if " MAGIC" in body else body, file, lines)
            cells += _cell(source, _metadata(about) if is_telling else {}, default, kind != "CELL")
    return _notebook(file, cells, header, default)


def _metadata(block: str) -> dict[str, Any]:
    return json_object(_META.sub("\n", block)) if block else {}


def json_object(text: str) -> dict[str, Any]:
    try:
        return within(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def within(value: Any, *keys: str) -> dict[str, Any]:
    """Returns the object under these keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _from_json(file: str, text: str, document: Any) -> Notebook:
    listed = within(document).get("cells")
    if not isinstance(listed, list):
        return _unreadable(file, 1, "the notebook has no list of cells")
    header = within(document, "metadata")
    named = within(header, "microsoft").get("language") or within(header, "language_info").get("name")
    default = _default_language(header, str(named or "python").lower())
    starts = _source_lines(text)
    cells: list[Cell] = []
    for cell in map(within, listed):
        if "source" not in cell:
            continue
        first, is_spread = next(starts, (1, False))
        if str(cell.get("cell_type")).strip().lower() in ("markdown", "raw"):
            continue
        pieces = [str(piece) for piece in cell["source"]] if isinstance(cell["source"], list) else [str(cell["source"])]
        lines = [first + index * is_spread for index, piece in enumerate(pieces) for _ in range(piece.count("\n"))]
        source = typed_at(plain_lines("".join(pieces)), file, [*lines, first + max(0, len(pieces) - 1) * is_spread])
        about = within(cell, "metadata")
        cells += _cell(source, about | within(about, "microsoft") | within(about, "run_control"), default)
    return _notebook(file, cells, header, default)


def _source_lines(text: str) -> Iterator[tuple[int, bool]]:
    """The line where each cell's source starts, and whether it is a list with one string on each line."""
    line, counted = 1, 0
    for match in _JSON_SOURCE.finditer(text):
        line, counted = line + text.count("\n", counted, match.end()), match.end()
        yield line, "\n" in (match[1] or "")


def _default_language(header: dict[str, Any], named: str) -> str:
    is_warehouse = within(header, "kernel_info").get("name") == "sqldatawarehouse"
    return "tsql" if is_warehouse else _LANGUAGES.get(named, "python")


def _cell(source: LocatedText, about: dict[str, Any], default: str, is_parameters: bool = False) -> list[Cell]:
    """Returns nothing if the cell does not run, or is of a kind that cannot touch a table, such as `%%html`."""
    if about.get("frozen") is True or about.get("language") in ("markdown", "html"):
        return []
    is_parameters |= isinstance(tags := about.get("tags"), list) and "parameters" in tags
    options = ""
    language: str | None = _LANGUAGES.get(str(about.get("language")), default)
    if "%" in source and (magic := _CELL_MAGIC.match(source)):
        language = _LANGUAGES.get((magic[2] or magic[3]).lower())
        # Options follow the magic's name, and so may the code itself.
        rest = magic[1][len(magic[2]) + 2 :] if magic[2] else ""
        options, kept = (rest, "") if rest.lstrip().startswith("-") or language == "python" else ("", rest)
        body = "\n" * source.count("\n", 0, magic.end()) + kept + source[magic.end() :]
        source = typed_at(body, source.file, source.lines)
    elif source.lstrip().startswith("%run"):
        language = "python"
    if language == "spark" and default == "tsql":
        language = "tsql"
    return [Cell(language, source, is_parameters, options)] if language and not source.isspace() else []


def _notebook(file: str, cells: list[Cell], header: dict[str, Any], language: str) -> Notebook:
    """Spark's writes go to the lakehouse, even while the header names the T-SQL kernel."""
    warehouse = None
    if _default_language(header, "") == "tsql":
        warehouse = default_lakehouse(None, within(header, "dependencies", "warehouse").get("default_warehouse"))
        if all(cell.language != "python" for cell in cells):
            return Notebook(file, cells, warehouse, is_tsql=True)
    attached = within(header, "dependencies", "lakehouse") or within(header, "trident", "lakehouse")
    lakehouse = default_lakehouse(attached.get("default_lakehouse_name"), attached.get("default_lakehouse"))
    is_tsql = language == "tsql" and _default_language(header, "") != "tsql"
    return Notebook(file, cells, lakehouse, is_tsql=is_tsql, warehouse=warehouse.id if warehouse else None)


def default_lakehouse(name: object, identifier: object) -> DefaultLakehouse | None:
    known = [value if value and isinstance(value, str) else None for value in (name, identifier)]
    return DefaultLakehouse(*known) if any(known) else None
