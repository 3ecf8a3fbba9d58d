"""Finds comments and quoted text in SQL where Spark does, which is not always where sqlglot does."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import sqlglot
from sqlglot import Token, TokenType
from sqlglot.errors import SqlglotError

# As in Spark's SqlBaseLexer.g4. A word is taken whole, so that its last r does not start a raw string.
_LEXEME = re.compile(
    r"""(?P<comment>--(?:\\\n|[^\r\n])*|/\*\+(?:[\w\s,.()]|`[\w .-]*`|'[\w .]*')*\*/)
    |(?P<bracketed>/\*(?!\+))
    |(?P<quoted>[rR]'[^']*'|[rR]"[^"]*"|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(?:[^`]|``)*`)
    |\w+""",
    re.VERBOSE | re.DOTALL,
)
_BRACKET = re.compile(r"/\*(?!\+)|\*/")
_QUOTED = {
    TokenType.STRING,
    TokenType.RAW_STRING,
    TokenType.HEX_STRING,
    TokenType.NATIONAL_STRING,
    TokenType.IDENTIFIER,
}


class _Span(NamedTuple):
    start: int
    end: int
    is_comment: bool


def code_of(sql: str) -> str:
    """Returns the text with spaces in place of its comments, hints and quoted parts."""
    return _blanked(sql, list(_spans(sql)))


def is_read_alike(sql: str, tokens: list[Token]) -> bool:
    """Whether sqlglot, whose `tokens` these are, took the same parts for comments and quoted text as Spark will."""
    spans = list(_spans(sql))
    if [span.end for span in spans if not span.is_comment] != [t.end + 1 for t in tokens if t.token_type in _QUOTED]:
        return False
    if "/*" in _blanked(sql, spans):  # A hint with more than names and numbers. To Spark it is code.
        return False
    comments = [span for span in spans if span.is_comment]
    try:
        return not comments or _places(tokens) == _places(sqlglot.tokenize(_blanked(sql, comments), "spark"))
    except SqlglotError:
        return False


def hints_in(sql: str) -> list[str]:
    return [sql[start:end] for start, end, _ in _spans(sql) if sql.startswith("/*+", start)]


def _spans(sql: str) -> Iterator[_Span]:
    position = 0
    while found := _LEXEME.search(sql, position):
        position = _end_of_comment(sql, found.end()) if found["bracketed"] else found.end()
        if found.lastgroup:
            yield _Span(found.start(), position, found.lastgroup != "quoted")


def _end_of_comment(sql: str, start: int) -> int:
    depth = 1
    for bracket in _BRACKET.finditer(sql, start):
        depth += 1 if bracket[0] == "/*" else -1
        if not depth:
            return bracket.end()
    return len(sql)


def _blanked(sql: str, spans: list[_Span]) -> str:
    characters = list(sql)
    for start, end, _ in spans:
        characters[start:end] = " " * (end - start)
    return "".join(characters)


def _places(tokens: list[Token]) -> list[tuple[int, int]]:
    return [(token.start, token.end) for token in tokens if token.token_type is not TokenType.HINT]
