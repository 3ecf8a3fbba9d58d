"""Splits a script into statements, so that one that does not parse does not affect the others."""

import re
from collections.abc import Iterator
from typing import Literal

SqlDialect = Literal["spark", "tsql"]

_COMMENT = r"--[^\n]*+|/\*.*?(?:\*/|\Z)"
_QUOTED = {
    "spark": r"""'(?:[^'\\]++|\\.)*+'?|"(?:[^"\\]++|\\.)*+"?|`[^`]*+`?""",
    "tsql": r"""'[^']*+'?|"[^"]*+"?|\[[^\]]*+\]?""",
}
LEADING = re.compile(rf"(?:\s++|{_COMMENT})*+", re.DOTALL)
_SEMICOLONS = re.compile(rf"(?:[^;'\"`/-]++|{_COMMENT}|{_QUOTED['spark']}|[/-])*+", re.DOTALL)
_TOKENS = {
    dialect: re.compile(rf"(?:\s++|{_COMMENT})*+({quoted}|[\w@#$]++|.|\Z)", re.DOTALL)
    for dialect, quoted in _QUOTED.items()
}

_TSQL_VERBS = frozenset(
    """
    select insert update delete merge with create alter drop truncate declare set if else while begin end exec execute
    print return go copy throw raiserror commit rollback use grant deny revoke open close fetch deallocate break
    continue waitfor
    """.split()
)
_DATA_VERBS = frozenset({"select", "insert", "update", "delete", "merge"})
_JOINS_ON = frozenset({"union", "all", "except", "intersect", "then", "on", "or", ".", "rows", "row"})
"""After these, a verb carries on the statement."""


def tokens(text: str, dialect: SqlDialect) -> list[tuple[str, int]]:
    """Words, quoted things and single marks, each with its offset."""
    return [(match[1], match.start(1)) for match in _TOKENS[dialect].finditer(text) if match[1]]


def nested_tokens(sql: str, dialect: SqlDialect) -> Iterator[tuple[str, int, int]]:
    """Tokens with their offset and depth. A bracket has the depth outside it."""
    depth = 0
    for word, offset in tokens(sql, dialect):
        depth -= word == ")"
        yield word, offset, depth
        depth += word == "("


def statements(script: str, dialect: SqlDialect) -> Iterator[tuple[int, int]]:
    """Yields the start and end offset of each statement, without the comments before it."""
    return _spark_statements(script) if dialect == "spark" else _tsql_statements(script)


def _spark_statements(script: str) -> Iterator[tuple[int, int]]:
    end = -1
    while end < len(script):
        start = _end_of(LEADING, script, end + 1)
        end = _end_of(_SEMICOLONS, script, start)
        if end > start:
            yield start, end
        end = max(end, start)


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _tsql_statements(script: str) -> Iterator[tuple[int, int]]:
    """T-SQL needs no semicolons, so a statement also ends where a verb begins the next."""
    found = tokens(script, "tsql")
    words = [word.lower() for word, _ in found]
    start, depth, cases, verbs = None, 0, 0, list[str]()
    for index, (word, (_, offset)) in enumerate(zip(words, found, strict=True)):
        depth = max(0, depth + (word == "(") - (word == ")"))
        if word == "case" or (cases and word in ("else", "end")):
            cases += (word == "case") - (word == "end")
        elif word in (";", "go") or (not depth and word in _TSQL_VERBS and not _continues(words, index, verbs)):
            if start is not None:
                yield start, offset
            start, depth, cases, verbs = None, 0, 0, []
        if start is None and word not in (";", "go"):
            start = offset
        is_option = word == "with" and verbs[-1:] in (["view"], ["table"]) and words[index - 1] != "as"
        if not (depth or is_option) and (word in _TSQL_VERBS or word in ("values", "view", "table")) and word != "go":
            verbs.append(word)
    if start is not None:
        yield start, len(script)


def _continues(words: list[str], index: int, verbs: list[str]) -> bool:
    word, before, after = words[index], words[index - 1], words[index + 1 : index + 3]
    if not verbs:
        return False
    if before in _JOINS_ON and (before != "on" or verbs[0] in ("create", "alter", "grant")):
        return True
    defines_query = verbs[0] in ("create", "alter") and verbs[-1] in ("view", "table") and before == "as"
    match word:
        case "with" if after[:1] == ["schemabinding"]:
            return True
        case "with":
            return defines_query or after[:1] == ["("] or after[1:] not in (["as"], ["("])
        case "select" if defines_query or verbs[-1] == "insert":
            return True
        case "set":
            return verbs[-1] == "update"
        case "if":
            return verbs[0] == "drop" and before in ("table", "view", "procedure", "schema", "function")
        case "drop" | "alter":
            return verbs == ["alter", "table"]
    return word in _DATA_VERBS and verbs[-1] == "with" and not _DATA_VERBS.intersection(verbs[-8:]) and before == ")"
