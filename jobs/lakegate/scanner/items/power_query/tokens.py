"""Splits M into tokens."""

import re
import sys
from typing import NamedTuple

from lakegate.scanner.located_text import LocatedText
from lakegate.scanner.model import SourceLine

_LETTER = r"(?:\w|[^\x00-\x7f\s])"
"""Beyond `\\w`, a name may have combining marks, as Hindi and Thai do."""
_TOKEN = re.compile(
    rf"""
      (?P<space>[\s\ufeff]++|//[^\n]*+|/\*.*?\*/)
    | (?P<text>"(?:[^"]++|"")*+")
    | (?P<quoted>\#"(?:[^"]++|"")*+")
    | (?P<unclosed>\#?".*|/\*.*)
    | (?P<number>0[xX][0-9a-fA-F]++|(?:[0-9]++(?:\.[0-9]++)?|\.[0-9]++)(?:[eE][+-]?[0-9]++)?)
    | (?P<word>\#?[^\W\d]{_LETTER}*+(?:\.{_LETTER}++)*+)
    | (?P<symbol>\.\.\.?|=>|<[=>]|>=|\?\?|.)
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = r"(?:cr|lf|tab|#|[0-9a-fA-F]{8}|[0-9a-fA-F]{4})"
_ESCAPES = re.compile(rf"#\(({_ESCAPE}(?:,{_ESCAPE})*+)\)")
_CHARACTERS = {"cr": "\r", "lf": "\n", "tab": "\t", "#": "#"}


class Token(NamedTuple):
    kind: str
    """The name of a group of `_TOKEN`, or `end`."""
    written: str
    start: int
    at: SourceLine

    @property
    def value(self) -> str:
        """A text or a quoted name without its quotes and escapes, and otherwise the token as written."""
        if self.kind not in ("text", "quoted"):
            return self.written
        return _ESCAPES.sub(_unescaped, self.written.removeprefix("#")[1:-1].replace('""', '"'))


def tokenize(source: LocatedText) -> list[Token]:
    tokens, line, at = [], 0, source.locate(0)
    for found in _TOKEN.finditer(source):
        if found.lastgroup != "space":
            tokens.append(Token(found.lastgroup or "", found[0], found.start(), at))
        if "\n" in found[0]:
            line += found[0].count("\n")
            at = source.locate(line)
    return tokens


def _unescaped(found: re.Match[str]) -> str:
    return "".join(_CHARACTERS.get(code) or _character(int(code, 16)) for code in found[1].split(","))


def _character(number: int) -> str:
    return chr(number) if number <= sys.maxunicode and not 0xD800 <= number <= 0xDFFF else "\ufffd"
