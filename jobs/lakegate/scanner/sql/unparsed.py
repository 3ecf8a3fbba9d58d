"""Finds the tables, though not the columns, of a statement that sqlglot cannot parse."""

import re

from lakegate.scanner.columns.relations import Opaque, Relation
from lakegate.scanner.model import SourceLine, WriteKind
from lakegate.scanner.names import is_temporary
from lakegate.scanner.sql.queries import QueryReader
from lakegate.scanner.sql.splitting import tokens

_BRACKETED_TABLE = re.compile(r"(?i)\b(?:from|join|into)\s++(?:\w++\.)*+\[")
_WRITES = {
    "insert": WriteKind.APPEND,
    "merge": WriteKind.MERGE,
    "update": WriteKind.CHANGE,
    "delete": WriteKind.CHANGE,
    "truncate": WriteKind.CHANGE,
    "restore": WriteKind.CHANGE,
    "copy": WriteKind.APPEND,
    "create": WriteKind.REPLACE,
    "replace": WriteKind.REPLACE,
    "alter": WriteKind.ALTER,
}
_BEFORE_TARGET = frozenset(
    """
    into overwrite table view from or replace alter if not exists external materialized lake global temp temporary
    with schema evolution
    """.split()
)
_AFTER_FROM = frozenset("where group order having qualify window lateral when set cluster sort distribute".split())
_NOT_NAMES = frozenset({"select", "with", "values", "lateral", "set", "where", "delta", "of", "table"})


def find_tables(sql: str, scope: QueryReader) -> Relation:
    found = tokens(sql, "tsql" if _BRACKETED_TABLE.search(sql) else scope.origin.dialect)
    words = [word.lower() for word, _ in found] + ["", "", ""]
    ctes = _ctes(words)
    session, sources = scope.session, []
    targets: list[tuple[list[str], WriteKind, list[str], SourceLine]] = []
    clauses = ["select"]
    """The clause that each open bracket is in. FROM names no table outside a query, as in `EXTRACT(... FROM ...)`."""
    index = line = counted = 0

    def name_at(start: int) -> tuple[list[str], SourceLine]:
        nonlocal index, line, counted
        parts, index = _name(found, start)
        offset = found[start][1] if parts else counted
        line, counted = line + sql.count("\n", counted, offset), offset
        return parts, scope.origin.script.locate(scope.origin.lines_before + line)

    while index < len(found):
        word, before = words[index], words[index - 1]
        index += 1
        if word == "(":
            clauses.append("")
        elif word == ")" and len(clauses) > 1:
            clauses.pop()
        elif word == "select" or (clauses[-1] and word in _AFTER_FROM):
            clauses[-1] = word
        elif word in _WRITES and len(clauses) == 1 and _starts_write(before, words, bool(targets)):
            start = index
            while words[index] in _BEFORE_TARGET:
                index += 1
            targets.append((words[start:index], _WRITES[word], *name_at(index)))
        elif clauses[-1] and (_precedes_source(word, before, words) or (word, clauses[-1]) == (",", "from")):
            clauses[-1] = "from"
            parts, at = name_at(index + (words[index] == "of"))
            is_cte = len(parts) == 1 and parts[0].lower() in ctes
            if parts and words[index] != "(" and not is_cte:
                sources.append(session.view(parts) or Opaque(()) if is_temporary(parts) else session.read(parts, at))
    rows = Opaque(tuple(sources))
    for header, kind, parts, at in targets:
        if parts and ({"temp", "temporary"} & {*header} or is_temporary(parts)):
            session.define_view(("global_temp." if "global" in header else "") + parts[0], rows)
        elif parts and not session.view(parts):
            session.write(parts, at, kind, rows)
    return rows


def _ctes(words: list[str]) -> set[str]:
    """The names before `AS (`, or before a list of columns there."""
    names, opened = set(), 0
    for index, word in enumerate(words[:-2]):
        opened = index if word == "(" else opened
        if words[index + 1 : index + 3] == ["as", "("]:
            named = opened - 1 if word == ")" else index
            if words[named - 1] in ("with", "recursive", ","):
                names.add(_unquoted(words[named]))
    return names


def _starts_write(before: str, words: list[str], has_target: bool) -> bool:
    """Only `FROM a INSERT ... INSERT ...` has several targets."""
    return words[0] == "from" or (not has_target and before in ("", ")"))


def _precedes_source(word: str, before: str, words: list[str]) -> bool:
    if word == "using":
        return words[0] in ("merge", "with")
    return word in ("join", "clone") or (word == "from" and before != "distinct")


def _name(found: list[tuple[str, int]], index: int) -> tuple[list[str], int]:
    """The dotted name that starts at `index`, if one does, and the index after it."""
    parts: list[str] = []
    while index < len(found) and ((word := found[index][0])[0].isalnum() or word[0] in '_`["#@'):
        parts.append(_unquoted(word))
        index += 1
        if index == len(found) or found[index][0] != ".":
            is_no_name = len(parts) == 1 and (word.lower() in _NOT_NAMES or word.isdecimal())
            return ([], index - 1) if is_no_name else (parts, index)
        index += 1
    return [], index


def _unquoted(word: str) -> str:
    return word[1:-1] if word[:1] in '`["' else word
