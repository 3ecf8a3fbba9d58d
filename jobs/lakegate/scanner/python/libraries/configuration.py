"""Configuration that the repository holds: JSON and YAML files, and variable libraries."""

import json
import re

from lakegate.scanner.limits import MAX_RANGE
from lakegate.scanner.model import UNKNOWN
from lakegate.scanner.names import HOLE
from lakegate.scanner.python.calls import Call, LibraryModel
from lakegate.scanner.python.libraries.plain_data import from_plain
from lakegate.scanner.python.objects import Instance, record
from lakegate.scanner.session import ScanSession
from lakegate.scanner.values import UNKNOWN_VALUE, Value

_REFERENCE = re.compile(r"\s*\$\(/\*\*/([^/]+)/([^/]+)\)\s*")
_EXTENSIONS = (".json", ".yml", ".yaml")


class OpenFile(LibraryModel):
    def __init__(self, text: str) -> None:
        self.text = text

    def call(self, call: Call) -> Value:
        return self.text if call.name == "read" else UNKNOWN_VALUE


def file_text(path: str, session: ScanSession) -> str | None:
    """Returns the text of a configuration file, if the repository has the file that the path names."""
    is_named = HOLE not in path.rpartition("/")[2] and path.lower().endswith(_EXTENSIONS)
    return session.find_file(str(path)) if session.find_file and is_named else None


def open_file(path: str, mode: Value, session: ScanSession) -> Value:
    text = file_text(path, session) if mode in ("r", "rt", "rb") else None
    return UNKNOWN_VALUE if text is None else OpenFile(text)


class _VariableLibrary(LibraryModel):
    def __init__(self, name: str, session: ScanSession) -> None:
        self._name, self._session = name, session

    def attribute(self, name: str) -> Value | None:
        return None if name == "getVariable" else _as_value(variable(self._name, name, self._session))

    def item(self, key: Value, call: Call) -> Value:
        return self.attribute(key) if isinstance(key, str) else UNKNOWN_VALUE

    def call(self, call: Call) -> Value:
        return self.item(call.arg(0, "name"), call) if call.name == "getVariable" else UNKNOWN_VALUE


def variable(library: str, name: str, session: ScanSession) -> object:
    variables = session.find_variables(str(library)) if session.find_variables else None
    return next((value for key, value in (variables or {}).items() if key.lower() == name.lower()), UNKNOWN)


def referenced_variable(reference: object, session: ScanSession) -> object:
    """Looks up a reference such as `$(/**/library/name)`."""
    match = _REFERENCE.fullmatch(reference) if isinstance(reference, str) else None
    return variable(match[1], match[2], session) if match else UNKNOWN


def _as_value(plain: object) -> Value:
    """An empty value stands for one that a deployment fills in."""
    return UNKNOWN_VALUE if plain in ("", None) else from_plain(plain)


def call_function(module: str, call: Call) -> Value:
    match module, call.name:
        case "notebookutils.variableLibrary", "getLibrary" | "getVariables":
            return _VariableLibrary(call.text(0, "variableLibraryName"), call.session)
        case "notebookutils.variableLibrary", "get":
            return _as_value(referenced_variable(call.arg(0, "variableReference"), call.session))
        case "notebookutils.fs", "head":
            return file_text(call.text(0, "file"), call.session) or UNKNOWN_VALUE
        case "builtins" | "io" | "fsspec", "open":
            return open_file(call.text(0, "file", "urlpath"), call.arg(1, "mode", default="r"), call.session)
    return NotImplemented


def path_method(path: str, call: Call) -> Value:
    """The methods that read a path of pathlib's, which is kept as its text."""
    if call.name == "open":
        return open_file(path, call.arg(0, "mode", default="r"), call.session)
    return file_text(path, call.session) or UNKNOWN_VALUE


def file_rows(path: str, kind: str, is_whole: bool, session: ScanSession) -> tuple[Instance, ...] | None:
    """Returns the rows that Spark reads from a configuration file, as text or as JSON."""
    if kind not in ("text", "json") or (text := file_text(path, session)) is None:
        return None
    session.branches.budget.spend(len(text) // 20)
    pieces = [text] if is_whole else text.splitlines()
    rows: list[object] = []
    try:
        for piece in pieces:
            found = json.loads(piece or "[]") if kind == "json" else {"value": piece}
            rows += found if isinstance(found, list) else [found]
    except (ValueError, RecursionError):
        return None
    values = [from_plain(row) for row in rows[: MAX_RANGE + 1]]
    is_table = len(values) <= MAX_RANGE and all(isinstance(row, dict) for row in values)
    return tuple(map(record, values)) if is_table else None
